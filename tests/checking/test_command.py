from pathlib import Path

import pandas as pd


def test_strict_fails_only_on_a_serious_finding(hospital, run):
    assert run("check", hospital.write(), "--strict")[0] == 0
    hospital.add("WEAK", hospital.before_falls(30))
    code, output, _ = run("check", hospital.write())
    assert code == 0
    assert output.splitlines()[2].startswith("  Serious in notes: 'WEAK' (mapped)")
    assert run("check", hospital.write(), "--strict")[0] == 3


def test_the_page_shows_no_text_of_a_few_patients(hospital, run):
    rows = hospital.notes.query("code == 'CONFUSED'")
    hospital.add("MORSE", rows[:40], "<b>unsure</b>")
    hospital.add("MORSE", pd.concat([rows[:1]] * 99), "Her daughter rang")
    assert run("check", hospital.write(), "-o", "out")[0] == 0
    page = Path("out/check.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;unsure" in page
    assert "daughter" not in page
    assert "MRN" not in page
    assert "daughter" in Path("out/unmapped.csv").read_text(encoding="utf-8")
    assert Path("out/unmapped.csv").stat().st_mode & 0o077 == 0
    assert list(pd.read_csv("out/matrix.csv")) == ["concept", "Test"]


def test_two_sites_need_two_names(hospital, run):
    code, _, errors = run("check", hospital.write(), hospital.write())
    assert code == 1
    assert "a `name` of its own" in errors
