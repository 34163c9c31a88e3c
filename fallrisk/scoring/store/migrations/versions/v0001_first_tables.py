"""The first tables. Like every migration, this one never changes once it is released."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    for name in "fallrisk_models", "fallrisk_mappings":
        op.create_table(
            name, sa.Column("digest", sa.Text, primary_key=True), *_required(sa.Text, "text")
        )
    op.create_table(
        "fallrisk_runs",
        sa.Column("id", sa.Integer, primary_key=True),
        *_required(sa.Text, "site"),
        *_required(_TIME, "time"),
        *_required(sa.Text, "zone", "kind"),
        *_required(sa.BigInteger, "version"),
        *_required(sa.Boolean, "is_backfill"),
        *_required(_TIME, "created"),
        *_required(sa.Text, "digest"),
        sa.Column("model", sa.Text, sa.ForeignKey("fallrisk_models.digest"), nullable=False),
        sa.Column("mapping", sa.Text, sa.ForeignKey("fallrisk_mappings.digest"), nullable=False),
        *_required(sa.BigInteger, "stays", "scored", "alerts", "cautions"),
        *_required(sa.JSON, "notes"),
        sa.UniqueConstraint("site", "time", "kind", "version", name="fallrisk_runs_version"),
    )
    op.create_table("fallrisk_inputs", _run(), *_required(sa.LargeBinary, "parquet"))
    _create_part(
        "fallrisk_scores",
        *_required(sa.Text, "stay", "patient"),
        *_required(_TIME, "time", "end"),
        *_required(sa.Text, "ward"),
        *(sa.Column(name, sa.Double) for name in ("risk", "lower", "upper")),
        sa.Column("alert", sa.Boolean),
        *_required(sa.Text, "band"),
        sa.Column("change", sa.Double),
        *_required(sa.Text, "reasons", "assess_next", "precautions", "due"),
        *_required(sa.Text, "basis", "caution", "no_score"),
    )
    _create_part(
        "fallrisk_feeds",
        *_required(sa.Text, "source", "status"),
        *_required(sa.BigInteger, "records"),
        sa.Column("expected", sa.Double),
        *_required(sa.Text, "detail"),
    )
    _create_part(
        "fallrisk_codes",
        *_required(sa.Text, "source", "code"),
        *_required(sa.Boolean, "mapped"),
        *_required(sa.BigInteger, "records"),
    )
    _create_part(
        "fallrisk_account",
        *_required(sa.Text, "kind", "source", "fate"),
        *_required(sa.BigInteger, "rows"),
    )
    op.execute(
        """
        CREATE VIEW fallrisk_latest_scores AS
        SELECT r.site, r.kind, r.version, r.is_backfill, r.model, s.*
        FROM fallrisk_runs r JOIN fallrisk_scores s ON s.run = r.id
        WHERE NOT EXISTS (
            SELECT 1 FROM fallrisk_runs later
            WHERE later.site = r.site AND later.time = r.time AND later.kind = r.kind
                AND later.version > r.version
        )
        """
    )


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _run() -> sa.Column[int]:
    return sa.Column("run", sa.Integer, sa.ForeignKey("fallrisk_runs.id"), primary_key=True)


def _create_part(name: str, *columns: sa.Column[Any]) -> None:
    op.create_table(name, _run(), sa.Column("line", sa.Integer, primary_key=True), *columns)
