from pathlib import Path

import pandas as pd

import fallrisk
from tests.profiling.wards.simulation import Ward, simulate
from tests.sites import edited


def test_the_command_flags_the_worse_ward_and_names_no_patient(run, tmp_path):
    wards = {"<b>North": Ward(harm=2), "South": Ward(), "East": Ward(), "West": Ward()}
    simulate(tmp_path / "site", wards, 3000, 0.01, 0, {"period": {"until": "2015-10-03"}})
    code, output, errors = run("profile", "wards", "site", "-o", "out")
    assert code == 0
    assert "worse" in next(line for line in output.splitlines() if "North" in line)
    assert "3% of 2015-Q4" in errors
    assert pd.read_csv("out/ward_quarters.csv")["quarter"].max() == "2015-Q4"
    assert pd.read_csv("out/units.csv")["period"].dropna().max() == "2015-Q3"
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "Injurious falls, 2015-Q3" in page
    assert "<b>North" not in page
    assert not any("South1" in path.read_text(encoding="utf-8") for path in Path("out").iterdir())


def test_every_site_has_cards_although_their_records_end_in_different_years(hospitals):
    counts = fallrisk.ward_counts(hospitals)
    cards = fallrisk.profiling.compare_wards(counts.table)
    assert len(cards["ratio_overall"].groups) == 1
    assert cards["falls"].groups.groupby("group")["period"].max().tolist() == ["2015-Q3", "2016-Q2"]
    # Falls before a stay's first prediction time are in no window, but are on the cards.
    assert counts.table["falls"].sum() > sum(site.table["falls"].sum() for site in hospitals)


def test_a_site_without_injury_levels_has_no_injurious_cards(run, hospitals, tmp_path):
    site = edited(hospitals[1], tmp_path, (", injury: Severity", ""), ("injury_levels", "# "))
    assert run("profile", "wards", site, "-o", "out", "--tables-only")[0] == 0
    assert set(pd.read_csv("out/units.csv")["indicator"]) == {"ratio_overall", "ratio", "falls"}
