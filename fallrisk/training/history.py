"""The stay's history, for a plain table of cases."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk.arrays import Floats, Ints
from fallrisk.bn.cases import encode, find_node, observed_states
from fallrisk.errors import InputError
from fallrisk.etl.rows import HISTORY_DAYS
from fallrisk.etl.windows import worst_lately
from fallrisk.tables import (
    as_numbers,
    as_text,
    as_times,
    categorical,
    find_column,
    is_among,
    location,
    required_column,
)
from fallrisk.training.notices import HistoryNote

SUFFIX = "_lately"


class CasesWithHistory(NamedTuple):
    cases: pd.DataFrame
    arcs: pd.DataFrame
    notes: list[str]


def add_history(
    cases: pd.DataFrame, arcs: pd.DataFrame, *, group: str, outcome: str | None = None
) -> CasesWithHistory:
    """Add `X_lately`: finding X's highest state in this row and the group's three rows before it.

    Rows go by a column named time, date or day, or else as they come. To prepare training cases,
    name the `outcome`: each of its parents that has blanks and changes within a group gets a
    column, between it and the outcome. For new cases, give the arcs that came back and no outcome.
    """
    stay = _groups(cases, group)
    order = np.lexsort((_times(cases), stay))
    if outcome:
        findings, arcs = _chosen(cases, arcs, outcome.partition("=")[0].strip(), stay)
    else:
        findings = _already_chosen(arcs)

    columns, notes = {}, []
    for name in findings:
        if find_column(cases, name + SUFFIX) is not None:
            raise InputError(
                f"{location(cases)}: it has a column {name + SUFFIX!r} already. Drop it."
            )
        codes, states = _ranked(cases, name)
        codes[order] = worst_lately(codes[order], stay[order], np.arange(len(cases)), HISTORY_DAYS)
        columns[name + SUFFIX] = categorical(codes, states)
        if states != ("no", "yes"):
            notes.append(HistoryNote.STATE_ORDER(name, states=states))
    if not findings:
        notes.append(HistoryNote.NOTHING_ADDED())
    return CasesWithHistory(cases.assign(**columns), arcs, list(map(str, notes)))


def _groups(cases: pd.DataFrame, group: str) -> Ints:
    codes: Ints = as_text(required_column(cases, group)).codes
    if (blank := codes < 0).any():
        raise InputError(
            f"{location(cases, cases.index[int(blank.argmax())])}: {group!r} is empty, so the row "
            "has no history. Fill it in."
        )
    return codes


def _times(cases: pd.DataFrame) -> Ints | Floats:
    """What puts a group's rows in order, so that no history holds a later finding."""
    named = (find_column(cases, name) for name in ("time", "date", "day"))
    if (column := next((found for found in named if found is not None), None)) is None:
        return np.arange(len(cases))
    cells = cases[column]
    if cells.dtype.kind == "M" and not cells.isna().any():
        return as_times(cells, "UTC").start
    if (blank := as_text(cells).codes < 0).any():
        where = location(cases, cases.index[int(blank.argmax())])
        raise InputError(f"{where}: {column!r} is empty, so the row has no place. Fill it in.")
    with suppress(InputError):
        return as_numbers(cells)
    return as_times(cells, "UTC").start


def _ranked(cases: pd.DataFrame, name: str) -> tuple[Ints, tuple[str, ...]]:
    """States go by number and then by alphabet, so any two tables rank them alike."""
    states = observed_states(required_column(cases, name))
    return encode(cases, {name: states})[:, :][0], states


def _chosen(
    cases: pd.DataFrame, arcs: pd.DataFrame, outcome: str, stay: Ints
) -> tuple[list[str], pd.DataFrame]:
    """A finding that is always recorded gains nothing from its past, and costs a weight."""
    parent, child = (required_column(arcs, end) for end in ("parent", "child"))
    outcome, findings = find_node(outcome, as_text(child).categories), []
    for name in as_text(parent[is_among(as_text(child), [outcome])]).dropna().unique():
        known = (codes := _ranked(cases, name)[0]) >= 0
        if not known.all() and (pd.Series(codes[known]).groupby(stay[known]).nunique() > 1).any():
            findings.append(name)
    pairs = [arc for name in findings for arc in ((name, name + SUFFIX), (name + SUFFIX, outcome))]
    added = pd.DataFrame(pairs, columns=[parent.name, child.name])
    return findings, pd.concat([arcs, added], ignore_index=True)


def _already_chosen(arcs: pd.DataFrame) -> list[str]:
    parents = as_text(required_column(arcs, "parent")).dropna().unique()
    if not (findings := [name.removesuffix(SUFFIX) for name in parents if name.endswith(SUFFIX)]):
        raise InputError(
            f"{location(arcs)}: no node ends in {SUFFIX}. For training cases, name the outcome. "
            "For new cases, give the arcs that were made with the training cases."
        )
    return findings
