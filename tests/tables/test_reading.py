import gzip
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest

from fallrisk.errors import InputError
from fallrisk.tables import delimited, formats, workbook
from fallrisk.tables.cells import as_numbers, as_text, find_column, provenance
from fallrisk.tables.reading import read_categories, read_table

EXPECTED = {"id": ["007", "7"], "note": ["NA", "낙상"]}
readers = pytest.mark.parametrize("reader", [read_table, read_categories])


def cells(table, names=("id", "note")):
    return {name: list(as_text(table[find_column(table, name)]).dropna()) for name in names}


def written(tmp_path, content, name="t.csv"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return tmp_path / name


@readers
@pytest.mark.parametrize(
    "text",
    [
        "id,note\n007,NA\n7,낙상",
        "\ufeffid,note\r\n007,NA\r\n7,낙상\r\n\r\n",
        "sep=;\nid;note\n007;NA\n  \n7;낙상\n",
        'Falls, March\n\nID\t Note \n"007"\tNA\xa0\n 7\t낙상\0\n',
        "note|\uff49d|\rNA|007|\r낙상|\u200b7|\r",
        'id,more,note\n007,"a, b\nc ""d""",NA\n7,5" cut,낙상\n',
    ],
)
def test_csv_as_people_save_it(tmp_path, reader, text):
    assert cells(reader(written(tmp_path, text), EXPECTED)) == EXPECTED


@readers
@pytest.mark.parametrize("encoding", ["cp949", "utf-16"])
def test_another_encoding_is_read_only_when_named(tmp_path, reader, encoding):
    path = written(
        tmp_path, gzip.compress("id,note\n007,NA\n7,낙상\n".encode(encoding)), "t.csv.gz"
    )
    assert cells(reader(path, EXPECTED, encoding=encoding)) == EXPECTED
    with pytest.raises(InputError, match=r"not utf-8.*set `encoding`"):
        reader(path, EXPECTED)


def test_bad_bytes_far_down_a_file_name_the_encoding_too(tmp_path):
    with pytest.raises(InputError, match="not utf-8"):
        read_table(written(tmp_path, b"id,note\n" + 9000 * b"1,a\n" + b"2,\xe9\n"))


def test_rows_are_numbered_like_a_spreadsheets_and_empty_ones_counted(tmp_path):
    table = read_table(written(tmp_path, "Title\nid,note\n1,a\n\n, \n2,b\n"), EXPECTED)
    assert (list(table.index), provenance(table).empty_rows) == ([3, 6], 2)


def test_a_case_with_nothing_known_is_still_a_case(tmp_path):
    assert len(read_categories(written(tmp_path, "id,note\n1,a\n,\n\n2,b\n"))) == 3
    assert len(read_categories(written(tmp_path, "id\n1\n\n2\n"))) == 3


def test_categories_that_first_appear_in_a_later_batch(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "_BATCH_BYTES", 64)
    notes = [""] * 40 + [f"n{n // 9}" for n in range(60)]
    path = written(tmp_path, "id,note\n" + "".join(f"1,{note}\n" for note in notes))
    assert list(read_categories(path)["note"].astype("str").fillna("")) == notes


@readers
@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "", "the file is empty"),
        ("t.csv", "id,note\n1,a\n2,b,c\n", "row 3: 3 cells, but the header has 2"),
        ("t.csv", "id,note\n1,a\n2\n", "row 3: 1 cells"),
        ("t.csv", 'id,note\n1,a\n2,"b\n3,c\n4,d\n', "row 3: a quotation mark is not closed"),
        ("t.csv", 'id,note\n1,"a\n2,b\n3,c\n4,"d\n5,e\n', "row 2: a quotation mark"),
        ("t.csv", "x" * 200_000, "cannot be read as a table"),
        ("t.csv.gz", "id,note\n", "cannot be read as a table"),
        ("t.parquet", "id,note\n", "cannot be read as a table"),
        ("t.xlsx", "id,note\n", "cannot be read as a table"),
        ("t.xls", "id,note\n", "Save it as .xlsx or CSV"),
    ],
    ids=lambda value: value[:12],
)
def test_what_is_no_table_is_refused(tmp_path, reader, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        reader(written(tmp_path, content, name), EXPECTED)


def test_a_column_named_twice_is_refused_when_it_is_needed(tmp_path):
    table = read_table(written(tmp_path, "id,note,note\n1,a,b\n"))
    assert cells(table, ["id"]) == {"id": ["1"]}
    with pytest.raises(InputError, match="2 columns are named 'note'"):
        find_column(table, "note")


@readers
def test_typed_parquet_cells_as_text(tmp_path, reader):
    columns = {
        "long": pd.array([2**53 + 1, None], "Int64"),
        "real": [150.0, np.nan],
        "exact": [Decimal("7.00"), None],
        "day": [date(2015, 3, 1), None],
        "flag": [True, None],
        "nothing": [None, None],
    }
    pd.DataFrame(columns).to_parquet(tmp_path / "t.parquet")
    found = cells(reader(tmp_path / "t.parquet"), columns).values()
    assert list(found) == [[str(2**53 + 1)], ["150"], ["7"], ["2015-03-01"], ["True"], []]


def saved(tmp_path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book[title]["A3"].number_format = "000"
    book.save(tmp_path / "t.xlsx")
    return tmp_path / "t.xlsx"


@readers
def test_a_workbook_is_read_as_it_is_shown(tmp_path, reader):
    rows = [["Falls"], ["id", "note"], [7, date(2015, 3, 1)], [7.0, datetime(2015, 3, 1)], [2.5]]
    assert cells(reader(saved(tmp_path, about=[["by", "on"]], data=rows), EXPECTED)) == {
        "id": ["007", "7", "2.5"],
        "note": ["2015-03-01", "2015-03-01 00:00:00"],
    }


def test_two_sheets_that_fit_are_refused(tmp_path):
    with pytest.raises(InputError, match="sheets 'march' and 'april'"):
        read_table(saved(tmp_path, march=[["id", "note"]], april=[["id", "note"]]), EXPECTED)


@pytest.mark.parametrize(
    ("module", "limit", "most"),
    [
        (workbook, "MOST_CELLS", 3),
        (workbook, "MOST_UNPACKED_MEGABYTES", 0),
        (formats, "MOST_COLUMNS", 1),
    ],
)
def test_limits(tmp_path, monkeypatch, module, limit, most):
    monkeypatch.setattr(module, limit, most)
    with pytest.raises(InputError, match=f"may .* {most} (cells|MB|columns)"):
        read_table(saved(tmp_path, data=[["id", "note"], [1, 2], [3, 4]]), EXPECTED)


def test_numbers():
    numbers = as_numbers(pd.Series(["1.5", " 1,5", "0,125", "-2e3", ""]))
    np.testing.assert_array_equal(numbers, [1.5, 1.5, 0.125, -2000, np.nan])


@pytest.mark.parametrize(
    ("cell", "fault"),
    [("1,234", "could be thousands"), *((c, "is not a number") for c in ("NA", "inf", "1_0"))],
)
def test_what_is_no_number_is_refused_by_row(cell, fault):
    with pytest.raises(InputError, match=f"row 1: '{cell}' in column 'age' {fault}"):
        as_numbers(pd.Series(["1", cell], name="age"))


@pytest.mark.parametrize("read", [read_table, read_categories])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("days;rate\n2.370;1\n950;2\n", None),
        ("days\trate\n2.370\t1,5\n950\t2\n", None),
        ('days,rate\n2.370,1\n"9,5",2\n', None),
        ("days;rate\n2.370;1\n0.125;2\n", [2.37, 0.125]),
        ("days,rate\n2.370,1\n950,2\n", [2.37, 950]),
    ],
)
def test_a_point_is_never_guessed_to_be_decimal_among_commas(tmp_path, read, text, expected):
    (path := tmp_path / "a.csv").write_text(text)
    if expected:
        assert as_numbers(read(path)["days"]).tolist() == expected
    else:
        with pytest.raises(
            InputError, match=r"row 2: '2\.370' in column 'days' could be thousands"
        ):
            as_numbers(read(path)["days"])
