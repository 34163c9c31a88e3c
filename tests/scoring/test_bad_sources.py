"""A source that is faulty throughout marks everyone, and a stray cell only its own patient."""

import io
import sqlite3
import zipfile
from contextlib import closing

import pandas as pd
import pytest

from fallrisk.errors import InputError
from fallrisk.etl import load_site
from fallrisk.etl.records.site_records import read_records
from fallrisk.etl.rows import Scope
from fallrisk.etl.sources import database

HEADER = "stay,patient,admitted,discharged,ward\n"
STAYS = HEADER + "".join(f"s{n},p{n},2015-03-01 06:00,,A\n" for n in range(6))
MONTH_FIRST = STAYS.replace("2015-03-01", "02/28/2015")
NOTES = "stay,code,time\ns0,BZD,2015-03-02 06:00\n"
EVERYONE = "everyone"


def daily(path):
    return read_records(load_site(path), Scope(skip_bad_rows=True))


def marked(path, source):
    found = {k[1]: ids for k, ids in daily(path).account.unreadable_ids.items() if k[0] == source}
    return EVERYONE if "" in found else set().union(*found.values())


def each(row):
    return "".join(row.format(n) + "\n" for n in range(6))


@pytest.mark.parametrize(
    ("source", "text", "message"),
    [
        ("falls", "stay,time\n" + each("s{},unknown"), "is not a time"),
        ("falls", "stay,time\n" + each("old{},2014-03-02 06:00"), "name no stay"),
        ("notes", NOTES + each("E{},BZD,2015-03-02 06:00"), "name no stay"),
        ("notes", NOTES + each("S{},BZD,2015-03-02 06:00"), "letter case"),
        ("notes", "stay,code,time\n" + each("s{},BZD,03/02/2015 06:00"), "its month first"),
        ("transfers", "stay,time,ward\n" + each("s{},soon,B"), "is not a time"),
    ],
)
def test_it_marks_everyone_and_is_refused_in_training(site_file, source, text, message):
    path = site_file(**{"stays": STAYS, "notes": NOTES, source: text})
    assert marked(path, source) == EVERYONE
    with pytest.raises(InputError, match=message):
        read_records(load_site(path))


def test_stays_that_are_faulty_throughout_give_no_list(site_file):
    with pytest.raises(InputError, match="is not a time"):
        daily(site_file(stays=STAYS + each("t{0},q{0},soon,,A")))


@pytest.mark.parametrize(
    "stays", [STAYS, STAYS.replace("03-01", "02-28") + "t,q,31/01/2015 06:00,,A\n"]
)
def test_one_date_of_unknown_order_marks_only_its_patient(site_file, stays):
    path = site_file(stays=stays, notes=NOTES + "s1,BZD,03/02/2015 06:00\n")
    assert marked(path, "notes") == {"s1"}


@pytest.mark.parametrize(("stays", "day"), [("02/28/2015", "03/02"), ("28/02/2015", "02/03")])
def test_a_short_extract_takes_the_order_of_the_stays(site_file, stays, day):
    path = site_file(
        stays=STAYS.replace("2015-03-01", stays),
        notes=f"stay,code,time\ns0,BZD,{day}/2015 09:00\n",
        falls=f"stay,time\ns0,{day}/2015 09:00\n",
    )
    records = read_records(load_site(path))
    [dose] = records.feeds[0].findings("benzodiazepine")
    assert [*dose.time, *records.falls.reports.time] == [pd.Timestamp("2015-03-02").timestamp()] * 2


def test_an_order_is_not_taken_against_a_cell_of_the_column(site_file):
    notes = "stay,code,time\ns0,BZD,28/02/2015 09:00\ns1,BZD,03/02/2015 09:00\n"
    assert marked(site_file(stays=MONTH_FIRST, notes=notes), "notes") == {"s1"}


def test_a_midnight_that_was_recorded_promptly_is_a_true_time(site_file):
    notes = "stay,code,time,recorded\n" + each("s{},BZD,2015-03-02 00:00,2015-03-02 00:02")
    notes += each("s{},BZD,2015-03-03 00:00,2015-03-03 14:00")
    [doses] = daily(site_file(stays=STAYS, notes=notes)).feeds[0].findings("benzodiazepine")
    assert list(doses.dated) == [False] * 6 + [True] * 6


@pytest.mark.parametrize(("past_stays", "whose"), [(10, set()), (100, EVERYONE)])
def test_no_fall_report_is_a_fault_only_where_some_are_due(site_file, past_stays, whose):
    past = "".join(f"t{n},q{n},2015-01-01 06:00,2015-02-28 06:00,A\n" for n in range(past_stays))
    assert marked(site_file(stays=STAYS + past, notes=NOTES), "falls") == whose


@pytest.mark.parametrize("suffix", ["zip", "xlsx"])
def test_a_corrupt_archive_marks_everyone(site_file, suffix):
    path = site_file({"events": {"notes": {"file": f"notes.{suffix}"}}}, stays=STAYS, notes=NOTES)
    name = "[Content_Types].xml"  # which a workbook's reader opens first
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, NOTES)
    damaged = bytearray(content.getvalue())
    damaged[30 + len(name)] = 0xFF  # no kind of compressed block starts so
    path.with_name(f"notes.{suffix}").write_bytes(damaged)
    assert marked(path, "notes") == EVERYONE
    assert "run `fallrisk check`" in str(list(map(str, daily(path).account.notices)))
    with pytest.raises(InputError, match="cannot be read as a table"):
        read_records(load_site(path))


@pytest.mark.parametrize(("source", "column"), [("stays", "ward"), ("notes", "code")])
def test_a_stray_byte_in_sqlite_marks_only_its_patient(site_file, monkeypatch, source, column):
    for name, size in ("_ROWS_AT_ONCE", 1), ("_BATCH_ROWS", 1), ("_BATCHES_IN_A_PART", 2):
        monkeypatch.setattr(database, name, size)
    table = {"file": None, "table": source, "database": "a.db"}
    settings = {"stays": table} if source == "stays" else {"events": {"notes": table}}
    notes = "stay,code,time\n" + each("s{},BZD,2015-03-02 06:00")
    path = site_file(settings, stays=STAYS, notes=notes)
    with closing(sqlite3.connect(path.with_name("a.db"))) as connection, connection:
        pd.read_csv(path.with_name(f"{source}.csv"), dtype=str).to_sql(source, connection)
        connection.execute(
            f"UPDATE {source} SET {column} = CAST(x'52ff' AS TEXT) WHERE stay = 's3'"
        )
    assert marked(path, source) == {"s3"}
    records = daily(path)
    doses = sum(len(part.stay) for part in records.feeds[0].findings("benzodiazepine"))
    assert (len(records.stays), doses) == (6, 6 if source == "stays" else 5)
    with pytest.raises(InputError, match="row 4: the text is not UTF-8"):
        read_records(load_site(path))
