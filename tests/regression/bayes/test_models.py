import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from scipy.special import betaln
from scipy.stats import chi2, chi2_contingency

import fallrisk
from fallrisk import InputError, regression
from fallrisk.regression.bayes.priors import prior_root
from fallrisk.regression.formulas.design import learn_cases
from tests.regression.bayes.wards import admissions

PAPER = regression.Settings(prior="paper")


@pytest.fixture(scope="module")
def table():
    return admissions()


@pytest.fixture(scope="module")
def model(table):
    return regression.fit(table, "died ~ age + aps + hospital + rare")


def test_medpar_matches_jags_and_proc(shared):
    folder = shared / "profiling/reference"
    medpar = pd.read_csv(folder / "medpar.csv")
    jags = json.loads((folder / "jags_logistic_medpar.json").read_text())
    found = fallrisk.regress(medpar, "died ~ hmo + white + age80 + C(type)", settings=PAPER)
    ours, theirs = found.tables["coefficients"], pd.DataFrame(jags["summary"].values())
    error, model = np.hypot(ours["mcse"], theirs["mcse"]), found.models["M1"]
    narrow = model.coefficients(0.75)
    # For a normal, each statistic's Monte Carlo error is this multiple of the mean's.
    for values, name, multiple in [
        *((ours["mean"], "mean", 1), (ours["sd"], "sd", 0.71)),
        *((narrow["lower"], "q125", 1.6), (narrow["upper"], "q875", 1.6)),
        *((ours["lower"], "q025", 2.67), (ours["upper"], "q975", 2.67)),
    ]:
        assert ((values - theirs[name]).abs() < 4 * multiple * error).all(), name
    fit = found.tables["comparison"].iloc[0]
    assert fit[["mean_deviance", "p_dic", "dic"]].tolist() == pytest.approx(
        [jags["dic"][name] for name in ("Dbar", "pD", "DIC")], abs=0.3
    )
    assert fit["aic"] == pytest.approx(1893.91, abs=0.005)
    patterns = pd.DataFrame(jags["predicted"])
    risks = model.predict(patterns)
    allowed = (risks["upper"] - risks["lower"]) / np.sqrt(ours["ess_bulk"].min())  # four errors
    assert ((risks["risk"] - patterns["posterior_mean_risk"]).abs() < allowed).all()

    cases = learn_cases(medpar, model.design.formula)
    medpar["glm"] = (1 / (1 + np.exp(-cases.matrix @ ours["ml_estimate"]))).round(12)
    measures = regression.validate(medpar, scores=["glm"], outcome="died").tables["validation"]
    proc = json.loads((folder / "proc_delong.json").read_text())["medpar_glm"]
    assert measures.loc[0, ["auc", "auc_lower", "auc_upper", "brier"]].tolist() == pytest.approx(
        [proc[name] for name in ("auc", "lower", "upper", "brier")], abs=1e-8
    )


@settings(max_examples=15)
@given(
    st.floats(1e-3, 1e3), st.floats(-100, 100), st.sampled_from(["aps*trauma", "aps + I(aps**2)"])
)
def test_the_default_prior_on_risks_ignores_units_and_zeros(scale, shift, terms):
    table, spreads = admissions(60), []
    for aps in table["aps"], scale * (table["aps"] + shift):
        cases = learn_cases(table.assign(aps=aps), f"died ~ {terms}")
        root = cases.matrix @ prior_root(cases, "weak")
        spreads.append(root @ root.T)
    assert np.allclose(*spreads)


def test_a_category_without_deaths_is_named_and_sensible(table, model):
    rare = model.coefficients().set_index("coefficient").loc["rare"]
    assert -4 < rare["mean"] < 0
    assert rare["lower"] > -8
    assert any(note.startswith("rare has no events in its 8 rows") for note in model.notes)
    vague = fallrisk.regress(table, "died ~ rare", settings=PAPER).tables["coefficients"].iloc[1]
    assert vague["mean"] == pytest.approx(-26, abs=2)  # half of the prior
    assert np.isnan(vague["ml_estimate"])


def test_an_empty_reference_is_named(table):
    kinds = table.assign(kind=np.where(table["rare"], "a", "b"))
    assert regression.fit(kinds, "died ~ kind").notes[0].startswith("kind = a has no events")


def test_screening(table):
    table = table.assign(flat=table.groupby("died").cumcount() % 2, same=1, never=np.nan)
    terms = "aps + flat + rare + same + never + trauma"
    found = regression.screen(table, f"died ~ {terms}", settings=PAPER).set_index("term")
    assert found.attrs["formula"] == "died ~ aps + trauma"
    for term in "trauma", "rare":
        counts = pd.crosstab(table[term], table["died"])
        g_test = chi2_contingency(counts, correction=False, lambda_="log-likelihood")
        assert found.loc[term, "p"] == pytest.approx(g_test.pvalue, rel=1e-3)
    rare = found.loc["rare"]
    assert (rare["p"] < 0.25, rare["upper_75"] < 0, rare["kept"]) == (True, True, False)
    assert found.loc["never", "verdict"] == "nothing to compare"
    assert regression.screen(table, "died ~ flat", ["flat"])["verdict"].tolist() == ["forced"]


def test_a_large_category_without_deaths_passes_screening(table):
    table = table.assign(safe=1 * ((table["died"] == 0) & (table.index < 100)))
    assert regression.screen(table, "died ~ safe")["kept"].all()


def test_leaving_out_matches_the_exact_answer():
    """With only an intercept and a flat prior on it, the rate's posterior is a beta."""
    deaths = np.random.default_rng(0).binomial(3, 0.3, 80)
    died = (np.arange(3) < deaths[:, np.newaxis]).ravel()
    table = pd.DataFrame({"died": died, "patient": np.repeat(np.arange(80), 3)})
    a, b = died.sum(), (~died).sum()
    exact = (betaln(a, b) - betaln(a - deaths, b - (3 - deaths))).sum()
    found = fallrisk.regress(table, "died ~ 1", settings=PAPER).tables["comparison"]
    assert found.loc[0, "elpd_loo"] == pytest.approx(exact, abs=0.1)


def test_copied_rows_widen_intervals_by_their_root(table):
    found = fallrisk.regress(pd.concat([table[:200].assign(patient=range(200))] * 4), "died ~ aps")
    assert found.tables["coefficients"]["widening"].tolist() == pytest.approx([2, 2])
    assert "2.0 times as wide" in found.conclusions[0]


def test_bends_and_products_are_found(table):
    log_odds = table["noise"] ** 2 - 2 + table["trauma"] * (table["age"] - 55) / 15
    table = table.assign(died=log_odds > np.random.default_rng(3).logistic(size=len(table)))
    formulas = ["died ~ noise + age*trauma + aps*trauma", "died ~ age + age:trauma"]
    found = fallrisk.regress(table, formulas)
    bends = found.tables["linearity"].query("model == 'M1'").set_index("term")["bends"]
    assert bends[["noise", "aps"]].tolist() == [True, False]
    verdicts = found.tables["interactions"]["verdict"].tolist()
    assert verdicts == ["keep", "drop", "add its main effects"]
    curve = found.tables["smooths"].query("term == 'noise'")["smooth"].to_numpy()
    assert min(curve[0], curve[-1]) > curve[20] + 1.5
    assert any("of trauma" in note and "holds where age is 0" in note for note in found.notes)


def test_candidates_share_their_rows_and_blanks_are_counted(table):
    table = table.assign(aps=table["aps"].mask(table.index < 30))
    found = fallrisk.regress(table, {"age": "died ~ age", "aps": "died ~ aps"})
    assert found.tables["comparison"]["rows"].tolist() == [870, 870]
    assert "In development: Left out 30 of 900 rows: aps is blank." in found.notes
    assert found.conclusions[0] == "aps predicts left-out patients best, and clearly so."


def test_a_saved_model_predicts_the_same_and_says_why_not(table, model, tmp_path):
    new = table[:4].assign(hospital=["a", "new", "a", "a"], age=[50, 50, None, 80])
    regression.save(model, tmp_path / "m.json")
    found = regression.load(tmp_path / "m.json").predict(new.drop(columns="died"))
    pd.testing.assert_frame_equal(found, model.predict(new))
    assert found["risk"].isna().tolist() == found["reason"].notna().tolist() == [0, 1, 1, 0]
    assert found.loc[0, "lower"] < found.loc[0, "risk"] < found.loc[0, "upper"]
    assert found.loc[3, "risk"] == pytest.approx(model.predict(new[3:])["risk"].item())
    assert model.predict(new[1:3])["risk"].isna().all()


def test_filled_blanks_are_filled_in_new_patients_too(table):
    gaps = table.assign(aps=table["aps"].mask(table.index < 9))
    model = regression.fit(gaps, "died ~ aps", regression.Settings(fill={"aps": "60"}))
    assert (model.rows, model.notes) == (900, ("Took 9 blanks in aps as 60.",))
    assert model.predict(pd.DataFrame({"aps": [None, "60"]}))["risk"].nunique(dropna=False) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda file: file.update(version=2, more=1), "version"),
        (lambda file: file["draws"][0].pop(), "do not fit"),
        (lambda file: file["design"]["codings"].clear(), "do not fit"),
        (lambda file: file["draws"][0].sort(), "not converged"),
    ],
)
def test_a_damaged_model_is_refused(model, tmp_path, change, message):
    regression.save(model, path := tmp_path / "m.json")
    change(file := json.loads(path.read_text()))
    path.write_text(json.dumps(file))
    with pytest.raises(InputError, match=message):
        regression.load(path)


def test_the_papers_smr_interval_and_both_degrees_of_freedom():
    risk = np.linspace(0.1, 1.9, 195) * 33 / 0.909 / 195
    table = pd.DataFrame({"died": np.arange(195) % 6 == 0, "score": risk})
    row = regression.validate(table, scores=["score"], outcome="died").tables["validation"].iloc[0]
    assert row[["smr", "smr_lower", "smr_upper"]].tolist() == pytest.approx(
        [0.909, 0.6257, 1.2766], abs=1e-4
    )
    assert [row["p"], row["p_less_2_df"]] == pytest.approx(chi2.sf(row["hosmer_lemeshow"], [10, 8]))
    assert row["brier_of_constant"] == pytest.approx(0.141, abs=5e-4)


def test_validation_without_events_is_undefined_and_says_so(table, model):
    found = regression.validate(table[table["died"] == 0], {"a": model}, ["risk"])
    assert found.tables["validation"][["auc", "slope"]].isna().all(axis=None)
    assert "the AUC is undefined" in found.notes[-1]


def test_a_score_is_recalibrated_on_the_development_rows_alone():
    table, holdout = admissions(3000), regression.Holdout(later="admitted", share=0.3)
    found = fallrisk.regress(table, "died ~ 1", scores=["gloomy"], holdout=holdout)
    line = found.tables["recalibration"].iloc[0]
    assert line["rows"] == 2100
    assert line[["intercept", "slope"]].tolist() == pytest.approx([-1.5, 0.5], abs=0.1)
    measures = found.tables["validation"].set_index("model")
    assert measures.loc["gloomy", "smr_upper"] < 1
    assert 0.85 < measures.loc["gloomy, recalibrated", "smr"] < 1.15


@given(st.lists(st.integers(0, 15), min_size=40, max_size=40), st.sampled_from(["later", "groups"]))
def test_no_patient_is_on_both_sides(patients, kind):
    patients = np.array([*patients, *range(16, 56)])
    table = pd.DataFrame({"when": np.arange(80) // 2})
    earlier, held, _ = regression.Holdout(**{kind: "when"}).split(table, patients, seed=0)
    assert (earlier != held).all()
    assert not set(patients[earlier]) & set(patients[held])


def test_since_is_read_on_the_columns_own_clock():
    times = pd.Series(["2024-01-31 23:00", "2024-02-01 00:00", None])
    holdout = regression.Holdout(later="at", since="2024-02-01")
    for column in times, pd.to_datetime(times).dt.tz_localize("Asia/Seoul"):
        earlier, held, notes = holdout.split(pd.DataFrame({"at": column}), np.arange(3), 0)
        assert (earlier.tolist(), held.tolist()) == ([1, 0, 0], [0, 1, 0])
        assert str(notes[-1]) == "Left out 1 of 3 rows: at is blank."
    with pytest.raises(InputError, match="0 to validate"):
        replace(holdout, since="2030-01-01").split(pd.DataFrame({"at": times}), np.arange(3), 0)
