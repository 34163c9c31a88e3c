import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from fallrisk.errors import StoreError
from fallrisk.scoring.store import Store, schema
from fallrisk.scoring.store.database import Database
from tests.scoring.store.runs import SITE, assert_same, made_run


def execute(engine, statement):
    with engine.begin() as connection:
        connection.exec_driver_sql(statement)


def assert_refused(store, words):
    for use in lambda: store.save([made_run(1)]), lambda: store.runs(SITE):
        with pytest.raises(StoreError, match=words):
            use()


def test_the_migrations_give_the_declared_schema(store, any_database):
    store.save([made_run()])
    with any_database.connect() as connection:
        context = MigrationContext.configure(
            connection, opts={"version_table": schema.REVISION_TABLE}
        )
        assert context.get_current_revision() == schema.REVISION
        assert compare_metadata(context, schema.metadata) == []
        for name, table in schema.metadata.tables.items():  # which Alembic does not compare
            keys = sa.inspect(connection).get_pk_constraint(name)["constrained_columns"]
            assert keys == table.primary_key.columns.keys()


def test_a_store_of_the_first_format_opens_whole(tmp_path):
    shutil.copy(Path(__file__).with_name("format-0001.db"), tmp_path / "old.db")
    store = Store("old.db", tmp_path)
    assert store.save([made_run(seed=1), made_run(1)]) == [(2, False), (4, True)]
    held = [made_run(), made_run(seed=1), made_run(3, kind="admission", is_backfill=True)]
    for id, run in enumerate(held, 1):
        assert_same(store.load(id), run)


def test_a_failed_first_write_leaves_no_table(store, any_database):
    with pytest.raises(StoreError) as failure:
        store.save([made_run(kind=None)])
    assert SITE not in str(failure.value)
    assert sa.inspect(any_database).get_table_names() == []


def test_a_current_store_needs_no_alembic(tmp_path):
    Store("scores.db", tmp_path).save([made_run()])
    code = f"""
import pathlib, sys
from fallrisk.scoring.store import Store
store = Store("scores.db", pathlib.Path({str(tmp_path)!r}))
store.save([store.load(1)])
assert "alembic" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_new_file_and_its_journal_are_private(tmp_path):
    with Database("점수 #1?%20.db", tmp_path).writing():
        modes = {path.name: path.stat().st_mode & 0o777 for path in tmp_path.iterdir()}
    assert modes == {"점수 #1?%20.db": 0o600, "점수 #1?%20.db-journal": 0o600}


def test_it_shares_a_database_with_another_user_of_alembic(store, any_database):
    execute(any_database, "CREATE TABLE alembic_version AS SELECT 'theirs' AS version_num")
    assert store.save([made_run()]) == [(1, True)]


@pytest.mark.parametrize("name", ["fallrisk_runs", "fallrisk_schema"])
def test_tables_of_others_are_left_alone(store, any_database, name):
    execute(any_database, f"CREATE TABLE {name} AS SELECT 1 AS theirs")
    assert_refused(store, f"something else under the names {name}")
    assert sa.inspect(any_database).get_table_names() == [name]


def test_a_newer_format_is_refused(store, any_database):
    store.save([made_run()])
    execute(any_database, "UPDATE fallrisk_schema SET version_num = '0999'")
    assert_refused(store, "format 0999.*Upgrade fallrisk")


def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    (path := tmp_path / "scores.csv").write_text(text := "stay,risk\n" * 100)
    assert_refused(Store("scores.csv", tmp_path), "not a database")
    assert path.read_text() == text


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("absent/scores.db", "No such file or directory"),
        (".", "unable to open"),
        ("${UNSET_STORE}", "UNSET_STORE is not set"),
        ("dbname=scores password=s3cret", "SQLite file or a postgresql"),
        ("mysql://me:s3cret@127.0.0.1:{port}/scores", "SQLite file or a postgresql"),
        ("postgresql+absent://me:s3cret@127.0.0.1:{port}/scores", "could not be opened"),
        ("postgresql://me:s3cret@127.0.0.1:{port}/scores", "refused"),
    ],
)
def test_a_wrong_address_is_explained_without_its_password(tmp_path, address, words):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = address.replace("{port}", str(deaf.getsockname()[1]))
        with pytest.raises(StoreError, match=words) as failure:
            Store(address, tmp_path).save([made_run()])
    assert "s3cret" not in str(failure.value)
    assert not list(tmp_path.iterdir())
