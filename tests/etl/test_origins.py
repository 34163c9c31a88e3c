"""The same records give the same windows, wherever they are kept."""

import random
import sqlite3
from contextlib import closing
from datetime import date, datetime

import pandas as pd
import pytest
import yaml

from fallrisk.errors import InputError
from fallrisk.etl import build_windows, load_site
from tests.etl.hospitals import Maker, built, by_window
from tests.etl.naive import span


def text_of(path):
    return pd.read_csv(path, dtype="str", keep_default_na=False, na_values=[""])


def typed(cell):
    """Numbers, dates and local times as Excel holds them."""
    if pd.isna(cell) or cell in ("0", "1", "3"):
        return None if pd.isna(cell) else int(cell)
    if len(cell) not in (10, 19) or not cell[:4].isdigit():
        return cell
    return (date if len(cell) == 10 else datetime).fromisoformat(cell)


def in_database(path, **origin):
    with closing(sqlite3.connect(path.parent / "my records #1?.db")) as database:
        text_of(path).to_sql(path.stem, database, index=False)
    return {"database": "my records #1?.db"} | origin


def in_file(path, suffix, write):
    write(text_of(path), path.with_suffix(suffix))
    return {"file": path.with_suffix(suffix).name}


def in_parts(path):
    table = text_of(path)
    table[::2].to_csv(path.with_suffix(".part1.csv.gz"), index=False, sep=";")
    table.iloc[1::2, ::-1].rename(columns=str.upper).to_parquet(path.with_suffix(".part2.parquet"))
    return {"file": f"{path.stem}.part*"}


ORIGINS = {
    "parquet": lambda path: in_file(path, ".parquet", pd.DataFrame.to_parquet),
    "excel": lambda path: in_file(path, ".xlsx", lambda t, to: t.map(typed).to_excel(to)),
    "parts": in_parts,
    "table": lambda path: in_database(path, table=f"main.{path.stem}"),
    "query": lambda path: in_database(path, query=f"SELECT * FROM {path.stem} WHERE ':a' LIKE '%'"),
    "query over files": lambda path: {"query": "SELECT * FROM t", "files": {"t": path.name}},
}


@pytest.mark.parametrize("origin", ORIGINS)
def test_every_origin_gives_the_windows_of_csv(tmp_path, origin):
    maker = Maker(random.Random(2))
    maker.zone, maker.first_day = "America/Edmonton", date(2018, 11, 2)
    expected = built(maker.hospital(), tmp_path)
    assert expected.table["falls"].sum() > 0

    site = yaml.safe_load((tmp_path / "site.yaml").read_text())
    sources = [*site["events"].values(), *site["falls"]["reports"].values()]
    for table in (site["stays"], site["transfers"], *sources):
        table |= ORIGINS[origin](tmp_path / table.pop("file"))
    (tmp_path / "site.yaml").write_text(yaml.safe_dump(site))
    found = build_windows(load_site(tmp_path))
    assert by_window(found.table) == by_window(expected.table)
    if origin not in ("table", "query"):  # a database keeps the rows after the period to itself
        pd.testing.assert_frame_equal(found.account, expected.account)


@pytest.mark.parametrize("zone", [None, "UTC"])
def test_typed_parquet_columns(build, tmp_path, zone):
    local = datetime(2015, 3, 2, 7)
    time = span(local, "Asia/Seoul").start if zone else local
    long_id = 2**53 + 1
    notes = {
        "stay": pd.array([long_id, None], "Int64"),
        "code": pd.Categorical(["DIZZY", "DIZZY"]),
        "value": [True, False],
        "time": [time, time],
    }
    pd.DataFrame(notes).to_parquet(tmp_path / "notes.parquet")
    pd.DataFrame({"stay": [long_id], "time": [date(2015, 3, 3)]}).to_parquet(tmp_path / "f.parquet")
    built = build(
        {
            "events": {"notes": {"file": "notes.parquet"}},
            "falls": {"reports": {"falls": {"file": "f.parquet"}}},
        },
        stays=f"stay,patient,admitted,discharged\n{long_id},p,2015-03-01 06:00,2015-03-04 12:00\n",
    )
    assert (built["dizziness"], built["fall"]) == ("- yes - -", "no yes - no")


def test_an_encoding_is_one_setting(build, tmp_path):
    (tmp_path / "ko.csv").write_text(
        "stay,code,value,time\ns1,DIZZY,없음,2015-03-01 06:30\n", "cp949"
    )
    with pytest.raises(InputError, match=r"ko\.csv, row 2: the text is not utf-8.*set `encoding`"):
        build({"events": {"notes": {"file": "ko.csv"}}})
    built = build({"events": {"notes": {"file": "ko.csv", "encoding": "cp949"}}})
    assert built["dizziness"] == "no - - -"


def test_one_column_does_not_settle_the_order_of_anothers_dates(build):
    stays = "stay,patient,admitted,discharged\ns1,p1,01/03/2015 06:00,13/03/2015 12:00\n"
    with pytest.raises(InputError, match=r"row 2: .* in 'admitted' .*Set `dates: day-first`"):
        build(stays=stays)
    assert len(build({"dates": "day-first"}, stays=stays).table) == 13


@pytest.fixture
def database(tmp_path):
    with closing(sqlite3.connect(tmp_path / "site.db")) as connection, connection:
        connection.execute("CREATE TABLE notes (stay, code, value, time)")
        connection.execute(
            "INSERT INTO notes VALUES (?, 'DIZZY', 1, '2015-03-01 06:30')", [2**53 + 1]
        )
        connection.execute("INSERT INTO notes VALUES (NULL, 'DIZZY', 0.0, '2015-03-02 06:30')")
    return tmp_path / "site.db"


def from_database(url, **origin):
    return {"database": url, "events": {"notes": {"file": None} | origin}}


def test_a_long_id_beside_a_null_is_not_rounded(build, database):
    stays = f"stay,patient,admitted,discharged\n{2**53 + 1},p,2015-03-01 06:00,2015-03-02 12:00\n"
    assert build(from_database("site.db", table="notes"), stays=stays)["dizziness"] == "yes -"


@pytest.mark.parametrize("url", ["site.db", "sqlite:///site.db", "sqlite:///site.db?mode=rwc"])
@pytest.mark.parametrize(
    "query", ["DELETE FROM notes RETURNING *", "DROP TABLE notes", "PRAGMA user_version = 5"]
)
def test_a_sites_database_is_never_written(build, database, url, query):
    before = database.read_bytes()
    with pytest.raises(InputError, match="readonly"):
        build(from_database(url, query=query))
    assert database.read_bytes() == before


def test_a_database_that_is_not_there_is_not_made(build, tmp_path):
    with pytest.raises(InputError, match="`database` names no file"):
        build(from_database("absent.db", table="notes"))
    assert not (tmp_path / "absent.db").exists()


@pytest.mark.parametrize(
    ("origin", "message"),
    [
        ({"table": "note"}, "no such table. Did you mean 'notes'"),
        ({"table": "notes", "columns": {"stay": "sty"}}, "no column 'sty'.*Did you mean 'stay'"),
        ({"query": "SELECT nothing FROM"}, "the query for notes: the database failed"),
        ({"query": "SELECT CAST(x'4bff' AS TEXT) AS stay"}, "row 1: the text is not UTF-8"),
    ],
)
def test_database_mistakes_are_named(build, database, origin, message):
    with pytest.raises(InputError, match=message):
        build(from_database("site.db", **origin))


@pytest.mark.parametrize(
    "url",
    [
        # None of these names a driver that exists, so none reaches a server.
        "nodriver://nurse:hunter2@host/records",
        "nodriver://nurse:x@hunter2@host/records",
        "nodriver:/nurse:hunter2@host/records",
        "Server=host;Uid=nurse;Pwd=hunter2",
        "sqlite://nurse:hunter2@/site.db",
    ],
)
def test_no_message_shows_a_password(site_file, database, url, monkeypatch):
    with pytest.raises(InputError, match="keep the password out of this file") as written:
        load_site(site_file(from_database(url, table="notes")))
    monkeypatch.setenv("RECORDS", url)
    with pytest.raises(InputError) as refusal:
        build_windows(load_site(site_file(from_database("${RECORDS}", table="notes"))))
    assert "hunter2" not in f"{written.value} {refusal.value}"


@pytest.mark.parametrize("written", ["notes.csv", "note*.csv", "../*/notes.csv"])
def test_scores_are_never_written_over_a_file_of_records(site_file, run, written):
    site = site_file({"events": {"notes": {"file": written}}})
    records = site.with_name("notes.csv")
    before = records.read_bytes()
    code, _, errors = run("score", site, "site.model", "-o", records)
    assert (code, "also an input" in errors, records.read_bytes()) == (1, True, before)
