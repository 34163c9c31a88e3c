"""Transactions on a store. Writers take turns, and a reader sees one moment."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import sqlalchemy as sa

from fallrisk.errors import InputError, StoreError, listing
from fallrisk.etl.sources import cause, database_url
from fallrisk.scoring.store import schema

PATIENCE_SECONDS = 120
_LABEL = "The score store"
_POSTGRES_LOCK = int.from_bytes(b"fallrisk")


class Database:
    def __init__(self, address: str, folder: Path) -> None:
        try:
            url = database_url(address, folder, _LABEL)
        except InputError as error:
            raise StoreError(str(error)) from None
        # Others cannot all take back a half-made table. A "=" is of another kind of address.
        backend, path = url.get_backend_name(), Path(url.database or "")
        if backend not in ("sqlite", "postgresql") or (backend == "sqlite" and "=" in path.name):
            raise StoreError(f"{_LABEL} is a SQLite file or a postgresql:// URL. Check `store`.")
        self._file = path.resolve() if backend == "sqlite" else None
        if self._file:
            url = url.set(database=self._file.as_uri(), query={"mode": "rw", "uri": "true"})
            defaults = {"timeout": str(PATIENCE_SECONDS)}
        else:
            defaults = {"connect_timeout": "30", "client_encoding": "utf8"}
        with self._explained(url, "opened"):
            self._engine = sa.create_engine(
                url.set(query={**defaults, **url.query}), poolclass=sa.NullPool
            )

    @contextmanager
    def reading(self) -> Iterator[sa.Connection | None]:
        """None if there is no store yet."""
        with self._explained(self._engine.url, "read"):
            if self._file and not self._file.exists():
                yield None
                return
            with self._engine.connect() as connection:
                # A file is not opened read-only, as a reader clears up after a killed writer.
                snapshot = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"
                connection.exec_driver_sql("BEGIN" if self._file else snapshot)
                revision = _revision(connection)
                if revision not in (None, schema.REVISION):
                    raise StoreError(f"{_LABEL} is of an older format. Score once to upgrade it.")
                yield connection if revision else None

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """The only writer of a current store, until it commits on leaving."""
        with self._explained(self._engine.url, "written"):
            if self._file:
                with suppress(FileExistsError):  # SQLite gives its journal the same mode
                    self._file.touch(0o600, exist_ok=False)
            with self._engine.begin() as connection:
                for statement in self._taking_turn():
                    connection.exec_driver_sql(statement)
                if _revision(connection) != schema.REVISION:
                    from fallrisk.scoring.store.migrations import upgrade

                    upgrade(connection)
                yield connection

    def _taking_turn(self) -> list[str]:
        if self._file:
            return ["PRAGMA synchronous = EXTRA", "PRAGMA foreign_keys = ON", "BEGIN IMMEDIATE"]
        return [
            # Whatever the server's default, see what the last writer did during the wait.
            "SET TRANSACTION ISOLATION LEVEL READ COMMITTED",
            f"SET LOCAL lock_timeout = '{PATIENCE_SECONDS}s'",
            # A writer whose machine has vanished gives up its turn.
            f"SET LOCAL idle_in_transaction_session_timeout = '{PATIENCE_SECONDS // 2}s'",
            f"SELECT pg_advisory_xact_lock({_POSTGRES_LOCK})",
        ]

    @staticmethod
    @contextmanager
    def _explained(url: sa.URL, verb: str) -> Iterator[None]:
        try:
            yield
        except ImportError as error:
            raise StoreError(f"{_LABEL} lacks a library ({error}). Install it.") from None
        except (sa.exc.SQLAlchemyError, OSError) as error:
            # The path is not shown: a mistyped address would arrive as one, password and all.
            why = error.strerror if isinstance(error, OSError) else cause(error, url)
            raise StoreError(
                f"{_LABEL} could not be {verb}: {why}. Check `store`, its disk and its server, "
                "and run again: nothing is stored twice."
            ) from None


def _revision(connection: sa.Connection) -> str | None:
    """None for a database that holds nothing of ours."""
    inspector = sa.inspect(connection)
    names = {*inspector.get_table_names(), *inspector.get_view_names()}
    ours = {schema.REVISION_TABLE, schema.LATEST_SCORES, *schema.metadata.tables}
    if not (taken := ours & names):
        return None
    revision = ""
    if schema.REVISION_TABLE in taken:
        found = connection.exec_driver_sql(f"SELECT * FROM {schema.REVISION_TABLE}").mappings()
        revision = "".join(str(row.get("version_num")) for row in found)
    if not (revision.isdecimal() and len(revision) == len(schema.REVISION)):
        raise StoreError(
            f"{_LABEL}'s database holds something else under the names {listing(sorted(taken))}. "
            "Point `store` at another database."
        )
    if revision > schema.REVISION:
        raise StoreError(
            f"{_LABEL} is of format {revision}, and this fallrisk knows up to {schema.REVISION}. "
            "Upgrade fallrisk."
        )
    return revision
