"""Sites' models on their way between hospitals, with metadata and thresholds that stay true."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

import numpy as np

from fallrisk import bn
from fallrisk.bn.cases import CHARTED, draw_cases
from fallrisk.bn.sharing import distinct, patients_by_state, rounded
from fallrisk.concept_maps import ConceptGraph
from fallrisk.errors import InputError, listing
from fallrisk.etl.windows import RECORDS
from fallrisk.privacy import MIN_PATIENTS, is_shareable, is_small_count
from fallrisk.training.compatibility import definitions, differing
from fallrisk.training.guidelines import guideline_prior
from fallrisk.training.metadata import FALLING, ModelMetadata, metadata_of

_COUNTS = "windows", "patients", "labelled_windows", "windows_with_a_fall", "patients_who_fell"
# All that leaves a site as it is. None of it comes from a record's text. Any other field of the
# metadata, such as one that is added later, stays at home and takes its default.
_SENT = (
    *("site", "fallrisk_version", "first_day", "last_day", "fall_node", "prior_sites"),
    *("threshold_rule", "alert_rate", "tool", "time_zone", "schedule", "cohort", "graph"),
    *("charting_site", "charted_by_exception", "keeps_overdue_bands", "outcome"),
)
_DRAWN_CASES = 50_000


def share_site(model: bn.Model, min_patients: int) -> bn.Model:
    metadata = metadata_of(model)
    if is_small_count(metadata.patients_who_fell, min_patients):
        raise InputError(f"Fewer than {min_patients} patients fell, so this cannot be shared.")
    # Its states are the graph's, or else wards that more patients have than the highest minimum.
    shared = bn.shareable(model, min_patients, declared=model.network)
    # It may have lost some weights. Cases drawn from the model show what alerts as often as before.
    cases = draw_cases(model.network, _DRAWN_CASES, np.random.default_rng(0))
    before, after = (bn.predict(one, cases, FALLING)["risk"] for one in (model, shared))
    counts = {
        name: int(rounded(np.array(getattr(metadata, name)), min_patients)) for name in _COUNTS
    }
    threshold = float(after.quantile((before <= metadata.threshold).mean()))
    about = _to_send(
        metadata, **counts, threshold=threshold, measurements=_labels(model, min_patients)
    )
    return replace(shared, about=about)


def pool_sites(models: Sequence[bn.Model]) -> bn.Model:
    models = distinct(models)
    first, *others = sites = [metadata_of(model) for model in models]
    graph = first.graph
    for metadata in others:
        ours = definitions(graph, first.schedule)
        if changed := differing(ours, definitions(metadata.graph, metadata.schedule)):
            raise InputError(
                f"The model from {metadata.site} differs from the others in {listing(changed)}, so "
                "they cannot be pooled. Train with the same settings."
            )
        graph = _union(graph, metadata.graph)
    pooled = bn.pool(models, guideline_prior(graph, first.schedule.length / timedelta(days=1)))
    sizes = [metadata.windows for metadata in sites]
    update: dict[str, object] = {
        **{name: sum(getattr(metadata, name) for metadata in sites) for name in _COUNTS},
        "site": " + ".join(dict.fromkeys(metadata.site for metadata in sites)),
        "first_day": min(metadata.first_day for metadata in sites),
        "last_day": max(metadata.last_day for metadata in sites),
        "prior_sites": [],
        "threshold": float(np.average([metadata.threshold for metadata in sites], weights=sizes)),
        "threshold_rule": "as the mean of its sites' thresholds",
        "alert_rate": float(np.average([metadata.alert_rate for metadata in sites], weights=sizes)),
        "tool": None,
        "graph": graph,
        "charting_site": None,
        "charted_by_exception": [],
        "measurements": {
            name: label for model in models for name, label in _labels(model, MIN_PATIENTS).items()
        },
    }
    return replace(pooled, about=_to_send(first, **update))


def _to_send(metadata: ModelMetadata, **made_to_send: Any) -> dict[str, Any]:
    sent = {name: getattr(metadata, name) for name in _SENT} | made_to_send
    return ModelMetadata(**sent, notes=[], map=[]).model_dump(mode="json")


def _labels(model: bn.Model, min_patients: int) -> dict[str, str]:
    """A code that came with the prior may have its label from the only patient here to have it."""
    metadata = metadata_of(model)
    if any(node.patients is None for node in model.network.values()):
        return metadata.measurements  # it has been shared or pooled already
    common = set(metadata.graph.numbers)
    for name, own in model.inputs.items():
        patients = patients_by_state(model, name)
        with_a_record = patients[1:] if own.statistic in (CHARTED, RECORDS) else patients
        if is_shareable(with_a_record.max(), min_patients):
            common.add(own.measurement)
    return {
        name: label if name in common else name for name, label in metadata.measurements.items()
    }


def _union(one: ConceptGraph, other: ConceptGraph) -> ConceptGraph:
    arcs = {(arc.parent, arc.child): arc for arc in (*other.arcs, *one.arcs)}
    merged = {"sources": other.sources | one.sources, "concepts": other.concepts | one.concepts}
    return one.model_copy(
        update=merged | {"numbers": other.numbers | one.numbers, "arcs": tuple(arcs.values())}
    )
