import pandas as pd
import pytest

import fallrisk
from tests.checking.conftest import DAY, HOUR


def about(checks, topic):
    return checks.findings[checks.findings["topic"] == topic]


def test_impossible_times_are_counted_with_their_first_place(hospital):
    stays, first = hospital.stays, len(hospital.notes) + 2
    inside = stays.assign(time=stays["admitted"] + HOUR)
    hospital.add("A", stays[:2].assign(time=stays["admitted"] - HOUR))
    hospital.add("B", stays[:3].assign(time=stays["discharged"] + HOUR))
    hospital.add("C", inside[:4], recorded=stays["admitted"])
    hospital.add("D", inside[:5], stop=stays["admitted"])
    hospital.add("E", inside[:6], recorded=stays["admitted"] + 9 * DAY)
    hospital.add("F", inside[:1].assign(time=pd.Timestamp("2215-01-01 10:00")))
    hospital.add("G", inside[:7].assign(time=pd.Timestamp("1949-01-01 10:00")))
    found = about(hospital.check(), "times")
    said = found["message"].str.extract(r"^(\d+) of [\d,]+ records (.*?):")
    assert dict(said[[1, 0]].to_numpy()) == {
        "are timed before admission": "9",
        "are timed after discharge": "4",
        "were recorded before they happened": "4",
        "stop before they start": "5",
        "were recorded over a week late": "6",
        "are timed in the future": "1",
        "are timed before the patient's birth": "7",
    }
    assert found["place"].iloc[0].endswith(f"notes0.csv, row {first}")


@pytest.mark.parametrize("files", [1, 3])
def test_duplicates_within_and_across_files(hospital, files):
    hospital.notes = pd.concat([hospital.notes, hospital.notes[:500], hospital.notes[:7]])
    (message,) = about(hospital.check(files=files), "duplicates")["message"]
    assert message.startswith(f"507 of {len(hospital.notes):,} records repeat")


@pytest.mark.parametrize("files", [1, 3])
def test_a_code_that_is_replaced_but_not_one_that_is_rare(hospital, files):
    notes = hospital.notes
    notes.loc[(notes["code"] == "CONFUSED") & (notes["time"] >= "2015-07-01"), "code"] = "NEW"
    last_old = notes.query("code == 'CONFUSED'")["time"].max()
    first_new = notes.query("code == 'NEW'")["time"].min()
    late = notes[notes["time"] >= "2015-07-01"]
    hospital.add("WEAK", late[late["stay"].isin(late["stay"].unique()[:4])])
    checks = hospital.check(files=files)
    assert checks.changes[["code", "mapped", "change", "day"]].to_numpy().tolist() == [
        ["CONFUSED", True, "stops", f"{last_old:%Y-%m-%d}"],
        ["NEW", False, "starts", f"{first_new:%Y-%m-%d}"],
    ]
    assert list(about(checks, "changes")["severity"]) == ["warning", "note"]


def test_a_source_that_starts_late_is_one_finding(hospital):
    hospital.notes = hospital.notes[hospital.notes["time"] >= "2015-05-01"]
    (message,) = about(hospital.check(), "changes")["message"]
    assert message.startswith("The whole source starts on 2015-05-01")
    assert hospital.check(period={"from": "2015-05-01"}).changes.empty


def test_coverage_is_that_of_the_windows(hospital):
    site = hospital.write()
    checks, states = fallrisk.check(site), fallrisk.windows(site).table["confusion"]
    assert checks.matrix.loc["confusion", "Test"] == states.notna().mean() > 0
    assert checks.coverage.set_index("concept")["present"]["confusion"] == (states == "yes").mean()


@pytest.mark.parametrize("lacking", ["maps", "falls", "events", "records", "reports", "windows"])
def test_a_site_that_is_not_ready(hospital, lacking):
    hospital.notes = hospital.notes[: 0 if lacking == "records" else None]
    hospital.falls = hospital.falls[: 0 if lacking == "reports" else None]
    settings = {
        "maps": {"maps": None},
        "falls": {"falls": None},
        "events": {"events": None, "maps": None},
        "windows": {"period": {"from": "2020-01-01", "until": "2020-02-01"}},
    }
    checks = hospital.check(**settings.get(lacking, {}))
    assert checks.leaks.empty
    assert (checks.findings["severity"] == "serious").sum() == (lacking == "windows")
    assert len(checks.unmapped) == (2 if lacking == "maps" else 0)
