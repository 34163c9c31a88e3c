"""Text in a Parquet file or a database that is not UTF-8, as is found only when it is used."""

import pandas as pd
import pyarrow as pa

from fallrisk.tables.cells import location, spelling
from fallrisk.tables.faults import Fault, skip_or_refuse


def blanked(table: pa.Table) -> tuple[pa.Table, dict[int, list[str]]]:
    """The table with a blank for each such cell, and those cells' columns by row position."""
    unread: dict[int, list[str]] = {}
    for position, column in enumerate(table.columns):
        try:
            column.validate(full=True)
        except pa.ArrowInvalid:
            name = table.column_names[position]
            raw = [_as_bytes(chunk) for chunk in column.chunks]
            cells = pa.chunked_array(raw).to_pylist()
            for row in (row for row, cell in enumerate(cells) if cell and not _is_text(cell)):
                unread.setdefault(row, []).append(name)
                cells[row] = None
            table = table.set_column(position, name, pa.array(cells, pa.string()))
    return table, unread


def accounted_for(
    frame: pd.DataFrame, unread: dict[int, list[str]], *, keeps: bool
) -> pd.DataFrame:
    """The frame once each of those rows has been told of, and less them unless it keeps them."""
    for row, columns in sorted(unread.items()):
        cells = frame.iloc[row].dropna()
        message = f"{location(frame, frame.index[row])}: the text is not UTF-8. Export it again."
        named = {str(name): spelling(cell) for name, cell in cells.items()}
        skip_or_refuse(Fault(message, named, unread=columns, is_kept=keeps))
    return frame if keeps else frame.drop(index=frame.index[list(unread)])


def _as_bytes(cells: pa.Array) -> pa.Array:
    plain = cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells
    return plain.cast(pa.large_binary())


def _is_text(cell: bytes) -> bool:
    try:
        cell.decode()
    except UnicodeDecodeError:
        return False
    return True
