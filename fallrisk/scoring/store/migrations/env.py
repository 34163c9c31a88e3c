"""Alembic runs this file for each of its commands."""

from alembic import context

from fallrisk.scoring.store.schema import REVISION_TABLE

context.configure(context.config.attributes["connection"], version_table=REVISION_TABLE)
context.run_migrations()
