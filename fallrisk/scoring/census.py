"""Everyone in a bed at some prediction times, with inputs that rest on no faulty feed."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Ints, positions
from fallrisk.etl import KEY_COLUMNS, Site, Windows
from fallrisk.etl.falls import FallRecords
from fallrisk.etl.hospital import Hospital, read_hospital
from fallrisk.etl.records import Records
from fallrisk.etl.schedule import scheduled_times
from fallrisk.etl.scope import Scope
from fallrisk.etl.stays import Stays
from fallrisk.etl.windows import last_movement, windows_of
from fallrisk.scoring.health import OK, Health, Verdict
from fallrisk.tables.times import DAY, NEVER, as_local, clock_reading, localised
from fallrisk.training.record import Training


@dataclass(frozen=True)
class Census:
    # From a day before the first time, for the change since yesterday. Its table has a `caution`.
    windows: Windows
    # The key columns and `no_score`.
    unscored: pd.DataFrame
    scheduled: Ints
    verdicts: dict[int, list[Verdict]]  # by scheduled time
    # stay, known, source, code, mapped: the records that became known from a day before the first.
    heard: pd.DataFrame


def take_census(site: Site, training: Training, first: int, last: int) -> Census:
    scope = Scope(first - DAY - 3600, last, is_forgiving=True)
    hospital = read_hospital(site, scope, partial(_heard, scope) if scope.is_brief else None)
    last = last if last < NEVER else last_movement(hospital.stays, hospital.wards)
    windows = windows_of(hospital, (scope.first, last))
    table, times = windows.table, instants(windows.table["time"])
    table["caution"] = ""

    # An admission's own prediction time takes the verdicts of the scheduled time before it.
    span = min(max(scope.first, int(hospital.stays.admitted.min())), last) - DAY - 3600, last
    grid = scheduled_times(site.settings.schedule, site.zone, *span)[0]
    slot = grid[np.searchsorted(grid, times, side="right") - 1]
    usual = training.usual if training.site == site.name else {}
    health, verdicts = Health(hospital, *span, usual), {}
    for time, rows in positions(slot).items():
        verdicts[time] = health.verdicts(time, table.iloc[rows[times[rows] == time]])
    _distrust_faulty_feeds(hospital, table, slot, verdicts)
    _distrust_spoilt_stays(hospital, table)

    unscored = pd.concat(
        [windows.excluded.rename(columns={"reason": "no_score"}), _unusable(hospital, grid)]
    )
    seen = [part.seen for feed in hospital.feeds for part in feed.parts if part.seen is not None]
    heard = (
        pd.concat(seen)
        if seen
        else pd.DataFrame(columns=["stay", "known", "source", "code", "mapped"])
    )
    return Census(windows, unscored, grid, verdicts, heard)


def instants(times: pd.Series) -> Ints:
    return np.asarray(times.dt.tz_convert(None), "datetime64[s]").astype(np.int64)


def later_on_the_clock(times: pd.Series, span: int) -> pd.DatetimeIndex:
    zone = str(times.dt.tz)
    return as_local(localised(clock_reading(instants(times), zone) + span, zone)[0], zone)


def _heard(scope: Scope, stays: Stays, _: FallRecords | None, records: Records) -> pd.DataFrame:
    stay, known, code = records.timing["stay"], records.timing["known"], records.statements.code
    recent = records.wanted & (stay >= 0) & (code.codes >= 0)
    recent &= (known > scope.first) & (known <= scope.last)
    heard = {
        "stay": stays.ids[stay[recent]],
        "known": known[recent],
        "source": records.rows.source.name,
    }
    return pd.DataFrame(
        heard | {"code": code[recent].astype("str"), "mapped": records.rows.fates.kept[recent]}
    )


def _distrust_faulty_feeds(
    hospital: Hospital, table: pd.DataFrame, slot: Ints, verdicts: dict[int, list[Verdict]]
) -> None:
    times: dict[tuple[str, str, tuple[str, ...]], list[int]] = {}
    for time, found in verdicts.items():
        for verdict in filter(lambda verdict: verdict.status != OK, found):
            times.setdefault((verdict.source, verdict.detail, verdict.wards), []).append(time)
    for (source, detail, wards), when in times.items():
        rows = np.isin(slot, when) & (table["ward"].isin(wards).to_numpy() | (not wards))
        _distrust(hospital, table, rows, source, detail)


def _distrust_spoilt_stays(hospital: Hospital, table: pd.DataFrame) -> None:
    for (source, role), ids in hospital.account.spoilt.items():
        rows = table[role].isin(ids).to_numpy() if role else np.ones(len(table), dtype=bool)
        whose = "one of this patient's rows" if role else "a row"
        _distrust(hospital, table, rows, source, f"{whose} in {source} could not be read")


def _distrust(hospital: Hospital, table: pd.DataFrame, rows: Bools, source: str, why: str) -> None:
    """In these rows, the source's lack of a record no longer means `no`."""
    concepts = hospital.site.graph.concepts
    for name in (
        name
        for feed in hospital.feeds
        if feed.name == source and feed.covers
        for name in feed.concepts
    ):
        if (rule := concepts[name].time) and rule.absent == "no":
            too_low = rule.rule == "count" or table[name].cat.codes.to_numpy() == 0
            table[name] = table[name].mask(rows & too_low)
    caution = table["caution"]
    table["caution"] = caution.mask(rows, (caution + "; " + why).str.removeprefix("; "))


def _unusable(hospital: Hospital, grid: Ints) -> pd.DataFrame:
    """A stay whose own row is faulty is listed for as long as it may have been in."""
    stays, zone = hospital.stays.unusable, hospital.site.zone
    admitted, discharged = stays["admitted"].to_numpy(), stays["discharged"].to_numpy()
    has_begun = (admitted[:, None] <= grid) | (admitted[:, None] == NEVER)
    stay, slot = np.nonzero(
        has_begun & (np.maximum(discharged, admitted % NEVER + DAY)[:, None] > grid)
    )
    listed = stays.iloc[stay].assign(
        time=as_local(grid[slot], zone), end=as_local(grid[slot], zone)
    )
    return listed[list(KEY_COLUMNS)].assign(
        no_score="its row in stays is faulty: " + listed["reason"]
    )
