"""Suggestions from the wording of a label and its value."""

import math
import re
from collections.abc import Iterator

from fallrisk.answers import Answer, read_answer
from fallrisk.concept_maps import NUMBER, ConceptGraph, ValuePattern
from fallrisk.onboarding.suggesting.mentions import Mention, MentionFinder, Role, concept_wordings
from fallrisk.onboarding.suggesting.suggestion import Evidence, Suggestion
from fallrisk.tables import number

# Plans and lessons are where care is charted, so they rule out only what is coded of the patient.
_CARE = ("diagnosis", "intervention", "tool")
_LEADING_NUMBER = re.compile(r"\s*([+-]?\d+)\b")
_SUBJECTS = (Role.SAYS, Role.NAMES, Role.SCORES, Role.IMPLIES)


class Labels:
    def __init__(self, graph: ConceptGraph) -> None:
        self._concepts = graph.concepts
        self._wording = concept_wordings(graph)
        self._finder = MentionFinder(self._wording)

    def is_hypothetical(self, label: str, value: str) -> bool:
        mentions = self._finder.mentions(label) + self._finder.mentions(value)
        return bool(_having(mentions, Role.NOT_FINDINGS))

    def suggest(self, label: str, value: str) -> Iterator[Suggestion]:
        asked, told = self._finder.mentions(label), self._finder.mentions(value)
        non_answers = _having(told, Role.NON_ANSWERS)
        if read_answer(value) is Answer.NONE or any(mention.share > 0.6 for mention in non_answers):
            return
        # The concept with the longest phrase comes first, and so wins a tie.
        subjects = sorted(_having(told + asked, *_SUBJECTS), key=lambda m: -len(m.words))
        for name in dict.fromkeys(mention.concept for mention in subjects):
            in_label, in_value = ([m for m in ms if m.concept == name] for ms in (asked, told))
            concept = self._concepts[name.partition(".")[0]]
            if _having(in_label + in_value, Role.UNLESS):
                continue
            implied = _having(in_label, Role.IMPLIES)
            if implied and not implied[0].denied and _reply(value, told) is not False:
                yield Suggestion(name, "yes", _quoted(implied[0]), Evidence.LABEL, False)
            elif concept.group in _CARE or not self.is_hypothetical(label, value):
                yield from self._from_value(name, in_label, in_value, value)
                yield from self._from_label(name, in_label, _reply(value, told), value)

    def _from_value(
        self, name: str, in_label: list[Mention], in_value: list[Mention], value: str
    ) -> Iterator[Suggestion]:
        """The value names a state, as in "Gait: weak" or "Mood: restless"."""
        for score in _having(in_label, Role.SCORES):
            points = _LEADING_NUMBER.match(value)
            for state, span in self._wording[name].scores[score.detail].items():
                if points and ValuePattern.parse(span).matches(points[1]):
                    why = f"{_quoted(score)} {span}"
                    yield Suggestion(name, state, why, Evidence.DRUG_OR_SCORE, True)
        named = _having(in_label + in_value, Role.NAMES)
        for mention in self._stating(name, in_value, named=bool(named)):
            evidence = Evidence.LABEL_AND_VALUE if named else Evidence.VALUE
            why = _quoted(*named[:1], mention)
            yield Suggestion(name, self._state(mention, mention.denied), why, evidence, True)

    def _from_label(
        self, name: str, in_label: list[Mention], reply: bool | None, value: str
    ) -> Iterator[Suggestion]:
        """The label names a state, which the value may deny, or it names a number."""
        concept = self._concepts[name.partition(".")[0]]
        named = _having(in_label, Role.NAMES)
        numeric = not math.isnan(number(value))
        stating = self._stating(name, in_label, named=bool(named) and not value)
        counted = concept.time and concept.time.rule == "count"
        if concept.cuts and not counted and (numeric or not (value or stating)):
            for mention in named or [m for m in stating if numeric or m.share == 1]:
                yield Suggestion(name, NUMBER, _quoted(mention), Evidence.LABEL_AND_VALUE, False)
        for mention in stating:
            why = _quoted(*named[:1], mention)
            state = self._state(mention, mention.denied != (reply is False))
            if reply is not None or not value:
                yield Suggestion(name, state, why, Evidence.LABEL, bool(value))
            elif mention.share > 0.5 or number(value) > 0:
                yield Suggestion(name, state, why, Evidence.HINT, True)

    def _stating(self, name: str, mentions: list[Mention], *, named: bool) -> list[Mention]:
        """Phrases that give a state, the worst first: "alert but drowsy" is drowsy."""
        stating = _having(mentions, Role.SAYS, *([Role.ANSWERS] if named else []))
        states = self._states(name)
        known = [mention for mention in stating if mention.detail in states]
        return sorted(known, key=lambda m: (m.denied, -states.index(m.detail)))

    def _state(self, mention: Mention, denied: bool) -> str:
        if not denied:
            return mention.detail
        states = self._states(mention.concept)
        if mention.detail == states[0]:
            return states[1] if len(states) == 2 else ""
        # "Not bedbound" could be any milder state.
        return states[0] if mention.detail == states[1] else self._wording[mention.concept].denied

    def _states(self, target: str) -> tuple[str, ...]:
        name, _, item = target.partition(".")
        concept = self._concepts[name]
        if concept.scale:
            return tuple(f"{points:g}" for points in concept.scale.items.get(item, ()))
        return concept.record_states


def _having(mentions: list[Mention], *roles: Role) -> list[Mention]:
    return [mention for mention in mentions if mention.role in roles]


def _reply(value: str, told: list[Mention]) -> bool | None:
    """Whether a value says yes or no to its label, if it says either."""
    if value and (known := read_answer(value)) is not Answer.NOT_UNDERSTOOD:
        return known is Answer.YES
    opening = [m for m in _having(told, Role.DENIALS, Role.AGREEMENTS) if m.opens]
    longest = max(opening, key=lambda mention: len(mention.words), default=None)
    return longest and longest.role is Role.AGREEMENTS


def _quoted(*mentions: Mention) -> str:
    phrases = dict.fromkeys(" ".join(mention.words) for mention in mentions)
    return "says " + " and ".join(map(repr, phrases)) + ", denied" * mentions[-1].denied
