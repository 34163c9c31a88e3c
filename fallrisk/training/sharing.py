"""Sites' models on their way between hospitals, with metadata and thresholds that stay true."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

import numpy as np

from fallrisk import bn
from fallrisk.bn.cases import draw_cases
from fallrisk.bn.sharing import distinct, rounded
from fallrisk.concept_maps import ConceptGraph
from fallrisk.errors import InputError, listing
from fallrisk.privacy import is_small_count
from fallrisk.training.compatibility import definitions, differing
from fallrisk.training.guidelines import guideline_prior
from fallrisk.training.metadata import FALLING, metadata_of

_COUNTS = "windows", "patients", "labelled_windows", "windows_with_a_fall", "patients_who_fell"
_DRAWN_CASES = 50_000


def share_site(model: bn.Model, min_patients: int) -> bn.Model:
    metadata = metadata_of(model)
    if is_small_count(metadata.patients_who_fell, min_patients):
        raise InputError(f"Fewer than {min_patients} patients fell, so this cannot be shared.")
    shared = bn.shareable(model, min_patients)
    # It may have lost some weights. Cases drawn from the model show what alerts as often as before.
    cases = draw_cases(model.network, _DRAWN_CASES, np.random.default_rng(0))
    before, after = (bn.predict(one, cases, FALLING)["risk"] for one in (model, shared))
    update = {
        name: int(rounded(np.array(getattr(metadata, name)), min_patients)) for name in _COUNTS
    }
    threshold = {"threshold": float(after.quantile((before <= metadata.threshold).mean()))}
    metadata = metadata.model_copy(update={**update, **threshold, "usual": {}})
    return replace(shared, about=metadata.model_dump(mode="json"))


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
        "notes": [],
        "graph": graph,
        "map": [],
        "usual": {},
        "charting_site": None,
        "charted_by_exception": [],
        "unmapped_codes": [],
        "measurements": {name: label for one in sites for name, label in one.measurements.items()},
    }
    return replace(pooled, about=first.model_copy(update=update).model_dump(mode="json"))


def _union(one: ConceptGraph, other: ConceptGraph) -> ConceptGraph:
    arcs = {(arc.parent, arc.child): arc for arc in (*other.arcs, *one.arcs)}
    merged = {"sources": other.sources | one.sources, "concepts": other.concepts | one.concepts}
    return one.model_copy(
        update=merged | {"numbers": other.numbers | one.numbers, "arcs": tuple(arcs.values())}
    )
