"""Unmapped codes and their suggestions, laid out as a map for a person to review."""

import codecs
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, filterfalse
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from fallrisk.concept_maps import ACCEPT, MAP_COLUMNS, verbatim
from fallrisk.errors import InputError
from fallrisk.onboarding.suggesting.suggester import Suggester
from fallrisk.onboarding.suggesting.suggestion import Suggestion
from fallrisk.tables import (
    as_text,
    check_table_path,
    find_column,
    normalize_text,
    number,
    read_table,
    replacing,
    write_table,
)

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
    table[words] = table[words].astype("str").fillna("")
    return table.astype({"records": "int64", "choice": "Int64"})


def _questions(code: Unmapped, label: str, suggester: Suggester) -> Iterator[_Question]:
    """The code as a whole where its values make no difference, and otherwise each value."""

    def choices(value: str) -> list[Suggestion]:
        words, source, system = label or code.code, code.source, code.system
        return suggester.suggest(words, value, source=source, system=system, code=code.code)

    total = code.values.total()
    values = [value for value, _ in code.values.most_common() if value]
    if len(values) > MOST_VALUES:
        found = {"": choices("" if math.isnan(number(values[0])) else values[0])}
    else:
        found = {value: choices(value) for value in values}
        # A line without a value reads every value, so a few blanks are no ground for one.
        found |= {"": choices("")} if 2 * code.values[""] > total else {}

    def is_general(choice: Suggestion) -> bool:
        return not (choice.by_value or code.partly_mapped)

    general = {c.concept: c for c in filter(is_general, chain.from_iterable(found.values()))}
    own = {v: list(filterfalse(is_general, its)) for v, its in found.items() if v}
    by_value = bool(own) and (code.partly_mapped or any(own.values()))
    if general or not by_value:
        yield _Question("", total, list(general.values()))
    for value in own if by_value else ():
        if own[value] or not found[value]:
            yield _Question(value, code.values[value], own[value])


def _rows(code: Unmapped, label: str, question: _Question) -> Iterator[dict[str, object]]:
    row: dict[str, object] = {
        "source": code.source,
        "system": code.system,
        "code": verbatim(code.code),
        "label": "" if normalize_text(label) == normalize_text(code.code) else label,
        "value": verbatim(question.value),
        "records": question.records,
    }
    if not question.choices:
        yield row
    for position, choice in enumerate(question.choices, 1):
        why = choice.why + ("" if choice.state else "; choose the state")
        yield row | {
            "choice": position,
            "concept": choice.concept,
            "state": choice.state,
            "why": why,
        }


def check_review_path(path: Path, encoding: str) -> None:
    """Refuse to write over anything but suggestions that nobody has begun to review."""
    check_table_path(path)
    if not path.is_file() or not path.stat().st_size:
        return
    table = read_table(path, MAP_COLUMNS, encoding=encoding)
    accept = find_column(table, ACCEPT)
    if accept is None or len(as_text(table[accept]).dropna()):
        raise InputError(
            f"{path} holds work that would be lost. Choose another name, and list this file under "
            "`maps` if it is a finished review."
        )


def write_review(table: pd.DataFrame, path: Path, encoding: str) -> None:
    """Write text in the encoding that the site's maps are read in."""
    with replacing(path, private=True) as scratch:
        write_table(table, scratch, private=True)
        if path.suffix.lower() in (".csv", ".tsv"):
            # Without a byte-order mark, Excel takes UTF-8 for the local encoding.
            marked = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
            try:
                scratch.write_bytes(scratch.read_bytes().decode().encode(marked))
            except UnicodeEncodeError:
                raise InputError(f"{path}: some labels are not {encoding}. Use .xlsx.") from None
