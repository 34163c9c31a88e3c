"""A site's map: from a record's code and value to what it says about concepts."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import cache, lru_cache
from itertools import count
from typing import NamedTuple

from fallrisk.answers import NON_ANSWERS
from fallrisk.concept_maps.graph import ConceptGraph
from fallrisk.concept_maps.lines import IGNORE, NEGATED, NUMBER, Line, starter_lines
from fallrisk.concept_maps.systems import code_key, system_key, systems_within
from fallrisk.errors import InputError
from fallrisk.tables import normalize_text, number

_REMEMBERED = 200_000  # distinct statements


class Miss(StrEnum):
    """Why a record says nothing about any concept."""

    CODE = "its code is not in the map"
    VALUE = "its value is not in the map"
    IGNORED = "the map ignores it"
    IMPLAUSIBLE = "its number is not plausible"
    NO_ANSWER = "its value says that nothing was assessed"
    UNINFORMATIVE = "it denies a state without giving another"


class _Match(NamedTuple):
    line: Line
    link: Line | None

    @property
    def rank(self) -> tuple[object, ...]:
        first = self.link or self.line
        return first.rank, self.link is None, self.line.rank

    @property
    def meaning(self) -> tuple[str, bool]:
        return self.line.state, self.link is not None and self.link.state == NEGATED


class SiteMap:
    """The site's own lines over the starter maps."""

    def __init__(self, graph: ConceptGraph, site_lines: Iterable[Line] = ()) -> None:
        self.graph = graph
        self.site_lines = list(site_lines)
        self.lines = [*self.site_lines, *starter_lines(graph)]
        _refuse_conflicts(self.lines)

    def for_source(
        self, name: str, system: str = "", negations: Iterable[str] = (), width: int = 0
    ) -> SourceMap:
        """`width` is that of the source's numeric codes, if they all have the same."""
        denials = set(map(normalize_text, negations))
        return SourceMap(self, normalize_text(name), system_key(system), denials, width)


class SourceMap:
    """The map as it applies to one source of records."""

    def __init__(
        self, site_map: SiteMap, source: str, system: str, negations: set[str], width: int
    ) -> None:
        self._concepts, self._numeric = site_map.graph.concepts, site_map.graph.numbers
        self._negations = negations
        ours = [line for line in site_map.lines if line.source in ("", source)]
        self._direct = _Index(
            [line for line in ours if line.system in ("", *systems_within(system))], system, width
        )
        self._standard = {
            linked: _Index([ln for ln in ours if ln.system in systems_within(linked)], linked)
            for linked in {line.link[0] for line in self._direct.lines if line.link}
        }
        self._kinds: dict[tuple[object, ...], int] = {}
        self._numbers = count()  # which threads can share
        self.kind, self.read = cache(self._kind), lru_cache(_REMEMBERED)(self._read)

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

    def origins(self, code: str, value: str) -> dict[str, str]:
        """Where the lines are that decide what a record says of each concept."""
        return {
            concept: ", then ".join(line.origin for line in (match.link, match.line) if line)
            for concept, match in self._deciding(code, normalize_text(value)).items()
        }

    def lost_zeros(self) -> tuple[str, Line] | None:
        """A code that was met and missed a line by its leading zeros alone, and that line."""
        return next(iter(self._direct.differing_by_zeros()), None)

    def _kind(self, code: str) -> int:
        """A number shared by the codes whose lines say the same, or -1 if the code is not known."""
        lines = self._direct.lines_for(code)
        said = tuple([(ln.concept, ln.state, ln.link, ln.value.text, ln.rank) for ln in lines])
        if said not in self._kinds:
            self._kinds.setdefault(said, next(self._numbers) if self.knows(code) else -1)
        return self._kinds[said]

    def _read(self, code: str, value: str = "", negated: bool = False) -> dict[str, float] | Miss:
        """What a record says: a state's position by concept, or points by tool and `tool.item`."""
        if not self.knows(code):
            return Miss.CODE
        readings: dict[str, float] = {}
        miss, value = Miss.VALUE, normalize_text(value)
        for concept, match in self._deciding(code, value).items():
            reading = self._reading(match, value, negated)
            if isinstance(reading, Miss):
                miss = reading
            else:
                readings[concept] = reading
        return readings or miss

    def _deciding(self, code: str, value: str) -> dict[str, _Match]:
        """By concept, or under `""` if only lines that ignore the record match it."""
        by_concept = defaultdict(list)
        for first in self._direct.lines_for(code):
            for match in self._follow(first):
                if all(line.value.matches(value) for line in match if line):
                    by_concept[match.line.concept].append(match)
        blanket = by_concept.pop("", [])
        if blanket and not by_concept:
            return {"": blanket[0]}
        return {
            concept: _decide(competing + blanket, code) for concept, competing in by_concept.items()
        }

    def _follow(self, line: Line) -> Iterator[_Match]:
        if line.link is None:
            yield _Match(line, None)
            return
        for standard in self._standard[line.link[0]].lines_for(line.link[1]):
            if standard.link is None:
                yield _Match(standard, line)

    def _reading(self, match: _Match, value: str, negated: bool) -> float | Miss:
        state, link_negates = match.meaning
        if state == IGNORE:
            return Miss.IGNORED
        name, _, item = match.line.concept.partition(".")
        concept = self._concepts.get(name)
        points = concept.scale.items[item] if concept and concept.scale and item else None
        if state == NUMBER or not concept:
            if negated or link_negates:
                return Miss.UNINFORMATIVE
            if math.isnan(amount := number(value)):
                return Miss.VALUE
            if points:
                return amount if amount in points else Miss.IMPLAUSIBLE
            low, high = (concept or self._numeric[name]).plausible or (-math.inf, math.inf)
            if not low <= amount <= high:
                return Miss.IMPLAUSIBLE
            return amount if not concept or concept.scale else bisect_right(concept.cuts, amount)
        # A line that names the value has already said what the value means.
        if not any(line and line.value.text for line in match):
            if value.rstrip(".") in NON_ANSWERS:
                return Miss.NO_ANSWER
            negated |= ("0" if number(value) == 0 else value.rstrip(".")) in self._negations
        states = concept.record_states
        position = points.index(float(state)) if points else states.index(state)
        if negated or link_negates:
            # "Not unsteady" is steady, but "not bedbound" could be any milder state.
            if position != 1 or (negated and link_negates):
                return Miss.UNINFORMATIVE
            position = 0
        return points[position] if points else position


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


def _decide(competing: list[_Match], code: str) -> _Match:
    best = max(competing, key=lambda match: match.rank)
    for other in competing:
        if other.rank == best.rank and other.meaning != best.meaning:
            apart = best.link is not other.link and best.link and other.link
            first, second = (match.link if apart else match.line for match in (best, other))
            raise _conflict(first or best.line, second or other.line, code)
    return best


def _refuse_conflicts(lines: list[Line]) -> None:
    """Find lines that disagree about one code, whether or not a record has it yet."""
    alike = defaultdict(list)
    for line in lines:
        alike[line.source, line.system, line.code, line.target, line.rank].append(line)
    for competing in (competing for competing in alike.values() if len(competing) > 1):
        by_value: dict[str, Line] = {}
        for line in competing:
            if (first := by_value.setdefault(line.value.text, line)).state != line.state:
                raise _conflict(first, line, first.written[2])
        ranges = (line for line in by_value.values() if line.value.low <= line.value.high)
        widest = None
        for line in sorted(ranges, key=lambda line: line.value.low):
            if widest and line.value.low <= widest.value.high and line.state != widest.state:
                raise _conflict(widest, line, line.written[2])
            widest = max(widest or line, line, key=lambda line: line.value.high)


def _conflict(first: Line, second: Line, code: str) -> InputError:
    says = [" ".join(filter(None, line.written[4:])) for line in (first, second)]
    return InputError(
        f"Two map lines conflict on the code {code!r}: {first.origin} says {says[0]!r}, and "
        f"{second.origin} says {says[1]!r}. Remove one, or make their codes or values differ."
    )
