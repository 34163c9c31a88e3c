"""A site's records to windows: one row for each stay and prediction time."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from fallrisk.arrays import Ints
from fallrisk.clocks import as_local
from fallrisk.cluster import current_client
from fallrisk.concept_maps import FALL, MIXED
from fallrisk.errors import InputError, listing
from fallrisk.etl.notices import WindowNote
from fallrisk.etl.records import (
    INJURIES,
    Feed,
    SiteRecords,
    read_and_summarise,
    read_records,
    read_unclear_falls,
    settled_units,
)
from fallrisk.etl.rows import Account, Scope, period_of
from fallrisk.etl.site import Site
from fallrisk.etl.windows.doubts import in_order, unclear_table
from fallrisk.etl.windows.features import Features, FeatureTable
from fallrisk.etl.windows.labels import label
from fallrisk.etl.windows.measurements import Measurements
from fallrisk.etl.windows.plausibility import implausibilities
from fallrisk.etl.windows.possible_falls import with_possible_falls
from fallrisk.etl.windows.published import published_windows
from fallrisk.etl.windows.schedule import PredictionTimes, exclusions, prediction_times
from fallrisk.etl.windows.shards import Shards, Summarise, Summary, portable
from fallrisk.notices import Notice
from fallrisk.progress import announce
from fallrisk.tables import categorical

_FEW = 0.001  # of the windows, such as those of an extract's first morning


@dataclass(frozen=True)
class Windows:
    """A site's windows, and an account of how its records became them."""

    site: Site
    # stay, patient, time, end, ward; each concept; how it was charted; years, tool_score; fall,
    # falls, injury.
    table: pd.DataFrame
    # Of the site's numbers, and of the unmapped codes of sources that are set to `learn`.
    measurements: Measurements
    # Prediction times outside the cohort: the first five columns, and `reason`.
    excluded: pd.DataFrame
    # kind, source, fate, rows. Every row that was read is counted once.
    account: pd.DataFrame
    # source, system, code, value, problem, records. The most frequent come first.
    unmapped: pd.DataFrame
    # What was assumed or found wanting, with counts.
    notices: list[Notice]
    # The bedside tool behind `tool_score`.
    tool: str | None
    # If asked for, the published study's windows, with the columns of `table`.
    published: pd.DataFrame | None = None
    published_measurements: Measurements | None = None
    # window (as `table` labels it), concept or number, source: wherever a record that was not
    # understood left that unknown.
    unclear: pd.DataFrame = field(default_factory=unclear_table)
    # The unit that each measure came in, where the site states none. See `Site.with_units`.
    units: dict[str, str] = field(default_factory=dict)

    @property
    def notes(self) -> list[str]:
        return list(map(str, self.notices))

    @property
    def concepts(self) -> pd.DataFrame:
        """Each concept's group, and the share of windows in which it is known."""
        rows = [
            (name, concept.group, self.table[name].count() / max(len(self.table), 1))
            for name, concept in self.site.graph.concepts.items()
        ]
        return pd.DataFrame(rows, columns=["concept", "group", "known"])


def build_windows(
    site: Site, between: tuple[int, int] | None = None, *, published: bool = False
) -> Windows:
    """Windows for the site's period, or with prediction times `between` two instants, inclusive."""
    return build_and_summarise(site, _nothing, between, published=published)[0]


def build_and_summarise(
    site: Site,
    summarise: Summarise[Summary],
    between: tuple[int, int] | None = None,
    *,
    published: bool = False,
) -> tuple[Windows, SiteRecords, dict[str, list[Summary]]]:
    """Also gives the records, which on a cluster lack their findings, and each part's summary."""
    scope = Scope(*between) if between else period_of(site)
    if current_client() is None:
        records, summaries = read_and_summarise(site, scope, summarise)
        return windows_of(records, between, published=published), records, summaries
    shards = Shards(summarise)
    records = read_records(portable(site), scope, shards.read)
    built = windows_of(records, between, published=published, work_out=shards.table)
    return replace(built, site=site), records, shards.summaries


def _nothing(*_: object) -> None:
    return None


def windows_of(
    records: SiteRecords,
    between: tuple[int, int] | None = None,
    *,
    published: bool = False,
    work_out: Callable[[Features, str | None], FeatureTable] = Features.table,
) -> Windows:
    site, stays, _, feeds, _, account = records
    announce("Building windows")
    first, after = site.settings.period.bounds(site.zone)
    period = between or (first, after - 1 if site.settings.period.until else records.last_movement)
    scheduled = prediction_times(stays, site.settings.schedule, site.zone, *period)
    times, excluded = _eligible(records, scheduled)
    tool = _tool(site, feeds)
    units = _units(site, feeds)

    features = work_out(Features(records, times), tool)
    table = _labelled(records, times, features.table, account)
    unclear = features.unclear
    if reports := read_unclear_falls(records):
        table, of_falls = with_possible_falls(table, site.graph, reports, times)
        unclear = in_order(pd.concat([unclear, of_falls]))
    _account_for_feeds(records, times, features.used_rows)
    # The daily job checks its feeds itself, and a few days are too few for these signs.
    if not (stays.scope.is_short and stays.scope.skip_bad_rows):
        for notice in implausibilities(records, table, tool):
            account.note(notice)

    def tabulate(these: PredictionTimes) -> tuple[pd.DataFrame, Measurements]:
        """The account is of the scheduled windows alone."""
        found = work_out(Features(records, these), tool)
        return _labelled(records, these, found.table, Account()), found.measurements

    own = table, features.measurements
    paper = published_windows(records, period, *own, tabulate) if published else (None, None)
    return Windows(
        site,
        table,
        features.measurements,
        excluded,
        account.table(),
        _unmapped(feeds),
        account.notices,
        tool,
        published=paper[0],
        published_measurements=paper[1],
        unclear=unclear,
        units=units,
    )


def _labelled(
    records: SiteRecords, times: PredictionTimes, features: pd.DataFrame, account: Account
) -> pd.DataFrame:
    site, columns, labels = records.site, dict(features.items()), label(records, times, account)
    results = {
        "years": records.stays.age(times.stay, times.time, site.zone),
        "tool_score": columns.pop("tool_score"),
        FALL: categorical(labels.fall, site.graph.concepts[FALL].states),
        "falls": labels.falls,
        "injury": categorical(labels.injury, INJURIES),
    }
    return pd.DataFrame(_keys(records, times) | columns | results, copy=False)


def _account_for_feeds(records: SiteRecords, times: PredictionTimes, used_rows: list[Ints]) -> None:
    parts = (part for feed in records.feeds for part in feed.parts)
    for part, rows in zip(parts, used_rows, strict=True):
        part.dispositions.keep_only(rows, "it counts at no prediction time")
    for feed in records.feeds:
        silent = feed.is_silent(times.time).sum()
        kind = WindowNote.SILENT if silent > _FEW * len(times) else WindowNote.SELDOM_SILENT
        records.account.note(kind(feed.name, silent))


def _eligible(
    records: SiteRecords, scheduled: PredictionTimes
) -> tuple[PredictionTimes, pd.DataFrame]:
    site, stays, wards, _, _, account = records
    dispositions = account.open("windows", "schedule", len(scheduled))
    reasons = exclusions(site, stays, wards.known, scheduled)
    for reason, windows in reasons.items():
        dispositions.set_aside(windows, reason)
    kept = dispositions.kept
    stays.dispositions.keep_only(
        stays.row[scheduled.stay], "it has no prediction time in the period"
    )
    stays.dispositions.keep_only(stays.row[scheduled.stay[kept]], "it is never in the cohort")
    why = np.select([windows[~kept] for windows in reasons.values()], list(reasons), "")
    excluded = pd.DataFrame(_keys(records, scheduled[~kept]) | {"reason": why})
    return scheduled[kept], excluded


def _keys(records: SiteRecords, times: PredictionTimes) -> dict[str, object]:
    site, stays, wards, *_ = records
    return {
        "stay": categorical(times.stay, stays.ids),
        "patient": stays.patient[times.stay],
        "time": as_local(times.time, site.zone),
        "end": as_local(times.end, site.zone),
        "ward": wards.known.ward[wards.known.spell(times.stay, times.time)],
    }


def _tool(site: Site, feeds: list[Feed]) -> str | None:
    """The bedside tool that the site names, or else the one that its records hold."""
    recorded = {target.partition(".")[0] for feed in feeds for target in feed.targets}
    tools = [name for name, c in site.graph.concepts.items() if c.scale and name in recorded]
    if len(tools) > 1 and not site.settings.tool:
        raise InputError(f"{site.path}: the records hold {listing(tools)}. Set `tool` to one.")
    return site.settings.tool or next(iter(tools), None)


def _units(site: Site, feeds: list[Feed]) -> dict[str, str]:
    """A source has used at most one unit for a measure, but two sources may differ."""
    met = [pair for feed in feeds for pair in feed.units.items()]
    used = settled_units((name, unit) for name, unit in met if unit != MIXED)
    if mixed := [name for name, unit in used.items() if unit == MIXED]:
        raise InputError(
            f"{site.path}: the sources give {listing(mixed)} in different units. Give the concept "
            "a `unit`, or end its map lines' ranges with one."
        )
    return {**site.map.units, **settled_units(met)}


def _unmapped(feeds: list[Feed]) -> pd.DataFrame:
    columns = ["source", "system", "code", "value", "problem", "records"]
    tables = [feed.unmapped.assign(source=feed.name)[columns] for feed in feeds]
    table = pd.concat(tables) if tables else pd.DataFrame(columns=columns)
    return table.sort_values(["records", "source"], ascending=[False, True], ignore_index=True)
