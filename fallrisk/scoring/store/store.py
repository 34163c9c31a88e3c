"""Saving runs, and reading them back singly or over a range of times."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import sqlalchemy as sa

from fallrisk.errors import InputError
from fallrisk.scoring.run import Run, RunKind, Saved
from fallrisk.scoring.store import schema
from fallrisk.scoring.store.database import Database
from fallrisk.scoring.store.frames import fetched, from_parquet
from fallrisk.scoring.store.saving import add
from fallrisk.scoring.store.schema import runs

# An end of a range of prediction times: with a zone, and itself included. None leaves it open.
Bound = datetime | None


class Store:
    """`address` is a SQLite file, looked for in `folder`, or a URL. Only `save` makes a store.

    `scores`, `inputs`, `feeds` and `codes` take one run for each time: the first that a ward
    could have seen, or else the first backfill.
    """

    def __init__(self, address: str, folder: Path) -> None:
        self._database = Database(address, folder)

    def save(self, runs: Sequence[Run]) -> list[Saved]:
        """Each whole or not at all. One that repeats the latest of its time adds nothing."""
        saved = []
        for run in runs:  # a turn for each, so that a long backfill does not hold up the morning
            with self._database.writing() as connection:
                saved.append(add(connection, run))
        return saved

    def runs(self, site: str, first: Bound = None, last: Bound = None) -> pd.DataFrame:
        """Every version, by time, kind and version."""
        names = ["id", "time", "kind", "version", "is_backfill", "created", "model", "mapping"]
        names += ["stays", "scored", "alerts", "cautions"]
        query = sa.select(*(runs.c[name] for name in names)).where(*_within(site, first, last))
        with self._database.reading() as connection:
            ordered = query.order_by(runs.c.time, runs.c.kind, runs.c.version)
            return fetched(connection, ordered, _zone(connection, site))

    def load(self, id: int) -> Run:
        id = int(id)  # as taken from `runs`, it is NumPy's, which SQLite would match to nothing
        query = (
            sa.select(
                runs,
                schema.models.c.text.label("model_text"),
                schema.mappings.c.text.label("mapping_text"),
                schema.inputs.c.parquet,
            )
            .select_from(runs.join(schema.models).join(schema.mappings).join(schema.inputs))
            .where(runs.c.id == id)
        )
        with self._database.reading() as connection:
            if not (row := connection.execute(query).first() if connection else None):
                raise InputError(f"The score store has no run {id}.")
            parts = {
                name: fetched(
                    connection,
                    sa.select(*schema.contents(part)).filter_by(run=id).order_by(part.c.line),
                    row.zone,
                )
                for name, part in schema.PARTS.items()
            }
        return Run(
            site=row.site,
            time=pd.to_datetime(row.time, utc=True).tz_convert(row.zone).as_unit("s"),
            kind=row.kind,
            is_backfill=row.is_backfill,
            model=row.model_text,
            mapping=row.mapping_text,
            inputs=from_parquet(row.parquet).to_pandas(),
            notes=tuple(row.notes),
            **parts,
        )

    def scores(
        self, site: str, first: Bound = None, last: Bound = None, kind: RunKind = "scheduled"
    ) -> pd.DataFrame:
        return self._lines(schema.scores, runs.c.model, site, _shown(site, first, last, kind))

    def feeds(
        self, site: str, first: Bound = None, last: Bound = None, kind: RunKind = "scheduled"
    ) -> pd.DataFrame:
        return self._lines(schema.feeds, runs.c.time, site, _shown(site, first, last, kind))

    def codes(
        self, site: str, first: Bound = None, last: Bound = None, kind: RunKind = "scheduled"
    ) -> pd.DataFrame:
        return self._lines(schema.codes, runs.c.time, site, _shown(site, first, last, kind))

    def inputs(
        self, site: str, first: Bound = None, last: Bound = None, kind: RunKind = "scheduled"
    ) -> pd.DataFrame:
        """A concept is missing throughout the runs whose model did not have it."""
        shown = runs.c.id.in_(_shown(site, first, last, kind))
        with self._database.reading() as connection:
            query = sa.select(runs.c.id, runs.c.time).where(shown).order_by(runs.c.time)
            keys = fetched(connection, query, _zone(connection, site))
            files = query.join(schema.inputs).with_only_columns(schema.inputs.c.parquet)
            tables = list(map(from_parquet, connection.scalars(files))) if connection else []
        keys = keys.rename(columns={"id": "run"}).loc[keys.index.repeat(list(map(len, tables)))]
        filled = [table for table in tables if len(table)] or [_NO_INPUTS]
        states = pa.concat_tables(filled, promote_options="permissive").to_pandas()
        return pd.concat([keys.reset_index(drop=True), states], axis="columns")

    def _lines(
        self, part: sa.Table, of_run: sa.ColumnElement[Any], site: str, shown: sa.Select[Any]
    ) -> pd.DataFrame:
        query = (
            sa.select(part.c.run, of_run, *schema.contents(part))
            .join_from(runs, part)
            .where(runs.c.id.in_(shown))
            .order_by(runs.c.time, part.c.line)
        )
        with self._database.reading() as connection:
            return fetched(connection, query, _zone(connection, site))


_NO_INPUTS = pa.schema(
    {"stay": pa.large_string(), "tool_score": pa.float64(), "risk_before": pa.float64()}
).empty_table()


def _within(site: str, first: Bound, last: Bound) -> list[sa.ColumnElement[bool]]:
    conditions = [runs.c.site == site]
    if first is not None:
        conditions.append(runs.c.time >= _utc(first))
    if last is not None:
        conditions.append(runs.c.time <= _utc(last))
    return conditions


def _utc(moment: datetime) -> datetime:
    return pd.Timestamp(moment).tz_convert(UTC).to_pydatetime()


def _shown(site: str, first: Bound, last: Bound, kind: RunKind) -> sa.Select[Any]:
    place = sa.func.row_number().over(
        partition_by=runs.c.time, order_by=[runs.c.is_backfill, runs.c.version]
    )
    ranked = (
        sa.select(runs.c.id, place.label("place"))
        .where(*_within(site, first, last), runs.c.kind == kind)
        .subquery()
    )
    return sa.select(ranked.c.id).where(ranked.c.place == 1)


def _zone(connection: sa.Connection | None, site: str) -> str:
    """That of the site's latest run."""
    query = sa.select(runs.c.zone).filter_by(site=site).order_by(runs.c.time.desc()).limit(1)
    return (connection.scalar(query) if connection else None) or "UTC"
