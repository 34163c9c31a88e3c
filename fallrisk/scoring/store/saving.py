"""Adding a run."""

import json
from datetime import UTC, datetime
from hashlib import sha256
from typing import cast

import sqlalchemy as sa

from fallrisk.scoring.run import Run, Saved
from fallrisk.scoring.store import schema
from fallrisk.scoring.store.frames import cells, plain, to_parquet
from fallrisk.scoring.store.schema import runs


def add(connection: sa.Connection, run: Run) -> Saved:
    """The caller is the only writer, so the latest version stays the latest."""
    parts = {
        table: cells(getattr(run, name), schema.contents(table))
        for name, table in schema.PARTS.items()
    }
    model, mapping = _digest(run.model), _digest(run.mapping)
    # Of the values and not of the Parquet, whose bytes change with the library's version.
    states = {name: plain(values) for name, values in run.inputs.items()}
    digest = _digest(json.dumps([model, mapping, parts[schema.scores], states], default=str))

    key = {"site": run.site, "time": run.time.tz_convert(UTC).to_pydatetime(), "kind": run.kind}
    latest = connection.execute(
        sa.select(runs).filter_by(**key).order_by(runs.c.version.desc()).limit(1)
    ).first()
    if latest and latest.digest == digest:
        return Saved(latest.id, is_new=False)

    _keep_once(connection, schema.models, model, run.model)
    _keep_once(connection, schema.mappings, mapping, run.mapping)
    heading = runs.insert().values(
        **key,
        zone=str(run.time.tz),
        version=latest.version + 1 if latest else 1,
        is_backfill=run.is_backfill,
        created=datetime.now(UTC).replace(microsecond=0),
        digest=digest,
        model=model,
        mapping=mapping,
        stays=len(run.scores),
        scored=int(run.scores["risk"].count()),
        alerts=int(run.scores["alert"].sum()),
        cautions=sum(map(bool, parts[schema.scores]["caution"])),
        notes=run.notes,
    )
    # Not by RETURNING, which the SQLite of many servers is too old for.
    (id,) = cast(tuple[int], connection.execute(heading).inserted_primary_key)
    connection.execute(schema.inputs.insert(), {"run": id, "parquet": to_parquet(run.inputs)})
    for table, columns in parts.items():
        lines = enumerate(zip(*columns.values(), strict=True), 1)
        if rows := [dict(zip(columns, row, strict=True), run=id, line=n) for n, row in lines]:
            connection.execute(table.insert(), rows)
    return Saved(id, is_new=True)


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()


def _keep_once(connection: sa.Connection, table: sa.Table, digest: str, text: str) -> None:
    if not connection.scalar(sa.select(table.c.digest).filter_by(digest=digest)):
        connection.execute(table.insert(), {"digest": digest, "text": text})
