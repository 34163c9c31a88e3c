"""A flowsheet with a column for each item, as a record for each filled cell."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from fallrisk.errors import InputError, suggestion
from fallrisk.tables import (
    PART_ROWS,
    as_text,
    categorical,
    find_column,
    location,
    provenance,
    with_provenance,
)

ALL_OTHERS = "*"
WIDE_ROLES = {"code": "(item)", "value": "(entry)"}


def lengthened(
    frame: pd.DataFrame, items: Collection[str], others: Collection[str]
) -> Iterator[pd.DataFrame]:
    """The `other` columns, beside each item's name as the code and its cell as the value."""
    kept = [c for c in dict.fromkeys(find_column(frame, name) for name in others) if c is not None]
    columns = {name: _item_column(frame, name) for name in _names(frame, items, kept)}
    step = max(PART_ROWS // len(columns), 1)
    for start in range(0, max(len(frame), 1), step):
        part = frame.iloc[start : start + step]
        cells = union_categoricals([as_text(part[column]) for column in columns.values()])
        filled = cells.codes.reshape(len(columns), len(part)).T >= 0
        # A row with no entry stays, without a code, so that it is counted and can correct another.
        row, item = np.nonzero(np.column_stack([~filled.any(axis=1), filled]))
        value = cells.take(np.where(item > 0, (item - 1) * len(part) + row, -1), allow_fill=True)
        long = part[kept].iloc[row]
        long[WIDE_ROLES["code"]], long[WIDE_ROLES["value"]] = categorical(item - 1, columns), value
        # What the reader skipped is reported once, with the first part.
        skipped = {"empty_rows": 0} if start else {}
        yield with_provenance(long, provenance(frame), **skipped)


def _names(frame: pd.DataFrame, items: Collection[str], kept: Collection[object]) -> list[str]:
    if ALL_OTHERS not in items:
        return list(items)
    if not (names := [name for name in frame.columns if name and name not in kept]):
        raise InputError(f"{location(frame)}: no column is left to be an item. Check `wide`.")
    return names


def _item_column(frame: pd.DataFrame, name: str) -> object:
    if (found := find_column(frame, name)) is None:
        hint = suggestion(name, map(str, frame.columns))
        raise InputError(
            f"{location(frame)}: there is no column {name!r}, which `wide` names. {hint}"
        )
    return found
