import pytest
from hypothesis import given, settings, strategies as st

from fallrisk.bn.exchange import read_cas
from fallrisk.errors import InputError
from fallrisk.tables.cells import provenance


def read(folder, text):
    (folder / "ward.cas").write_bytes(text.encode())
    return read_cas(folder / "ward.cas")


def cells(frame):
    return frame.fillna("-").to_numpy().tolist()


def test_cases_keep_their_text_and_lines(tmp_path):
    text = (
        "\ufeff// ~->[CASE-1]->~\r\n\r\nIDnum NumCases  aid\tcode\r\n"
        "007   2.5  None\t#0 // a remark\r\n/* two\r\nlines */\r\n7 1 * LAB//1\r\n8 1 NA ?"
    )
    frame = read(tmp_path, text)
    assert list(frame) == ["IDnum", "NumCases", "aid", "code"]
    assert cells(frame) == [
        ["007", "2.5", "None", "#0"],
        ["7", "1", "-", "LAB//1"],
        ["8", "1", "NA", "-"],
    ]
    assert list(frame.index) == [4, 7, 8]
    assert set(map(str, frame.dtypes)) == {"str"}
    assert provenance(frame) == str(tmp_path / "ward.cas")


@pytest.mark.parametrize(
    "text",
    [
        "a,b,c\n,x y,\n,,\n",
        'a, b, c\n*, "x y", ?\n*,*,*\n',
        "a\tb\tc\n\tx y\t \n\t\t\n",
        'a\t\tb\t\tc\n*\t\t"x y"\t\t*\n*\t*\t\t\t*\n',
        '"a" "b" "c"\n* "x y" *\n* * *\n',
    ],
)
def test_separators_and_blanks(tmp_path, text):
    frame = read(tmp_path, text)
    assert list(frame) == ["a", "b", "c"]
    assert cells(frame) == [["-", "x y", "-"], ["-", "-", "-"]]


def test_header_alone(tmp_path):
    assert read(tmp_path, "a b\n").shape == (0, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("// nothing\n", "ward.cas: the file is empty"),
        ("a b\nx y\nx\n", "ward.cas, line 3: 1 cells, but the header has 2"),
        ("a b\nx y z\n", "ward.cas, line 2: 3 cells, but the header has 2"),
        ("a a\nx y\n", "ward.cas, line 1: 2 columns are named 'a'"),
        ("a b c\nx {y, z}\n", "ward.cas, line 2: uncertain findings"),
        ("a\nx\n/* y\nz\n", "ward.cas, line 3: a comment is never closed"),
    ],
)
def test_mistakes(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@settings(max_examples=200)
@given(st.text('ab*?#,"/\\{ \t\r\n\0', max_size=30))
def test_any_text_gives_cases_or_an_input_error(tmp_path, text):
    try:
        outcome = read(tmp_path, text).index.is_monotonic_increasing
    except InputError as error:
        outcome = str(error).startswith(str(tmp_path))
    assert outcome


def test_a_file_from_netica(shared):
    frame = read_cas(shared / "data/networks/netica/abctestcases.cas")
    assert list(frame) == ["IDnum", "NumCases", "A", "B", "C"]
    assert cells(frame.loc[[4]]) == [["1003", "1", "A3", "B3", "-"]]
