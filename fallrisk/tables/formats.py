"""CSV, Parquet and Excel files, opened as batches of Arrow columns."""

import csv
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet

from fallrisk.confidential import PublicError
from fallrisk.errors import InputError
from fallrisk.tables.cells import DECIMAL_COMMA, normalize_text
from fallrisk.tables.damage import UNDECODED
from fallrisk.tables.delimited import DelimitedFile
from fallrisk.tables.files import require_file
from fallrisk.tables.header import SEARCHED_LINES, header_among_lines
from fallrisk.tables.streams import lines_of, not_in_encoding, open_text
from fallrisk.tables.workbook import read_sheet

PARQUET, EXCEL = (".parquet", ".pq"), (".xlsx", ".xlsm")
MOST_COLUMNS = 20_000
_BATCH_ROWS = 2**18

Coded = Callable[[pa.DataType], bool]


class ReadOptions(NamedTuple):
    """How to read a file."""

    encoding: str = "utf-8"
    sheet: str | None = None
    # Parquet: whether to leave out the columns that are not expected, and the types to read as
    # dictionaries.
    only: bool = False
    coded: Coded = lambda _: False
    # CSV: whether an empty line is a row; whether cells between tabs may be quoted; and whether a
    # damaged row that has all its cells is kept, with a blank for each that cannot be read.
    blank_lines: bool = True
    quoted_tabs: bool = True
    keeps_damaged_rows: bool = False


class Batches(NamedTuple):
    schema: pa.Schema
    batches: Iterator[pa.RecordBatch]
    first_row: int
    skipped: Sequence[int] = ()  # the damaged rows so far, which may read as empty
    decimal_commas: bool = False  # whether the file looks as if its writer uses them


def open_table(path: Path, expected: Collection[str], options: ReadOptions) -> Batches:
    require_file(path)
    if path.suffix.lower() in PARQUET:
        return _parquet(path, expected if options.only else None, options.coded)
    if path.suffix.lower() in EXCEL:
        return _excel(path, expected, options.sheet)
    if path.suffix.lower() in (".xls", ".ods"):
        raise InputError(f"{path}: this kind of workbook is not read. Save it as .xlsx or CSV.")
    return _csv(path, expected, options)


def _parquet(path: Path, only: Collection[str] | None, coded: Coded) -> Batches:
    stored = pyarrow.parquet.read_schema(path)
    encoded = [field.name for field in stored if coded(field.type)]
    file = pyarrow.parquet.ParquetFile(path, read_dictionary=encoded, pre_buffer=False)
    wanted = {normalize_text(name) for name in (stored.names if only is None else only)}
    fields = [field for field in file.schema_arrow if normalize_text(field.name) in wanted]
    schema = pa.schema(fields or list(file.schema_arrow))
    return Batches(schema, file.iter_batches(_BATCH_ROWS, columns=schema.names), 1)


def _excel(path: Path, expected: Collection[str], sheet: str | None) -> Batches:
    header, rows = read_sheet(path, expected, sheet)
    schema = _text_schema(path, header.names)
    columns = [pa.array([row[n] or None for row in rows], pa.string()) for n in range(len(schema))]
    return Batches(schema, iter([pa.record_batch(columns, schema)]), header.line + 1)


def _csv(path: Path, expected: Collection[str], options: ReadOptions) -> Batches:
    with open_text(path, options.encoding) as text:
        top = [line.lstrip("\ufeff") for line in islice(lines_of(text), SEARCHED_LINES)]
    header = header_among_lines(top, expected)
    if any(UNDECODED in name for name in header.names):
        raise PublicError(f"{path}: {not_in_encoding(options.encoding)}")
    schema = _text_schema(path, header.names)
    if len(top) == header.line < SEARCHED_LINES or (
        len(schema) > 1 and len(top) < SEARCHED_LINES and not "".join(top[header.line :]).strip()
    ):
        return Batches(schema, iter([]), header.line + 1)
    file = DelimitedFile(
        path,
        options.encoding,
        header,
        schema,
        is_quoted=options.quoted_tabs or header.separator != "\t",
        # In a table of one column, an empty line is an empty cell.
        skips_empty_lines=not options.blank_lines and len(schema) > 1,
        keeps_damaged_rows=options.keeps_damaged_rows,
    )
    commas = _has_decimal_commas(top[header.line :], header.separator)
    return Batches(schema, file.batches(), header.line + 1, file.damaged, commas)


def _has_decimal_commas(lines: list[str], separator: str) -> bool:
    """Spreadsheets put semicolons between cells where the comma is taken for decimals."""
    rows = (next(csv.reader([line], delimiter=separator)) for line in lines)
    cells = (cell.strip() for row in rows for cell in row)
    return separator == ";" or any(map(DECIMAL_COMMA.fullmatch, cells))


def _text_schema(path: Path, names: list[str]) -> pa.Schema:
    if not any(name.strip() for name in names):
        raise PublicError(f"{path}: the file is empty. It needs a header row.")
    if len(names) > MOST_COLUMNS:
        raise InputError(f"{path}: a table may have at most {MOST_COLUMNS:,} columns.")
    return pa.schema([(name.strip(), pa.string()) for name in names])


@contextmanager
def explaining(path: Path, encoding: str, *, with_cause: bool = True) -> Iterator[None]:
    """Turn the libraries' failures into messages that name the file. A cause may quote a cell."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # damaged bytes can make zipfile, zlib or openpyxl raise anything
        if isinstance(error, UnicodeError) or "invalid UTF8" in str(error):
            raise PublicError(f"{path}: {not_in_encoding(encoding)}") from None
        cause = f" ({error})" if with_cause else ""
        raise InputError(
            f"{path}: cannot be read as a table{cause}. Export it as CSV, Parquet or .xlsx."
        ) from None


def is_plain(kind: pa.DataType) -> bool:
    return not pa.types.is_nested(kind) and not isinstance(kind, pa.BaseExtensionType)
