"""What a site's model records of its training."""

from dataclasses import replace
from datetime import date
from importlib.metadata import version
from typing import Annotated, Any, Literal

import numpy as np
import pydantic

from fallrisk.arrays import Floats
from fallrisk.bn import Input, Model, Source
from fallrisk.bn.cases import CHARTED
from fallrisk.concept_maps import FALL, MAP_COLUMNS, PRECAUTIONS, ConceptGraph
from fallrisk.errors import InputError, listing
from fallrisk.etl import Site, Windows
from fallrisk.etl.site import Cohort, OutcomeName, Schedule
from fallrisk.etl.windows import CHANGE, HIGHEST, LATEST, LOWEST
from fallrisk.feeds import Baseline
from fallrisk.notices import Notice
from fallrisk.training.site_settings import meaningful_settings
from fallrisk.training.thresholds import AlertRule

FallNode = Literal["logistic", "table"]
# Groups of nodes that are not concepts. Only a number that the site has mapped is ever a reason.
NUMBERS, PAIRS, CHARTING, UNREVIEWED = "numbers", "pairs", "charting and ward", "unmapped codes"
FALLING = f"{FALL}=yes"
_MapLine = Annotated[
    tuple[str, ...], pydantic.Field(min_length=len(MAP_COLUMNS), max_length=len(MAP_COLUMNS))
]


class ModelMetadata(pydantic.BaseModel):
    """Kept in the model file. It holds no patient row, path, query or database address."""

    site: str
    fallrisk_version: str
    first_day: date
    last_day: date
    windows: int
    patients: int
    labelled_windows: int
    windows_with_a_fall: int
    patients_who_fell: int
    fall_node: FallNode
    # The sites whose models were its prior, nearest first.
    prior_sites: list[str]
    # A risk above the threshold is an alert. It gave `alert_rate` on the training windows.
    threshold: float
    threshold_rule: str
    alert_rate: float
    tool: str | None
    notes: list[str]
    time_zone: str
    schedule: Schedule
    cohort: Cohort
    graph: ConceptGraph
    map: list[_MapLine]
    # What its site's feeds are usually like, and the settings that give their records meaning.
    baseline: Baseline | None = None
    settings: dict[str, str] = {}
    units: dict[str, str] = {}  # that each number came in, where the site file states none
    # Format 1 has only this in their place: by concept, the share of windows with a finding.
    usual: dict[str, float] = {}
    # The site whose ways of charting it has learned. A pool, or a model of format 1, has none.
    charting_site: str | None = None
    charted_by_exception: list[str] = []
    # The label of each number and unmapped code that it reads, by name.
    measurements: dict[str, str] = {}
    unmapped_codes: list[tuple[str, str, str]] = []  # among those: source, system and code
    # False in a model of format 1, whose bands stay as they always were.
    keeps_overdue_bands: bool = False
    outcome: OutcomeName = OutcomeName()
    # What the checks of the records found before training.
    checks: list[str] = []

    @property
    def subjects(self) -> set[str]:
        """The concepts, numbers and unmapped codes that it reads."""
        return {*self.graph.concepts, *self.measurements}

    @property
    def basis(self) -> str:
        if self.labelled_windows:
            return f"{self.windows_with_a_fall:,} windows with {self.outcome.one} at {self.site}"
        priors = listing(self.prior_sites) or "assumed"
        return f"prior only ({priors}): no local {self.outcome.name} was used"


def with_metadata(
    model: Model,
    windows: Windows,
    graph: ConceptGraph,
    risks: Floats,
    alerts: AlertRule,
    notices: list[Notice],
    **charting: Any,
) -> Model:
    """The model with its metadata and its threshold, given its risk for each window."""
    site, table = windows.site, windows.table
    ours = source_of(windows)
    threshold = alerts.threshold(windows, risks, np.ones(len(table), dtype=bool))
    metadata = ModelMetadata(
        site=site.name,
        fallrisk_version=version("fallrisk"),
        first_day=table["time"].min().date(),
        last_day=table["time"].max().date(),
        windows=len(table),
        patients=table["patient"].nunique(),
        labelled_windows=int(table[FALL].count()),
        windows_with_a_fall=int((table[FALL] == "yes").sum()),
        patients_who_fell=table["patient"][table[FALL] == "yes"].nunique(),
        fall_node="logistic" if model.outcome else "table",
        prior_sites=list(
            dict.fromkeys(source.place for source in model.lineage.inherited if source != ours)
        ),
        threshold=threshold,
        threshold_rule=str(alerts),
        alert_rate=float((risks > threshold).mean()),
        tool=windows.tool,
        notes=list(map(str, notices)),
        time_zone=site.zone,
        schedule=site.settings.schedule,
        cohort=site.settings.cohort,
        outcome=site.settings.outcome,
        graph=graph,
        map=map_lines(site),
        settings=meaningful_settings(site),
        units=windows.units,
        keeps_overdue_bands=True,
        **charting,
    )
    groups: dict[str, str] = {name: concept.group for name, concept in graph.concepts.items()}
    groups |= {name: _group(own, graph) for name, own in model.inputs.items() if own.measurement}
    groups |= {name: PAIRS for name, own in model.inputs.items() if own.pair}
    responses = PRECAUTIONS, *(g for g in (CHARTING, UNREVIEWED) if g in groups.values())
    return replace(
        model, groups=groups, responses=responses, about=metadata.model_dump(mode="json")
    )


def _group(own: Input, graph: ConceptGraph) -> str:
    if own.statistic not in (LATEST, LOWEST, HIGHEST, CHANGE, CHARTED):
        return CHARTING
    if own.measurement not in {*graph.concepts, *graph.numbers}:
        return UNREVIEWED
    return CHARTING if own.statistic == CHARTED else NUMBERS


def source_of(windows: Windows) -> Source:
    days = (f"{time:%Y-%m-%d}" for time in windows.table["time"].agg(["min", "max"]))
    return Source("", windows.site.name, *days)


def metadata_of(model: Model) -> ModelMetadata:
    try:
        return ModelMetadata.model_validate(model.about)
    except pydantic.ValidationError:
        raise InputError("This is not a site's model. Make one with `fallrisk train`.") from None


def map_lines(site: Site) -> list[tuple[str, ...]]:
    return sorted(line.written for line in site.map.site_lines)
