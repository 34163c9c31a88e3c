"""The records that each source sent lately, with only what is needed to count them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fallrisk.arrays import ArrayTable, Bools, Floats, Ints
from fallrisk.concept_maps import Miss
from fallrisk.etl.records import EventRows, Feed, Part, SiteRecords


class Code(NamedTuple):
    """A code that comes in another unit is another code, since its numbers are not comparable."""

    system: str
    code: str
    unit: str


@dataclass(frozen=True, eq=False)
class Records(ArrayTable):
    stay: Ints
    known: Ints
    delay: Ints  # from when it happened until it was known
    code: Ints  # as a position in a list of codes
    number: Floats
    is_outside_stay: Bools
    is_answered: Bools  # whether it gave a finding, or else is of a code that the map lacks


class PartArrivals(NamedTuple):
    row: Ints
    records: Records
    codes: list[Code]
    is_unmapped: Bools


class Arrivals(NamedTuple):
    records: Records
    codes: list[Code]
    # For each code: whether the map lacks it, and the concepts and measurements that it has given.
    is_unmapped: Bools
    subjects: list[set[str]]


def arrivals_in(
    first: int, last: int, site_records: SiteRecords, events: EventRows
) -> PartArrivals:
    """Of one part of a source, the records that became known after `first` and by `last`."""
    timing, coded, stays = events.timing, events.coded, site_records.stays
    is_recent = (timing.known > first) & (timing.known <= last)
    row = np.flatnonzero(events.wanted & is_recent & (timing.stay >= 0) & (coded.code.codes >= 0))
    stay, time, known = timing.stay[row], timing.time[row], timing.known[row]
    code, codes = _distinct([coded.system[row], coded.code[row], events.rows.text("unit")[row]])
    texts = pd.Series(coded.value.categories, dtype="str").str.replace(",", ".")
    numbers = pd.to_numeric(texts, errors="coerce")
    sample = np.zeros(len(codes), dtype=int)
    sample[code] = row
    is_unmapped = np.array([events.rows.dispositions.reason(n) == Miss.CODE for n in sample], bool)
    records = Records(
        stay=stay,
        known=known,
        delay=known - time,
        code=code,
        number=np.append(numbers.to_numpy(float), np.nan)[coded.value.codes[row]],
        is_outside_stay=(time < stays.earliest[stay]) | (time > stays.discharged[stay]),
        is_answered=events.rows.kept[row] | is_unmapped[code],
    )
    return PartArrivals(row, records, codes, is_unmapped)


def _distinct(columns: Sequence[pd.Categorical]) -> tuple[Ints, list[Code]]:
    shape = [len(column.categories) + 1 for column in columns]
    positions = [column.codes.astype(int) + 1 for column in columns]
    code, keys = pd.factorize(np.ravel_multi_index(positions, shape))
    texts = (
        np.array(["", *column.categories.tolist()], dtype=object)[position].tolist()
        for column, position in zip(columns, np.unravel_index(keys, shape), strict=True)
    )
    return code.astype(np.int32), list(map(Code, *texts))


def arrivals_of(
    feeds: Sequence[Feed], parts: Mapping[str, Sequence[PartArrivals]], used: Collection[str]
) -> dict[str, Arrivals]:
    """By source. Only the concepts and measurements that are `used` count as a code's subjects."""
    return {f.name: _joined(f.parts, parts[f.name], set(used)) for f in feeds if f.name in parts}


def _joined(mapped: Sequence[Part], parts: Sequence[PartArrivals], used: set[str]) -> Arrivals:
    codes = sorted({code for part in parts for code in part.codes})
    place = {code: n for n, code in enumerate(codes)}
    is_unmapped, subjects = np.zeros(len(codes), dtype=bool), [set[str]() for _ in codes]
    columns: list[dict[str, Any]] = []
    for findings, part in zip(mapped, parts, strict=True):
        own = np.array([place[code] for code in part.codes], dtype=np.int32)
        is_unmapped[own] |= part.is_unmapped
        columns.append(vars(part.records) | {"code": own[part.records.code]})
        code_of_row = np.full(len(findings.dispositions.kept), len(codes))
        code_of_row[part.row] = columns[-1]["code"]
        for subject, rows in _rows_by_subject(findings, used):
            for code in np.flatnonzero(np.bincount(code_of_row[rows])[: len(codes)]):
                subjects[code].add(subject)
    whole: dict[str, Any] = {n: np.concatenate([part[n] for part in columns]) for n in columns[0]}
    records = Records(**whole)
    return Arrivals(records, codes, is_unmapped, subjects)


def _rows_by_subject(part: Part, used: set[str]) -> list[tuple[str, Ints]]:
    found = [(target.partition(".")[0], table.row) for target, table in part.findings.items()]
    found += [
        (measurement.name, one.observations.row[one.observations.measurement == n])
        for one in part.observed
        for n, measurement in enumerate(one.measurements)
        if measurement.name in used
    ]
    return [(subject, rows) for subject, rows in found if subject in used]
