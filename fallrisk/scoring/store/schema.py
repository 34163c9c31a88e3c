"""The store's tables as they are now. A change here needs a migration, and the next REVISION."""

from typing import Any

import sqlalchemy as sa

from fallrisk.scoring.run import SCORE_TYPES

REVISION = "0001"
# Alembic's own table, renamed so that the store can share a database with another of its users.
REVISION_TABLE = "fallrisk_schema"
LATEST_SCORES = "fallrisk_latest_scores"

metadata = sa.MetaData()

_TYPES: dict[str, sa.types.TypeEngine[Any]] = {
    "str": sa.Text(),
    "time": sa.DateTime(timezone=True),
    "float64": sa.Double(),
    "int64": sa.BigInteger(),
    "bool": sa.Boolean(),
    "boolean": sa.Boolean(),
}


def _columns(**dtypes: str) -> list[sa.Column[Any]]:
    """Each remembers the type that it has in pandas."""
    return [
        sa.Column(
            name, _TYPES[dtype], nullable=dtype in ("float64", "boolean"), info={"dtype": dtype}
        )
        for name, dtype in dtypes.items()
    ]


def _texts(name: str) -> sa.Table:
    return sa.Table(
        name, metadata, sa.Column("digest", sa.Text, primary_key=True), *_columns(text="str")
    )


def _part(name: str, **dtypes: str) -> sa.Table:
    return sa.Table(
        name,
        metadata,
        sa.Column("run", sa.ForeignKey(runs.c.id), primary_key=True, info={"dtype": "int64"}),
        sa.Column("line", sa.Integer, primary_key=True),
        *_columns(**dtypes),
    )


models = _texts("fallrisk_models")
mappings = _texts("fallrisk_mappings")
runs = sa.Table(
    "fallrisk_runs",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, info={"dtype": "int64"}),
    *_columns(site="str", time="time", zone="str", kind="str", version="int64"),
    *_columns(is_backfill="bool", created="time", digest="str"),
    sa.Column("model", sa.ForeignKey(models.c.digest), nullable=False, info={"dtype": "str"}),
    sa.Column("mapping", sa.ForeignKey(mappings.c.digest), nullable=False, info={"dtype": "str"}),
    *_columns(stays="int64", scored="int64", alerts="int64", cautions="int64"),
    sa.Column("notes", sa.JSON, nullable=False),
    sa.UniqueConstraint("site", "time", "kind", "version", name="fallrisk_runs_version"),
)
# Parquet, since the columns are the model's own, and a row for each state would dwarf the rest.
inputs = sa.Table(
    "fallrisk_inputs",
    metadata,
    sa.Column("run", sa.ForeignKey(runs.c.id), primary_key=True),
    sa.Column("parquet", sa.LargeBinary, nullable=False),
)
scores = _part("fallrisk_scores", **SCORE_TYPES)
feeds = _part(
    "fallrisk_feeds", source="str", status="str", records="int64", expected="float64", detail="str"
)
codes = _part("fallrisk_codes", source="str", code="str", mapped="bool", records="int64")
account = _part("fallrisk_account", kind="str", source="str", fate="str", rows="int64")

# By the name of each in a Run.
PARTS = {"scores": scores, "feeds": feeds, "codes": codes, "account": account}


def contents(part: sa.Table) -> list[sa.Column[Any]]:
    return [column for column in part.columns if not column.primary_key]
