"""The best few guesses at what a record means."""

from collections.abc import Collection

from fallrisk.concept_maps import SiteMap
from fallrisk.onboarding.suggesting.codes import Codes
from fallrisk.onboarding.suggesting.drugs import Drugs
from fallrisk.onboarding.suggesting.findings import Findings
from fallrisk.onboarding.suggesting.suggestion import Suggestion
from fallrisk.tables import normalize_text

CHOICES = 3


class Suggester:
    def __init__(self, site_map: SiteMap, leave_out: Collection[str] = ()) -> None:
        self._codes, self._drugs = Codes(site_map), Drugs(site_map)
        self._findings = Findings(site_map.graph)
        self._tools = {name for name, concept in site_map.graph.concepts.items() if concept.scale}
        self._leave_out = leave_out

    def suggest(
        self, label: str, value: str = "", *, source: str = "", system: str = "", code: str = ""
    ) -> list[Suggestion]:
        """Up to three concepts, the likeliest first. For most labels there is none."""
        guesses = list(self._codes.suggest(source, system, code, value))
        if not self._findings.is_hypothetical(label, value):
            guesses += self._drugs.suggest(label, value)
        guesses += self._findings.suggest(label, value)
        if (tool := normalize_text(source)) in self._tools:
            # A tool's own table need not name it again in each item's label.
            named = self._findings.suggest(f"{tool} {label}", value)
            guesses += (guess for guess in named if guess.concept.startswith(f"{tool}."))
        # An item's points are never its tool's total.
        totals = {guess.concept.partition(".")[0] for guess in guesses if "." in guess.concept}
        guesses = [guess for guess in guesses if guess.concept not in totals]
        best: dict[str, Suggestion] = {}
        for guess in sorted(guesses, key=lambda guess: -guess.evidence):
            if guess.concept.partition(".")[0] not in self._leave_out:
                best.setdefault(guess.concept, guess)
        return list(best.values())[:CHOICES]
