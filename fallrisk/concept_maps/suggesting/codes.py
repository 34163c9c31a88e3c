"""Suggestions from the code itself: a standard code, or a near relative of a mapped one."""

from __future__ import annotations

import re
from collections.abc import Iterator

from fallrisk.concept_maps.lines import IGNORE, Line, starter_lines
from fallrisk.concept_maps.site_map import SiteMap
from fallrisk.concept_maps.suggesting.suggestion import Evidence, Suggestion
from fallrisk.concept_maps.systems import code_key
from fallrisk.tables import fold

# Systems whose codes show their parent, which the pattern's group picks out.
_FAMILIES = {
    "icd10": re.compile(r"([a-z]\d\d)\.?(?:\d[\da-z]{0,3})?"),
    "atc": re.compile(r"([a-z]\d\d[a-z]{2})(?:\d\d)?"),
}
# A shorter code is as likely to be a local one that happens to be spelt alike.
_SHORTEST_TELLING = 5


class Codes:
    def __init__(self, site_map: SiteMap) -> None:
        self._exact: dict[str, list[Line]] = {}
        self._patterns: dict[str, list[Line]] = {}
        for line in starter_lines(site_map.graph):
            if line.code.is_exact:
                self._exact.setdefault(fold(line.written[2]), []).append(line)
            if line.system.startswith(tuple(_FAMILIES)):
                self._patterns.setdefault(line.system.removesuffix("cm"), []).append(line)
        self._relatives = {
            (line.source, parent): line
            for line in site_map.site_lines
            if line.concept and line.state != IGNORE and not line.value.text
            for _, parent in _parents(line.code.text)
        }

    def suggest(self, source: str, system: str, code: str, value: str) -> Iterator[Suggestion]:
        # Exports often put the system before the code, as in `LOINC/59460-6`.
        code = re.split(r"[/:|]", fold(code))[-1]
        parents = list(_parents(code))
        lines = [] if system else self._exact.get(code, [])
        for family, _ in [] if system else parents:
            key = code_key(code, family)
            lines = [line for line in self._patterns.get(family, ()) if line.code.matches(key)]
        excepted = {line.concept for line in lines if line.state == IGNORE}
        evidence = Evidence.NAME_OR_CODE if len(code) >= _SHORTEST_TELLING else Evidence.HINT
        for line in lines:
            if line.concept not in excepted and line.value.matches(fold(value)):
                why = f"reads as a code of {line.written[1]}"
                yield Suggestion(line.concept, line.state, why, evidence, bool(line.value.text))
        for _, parent in parents:
            for scope in (fold(source), ""):
                if near := self._relatives.get((scope, parent)):
                    why = f"is near the mapped code {near.written[2]}"
                    yield Suggestion(near.concept, near.state, why, Evidence.HINT, False)


def _parents(code: str) -> Iterator[tuple[str, str]]:
    for family, shape in _FAMILIES.items():
        if parts := shape.fullmatch(code):
            yield family, parts[1]
