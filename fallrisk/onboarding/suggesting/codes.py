"""Suggestions from the code itself: a standard code, or a near relative of a mapped one."""

import re
from collections import defaultdict
from collections.abc import Iterator

from fallrisk.concept_maps import IGNORE, Line, SiteMap, code_key, starter_lines, system_key
from fallrisk.onboarding.suggesting.suggestion import Evidence, Suggestion
from fallrisk.tables import normalize_text

# Systems whose codes begin with their parent's, which the pattern's group picks out.
_FAMILIES = {
    "icd10": re.compile(r"([a-z]\d\d)\.?(?:\d[\da-z]{0,3})?"),
    "atc": re.compile(r"([a-z]\d\d[a-z]{2})(?:\d\d)?"),
}
# Local codes are often spelt like these, so they tell nothing unless their source says ICD.
_COMMONPLACE = re.compile(r"[a-z]\d+|\d{1,4}")


class Codes:
    def __init__(self, site_map: SiteMap) -> None:
        starters = starter_lines(site_map.graph)
        self._standard_systems = {line.system for line in starters}
        self._by_code, self._by_family = defaultdict(list), defaultdict(list)
        for line in starters:
            self._by_code[line.code.text].append(line)
            self._by_family[line.system.removesuffix("cm")].append(line)
        self._by_parent = {
            (line.source, parent): line
            for line in site_map.site_lines
            if line.concept and line.state != IGNORE and not line.value.text
            for _, parent in _parents(line.code.text)
        }

    def suggest(self, source: str, system: str, code: str, value: str) -> Iterator[Suggestion]:
        # Exports often put the system before the code, as in `LOINC/59460-6`.
        *prefix, code = re.split(r"[/:|]", normalize_text(code))
        if _COMMONPLACE.fullmatch(code) and "icd" not in normalize_text(
            f"{source} {system} {prefix}"
        ):
            return
        lines = [] if system_key(system) in self._standard_systems else self._lines_for(code)
        excepted = {line.concept for line in lines if line.state == IGNORE}
        for line in lines:
            if line.concept not in excepted and line.value.matches(normalize_text(value)):
                why, by_value = f"reads as a code of {line.written[1]}", bool(line.value.text)
                yield Suggestion(line.concept, line.state, why, Evidence.CODE, by_value)
        for _, parent in _parents(code):
            for scope in (normalize_text(source), ""):
                if near := self._by_parent.get((scope, parent)):
                    why = f"is near the mapped code {near.written[2]}"
                    yield Suggestion(near.concept, near.state, why, Evidence.HINT, False)

    def _lines_for(self, code: str) -> list[Line]:
        for family, _ in _parents(code):
            key = code_key(code, family)
            return [line for line in self._by_family[family] if line.code.matches(key)]
        return self._by_code.get(code, [])


def _parents(code: str) -> Iterator[tuple[str, str]]:
    for family, shape in _FAMILIES.items():
        if parts := shape.fullmatch(code):
            yield family, parts[1]
