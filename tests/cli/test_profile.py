from pathlib import Path

import pandas as pd
import pytest

WARDS = "ward,falls,days\n007,0,900\n7,0,0\n<b>x</b>,25,1500\n=1+1,4,1200\nE,6,2100\nF,5,1900\n"
COLUMNS = ("--unit", "ward", "--events", "falls")


@pytest.fixture
def profile(run):
    def profile(command, *options, text=WARDS):
        Path("wards.csv").write_text(text)
        return run("profile", command, "wards.csv", "-o", "out", *options)

    return profile


def page():
    return Path("out/report.html").read_text(encoding="utf-8")


def test_rates(profile):
    code, said, noted = profile("rates", *COLUMNS, "--days", "days", "--compare-priors")
    assert code == 0
    assert "1 worse" in said
    assert "Not assessable: 7 " in noted
    units = pd.read_csv("out/units.csv", dtype={"unit": str})
    assert {"observed", "estimate", "lower", "upper", "quality_index"} < set(units)
    assert list(units["unit"][:4]) == ["007", "7", "<b>x</b>", "'=1+1"]
    assert units["observed"][2] == pytest.approx(25 / 1.5)
    assert "Probably worse than the benchmark: &lt;b&gt;x" in page()
    assert "hierarchical" in set(pd.read_csv("out/priors.csv")["prior"])


def test_a_published_benchmark_and_no_page(profile):
    options = ("--days", "days", "--benchmark", 4.31, 4.61, "--tables-only")
    assert profile("rates", *COLUMNS, *options, text="ward,falls,days\nX,8,2348\n")[0] == 0
    assert pd.read_csv("out/units.csv")["quality_index"][0] == pytest.approx(0.749704)
    assert not Path("out/report.html").exists()


def test_equal_units_are_not_ranked(profile):
    text = "ward,falls,days\n" + "".join(f"{ward},3,1000\n" for ward in "ABCDEF")
    profile("proportions", *COLUMNS, "--cases", "days", text=text)
    assert "so they are not ranked" in page()


def test_means_over_periods_and_indicators(profile):
    text = "ward,i,q,m,sd,n\n" + "".join(
        f"{ward},{item},2026-Q{quarter},{mean},0.8,20\n"
        for ward, mean in zip("ABC", (2, 3.5, 5), strict=True)
        for item in ("joy", "trust")
        for quarter in (1, 2)
    )
    options = ("--unit", "ward", "--mean", "m", "--sd", "sd", "--respondents", "n")
    assert profile("means", *options, "--period", "q", "--indicator", "i", text=text)[0] == 0
    overall = pd.read_csv("out/overall.csv").groupby("unit")["overall_index"].max()
    assert overall["A"] < overall["B"] < overall["C"]
    assert "Trends." in page()
    assert "joy, 2026-Q2" in page()


def test_outliers(profile):
    code, said, _ = profile("outliers", *COLUMNS, "--days", "days", "--target", 3.2)
    assert (code, "2 by the naive rule, 1 by the reporting rule" in said) == (0, True)
    assert "The target is 3.20" in page()


@pytest.mark.parametrize(
    "options",
    [
        ("rates", *COLUMNS, "--days", "days"),
        ("proportions", *COLUMNS, "--cases", "days"),
        ("outliers", *COLUMNS, "--days", "days", "--target", 1),
        ("adjusted", "--unit", "ward", "--formula", "cbind(falls, days - falls) ~ 1"),
    ],
)
def test_a_small_count_is_in_the_tables_but_on_the_page_only_if_asked(profile, options):
    text = "ward,falls,days\nA,4,1200\nB,0,900\nC,25,1500\n"
    assert profile(*options, text=text)[0] == 0
    assert 4 in pd.read_csv("out/units.csv").iloc[0].tolist()
    assert ("<td>not shown</td>" in page(), "<td>25</td>" in page()) == (True, True)
    giveaways = ">A</td><td>4<", "1,200</td><td>4<", "4 in 1,", "4 of 1,", "3.33"
    assert not any(giveaway in page() for giveaway in giveaways)
    profile(*options, "--min-patients", 1, text=text)
    assert any(giveaway in page() for giveaway in giveaways)
    assert profile(*options, text="ward,falls,days\nA,4,1200\nB,3,900\n")[0] == 0
