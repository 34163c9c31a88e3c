"""Wide, zipped and parted tables, rows keyed by patient, and codes' systems and widths."""

import zipfile

import pandas as pd
import pytest

from fallrisk.errors import InputError
from fallrisk.tables import delimited, reading
from tests.etl.hospitals import Maker, built, by_window
from tests.etl.test_properties import examples

SHEET = (
    "stay,time,id,recorded,DIZZY,Pain score,Remarks\n"
    "s1,2015-03-01 06:30,1,2015-03-01 06:30,Y,0,\n"
    "s1,2015-03-02 06:30,2,2015-03-02 06:30,,5,slept\n"
    "s1,2015-03-03 06:30,3,2015-03-03 06:30,Y,5,\n"
    "s1,2015-03-03 06:30,3,2015-03-03 06:45,,,\n"
)
WIDE_MAP = "source,code,concept\nnotes,dizzy,dizziness\nnotes,pain score,pain\n"


@pytest.mark.parametrize(("wide", "unmapped"), [("*", ["Remarks"]), (["dizzy", "Pain score"], [])])
def test_a_wide_flowsheet_has_a_record_for_each_entry(build, wide, unmapped):
    found = build({"events": {"notes": {"wide": wide}}}, notes=SHEET, map=WIDE_MAP)
    assert (found["dizziness"], found["pain"]) == ("yes - - -", "no yes - -")
    assert found.windows.unmapped["code"].tolist() == unmapped
    assert sum(found.dispositions("notes").values()) == 6 + len(unmapped)


def test_a_misspelt_item_is_named(build):
    with pytest.raises(InputError, match=r"no column 'DIZY'.*Did you mean 'DIZZY'"):
        build({"events": {"notes": {"wide": "DIZY"}}}, notes=SHEET, map=WIDE_MAP)


def test_rows_without_a_stay_go_by_patient_and_time(build):
    found = build(
        stays="stay,patient,admitted,discharged\n"
        "a,p,2015-03-01 06:00,2015-03-01 12:00\nb,p,2015-03-02 06:00,2015-03-02 12:00\n"
        "c,q,2015-03-02 06:00,2015-03-02 12:00\n",
        notes="stay,patient,code,time\n"
        ",p,DIZZY,2015-03-02 06:00\n,p,BZD,2015-03-01 13:00\nc,,BZD,2015-03-02 06:10\n"
        ",q,DIZZY,2015-03-01 06:30\n,r,DIZZY,2015-03-02 06:30\n",
        falls="patient,time\np,2015-03-01 11:00\n",
    )
    assert (found["dizziness"], found["benzodiazepine"]) == ("- yes -", "- no yes")
    assert found["fall"] == "yes no no"
    assert found.dispositions("notes") == {
        "used": 2,
        "its patient was not in at its time": 2,
        "its stay is unknown or was set aside": 1,
    }


def test_each_row_may_name_its_code_system(build):
    notes = (
        "stay,system,code,time\ns1,SNOMED CT,404640003,2015-03-01 06:30\n"
        "s1,,N05BA06,2015-03-02 06:30\ns1,local,404640003,2015-03-03 06:30\n"
    )
    found = build({"events": {"notes": {"system": "ATC"}}}, notes=notes)
    assert (found["dizziness"], found["benzodiazepine"]) == ("yes - - -", "no yes no -")
    # Only a declared system is taken to be complete.
    assert (found["opioid"], found["restraint"]) == ("no no no -", "- - - -")
    assert found.windows.unmapped[["system", "code"]].to_numpy().tolist() == [
        ["local", "404640003"]
    ]


@pytest.mark.parametrize(("recorded", "mapped"), [("0150", "150"), ("150", "0150")])
def test_zeros_that_a_spreadsheet_ate(build, recorded, mapped):
    files = {
        "notes": f"stay,code,time\ns1,{recorded},2015-03-01 06:30\n",
        "map": f"source,code,concept\nnotes,{mapped},dizziness\n",
    }
    with pytest.raises(InputError, match=r"map\.csv, row 2 has .*set `code_width`"):
        build(**files)
    assert build({"events": {"notes": {"code_width": 4}}}, **files)["dizziness"] == "yes - - -"


def test_a_zipped_file_and_a_named_sheet(build, tmp_path):
    notes = pd.DataFrame(
        [["s1", "DIZZY", "", "2015-03-01 06:30"]], None, ["stay", "code", "value", "time"]
    )
    with zipfile.ZipFile(tmp_path / "notes.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("export/notes.csv", notes.to_csv(sep=";"))
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        notes[:0].to_excel(book, sheet_name="Old")
        notes.to_excel(book, sheet_name="New")
    for origin in {"file": "notes.zip"}, {"file": "book.xlsx", "sheet": "new"}:
        assert build({"events": {"notes": origin}})["dizziness"] == "yes - - -"


@examples(6)
def test_parts_give_what_the_whole_gives(tmp_path_factory, random):
    hospital, folder = Maker(random).hospital(), tmp_path_factory.mktemp("site")
    whole = built(hospital, folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_BATCH_BYTES", 400)
        patch.setattr(reading, "PART_ROWS", 1)
        parted = built(hospital, folder)
    assert by_window(parted.table) == by_window(whole.table)
    assert sorted(parted.notes) == sorted(whole.notes)
    assert sorted(parted.account.to_numpy().tolist()) == sorted(whole.account.to_numpy().tolist())
    pd.testing.assert_frame_equal(parted.unmapped, whole.unmapped)


def in_files(build, *times):
    files = {
        f"part{n}": f"stay,code,value,time\ns1,DIZZY,,{time}\n" for n, time in enumerate(times)
    }
    return build({"events": {"notes": {"file": "part*.csv"}}}, **files)


def test_later_parts_settle_the_order_of_dates(build):
    for first, later in ("02/03/2015", "31/03/2015"), ("03/02/2015", "03/31/2015"):
        times = [f"{day} 06:30" for day in (first, later, later)]
        assert in_files(build, *times)["dizziness"] == "- yes - -"


def test_parts_that_show_no_one_order_are_refused(build):
    with pytest.raises(InputError, match="Set `dates: day-first`"):
        in_files(build, "02/03/2015 06:30", "03/03/2015 06:30")
    with pytest.raises(InputError, match=r"part1\.csv, row 2: .* is not a time"):
        in_files(build, "31/03/2015 06:30", "03/31/2015 06:30")


def test_a_part_of_midnights_is_not_taken_for_dates(build):
    assert in_files(build, "2015-03-02 00:00", "2015-03-09 06:30")["dizziness"] == "- yes - -"
    assert in_files(build, "2015-03-02 00:00", "2015-03-09 00:00")["dizziness"] == "- - yes -"
