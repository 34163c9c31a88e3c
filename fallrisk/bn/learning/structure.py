"""What is to be learned: nodes, their states and their parents."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk.bn.cases.evidence import (
    NO_STATES,
    find_node,
    loosely,
    node_columns,
    observed_states,
    split_finding,
)
from fallrisk.bn.cases.inputs import Input, band_names, learn_cuts
from fallrisk.bn.model import Model
from fallrisk.bn.network import Network
from fallrisk.bn.notices import CaseNote
from fallrisk.errors import InputError, listing, suggestion
from fallrisk.notices import Notice
from fallrisk.tables import (
    Notation,
    as_numbers,
    as_text,
    find_column,
    location,
    normalize_text,
    number_in,
    shown,
)

_MOST_NUMBERED_STATES = 20
_LIKE_A_BLANK = "na", "n/a", "nan", "null", "#n/a", "?", "-", "."


class Structure(NamedTuple):
    states: Mapping[str, Sequence[str]]
    parents: Mapping[str, Sequence[str]]
    inputs: Mapping[str, Input] = {}


AnyStructure = Structure | Model | Network | pd.DataFrame


def as_structure(
    given: AnyStructure, cases: pd.DataFrame, priors: Sequence[Model], outcome: str | None
) -> Structure:
    """With a table of arcs, states come from the priors and the cases.

    Beside a logistic outcome, a column of many different numbers is put into bands.
    """
    if not isinstance(given, pd.DataFrame):
        return Structure(given.states, given.parents, given.inputs)
    parents = _parents(given)
    columns = node_columns(cases, parents)
    declared = {name: own for prior in reversed(priors) for name, own in prior.states.items()}
    inputs = {
        n: own for p in reversed(priors) for n, own in p.inputs.items() if own.cuts and n in parents
    }
    states: dict[str, tuple[str, ...]] = {}
    for node in parents:
        if node not in declared and node not in columns:
            raise InputError(
                f"{location(cases)}: there is no column {node!r}, which {location(given)} names. "
                + suggestion(node, map(str, cases.columns))
            )
        if outcome and node not in declared and (cuts := _cuts(cases[columns[node]])):
            inputs[node] = Input(cuts, measurement=node)
        if node in inputs:
            states[node] = band_names(inputs[node].cuts)
            continue
        known = () if declared.get(node, NO_STATES) == NO_STATES else declared[node]
        seen = observed_states(cases[columns[node]]) if node in columns else ()
        new = [state for state in seen if loosely(state) not in map(loosely, known)]
        states[node] = (*known, *new) or NO_STATES
    if outcome:
        # A few cases may well hold no event.
        name, event = split_finding(outcome)
        name = find_node(name, states)
        only = states[name][0] if len(states[name]) == 1 and states[name] != NO_STATES else None
        if only is not None and loosely(only) != loosely(event):
            states[name] += (event,)
    return Structure(states, parents, inputs)


def _cuts(cells: pd.Series) -> tuple[float, ...]:
    """None for words, or for numbers that are few enough to be the codes of states."""
    if cells.nunique() <= _MOST_NUMBERED_STATES:
        return ()
    if not pd.api.types.is_numeric_dtype(cells.dtype):
        text = as_text(cells).categories
        # Numbers in any notation count. Any like 1,234, and a few words, are then refused by row.
        sample = text[:: len(text) // 100 + 1]
        if np.isnan([number_in(cell, Notation.POINT) for cell in sample]).mean() > 0.5:
            return ()
    values = as_numbers(cells)
    # With too few cases for any band, one cut still lets the model take numbers that it never met.
    return learn_cuts(values) or (float(np.nanmedian(np.unique(values))),)


def node_names(given: AnyStructure) -> list[str]:
    return list(_parents(given) if isinstance(given, pd.DataFrame) else given.states)


def unconnected(structure: Structure, node: str) -> list[str]:
    """The nodes that no path of arcs, in either direction, joins to this one."""
    import networkx as nx  # slow to import

    arcs = nx.from_dict_of_lists({n: structure.parents.get(n, ()) for n in structure.states})
    joined = nx.node_connected_component(arcs, node)
    return [name for name in structure.states if name not in joined]


def spelling_notes(nodes: Collection[str], cases: pd.DataFrame) -> list[Notice]:
    """What may surprise in these nodes, whose states came from the cases."""
    notes = []
    for node, column in node_columns(cases, nodes).items():
        values = (text := as_text(cases[column])).categories
        # Among this many cases, a value that occurs once is likely a typing mistake.
        counts, many = text.value_counts(), len(text) > 500
        odd = [v for v in values if normalize_text(v) in _LIKE_A_BLANK or (many and counts[v] == 1)]
        if odd:
            notes.append(CaseNote.DOUBTFUL_STATES(node, states=list(map(shown, odd))))
        if len(alike := values[values.map(loosely).duplicated(keep=False)]):
            notes.append(CaseNote.JOINED_SPELLINGS(node, states=list(alike)))
    return notes


def _parents(arcs: pd.DataFrame) -> dict[str, list[str]]:
    """An arc given twice counts once, and a row with one name is a node without arcs."""
    found = [find_column(arcs, name) for name in ("parent", "child")]
    if None in found:
        raise InputError(
            f"{location(arcs)}: a table of arcs needs the columns `parent` and `child`. "
            f"It has: {listing(arcs.columns)}."
        )
    spelt: dict[str, str] = {}
    parents: dict[str, list[str]] = {}
    for arc in zip(*(as_text(arcs[column]) for column in found), strict=True):
        ends = [spelt.setdefault(normalize_text(end), end) for end in arc if isinstance(end, str)]
        for node in ends:
            parents.setdefault(node, [])
        if len(ends) == 2 and ends[0] not in parents[ends[1]]:
            parents[ends[1]].append(ends[0])
    return parents
