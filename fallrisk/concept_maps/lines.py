"""Map lines, from a site's map files and from the graph's standard codes."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk.answers import NO, YES
from fallrisk.concept_maps.graph import Concept, ConceptGraph
from fallrisk.concept_maps.patterns import CodePattern, ValuePattern, read_code, read_value
from fallrisk.concept_maps.systems import system_key
from fallrisk.errors import InputError, listing, suggestion
from fallrisk.tables import as_text, find_column, location, normalize_text, number, read_table

MAP_COLUMNS = ("source", "system", "code", "value", "concept", "state", "to_system", "to_code")
ACCEPT = "accept"
IGNORE, NUMBER, NEGATED = "ignore", "number", "negated"
MOST_LINES = 500_000


class Line(NamedTuple):
    """Records that match the first four fields mean a state of a concept, or a standard code."""

    source: str
    system: str
    code: CodePattern
    value: ValuePattern
    # A concept, or `tool.item`. Empty on a line that ignores a code or links it.
    concept: str
    # A state, an item's points, or IGNORE, NUMBER or NEGATED.
    state: str
    link: tuple[str, str] | None
    origin: str
    from_site: bool
    written: tuple[str, ...]

    @property
    def target(self) -> object:
        """Lines compete when they speak of the same target."""
        return self.link or self.concept

    @property
    def rank(self) -> tuple[object, ...]:
        """Of the lines that match a record, the highest decides."""
        return self.from_site, self.code.precision, self.value.precision, bool(self.source)


def conflict(first: Line, second: Line, code: str) -> InputError:
    says = [" ".join(filter(None, line.written[4:])) for line in (first, second)]
    return InputError(
        f"Two map lines conflict on the code {code!r}: {first.origin} says {says[0]!r}, and "
        f"{second.origin} says {says[1]!r}. Remove one, or make their codes or values differ."
    )


def read_lines(path: Path, graph: ConceptGraph, encoding: str = "utf-8") -> list[Line]:
    """A site's map file. All of its mistakes are reported together."""
    table = read_table(path, MAP_COLUMNS, encoding=encoding)
    found = {name: find_column(table, name) for name in (*MAP_COLUMNS, ACCEPT)}
    if found["code"] is None or (found["concept"] is None and found["to_code"] is None):
        raise InputError(
            f"{path}: a map needs the column `code`, and `concept` or `to_code`. "
            f"It has: {listing(table.columns)}."
        )
    for column in set(table.columns) - set(found.values()):
        # Notes are welcome, but a misspelt `value` column would widen every line without a sign.
        absent = [name for name in found if found[name] is None]
        if near := get_close_matches(normalize_text(column), absent, cutoff=0.8):
            raise InputError(f"{path}: a map has no column {column!r}. Did you mean {near[0]!r}?")
    if found[ACCEPT] is None and all(find_column(table, name) for name in ("choice", "why")):
        raise InputError(
            f"{path}: these are suggestions, and without the column `{ACCEPT}` all of them would "
            "apply. Put the column back."
        )
    if len(table) > MOST_LINES:
        raise InputError(f"{path}: a map may have {MOST_LINES:,} lines. Use prefixes.")
    blanks = [""] * len(table)
    columns = [blanks if c is None else _cells(table[c]) for c in found.values()]
    lines, mistakes, meaning = [], [], _meanings(graph)
    for row, *written, verdict in zip(table.index, *columns, strict=True):
        try:
            origin = location(table, row)
            if found[ACCEPT] is None or _is_accepted(verdict, origin):
                lines.append(_line(written, meaning, origin, from_site=True))
        except InputError as mistake:
            mistakes.append(str(mistake))
    if mistakes:
        raise InputError("\n".join(mistakes[:20]))
    return lines


def _cells(column: pd.Series) -> list[str]:
    text = as_text(column)
    cells: list[str] = np.array([*text.categories.tolist(), ""], dtype=object)[text.codes].tolist()
    return cells


def _is_accepted(verdict: str, origin: str) -> bool:
    if normalize_text(verdict) not in (*YES, *NO, ""):
        raise InputError(f"{origin}: `{ACCEPT}` says {verdict!r}. Write yes or no, or nothing.")
    return normalize_text(verdict) in YES


def lines_as_written(rows: Iterable[Sequence[str]], graph: ConceptGraph) -> list[Line]:
    """The lines that a model was trained with, less any that the graph no longer allows."""
    lines, meaning = [], _meanings(graph)
    for written in rows:
        with suppress(InputError):
            lines.append(_line(list(written), meaning, "the model's map", from_site=True))
    return lines


def starter_lines(graph: ConceptGraph) -> list[Line]:
    meaning = _meanings(graph)
    return [
        _line(written, meaning, f"the {written[1]} code {written[2]} of {written[4]!r}", False)
        for written in _starter_rows(graph)
    ]


def starter_map(graph: ConceptGraph) -> pd.DataFrame:
    """The graph's standard codes, laid out like a site's map."""
    table = pd.DataFrame(_starter_rows(graph), columns=MAP_COLUMNS)
    return table[list(MAP_COLUMNS[1:6])].sort_values(["system", "code"], ignore_index=True)


def _starter_rows(graph: ConceptGraph) -> Iterator[list[str]]:
    for name, concept in graph.concepts.items():
        items = concept.scale.items if concept.scale else {}
        for system, by_meaning in concept.codes.items():
            for meaning, codes in by_meaning.items():
                item, _, points = meaning.partition("=")
                target, state = (f"{name}.{item}", points) if item in items else (name, meaning)
                for code, _, value in (code.partition("=") for code in codes):
                    yield ["", system, code, value, target, state or NUMBER, "", ""]


class _Meaning(NamedTuple):
    """All that a line says but its code. Thousands of lines share a few hundred of these."""

    source: str
    system: str
    value: ValuePattern
    concept: str
    state: str
    link: tuple[str, str] | None


def _meanings(graph: ConceptGraph) -> Callable[..., _Meaning]:
    return cache(partial(_meaning, graph))


def _line(
    written: list[str], meaning: Callable[..., _Meaning], origin: str, from_site: bool
) -> Line:
    source, system, code, *rest = written
    try:
        if not code or not (source or system):
            raise ValueError("a line needs a `code`, and the `source` or `system` that it is from.")
        said = meaning(source, system, *rest)
        codes = read_code(code, said.system)
        if (ends := codes.ends) and (len(ends[0]) != len(ends[1]) or ends[0] > ends[1]):
            raise ValueError(
                f"{code!r} is no range of codes. Give two prefixes of one length, the lower first."
            )
    except ValueError as mistake:
        raise InputError(f"{origin}: {mistake}") from None
    source, system, value, concept, state, link = said
    return Line(source, system, codes, value, concept, state, link, origin, from_site, (*written,))


def _meaning(graph: ConceptGraph, *written: str) -> _Meaning:
    source, system, value, target, state, to_system, to_code = written
    target, state = normalize_text(target), normalize_text(state)
    to_system, pattern = system_key(to_system), read_value(value)
    if pattern.low > pattern.high:
        raise ValueError(f"the range {value!r} is empty. Put the lower number first.")
    if to_code or to_system:
        if target or not (to_code and to_system) or state not in ("", NEGATED):
            raise ValueError(
                "a link needs `to_system` and `to_code`, no `concept`, and as `state` nothing "
                f"or `{NEGATED}`."
            )
    elif target in graph.numbers:
        if state not in ("", NUMBER, IGNORE):
            raise ValueError(f"{target!r} is a number, so leave its `state` empty.")
        state = state or NUMBER
    elif target:
        state = _state(target, state, graph.concepts)
    elif state != IGNORE:
        raise ValueError(f"give a `concept`, a `to_code`, or the state `{IGNORE}`.")
    link = (to_system, read_code(to_code, to_system).text) if to_code else None
    return _Meaning(normalize_text(source), system_key(system), pattern, target, state, link)


def _state(target: str, written: str, concepts: Mapping[str, Concept]) -> str:
    """The state that a line names or implies, checked against its concept."""
    name, _, item = target.partition(".")
    if name not in concepts:
        raise ValueError(f"there is no concept {name!r}. {suggestion(name, concepts)}")
    concept = concepts[name]
    if concept.time is None:
        raise ValueError(f"{name!r} is computed, so no code maps to it.")
    if item and item not in (items := concept.scale.items if concept.scale else {}):
        raise ValueError(f"{name!r} has no item {item!r}. {suggestion(item, items)}")
    choices = {IGNORE: IGNORE}
    if concept.time.rule == "count":
        choices |= {"": "yes", "yes": "yes", "no": "no"}
    elif concept.cuts:
        choices |= {"": NUMBER, NUMBER: NUMBER}
    elif concept.states == ("no", "yes"):
        choices[""] = "yes"
    if concept.scale and item:
        choices |= {f"{points:g}": f"{points:g}" for points in concept.scale.items[item]}
        written = written if pd.isna(number(written)) else f"{number(written):g}"
    elif not concept.scale and concept.time.rule != "count":
        choices |= {normalize_text(state): state for state in concept.states}
    if written not in choices:
        raise ValueError(
            f"{target!r} has no state {written!r}. Choose from: {listing(filter(None, choices))}."
        )
    return choices[written]
