"""The tables in folders, files and databases, each with its first rows."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TypeVar

import pandas as pd
import pyarrow as pa
import sqlalchemy as sa

from fallrisk.errors import InputError
from fallrisk.etl import sources
from fallrisk.etl.sources import Request
from fallrisk.onboarding.drafting.columns import Column
from fallrisk.progress import announce
from fallrisk.tables import (
    EXCEL,
    Provenance,
    ReadOptions,
    as_frame,
    explaining,
    matching_files,
    open_table,
    require_file,
)

SAMPLED_ROWS = 50_000
MOST_TABLES = 500
T = TypeVar("T")
_TABLE_FILE = re.compile(r"(?i)\.((csv|tsv)(\.(gz|bz2|zst))?|zip|parquet|pq|xls[xm]?)$")
_DATE = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d|\d[-/.]\d\d?[-/.]\d{4}|^(19|20)\d{6}")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@dataclass(eq=False)
class Sample:
    name: str
    # The settings that say where its rows are.
    origin: dict[str, str]
    columns: list[Column] = field(default_factory=list)
    rows: int = 0
    # Why it could not be read.
    fault: str = ""
    quote: Callable[[str], str] = _quoted

    def take(self, frame: pd.DataFrame) -> None:
        names = [str(name) for name in frame.columns]
        if re.search(r"\d{4}", names[0]) or any(map(_DATE.search, names)):
            raise InputError("its first row looks like a record. Give it a header row.")
        frame = frame.dropna(how="all")
        self.columns = [Column(n, frame.iloc[:, at]) for at, n in enumerate(names) if n]
        self.rows = len(frame)


def is_address(source: str) -> bool:
    return "://" in source or source.startswith("${")


def is_sqlite(path: Path) -> bool:
    return path.suffix.lower() in (".db", ".sqlite", ".sqlite3") and path.is_file()


def relative(path: Path, folder: Path) -> str:
    """A path as a site file in the folder writes it: in full, if they share only the root."""
    path, folder = path.resolve(), folder.resolve()
    are_near = set(path.parents[:-1]) & {folder, *folder.parents}
    return Path(os.path.relpath(path, folder) if are_near else path).as_posix()


def sample_source(source: str, folder: Path, encoding: str, schema: str | None) -> list[Sample]:
    """Paths in the samples' origins are relative to `folder`."""
    if is_address(source):
        return list(_database(source, folder, schema))
    paths = matching_files(path := Path(source).expanduser())
    if path.is_dir():
        inside = sorted(one for one in path.rglob("*") if one.is_file() and one.name[0] not in ".~")
        paths = [p for p in inside if _TABLE_FILE.search(p.name) or is_sqlite(p)]
    samples: list[Sample] = []
    for path, first in _limited(_series(paths), source):
        require_file(first)
        if is_sqlite(path):
            samples += _database(relative(first, folder), folder, None)
        else:
            samples += _file(first, relative(path, folder), encoding)
    return samples


def _limited(tables: list[T], label: str) -> list[T]:
    if len(tables) > MOST_TABLES:
        raise InputError(
            f"{label}: it has over {MOST_TABLES} tables. Name the files that matter, or a schema "
            "with views of the tables that do."
        )
    return tables


def _series(paths: list[Path]) -> list[tuple[Path, Path]]:
    """Files whose names differ only in a year or a part's number, as a pattern and its first."""
    alike = defaultdict(list)
    for path in paths:
        numbered = re.sub(r"(?<![^\W_])\d[\d_-]*(?=\.)|\d{4,}(?=\.)", "*", path.name)
        alike[path if is_sqlite(path) else path.with_name(numbered)].append(path)
    found = []
    for pattern, files in alike.items():
        is_series = len(files) > 1 and matching_files(pattern) == files
        found += [(pattern, files[0])] if is_series else [(file, file) for file in files]
    return found


def _file(path: Path, written: str, encoding: str) -> Iterator[Sample]:
    announce(f"Sampling {path.name}")
    stem = _TABLE_FILE.sub("", Path(written).name).strip("*_- ") or path.resolve().parent.name
    sheets = _sheets(path) if path.suffix.lower() in EXCEL else []
    for sheet in sheets if len(sheets) > 1 else [""]:
        sample = Sample(sheet or stem, {"file": written} | ({"sheet": sheet} if sheet else {}))
        try:
            with explaining(path, encoding, with_cause=False):
                names, batches, row, *_ = open_table(path, (), ReadOptions(encoding, sheet or None))
                first = [batch[:SAMPLED_ROWS] for batch in islice(batches, 1)]
                frame = as_frame(pa.Table.from_batches(first, names), Provenance(written), row)
            sample.take(frame)
        except InputError as error:
            sample.fault = str(error).replace(str(path), written)
        yield sample


def _sheets(path: Path) -> list[str]:
    import openpyxl

    with explaining(path, "utf-8"), closing(openpyxl.load_workbook(path, read_only=True)) as book:
        return [sheet.title for sheet in book.worksheets]


def tables_in(address: str, schema: str | None) -> tuple[list[str], sa.Dialect]:
    with sources.read_only_connection(address, Path(), _label(address)) as connected:
        return sources.table_names(connected, schema), connected.dialect


def _label(address: str) -> str:
    return "the database" if is_address(address) else address


def _database(address: str, folder: Path, schema: str | None) -> Iterator[Sample]:
    # The folder may not exist yet, and then no path leads through it.
    found = address if is_address(address) else str((folder / address).resolve())
    names, dialect = tables_in(found, schema)
    for name in _limited(names, _label(address)):
        announce(f"Sampling {name}")
        origin = {"database": address, "table": f"{schema}.{name}" if schema else name}
        sample = Sample(name, origin, quote=dialect.identifier_preparer.quote)
        first = sa.select(sa.text("*")).select_from(sa.table(name, schema=schema))
        query = first.limit(SAMPLED_ROWS).compile(
            dialect=dialect, compile_kwargs={"literal_binds": True}
        )
        try:
            # A connection for each, since a table that is refused ends its transaction.
            with sources.read_only_connection(found, folder, name) as connected:
                (frame,) = sources.read_database_query(connected, str(query), Request(), name)
            sample.take(frame)
        except InputError as error:
            sample.fault = str(error)
        yield sample
