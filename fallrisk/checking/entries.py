"""A part's records as plain columns, with a number in the place of each code and value."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fallrisk.arrays import Ints
from fallrisk.clocks import NEVER
from fallrisk.etl.records import EventRows, Stays

Hashes = NDArray[np.uint64]


class Entries(NamedTuple):
    """The records that have a stay, a time and a code, whether or not the map reads them."""

    records: EventRows
    # row, stay, patient, time, known, mapped; `unproven`, which has no recording time of its own;
    # the items `code` and `code_value`, which are the same if there is no value; and `code_number`
    # and `code_value_number`, which count this part's items from 0.
    table: pd.DataFrame

    def described(self, rows: Ints) -> pd.DataFrame:
        """The system, code, value and place of these rows."""
        coded = self.records.coded
        text = {name: getattr(coded, name)[rows] for name in ("system", "code", "value")}
        places = [self.records.rows.location(row) for row in rows.tolist()]
        return pd.DataFrame(text | {"place": places}).astype("str").fillna("")


def entries_of(stays: Stays, records: EventRows) -> Entries:
    coded, timing = records.coded, records.timing
    usable = records.wanted & (timing.stay >= 0) & (timing.time < NEVER)
    row = np.flatnonzero(usable & (coded.code.codes >= 0))
    chosen = slice(None) if len(row) == len(usable) else row  # which spares a copy of each column
    table = {name: getattr(timing, name)[chosen] for name in ("stay", "time", "known")}
    recorded = records.rows.times("recorded").end[chosen]
    table |= {"row": row, "patient": stays.patient.codes[table["stay"]]}
    table |= {"unproven": (recorded == NEVER) | (recorded == table["time"])}
    table |= {"mapped": records.rows.kept[chosen]}

    # Text is hashed once for each distinct code and value, and not for each row.
    key = np.zeros(len(row), dtype=np.int64)
    for text in coded.system, coded.code, coded.value:
        key = key * (len(text.categories) + 1) + text.codes[chosen] + 1
    number, distinct = pd.factorize(key, size_hint=1024)
    example = np.empty(len(distinct), dtype=int)
    example[number] = row
    source = records.rows.source.name
    texts = coded.system[example], coded.code[example], coded.value[example]
    code, code_value = items(source, *texts)
    table |= {"code": code[number], "code_number": pd.factorize(code)[0][number]}
    table |= {"code_value": code_value[number], "code_value_number": number}
    return Entries(records, pd.DataFrame(table, copy=False))


def items(
    source: str, system: pd.Categorical, code: pd.Categorical, value: pd.Categorical
) -> tuple[Hashes, Hashes]:
    """Numbers for each code, and for each code with its value, that are the same in every part.

    An item is what a test is about: a code, a code with one of its values, or a whole source.
    """
    of_code = row_hashes([_hashed(system), _hashed(code)]) + any_record(source)
    of_value = _hashed(value)
    return of_code, np.where(of_value == 0, of_code, row_hashes([of_code, of_value]))


def any_record(source: str) -> np.uint64:
    return np.uint64(pd.util.hash_array(np.array([source], dtype=object), categorize=False)[0])


def row_hashes(columns: Iterable[NDArray[np.generic]]) -> Hashes:
    """One hash for each row of these columns."""
    table = pd.DataFrame(dict(enumerate(columns)), copy=False)
    return np.asarray(pd.util.hash_pandas_object(table, index=False), np.uint64)


def by_item(table: pd.DataFrame) -> pd.DataFrame:
    """Each entry under its code, and again under its code and value if it has one."""
    valued = table[table["code_value"] != table["code"]]
    both = [table.assign(item=table["code"]), valued.assign(item=valued["code_value"])]
    return pd.concat(both, ignore_index=True)


def _hashed(text: pd.Categorical) -> Hashes:
    """Empty text is 0."""
    hashes = pd.util.hash_array(text.categories.to_numpy(object), categorize=False)
    hashes[text.categories == ""] = 0
    of_row: Hashes = np.append(hashes, np.uint64(0))[text.codes]
    return of_row
