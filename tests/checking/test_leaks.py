import pandas as pd
import pytest

import fallrisk
from tests.checking.conftest import HOUR


def signs(checks):
    return {tuple(row) for row in checks.leaks[["code", "value", "mapped", "sign"]].to_numpy()}


def serious(checks):
    return "\n".join(checks.findings.query("severity == 'serious'")["message"])


def test_a_true_risk_factor_is_no_leak(hospital):
    checks = hospital.check(drop=["recorded"])
    assert (signs(checks), serious(checks)) == (set(), "")


def test_the_synthetic_hospitals_are_clean(hospitals):
    assert serious(fallrisk.check(hospitals)) == ""


@pytest.mark.parametrize("files", [1, 3])
def test_codes_and_values_around_falls(hospital, files):
    hospital.add("WEAK", hospital.before_falls(30))
    hospital.add("FLOOR", hospital.before_falls(15))
    hospital.add("PLACE", hospital.before_falls(15), "floor")
    hospital.add("PLACE", hospital.notes.query("code == 'DIZZY'"), "bed")
    checks = hospital.check(files=files)
    assert signs(checks) == {
        ("WEAK", "", True, "just before"),
        ("FLOOR", "", False, "just before"),
        ("PLACE", "floor", False, "just before"),
    }
    assert checks.leaks.set_index("code").loc["WEAK", "falls"] == 30
    assert "'WEAK' (mapped)" in serious(checks)
    assert "FLOOR" not in serious(checks)
    file, row = checks.leaks.set_index("code").loc["WEAK", "place"].split(", row ")
    assert pd.read_csv(file)["code"][int(row) - 2] == "WEAK"


def test_care_after_a_fall_is_only_noted_even_before_a_second_fall(hospital):
    hospital.add("WEAK", hospital.falls.assign(time=hospital.falls["time"] + HOUR / 6))
    again = hospital.falls.assign(time=hospital.falls["time"] + HOUR)
    hospital.falls = pd.concat([hospital.falls, again])
    checks = hospital.check()
    assert (signs(checks), serious(checks)) == ({("WEAK", "", True, "after")}, "")


@pytest.mark.parametrize("recording", ["true", "none", "copied"])
def test_back_dating_of_a_common_code_for_some_falls(hospital, recording):
    rows = hospital.before_falls(60)
    hospital.add("DIZZY", rows, recorded=rows["time"] + 5 * HOUR)
    if recording == "copied":
        hospital.notes["recorded"] = hospital.notes["time"]
    checks = hospital.check(drop=["recorded"] if recording == "none" else [])
    leaks = recording != "true"
    assert signs(checks) == ({("DIZZY", "", True, "bunched")} if leaks else set())
    assert ("back-dated" in serious(checks)) == leaks
    assert checks.findings["message"].str.contains("a copy").any() == (recording == "copied")


@pytest.mark.parametrize("known_at", ["admission", "discharge"])
def test_diagnoses_coded_with_hindsight(hospital, known_at):
    hospital.notes = hospital.notes[:0]
    hospital.add("R29.6", hospital.falls[::2])
    hospital.add("R29.6", hospital.stays[-60:].assign(time=hospital.stays["admitted"]))
    source = {"system": "ICD-10", "known_at": known_at, "columns": {"stay": "stay", "code": "code"}}
    checks = hospital.check(drop=["recorded"], maps=None, notes=source)
    said = "\n".join(checks.findings["message"])
    assert ("R29.6" in serious(checks)) == ("billing codes" in said) == (known_at == "admission")


def test_a_tool_that_knows_who_will_fall(hospital):
    daily = hospital.notes.query("code == 'DIZZY'")
    fell = daily["stay"].isin(hospital.falls["stay"])
    hospital.add("MORSE", daily, hospital.rng.integers(0, 45, len(daily)) + 60 * fell)
    said = serious(hospital.check())
    assert "The total of `morse` has an AUROC of 0.9" in said
    assert "`morse` is `high`" in said
