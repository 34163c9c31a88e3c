import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from fallrisk.errors import InputError
from fallrisk.profiling import Eligibility, adjust
from fallrisk.profiling.adjustment import fixed_effects
from fallrisk.profiling.adjustment.wording import summary
from fallrisk.tables.reading import read_table

EFFECTS = np.linspace(-0.6, 0.6, 20)


def adjusted(table, formula="died ~ age", **rules):
    return adjust(table, formula, unit="hospital", eligibility=Eligibility(**rules))


def test_ratios_and_fixed_effects_agree_with_r(shared):
    folder = shared / "profiling/reference"
    table, expected = read_table(folder / "medpar.csv"), pd.read_csv(folder / "oe_medpar.csv")
    units = adjust(table, "died ~ hmo + white + age80 + C(type)", unit="provnum").units
    names = (
        "unit cases observed expected variance oe oe_lower oe_upper fixed_effect fixed_effect_se"
    )
    np.testing.assert_allclose(units[names.split()].astype(float), expected, rtol=0, atol=1e-6)
    assert (units["oe_flag"] == "high").tolist() == (expected["lower"] > 1).tolist()
    assert (units["fixed_effect_flag"] == "not computable").sum() == 6


def test_the_quick_fixed_effects_are_close_to_full_refits(patients, monkeypatch):
    table = patients(np.linspace(-1, 1, 60), size=100)
    columns = ["fixed_effect", "fixed_effect_se"]
    exact = adjusted(table).units[columns]
    monkeypatch.setattr(fixed_effects, "EXACT_UP_TO", 0)
    quick = adjusted(table).units[columns]
    assert not quick.equals(exact)
    np.testing.assert_allclose(quick, exact, rtol=0, atol=1e-3)


def test_a_bad_hospital_is_flagged_and_one_with_old_patients_is_not(patients):
    result = adjusted(patients([1.3, *[0] * 19], size=500, seed=None))
    units = result.units
    assert units["observed_rate"].idxmax() >= 17
    assert units["shrunken_oe_flag"].tolist() == ["high", *["none"] * 19]
    assert set(units.filter(like="_flag").iloc[0]) == {"high"}
    assert units["expected"].sum() == pytest.approx(units["observed"].sum())
    assert (
        "More events than a typical unit would have with the same patients: 0 "
        in summary(result)[1]
    )


def test_shrinking_follows_its_definitions(patients):
    result = adjusted(patients(EFFECTS))
    units, sd = result.units, result.fit.sd
    np.testing.assert_allclose(units["observed"] - units["predicted"], units["effect"] / sd**2)
    weight = 1 - (units["effect_sd"] / sd) ** 2
    blend = weight * units["observed"] + (1 - weight) * units["expected_typical"]
    np.testing.assert_allclose(units["shrunken_events"], blend.astype(float))
    outlying = (units["effect"] / units["effect_sd"]).abs() > 1.96
    assert outlying.any()
    assert outlying.equals(units["shrunken_oe_flag"] != "none")


def test_without_variation_nobody_is_an_outlier():
    table = pd.DataFrame({"hospital": list("ABCDEF"), "falls": 3, "stays": 1000})
    result = adjusted(table, "cbind(falls, stays - falls) ~ 1")
    assert result.units["shrunken_oe"].tolist() == [1] * 6
    assert set(result.units["shrunken_oe_flag"]) == {"none"}
    assert summary(result)[0].startswith("No between-unit variation was detected")


def test_a_hospital_level_covariate_changes_the_reference_and_the_output_says_so(patients):
    table = patients([*[1] * 10, *[-1] * 10]).eval("teaching = hospital < 10")
    assert (adjusted(table).units["shrunken_oe_flag"] != "none").sum() > 15
    result = adjusted(table, "died ~ age + teaching")
    assert (result.units["shrunken_oe_flag"] == "none").all()
    assert "judged against, units like it in teaching" in summary(result)[-1]


def test_a_unit_that_a_covariate_singles_out_has_no_fixed_effect(patients):
    result = adjusted(patients(EFFECTS).eval("burns = hospital == 3"), "died ~ age + burns")
    assert result.units["fixed_effect"].isna().tolist() == [h == 3 for h in range(20)]


def test_no_unit_is_left_out_unasked_and_every_row_is_counted(patients):
    extra = {"hospital": ["tiny", "blank", None], "age": [70, None, 70], "died": 0}
    result = adjusted(pd.concat([patients(EFFECTS), pd.DataFrame(extra)], ignore_index=True))
    units = result.units.set_index("unit")
    assert 0.9 < units.loc["tiny", "shrunken_oe"] < 1 < units.loc["tiny", "oe_upper"] < np.inf
    assert units["reason"].dropna().to_dict() == {"blank": "no complete, eligible row"}
    assert result.notes[0] == "Left out 1 of 4,003 rows: hospital is blank."
    assert result.notes[1].startswith("Left out 1 of 22 units, and their 1 rows")


def test_letter_case_makes_no_new_unit_and_neither_does_a_total():
    names = ["North", "north ", "South", "Total"]
    table = pd.DataFrame({"hospital": names, "falls": [1, 2, 3, 6], "others": [9, 9, 9, 27]})
    units = adjusted(table, "cbind(falls, others) ~ 1").units
    assert units["unit"].tolist() == ["North", "South", "Total"]
    assert units["observed"].tolist() == [3, 3, pd.NA]


def test_a_unit_that_is_only_called_total_is_compared(patients):
    table = patients(EFFECTS[:4], size=100)
    result = adjusted(table.assign(hospital=table["hospital"].replace(0, "Total")))
    assert result.units["reason"].isna().all()
    assert "Total is taken as a unit" in result.notes[0]


def test_eligibility_rules_are_strict_and_judge_units_before_patients(patients):
    table = patients(EFFECTS[:8], size=100).astype({"died": float}).assign(moved="no")
    table.loc[0:9, "moved"] = table.loc[100:110, "moved"] = "yes"  # 10% and 11%
    table.loc[[200, 300, 301], "died"] = np.nan  # 1% and 2%
    table.loc[400:409, "age"] = 0
    table = table.drop([*range(425, 500), *range(524, 600)])  # 25 and 24 cases
    rules = {"min_cases": 25, "max_missing": 0.01, "max_transferred": 0.1}
    units = adjusted(table, **rules, transferred="moved", exclude=("age < 1",)).units
    assert units["reason"].dropna().to_dict() == {
        1: "over 10% of cases were transferred",
        3: "over 1% of cases lack their outcome",
        5: "fewer than 25 cases",
    }
    assert units["cases"].dropna().tolist() == [90, 99, 15, 100, 100]


@settings(max_examples=8)
@given(seed=st.integers(0, 1000))
def test_order_and_counting_rows_together_change_nothing(patients, seed):
    table = patients(EFFECTS[::2], size=60, seed=seed)
    counts = table.groupby(["hospital", "age"])["died"].agg(["sum", "size"]).reset_index()
    counted = adjusted(counts.sample(frac=1, random_state=seed), "cbind(sum, size - sum) ~ age")
    pd.testing.assert_frame_equal(counted.units, adjusted(table).units, atol=1e-6)


@pytest.mark.parametrize(
    ("formula", "rules", "message"),
    [
        ("died ~ C(hospital)", {}, "Take it out of the formula"),
        ("died ~ age", {"min_cases": 999}, "needs two units.*fewer than 999"),
        ("died ~ age", {"max_missing": 10}, "between 0 and 1"),
        ("died ~ age", {"max_transferred": 0.1}, "name the column"),
        ("died ~ age", {"exclude": ("age",)}, "must be 0 or 1"),
        ("died ~ age", {"exclude": ("print(age)",)}, "cannot hold"),
    ],
)
def test_refusals_name_their_cause(patients, formula, rules, message):
    with pytest.raises(InputError, match=message):
        adjusted(patients(EFFECTS), formula, **rules)
