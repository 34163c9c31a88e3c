"""Everyone in a bed at some prediction times, with inputs that rest on no faulty feed."""

from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cache, partial

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Ints, positions
from fallrisk.etl import KEY_COLUMNS, Site, Windows
from fallrisk.etl.falls import FallRecords
from fallrisk.etl.hospital import Hospital, read_hospital
from fallrisk.etl.records import Records
from fallrisk.etl.schedule import scheduled_times
from fallrisk.etl.scope import Scope
from fallrisk.etl.site_tables import TRANSFERS
from fallrisk.etl.stays import Stays
from fallrisk.etl.windows import last_movement, windows_of
from fallrisk.scoring.health import OK, SILENT, Health, Verdict
from fallrisk.tables.clocks import DAY, NEVER, as_local, clock_reading, localised
from fallrisk.training.record import Training

_HEARD = ["stay", "known", "source", "code", "mapped"]


@dataclass(frozen=True)
class Census:
    # From a day before the first time, for the change since yesterday. Its table has a `caution`.
    windows: Windows
    # The key columns and `no_score`.
    unscored: pd.DataFrame
    scheduled: Ints
    verdicts: dict[int, list[Verdict]]  # by the time that they were reached for
    # stay, known, source, code, mapped: the records that became known from a day before the first.
    heard: pd.DataFrame


def take_census(site: Site, training: Training, first: int, last: int) -> Census:
    is_at_home = training.site == site.name
    # Without a named tool, one record of a second tool would stop the run.
    if is_at_home and not site.settings.tool and training.tool in site.graph.concepts:
        site = replace(site, settings=site.settings.model_copy(update={"tool": training.tool}))
    scope = Scope(first - DAY - 3600, last, is_forgiving=True)
    hospital = read_hospital(site, scope, partial(_heard, scope) if scope.is_brief else None)
    last = last if last < NEVER else last_movement(hospital.stays, hospital.wards)
    windows = windows_of(hospital, (scope.first, last))
    table, times = windows.table, instants(windows.table["time"])
    table["caution"] = ""

    span = min(max(scope.first, int(hospital.stays.admitted.min())), last) - DAY - 3600, last
    grid = scheduled_times(site.settings.schedule, site.zone, *span)[0]
    slot = grid[np.searchsorted(grid, times, side="right") - 1]
    usual = training.usual if is_at_home else {}
    health, verdicts = Health(hospital, site.settings.schedule, *span, usual), {}
    for time, rows in positions(slot).items():
        verdicts[time] = health.verdicts(time, table.iloc[rows[times[rows] == time]])
    if scope.is_brief and (are_new := (times != slot) & (times >= first)).any():
        earlier = {time: verdicts[s] for time, s in zip(times[are_new], slot[are_new], strict=True)}
        verdicts |= _brought_up_to_date(hospital, earlier, table[:0])
        slot = np.where(are_new, times, slot)
    _distrust_faulty_feeds(hospital, table, slot, verdicts)
    _distrust_spoilt_stays(hospital, table)

    unscored = pd.concat(
        [windows.excluded.rename(columns={"reason": "no_score"}), _unusable(hospital, grid)]
    )
    seen = [part.seen for feed in hospital.feeds for part in feed.parts if part.seen is not None]
    heard = pd.concat(seen) if seen else pd.DataFrame(columns=_HEARD)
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
    cells = stays.ids[stay[recent]], known[recent], records.rows.source.name
    said = code[recent].astype("str"), records.rows.fates.kept[recent]
    return pd.DataFrame(dict(zip(_HEARD, (*cells, *said), strict=True)))


def _brought_up_to_date(
    hospital: Hospital, earlier: dict[int, list[Verdict]], no_windows: pd.DataFrame
) -> dict[int, list[Verdict]]:
    """For admissions' own times: the faults of the last scheduled time and of the last hour."""
    hourly = hospital.site.settings.schedule.model_copy(update={"stride": timedelta(hours=1)})
    span = min(earlier) - 3600, max(earlier)
    hours = scheduled_times(hourly, hospital.site.zone, span[0] - 3600, span[1])[0]
    at = cache(partial(Health(hospital, hourly, *span, {}).verdicts, windows=no_windows))
    return {
        time: [
            new if old.status == OK or new.status == SILENT else old
            for old, new in zip(found, at(hours[hours <= time][-1]), strict=True)
        ]
        for time, found in earlier.items()
    }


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
    if not rows.any():
        return
    for name in _no_for_lack_of(hospital, source):
        rule = hospital.site.graph.concepts[name].time
        is_a_count = rule is not None and rule.rule == "count"
        table[name] = table[name].mask(rows & (is_a_count | (table[name].cat.codes == 0)))
    caution = table["caution"]
    table["caution"] = caution.mask(rows, (caution + "; " + why).str.removeprefix("; "))


def _no_for_lack_of(hospital: Hospital, source: str) -> set[str]:
    """The concepts that are `no` where this source has no record, and their histories."""
    graph, falls = hospital.site.graph, hospital.site.settings.falls
    feeds = [feed for feed in hospital.feeds if feed.name == source and feed.covers]
    names = {
        name
        for name, concept in graph.concepts.items()
        if (concept.time and concept.time.absent == "no" and any(name in f.concepts for f in feeds))
        or (concept.computed == "transferred" and source == TRANSFERS)
        or (concept.computed == "earlier_fall" and falls and source in falls.reports)
    }
    return names | {past for past, present in graph.histories.items() if present in names}


def _unusable(hospital: Hospital, grid: Ints) -> pd.DataFrame:
    """A stay whose own row is faulty is listed for as long as it may have been in."""
    stays, zone = hospital.stays.unusable, hospital.site.zone
    admitted, discharged = stays["admitted"].to_numpy(), stays["discharged"].to_numpy()
    start = np.where(admitted == NEVER, -NEVER, admitted)
    end = np.maximum(discharged, start + DAY)  # it may end before it starts
    stay, slot = np.nonzero((start[:, None] <= grid) & (grid < end[:, None]))
    time = as_local(grid[slot], zone)
    listed = stays.iloc[stay].assign(time=time, end=time).drop_duplicates(["stay", "time"])
    why = "its row in stays is faulty: " + listed["reason"]
    return listed[list(KEY_COLUMNS)].assign(no_score=why)
