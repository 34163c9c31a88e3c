import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from fallrisk.profiling import adjust, validate_adjustment

EFFECTS = np.random.default_rng(0).normal(0, 0.6, 60)


def test_measures_are_those_worked_out_from_the_earlier_fit(patients):
    earlier, later = patients(EFFECTS, size=80), patients(EFFECTS, size=120, seed=1)
    earlier.loc[earlier["hospital"] == 7, "died"] = 0
    later["age"] += 5  # centring must not follow
    result = validate_adjustment(earlier, later, "died ~ center(age)", unit="hospital")

    fit = adjust(earlier, "died ~ age", unit="hospital")
    past, age = fit.units.iloc[later["hospital"]].reset_index(), later["age"]
    (a, b), (c, d) = fit.standard_coefficients["estimate"], fit.coefficients["estimate"]
    risks = {
        "standard": expit(a + b * age) * past["oe"],
        "multilevel": expit(c + d * age + past["effect"]),
    }
    observed, measures = later.groupby("hospital")["died"].sum(), result.measures
    for model, risk in risks.items():
        expected = risk.groupby(later["hospital"]).sum()
        error = (observed - expected) / 120
        tail = np.minimum(
            stats.poisson.cdf(observed, expected), stats.poisson.sf(observed - 1, expected)
        )
        row = measures[measures["model"] == model].iloc[0]
        assert row[["mae", "rmse", "coverage", "brier", "auroc"]].tolist() == pytest.approx(
            [
                error.abs().mean(),
                np.sqrt((error**2).mean()),
                (tail >= 0.025).mean(),
                ((later["died"] - risk) ** 2).mean(),
                roc_auc_score(later["died"], risk),
            ],
            abs=1e-5,
        )
    with_events = (fit.units["observed"] > 0) & (observed > 0)
    assert measures["count"].unique().tolist() == [60, with_events.sum()]
    assert f"For {(risks['standard'] > 1).sum()} later patients" in result.notes[-2]
    assert f"For {(risks['standard'] == 0).sum()} later patients" in result.notes[-1]


def test_a_flag_counts_as_foreseen_only_in_the_same_direction(patients):
    earlier = patients([*[0] * 17, 1.5, 1.5, -1.5], size=1000, seed=None)
    later = patients([*[0] * 17, 1.5, -1.5, 0], size=1000, seed=None)
    result = validate_adjustment(earlier, later, "died ~ age", unit="hospital")
    assert result.stability.iloc[1].tolist() == ["multilevel", 3, 2, 1, 1 / 2, 1 / 3]
    assert result.flags.iloc[-1].tolist() == ["multilevel", "high", 1, 0, 1]


def test_only_shared_units_are_used_and_unseen_levels_are_counted(patients):
    earlier = patients(EFFECTS[:12]).query("hospital > 0").assign(kind=lambda t: t.index % 2)
    later = patients(EFFECTS[:14], seed=1).assign(kind=lambda t: np.minimum(t.index % 100, 2))
    result = validate_adjustment(earlier, later, "died ~ age + C(kind)", unit="hospital")
    pd.testing.assert_frame_equal(
        result.forecasts[["unit", "cases"]],
        pd.DataFrame({"unit": [str(h) for h in range(1, 12)], "cases": 4.0}),
    )
    assert any("3 of 14 units" in note for note in result.notes)
    assert any("2,156 of 2,200 rows: C(kind) has a level" in note for note in result.notes)
