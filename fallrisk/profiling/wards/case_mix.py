"""What a ward's patients bring with them, apart from what the ward does about it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fallrisk.concept_maps import FALL, Concept, ConceptGraph
from fallrisk.etl import Site
from fallrisk.etl.records import SiteRecords
from fallrisk.etl.windows import Features, PredictionTimes
from fallrisk.tables import DAY, NEVER, categorical
from fallrisk.training import collected

FIRST_DAY = "first day"
PHASES = (FIRST_DAY, "days 2 to 3", "days 4 to 7", "later days", "first day after a transfer")
_DAYS_BEFORE_PHASES = (1, 3, 7)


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
    return (
        pd.DataFrame({name: features.states_and_usage(name)[0] for name in names})
        .groupby(stay)
        .ffill()
    )


def phases(records: SiteRecords, spans: pd.DataFrame) -> pd.Categorical:
    """Where each span is in its stay."""
    stay, start = spans["stay"].to_numpy(), spans["start"].to_numpy()
    phase = np.digitize((start - records.stays.admitted[stay]) // DAY, _DAYS_BEFORE_PHASES)
    just_moved = (phase > 0) & records.wards.actual.moved(stay, start - DAY, start)
    return categorical(np.where(just_moved, len(PHASES) - 1, phase), PHASES)


def common_graph(graphs: Sequence[ConceptGraph], tables: Sequence[pd.DataFrame]) -> ConceptGraph:
    """The fall, and the case mix that every site records in the same states."""
    first, *others = (
        collected(graph.part({*map(str, table), FALL}), table).graph
        for graph, table in zip(graphs, tables, strict=True)
    )

    def agree(name: str, other: ConceptGraph) -> bool:
        ours, theirs = first.concepts[name], other.concepts.get(name)
        return theirs is not None and (ours.states, ours.cuts) == (theirs.states, theirs.cuts)

    return first.part({name for name in first.concepts if all(agree(name, g) for g in others)})
