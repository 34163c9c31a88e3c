"""Makes and upgrades a store. Imported only for that, as Alembic is slow to import."""

import sqlalchemy as sa
from alembic import command
from alembic.config import Config


def upgrade(connection: sa.Connection) -> None:
    """Within the caller's transaction, so that it happens whole or not at all."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "fallrisk.scoring.store:migrations")
    command.upgrade(config, "head")
