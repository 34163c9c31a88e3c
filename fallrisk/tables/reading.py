"""CSV, Parquet and Excel files to DataFrames.

A frame's index is the row number that a spreadsheet would show, and names its `Provenance`.
"""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import union_categoricals

from fallrisk.arrays import Ints
from fallrisk.tables.cells import Provenance, categorical, provenance, with_provenance
from fallrisk.tables.formats import PARQUET, ReadOptions, explaining, is_plain, open_table
from fallrisk.tables.undecoded import accounted_for, blanked

PART_ROWS = 2**20
_PART_BYTES = 2**26


def read_table(
    path: Path, expected: Collection[str] = (), *, only: bool = False, encoding: str = "utf-8"
) -> pd.DataFrame:
    """A table less its empty rows, which its provenance counts.

    CSV and Excel cells are text; Parquet keeps its types. `expected` names columns by which to
    know the header. With `only`, other columns of a Parquet file are not read.
    """
    with explaining(path, encoding):
        schema, batches, row, skipped, commas = open_table(
            path, expected, ReadOptions(encoding, only=only)
        )
        frame = as_frame(pa.Table.from_batches(batches, schema), Provenance(str(path), commas), row)
    return _without_empty_rows(frame, path, skipped)


def read_parts(
    path: Path, expected: Collection[str], options: ReadOptions
) -> Iterator[pd.DataFrame]:
    """As `read_table`, in one or more parts of about `PART_ROWS` rows. Text may be categorical."""
    with explaining(path, options.encoding):
        options = options._replace(coded=_is_text)
        schema, batches, row, skipped, commas = open_table(path, expected, options)
        source = Provenance(str(path), commas)
        for part in _gathered(batches):
            table = pa.Table.from_batches(part, schema)
            try:
                frame = as_frame(table, source, row)
            except pa.ArrowException:
                table, unread = blanked(table)
                frame = as_frame(table, source, row)
                frame = accounted_for(frame, unread, keeps=options.keeps_damaged_rows)
            row += len(table)
            del table  # or a second copy would be held while the caller works
            yield _without_empty_rows(frame, path, skipped)


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string())


def _gathered(batches: Iterator[pa.RecordBatch]) -> Iterator[list[pa.RecordBatch]]:
    part: list[pa.RecordBatch] = []
    for batch in batches:
        if sum(map(len, part)) >= PART_ROWS or sum(one.nbytes for one in part) >= _PART_BYTES:
            yield part
            part = []
        part.append(batch)
    yield part


def _without_empty_rows(frame: pd.DataFrame, path: Path, skipped: Sequence[int]) -> pd.DataFrame:
    if path.suffix.lower() in PARQUET:
        return frame
    filled = np.zeros(len(frame), dtype=bool)
    for _, cells in frame.items():
        filled |= (cells.notna() & ~cells.str.isspace()).to_numpy()
        if filled.all():
            return frame
    empty = ~filled & ~frame.index.isin(skipped)
    return with_provenance(frame[filled], provenance(frame), empty_rows=int(empty.sum()))


def read_categories(
    path: Path, expected: Collection[str] = (), *, encoding: str = "utf-8"
) -> pd.DataFrame:
    """A table of categorical columns, about a byte a cell. A row of empty cells stays in."""
    with explaining(path, encoding):
        options = ReadOptions(encoding, coded=is_plain, blank_lines=False)
        schema, batches, first_row, _, commas = open_table(path, expected, options)
        parts: list[list[pd.Categorical]] = [[] for _ in schema]
        with ThreadPoolExecutor(1) as reader:  # the next batch is read while this one is packed
            coming = reader.submit(next, batches, None)
            while (batch := coming.result()) is not None:
                coming = reader.submit(next, batches, None)
                for column, cells in zip(parts, batch.columns, strict=True):
                    column.append(_categorical(cells))
    columns = {}
    for position in range(len(parts)):
        column, parts[position] = parts[position], []  # freed as we go, to hold one copy only
        columns[position] = _joined(column)
    pa.default_memory_pool().release_unused()
    frame = pd.DataFrame(columns, copy=False).set_axis(schema.names, axis=1)
    return _numbered(frame, Provenance(str(path), commas), first_row)


def _joined(parts: list[pd.Categorical]) -> pd.Categorical:
    return parts[0] if len(parts) == 1 else union_categoricals(parts or [pd.Categorical([])])


def _categorical(cells: pa.Array) -> pd.Categorical:
    if pa.types.is_float16(cells.type):
        cells = cells.cast(pa.float32())
    if pa.types.is_null(cells.type) or not is_plain(cells.type):
        cells = pa.array([None if v is None else str(v) for v in cells.to_pylist()], pa.string())
    encoded = cells.dictionary_encode()
    distinct = encoded.dictionary
    if pa.types.is_floating(distinct.type):  # NaN is a blank, and 0.0 the same as -0.0
        return pd.Categorical(cells.to_numpy(zero_copy_only=False))
    narrow = encoded.indices.cast(pa.int8() if len(distinct) < 127 else pa.int32(), safe=False)
    return categorical(_with_blanks_negative(narrow), pd.Index(distinct.to_pandas()))


def _with_blanks_negative(codes: pa.Array) -> Ints:
    """`fill_null(-1)`, which is a third of the cost of reading when blanks come at random."""
    if not codes.null_count:
        return np.asarray(codes)
    (present, values), part = codes.buffers(), slice(codes.offset, codes.offset + len(codes))
    filled = np.unpackbits(np.frombuffer(present, np.uint8), bitorder="little")[part].view(np.int8)
    numbers: Ints = np.frombuffer(values, codes.type.to_pandas_dtype())[part] | (filled - 1)
    return numbers


def as_frame(table: pa.Table, source: Provenance, first_row: int) -> pd.DataFrame:
    return _numbered(table.to_pandas(types_mapper=_exact_types), source, first_row)


def _exact_types(kind: pa.DataType) -> pd.ArrowDtype | None:
    # NumPy would turn long ids into floats beside a blank, and dates into midnights.
    return pd.ArrowDtype(kind) if pa.types.is_integer(kind) or pa.types.is_date(kind) else None


def _numbered(frame: pd.DataFrame, source: Provenance, first_row: int) -> pd.DataFrame:
    frame.index = pd.RangeIndex(first_row, first_row + len(frame), name=source)
    return frame
