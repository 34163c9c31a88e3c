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
# An item is what a test is about: a code, a code with one of its values, or any record at all.
ANY_RECORD = 0


class Entries(NamedTuple):
    """The records that have a stay, a time and a code, whether or not the map reads them."""

    records: EventRows
    # row, stay, patient, time, known, mapped; `unproven`, which has no recording time of its own;
    # and the items `code` and `code_value`, which are the same if there is no value.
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
    code, code_value = items(coded.system[row], coded.code[row], coded.value[row])
    table = {name: getattr(timing, name)[row] for name in ("stay", "time", "known")}
    recorded = records.rows.times("recorded").end[row]
    table |= {"row": row, "patient": stays.patient.codes[table["stay"]]}
    table |= {"unproven": (recorded == NEVER) | (recorded == table["time"])}
    table |= {"code": code, "code_value": code_value, "mapped": records.rows.kept[row]}
    return Entries(records, pd.DataFrame(table, copy=False))


def items(
    system: pd.Categorical, code: pd.Categorical, value: pd.Categorical
) -> tuple[Hashes, Hashes]:
    """Numbers for each code, and for each code with its value, that are the same in every part."""
    of_code, of_value = row_hashes([_hashed(system), _hashed(code)]), _hashed(value)
    return of_code, np.where(of_value == 0, of_code, row_hashes([of_code, of_value]))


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
