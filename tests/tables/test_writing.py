import csv
import os

import openpyxl
import pandas as pd
import pytest

from fallrisk.errors import InputError
from fallrisk.tables import writing
from fallrisk.tables.cells import as_text
from fallrisk.tables.files import replacing, write_text
from fallrisk.tables.reading import read_table
from fallrisk.tables.writing import write_table

FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t=1", "\r=1", "-1+A1"]
suffixes = pytest.mark.parametrize("suffix", [".csv", ".csv.gz", ".tsv", ".parquet", ".xlsx"])


@suffixes
def test_text_comes_back_as_it_was(tmp_path, suffix):
    text = ["007", "NA", "낙상", "(65, 80]", ">=80", "=1+1", "-5", 'a "b"\nc', "'tis"]
    table = pd.DataFrame({"text": text, "kind": pd.Categorical(text)})
    write_table(table, tmp_path / f"t{suffix}")
    found = read_table(tmp_path / f"t{suffix}")
    assert [list(as_text(found[column])) for column in table] == [text, text]


@pytest.mark.parametrize("kind", ["str", "category", object])
def test_no_cell_or_header_is_a_formula(tmp_path, kind):
    table = pd.DataFrame({"=name": pd.Series([*FORMULAS, "a\r=1", "b\0"], dtype=kind), "n": -1.5})
    for name in ("t.csv", "t.xlsx"):
        write_table(table, tmp_path / name)
    with (tmp_path / "t.csv").open(newline="") as file:
        rows = list(csv.reader(file))
    assert [row[0][0] for row in rows] == [*"'" * 9, "a", "b"]
    assert {row[1] for row in rows[1:]} == {"-1.5"}
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert {cell.data_type for cell in sheet["A"]} == {"s"}
    assert table.iloc[0, 0] == "=1+1"


@suffixes
def test_times_keep_their_offset(tmp_path, suffix):
    times = pd.to_datetime(["2015-03-01 07:00", None]).tz_localize("Asia/Seoul")
    write_table(pd.DataFrame({"time": times, "n": 1}), tmp_path / f"t{suffix}")
    found = as_text(read_table(tmp_path / f"t{suffix}")["time"])
    assert list(found.dropna()) == ["2015-03-01 07:00:00+09:00"]


@pytest.mark.skipif(os.name != "posix", reason="permission bits")
@suffixes
def test_a_private_table_is_its_owners_alone(tmp_path, suffix):
    path = tmp_path / "new" / f"t{suffix}"
    write_text(path, "public")
    write_table(pd.DataFrame({"a": [1]}), path, private=True)
    assert path.stat().st_mode & 0o777 == 0o600
    with replacing(path, private=True) as scratch:
        assert scratch.stat().st_mode & 0o777 == 0o600


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def interrupted():
        with replacing(tmp_path / "t.txt") as scratch:
            scratch.write_text("half")
            raise KeyboardInterrupt

    write_text(tmp_path / "t.txt", "old")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"t.txt": "old"}


def test_parquet_does_not_hold_the_path_that_a_table_came_from(tmp_path):
    write_text(tmp_path / "origin.csv", "a,b\n1,2\n")
    write_table(read_table(tmp_path / "origin.csv"), tmp_path / "t.parquet")
    assert b"origin" not in (tmp_path / "t.parquet").read_bytes()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("t.json", "end the name in"),
        ("t.xlsx", "holds 1 rows"),
        ("file/t.csv", "cannot be written"),
    ],
)
def test_what_cannot_be_written_is_refused(tmp_path, monkeypatch, name, message):
    monkeypatch.setattr(writing, "MOST_EXCEL_ROWS", 1)
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=message):
        write_table(pd.DataFrame({"a": [1, 2]}), tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == ["file"]
