"""DataFrames to CSV, Parquet and Excel files."""

from pathlib import Path

import pandas as pd

from fallrisk.errors import InputError
from fallrisk.tables.files import replacing
from fallrisk.tables.formats import PARQUET

MOST_EXCEL_ROWS = 2**20 - 1
# What a spreadsheet would run as a formula. A signed number is no formula.
_FORMULA = r"^(?![+-]\d+(?:\.\d+)?$)(?=\s*[=+\-@])"
# Excel refuses most of these, and a bare carriage return would start a new row of a CSV file.
_CONTROL = r"[\x00-\t\x0b-\x1f]"


def check_table_path(path: Path) -> None:
    """Refuse a name that no table can be written under, before any work is spent."""
    if not path.name.lower().endswith((*PARQUET, ".xlsx", ".csv", ".csv.gz", ".tsv")):
        raise InputError(f"{path}: end the name in .csv, .csv.gz, .tsv, .parquet or .xlsx.")


def write_table(table: pd.DataFrame, path: Path, *, private: bool = False) -> None:
    """Write atomically, in the format of the extension and without the index.

    A table with a column of stay or patient ids is private, whatever the caller asks.
    """
    check_table_path(path)
    suffix = path.suffix.lower()
    if suffix == ".xlsx" and len(table) > MOST_EXCEL_ROWS:
        raise InputError(f"{path}: a sheet holds {MOST_EXCEL_ROWS:,} rows. Use .csv or .parquet.")
    table = table.copy(deep=False)
    table.attrs = {}  # Parquet would store them, and a run's notes can name files
    with replacing(path, private=private or "stay" in table or "patient" in table) as scratch:
        if suffix in PARQUET:
            repeating = [name for name, kind in table.dtypes.items() if kind.kind != "f"]
            table.to_parquet(scratch, index=False, use_dictionary=repeating)
        elif suffix == ".xlsx":
            zoned = table.select_dtypes("datetimetz").columns  # Excel has no time zones
            plain = _guarded(table).astype(dict.fromkeys(zoned, "str"))
            plain.to_excel(scratch, index=False, engine="openpyxl")
        else:
            _guarded(table).to_csv(scratch, index=False, sep="\t" if suffix == ".tsv" else ",")


def _guarded(table: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run."""

    def guard(text: pd.Index) -> pd.Index:
        printable = text.astype("str").str.replace(_CONTROL, " ", regex=True)
        return printable.str.replace(_FORMULA, "'", regex=True)

    table = table.set_axis(guard(table.columns), axis=1)
    for position, kind in enumerate(table.dtypes):
        if isinstance(kind, pd.CategoricalDtype) or pd.api.types.is_string_dtype(kind):
            codes, distinct = pd.factorize(table.iloc[:, position])
            table.isetitem(position, guard(distinct).array.take(codes, allow_fill=True))
    return table
