"""Unmapped codes and their suggestions, laid out as a map for a person to review."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from fallrisk.concept_maps.cells import verbatim
from fallrisk.concept_maps.lines import ACCEPT
from fallrisk.concept_maps.suggesting.suggester import Suggester
from fallrisk.concept_maps.suggesting.suggestion import Suggestion
from fallrisk.tables.cells import fold, number

# A code with more values than this holds measurements or free text, not a list of answers.
MOST_VALUES = 60
COLUMNS = (
    *("source", "system", "code", "label", "value", "records", "choice"),
    *("concept", "state", ACCEPT, "why", "to_system", "to_code"),
)


@dataclass
class Unmapped:
    """A code, with counts of the labels and values of its records that no map line reads."""

    source: str
    system: str
    code: str
    # Whether the map reads some of the code's other values.
    partly_mapped: bool = False
    labels: Counter[str] = field(default_factory=Counter)
    values: Counter[str] = field(default_factory=Counter)


class _Question(NamedTuple):
    value: str
    records: int
    choices: list[Suggestion]


def review_table(codes: Iterable[Unmapped], suggester: Suggester) -> pd.DataFrame:
    """A row for each choice. Codes that have one come first, and then the most frequent."""
    ranked = []
    for code in codes:
        label = max(filter(None, code.labels), key=code.labels.__getitem__, default="")
        questions = list(_questions(code, label, suggester))
        rows = [row for question in questions for row in _rows(code, label, question)]
        unanswered = not any(question.choices for question in questions)
        ranked.append(((unanswered, -code.values.total(), code.source, code.code), rows))
    ranked.sort(key=lambda entry: entry[0])
    table = pd.DataFrame([row for _, rows in ranked for row in rows], columns=COLUMNS)
    words = [name for name in COLUMNS if name not in ("records", "choice")]
    table[words] = table[words].fillna("").astype("str")
    return table.astype({"records": "int64", "choice": "Int64"})


def _questions(code: Unmapped, label: str, suggester: Suggester) -> Iterator[_Question]:
    """The code as a whole where its values make no difference, and otherwise each value."""
    values = code.values.most_common()
    listed = len(values) <= MOST_VALUES
    if not listed:
        commonest = values[0][0]
        values = [("" if math.isnan(number(commonest)) else commonest, code.values.total())]
    whole: dict[str, Suggestion] = {}
    by_value = defaultdict(list)
    for value, records in values:
        for choice in suggester.suggest(
            label or code.code, value, source=code.source, system=code.system, code=code.code
        ):
            if listed and value and (choice.by_value or code.partly_mapped):
                by_value[value].append(choice)
            # A line without a value reads every value, so a few blanks are no ground for one.
            elif not (choice.by_value or code.partly_mapped) and (
                value or 2 * records > code.values.total()
            ):
                whole.setdefault(choice.concept, choice)
    each_value = listed and bool(by_value or code.partly_mapped)
    if whole or not each_value:
        yield _Question("", code.values.total(), list(whole.values()))
    for value, records in values if each_value else ():
        if value:
            yield _Question(value, records, by_value[value])


def _rows(code: Unmapped, label: str, question: _Question) -> Iterator[dict[str, object]]:
    row: dict[str, object] = {
        "source": code.source,
        "system": code.system,
        "code": verbatim(code.code),
        "label": "" if fold(label) == fold(code.code) else label,
        "value": verbatim(question.value),
        "records": question.records,
    }
    if not question.choices:
        yield row
    for position, choice in enumerate(question.choices, 1):
        why = choice.why if choice.state else f"{choice.why}: choose the state"
        yield row | {
            "choice": position,
            "concept": choice.concept,
            "state": choice.state,
            "why": why,
        }
