"""One patient-day: each concept's state, and the records and map lines that made it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fallrisk.concept_maps import FALL
from fallrisk.concept_maps.graph import History
from fallrisk.errors import InputError
from fallrisk.etl.events import Feed, Part
from fallrisk.etl.falls import FallRecords
from fallrisk.etl.holding import expiries, hold
from fallrisk.etl.hospital import read_hospital
from fallrisk.etl.inputs import Inputs
from fallrisk.etl.records import Records
from fallrisk.etl.schedule import prediction_times
from fallrisk.etl.scope import Scope
from fallrisk.etl.site import Site
from fallrisk.etl.site_tables import STAYS
from fallrisk.etl.stays import Stays
from fallrisk.tables.clocks import DAY, as_local, local_time

DECIDES, OUTRANKED = "decides", "holds, but another decides"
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
    _, stays, wards, feeds, falls, _ = read_hospital(site, scope, partial(_own_rows, stay_id))
    moments = prediction_times(stays, site.settings.schedule, site.zone, scope.first, latest)
    own = np.flatnonzero(stays.ids[moments.stay] == stay_id)
    if not len(own):
        raise InputError(
            f"{site.path}: that stay has no prediction time in the day up to "
            f"{local_time(latest, site.zone):%Y-%m-%d %H:%M}. Check its id and dates."
        )
    moment = moments[np.arange(len(moments)) == own[-1]]
    inputs = Inputs(site, stays, wards.known, feeds, falls, moment)
    states = {name: inputs.states(name)[0] for name in site.graph.concepts if name != FALL}

    rows = [row for feed in feeds for part in feed.parts for row in _explained(inputs, feed, part)]
    records = pd.DataFrame(rows, columns=[*_RECORD_COLUMNS, "place", "map_lines"])
    records = records.sort_values(["concept", "time"], ignore_index=True)
    for column in "time", "known":
        records[column] = as_local(records[column].to_numpy(int), site.zone)
    deciding = records.loc[records["standing"] == DECIDES, "concept"].str.partition(".")
    recorded = set(deciding[0]) if len(deciding) else set()
    why = [
        _why(inputs, name, isinstance(state, str), name in recorded)
        for name, state in states.items()
    ]
    table = pd.DataFrame({"concept": states.keys(), "state": states.values(), "why": why})
    return Trace(as_local(moment.time, site.zone)[0], table, records)


def _own_rows(stay_id: str, stays: Stays, _: FallRecords | None, records: Records) -> pd.DataFrame:
    stay = records.timing["stay"]
    rows = np.flatnonzero((stay >= 0) & (stay == stays.ids.get_indexer(pd.Index([stay_id]))[0]))
    said = {name: cells[rows] for name, cells in records.statements._asdict().items()}
    times = {name: records.timing[name][rows] for name in ("time", "known")}
    table = pd.DataFrame(
        said | times | {"place": list(map(records.rows.place, rows.tolist()))}, rows
    )
    return table.astype(object).fillna("")


def _facts(inputs: Inputs) -> pd.DataFrame:
    stays, stay = inputs.stays, inputs.moments.stay[0]
    values = pd.Series({name: cells[stay] for name, cells in stays.facts.items()}, dtype=object)
    table = pd.DataFrame({"code": values.index, "value": values.fillna("").array})
    table = table.set_axis(np.arange(len(values)) * len(stays) + stay)
    admitted = stays.admitted[stay]
    return table.assign(system="", negated=False, time=admitted, known=admitted, place=STAYS)


def _explained(inputs: Inputs, feed: Feed, part: Part) -> Iterator[dict[Any, Any]]:
    own: pd.DataFrame = _facts(inputs) if feed.name == STAYS else part.seen
    said: dict[int, list[dict[str, str]]] = {}
    for target in part.findings:
        for row, finding in _findings(inputs, feed, part, target, own.index):
            said.setdefault(row, []).append(finding)
    maps = {system: inputs.site.source_map(feed.name, system) for system in set(own["system"])}
    for row, record in zip(own.index, own.to_dict("records"), strict=True):
        lines = maps[record["system"]].origins(record["code"], record["value"])
        for finding in said.get(row, [{"standing": f"set aside: {part.fates.reason(row)}"}]):
            origins = lines.get(finding.get("concept", "")) or "; ".join(lines.values())
            yield record | finding | {"source": feed.name, "map_lines": origins}


def _findings(
    inputs: Inputs, feed: Feed, part: Part, target: str, rows: pd.Index
) -> Iterator[tuple[int, dict[str, str]]]:
    """What each of these rows says of a target, and how it stands at the prediction time."""
    name, findings, now = target.partition(".")[0], part.findings[target], inputs.moments.time[0]
    concept = inputs.site.graph.concepts[name]
    assert concept.time, "only what is read from records has findings"
    tables = feed.findings(target)
    until = next(
        u for t, u in zip(tables, expiries(tables, concept.time), strict=True) if t is findings
    )
    best = hold((one.findings(target) for one in inputs.feeds), concept.time, inputs.moments)
    states = concept.record_states
    for n in np.flatnonzero(np.isin(findings["row"], rows)):
        value, time = findings["value"][n], findings["time"][n]
        if findings["known"][n] > now:
            standing = "not yet known"
        elif "withdrawn" in findings and findings["withdrawn"][n] <= now:
            standing = "retracted or corrected"
        elif until[n] <= now:
            standing = "counts as history" if findings["used"][n] else "expired"
        elif concept.time.rule == "count" or (value, time) == (best.value[0], best.time[0]):
            standing = DECIDES
        else:
            standing = OUTRANKED
        says = f"{value:g}" if concept.scale else states[int(value)]
        yield findings["row"][n], {"concept": target, "says": says, "standing": standing}


def _why(inputs: Inputs, name: str, is_known: bool, is_recorded: bool) -> str:
    concept = inputs.site.graph.concepts[name]
    sources = ", ".join(feed.name for feed in inputs.feeds if name in feed.concepts)
    if name in inputs.site.settings.leave_out:
        return "the site leaves it out"
    if isinstance(concept.computed, History):
        return f"the worst state of {concept.computed.worst_lately} in the last three days"
    if concept.time is None:
        return "computed" if is_known else "the records to compute it from are lacking"
    if is_recorded:
        return "recorded" if is_known else "some of its items are lacking"
    if is_known:
        covering = (s for s, covers in inputs.coverage(name, concept.time).items() if covers[0])
        return f"no record in {', '.join(covering)}, which would show one"
    if sources and concept.time.absent == "no":
        return f"no record holds, and {sources} does not cover this stay, ward or time"
    return "no record holds" if sources else "no code is mapped to it"
