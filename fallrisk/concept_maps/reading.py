"""What one record says, given the map lines for its code. What is not understood is no finding."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Final, NamedTuple

from fallrisk.answers import DONE_KEYS, Answer, answer_key, read_answer, read_dose
from fallrisk.concept_maps.amounts import Amount, read_amount
from fallrisk.concept_maps.graph import PRECAUTIONS, Concept, ConceptGraph, Measured
from fallrisk.concept_maps.lines import IGNORE, NEGATED, NUMBER, Line, conflict
from fallrisk.concept_maps.units import are_alike, convert, unit_key
from fallrisk.tables import Notation

# In the place of a unit, where records come in several and nothing says which the map means.
MIXED = "(mixed)"
DRUGS: Final = "medication"
_CHOICES = re.compile(r" ?[;|] ?")
_MOST_CHOICES = 40
_ANY_NUMBER = (-math.inf, math.inf)


class Miss(StrEnum):
    """Why a record gives a concept no state."""

    CODE = "its code is not in the map"
    VALUE = "its value is not in the map"
    IGNORED = "the map ignores it"
    IMPLAUSIBLE = "its number is not plausible"
    NO_ANSWER = "its value says that nothing was assessed"
    UNINFORMATIVE = "it denies a state without giving another"
    BOUND = "its value is a bound that does not settle the state"
    NOTATION = "its number could be thousands or a decimal; export it without grouping"
    UNIT = "its unit cannot be converted; add map lines in that unit, or `other_units`"
    UNSTATED_UNIT = "its unit may not be the one that the map means; state the `unit`"


# These are listed for review, and make a concept unknown.
NOT_UNDERSTOOD = (
    *(Miss.VALUE, Miss.IMPLAUSIBLE, Miss.BOUND),
    *(Miss.NOTATION, Miss.UNIT, Miss.UNSTATED_UNIT),
)


class Statement(NamedTuple):
    """What a record says beside its code."""

    value: str = ""  # normalized
    negated: bool = False
    unit: str = ""
    notation: Notation = Notation.UNSHOWN


@dataclass(frozen=True)
class Reading:
    """By concept, number or `tool.item`."""

    # A state's position, a tool's or an item's points, or a number.
    said: dict[str, float] = field(default_factory=dict)
    # Those that it was about and left open: with `NO_ANSWER`, or as one of `NOT_UNDERSTOOD`.
    doubts: dict[str, Miss] = field(default_factory=dict)
    # Its first doubt that needs review, or else why it says nothing.
    miss: Miss | None = None
    # The unit that it was taken in for want of a stated one, by the name of what it measures.
    units: dict[str, str] = field(default_factory=dict)


class Match(NamedTuple):
    line: Line
    link: Line | None

    @property
    def rank(self) -> tuple[object, ...]:
        first = self.link or self.line
        return first.rank, self.link is None, self.line.rank

    @property
    def meaning(self) -> tuple[str, bool]:
        return self.line.state, self.link is not None and self.link.state == NEGATED

    @property
    def lines(self) -> list[Line]:
        return [line for line in (self.link, self.line) if line]


class Outcome(NamedTuple):
    """What a record says of one target, and the lines that decide it."""

    says: float | Miss
    match: Match | None = None
    unit: tuple[str, str] | None = None  # an entry of `Reading.units`


@dataclass(frozen=True)
class Reader:
    graph: ConceptGraph
    negations: Collection[str]
    # For what has no stated unit: the unit that a model was trained in, or MIXED.
    units: Mapping[str, str]
    is_of_drugs: bool

    def read(self, code: str, matches: Sequence[Match], statement: Statement) -> Reading:
        outcomes = self.outcomes(code, matches, statement)
        said = {t: o.says for t, o in outcomes.items() if not isinstance(o.says, Miss)}
        misses = {t: o.says for t, o in outcomes.items() if isinstance(o.says, Miss)}
        # An empty cell where the map expects a value is a row that nobody filled in.
        doubts = {
            target: miss
            for target, miss in misses.items()
            if statement.value and miss in (*NOT_UNDERSTOOD, Miss.NO_ANSWER)
        }
        to_review = (miss for miss in doubts.values() if miss in NOT_UNDERSTOOD)
        miss = next(to_review, None if said else next(reversed(misses.values()), Miss.VALUE))
        return Reading(said, doubts, miss, dict(o.unit for o in outcomes.values() if o.unit))

    def edges(self, matches: Sequence[Match], unit: str) -> list[float] | None:
        """The only numbers, in this unit, at which a code's reading can change. None if not known.

        A number that is passed on as it is does not count as a change: see `with_number`.
        """
        edges: list[float] = []
        for match in matches:
            target = match.line.concept
            concept, measured = self._concept(target), self._measured(target)
            if match.line.state == IGNORE and not match.line.value.text and not match.link:
                continue
            own = [other for other in matches if other.line.concept == target]
            default = unit_key(measured.unit or "") or self.units.get(_name_of_measure(target, own))
            if unit_key(unit) and (_unit(match) or default) not in (None, unit_key(unit)):
                return None
            names_text = any(ln.value.text and not ln.value.is_numeric for ln in match.lines)
            if names_text or not _reads_numbers(match) or (concept and concept.scale):
                return None
            edges += [*(measured.plausible or ()), *(concept.cuts if concept else ())]
            edges += _ends_of_ranges([match])
        return sorted(set(edges))

    def with_number(self, reading: Reading, number: float) -> Reading:
        """The reading of a number that lies between the same `edges` as the one that was read."""
        if self.graph.numbers.keys().isdisjoint(reading.said):
            return reading
        said = {t: number if t in self.graph.numbers else s for t, s in reading.said.items()}
        return Reading(said, reading.doubts, reading.miss, reading.units)

    def outcomes(
        self, code: str, matches: Sequence[Match], statement: Statement
    ) -> dict[str, Outcome]:
        """By target, or under `""` if only lines that ignore the record match it."""
        found = self._matched(code, matches, statement)
        if found and all(outcome.says is not Miss.VALUE for outcome in found.values()):
            return found
        targets = dict.fromkeys(m.line.concept for m in matches if m.line.state != IGNORE)
        if chosen := self._of_choices(code, matches, statement, targets):
            return chosen
        is_blank = read_answer(statement.value, self.negations) is Answer.NONE
        return found or dict.fromkeys(targets, Outcome(Miss.NO_ANSWER if is_blank else Miss.VALUE))

    def _of_choices(
        self, code: str, matches: Sequence[Match], statement: Statement, targets: Collection[str]
    ) -> dict[str, Outcome]:
        """A cell with several ticked choices. One that is not understood may be any finding."""
        choices = [choice for choice in _CHOICES.split(statement.value) if choice]
        # A word such as `refused` may be about its neighbour, and several numbers are no choices.
        if not 1 < len(choices) <= _MOST_CHOICES or any(
            read_answer(choice, self.negations) is not Answer.NOT_UNDERSTOOD
            or read_amount(choice) is not None
            for choice in choices
        ):
            return {}
        worst: dict[str, Outcome] = {}
        for choice in choices:
            found = self._matched(code, matches, statement._replace(value=choice))
            for target, outcome in (found or dict.fromkeys(targets, Outcome(Miss.VALUE))).items():
                worst[target] = max(worst.get(target, outcome), outcome, key=_weight)
        return worst

    def _matched(
        self, code: str, matches: Sequence[Match], statement: Statement
    ) -> dict[str, Outcome]:
        by_target = defaultdict(list)
        for match in matches:
            by_target[match.line.concept].append(match)
        blanket = by_target.pop("", [])
        amount = read_amount(statement.value, statement.unit, statement.notation)
        is_a_drug = self.is_of_drugs or any(self._group(target) == DRUGS for target in by_target)
        record = _Record(code, statement, amount, is_a_drug)
        found = {
            target: outcome
            for target, own in by_target.items()
            if (outcome := self._of_target(record, target, own, blanket))
        }
        if not found and (ignored := self._of_target(record, "", blanket, [])):
            return {"": ignored} if ignored.says is Miss.IGNORED else {}
        return found

    def _of_target(
        self, record: _Record, target: str, own: list[Match], blanket: list[Match]
    ) -> Outcome | None:
        """None if no line for the target matches."""
        by_text = _decide(record, own, blanket, None)
        amount = record.amount
        has_ranges = any(ln.value.is_numeric for match in own + blanket for ln in match.lines)
        needs_number = by_text is not None and by_text.line.state == NUMBER
        # A line that spells out `<5` or `2 days` has said what that text means.
        is_spelt = by_text is not None and any(
            line.value.text == record.statement.value != "" and not line.value.is_numeric
            for line in by_text.lines
        )
        if amount is None or not (needs_number or (has_ranges and not is_spelt)):
            return by_text and Outcome(self._says(record, by_text, math.nan), by_text)
        return self._of_amount(record, amount, target, own, blanket)

    def _of_amount(
        self, record: _Record, amount: Amount, target: str, own: list[Match], blanket: list[Match]
    ) -> Outcome | None:
        measured = self._measured(target)
        if math.isnan(amount.limit):
            return Outcome(Miss.NOTATION)
        name, assumed = _name_of_measure(target, own), None
        default = unit_key(measured.unit or "") or self.units.get(name, "")
        units = list(dict.fromkeys(_unit(m) or default for m in own if _reads_numbers(m)))
        if MIXED in units:
            return Outcome(Miss.UNSTATED_UNIT, unit=(name, MIXED))
        # A unit is written into a cell mostly when it is not the usual one.
        if units == [""] and amount.has_own_unit:
            return Outcome(Miss.UNSTATED_UNIT)
        if units in ([], [""]):
            assumed = (name, amount.unit) if units and amount.unit else None
        elif converted := _in_one_of(units, amount, measured):
            amount = converted
            own = [m for m in own if not _reads_numbers(m) or (_unit(m) or default) == amount.unit]
        else:
            return Outcome(Miss.UNIT)

        concept = self._concept(target)
        edges = [*_ends_of_ranges(own + blanket), *(concept.cuts if concept else ())]
        outcomes: list[Outcome | None] = []
        for sample in amount.samples(edges, measured.plausible or _ANY_NUMBER):
            match = _decide(record, own, blanket, sample)
            outcomes.append(match and Outcome(self._says(record, match, sample), match, assumed))
        first = outcomes[0]
        if not amount.comparator or not any(outcomes):
            return first
        if first and first.match and first.match.line.state == NUMBER and not concept:
            # A number has no states for a bound to straddle.
            says = self._says(record, first.match, amount.limit)
            return first._replace(says=says if isinstance(says, Miss) else amount.number)
        is_an_item = first and first.match and first.match.line.state == NUMBER and "." in target
        if not first or is_an_item or len({self._state(target, one) for one in outcomes}) > 1:
            return Outcome(Miss.BOUND, unit=assumed)
        if concept and concept.scale and not isinstance(first.says, Miss) and "." not in target:
            whole = math.floor(first.says) if "<" in amount.comparator else math.ceil(first.says)
            return first._replace(says=whole)
        return first

    def _says(self, record: _Record, match: Match, number: float) -> float | Miss:
        state, link_negates = match.meaning
        if state == IGNORE:
            return Miss.IGNORED
        target, negated = match.line.concept, record.statement.negated
        concept, item = self._concept(target), target.partition(".")[2]
        points = concept.scale.items[item] if concept and concept.scale and item else None
        if state == NUMBER or not concept:
            if negated or link_negates:
                return Miss.UNINFORMATIVE
            if math.isnan(number):
                answer = read_answer(record.statement.value, self.negations)
                return Miss.NO_ANSWER if answer in (Answer.NONE, Answer.NOT_DONE) else Miss.VALUE
            if points:
                return number if number in points else Miss.IMPLAUSIBLE
            low, high = self._measured(target).plausible or _ANY_NUMBER
            if not low <= number <= high:
                return Miss.IMPLAUSIBLE
            return number if not concept or concept.scale else concept.position(number)
        # A line that names the value has already said what the value means.
        if not any(line.value.is_specific for line in match.lines):
            answer = self._answer(record, match, concept)
            if answer is Answer.NOT_UNDERSTOOD:
                return Miss.VALUE
            if answer is Answer.NONE:
                return Miss.NO_ANSWER
            negated |= answer is Answer.NO
        position = points.index(float(state)) if points else concept.record_states.index(state)
        if negated or link_negates:
            # "Not unsteady" is steady, but "not bedbound" could be any milder state.
            if position != 1 or (negated and link_negates):
                return Miss.UNINFORMATIVE
            position = 0
        return points[position] if points else position

    def _answer(self, record: _Record, match: Match, concept: Concept) -> Answer:
        """Whether a value bears out a line that does not name it."""
        value = record.statement.value
        answer = read_answer(value, self.negations)
        if answer is Answer.NOT_DONE:
            return Answer.NO if record.is_a_drug or concept.group == PRECAUTIONS else Answer.NONE
        is_counted = concept.time is not None and concept.time.rule == "count"
        if concept.group == "assessment" and not is_counted and answer_key(value) in DONE_KEYS:
            answer = Answer.NOT_UNDERSTOOD
        if answer is Answer.NOT_UNDERSTOOD and record.is_a_drug:
            answer = read_dose(value)
        if answer is not Answer.NOT_UNDERSTOOD:
            return answer
        state = match.line.state
        own_words = [state, concept.label, match.line.concept] if state == "yes" else [state]
        is_explained = record.statement.negated or any(line.value.text for line in match.lines)
        return (
            Answer.YES
            if is_explained or answer_key(value) in map(answer_key, own_words)
            else answer
        )

    def _state(self, target: str, outcome: Outcome | None) -> object:
        """A tool's totals are alike if they are in one band."""
        tool = self.graph.concepts.get(target)
        if outcome and tool and tool.scale and not isinstance(outcome.says, Miss):
            return tool.position(outcome.says)
        return outcome and outcome.says

    def _concept(self, target: str) -> Concept | None:
        return self.graph.concepts.get(target.partition(".")[0])

    def _group(self, target: str) -> str:
        return concept.group if (concept := self._concept(target)) else ""

    def _measured(self, target: str) -> Measured:
        return self.graph.concepts.get(target) or self.graph.numbers.get(target) or Measured()


class _Record(NamedTuple):
    code: str
    statement: Statement
    amount: Amount | None
    is_a_drug: bool


def _decide(
    record: _Record, own: list[Match], blanket: list[Match], number: float | None
) -> Match | None:
    """The best of the lines that match the record's text or this number."""

    def matching(matches: list[Match]) -> list[Match]:
        value = record.statement.value
        return [m for m in matches if all(ln.value.accepts(value, number) for ln in m.lines)]

    if not (competing := matching(own)):
        return None
    competing += matching(blanket)
    best = max(competing, key=lambda match: match.rank)
    for other in competing:
        if other.rank == best.rank and other.meaning != best.meaning:
            apart = best.link is not other.link and best.link and other.link
            first, second = (match.link if apart else match.line for match in (best, other))
            raise conflict(first or best.line, second or other.line, record.code)
    return best


def _weight(outcome: Outcome) -> float:
    """A finding outweighs what is not understood, which outweighs a `no`."""
    if isinstance(outcome.says, Miss):
        return 0.5 if outcome.says in NOT_UNDERSTOOD else -1
    return outcome.says


def _ends_of_ranges(matches: Sequence[Match]) -> list[float]:
    ranges = (line.value for match in matches for line in match.lines if line.value.is_numeric)
    return [end for one in ranges for end in (one.low, one.high)]


def _reads_numbers(match: Match) -> bool:
    return match.line.state == NUMBER or any(line.value.is_numeric for line in match.lines)


def _unit(match: Match) -> str:
    return next((line.value.unit for line in match.lines if line.value.unit), "")


def _name_of_measure(target: str, own: list[Match]) -> str:
    """Codes must share a unit if they give the same number, or are held to the same ranges."""
    if any(match.line.state == NUMBER for match in own):
        return target
    ranges = {line.value.text for match in own for line in match.lines if line.value.is_numeric}
    return f"{target} ({', '.join(sorted(ranges))})"


def _in_one_of(units: list[str], amount: Amount, measured: Measured) -> Amount | None:
    """The amount in the first of these units that it can be put in. Its own comes before others."""
    if not amount.unit:
        # Lines without a unit are for records without one. Else there must be nothing to choose.
        if "" in units:
            return amount
        return amount._replace(unit=units[0]) if len(units) == 1 else None
    ways = [(amount.limit, amount.unit)]
    for other, factor in measured.other_units.items():
        if (limit := convert(amount.limit, amount.unit, unit_key(other))) is not None:
            ways.append((limit * factor, unit_key(measured.unit or "")))
    for unit in sorted(filter(None, units), key=lambda unit: not are_alike(amount.unit, unit)):
        for limit, its_unit in ways:
            if (converted := convert(limit, its_unit, unit)) is not None:
                return amount._replace(limit=converted, unit=unit)
    return None
