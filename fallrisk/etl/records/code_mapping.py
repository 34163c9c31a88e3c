"""Applying a map to many records, by reading each distinct code and value once."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fallrisk.arrays import Bools, Ints
from fallrisk.compiled import compiled
from fallrisk.concept_maps import NOT_UNDERSTOOD, Miss, Reading, SourceMap, Statement
from fallrisk.errors import InputError
from fallrisk.etl.rows import RowDispositions
from fallrisk.tables import Notation, normalize_text

_FEW = 1024  # a hash table that starts small stays in the cache
UNIT_MISSES = (Miss.UNIT, Miss.UNSTATED_UNIT)

Refuse = Callable[[Bools, str], None]


class CodedValues(NamedTuple):
    """What each record says, apart from whom and when. Most sources leave `system` empty."""

    system: pd.Categorical
    code: pd.Categorical
    value: pd.Categorical
    negated: Bools
    unit: pd.Categorical | None = None
    notation: Notation = Notation.UNSHOWN  # of the column of values


class Codes(NamedTuple):
    """A part's distinct codes."""

    of_row: Ints  # a row without a code has -1
    systems: list[str]
    system: Ints  # as a position among those
    code: pd.Index
    kind: Ints  # see `SourceMap.kind`


class Values(NamedTuple):
    """A part's distinct values, each with its unit. The first is the empty one."""

    of_row: Ints
    text: list[str]
    unit: list[str]


class Mapped(NamedTuple):
    # The rows that speak of each concept or `tool.item`, and what they say.
    rows: dict[str, tuple[Ints, NDArray[Any]]]
    # Those that leave one open: as they are not understood, or say that nothing was assessed.
    unclear: dict[str, Ints]
    unanswered: dict[str, Ints]
    units: set[tuple[str, str]]  # see `Reading.units`
    unmapped: pd.DataFrame  # system, code, value, problem, records


def distinct_codes(coded: CodedValues, maps: Callable[[str], SourceMap]) -> Codes:
    system, code = coded.system, coded.code
    codes, of_row, systems = code.categories, code.codes, ["", *system.categories]
    its_system = np.zeros(len(codes), dtype=int)
    if len(systems) > 1:
        packed = (system.codes.astype(np.int64) + 1) * len(codes) + code.codes
        of_row, pairs = pd.arrays.IntegerArray(packed, code.codes < 0).factorize()
        its_system, its_code = np.divmod(pairs.to_numpy(int), max(len(codes), 1))
        codes = codes[its_code]
    kind = np.empty(len(codes), dtype=int)
    for n in np.unique(its_system):
        kind[its_system == n] = list(map(maps(systems[n]).kind, codes[its_system == n].tolist()))
    return Codes(of_row, systems, its_system, codes, kind)


def map_codes(
    coded: CodedValues,
    codes: Codes,
    maps: Callable[[str], SourceMap],
    dispositions: RowDispositions,
    refuse: Refuse | None,
    labels: Callable[[], pd.Categorical] | None = None,
) -> Mapped:
    """Rows that say nothing are set aside, and those whose lines conflict go to `refuse`."""

    def marked(positions: Ints) -> Bools:
        return np.bincount(positions, minlength=len(codes.of_row)) > 0

    dispositions.set_aside(codes.of_row < 0, "it has no code")
    is_unknown = np.append(codes.kind < 0, False).take(codes.of_row)
    counts = np.bincount(codes.of_row[dispositions.kept & is_unknown])
    unknown = np.flatnonzero(counts)
    unmapped = [_unmapped(codes, unknown, "", Miss.CODE, counts[unknown])]
    dispositions.set_aside(is_unknown, Miss.CODE)

    def read(system: int, code: str, statement: Statement, rows: Callable[[], Ints]) -> Reading:
        try:
            return maps(codes.systems[system]).interpret(code, statement)
        except InputError as conflict:
            if not refuse:
                raise
            if len(own := rows()):
                refuse(marked(own), str(conflict))
            return Reading()

    row, values = np.flatnonzero(dispositions.kept), with_units(coded)
    statement, readings = _read_distinct(coded, codes, values, row, read)
    # A ticked box is often exported as its own label, which then says no more than no value does.
    is_unread = _flags(reading.miss is Miss.VALUE and reading.doubts for reading in readings)
    unread = np.flatnonzero(is_unread[statement]) if is_unread.any() else row[:0]
    if len(echoes := unread[_repeats_its_name(coded, labels, row[unread])]):
        blank = values._replace(of_row=np.zeros_like(values.of_row))
        own, again = _read_distinct(coded, codes, blank, row[echoes], read)
        is_read = _flags(reading.said for reading in again)[own]
        statement[echoes[is_read]] = own[is_read] + len(readings)
        readings += again

    # Set aside the rows that say nothing, and list the values that a person should review.
    for miss in sorted(
        {reading.miss for reading in readings if reading.miss}, key=list(Miss).index
    ):
        is_missed = _flags(reading.miss is miss for reading in readings)
        is_silent = is_missed & _flags(not reading.said for reading in readings)
        dispositions.set_aside(marked(row[is_silent[statement]]), miss)
        if miss in NOT_UNDERSTOOD:
            unmapped.append(_to_review(codes, values, row[is_missed[statement]], miss))

    def doubting(*misses: Miss) -> dict[str, Ints]:
        if not any(reading.doubts for reading in readings):
            return {}
        own = [{t: 1.0 for t, miss in r.doubts.items() if miss in misses} for r in readings]
        found = _by_target(own, statement, row) if any(own) else {}
        return {target: rows for target, (rows, _) in found.items() if len(rows)}

    return Mapped(
        _by_target([reading.said for reading in readings], statement, row),
        doubting(*NOT_UNDERSTOOD),
        doubting(Miss.NO_ANSWER),
        {pair for reading in readings for pair in reading.units.items()},
        pd.concat(unmapped),
    )


def with_units(coded: CodedValues) -> Values:
    texts, of_row = ["", *coded.value.categories.tolist()], coded.value.codes.astype(np.int32) + 1
    if coded.unit is None or not len(coded.unit.categories):
        return Values(of_row, texts, [""] * len(texts))
    units = ["", *coded.unit.categories.tolist()]
    pair, pairs = pd.factorize(of_row.astype(np.int64) * len(units) + coded.unit.codes + 1)
    text, unit = np.divmod(np.append(0, pairs), len(units))
    return Values(pair + 1, [texts[n] for n in text], [units[n] for n in unit])


def _read_distinct(
    coded: CodedValues,
    codes: Codes,
    values: Values,
    row: Ints,
    read: Callable[[int, str, Statement, Callable[[], Ints]], Reading],
) -> tuple[Ints, list[Reading]]:
    """For each of these rows, the position of its reading among the distinct ones."""
    # One code of each kind is read in the place of the others.
    of_kind = codes.kind * len(codes.systems) + codes.system
    _, sample, kind = np.unique(of_kind, return_index=True, return_inverse=True)
    statement, count = kind.take(codes.of_row.take(row)), len(values.text)
    # Each distinct code, value and negation gets a number, so that the map reads it only once.
    keys = 2 * count * np.arange(len(sample))
    if count > 1 or coded.negated.any():
        packed = keys.take(statement) + values.of_row.take(row) * np.int32(2)
        statement, keys = pd.factorize(packed + coded.negated.take(row), size_hint=_FEW)
    samples = list(zip(codes.system[sample].tolist(), codes.code[sample].tolist(), strict=True))

    def rows_of(position: int) -> Ints:
        return row[np.flatnonzero(statement == position)]

    readings = []
    for n, key in enumerate(keys.tolist()):
        its_kind, value = divmod(key // 2, count)
        text = normalize_text(values.text[value])
        said = Statement(text, key % 2 > 0, values.unit[value], coded.notation)
        readings.append(read(*samples[its_kind], said, partial(rows_of, n)))
    return statement, readings


def _flags(truths: Iterable[object]) -> Bools:
    return np.array([bool(truth) for truth in truths], dtype=bool)


def _repeats_its_name(
    coded: CodedValues, labels: Callable[[], pd.Categorical] | None, row: Ints
) -> Bools:
    """Whether each row's value is its code or label, in words."""

    def words(cells: pd.Categorical) -> NDArray[Any]:
        of_row, distinct = pd.factorize(cells.codes[row])
        texts = ["" if n < 0 else normalize_text(cells.categories[n]) for n in distinct]
        return np.array([t if any(map(str.isalpha, t)) else "" for t in texts], object)[of_row]

    if not len(row):
        return np.zeros(0, dtype=bool)
    value = words(coded.value)
    repeats: Bools = value == words(coded.code)
    if labels:
        repeats |= value == words(labels())
    repeats &= value != ""
    return repeats


def _to_review(codes: Codes, values: Values, row: Ints, miss: Miss) -> pd.DataFrame:
    count = len(values.text)
    pairs = codes.of_row[row].astype(int) * count + values.of_row[row]
    pairs, records = np.unique(pairs, return_counts=True)
    units = values.unit if miss in UNIT_MISSES else [""] * count
    written = [f"{values.text[n]} {units[n]}".strip() for n in pairs % count]
    return _unmapped(codes, pairs // count, written, miss, records)


def _unmapped(
    codes: Codes, code: Ints, value: str | list[str], problem: Miss, records: Ints
) -> pd.DataFrame:
    said = {
        "system": pd.Index(codes.systems).take(codes.system[code]),
        "code": codes.code[code],
        "value": value,
    }
    return pd.DataFrame(said, dtype="str").assign(problem=str(problem), records=records)


def _by_target(
    readings: list[dict[str, float]], statement: Ints, row: Ints
) -> dict[str, tuple[Ints, NDArray[Any]]]:
    targets = {name: n for n, name in enumerate(dict.fromkeys(_chained(readings)))}
    target = np.array([targets[name] for name in _chained(readings)], dtype=int)
    amount = pd.to_numeric(
        [a for reading in readings for a in reading.values()], downcast="integer"
    )
    first = np.cumsum([0, *map(len, readings)])
    rows, entries, ends = _sorted_by_target(statement, row, first, target, len(targets))
    spans = zip(targets, [0, *ends], ends, strict=False)
    return {name: (rows[a:b].copy(), amount[entries[a:b]]) for name, a, b in spans}


def _chained(readings: list[dict[str, float]]) -> Iterable[str]:
    return (name for reading in readings for name in reading)


@compiled
def _sorted_by_target(
    statement: Ints, row: Ints, first: Ints, target: Ints, targets: int
) -> tuple[Ints, Ints, Ints]:
    """A counting sort. Statement s has the entries from first[s] up to first[s + 1]."""
    position = np.zeros(targets + 1, np.int64)
    for said in statement:
        for entry in range(first[said], first[said + 1]):
            position[target[entry] + 1] += 1
    position = np.cumsum(position)
    rows, entries = np.empty(position[-1], np.int32), np.empty(position[-1], np.int32)
    for n, said in enumerate(statement):
        for entry in range(first[said], first[said + 1]):
            rows[position[target[entry]]], entries[position[target[entry]]] = row[n], entry
            position[target[entry]] += 1
    return rows, entries, position[:-1]
