"""What a site's model reads beyond its concepts, in the words of its model card."""

from typing import NamedTuple

from fallrisk.bn import Model
from fallrisk.bn.cases import CHARTED
from fallrisk.etl.windows import CHANGE, HIGHEST, HOURS, LATEST, LOWEST, RECORDS
from fallrisk.training import metadata_of

STATISTIC_LABELS = {
    LATEST: "latest",
    LOWEST: "lowest",
    HIGHEST: "highest",
    CHANGE: "change",
    CHARTED: "whether charted",
    RECORDS: "how often",
    HOURS: "hours since",
}
_KINDS = _NUMBER, _UNMAPPED, _CHARTING, _WARD = (
    "Number",
    "Unmapped code",
    "Charting of a concept",
    "Ward",
)


class FurtherInput(NamedTuple):
    kind: str
    label: str
    name: str  # for an unmapped code, its source and the code, which a map line needs
    nodes: dict[str, str]  # by the label of each one's statistic; the ward has none

    @property
    def row(self) -> dict[str, object]:
        """As the results store it."""
        return {
            "kind": self.kind,
            "label": self.label,
            "code": self.name if self.kind == _UNMAPPED else "",
            "statistics": ", ".join(self.nodes),
        }


def further_inputs(model: Model) -> list[FurtherInput]:
    """Each number, unmapped code and charted concept, and the ward, by kind and then by label."""
    metadata = metadata_of(model)
    graph = metadata.graph
    by_measurement: dict[str, dict[str, str]] = {}
    for node, own in model.inputs.items():
        if own.measurement:
            by_measurement.setdefault(own.measurement, {})[own.statistic] = node

    found = []
    for name, by_statistic in by_measurement.items():
        if name in graph.numbers:
            kind, label = _NUMBER, graph.numbers[name].label
        elif name in graph.concepts:
            kind, label = _CHARTING, graph.concepts[name].label
        elif "ward" in by_statistic:
            kind, label = _WARD, name[0].upper() + name[1:]
        else:
            kind, label = _UNMAPPED, metadata.measurements.get(name, name)
        nodes = {w: by_statistic[s] for s, w in STATISTIC_LABELS.items() if s in by_statistic}
        found.append(FurtherInput(kind, label, name, nodes))
    return sorted(found, key=lambda one: (_KINDS.index(one.kind), one.label.casefold()))
