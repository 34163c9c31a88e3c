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
    assert "when it was reported" in serious(checks)  # of FLOOR, whose own time is proven
    assert "FLOOR" not in serious(hospital.check(files=files, drop=["recorded"]))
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


@pytest.mark.parametrize("files", [1, 2])
def test_values_that_a_later_one_has_overwritten(hospital, files):
    daily = hospital.notes.query("code == 'DIZZY'")
    totals = 5 * hospital.rng.integers(0, 12, len(daily))
    overwritten = daily["stay"].isin(hospital.falls["stay"][::2])
    hospital.add("MORSE", daily, totals)
    assert signs(hospital.check(files=files)) == set()
    hospital.notes = hospital.notes.query("code != 'MORSE'")
    last = pd.Series(totals, daily.index).groupby(daily["stay"]).transform("last")
    hospital.add("MORSE", daily, last.where(overwritten, totals))
    checks = hospital.check(files=files)
    assert signs(checks) == {("MORSE", "", True, "overwritten")}
    assert "had overwritten the others" in serious(checks)


def test_a_value_that_truly_lasts_is_not_taken_for_overwritten(hospital):
    daily = hospital.notes.query("code == 'DIZZY'")
    lasting = daily["stay"].isin(hospital.stays["stay"][:300])  # they have four times the risk
    totals = pd.Series(5 * hospital.rng.integers(0, 12, len(daily)), daily.index)
    hospital.add("MORSE", daily, totals.mask(lasting, 60))
    assert signs(hospital.check()) == set()


@pytest.mark.parametrize("recording", [True, False])
def test_a_response_to_a_fall_that_sometimes_comes_first(hospital, recording):
    """Five times the fall rate is believed of a record only if its time is proven."""
    hospital.add("WEAK", hospital.falls[20:].assign(time=hospital.falls["time"] + HOUR))
    hospital.add("WEAK", hospital.falls[:20].assign(time=hospital.falls["time"] - 15 * HOUR))
    hospital.add("WEAK", hospital.notes.query("code == 'DIZZY'").sample(600, random_state=0))
    checks = hospital.check(drop=[] if recording else ["recorded"])
    assert ("usual response to a fall" in serious(checks)) == (not recording)


def test_a_diagnosis_of_falling_has_a_lower_limit_than_others(hospital):
    hospital.notes = hospital.notes[:0]
    for code in "R29.6", "F03":
        hospital.add(code, hospital.falls[-20:])
        hospital.add(code, hospital.stays[-100:].assign(time=hospital.stays["admitted"]))
    columns = {"stay": "stay", "code": "code"}
    source = {"system": "ICD-10", "known_at": "admission", "columns": columns}
    checks = hospital.check(drop=["recorded"], maps=None, notes=source)
    assert signs(checks) == {("R29.6", "", True, "fall code")}
