"""SQLite and a real PostgreSQL: the same windows as files, from fewer rows, with no write."""

import random
from datetime import datetime
from pathlib import Path
from uuid import UUID

import pandas as pd
import pytest
import sqlalchemy as sa
import yaml

from fallrisk.errors import InputError
from fallrisk.etl import build_windows, load_site
from fallrisk.etl.sources import connection, database
from fallrisk.etl.sources.request import Request
from tests.etl.hospitals import Maker, built, by_window
from tests.etl.test_origins import from_database, text_of


def moved_to(engine, folder, origin):
    site = yaml.safe_load((folder / "site.yaml").read_text()) | {"database": "${DB}"}
    sources = [*site["events"].values(), *site["falls"]["reports"].values()]
    for table in (site["stays"], site["transfers"], *sources):
        path = folder / table.pop("file")
        text_of(path).to_sql(path.stem, engine, index=False, if_exists="replace")
        query = f"SELECT * FROM {path.stem} WHERE ':a' LIKE '%' -- all of them;"
        table[origin] = path.stem.upper() if origin == "table" else query
    (folder / "site.yaml").write_text(yaml.safe_dump(site))
    return load_site(folder)


@pytest.mark.parametrize(("origin", "seed"), [("table", 2), ("query", 3), ("table", 4)])
def test_a_days_windows_are_those_of_the_whole_files(any_database, tmp_path, origin, seed):
    expected = built(Maker(random.Random(seed)).hospital(), tmp_path).table
    site = moved_to(any_database, tmp_path, origin)
    assert by_window(build_windows(site).table) == by_window(expected)
    for time in expected["time"].drop_duplicates().sample(3, random_state=0):
        day = build_windows(site, between=(int(time.timestamp()),) * 2).table
        assert by_window(day) == by_window(expected[expected["time"] == time])


def fetched(engine, kind, cells, **filters):
    """Which of these cells a database sends for a request."""
    table = sa.Table("t", sa.MetaData(), sa.Column("n", sa.Integer), sa.Column("Cell", kind))
    with engine.begin() as writing:
        table.create(writing)
        writing.execute(table.insert(), [{"n": n, "Cell": cell} for n, cell in enumerate(cells)])
    with connection.read_only_connection("${DB}", Path(), "test") as reading:
        request = Request(["n", "cell"], **{name: {"cell": what} for name, what in filters.items()})
        rows = pd.concat(database.read_database_table(reading, "t", request, "test"))
    return [cells[n] for n in sorted(rows["n"])]


NOON = int(pd.Timestamp("2015-08-15 12:00Z").timestamp())
TIMES = [datetime(2014, 1, 1), datetime(2015, 8, 15), datetime(2016, 1, 1)]
EMPTY = [None, datetime(1900, 1, 1), datetime(9999, 12, 31)]


@pytest.mark.parametrize(("bound", "left_out"), [("since", TIMES[0]), ("until", TIMES[2])])
def test_times_are_filtered_in_the_database(any_database, bound, left_out):
    found = fetched(any_database, sa.DateTime, TIMES + EMPTY, **{bound: NOON})
    assert found == [time for time in TIMES + EMPTY if time != left_out]


@pytest.mark.parametrize("bound", ["since", "until"])
def test_a_time_filter_loses_no_other_spelling(any_database, bound):
    days = (
        ["20/08/2015", "2/9/2015", "2015 09 01"] if bound == "since" else ["2015-8-1", "21/7/2015"]
    )
    cells = [*days, "15 Aug 2015", "2015/08/15", "20150815", "2015.8.15", "2015년 8월 15일", ""]
    assert fetched(any_database, sa.Text, cells, **{bound: NOON}) == cells


ONE, TWO = UUID(int=1), UUID(int=2)


@pytest.mark.parametrize(
    ("kind", "cells", "ids"),
    [
        (sa.BigInteger, [2**53 + 1, 2**53], [str(2**53 + 1), "x"]),
        (sa.Text, ["o'b%:a\\", "b"], ["o'b%:a\\", "'); DROP TABLE t; --"]),
        (sa.CHAR(4), ["a   ", "b   "], ["a"]),
        (sa.Text, ["7", "b"], [*map(str, range(40_000))]),
    ],
)
def test_ids_are_filtered_in_the_database(any_database, kind, cells, ids):
    assert fetched(any_database, kind, cells, among=ids) == cells[:1]


def test_uuids_are_filtered_too(postgres):
    assert fetched(postgres, sa.Uuid, [ONE, TWO], among=[str(ONE)]) == [ONE]


def test_ids_that_a_filter_would_miss_are_refused(any_database, build):
    notes = {"stay": ["s1", "s1 "], "code": "DIZZY", "value": "", "time": "2015-03-01 06:30"}
    pd.DataFrame(notes).to_sql("notes", any_database)
    with pytest.raises(InputError, match=r"row 2: the stay id has stray spaces.*TRIM"):
        build(from_database("${DB}", table="notes"))


def test_postgresqls_own_types(postgres, build):
    with postgres.begin() as writing:
        writing.exec_driver_sql(
            "CREATE SCHEMA ehr; CREATE TABLE ehr.notes "
            "(stay char(6), code text, value numeric, time timestamptz, recorded date);"
            "INSERT INTO ehr.notes VALUES ('s1', 'DIZZY', 0.0, '2015-03-01 21:30Z', NULL),"
            "('s1', 'DIZZY', 1.0, '2015-03-02 23:00Z', '2015-03-03')"
        )
    settings = from_database("${DB}", table="ehr.notes", columns={"recorded": "recorded"})
    assert build(settings)["dizziness"] == "- no - yes"


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM notes RETURNING *",
        "WITH gone AS (DELETE FROM notes RETURNING *) SELECT * FROM gone",
        "SELECT * FROM notes WHERE emptied()",
        "SELECT * FROM notes; COMMIT; DELETE FROM notes; COMMIT",
    ],
)
def test_a_server_is_never_written(postgres, build, query):
    with postgres.begin() as writing:
        writing.exec_driver_sql(
            "CREATE TABLE notes AS SELECT 's1' stay, 'X' code, 1 AS value, now() AS time;"
            "CREATE FUNCTION emptied() RETURNS bool LANGUAGE sql\n"
            "AS 'DELETE FROM notes; SELECT true'"
        )
    with pytest.raises(InputError, match="the database failed"):
        build(from_database("${DB}", query=query))
    assert len(pd.read_sql("notes", postgres)) == 1


def test_a_password_comes_from_the_environment_and_is_never_shown(postgres, build, monkeypatch):
    url = postgres.url.set(drivername="postgresql", password="X").render_as_string(False)
    settings = from_database(url.replace(":X@", ":${SECRET}@"), table="notes")
    with pytest.raises(InputError, match="variable SECRET is not set"):
        build(settings)
    monkeypatch.setenv("SECRET", "hunter2@:/#?%")
    with pytest.raises(InputError, match="authentication failed") as refusal:
        build(settings)
    assert "hunter2" not in str(refusal.value)
    monkeypatch.setenv("SECRET", postgres.url.password)
    with pytest.raises(InputError, match="no such table"):
        build(settings)
