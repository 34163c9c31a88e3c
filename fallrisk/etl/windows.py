"""A site's records to windows: one row for each stay and prediction time."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fallrisk.cluster import current_client
from fallrisk.compiled import in_threads
from fallrisk.concept_maps import FALL
from fallrisk.errors import InputError, listing
from fallrisk.etl.account import Account
from fallrisk.etl.coverage import silent
from fallrisk.etl.doubts import doubts
from fallrisk.etl.eligibility import exclusions
from fallrisk.etl.events import Feed
from fallrisk.etl.falls import INJURIES
from fallrisk.etl.hospital import Hospital, read_hospital
from fallrisk.etl.inputs import Inputs
from fallrisk.etl.instants import bounds
from fallrisk.etl.labels import Labels, label
from fallrisk.etl.published import published_windows
from fallrisk.etl.schedule import Moments, prediction_times
from fallrisk.etl.scope import Scope, period_of
from fallrisk.etl.shards import Columns, Shards, portable
from fallrisk.etl.site import Site
from fallrisk.etl.stays import Stays
from fallrisk.etl.wards import Wards
from fallrisk.progress import announce
from fallrisk.tables import categorical
from fallrisk.tables.clocks import NEVER, as_local


@dataclass(frozen=True)
class Windows:
    """A site's windows, and an account of how its records became them."""

    site: Site
    # stay, patient, time, end, ward; each concept; years, tool_score; fall, falls, injury.
    table: pd.DataFrame
    # Prediction times outside the cohort: the first five columns, and `reason`.
    excluded: pd.DataFrame
    # kind, source, fate, rows. Every row that was read is counted once.
    account: pd.DataFrame
    # source, system, code, value, problem, records. The most frequent come first.
    unmapped: pd.DataFrame
    # What was assumed or found wanting, with counts.
    notes: list[str]
    # The bedside tool behind `tool_score`.
    tool: str | None
    # How many windows each source was silent for, among the sources whose silence is watched.
    silences: dict[str, int]
    # If asked for, the published study's windows, with the columns of `table`.
    published: pd.DataFrame | None = None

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
    scope = Scope(*between) if between else period_of(site)
    if current_client() is None:
        return windows_of(read_hospital(site, scope), between, published=published)
    shards = Shards(_columns)
    hospital = read_hospital(portable(site), scope, read_all=shards.read)
    built = windows_of(hospital, between, published=published, columns=shards.columns)
    return replace(built, site=site)


def _columns(inputs: Inputs, tool: str | None) -> pd.DataFrame:
    """All that a window takes from findings: each concept, and `tool_score`."""
    names = [name for name in inputs.site.graph.concepts if name != FALL]
    states = dict(zip(names, in_threads(inputs.states, names), strict=True))
    score = inputs.tool_score(tool) if tool else np.full(len(inputs.moments), np.nan)
    return pd.DataFrame(states | {"tool_score": score}, copy=False)


def windows_of(
    hospital: Hospital,
    between: tuple[int, int] | None = None,
    *,
    published: bool = False,
    columns: Columns = _columns,
) -> Windows:
    site, stays, wards, feeds, falls, account = hospital
    announce("Building windows")
    period = between or _period(site, stays, wards)
    scheduled = prediction_times(stays, site.settings.schedule, site.zone, *period)
    moments, excluded = _eligible(site, stays, wards, scheduled, account)
    tool = _tool(site, feeds)

    def tabulate(these: Moments, account: Account | None = None) -> pd.DataFrame:
        """The account is of the scheduled windows alone."""
        inputs = Inputs(site, stays, wards.known, feeds, falls, these)
        return _table(inputs, columns(inputs, tool), wards, account or Account())

    table = tabulate(moments, account)
    for feed in feeds:
        feed.settle_fates()
    watched = [feed for feed in feeds if feed.silence is not None]
    silences = {feed.name: int(silent(feed, moments.time).sum()) for feed in watched}
    for name, count in silences.items():
        account.note(name, count, "windows in which it was silent, so its concepts are missing")
    is_daily = stays.scope.is_brief and stays.scope.is_forgiving  # which has its own checks
    for doubt in () if is_daily else doubts(site, stays, feeds, table, tool):
        account.remark(doubt)
    paper = None
    if published:
        paper = published_windows(site, stays, wards.known, falls, period, table, tabulate, account)
    unmapped, notes = _unmapped(feeds), account.notes
    return Windows(site, table, excluded, account.table(), unmapped, notes, tool, silences, paper)


def _table(inputs: Inputs, found: pd.DataFrame, wards: Wards, account: Account) -> pd.DataFrame:
    site, stays, moments = inputs.site, inputs.stays, inputs.moments
    columns = dict(found.items())
    labels = Labels.unknown(len(moments))
    if inputs.falls and site.settings.falls:
        reporting = site.settings.falls.complete
        labels = label(moments, inputs.falls.falls, reporting, wards.actual, site.zone, account)
    results = {
        "years": stays.age(moments.stay, moments.time, site.zone),
        "tool_score": columns.pop("tool_score"),
        FALL: categorical(labels.fall, site.graph.concepts[FALL].states),
        "falls": labels.falls,
        "injury": categorical(labels.injury, INJURIES),
    }
    return pd.DataFrame(_keys(site, stays, wards, moments) | columns | results, copy=False)


def last_movement(stays: Stays, wards: Wards) -> int:
    """The last admission, transfer or discharge. Without a stated end, open stays run to it."""
    closed = stays.discharged[stays.discharged < NEVER]
    return max(int(stays.admitted.max()), int(closed.max(initial=-NEVER)), wards.latest_transfer)


def _period(site: Site, stays: Stays, wards: Wards) -> tuple[int, int]:
    first, after = bounds(site.settings.period, site.zone)
    return first, after - 1 if site.settings.period.until else last_movement(stays, wards)


def _eligible(
    site: Site, stays: Stays, wards: Wards, scheduled: Moments, account: Account
) -> tuple[Moments, pd.DataFrame]:
    fates = account.open("windows", "schedule", len(scheduled))
    reasons = exclusions(site, stays, wards.known, scheduled)
    for reason, windows in reasons.items():
        fates.set_aside(windows, reason)
    kept = fates.kept
    stays.fates.keep_only(stays.row[scheduled.stay], "it has no prediction time in the period")
    stays.fates.keep_only(stays.row[scheduled.stay[kept]], "it is never in the cohort")
    why = np.select([windows[~kept] for windows in reasons.values()], list(reasons), "")
    excluded = pd.DataFrame(_keys(site, stays, wards, scheduled[~kept]) | {"reason": why})
    return scheduled[kept], excluded


def _keys(site: Site, stays: Stays, wards: Wards, moments: Moments) -> dict[str, object]:
    return {
        "stay": categorical(moments.stay, stays.ids),
        "patient": stays.patient[moments.stay],
        "time": as_local(moments.time, site.zone),
        "end": as_local(moments.end, site.zone),
        "ward": wards.known.ward[wards.known.spell(moments.stay, moments.time)],
    }


def _tool(site: Site, feeds: list[Feed]) -> str | None:
    """The bedside tool that the site names, or else the one that its records hold."""
    recorded = {target.partition(".")[0] for feed in feeds for target in feed.targets}
    tools = [name for name, c in site.graph.concepts.items() if c.scale and name in recorded]
    if len(tools) > 1 and not site.settings.tool:
        raise InputError(f"{site.path}: the records hold {listing(tools)}. Set `tool` to one.")
    return site.settings.tool or next(iter(tools), None)


def _unmapped(feeds: list[Feed]) -> pd.DataFrame:
    columns = ["source", "system", "code", "value", "problem", "records"]
    tables = [feed.unmapped.assign(source=feed.name)[columns] for feed in feeds]
    table = pd.concat(tables) if tables else pd.DataFrame(columns=columns)
    return table.sort_values(["records", "source"], ascending=[False, True], ignore_index=True)
