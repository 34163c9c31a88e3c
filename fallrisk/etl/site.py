"""A site: its settings, its concept graph and its map, checked against each other."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import pydantic

from fallrisk.concept_maps import (
    FALL,
    ConceptGraph,
    SiteMap,
    SourceMap,
    guideline_graph,
    read_lines,
)
from fallrisk.concept_maps.graph import History
from fallrisk.concept_maps.lines import Line
from fallrisk.concept_maps.systems import system_key, systems_within
from fallrisk.errors import InputError, suggestion
from fallrisk.etl.site_file import NEGATIONS, STAYS, SiteFile
from fallrisk.tables import fold
from fallrisk.tables.settings import overlaid, plain_message, read_settings

# The columns of a table of windows that are not concepts.
KEY_COLUMNS = ("stay", "patient", "time", "end", "ward")
RESULT_COLUMNS = ("years", "tool_score", "falls", "injury")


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

    def source_map(self, source: str, system: str = "") -> SourceMap:
        """The map for a source's records of one system, by default the first that it declares."""
        if not (table := self.settings.events.get(source)):
            return self.map.for_source(source, negations=NEGATIONS)
        system = system or next(iter(table.system), "")
        return self.map.for_source(source, system, table.negations, table.code_width)

    def concepts_in(self, source: str) -> set[str]:
        """What a source could speak of, in the systems that it or its own map lines name."""
        table, key = self.settings.events.get(source), fold(source)
        systems = {line.system for line in self.map.site_lines if line.source == key}
        systems = {"", *table.system, *systems} if table and table.columns.system else {""}
        return set().union(*(self.source_map(source, system).concepts for system in systems))


def load_site(path: str | Path) -> Site:
    """Read and check a site file and its maps. No record is read yet."""
    path = Path(path)
    if path.is_dir():
        path /= "site.yaml"
    settings = read_settings(path, SiteFile)
    graph = _site_graph(path, settings)
    lines = [line for file in settings.maps for line in read_lines(file, graph, settings.encoding)]
    _check_sources(path, settings, lines)
    site = Site(path, settings, graph, SiteMap(graph, lines))
    _check_tool(site)
    return site


def _check_sources(path: Path, settings: SiteFile, lines: list[Line]) -> None:
    """A line for a source that is not there, or not in its code system, would never apply."""
    systems = {STAYS: ""} | {
        fold(n): system_key("".join(t.system)) for n, t in settings.events.items()
    }
    mixed = {fold(name) for name, table in settings.events.items() if table.columns.system}
    linked = {system for line in lines if line.link for system in systems_within(line.link[0])}
    for line in filter(lambda line: line.source, lines):
        if line.source not in systems:
            raise InputError(
                f"{line.origin}: {path.name} has no source {line.source!r}. "
                + suggestion(line.source, systems)
            )
        if line.source in mixed or not line.system:
            continue
        if line.system not in (*systems_within(systems[line.source]), *linked):
            raise InputError(
                f"{line.origin}: {path.name} does not give {line.source!r} the system "
                f"{line.written[1]!r}. Set `system` there, or empty it here."
            )


def _check_tool(site: Site) -> None:
    tool = site.settings.tool
    if tool and not any(tool in site.concepts_in(name) for name in (STAYS, *site.settings.events)):
        raise InputError(
            f"{site.path}: tool: no code is mapped to {tool!r}. Map its total or its items, or "
            "remove `tool`."
        )


def _site_graph(path: Path, settings: SiteFile) -> ConceptGraph:
    """The guideline graph with the site's own concepts and arcs."""
    content = guideline_graph().model_dump()
    content = overlaid(content, {"concepts": settings.concepts, "sources": settings.sources})
    arcs = {(arc.parent, arc.child): arc for arc in (*guideline_graph().arcs, *settings.arcs)}
    try:
        graph = ConceptGraph.model_validate(content | {"arcs": list(arcs.values())})
    except pydantic.ValidationError as error:
        raise InputError(
            "\n".join(
                f"{path}: {'.'.join(map(str, mistake['loc'])) or 'arcs'}: {plain_message(mistake)}"
                for mistake in error.errors()
            )
        ) from None
    if taken := set(graph.concepts) & {*KEY_COLUMNS, *RESULT_COLUMNS}:
        raise InputError(f"{path}: concepts: the name {taken.pop()!r} is taken. Choose another.")
    for name, concept in graph.concepts.items():
        computed = concept.computed
        if isinstance(computed, History) and (of := computed.worst_lately) not in graph.concepts:
            hint = suggestion(of, graph.concepts)
            raise InputError(f"{path}: concepts.{name}: there is no concept {of!r}. {hint}")
    tools = [name for name, concept in graph.concepts.items() if concept.scale]
    optional = [name for name in graph.concepts if name != FALL]
    for setting, names, choices in (
        ("leave_out", settings.leave_out, optional),
        ("tool", [settings.tool] if settings.tool else [], tools),
    ):
        for name in names:
            if name not in choices:
                raise InputError(f"{path}: {setting}: not {name!r}. {suggestion(name, choices)}")
    return graph
