"""Damaged CSV files: refused by row, or read on with every loss told."""

import gzip

import pyarrow as pa
import pyarrow.parquet
import pytest

from fallrisk.errors import InputError
from fallrisk.tables import (
    ReadOptions,
    delimited,
    provenance,
    read_parts,
    read_table,
    skipping_faults,
)

HEADER = b"id,note,time\n"
BEFORE, AFTER = b"1,a,t\n2,b,t\n", b'4,d,t\n5,"e, f",t\n6,g,t\n'


def read_on(path):
    faults = []
    with skipping_faults(faults.append):
        return read_table(path, ["id"]), faults


@pytest.mark.parametrize(("batch_bytes", "batch_lines"), [(24, 3), (24, 1), (2**24, 100)])
@pytest.mark.parametrize(
    ("row", "problem"),
    [
        (b"3,\xb0F,t", "the text is not utf-8.*set `encoding`"),
        (b"3,\xb0F,t,more", "the text is not utf-8"),
        (b"3,c\0c,t", "a cell has a NUL byte"),
        (b'3,"c,t', "a quotation mark is not closed"),
        (b'3,c,"t', "a quotation mark is not closed"),
        (b'"3,c,t', "a quotation mark is not closed"),
        (b"3,c", "2 cells, but the header has 3"),
    ],
)
def test_a_damaged_row_takes_no_other_with_it(
    tmp_path, monkeypatch, batch_bytes, batch_lines, row, problem
):
    monkeypatch.setattr(delimited, "_BATCH_BYTES", batch_bytes)
    monkeypatch.setattr(delimited, "_BATCH_LINES", batch_lines)
    (path := tmp_path / "t.csv").write_bytes(HEADER + BEFORE + row + b"\n" + AFTER)
    with pytest.raises(InputError, match=f"t.csv, row 4: {problem}"):
        read_table(path)
    table, (fault,) = read_on(path)
    assert table["id"].to_dict() == {2: "1", 3: "2", 5: "4", 6: "5", 7: "6"}
    assert table["note"].tolist() == ["a", "b", "d", "e, f", "g"]
    assert "3" in (fault.named.get("id"), *fault.loose)
    assert provenance(table).empty_rows == 0


@pytest.mark.parametrize(
    ("rows", "kept", "faults"),
    [
        (b'1,"a,t\n2,"b",t\n', ["2"], 1),
        (b'1,a,"t\n2,b,t\n', ["2"], 1),
        (b'1,a,t\n2,b,"t\n', ["1"], 1),
        (b'1,",t\n2,",t\n3,c,t\n', ["3"], 2),
        (b'"1\n"2","b","t"\n', ["2"], 1),
        (b'"1\n"2","b\nc","t"\n', ["2"], 1),
        (b'1,a,"t\r2,b,t\r3,c,t\r', ["2", "3"], 1),
    ],
)
def test_an_open_quotation_mark_never_swallows_a_row(tmp_path, rows, kept, faults):
    (path := tmp_path / "t.csv").write_bytes(HEADER + rows)
    table, found = read_on(path)
    assert (table["id"].tolist(), len(found)) == (kept, faults)


@pytest.mark.parametrize("batch_lines", [1, 100])
@pytest.mark.parametrize("damage", [b"", b"9\n"])
def test_what_is_well_formed_reads_alike_beside_damage(tmp_path, monkeypatch, damage, batch_lines):
    monkeypatch.setattr(delimited, "_BATCH_LINES", batch_lines)
    notes = ["slept, ate\nwalked, fell, rose", 'a "b"', "5'3\"", "\ufffd", "pad\0"]
    rows = '1,"slept, ate\nwalked, fell, rose",t\n2,"a ""b""",t\n3,5\'3",t\n4,\ufffd,\n5,pad\0,t\n'
    (path := tmp_path / "t.csv").write_bytes(HEADER + rows.encode() + b" \n" + damage)
    table, faults = read_on(path)
    assert table["note"].tolist() == notes
    assert table["time"].isna().tolist() == [False, False, False, True, False]
    assert (provenance(table).empty_rows, len(faults)) == (1, bool(damage))


def test_a_compressed_file_that_is_cut_off_gives_its_start(tmp_path):
    packed = gzip.compress(HEADER + b"".join(b"%d,a,t\n" % n for n in range(20_000)))
    (path := tmp_path / "t.csv.gz").write_bytes(packed[:-2000])
    with pytest.raises(InputError, match=r"row \d+: the file is cut off.*Export it again"):
        read_table(path)
    table, (fault,) = read_on(path)
    assert table["id"].tolist() == list(map(str, range(len(table))))
    assert len(table) > 15_000
    assert (fault.rows, fault.named, fault.loose) == (0, {}, ())


def test_a_stray_byte_in_parquet_costs_only_its_row(tmp_path):
    notes = pa.array([b"a", b"\xb0F", None], pa.binary()).view(pa.string())
    pyarrow.parquet.write_table(pa.table({"id": [7, 8, 9], "note": notes}), tmp_path / "t.parquet")
    with pytest.raises(InputError, match="row 2: the text is not UTF-8"):
        list(read_parts(tmp_path / "t.parquet", [], ReadOptions()))
    with skipping_faults((faults := []).append):
        (table,) = read_parts(tmp_path / "t.parquet", [], ReadOptions())
    assert table["id"].to_dict() == {1: 7, 3: 9}
    assert [fault.named for fault in faults] == [{"id": "8"}]


def test_a_file_of_nothing_but_damage_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "MOST_DAMAGED_ROWS", 2)
    (path := tmp_path / "t.csv").write_bytes(HEADER + b"1\n2\n3\n")
    with pytest.raises(InputError, match="Over 2 are faulty"):
        read_on(path)
