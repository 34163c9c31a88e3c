"""One patient-day: each concept's state, and the records and map lines that made it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools
from fallrisk.clocks import DAY, as_local, local_time
from fallrisk.concept_maps import FALL, History, Statement, TimeRule
from fallrisk.errors import InputError
from fallrisk.etl.records import (
    EventRows,
    Feed,
    Findings,
    Part,
    SiteRecords,
    read_and_summarise,
    read_unclear_falls,
)
from fallrisk.etl.rows import Scope
from fallrisk.etl.site import STAYS, Site
from fallrisk.etl.windows.doubts import doubts_in_force
from fallrisk.etl.windows.features import Features, used_findings
from fallrisk.etl.windows.lookback import expiries
from fallrisk.etl.windows.possible_falls import with_possible_falls
from fallrisk.etl.windows.schedule import prediction_times
from fallrisk.tables import Notation, normalize_text

DECIDES, OUTRANKED = "decides", "holds, but another decides"
NOT_UNDERSTOOD = "not understood"
_RECORD_COLUMNS = ["concept", "says", "standing", "source", "code", "value", "time", "known"]


@dataclass(frozen=True)
class Trace:
    time: pd.Timestamp
    # concept, state, why
    states: pd.DataFrame
    # The stay's records, a row for each concept that one speaks of: concept, says, standing,
    # source, code, value, time, known, place, map_lines.
    records: pd.DataFrame


def trace_stay(site: Site, stay_id: str, latest: int) -> Trace:
    """At the stay's last prediction time in the day up to `latest`."""
    scope = Scope(latest - DAY - 3600, latest)
    records, own_rows = read_and_summarise(site, scope, partial(_own_rows, stay_id))
    times = prediction_times(records.stays, site.settings.schedule, site.zone, scope.first, latest)
    own = np.flatnonzero(records.stays.ids[times.stay] == stay_id)
    if not len(own):
        raise InputError(
            f"{site.path}: that stay has no prediction time in the day up to "
            f"{local_time(latest, site.zone):%Y-%m-%d %H:%M}. Check its id and dates."
        )
    features = Features(records, times[np.arange(len(times)) == own[-1]])
    found = {name: features.states_and_usage(name) for name in site.graph.concepts if name != FALL}
    states = {name: cells[0] for name, (cells, _) in found.items()}
    used = used_findings(chain(*(usage for _, usage in found.values())))

    rows = [
        row
        for feed in records.feeds
        for part, own in zip(feed.parts, own_rows.get(feed.name) or [_facts(features)], strict=True)
        for row in _explained(features, feed, part, own, used)
    ]
    table = pd.DataFrame(rows, columns=[*_RECORD_COLUMNS, "place", "map_lines"])
    table = table.astype({"concept": "str"}).sort_values(["concept", "time"], ignore_index=True)
    for column in "time", "known":
        table[column] = as_local(table[column].to_numpy(int), site.zone)
    recorded = {name.partition(".")[0] for name in table["concept"][table["standing"] == DECIDES]}
    why = [_why(features, name, isinstance(s, str), name in recorded) for name, s in states.items()]
    summary = pd.DataFrame({"concept": states.keys(), "state": states.values(), "why": why})
    if reports := read_unclear_falls(records):
        cells = pd.DataFrame([states | {FALL: None}])
        _, unclear = with_possible_falls(cells, site.graph, reports, features.times)
        is_unclear = summary["concept"].isin(unclear["concept"])
        summary.loc[is_unclear, ["state", "why"]] = np.nan, "a fall report is not understood"
    return Trace(as_local(features.times.time, site.zone)[0], summary, table)


def _own_rows(stay_id: str, records: SiteRecords, events: EventRows) -> pd.DataFrame:
    timing, stay = events.timing, records.stays.ids.get_indexer(pd.Index([stay_id]))[0]
    rows = np.flatnonzero((timing.stay >= 0) & (timing.stay == stay))
    columns = events.coded._asdict() | {"time": timing.time, "known": timing.known}
    notation = columns.pop("notation")
    columns = {name: cells for name, cells in columns.items() if cells is not None}
    table = pd.DataFrame({name: cells[rows] for name, cells in columns.items()}, rows)
    places = list(map(events.rows.location, rows.tolist()))
    return table.assign(place=places, notation=notation).astype(object).fillna("")


def _facts(features: Features) -> pd.DataFrame:
    stays, stay = features.records.stays, features.times.stay[0]
    values = pd.Series({name: cells[stay] for name, cells in stays.facts.items()}, dtype=object)
    table = pd.DataFrame({"code": values.index, "value": values.fillna("").array})
    table = table.set_axis(np.arange(len(values)) * len(stays) + stay)
    admitted = stays.admitted[stay]
    return table.assign(system="", negated=False, time=admitted, known=admitted, place=STAYS)


def _explained(
    features: Features, feed: Feed, part: Part, own: pd.DataFrame, used: dict[Findings, Bools]
) -> Iterator[dict[Any, Any]]:
    said: dict[int, list[dict[str, str]]] = {}
    unclear: dict[int, list[dict[str, str]]] = {}
    for target in part.findings:
        for row, finding in _findings(features, feed, part, target, own.index, used):
            said.setdefault(row, []).append(finding)
    for target, findings in part.unclear.items():
        for row in findings.row[np.isin(findings.row, own.index)]:
            reason = part.dispositions.reason(row)
            standing = NOT_UNDERSTOOD if row in said else f"{NOT_UNDERSTOOD}: {reason}"
            unclear.setdefault(row, []).append({"concept": target, "standing": standing})
    maps = {
        system: features.records.site.source_map(feed.name, system) for system in set(own["system"])
    }
    for row, record in zip(own.index, own.to_dict("records"), strict=True):
        unit, notation = record.get("unit", ""), record.get("notation", Notation.UNSHOWN)
        statement = Statement(normalize_text(record["value"]), record["negated"], unit, notation)
        lines = maps[record["system"]].origins(record["code"], statement)
        record["value"] = f"{record['value']} {unit}".strip()
        set_aside = {"standing": f"set aside: {part.dispositions.reason(row)}"}
        for finding in said.get(row, []) + unclear.get(row, []) or [set_aside]:
            origins = lines.get(finding.get("concept", "")) or "; ".join(lines.values())
            yield record | finding | {"source": feed.name, "map_lines": origins}


def _findings(
    features: Features,
    feed: Feed,
    part: Part,
    target: str,
    rows: pd.Index,
    used: dict[Findings, Bools],
) -> Iterator[tuple[int, dict[str, str]]]:
    """What each of these rows says of a target, and how it stands at the prediction time."""
    name, findings, now = target.partition(".")[0], part.findings[target], features.times.time[0]
    concept = features.records.site.graph.concepts[name]
    assert concept.time, "only what is read from records has findings"
    tables = feed.findings(target)
    until = next(
        u for t, u in zip(tables, expiries(tables, concept.time), strict=True) if t is findings
    )
    best, _ = features.unless_doubted(target, concept.time)
    states = concept.record_states
    for n in np.flatnonzero(np.isin(findings.row, rows)):
        value, time = findings.value[n], findings.time[n]
        if findings.known[n] > now:
            standing = "not yet known"
        elif findings.withdrawn is not None and findings.withdrawn[n] <= now:
            standing = "retracted or corrected"
        elif until[n] <= now:
            standing = "counts as history" if findings in used and used[findings][n] else "expired"
        elif concept.time.rule == "count" or (value, time) == (best.value[0], best.time[0]):
            standing = DECIDES
        else:
            standing = OUTRANKED
        says = f"{value:g}" if concept.scale else states[int(value)]
        yield findings.row[n], {"concept": target, "says": says, "standing": standing}


def _why(features: Features, name: str, is_known: bool, is_recorded: bool) -> str:
    concept = features.records.site.graph.concepts[name]
    sources = ", ".join(feed.name for feed in features.records.feeds if name in feed.concepts)
    if name in features.records.site.settings.leave_out:
        return "the site leaves it out"
    if not is_known and (unclear := [s for s, at in features.unclear(name).items() if at[0]]):
        return f"a record in {', '.join(unclear)} is not understood"
    if isinstance(concept.computed, History):
        return f"the worst state of {concept.computed.worst_lately} in the last three days"
    if concept.time is None:
        return "computed" if is_known else "the records to compute it from are lacking"
    if is_recorded:
        return "recorded" if is_known else "some of its items are lacking"
    if is_known:
        covering = (s for s, covers in features.coverage(name, concept.time).items() if covers[0])
        return f"no record in {', '.join(covering)}, which would show one"
    if sources and concept.time.absent == "no":
        return _why_not_absent(features, name, concept.time)
    return "no record holds" if sources else "no code is mapped to it"


def _why_not_absent(features: Features, name: str, rule: TimeRule) -> str:
    if doubts_in_force(features.records.feeds, name, rule, features.times).unanswered[0]:
        return "a record says that it was not assessed"
    if sources := ", ".join(features.coverage(name, rule)):
        return f"no record holds, and {sources} does not cover this stay, ward or time"
    return "no record holds, and no source would always show one"
