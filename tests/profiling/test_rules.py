from fractions import Fraction
from math import ceil, floor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from scipy import stats

from fallrisk.errors import InputError
from fallrisk.profiling import Rules, find_outliers
from fallrisk.profiling.outliers.rules import RULES

PAPER = Rules(0.15)


def outliers(events, cases, target=0.15, **columns):
    table = pd.DataFrame({"u": range(len(events)), "z": events, "n": cases, **columns})
    named = {name: name for name in columns if name != "goal"}
    return find_outliers(table, unit="u", events="z", cases="n", target=target, **named)


def test_the_reference_table(shared):
    table = pd.read_csv(shared / "profiling/reference/critical_counts.csv")
    names, cases = ["naive", "report", "change"], table["J"].to_numpy(float)
    counts = PAPER.critical_counts(cases)
    assert counts.to_numpy().tolist() == table[[f"omin_{n}" for n in names]].to_numpy().tolist()
    for true in (0.1, 0.15, 0.2):
        expected = table[[f"flag_{name}_{true}" for name in names]].to_numpy()
        assert PAPER.flag_chances(cases, true).to_numpy() == pytest.approx(expected, abs=1e-8)
    chance = PAPER.acceptable(counts["reporting"].to_numpy(), cases)
    assert chance == pytest.approx(table["P_at"].to_numpy(), abs=1e-8)
    avoidable = PAPER.avoidable(counts["change"].to_numpy(), cases)
    assert avoidable == pytest.approx(table["G_at"].to_numpy(), abs=1e-8)


def test_how_the_rules_compare_by_volume():
    counts = PAPER.critical_counts(np.arange(1, 1001))
    assert counts["change"].first_valid_index() == 3
    assert counts.index[counts["change"] > counts["reporting"]].max() == 8
    assert (counts["change"] < counts["reporting"]).loc[17:].all()
    assert counts.index[counts["change"] / counts.index < 0.15].min() == 181
    false_flags = PAPER.flag_chances(counts.index, 0.15)
    assert false_flags["reporting"].mean() == pytest.approx(0.0503433, abs=1e-7)
    assert false_flags["reporting"][1] == pytest.approx(0.15)
    assert false_flags["change"][1000] == pytest.approx(0.7152, abs=1e-4)


@given(st.integers(1, 99), st.booleans())
def test_meeting_the_target_exactly_is_not_flagged(percent, higher):
    counts = Rules(percent / 100, higher_is_better=higher).critical_counts(np.arange(1, 301))
    due = [Fraction(percent, 100) * cases for cases in range(1, 301)]
    assert list(counts["naive"]) == [ceil(n) - 1 if higher else floor(n) + 1 for n in due]


@given(
    st.sampled_from(["proportion", "rate", "ratio"]),
    st.floats(0.01, 0.9),
    st.integers(1, 400),
    st.booleans(),
)
def test_units_are_flagged_from_the_critical_count_on(kind, target, volume, higher):
    rules, events = Rules(target, kind=kind, higher_is_better=higher), np.arange(volume + 1.0)
    for rule, count in rules.critical_counts([volume]).iloc[0].items():
        beyond = events <= count if higher else events >= count
        assert (rules.flags(rule, events, np.array(volume)) == beyond).all()


@pytest.mark.parametrize(("kind", "volume"), [("rate", 2500), ("ratio", 2.5)])
def test_rates_and_ratios_against_integration(kind, volume):
    rules, posterior = Rules(3, kind=kind), stats.gamma(11.5, scale=1 / 2.5)
    assert rules.acceptable(11, volume) == pytest.approx(posterior.cdf(3))
    assert rules.avoidable(11, volume) == pytest.approx(
        2.5 * posterior.expect(lambda x: x - 3, lb=3)
    )


def test_higher_is_better_mirrors_lower():
    table = pd.DataFrame({"u": range(21), "z": range(20, -1, -1), "n": 20})
    found = find_outliers(
        table, unit="u", events="z", cases="n", target=0.85, higher_is_better=True
    )
    mirror = outliers(range(21), [20] * 21)
    assert found.units[list(RULES)].equals(mirror.units[list(RULES)])
    assert list(found.critical_counts["sensitivity"]) == pytest.approx(
        [0.5886, 0.1958, 0.3704], abs=1e-4
    )


@pytest.mark.parametrize(("kind", "volume"), [("rate", 2500), ("ratio", 2.5)])
def test_a_rate_that_should_be_high_against_integration(kind, volume):
    rules, posterior = Rules(6, kind=kind, higher_is_better=True), stats.gamma(11.5, scale=1 / 2.5)
    assert rules.acceptable(11, volume) == pytest.approx(posterior.sf(6))
    assert rules.avoidable(11, volume) == pytest.approx(
        2.5 * posterior.expect(lambda x: 6 - x, ub=6)
    )
    assert rules.critical_counts([volume])["naive"].item() == 14
    assert (rules.in_control, rules.out_of_control) == pytest.approx((8, 4))


@pytest.mark.parametrize("higher", [False, True])
@pytest.mark.parametrize(("volume", "per"), [("days", 1000), ("expected", 1)])
def test_sensitivity_specificity_and_ppv_of_rates_and_ratios_against_simulation(
    volume, per, higher
):
    good, bad = (4, 2) if higher else (2, 4)
    true = np.repeat([good, bad], 10_000)
    events = np.random.default_rng(0).poisson(5 * true)
    table = pd.DataFrame({"u": range(len(true)), "z": events, "n": 5 * per, "c": 1 * (true == bad)})
    options = {volume: "n", "target": 3, "confirmed": "c", "higher_is_better": higher}
    found = find_outliers(table, unit="u", events="z", **options)
    exact, seen = found.critical_counts, found.units.groupby(true)[list(RULES)].mean().astype(float)
    sensitivity, false_flags = exact["sensitivity"], 1 - exact["specificity_in_control"]
    assert list(sensitivity) == pytest.approx(list(seen.loc[bad]), abs=0.015)
    assert list(false_flags) == pytest.approx(list(seen.loc[good]), abs=0.015)
    chosen = found.tuning.query("rule == 'naive' or setting in (0.05, 2)")
    ppv = sensitivity / (sensitivity + false_flags)
    assert list(chosen["ppv"]) == pytest.approx(list(ppv), abs=0.015)
    assert found.tuning.query("rule == 'reporting'")["flags"].is_monotonic_increasing
    assert found.tuning.query("rule == 'change'")["flags"].is_monotonic_decreasing


def test_the_prior_alone_flags_nobody():
    found = outliers([0], [1], target=0.001)
    assert found.units["chance_acceptable"][0] < 0.05
    assert not found.tuning["flags"].any()
    assert "only the prior would flag" in found.notes[0]


def test_unreviewed_flags_are_counted_and_kept_out_of_the_ppv():
    found = outliers(
        [9, 8, 145, 1, 9, 0],
        [20, 20, 1000, 20, 20, 0],
        confirmed=[1, 0, None, None, 1, None],
        indicator=list("aaaabb"),
    )
    change = found.tuning.query("rule == 'change' and setting == 2")
    assert change[["flags", "unreviewed", "ppv"]].to_numpy().tolist() == [
        [3, 1, 1 / 2],
        [1, 0, 1],
        [4, 1, 2 / 3],
    ]
    assert found.units.loc[5, list(RULES)].isna().all()
    assert "meets the target (1)" in found.notes[-1]


def test_targets_from_a_column_or_the_peers():
    found = outliers([1, 9], [20, 20], "goal", goal=[0.01, 0.5], indicator=["a", "b"])
    assert list(found.units["naive"]) == [1, 0]
    assert outliers([1, 9], [20, 80], None).units["target"][0] == pytest.approx(0.1)
    with pytest.raises(InputError, match="one target, not 2"):
        outliers([1, 9], [20, 20], "goal", goal=[0.01, 0.5])


@pytest.mark.parametrize("settings", [{"target": 0}, {"target": 15}, {"alpha": 5}, {"omega": 0}])
def test_impossible_settings(settings):
    with pytest.raises(InputError, match="Give"):
        Rules(**{"target": 0.15} | settings)
