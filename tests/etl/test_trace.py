import pandas as pd
import pytest

import fallrisk
from fallrisk.errors import InputError

NOTES = (
    "stay,code,value,time,recorded,retracted\n"
    "s1,DIZZY,,2015-03-01 06:30,,\n"
    "s1,DIZZY,no,2015-03-02 05:00,,\n"
    "s1,DIZZY,,2015-03-02 05:10,,2015-03-02 05:20\n"
    "s1,DIZZY,,2015-03-02 06:00,2015-03-02 09:00,\n"
    "s1,N7,,2015-03-02 06:00,,\n"
    "s1,N7,no,2015-03-02 06:10,,\n"
    "s1,LUNCH,,2015-03-02 06:20,,\n"
)
MAP = (
    "source,code,concept,to_system,to_code\n"
    "notes,DIZZY,dizziness,,\nnotes,BZD,benzodiazepine,,\nnotes,N7,,SNOMED CT,24199005\n"
)


def test_every_record_has_its_standing_and_its_lines(site_file):
    traced = fallrisk.trace(site_file(notes=NOTES, map=MAP), "s1", "2015-03-02 08:00")
    records = traced.records.set_index(traced.records["place"].str[-1].astype(int)).sort_index()
    assert records["standing"].tolist() == [
        "counts as history",
        "decides",
        "retracted or corrected",
        "not yet known",
        "decides",
        "holds, but another decides",
        "set aside: its code is not in the map",
    ]
    assert records.loc[3, "map_lines"].endswith("map.csv, row 2")
    assert "row 4, then the SNOMED CT code 24199005" in records.loc[6, "map_lines"]
    states = traced.states.set_index("concept")
    assert states.loc["dizziness"].tolist() == ["no", "recorded"]
    assert states.loc["benzodiazepine", "why"] == "no record in notes, which would show one"
    assert states.loc["gait", "why"] == "no code is mapped to it"


@pytest.mark.parametrize("hospital", [0, 1])
def test_states_are_those_of_the_window(hospitals, hospital):
    windows = hospitals[hospital]
    window = windows.table[windows.table["fall"] == "yes"].iloc[3]
    traced = fallrisk.trace(windows.site, window["stay"], window["time"])
    states = traced.states.set_index("concept")["state"]
    assert states.dropna().to_dict() == window[states.index].dropna().to_dict()
    deciding = traced.records[traced.records["standing"] == "decides"]
    assert deciding["map_lines"].str.len().min() > 0
    assert deciding.set_index("concept").loc["sex", "says"] == window["sex"]


def test_the_command(site_file, run):
    site = site_file(notes=NOTES, map=MAP)
    code, shown, _ = run("trace", site, "s1", "--at", "2015-03-02", "--concept", "dizziness")
    assert (code, shown.count("DIZZY"), "N7" in shown) == (0, 4, False)
    assert run("trace", site, "s1", "--at", "2015-03-02", "-o", "t.csv")[0] == 0
    assert len(pd.read_csv("t.csv")) == 7
    with pytest.raises(InputError, match="no prediction time"):
        fallrisk.trace(site, "s1", "2015-04-02")
