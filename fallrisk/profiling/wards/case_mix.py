"""What a ward's patients bring with them, apart from what the ward does about it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fallrisk.clocks import DAY, NEVER
from fallrisk.concept_maps import FALL, Concept, ConceptGraph
from fallrisk.etl import Site
from fallrisk.etl.records import SiteRecords
from fallrisk.etl.site import Schedule
from fallrisk.etl.windows import Features, PredictionTimes
from fallrisk.notices import Notice
from fallrisk.profiling.notices import WardNote
from fallrisk.tables import categorical
from fallrisk.training import collected, definitions, differing

FIRST_DAY = "first day"
PHASES = (FIRST_DAY, "days 2 to 3", "days 4 to 7", "later days", "first day after a transfer")
_DAYS_BEFORE_PHASES = (1, 3, 7)
# Assumed signs of charting by exception. The second is against the ward that finds the most normal.
_FEWEST_STAYS = 20
_SELDOM_NORMAL = 0.1
_OFTEN_BLANK = 0.25


def is_case_mix(concept: Concept) -> bool:
    """Precautions, drugs and care plans are a ward's own choices, so they excuse no fall."""
    if not concept.time:
        return concept.computed == "age"
    if concept.group in ("acuity", "tool", "assessment"):
        # Where no record means `no`, a ward that charts more would seem to have sicker patients.
        return concept.time.absent == "missing" and concept.time.rule != "count"
    return concept.group in ("demographics", "administrative")


def with_case_mix_sources(site: Site) -> Site:
    """Without the sources, such as drug orders, that would be read for nothing."""
    wanted = {name for name, concept in site.graph.concepts.items() if is_case_mix(concept)}
    events = {
        name: table
        for name, table in site.settings.events.items()
        # Where each row names its code system, only the rows tell which concepts there are.
        if table.columns.system or wanted & site.concepts_in(name)
    }
    return replace(site, settings=site.settings.model_copy(update={"events": events}))


def case_mix(records: SiteRecords, spans: pd.DataFrame) -> pd.DataFrame:
    """Each span's case mix, as it was last known when that day of the stay began."""
    site, stays, falls = records.site, records.stays, records.falls
    stay, start = spans["stay"].to_numpy(), spans["start"].to_numpy()
    admitted = stays.admitted[stay]
    # Next to nothing is known on admission, so the first day takes what is known by its end.
    first_day_ends = np.minimum(admitted + DAY, stays.discharged[stay]) - 1
    time = np.maximum(start - (start - admitted) % DAY, first_day_ends)
    # A fall changes later assessments, which would let one fall excuse the next.
    assert falls, "spans need fall reports"
    first_fall = falls.falls.groupby("stay")["start"].min().reindex(stay, fill_value=NEVER)
    time = np.minimum(time, np.maximum(first_fall.to_numpy() - 1, admitted))

    times = PredictionTimes(stay, time, time, time, len(stays))
    features = Features(records, times)
    names = [name for name, concept in site.graph.concepts.items() if is_case_mix(concept)]
    states = pd.DataFrame({name: features.states_and_usage(name)[0] for name in names})
    return states.groupby(stay).ffill()


def phases(records: SiteRecords, spans: pd.DataFrame) -> pd.Categorical:
    """Where each span is in its stay."""
    stay, start = spans["stay"].to_numpy(), spans["start"].to_numpy()
    phase = np.digitize((start - records.stays.admitted[stay]) // DAY, _DAYS_BEFORE_PHASES)
    just_moved = (phase > 0) & records.wards.actual.moved(stay, start - DAY, start)
    return categorical(np.where(just_moved, len(PHASES) - 1, phase), PHASES)


def common_graph(graphs: Sequence[ConceptGraph], tables: Sequence[pd.DataFrame]) -> ConceptGraph:
    """The fall, and the case mix that every site records with the same meaning."""
    first, *others = (
        collected(graph.part({*map(str, table), FALL}), table).graph
        for graph, table in zip(graphs, tables, strict=True)
    )
    shared = set(first.concepts).intersection(*(other.concepts for other in others))
    schedule = Schedule()  # spans need none, so the sites' own may differ
    for other in others:
        settings = differing(definitions(first, schedule), definitions(other, schedule))
        shared -= {setting.partition(".")[0] for setting in settings}
    return first.part(shared)


def with_blanks_as_normal(
    states: pd.DataFrame, spans: pd.DataFrame, site: Site
) -> tuple[pd.DataFrame, list[Notice]]:
    """Fill in the states on wards that chart by exception, where a blank means normal.

    Left as unknown, their fit patients would count as average ones, and the ward would look good.
    """
    # After a transfer, the states tell of the last ward's habits too.
    is_first_ward = spans["ward"] == spans.groupby("stay")["ward"].transform("first")
    filled, notes = {}, []
    for name, concept in site.graph.concepts.items():
        if name not in states or concept.group != "assessment" or concept.cuts:
            continue
        state = states[name].cat.codes
        seen = spans.assign(
            stay=spans["stay"].where(state >= 0), blank=state < 0, normal=state == 0
        )
        by_ward = seen[is_first_ward].groupby("ward")
        usual = by_ward.agg({"stay": "nunique", "blank": "mean", "normal": "mean"})
        usual = usual[usual["stay"] >= _FEWEST_STAYS]
        normal = usual["normal"] / (1 - usual["blank"])
        one_sided = (normal < _SELDOM_NORMAL * normal.max()) & (usual["blank"] > _OFTEN_BLANK)
        if len(wards := usual.index[one_sided]):
            blank = (state < 0) & spans["ward"].isin(wards)
            filled[name] = states[name].mask(blank, concept.states[0])
            kind = WardNote.CHARTED_BY_EXCEPTION
            notes.append(kind(site.name, concept=concept.label, wards=list(wards)))
    return states.assign(**filled), notes
