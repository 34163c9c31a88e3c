"""Columns and cells as the text or numbers that their writer meant."""

import re
import unicodedata
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from fallrisk.arrays import Bools, Floats, Ints
from fallrisk.errors import InputError, suggestion

# The apostrophe that `write_table` puts before text that a spreadsheet would run.
_GUARD = r"^' *([=+\-@])"
_PADDING = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\0\u200b\ufeff"
_UNTIDY = f"^$|^[{_PADDING}']|[{_PADDING}]$"
DECIMAL_COMMA = re.compile(r"[+-]?(\d+,(\d{1,2}|\d{4,})|0,\d{3})")
_THOUSANDS_OR_DECIMAL = re.compile(r"[+-]?[1-9]\d{0,2}[,.]\d{3}")


class CellError(InputError):
    """Some cells of a column cannot be read. The message is about the first."""

    def __init__(self, message: str, rows: Bools) -> None:
        super().__init__(message)
        self.rows = rows


def normalize_text(text: str) -> str:
    """Text without the differences that typing makes: letter case, spacing, width, form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


@dataclass(frozen=True, eq=False)
class Provenance(str):
    """The file that a table was read from. It is the name of the index, which numbers the rows.

    Whatever keeps the row numbers therefore keeps their file. It is text, the file's name, so that
    pandas can print and store it.
    """

    name: str
    decimal_commas: bool = False  # whether the file's writer seems to use them
    empty_rows: int = 0  # that the reader skipped

    def __new__(cls, name: str, *_: object, **__: object) -> Self:
        return super().__new__(cls, name)


def provenance(table: pd.DataFrame | pd.Series) -> Provenance:
    found = (table.index.names[-1], table.attrs.get("source"))
    return next((one for one in found if isinstance(one, Provenance)), Provenance("the table"))


def for_a_caller(table: pd.DataFrame) -> pd.DataFrame:
    """With its provenance in `attrs`, since a caller's own code would show the index's name."""
    plain = table.rename_axis(None)
    plain.attrs = {"source": provenance(table)}
    return plain


def with_provenance(table: pd.DataFrame, source: Provenance, **changes: Any) -> pd.DataFrame:
    return table.rename_axis([*table.index.names[:-1], replace(source, **changes)])


def location(table: pd.DataFrame | pd.Series, row: Hashable | None = None) -> str:
    """Where a table came from, and optionally a row of it, to start a message with."""
    if isinstance(row, tuple):  # rows from several files are labelled by file and number
        return f"{row[0]}, row {row[1]}"
    source = provenance(table).name
    # In a caller's own table, other labels than row numbers may identify patients.
    numbered = source != "the table" or isinstance(table.index, pd.RangeIndex)
    return f"{source}, row {row}" if numbered and isinstance(row, int | np.integer) else source


def shown(cell: object) -> str:
    """A cell for a message. One with many digits may identify a patient, so they are hidden."""
    text = str(cell)[:40]
    masked, digits = re.subn(r"\d", "#", text)
    return repr(masked if digits > 4 else text)


def find_column(table: pd.DataFrame, name: str) -> Hashable | None:
    """The column of this name, whatever its letter case or spacing."""
    found = [column for column in table.columns if column == name]
    found = found or [
        column for column in table.columns if normalize_text(str(column)) == normalize_text(name)
    ]
    if len(found) > 1:
        raise InputError(f"{location(table)}: {len(found)} columns are named {name!r}. Keep one.")
    return found[0] if found else None


def categorical(codes: Ints, categories: Iterable[Any]) -> pd.Categorical:
    """Cells from their positions among the categories, with -1 for an empty one."""
    names = (
        categories if isinstance(categories, pd.Index) else pd.Index(list(categories), dtype="str")
    )
    return pd.Categorical.from_codes(codes, names, validate=False)


def as_text(column: pd.Series) -> pd.Categorical:
    """Cells as stripped text, with empty ones missing. `NA` and `None` are text like any other."""
    if isinstance(cells := column.array, pd.Categorical):
        codes, distinct = cells.codes, cells.categories
    else:
        codes, distinct = pd.factorize(column)
    if pd.api.types.is_integer_dtype(distinct.dtype):
        return categorical(codes, pd.Index(pa.array(distinct).cast(pa.string()).to_pandas()))
    if not isinstance(distinct.dtype, pd.StringDtype):
        distinct = pd.Index([spelling(value) for value in distinct.to_numpy()], dtype="str")
    elif isinstance(cells, pd.Categorical) and not distinct.str.contains(_UNTIDY).any():
        return cells
    text = distinct.str.strip(_PADDING).str.replace(_GUARD, r"\1", regex=True)
    merged, categories = pd.factorize(text.where(text != ""))
    if len(categories) < len(distinct):
        codes = np.append(merged, -1).astype(codes.dtype)[codes]
    return categorical(codes, categories)


def spelling(value: object) -> str:
    """A typed cell as text. Whole numbers lose the `.0` that blanks force on their column."""
    if isinstance(value, str):
        return value
    if isinstance(value, float | np.floating | Decimal) and float(value).is_integer():
        return str(int(value))
    return str(value)


def number(text: str) -> float:
    """The finite number that text spells, with a decimal point or comma, or else NaN."""
    try:
        value = float(text.replace(",", ".") if DECIMAL_COMMA.fullmatch(text) else text)
    except ValueError:
        return np.nan
    return value if np.isfinite(value) and "_" not in text else np.nan


def as_numbers(column: pd.Series) -> Floats:
    """Cells as numbers, with NaN for empty ones. Any other cell is an error."""
    if pd.api.types.is_numeric_dtype(column.dtype):
        return column.to_numpy(dtype=float, na_value=np.nan)
    text = as_text(column)
    distinct = np.array([*map(number, text.categories), np.nan])
    if _points_may_group(text.categories, provenance(column).decimal_commas):
        distinct[:-1][text.categories.str.fullmatch(_THOUSANDS_OR_DECIMAL.pattern)] = np.nan
    values: Floats = distinct[text.codes]
    unreadable = np.flatnonzero(np.isnan(values) & (text.codes >= 0))
    if len(unreadable):
        cell = str(text[unreadable[0]])
        fault = "is not a number. Write it like 1234.5, or leave the cell empty"
        if _THOUSANDS_OR_DECIMAL.fullmatch(cell):
            fault = "could be thousands or a decimal. Write it like 1234, or like 1.2340"
        raise CellError(
            f"{location(column, column.index[unreadable[0]])}: {shown(cell)} in column "
            f"{column.name!r} {fault}.",
            np.isnan(values) & (text.codes >= 0),
        )
    return values


def _points_may_group(cells: pd.Index, in_a_file_of_decimal_commas: bool) -> bool:
    """Whether `2.370` could be 2370 in this column. A cell such as `0.125` shows that it is not."""
    if cells.str.fullmatch(DECIMAL_COMMA.pattern).any():
        return True
    return in_a_file_of_decimal_commas and all(
        _THOUSANDS_OR_DECIMAL.fullmatch(cell) for cell in cells if "." in cell
    )


def absent_from(present: Iterable[str], names: Iterable[str]) -> list[str]:
    """The names in a setting that match nothing in the records, as a misspelt one would."""
    folded = {"", *map(normalize_text, present)}
    return [name for name in names if normalize_text(name) not in folded]


def is_among(text: pd.Categorical, values: Iterable[str]) -> Bools:
    """Which cells are one of the values, whatever the letter case. An empty cell is `""`."""
    wanted = {normalize_text(value) for value in values}
    among: Bools = np.array([normalize_text(one) in wanted for one in (*text.categories, "")])[
        text.codes
    ]
    return among


def required_column(cases: pd.DataFrame, name: str) -> pd.Series:
    if (found := find_column(cases, name)) is None:
        hint = suggestion(name, map(str, cases.columns))
        raise InputError(f"{location(cases)}: there is no column {name!r}. {hint}")
    return cases[found]
