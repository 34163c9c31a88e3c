"""The concept graph: what is known to bear on falls, and how each concept is read from records."""

from __future__ import annotations

from bisect import bisect_right
from datetime import timedelta
from functools import cache
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, PositiveFloat, StringConstraints, model_validator

from fallrisk.errors import suggestion
from fallrisk.settings import Duration, Settings, read_settings

if TYPE_CHECKING:
    import networkx as nx

DATA = Path(__file__).parent / "data"
FALL = "fall"
PRECAUTIONS = "intervention"  # the group of concepts that are care, not findings
ASSUMPTION = "assumption"

Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$")]
Group = Literal[
    "demographics",
    "administrative",
    "medication",
    "acuity",
    "tool",
    "assessment",
    "diagnosis",
    "intervention",
    "history",
    "outcome",
]


class TimeRule(Settings):
    """How the records that hold at a prediction time become one state."""

    rule: Literal["latest", "any", "worst", "count"]
    holds: Duration | Literal["stay"]
    # How long a record with a stop time goes on holding after it, as a drug does.
    after_stop: Duration = timedelta(0)
    # What no record means where a source covers the patient: `no` is the first state.
    absent: Literal["missing", "no"] = "missing"


class Prior(Settings):
    """What is believed before a site's data. A source is a key of `sources`, or `assumption`."""

    # Share of patient-days in each state.
    shares: tuple[PositiveFloat, ...]
    shares_source: str = ASSUMPTION
    # Odds of a fall in each later state against the first, taken one concept at a time.
    odds_ratios: tuple[PositiveFloat, ...] = ()
    odds_source: str = ASSUMPTION


class Scale(Settings):
    """A bedside tool, recorded as a total or as items whose points add up to it."""

    # The points that each item may score.
    items: dict[Name, tuple[float, ...]] = Field(min_length=1)
    high_risk_from: float


class History(Settings):
    """The worst state that another concept has had lately."""

    worst_lately: Name


Computed = Literal["age", "day_of_stay", "transferred", "earlier_fall", "fall"] | History


class Measured(Settings):
    """How the numbers in records are to be taken."""

    # The least and greatest number that is believed.
    plausible: tuple[float, float] | None = None
    # Of `plausible`, `cuts`, and the ranges in map lines that name no unit of their own.
    unit: str | None = None
    # How many of `unit` one of each of these is, where that depends on the substance.
    other_units: dict[str, PositiveFloat] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _has_a_unit_to_convert_to(self) -> Self:
        if self.other_units and not self.unit:
            raise ValueError("`other_units` needs `unit`")
        return self


class Concept(Measured):
    label: str
    group: Group
    definition: str
    source: str = ASSUMPTION
    # From the reference state, such as `no`, up to the worst.
    states: tuple[str, ...] = Field(min_length=2)
    # For a concept read from a number or a count: where each later state starts.
    cuts: tuple[float, ...] = ()
    # If so, a number is in a later state for each cut that it is below.
    lower_is_worse: bool = False
    # A concept is read from records by a time rule, or computed from stays, falls or a concept.
    time: TimeRule | None = None
    computed: Computed | None = None
    scale: Scale | None = None
    # By code system, then by the state that the code means. Together these are the starter maps.
    codes: dict[str, dict[str, tuple[str, ...]]] = Field(default_factory=dict)
    prior: Prior

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        later = len(self.states) - 1
        if len(set(self.states)) <= later:
            raise ValueError("a state is listed twice")
        if (self.time is None) == (self.computed is None):
            raise ValueError("give either `time` or `computed`")
        in_order = sorted(set(self.cuts), reverse=self.lower_is_worse)
        if self.cuts and (len(self.cuts) != later or list(self.cuts) != in_order):
            order = "falling" if self.lower_is_worse else "rising"
            raise ValueError(f"`cuts` needs {later} {order} numbers, one for each later state")
        if self.lower_is_worse and not (self.cuts and self.is_read_as_states):
            raise ValueError("`lower_is_worse` is for `cuts` of a number that records give")
        if self.computed in ("transferred", "earlier_fall", FALL):
            if self.cuts or self.states != ("no", "yes"):
                raise ValueError(f"`computed: {self.computed}` has the states [no, yes] only")
        elif isinstance(self.computed, History):
            if self.cuts or self.scale:
                raise ValueError("`worst_lately` takes no `cuts` or `scale`")
        elif not self.cuts and (self.scale or not self.time or self.time.rule == "count"):
            raise ValueError("a scale, a count or a computed number needs `cuts`")
        if len(self.prior.shares) != later + 1 or abs(sum(self.prior.shares) - 1) > 1e-6:
            raise ValueError(f"`prior.shares` needs {later + 1} numbers that sum to 1")
        if len(self.prior.odds_ratios) not in (0, later):
            raise ValueError(f"`prior.odds_ratios` needs {later}, one for each later state")
        return self

    @property
    def is_read_as_states(self) -> bool:
        """Whether each record gives a state. Otherwise an amount is worked out, and then cut."""
        return self.time is not None and not self.scale and self.time.rule != "count"

    def position(self, number: float) -> int:
        """Of the state that the cuts give a number."""
        if self.lower_is_worse:
            return sum(number < cut for cut in self.cuts)
        return bisect_right(self.cuts, number)

    @property
    def record_states(self) -> tuple[str, ...]:
        """What one record can say. For a count, that is only whether it happened."""
        return ("no", "yes") if self.time and self.time.rule == "count" else self.states


class NumericConcept(Measured):
    """A measured number, such as the pulse. It has no states, since the model learns its bands."""

    label: str


class Arc(Settings):
    parent: Name
    child: Name
    reason: str = Field(min_length=1)
    # An assumption: the odds of the child's later states, at the parent's last state against its
    # first. Arcs into the fall take theirs from the parent's prior.
    odds_ratio: PositiveFloat = 1.0


class ConceptGraph(Settings):
    about: str = ""
    sources: dict[str, str] = Field(default_factory=dict)
    concepts: dict[Name, Concept]
    arcs: tuple[Arc, ...]
    numbers: dict[Name, NumericConcept] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _is_a_graph(self) -> Self:
        for name, concept in self.concepts.items():
            for cited in (concept.source, concept.prior.shares_source, concept.prior.odds_source):
                if cited != ASSUMPTION and cited not in self.sources:
                    raise ValueError(f"{name!r} cites {cited!r}, which is not under `sources`")
            if isinstance(concept.computed, History):
                origin = self.concepts.get(of := concept.computed.worst_lately)
                if origin and (not origin.time or origin.states != concept.states):
                    raise ValueError(
                        f"{name!r} is the history of {of!r}, which must be read from records and "
                        "have the same `states`"
                    )
        if both := self.numbers.keys() & self.concepts.keys():
            raise ValueError(f"{min(both)!r} is a concept already. Give the number another name")
        parents: dict[str, list[str]] = {name: [] for name in self.concepts}
        for arc in self.arcs:
            for end in (arc.parent, arc.child):
                if end not in self.concepts:
                    hint = suggestion(end, self.concepts)
                    raise ValueError(f"an arc names {end!r}, which is no concept. {hint}")
            if arc.parent == FALL:
                raise ValueError(f"the fall comes last, so it cannot lead to {arc.child!r}")
            if arc.parent in parents[arc.child]:
                raise ValueError(f"the arc {arc.parent} -> {arc.child} is given twice")
            parents[arc.child].append(arc.parent)
        try:  # not by networkx, since every site that is loaded passes here
            TopologicalSorter(parents).prepare()
        except CycleError as error:
            cycle = " -> ".join(error.args[1])
            raise ValueError(f"the arcs form a cycle: {cycle}. Remove one of them") from None
        return self

    def parents(self, name: str) -> list[str]:
        return [arc.parent for arc in self.arcs if arc.child == name]

    @property
    def histories(self) -> dict[str, str]:
        """Each concept that is another's history, and that other."""
        computed = {name: concept.computed for name, concept in self.concepts.items()}
        return {name: c.worst_lately for name, c in computed.items() if isinstance(c, History)}

    def to_networkx(self) -> nx.DiGraph[str]:
        """A new graph of the concepts and arcs. docs/concepts.md lists its attributes."""
        import networkx as nx  # slow to import, and scoring does not need it

        graph: nx.DiGraph[str] = nx.DiGraph()
        for name, concept in self.concepts.items():
            graph.add_node(name, **concept.model_dump(include={"label", "group", "states"}))
        for arc in self.arcs:
            believed = self.concepts[arc.parent].prior.odds_ratios
            odds = (
                {"odds_ratios": believed} if arc.child == FALL else {"odds_ratio": arc.odds_ratio}
            )
            graph.add_edge(arc.parent, arc.child, reason=arc.reason, **odds)
        return graph

    def part(self, names: set[str]) -> ConceptGraph:
        """These concepts and the arcs among them."""
        concepts = {name: concept for name, concept in self.concepts.items() if name in names}
        arcs = tuple(arc for arc in self.arcs if {arc.parent, arc.child} <= names)
        return self.model_copy(update={"concepts": concepts, "arcs": arcs})


@cache
def guideline_graph() -> ConceptGraph:
    """The graph that ships with fallrisk."""
    return read_settings(DATA / "graph.yaml", ConceptGraph)
