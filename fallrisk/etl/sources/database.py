"""Rows streamed from a database, or from a query over files."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
import sqlalchemy as sa

from fallrisk.errors import InputError, suggestion
from fallrisk.etl.sources.connection import connected
from fallrisk.etl.sources.pushdown import conditions
from fallrisk.etl.sources.request import Request
from fallrisk.etl.sources.stray_bytes import (
    blank_stray_bytes,
    is_about_stray_bytes,
    tolerate_stray_bytes,
)
from fallrisk.tables import (
    Fault,
    Provenance,
    accounted_for,
    as_frame,
    as_text,
    find_column,
    normalize_text,
    read_table,
    restating_faults,
    spelling,
)

_ROWS_AT_ONCE, _BATCH_ROWS = 125, 5_000
_BATCHES_IN_A_PART = 100

Result = sa.CursorResult[*tuple[object, ...]]


def table_names(connection: sa.Connection, schema: str | None = None) -> list[str]:
    catalogue = sa.inspect(connection)
    return sorted({*catalogue.get_table_names(schema), *catalogue.get_view_names(schema)})


def read_database_table(
    connection: sa.Connection,
    name: str,
    request: Request,
    label: str,
    *,
    keeps_damaged_rows: bool = False,
) -> Iterator[pd.DataFrame]:
    """A table or view, as `name` or `schema.name`, in any letter case."""
    schema, _, table = name.rpartition(".")
    if not sa.inspect(connection).has_table(table, schema or None):
        names = table_names(connection, schema or None)
        if not (alike := [one for one in names if normalize_text(one) == normalize_text(table)]):
            raise InputError(f"{label}: the database has no such table. {suggestion(table, names)}")
        table = alike[0]
    columns = _column_names(connection, sa.table(table, schema=schema or None))
    rows = sa.table(table, *map(sa.column, columns), schema=schema or None)
    return _read(
        connection, partial(_selected, connection, rows, request), label, keeps_damaged_rows
    )


def read_database_query(
    connection: sa.Connection,
    query: str,
    request: Request,
    label: str,
    *,
    keeps_damaged_rows: bool = False,
) -> Iterator[pd.DataFrame]:
    """The query runs as it is written, or as a subquery if there is anything to filter."""
    if not (request.among or request.since or request.until):
        options = {"stream_results": True, "no_parameters": True}
        run = partial(connection.exec_driver_sql, query, execution_options=options)
        return _read(connection, run, label, keeps_damaged_rows)
    # A colon would start a parameter, and a last comment would swallow the closing bracket.
    text = sa.text(query.strip().removesuffix(";").replace(":", r"\:") + "\n")
    columns = _column_names(connection, text.columns().subquery("q"))
    rows = text.columns(*map(sa.column, columns)).subquery("q")
    return _read(
        connection, partial(_selected, connection, rows, request), label, keeps_damaged_rows
    )


def read_query_over_files(
    files: dict[str, Path], query: str, encoding: str, label: str
) -> Iterator[pd.DataFrame]:
    """Run a query in an in-memory SQLite database that holds each file as a table of text."""
    with connected(sa.make_url("sqlite://"), label) as connection:
        for name, path in files.items():
            # Only the query knows whose a row of one of its files is.
            with restating_faults(lambda fault: Fault(fault.message, rows=fault.rows)):
                table = read_table(path, encoding=encoding)
            text = {c: as_text(table[find_column(table, c)]) for c in table.columns if c}
            pd.DataFrame(text).to_sql(name, connection, index=False)
        yield from read_database_query(connection, query, Request(), label)


def _column_names(connection: sa.Connection, rows: sa.FromClause) -> list[str]:
    nothing = sa.select(sa.text("*")).select_from(rows).where(sa.false())
    return list(connection.execute(nothing).keys())


def _selected(connection: sa.Connection, rows: sa.FromClause, request: Request) -> Result:
    """The wanted rows and columns. If a column is not there, all are given, to choose from."""
    present = {normalize_text(name): name for name in rows.c.keys()}  # noqa: SIM118
    names = {
        name: present[normalize_text(name)]
        for name in request.columns
        if normalize_text(name) in present
    }
    query = sa.select(rows)
    if set(names) == set(request.columns):
        query = query.where(*conditions(connection, rows, request.translated(names)))
        if names and not request.every_column:
            query = query.with_only_columns(*(rows.c[n] for n in dict.fromkeys(names.values())))
    return connection.execute(query, execution_options={"stream_results": True})


def column_batches(result: Result) -> Iterator[list[list[object]]]:
    """Each column's cells, some thousands of rows at a time.

    Rows are taken so few at once that Python's cycle collector, which starts at 700 new
    containers, never runs. It would otherwise take longer than the reading.
    """
    partitions = result.partitions(_ROWS_AT_ONCE)
    while True:
        columns: list[list[object]] = [[] for _ in result.keys()]  # noqa: SIM118
        for rows in islice(partitions, _BATCH_ROWS // _ROWS_AT_ONCE):
            for column, cells in zip(columns, zip(*rows, strict=True), strict=True):
                column += cells
            del rows
        if not columns[0]:
            return
        yield columns


def _read(
    connection: sa.Connection, run: Callable[[], Result], label: str, keeps: bool
) -> Iterator[pd.DataFrame]:
    """After a stray byte, the query is run again, and goes on from the part that failed."""
    given = 0
    try:
        result = run()
        for part in _parts(list(result.keys()), column_batches(result), label):
            given += 1
            yield part
        return
    except sa.exc.OperationalError as error:
        if not is_about_stray_bytes(error):
            raise
    tolerate_stray_bytes(connection)
    result = run()
    names = list(result.keys())
    unread: dict[int, list[str]] = {}  # by position in the part that is being read

    def blanked() -> Iterator[list[list[object]]]:
        for n, columns in enumerate(column_batches(result)):
            before = n % _BATCHES_IN_A_PART * _BATCH_ROWS
            for row, column in blank_stray_bytes(columns):
                unread.setdefault(before + row, []).append(names[column])
            yield columns

    for part in islice(_parts(names, blanked(), label), given, None):
        yield accounted_for(part, unread, keeps=keeps)
        unread.clear()


def _parts(
    names: list[str], cells: Iterator[list[list[object]]], label: str
) -> Iterator[pd.DataFrame]:
    row = 1
    batches = (list(map(_array, columns)) for columns in cells)
    while (part := list(islice(batches, _BATCHES_IN_A_PART))) or row == 1:
        columns = list(zip(*part, strict=True)) or [()] * len(names)
        frame = as_frame(
            pa.table(list(map(_column, columns)), names), Provenance(label), first_row=row
        )
        yield frame
        row += len(frame) or 1


def _array(cells: Sequence[object]) -> pa.Array:
    """Of the cells' own type, or text if they have several, as SQLite allows."""
    with suppress(pa.ArrowException, OverflowError):
        array = pa.array(cells)
        if not isinstance(array.type, pa.BaseExtensionType) and not (
            pa.types.is_floating(array.type) or pa.types.is_binary(array.type)
        ):
            return array
    return _text(cells)


def _text(cells: Sequence[object]) -> pa.Array:
    return pa.array([None if cell is None else spelling(cell) for cell in cells], pa.string())


def _column(parts: Sequence[pa.Array]) -> pa.ChunkedArray:
    kinds = {part.type for part in parts} - {pa.null()}
    if len(kinds) != 1:
        return pa.chunked_array([_text(part.to_pylist()) for part in parts], pa.string())
    return pa.chunked_array([part.cast(*kinds) for part in parts])
