"""Findings, from a table of cases or by name, as the state numbers that the engine takes."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence

import numpy as np
import pandas as pd

from fallrisk.arrays import Floats, Ints
from fallrisk.bn.cases.inputs import Input, bands, both
from fallrisk.bn.engine import BLANK, TableCodes
from fallrisk.bn.notices import CaseNote
from fallrisk.errors import InputError, listing, suggestion
from fallrisk.notices import Notice
from fallrisk.tables import (
    as_numbers,
    as_text,
    find_column,
    location,
    normalize_text,
    number,
    provenance,
    required_column,
    shown,
    spelling,
)

States = Mapping[str, Sequence[str]]
_UNKNOWN = -2
# Nothing says what an empty column's states are, so it gets one that stands for any.
NO_STATES = ("(any)",)
_LEADING_NUMBER = re.compile(r"[\s<>=≤≥(\[]*(-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?)")


def loosely(text: str) -> str:
    """What `Yes` shares with `yes`, `2.0` with `2` and `True` with `1`. `02` is not `2`."""
    text = normalize_text(text)
    if re.fullmatch(r"[+-]?\d+\.\d*", text):
        return text.rstrip("0").rstrip(".")
    return {"true": "1", "false": "0"}.get(text, text)


def _position(value: str, states: Sequence[str]) -> int:
    if value in states:
        return states.index(value)
    alike = [n for n, state in enumerate(states) if loosely(state) == loosely(value)]
    if len(alike) == 1:
        return alike[0]
    # Netica's way to give a state by position. A bare number is never taken as one.
    numbered = re.fullmatch(r"#(\d{1,4})", value)
    return int(numbered[1]) if numbered and int(numbered[1]) < len(states) else _UNKNOWN


def _no_such_state(node: str, value: object, states: Sequence[str]) -> str:
    return f"{node!r} has no state {shown(value)}. Its states are: {listing(states, 30)}."


def find_node(name: str, nodes: Collection[str]) -> str:
    if name in nodes:
        return name
    alike = [node for node in nodes if normalize_text(node) == normalize_text(name)]
    if len(alike) != 1:
        raise InputError(f"The network has no node {name!r}. {suggestion(name, nodes)}")
    return alike[0]


def find_state(node: str, value: object, states: States) -> int:
    if (position := _position(spelling(value), states[node])) == _UNKNOWN:
        raise InputError(_no_such_state(node, value, states[node]))
    return position


def split_finding(text: str) -> tuple[str, str]:
    node, _, state = text.partition("=")
    if not (node.strip() and state.strip()):
        raise InputError(f"Write {text!r} as NODE=STATE, such as fall=yes.")
    return node.strip(), state.strip()


def encode_findings(
    findings: Mapping[str, object], states: States, inputs: Mapping[str, Input] = {}
) -> Ints:
    """One case. A finding of None or NaN is a blank."""
    codes = dict.fromkeys(states, BLANK)
    blank_nodes = {own.blank_of: node for node, own in inputs.items() if own.blank_of}
    for name, value in findings.items():
        node = name if name in codes else find_node(name, states)
        if isinstance(value, str) and value in states[node]:
            codes[node] = states[node].index(value)
        elif not (pd.isna([value])[0] or value == ""):
            cuts = inputs[node].cuts if node in inputs else ()
            amount = number(spelling(value)) if cuts else np.nan
            codes[node] = (
                find_state(node, value, states) if np.isnan(amount) else bisect_right(cuts, amount)
            )
        if node in blank_nodes:
            codes[blank_nodes[node]] = int(codes[node] == BLANK)
    for node in (node for node, own in inputs.items() if own.pair and codes[node] == BLANK):
        codes[node] = int(both(*(np.array(codes[name]) for name in inputs[node].pair)))
    return np.fromiter(codes.values(), np.int16, len(codes))[:, np.newaxis]


def node_columns(cases: pd.DataFrame, nodes: Collection[str]) -> dict[str, Hashable]:
    """The column of each node that has one. A column with one node's exact name is no other's."""
    exact = set(cases.columns) & set(nodes) if cases.columns.is_unique else set()
    found = {node: node if node in exact else find_column(cases, node) for node in nodes}
    return {n: c for n, c in found.items() if c is not None and (c == n or c not in exact)}


def encode(
    cases: pd.DataFrame,
    states: States,
    inputs: Mapping[str, Input] = {},
    *,
    withheld: Collection[str] = (),
) -> TableCodes:
    """A row for each node and a column for each case. Withheld nodes are blank, and unread."""
    columns = node_columns(cases, states)
    if not columns and not node_columns(cases, withheld):
        raise InputError(
            f"{location(cases)}: no column is a node. The columns are {listing(cases.columns, 6)}; "
            f"the nodes are {listing(states, 6)}."
        )
    blank = np.full(len(cases), BLANK, dtype=np.int8), np.array([BLANK])
    read = {node: cases[column] for node, column in columns.items() if node not in withheld}
    encoded = {
        n: _encoded(cells, n, states[n], inputs.get(n, Input())) for n, cells in read.items()
    }
    for node, own in inputs.items():
        if own.blank_of in encoded and node not in withheld:
            cells, positions = encoded[own.blank_of]
            encoded[node] = cells, (positions == BLANK).astype(int)
    for node, own in inputs.items():
        if own.pair and encoded.keys() >= set(own.pair) and node not in withheld:
            one, other = (encoded[n][1].astype(np.int16)[encoded[n][0]] for n in own.pair)
            encoded[node] = both(one, other).astype(np.int8), np.array([0, 1, BLANK])
    return TableCodes([encoded.get(node, blank) for node in states], len(cases))


def _encoded(cells: pd.Series, node: str, states: Sequence[str], own: Input) -> tuple[Ints, Ints]:
    if isinstance(cells.dtype, pd.CategoricalDtype) and cells.cat.categories.tolist() == [*states]:
        return cells.cat.codes.to_numpy(), np.array([*range(len(states)), BLANK])
    if own.cuts and not (cells.dtype.kind == "O" and as_text(cells).categories.isin(states).all()):
        return bands(as_numbers(cells), own.cuts), np.array([*range(len(states)), BLANK])
    text = as_text(cells)
    positions = np.array([*(_position(value, states) for value in text.categories.tolist()), BLANK])
    if _UNKNOWN in positions and (unknown := (positions == _UNKNOWN)[text.codes]).any():
        first = int(unknown.argmax())
        raise InputError(
            f"{location(cells, cells.index[first])}: {_no_such_state(node, text[first], states)} "
            "Correct the cell, or leave it empty."
        )
    return text.codes, positions


def observed_states(cells: pd.Series) -> tuple[str, ...]:
    """A column's values in natural order, each under its commonest spelling."""
    text = as_text(cells)
    counts = np.bincount(text.codes[text.codes >= 0], minlength=len(text.categories))
    spellings = Counter({value: n for value, n in zip(text.categories, counts, strict=True) if n})
    chosen = {loosely(s): s for s in sorted(spellings, key=lambda s: (spellings[s], s))}

    def natural(state: str) -> tuple[float, bool, str]:
        number = _LEADING_NUMBER.match(state)
        return float(number[1]) if number else np.inf, "<" not in state, normalize_text(state)

    return tuple(sorted(chosen.values(), key=natural))


def is_ordered(states: Sequence[str]) -> bool:
    """Whether their order may mean something. That of words in alphabetical order does not."""
    words = [normalize_text(state) for state in states if not _LEADING_NUMBER.match(state)]
    return len(words) < len(states) or words != sorted(words)


def case_weights(cases: pd.DataFrame, column: str | None) -> Floats:
    """From the named column, or else Netica's `NumCases`, or else one each."""
    if column is None and "NumCases" not in cases.columns:
        return np.ones(len(cases))
    weights = as_numbers(cells := required_column(cases, column or "NumCases"))
    if (wrong := ~(np.isfinite(weights) & (weights >= 0))).any():
        raise InputError(
            f"{location(cases, cases.index[int(wrong.argmax())])}: the weight in {cells.name!r} is "
            "empty or negative. Give a number from 0 up."
        )
    return weights


def column_notes(
    cases: pd.DataFrame, nodes: Collection[str], inputs: Mapping[str, Input]
) -> list[Notice]:
    """What did not line up between a table and the nodes that were looked for in it."""
    present = node_columns(cases, nodes)
    absent = [n for n in nodes if n not in present and not inputs.get(n, Input()).is_derived]
    notes = [CaseNote.NO_COLUMN(nodes=absent)] if absent else []
    if empty := provenance(cases).empty_rows:
        notes.append(CaseNote.EMPTY_ROWS(count=empty))
    return notes
