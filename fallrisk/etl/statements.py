"""Applying a map to many records, by reading each distinct statement once."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fallrisk.arrays import Bools, Ints
from fallrisk.compiled import compiled
from fallrisk.concept_maps import Miss, SourceMap
from fallrisk.etl.account import Fates

_FEW = 1024  # a hash table that starts small stays in the cache
_TO_REVIEW = (Miss.VALUE, Miss.IMPLAUSIBLE)


class Statements(NamedTuple):
    """What each record says, apart from whom and when. Most sources leave `system` empty."""

    system: pd.Categorical
    code: pd.Categorical
    value: pd.Categorical
    negated: Bools


class Codes(NamedTuple):
    """A part's distinct codes."""

    of_row: Ints  # a row without a code has -1
    system: list[str]
    code: pd.Index
    # The code that the map reads in each one's place, or None if the map does not know it.
    stand_in: list[str | None]


class Mapped(NamedTuple):
    # The rows that speak of each concept or `tool.item`, and what they say.
    rows: dict[str, tuple[Ints, NDArray[Any]]]
    unmapped: pd.DataFrame  # system, code, value, problem, records


def distinct_codes(statements: Statements, maps: Callable[[str], SourceMap]) -> Codes:
    system, code = statements.system, statements.code
    codes, of_row = code.categories, code.codes
    systems = [""] * len(codes)
    if len(system.categories):
        packed = (system.codes.astype(np.int64) + 1) * len(codes) + code.codes
        of_row, pairs = pd.arrays.IntegerArray(packed, code.codes < 0).factorize()
        its_system, its_code = np.divmod(pairs.to_numpy(int), max(len(codes), 1))
        systems = np.array(["", *system.categories], dtype=object)[its_system].tolist()
        codes = codes[its_code]
    by_system = {name: maps(name).stand_in for name in set(systems)}
    stand_in = [by_system[s](code) for s, code in zip(systems, codes.tolist(), strict=True)]
    return Codes(of_row, systems, codes, stand_in)


def map_statements(
    statements: Statements, codes: Codes, maps: Callable[[str], SourceMap], fates: Fates
) -> Mapped:
    """Rows that say nothing of any concept are set aside."""
    values = ["", *statements.value.categories.tolist()]
    kinds: dict[tuple[str, str], int] = {}
    kind = [
        -1 if stand_in is None else kinds.setdefault((system, stand_in), len(kinds))
        for system, stand_in in zip(codes.system, codes.stand_in, strict=True)
    ]
    kind_of_row = np.array([*kind, -1])[codes.of_row]
    fates.set_aside(codes.of_row < 0, "it has no code")
    counts = np.bincount(codes.of_row[fates.kept & (kind_of_row < 0)])
    strangers = np.flatnonzero(counts)
    unmapped = [_unmapped(codes, strangers, "", Miss.CODE, counts[strangers])]
    fates.set_aside(kind_of_row < 0, Miss.CODE)

    row = np.flatnonzero(fates.kept)
    packed = kind_of_row * (2 * len(values))
    packed += statements.value.codes * np.int32(2) + statements.negated + 2
    statement, distinct = pd.factorize(packed[row], size_hint=_FEW)
    stand_ins, readings = list(kinds), []
    for key in distinct.tolist():
        its_kind, its_value = divmod(key // 2, len(values))
        system, code = stand_ins[its_kind]
        readings.append(maps(system).read(code, values[its_value], negated=bool(key % 2)))

    for miss in Miss:
        if any(is_missed := [reading is miss for reading in readings]):
            missed = row[np.array(is_missed)[statement]]
            fates.set_aside(np.bincount(missed, minlength=len(packed)) > 0, miss)
            if miss in _TO_REVIEW:
                its_code = codes.of_row[missed].astype(int)
                pairs = its_code * len(values) + statements.value.codes[missed] + 1
                pairs, counts = np.unique(pairs, return_counts=True)
                its_values = [values[n] for n in pairs % len(values)]
                unmapped.append(_unmapped(codes, pairs // len(values), its_values, miss, counts))
    said = [{} if isinstance(reading, Miss) else reading for reading in readings]
    return Mapped(_by_target(said, statement, row), pd.concat(unmapped))


def _unmapped(
    codes: Codes, code: Ints, value: str | list[str], problem: Miss, records: Ints
) -> pd.DataFrame:
    said = {
        "system": [codes.system[n] for n in code.tolist()],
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
