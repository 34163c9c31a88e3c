"""The best few guesses at what a record means."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from fallrisk.concept_maps import (
    DATA,
    IGNORE,
    Line,
    Miss,
    SiteMap,
    code_key,
    starter_lines,
    system_key,
)
from fallrisk.onboarding.suggesting.labels import Labels
from fallrisk.onboarding.suggesting.mentions import phrases, wording
from fallrisk.onboarding.suggesting.suggestion import Evidence, Suggestion
from fallrisk.onboarding.suggesting.words import Lexicon
from fallrisk.tables import normalize_text, read_table

CHOICES = 3
# Systems whose codes begin with their parent's, which the pattern's group picks out.
_FAMILIES = {
    "icd10": re.compile(r"([a-z]\d\d)\.?(?:\d[\da-z]{0,3})?"),
    "atc": re.compile(r"([a-z]\d\d[a-z]{2})(?:\d\d)?"),
}
# Local codes are often spelt like these, so they tell nothing unless their source says ICD.
_COMMONPLACE = re.compile(r"[a-z]\d+|\d{1,4}")


class Suggester:
    def __init__(self, site_map: SiteMap, leave_out: Collection[str] = ()) -> None:
        self._codes, self._drugs = Codes(site_map), Drugs(site_map)
        self._labels = Labels(site_map.graph)
        self._tools = {name for name, concept in site_map.graph.concepts.items() if concept.scale}
        self._leave_out = leave_out

    def suggest(
        self, label: str, value: str = "", *, source: str = "", system: str = "", code: str = ""
    ) -> list[Suggestion]:
        """Up to three concepts, the likeliest first. For most labels there is none."""
        guesses = list(self._codes.suggest(source, system, code, value))
        if not self._labels.is_hypothetical(label, value):
            guesses += self._drugs.suggest(label, value)
        guesses += self._labels.suggest(label, value)
        if (tool := normalize_text(source)) in self._tools:
            # A tool's own table need not name it again in each item's label.
            named = self._labels.suggest(f"{tool} {label}", value)
            guesses += (guess for guess in named if guess.concept.startswith(f"{tool}."))
        # An item's points are never its tool's total.
        totals = {guess.concept.partition(".")[0] for guess in guesses if "." in guess.concept}
        guesses = [guess for guess in guesses if guess.concept not in totals]
        best: dict[str, Suggestion] = {}
        for guess in sorted(guesses, key=lambda guess: -guess.evidence):
            if guess.concept.partition(".")[0] not in self._leave_out:
                best.setdefault(guess.concept, guess)
        return list(best.values())[:CHOICES]


class Codes:
    """Suggestions from the code itself: a standard code, or a near relative of a mapped one."""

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
        says_icd = "icd" in normalize_text(f"{source} {system} {prefix}")
        if _COMMONPLACE.fullmatch(code) and not says_icd:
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


class Drugs:
    """Suggestions from drug names, by way of their ATC class."""

    def __init__(self, site_map: SiteMap) -> None:
        table = read_table(DATA / "drugs.csv").fillna("")

        def lexicon(*columns: str) -> Lexicon[str]:
            cells = table.melt("atc", list(columns))[["atc", "value"]].to_numpy()
            return Lexicon((name, atc) for atc, names in cells for name in phrases(names))

        self._names, self._stems = lexicon("generic", "brands", "korean"), lexicon("stems")
        self._not_doses = Lexicon((phrase, None) for phrase in wording().not_doses)
        self._classes = dict(zip(table["atc"], table["class"], strict=True))
        self._by_atc = site_map.for_source("", "ATC")

    def suggest(self, label: str, value: str) -> Iterator[Suggestion]:
        if self._not_doses.find(self._not_doses.words(f"{label} {value}")):
            return
        for text, by_value in ((label, False), (value, True)):
            words = self._names.words(text)
            named = self._names.find(words)
            # A known name overrules its stem: atomoxetine is no antidepressant.
            taken = {place for drug in named for place in drug.places}
            stemmed = [drug for drug in self._stems.find(words) if not drug.places & taken]
            for atc, places in named + stemmed:
                if isinstance(concepts := self._by_atc.read(atc), Miss):
                    continue
                name = " ".join(words[place] for place in sorted(places))
                why = f"{name!r} is among the {self._classes[atc]}"
                for concept in concepts:
                    yield Suggestion(concept, "yes", why, Evidence.DRUG_OR_SCORE, by_value)
