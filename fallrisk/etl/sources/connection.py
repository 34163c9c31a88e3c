"""Connections to the databases that a user names. No failure shows a password."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from fallrisk.errors import InputError
from fallrisk.etl.sources.fields import expanded

_HAVE_READ_ONLY_TRANSACTIONS = ("postgresql", "mysql", "mariadb", "oracle")


def database_url(written: str, folder: Path, label: str) -> sa.URL:
    """A plain path is a SQLite file, which is looked for in `folder`."""
    text = expanded(written, label)
    try:
        url = sa.make_url(text) if "://" in text else sa.URL.create("sqlite", database=text)
    except (sa.exc.ArgumentError, ValueError):
        raise InputError(f"{label}: the database is neither a file nor a SQLAlchemy URL.") from None
    if "@" in (url.host or ""):  # the rest of the password, which a driver would print
        raise InputError(f"{label}: in the password of the database's URL, write each @ as %40.")
    if url.drivername in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite":
        return url.set(database=str(folder / Path(url.database or "").expanduser()))
    return url


@contextmanager
def read_only_connection(written: str, folder: Path, label: str) -> Iterator[sa.Connection]:
    """A connection that commits nothing, and cannot write where the database can forbid it."""
    url = database_url(written, folder, label)
    if url.get_backend_name() == "sqlite":
        # Not shown: a connection string in another form would arrive here, password and all.
        if not (path := Path(url.database or "")).is_file():
            raise InputError(
                f"{label}: `database` names no file, and is not a server's URL. Check it."
            )
        url = url.set(database=path.resolve().as_uri(), query={"mode": "ro", "uri": "true"})
    with connected(url, label) as connection:
        if url.get_backend_name() in _HAVE_READ_ONLY_TRANSACTIONS:
            connection.exec_driver_sql("SET TRANSACTION READ ONLY")
        yield connection


@contextmanager
def connected(url: sa.URL, label: str) -> Iterator[sa.Connection]:
    try:
        with sa.create_engine(url, poolclass=sa.NullPool).connect() as connection:
            yield connection
    except ImportError as error:
        raise InputError(f"{label}: its driver is missing ({error}). Install it.") from None
    except sa.exc.SQLAlchemyError as error:
        raise InputError(
            f"{label}: the database failed: {cause(error, url)}. Check URL and query."
        ) from None


def cause(error: sa.exc.SQLAlchemyError, url: sa.URL) -> str:
    """The driver's own words, less the statement, the cells that it quotes, and secrets."""
    text = str(getattr(error, "orig", error)).partition("\n")[0]
    text = text.partition(" with text ")[0].partition(': "')[0]
    secrets = [url.password, *(v for k, v in url.query.items() if "pass" in k or "odbc" in k)]
    for secret in filter(None, secrets):
        text = text.replace(str(secret), "***")
    return text
