"""CSV, Parquet and Excel files, opened as batches of Arrow columns."""

import csv
import io
import zipfile
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import ParseError

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from fallrisk.errors import InputError
from fallrisk.tables.cells import DECIMAL_COMMA, normalize_text
from fallrisk.tables.files import require_file
from fallrisk.tables.header import SEARCHED_LINES, header_among_lines
from fallrisk.tables.workbook import read_sheet

PARQUET, EXCEL = (".parquet", ".pq"), (".xlsx", ".xlsm")
MOST_COLUMNS = 20_000
MOST_LINE_CHARACTERS = 2**20
_BATCH_ROWS = 2**18
_BATCH_BYTES = 2**24

Coded = Callable[[pa.DataType], bool]


MOST_BROKEN_ROWS = 20


class ReadOptions(NamedTuple):
    """How to read a file."""

    encoding: str = "utf-8"
    sheet: str | None = None
    # Parquet: whether to leave out the columns that are not expected, and the types to read as
    # dictionaries.
    only: bool = False
    coded: Coded = lambda _: False
    # CSV: whether an empty line is a row; whether cells between tabs may be quoted; and whether a
    # few rows with too many or too few cells are skipped.
    blank_lines: bool = True
    quoted_tabs: bool = True
    skips_broken_rows: bool = False


class Batches(NamedTuple):
    schema: pa.Schema
    batches: Iterator[pa.RecordBatch]
    first_row: int
    broken: Sequence[list[str]] = ()  # the cells of the rows skipped so far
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
    with io.TextIOWrapper(open_bytes(path), encoding=options.encoding) as text:
        lines = islice(iter(lambda: text.readline(MOST_LINE_CHARACTERS), ""), SEARCHED_LINES)
        top = [line.lstrip("\ufeff") for line in lines]
    header = header_among_lines(top, expected)
    schema = _text_schema(path, header.names)
    if len(top) == header.line < SEARCHED_LINES or (
        len(schema) > 1 and len(top) < SEARCHED_LINES and not "".join(top[header.line :]).strip()
    ):
        return Batches(schema, iter([]), header.line + 1)

    def on_uneven_row(row: pyarrow.csv.InvalidRow) -> str:
        if not row.text.strip(header.separator + " \t"):
            return "skip"
        if options.skips_broken_rows and len(broken) < MOST_BROKEN_ROWS and "\n" not in row.text:
            broken.append([cell.strip(' "') for cell in row.text.split(header.separator)])
            return "skip"
        uneven.append(row)
        return "error"

    def batches() -> Iterator[pa.RecordBatch]:
        positions, row = [str(position) for position in range(len(schema))], header.line + 1
        try:
            for batch in pyarrow.csv.open_csv(
                open_bytes(path),
                pyarrow.csv.ReadOptions(
                    skip_rows=header.line,
                    column_names=positions,
                    encoding=options.encoding,
                    block_size=_BATCH_BYTES,
                    use_threads=False,
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=header.separator,
                    quote_char='"' if options.quoted_tabs or header.separator != "\t" else False,
                    newlines_in_values=True,
                    # In a table of one column, an empty line is an empty cell.
                    ignore_empty_lines=not options.blank_lines and len(schema) > 1,
                    invalid_row_handler=on_uneven_row,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(positions, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            ):
                _refuse_swallowed_rows(path, batch, header.separator, row)
                row += len(batch)
                yield batch.rename_columns(schema.names)
        except pa.ArrowInvalid:
            if not uneven:
                raise
            raise InputError(
                f"{path}, row {uneven[0].number}: {uneven[0].actual_columns} cells, but the header "
                f"has {len(schema)}. Mend the row, and quote any cell with {header.separator!r}."
            ) from None

    uneven: list[pyarrow.csv.InvalidRow] = []
    broken: list[list[str]] = []
    commas = _has_decimal_commas(top[header.line :], header.separator)
    return Batches(schema, batches(), header.line + 1, broken, commas)


def _has_decimal_commas(lines: list[str], separator: str) -> bool:
    """Spreadsheets put semicolons between cells where the comma is taken for decimals."""
    rows = (next(csv.reader([line], delimiter=separator)) for line in lines)
    cells = (cell.strip() for row in rows for cell in row)
    return separator == ";" or any(map(DECIMAL_COMMA.fullmatch, cells))


def open_bytes(path: Path) -> pa.NativeFile:
    """A file's bytes, unpacked if its name ends in .gz, .bz2, .zst or .zip."""
    if path.suffix.lower() != ".zip":
        return pa.input_stream(path)
    with zipfile.ZipFile(path) as archive:
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX/" not in n]
        if len(names) != 1:
            raise InputError(f"{path}: it holds {len(names)} files. Unpack it, and name one.")
        return pa.PythonFile(archive.open(names[0]), mode="r")


def _refuse_swallowed_rows(path: Path, batch: pa.RecordBatch, separator: str, row: int) -> None:
    """A stray quotation mark makes one cell of all the rows up to the next, and Arrow allows it."""
    gaps = batch.num_columns - 1
    for cells in batch.columns:
        if gaps and b"\n" in cells.buffers()[2].to_pybytes():
            for position, cell in enumerate(cells.to_pylist()):
                inner = [line.count(separator) for line in (cell or "").splitlines()[1:3]]
                if inner == [gaps, gaps]:
                    raise InputError(
                        f"{path}, row {row + position}: a quotation mark is not closed, so the "
                        "rows below it read as one cell. Close it or remove it."
                    )


def _text_schema(path: Path, names: list[str]) -> pa.Schema:
    if not any(name.strip() for name in names):
        raise InputError(f"{path}: the file is empty. It needs a header row.")
    if len(names) > MOST_COLUMNS:
        raise InputError(f"{path}: a table may have at most {MOST_COLUMNS:,} columns.")
    return pa.schema([(name.strip(), pa.string()) for name in names])


@contextmanager
def explaining(path: Path, encoding: str, *, with_cause: bool = True) -> Iterator[None]:
    """Turn the libraries' failures into messages that name the file. A cause may quote a cell."""
    unreadable = (
        pa.ArrowException,
        OSError,
        csv.Error,
        zipfile.BadZipFile,
        ParseError,
        LookupError,
    )
    try:
        yield
    except (UnicodeError, *unreadable) as error:
        if isinstance(error, UnicodeError) or "invalid UTF8" in str(error):
            raise InputError(
                f"{path}: the text is not {encoding}. Save it as UTF-8, or set `encoding` "
                "(such as cp949, cp1252 or utf-16)."
            ) from None
        cause = f" ({error})" if with_cause else ""
        raise InputError(
            f"{path}: cannot be read as a table{cause}. Export it as CSV, Parquet or .xlsx."
        ) from None


def is_plain(kind: pa.DataType) -> bool:
    return not pa.types.is_nested(kind) and not isinstance(kind, pa.BaseExtensionType)
