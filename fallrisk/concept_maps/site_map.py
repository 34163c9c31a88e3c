"""A site's map: from a record's code and value to what it says about concepts."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from functools import cache, lru_cache
from itertools import count

from fallrisk.answers import answer_key
from fallrisk.concept_maps.amounts import read_amount
from fallrisk.concept_maps.graph import ConceptGraph
from fallrisk.concept_maps.lines import IGNORE, Line, conflict, starter_lines
from fallrisk.concept_maps.reading import Match, Miss, Reader, Reading, Statement
from fallrisk.concept_maps.systems import code_key, system_key, systems_within
from fallrisk.tables import normalize_text

_REMEMBERED = 200_000  # distinct statements
_OF_DRUGS = ("atc", "rxnorm")


class SiteMap:
    """The site's own lines over the starter maps."""

    def __init__(self, graph: ConceptGraph, site_lines: Iterable[Line] = ()) -> None:
        self.graph = graph
        self.site_lines = list(site_lines)
        self.lines = [*self.site_lines, *starter_lines(graph)]
        self.units: Mapping[str, str] = {}
        _refuse_conflicts(self.lines)

    def with_units(self, units: Mapping[str, str]) -> SiteMap:
        """With these units for what has no stated one. `Reading.units` gives the names."""
        changed = copy(self)
        changed.units = {**self.units, **units}
        return changed

    def for_source(
        self, name: str, system: str = "", negations: Iterable[str] = (), width: int = 0
    ) -> SourceMap:
        """`width` is that of the source's numeric codes, if they all have the same."""
        denials = set(map(answer_key, negations))
        return SourceMap(self, normalize_text(name), system_key(system), denials, width)


class SourceMap:
    """The map as it applies to one source of records."""

    def __init__(
        self, site_map: SiteMap, source: str, system: str, negations: set[str], width: int
    ) -> None:
        self._reader = Reader(site_map.graph, negations, site_map.units, system in _OF_DRUGS)
        ours = [line for line in site_map.lines if line.source in ("", source)]
        self._direct = _Index(
            [line for line in ours if line.system in ("", *systems_within(system))], system, width
        )
        self._standard = {
            linked: _Index([ln for ln in ours if ln.system in systems_within(linked)], linked)
            for linked in {line.link[0] for line in self._direct.lines if line.link}
        }
        self._kinds: dict[tuple[object, ...], int] = {}
        self._matches = cache(self._find_matches)
        self._edges = cache(lambda code, unit: self._reader.edges(self._matches(code), unit))
        self._by_span: dict[tuple[str, int, bool, str], Reading] = {}
        self._numbers = count()  # which threads can share
        self.kind = cache(self._kind)
        self.interpret = lru_cache(_REMEMBERED)(self._interpret)

    @property
    def concepts(self) -> set[str]:
        """The concepts that this source could ever speak of, whatever records it holds."""
        concepts = set()
        for line in {(ln.concept, ln.state, ln.link): ln for ln in self._direct.lines}.values():
            matches = list(self._follow(line))
            # A link may reach a class's line only to meet the exception that is made to it.
            ignoring = [m for m in matches if m.line.state == IGNORE and not m.line.value.text]
            concepts |= {
                match.line.concept.partition(".")[0]
                for match in matches
                if match.line.state != IGNORE
                and not any(
                    other.line.concept in ("", match.line.concept) and other.rank > match.rank
                    for other in ignoring
                )
            }
        return concepts

    def knows(self, code: str) -> bool:
        return any(any(self._follow(line)) for line in self._direct.lines_for(code))

    def origins(self, code: str, statement: Statement) -> dict[str, str]:
        """Where the lines are that decide what a record says of each concept."""
        outcomes = self._reader.outcomes(code, self._matches(code), statement)
        return {
            concept: ", then ".join(line.origin for line in outcome.match.lines)
            for concept, outcome in outcomes.items()
            if outcome.match
        }

    def lost_zeros(self) -> tuple[str, Line] | None:
        """A code that was met and missed a line by its leading zeros alone, and that line."""
        return next(iter(self._direct.differing_by_zeros()), None)

    def _kind(self, code: str) -> int:
        """A number shared by the codes whose lines say the same, or -1 if the code is not known."""
        lines = self._direct.lines_for(code)
        said = tuple([(ln.concept, ln.state, ln.link, ln.written[3], ln.rank) for ln in lines])
        if said not in self._kinds:
            self._kinds.setdefault(said, next(self._numbers) if self.knows(code) else -1)
        return self._kinds[said]

    def read(self, code: str, value: str = "", negated: bool = False) -> dict[str, float] | Miss:
        """What a record says: a state's position by concept, or points by tool and `tool.item`."""
        reading = self.interpret(code, Statement(normalize_text(value), negated))
        return reading.said or reading.miss or Miss.VALUE

    def _interpret(self, code: str, statement: Statement) -> Reading:
        """As `read`, with what the record leaves in doubt."""
        if not (matches := self._matches(code)):
            return Reading(miss=Miss.CODE)
        # A test has thousands of distinct results, and those between two edges are all read alike.
        edges = self._edges(code, statement.unit)
        amount = None if edges is None else read_amount(statement.value, "", statement.notation)
        if edges is None or amount is None or not amount.is_plain:
            return self._reader.read(code, matches, statement)
        span = bisect_left(edges, amount.limit) + bisect_right(edges, amount.limit)
        key = code, span, statement.negated, statement.unit
        if (alike := self._by_span.get(key)) is None:
            alike = self._by_span[key] = self._reader.read(code, matches, statement)
        return self._reader.with_number(alike, amount.limit)

    def _find_matches(self, code: str) -> list[Match]:
        return [match for line in self._direct.lines_for(code) for match in self._follow(line)]

    def _follow(self, line: Line) -> Iterator[Match]:
        if line.link is None:
            yield Match(line, None)
            return
        for standard in self._standard[line.link[0]].lines_for(line.link[1]):
            if standard.link is None:
                yield Match(standard, line)


class _Index:
    """Lines by the codes that they match."""

    def __init__(self, lines: list[Line], system: str, width: int = 0) -> None:
        self.lines = lines
        self._system, self._width = system, width
        self._exact = defaultdict(list)
        self._patterns = []
        for line in lines:
            key = code_key(line.code.text, system, width)
            if line.code.is_exact:
                self._exact[key].append(line)
            else:
                self._patterns.append((line.code._replace(text=key), line))
        self._met: dict[str, list[Line]] = {}

    def lines_for(self, code: str) -> list[Line]:
        if (key := code_key(code, self._system, self._width)) not in self._met:
            matching = [line for pattern, line in self._patterns if pattern.matches(key)]
            self._met[key] = self._exact.get(key, []) + matching
        return self._met[key]

    def differing_by_zeros(self) -> list[tuple[str, Line]]:
        """Codes that met no line, each with a site's idle line that differs by leading zeros."""
        idle = {
            key.lstrip("0"): lines[0]
            for key, lines in self._exact.items()
            if key.isdigit() and key not in self._met and lines[0].from_site
        }
        unmatched = (key for key, lines in self._met.items() if not lines and key.isdigit())
        return [(key, idle[key.lstrip("0")]) for key in unmatched if key.lstrip("0") in idle]


def _refuse_conflicts(lines: list[Line]) -> None:
    """Find lines that disagree about one code, whether or not a record has it yet."""
    alike = defaultdict(list)
    for line in lines:
        alike[line.source, line.system, line.code, line.target, line.rank, line.value.unit].append(
            line
        )
    for competing in (competing for competing in alike.values() if len(competing) > 1):
        by_value: dict[str, Line] = {}
        for line in competing:
            if (first := by_value.setdefault(line.value.text, line)).state != line.state:
                raise conflict(first, line, first.written[2])
        ranges = (line for line in by_value.values() if line.value.low <= line.value.high)
        widest = None
        for line in sorted(ranges, key=lambda line: line.value.low):
            if widest and line.value.low <= widest.value.high and line.state != widest.state:
                raise conflict(widest, line, line.written[2])
            widest = max(widest or line, line, key=lambda line: line.value.high)
