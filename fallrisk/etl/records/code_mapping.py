"""Applying a map to many records, by reading each distinct code and value once."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fallrisk.arrays import Bools, Ints
from fallrisk.compiled import compiled
from fallrisk.concept_maps import Miss, SourceMap
from fallrisk.errors import InputError
from fallrisk.etl.rows import RowDispositions

_FEW = 1024  # a hash table that starts small stays in the cache
_TO_REVIEW = (Miss.VALUE, Miss.IMPLAUSIBLE)

Refuse = Callable[[Bools, str], None]


class CodedValues(NamedTuple):
    """What each record says, apart from whom and when. Most sources leave `system` empty."""

    system: pd.Categorical
    code: pd.Categorical
    value: pd.Categorical
    negated: Bools


class Codes(NamedTuple):
    """A part's distinct codes."""

    of_row: Ints  # a row without a code has -1
    systems: list[str]
    system: Ints  # as a position among those
    code: pd.Index
    kind: Ints  # see `SourceMap.kind`


class Mapped(NamedTuple):
    # The rows that speak of each concept or `tool.item`, and what they say.
    rows: dict[str, tuple[Ints, NDArray[Any]]]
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
) -> Mapped:
    """Rows that say nothing are set aside, and those whose lines conflict go to `refuse`."""

    def marked(positions: Ints) -> Bools:
        return np.bincount(positions, minlength=len(codes.of_row)) > 0

    values = ["", *coded.value.categories.tolist()]
    dispositions.set_aside(codes.of_row < 0, "it has no code")
    is_unknown = np.append(codes.kind < 0, False).take(codes.of_row)
    counts = np.bincount(codes.of_row[dispositions.kept & is_unknown])
    unknown = np.flatnonzero(counts)
    unmapped = [_unmapped(codes, unknown, "", Miss.CODE, counts[unknown])]
    dispositions.set_aside(is_unknown, Miss.CODE)

    row = np.flatnonzero(dispositions.kept)
    # One code of each kind is read in the place of the others.
    of_kind = codes.kind * len(codes.systems) + codes.system
    _, sample, kind = np.unique(of_kind, return_index=True, return_inverse=True)
    statement = kind.take(codes.of_row.take(row))
    # Each distinct code, value and negation gets a number, so that the map reads it only once.
    keys = 2 * len(values) * np.arange(len(sample))
    if len(values) > 1 or coded.negated.any():
        packed = keys.take(statement) + coded.value.codes.take(row) * np.int32(2)
        statement, keys = pd.factorize(packed + 2 + coded.negated.take(row), size_hint=_FEW)
    samples = list(zip(codes.system[sample].tolist(), codes.code[sample].tolist(), strict=True))
    readings: list[dict[str, float] | Miss] = []
    for n, key in enumerate(keys.tolist()):
        its_kind, its_value = divmod(key // 2, len(values))
        system, code = samples[its_kind]
        try:
            readings.append(maps(codes.systems[system]).read(code, values[its_value], key % 2 > 0))
        except InputError as conflict:
            if not refuse:
                raise
            if (rows := marked(row[statement == n])).any():
                refuse(rows, str(conflict))
            readings.append({})

    # Set aside the rows that say nothing, and list the values that a person should review.
    for miss in Miss:
        if any(is_missed := [reading is miss for reading in readings]):
            missed = row[np.array(is_missed)[statement]]
            dispositions.set_aside(marked(missed), miss)
            if miss in _TO_REVIEW:
                its_code = codes.of_row[missed].astype(int)
                pairs = its_code * len(values) + coded.value.codes[missed] + 1
                pairs, counts = np.unique(pairs, return_counts=True)
                its_values = [values[n] for n in pairs % len(values)]
                unmapped.append(_unmapped(codes, pairs // len(values), its_values, miss, counts))
    said = [{} if isinstance(reading, Miss) else reading for reading in readings]
    return Mapped(_by_target(said, statement, row), pd.concat(unmapped))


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
