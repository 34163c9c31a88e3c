"""Map lines, from a site's map files and from the graph's standard codes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import pandas as pd

from fallrisk.concept_maps.cells import read_code, read_value
from fallrisk.concept_maps.graph import Concept, ConceptGraph
from fallrisk.concept_maps.patterns import CodePattern, ValuePattern
from fallrisk.concept_maps.systems import system_key
from fallrisk.errors import InputError, listing, suggestion
from fallrisk.tables import as_text, find_column, fold, place, read_table
from fallrisk.tables.cells import number

COLUMNS = ("source", "system", "code", "value", "concept", "state", "to_system", "to_code")
ACCEPT = "accept"
IGNORE, NUMBER, NEGATED = "ignore", "number", "negated"
MOST_LINES = 500_000


@dataclass(frozen=True)
class Line:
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
        return self.from_site, self.code.precision, bool(self.value.text), bool(self.source)


def read_lines(path: Path, graph: ConceptGraph, encoding: str = "utf-8") -> list[Line]:
    """A site's map file. All of its mistakes are reported together."""
    table = read_table(path, COLUMNS, encoding=encoding)
    found = {name: find_column(table, name) for name in (*COLUMNS, ACCEPT)}
    if found["code"] is None or (found["concept"] is None and found["to_code"] is None):
        raise InputError(
            f"{path}: a map needs the column `code`, and `concept` or `to_code`. "
            f"It has: {listing(table.columns)}."
        )
    for column in set(table.columns) - set(found.values()):
        # Notes are welcome, but a misspelt `value` column would widen every line without a sign.
        absent = [name for name in found if found[name] is None]
        if near := get_close_matches(fold(column), absent, cutoff=0.8):
            raise InputError(f"{path}: a map has no column {column!r}. Did you mean {near[0]!r}?")
    if found[ACCEPT] is None and all(find_column(table, name) for name in ("choice", "why")):
        raise InputError(
            f"{path}: these are suggestions, and without the column `{ACCEPT}` all of them would "
            "apply. Put the column back."
        )
    if len(table) > MOST_LINES:
        raise InputError(f"{path}: a map may have {MOST_LINES:,} lines. Use prefixes.")
    cells = pd.DataFrame(
        {name: "" if c is None else as_text(table[c]).astype(object) for name, c in found.items()},
        index=table.index,
    ).fillna("")
    lines, mistakes = [], []
    for row, *written, verdict in cells.itertuples(name=None):
        try:
            if found[ACCEPT] is None or _is_accepted(verdict, place(table, row)):
                lines.append(_line(written, graph, place(table, row), from_site=True))
        except InputError as mistake:
            mistakes.append(str(mistake))
    if mistakes:
        raise InputError("\n".join(mistakes[:20]))
    return lines


def _is_accepted(verdict: str, origin: str) -> bool:
    if fold(verdict) not in ("yes", "no", ""):
        raise InputError(f"{origin}: `{ACCEPT}` says {verdict!r}. Write yes or no, or nothing.")
    return fold(verdict) == "yes"


def starter_lines(graph: ConceptGraph) -> list[Line]:
    return [
        _line(written, graph, f"the {written[1]} code {written[2]} of {written[4]!r}", False)
        for written in _starter_rows(graph)
    ]


def starter_map(graph: ConceptGraph) -> pd.DataFrame:
    """The graph's standard codes, laid out like a site's map."""
    table = pd.DataFrame(_starter_rows(graph), columns=COLUMNS)
    return table[list(COLUMNS[1:6])].sort_values(["system", "code"], ignore_index=True)


def _starter_rows(graph: ConceptGraph) -> Iterator[list[str]]:
    for name, concept in graph.concepts.items():
        items = concept.scale.items if concept.scale else {}
        for system, by_meaning in concept.codes.items():
            for meaning, codes in by_meaning.items():
                item, _, points = meaning.partition("=")
                target, state = (f"{name}.{item}", points) if item in items else (name, meaning)
                for code, _, value in (code.partition("=") for code in codes):
                    yield ["", system, code, value, target, state or NUMBER, "", ""]


def _line(written: list[str], graph: ConceptGraph, origin: str, from_site: bool) -> Line:
    source, system, code, value, target, state, to_system, to_code = written
    system, to_system = system_key(system), system_key(to_system)
    target, state = fold(target), fold(state)
    try:
        codes, pattern = read_code(code, system), read_value(value)
        link = (to_system, read_code(to_code, to_system).text) if to_code else None
        if not code or not (source or system):
            raise ValueError("a line needs a `code`, and the `source` or `system` that it is from.")
        if (ends := codes.ends) and (len(ends[0]) != len(ends[1]) or ends[0] > ends[1]):
            raise ValueError(
                f"{code!r} is no range of codes. Give two prefixes of one length, the lower first."
            )
        if pattern.low > pattern.high:
            raise ValueError(f"the range {value!r} is empty. Put the lower number first.")
        if to_code or to_system:
            if target or not (to_code and to_system) or state not in ("", NEGATED):
                raise ValueError(
                    "a link needs `to_system` and `to_code`, no `concept`, and as `state` nothing "
                    f"or `{NEGATED}`."
                )
        elif target:
            state = _state(target, state, graph.concepts)
        elif state != IGNORE:
            raise ValueError(f"give a `concept`, a `to_code`, or the state `{IGNORE}`.")
    except ValueError as mistake:
        raise InputError(f"{origin}: {mistake}") from None
    return Line(
        source=fold(source),
        system=system,
        code=codes,
        value=pattern,
        concept=target,
        state=state,
        link=link,
        origin=origin,
        from_site=from_site,
        written=tuple(written),
    )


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
        choices |= {fold(state): state for state in concept.states}
    if written not in choices:
        raise ValueError(
            f"{target!r} has no state {written!r}. Choose from: {listing(filter(None, choices))}."
        )
    return choices[written]
