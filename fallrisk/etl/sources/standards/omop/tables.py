"""The model's tables, wherever they are kept, as parts whose cells are text."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from fallrisk.errors import InputError
from fallrisk.etl.sources.request import Request, read_files
from fallrisk.etl.sources.standards.layout import text
from fallrisk.etl.sources.standards.view import NotExportedError, Origin
from fallrisk.tables import (
    Fault,
    ReadOptions,
    find_column,
    location,
    normalize_text,
    restating_faults,
)

if TYPE_CHECKING:
    import sqlalchemy as sa

_SUFFIXES = {".csv", ".tsv", ".txt", ".parquet", ".pq", ".xlsx"}
_OF_A_STAY = ("visit_occurrence", "person")
_WHOLE_NUMBERS = ("_id", "_of_birth")
_NEVER_TEXT = (*_WHOLE_NUMBERS, "_date", "_datetime", "_number")
# How R and the databases write an empty cell.
_NULLS = ("NA", "NULL", "null", r"\N")
_MIDNIGHT = r"(?i)[T ]+(0?0:00(:00([.,]0+)?)?|12:00(:00)? ?AM) ?(Z|UTC|[+-][\d:]+)?$"


def table_name(path: Path) -> str:
    return path.name.partition(".")[0].lower()


def has_table(origin: Origin, name: str) -> bool:
    if origin.export.path:
        return bool(_files(origin.path, name))
    from fallrisk.etl.sources import database

    with _connected(origin) as connection:
        return name in map(
            normalize_text, database.table_names(connection, origin.export.schema_name)
        )


def read(
    origin: Origin, name: str, request: Request, optional: Sequence[str] = ()
) -> Iterator[pd.DataFrame]:
    """The request's columns must be there. An optional one that is not reads as empty."""
    if not has_table(origin, name):
        raise NotExportedError(
            f"{origin.label}: the export has no table {name}. Add it, or check `export`."
        )
    columns = list(dict.fromkeys([*request.columns, *optional]))
    for part in _parts(origin, name, replace(request, columns=columns)):
        cells = {}
        for column in columns:
            if (found := find_column(part, column)) is None and column in request.columns:
                raise InputError(
                    f"{location(part)}: there is no column {column!r}. Export it, or check its "
                    "name."
                )
            cells[column] = "" if found is None else _tidy(text(part[found]), column)
        yield pd.DataFrame(cells, part.index, dtype="str")


def look_up(
    origin: Origin,
    name: str,
    key: str,
    ids: Collection[str],
    columns: Sequence[str],
    optional: Sequence[str] = (),
) -> pd.DataFrame:
    """The rows of these ids, indexed by them. The rest of a table, however long, is not kept."""
    request = Request([key, *columns], among={key: list(ids)})
    wanted = pd.Index(list(ids), dtype="str").unique()
    parts = read(origin, name, request, optional)
    with restating_faults(partial(_of_a_look_up, key, wanted)):
        found = pd.concat([part[wanted.get_indexer(pd.Index(part[key])) >= 0] for part in parts])
    return found.drop_duplicates().set_index(key)


def _of_a_look_up(key: str, wanted: pd.Index, fault: Fault) -> Fault:
    """A row that nobody looks for harms nobody. One that is looked for may serve many patients."""
    by_name = [cell for name, cell in fault.named.items() if normalize_text(name) == key]
    cells = _tidy(pd.Series(by_name or list(fault.loose), dtype="str").str.strip(), key)
    found = cells[cells.isin(wanted)].unique()
    if not len(found) and cells.str.isdecimal().any():
        return replace(fault, is_needed=False)
    if len(found) == 1 and key == "person_id":  # the visit is still read
        return Fault(fault.message, {key: found[0]}, is_kept=True)
    return Fault(fault.message, rows=fault.rows)


def when(origin: Origin, part: pd.DataFrame, field: str) -> pd.Series:
    """A field's `_datetime`, or else its `_date`. By convention, midnight may mean no time."""
    exact = part[f"{field}_datetime"]
    date = part[f"{field}_date"].str.replace(_MIDNIGHT, "", regex=True)
    if origin.export.midnights == "dates":
        exact = exact.mask(exact.str.count(_MIDNIGHT).gt(0) & (date != ""), "")
    return exact.where(exact != "", date)


def _tidy(cells: pd.Series, column: str) -> pd.Series:
    if column.endswith(_NEVER_TEXT):
        cells = cells.mask(cells.isin(_NULLS), "")
    if column.endswith(_WHOLE_NUMBERS):  # an empty cell makes some tools write the rest as decimals
        cells = cells.str.replace(r"[.,]0+$", "", regex=True)
    return cells


def _files(folder: Path, name: str) -> list[Path]:
    """A table is one file, or a folder of them."""

    def is_a_table(path: Path) -> bool:
        return path.name[0] not in "._" and bool(_SUFFIXES & set(map(str.lower, path.suffixes)))

    named = (path for path in folder.iterdir() if table_name(path) == name)
    found = sorted(path for path in named if path.is_dir() or is_a_table(path))
    if len(found) > 1:
        raise InputError(f"{found[0]} and {found[1].name} could both be the table. Keep one.")
    return sorted(filter(is_a_table, found[0].iterdir())) if found and found[0].is_dir() else found


def _parts(origin: Origin, name: str, request: Request) -> Iterator[pd.DataFrame]:
    if origin.export.path:
        for path in _files(origin.path, name):
            # The vocabularies are published with tabs and no quoting, and some names open a quote.
            quoted = not name.startswith("concept")
            options = ReadOptions(
                origin.encoding, quoted_tabs=quoted, keeps_damaged_rows=name in _OF_A_STAY
            )
            yield from read_files(path, request, options)
        return
    from fallrisk.etl.sources.database import read_database_table

    table = ".".join(filter(None, (origin.export.schema_name, name)))
    label, key = f"{origin.label}, table {table}", request.columns[0]
    with _connected(origin) as connection:
        # A request is filtered only if all of its columns are there.
        no_rows = Request([key], every_column=True, among={key: []})
        header = next(read_database_table(connection, table, no_rows, label))
        there = {c: c for c in request.columns if find_column(header, c) is not None}
        yield from read_database_table(connection, table, request.translated(there), label)


def _connected(origin: Origin) -> AbstractContextManager["sa.Connection"]:
    from fallrisk.etl.sources.connection import read_only_connection

    if not origin.database:
        raise InputError(f"{origin.label}: set `export.path` to a folder, or set `database`.")
    return read_only_connection(origin.database, origin.folder, origin.label)
