"""Suggestions from drug names, by way of their ATC class."""

from collections.abc import Iterator

from fallrisk.concept_maps import DATA, Miss, SiteMap
from fallrisk.onboarding.suggesting.suggestion import Evidence, Suggestion
from fallrisk.onboarding.suggesting.wording import phrases, wording
from fallrisk.onboarding.suggesting.words import Phrasebook
from fallrisk.tables import read_table


class Drugs:
    def __init__(self, site_map: SiteMap) -> None:
        table = read_table(DATA / "drugs.csv").fillna("")

        def book(*columns: str) -> Phrasebook[str]:
            cells = table.melt("atc", list(columns))[["atc", "value"]].to_numpy()
            return Phrasebook((name, atc) for atc, names in cells for name in phrases(names))

        self._names, self._stems = book("generic", "brands", "korean"), book("stems")
        self._not_doses = Phrasebook((phrase, None) for phrase in wording().not_doses)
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
