"""A site: its settings, its concept graph and its map, checked against each other."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, Self

from fallrisk.answers import NEGATIONS
from fallrisk.concept_maps import (
    FALL,
    ConceptGraph,
    Line,
    SiteMap,
    SourceMap,
    guideline_graph,
    read_lines,
    system_key,
    systems_within,
)
from fallrisk.errors import InputError, suggestion
from fallrisk.etl.site.settings import GraphSettings, OutcomeName, SiteFile
from fallrisk.etl.site.tables import STAYS
from fallrisk.settings import Document, Location, overlaid
from fallrisk.tables import normalize_text, number

# The columns of a table of windows that are not concepts.
KEY_COLUMNS = ("stay", "patient", "time", "end", "ward")
RESULT_COLUMNS = ("years", "tool_score", "falls", "injury")
_LOW = re.compile(r"(?i)(^|[\W_])(low|hypo[a-z]*|under|below|reduced|decreased)($|[\W_\d])")


@dataclass(frozen=True)
class Site:
    path: Path
    settings: SiteFile
    graph: ConceptGraph
    map: SiteMap

    @property
    def name(self) -> str:
        return self.settings.name

    @property
    def zone(self) -> str:
        return self.settings.time_zone

    def with_units(self, units: Mapping[str, str]) -> Self:
        """With numbers that have no stated unit converted to these, as `Windows.units` has them."""
        return replace(self, map=self.map.with_units(units))

    def source_map(self, source: str, system: str = "") -> SourceMap:
        """The map for a source's records of one system, by default the first that it declares."""
        if not (table := self.settings.events.get(source)):
            return self.map.for_source(source, negations=NEGATIONS)
        system = system or next(iter(table.system), "")
        return self.map.for_source(source, system, table.negations, table.code_width)

    def concepts_in(self, source: str) -> set[str]:
        """What a source could speak of, in the systems that it or its own map lines name."""
        table, key = self.settings.events.get(source), normalize_text(source)
        systems = {line.system for line in self.map.site_lines if line.source == key}
        systems = {"", *table.system, *systems} if table and table.columns.system else {""}
        return set().union(*(self.source_map(source, system).concepts for system in systems))


def load_site(path: str | Path) -> Site:
    """Read and check a site file and its maps. No record is read yet.

    Mistakes that do not depend on each other are reported together.
    """
    path = Path(path)
    if path.is_dir():
        path /= "site.yaml"
    document = Document(path)
    settings, graph = document.checked(SiteFile, document.content), _site_graph(document)
    if settings is None or graph is None or document.has_mistakes:
        raise document.refusal()
    graph = _with_outcome_named(graph, settings.outcome)
    site = Site(path, settings, graph, SiteMap(graph, _map_lines(path, settings, graph)))
    for source, table in settings.events.items():
        for name in table.covers.concepts or ():
            if name not in (mapped := site.concepts_in(source)):
                advice = suggestion(name, sorted(mapped))
                where = ("events", source, "covers", "concepts")
                document.blame(where, f"none of its codes is mapped to {name!r}. {advice}")
                raise document.refusal()
    tool = settings.tool
    if tool and not any(tool in site.concepts_in(name) for name in (STAYS, *settings.events)):
        advice = "Map its total or its items, or remove `tool`."
        document.blame(("tool",), f"no code is mapped to {tool!r}. {advice}")
        raise document.refusal()
    return site


def _with_outcome_named(graph: ConceptGraph, outcome: OutcomeName) -> ConceptGraph:
    if outcome.is_a_fall:
        return graph
    label = f"Had {outcome.one} earlier in this stay"
    concepts = {
        name: concept.model_copy(update={"label": label}) if name == "earlier_fall" else concept
        for name, concept in graph.concepts.items()
    }
    return graph.model_copy(update={"concepts": concepts})


def _map_lines(path: Path, settings: SiteFile, graph: ConceptGraph) -> list[Line]:
    lines, mistakes = [], []
    for file in settings.maps:
        try:
            lines += read_lines(file, graph, settings.encoding)
        except InputError as error:
            mistakes.append(str(error))
    if mistakes := mistakes + list(islice(_stray_lines(path, settings, lines), 20)):
        raise InputError("\n".join(mistakes))
    return lines


def _stray_lines(path: Path, settings: SiteFile, lines: list[Line]) -> Iterator[str]:
    """A line for a source that is not there, or not in its code system, would never apply."""
    systems = {STAYS: ""} | {
        normalize_text(n): system_key("".join(t.system)) for n, t in settings.events.items()
    }
    mixed = {
        normalize_text(name) for name, table in settings.events.items() if table.columns.system
    }
    linked = {system for line in lines if line.link for system in systems_within(line.link[0])}
    for line in filter(lambda line: line.source, lines):
        if line.source not in systems:
            yield (
                f"{line.origin}: {path.name} has no source {line.source!r}. "
                + suggestion(line.source, systems)
            )
        elif line.source in mixed or not line.system:
            continue
        elif line.system not in (*systems_within(systems[line.source]), *linked):
            yield (
                f"{line.origin}: {path.name} does not give {line.source!r} the system "
                f"{line.written[1]!r}. Set `system` there, or empty it here."
            )


def _site_graph(document: Document) -> ConceptGraph | None:
    """The guideline graph with the site's own concepts and arcs."""
    written = document.content if isinstance(document.content, dict) else {}

    def setting(name: str) -> Any:
        own = document.checked(GraphSettings, {name: written[name]} if name in written else {})
        return getattr(own or GraphSettings(), name)

    guideline, concepts, own_arcs = guideline_graph(), setting("concepts"), setting("arcs")
    content = overlaid(
        guideline.model_dump(), {"concepts": concepts, "sources": setting("sources")}
    )
    # A concept that is written counts as named, even if it has a mistake of its own.
    names = [*guideline.concepts, *written.get("concepts", ())]
    names = [name for name in names if isinstance(name, str)]

    def check(location: Location, name: str, choices: list[str]) -> None:
        if name not in choices:
            document.blame(location, f"not {name!r}. {suggestion(name, choices)}")

    for name in setting("leave_out"):
        check(("leave_out",), name, [other for other in names if other != FALL])
    if tool := setting("tool"):
        check(("tool",), tool, [name for name, c in content["concepts"].items() if c.get("scale")])
    arcs = {(arc.parent, arc.child): arc for arc in guideline.arcs}
    for n, arc in enumerate(own_arcs):
        check(("arcs", n, "parent"), arc.parent, names)
        check(("arcs", n, "child"), arc.child, names)
        arcs[arc.parent, arc.child] = arc
    for name, fields in concepts.items():
        if name in (*KEY_COLUMNS, *RESULT_COLUMNS):
            document.blame(("concepts", name), f"the name {name!r} is taken. Choose another.")
        elif name not in guideline.concepts and "label" not in fields:
            hint = suggestion(name, guideline.concepts)
            document.blame(
                ("concepts", name, "label"),
                f"this setting is needed, as the concept is new. {hint}",
            )
            del content["concepts"][name]
        is_inferred = name in content["concepts"] and "lower_is_worse" not in fields
        if is_inferred and _worsens_downwards(content["concepts"][name]):
            content["concepts"][name]["lower_is_worse"] = True
        computed = fields.get("computed")
        of = computed.get("worst_lately") if isinstance(computed, dict) else None
        if isinstance(of, str) and of not in names:
            hint = suggestion(of, names)
            document.blame(("concepts", name), f"there is no concept {of!r}. {hint}")
    kept = [arc for ends, arc in arcs.items() if set(ends) <= content["concepts"].keys()]
    return document.checked(ConceptGraph, content | {"arcs": kept, "numbers": setting("numbers")})


def _worsens_downwards(concept: Mapping[str, Any]) -> bool:
    """Cuts that fall say so. A single cut has no direction, so the states' names must."""
    cuts, states = concept.get("cuts"), concept.get("states")
    if concept.get("scale") or concept.get("computed") or not isinstance(cuts, list) or not cuts:
        return False
    if len(cuts) > 1:
        return number(str(cuts[0])) > number(str(cuts[-1]))
    if not isinstance(states, list | tuple) or len(states) != 2:
        return False
    return bool(_LOW.search(str(states[1]))) and not _LOW.search(str(states[0]))
