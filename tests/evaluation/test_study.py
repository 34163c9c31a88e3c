import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import log_loss, recall_score, roc_auc_score

import fallrisk
from fallrisk import AlertRule, Design, InputError, Study, bn
from fallrisk.evaluation.advice import conclusions
from fallrisk.evaluation.cohort import cohort_tests
from fallrisk.evaluation.forecasts import Folds
from fallrisk.training.trainer import Trainer
from tests.sites import edited, with_columns

A, B = "Hospital A (synthetic)", "Hospital B (synthetic)"
QUICK = Design(folds=3, resamples=100, quick=True)


def test_each_site_has_every_model_update_and_comparator_separately_labelled(study):
    assert list(study.estimates.loc[B].index) == [
        "Local model",
        *(f"From {A}, {update}" for update in ("frozen", "recalibrated", "refitted")),
        *("Plain-table fall node", "Ridge logistic", "Gradient boosting"),
        *("STRATIFY score", "Constant"),
    ]
    at_b = study.estimates.loc[B]
    assert at_b["log_loss"].is_unique
    assert at_b["auroc"]["Constant"] == 0.5
    local_scale = at_b["observed_over_expected"].drop(f"From {A}, frozen")
    assert local_scale.to_numpy() == pytest.approx(1, abs=0.12)
    assert study["sites"]["patients_in_several_folds"].tolist() == [0, 0]


def test_frozen_is_the_other_sites_model_and_threshold_unchanged(study, hospitals, model_a):
    table = hospitals[1].table.dropna(subset="fall")
    fell, risk = table["fall"] == "yes", bn.predict(model_a, table)["risk"]
    row = study.estimates.loc[B, f"From {A}, frozen"]
    assert row["auroc"] == pytest.approx(roc_auc_score(fell, risk))
    assert row["log_loss"] == pytest.approx(log_loss(fell, risk))
    quiet = risk <= model_a.about["threshold"]
    assert row["specificity"] == pytest.approx(recall_score(~fell, quiet))
    notes = " ".join(study.at(B)["notes"]["note"])
    assert re.search("missing in every window here:[^.]*hendrich", notes)
    assert re.search("so ignored:[^.]*stratify", notes)


def test_a_fold_is_scored_by_a_model_trained_without_it(hospitals):
    folds, table = Folds(hospitals[0], QUICK), hospitals[0].table
    forecast, held_out = folds.by_model("", "", Trainer(hospitals[0])), folds.fold == 2
    model = fallrisk.train(replace(hospitals[0], table=table[~held_out]))
    expected = bn.predict(model, table[held_out])["risk"].to_numpy()
    assert np.abs(np.log(forecast.risk[held_out] / expected)).mean() < 0.01


def test_the_tool_is_ranked_by_its_last_known_total_and_met_at_equal_workload(study, hospitals):
    table = hospitals[0].table.dropna(subset="fall")
    at_a, score = study.estimates.loc[A], table["tool_score"].fillna(-1)
    tool = at_a.loc["Hendrich II score"]
    assert tool["auroc"] == pytest.approx(roc_auc_score(table["fall"] == "yes", score))
    assert tool["alerts_per_100_days"] == pytest.approx(100 * (score >= 5).mean())
    assert at_a["alerts_per_100_days"]["Local model"] == pytest.approx(
        tool["alerts_per_100_days"], abs=1.5
    )


def test_differences_are_paired(study):
    measures = study.at(A)["measures"].query("measure == 'auroc'").set_index("model")
    row = study.at(A)["differences"].query("measure == 'auroc' and kind == 'recalibrated'").iloc[-1]
    assert row["estimate"] == pytest.approx(
        measures["estimate"][row["model"]] - measures["estimate"][row["against"]]
    )
    assert row["upper"] - row["lower"] < (measures["upper"] - measures["lower"])[row["model"]] / 2


def test_every_measure_has_a_value_or_a_reason(study):
    assert study["measures"]["estimate"].isna().equals(study["measures"]["undefined"] != "")
    assert study["subgroups"]["auroc"].isna().equals(study["subgroups"]["undefined"] != "")
    assert set(study["subgroups"]["factor"]) == {
        "age",
        "sex",
        "ward",
        "day_of_stay",
        "fold",
        "time",
    }


def test_no_small_count_is_shown_or_can_be_had_by_subtraction(study):
    for name, column in (
        ("subgroups", "with_fall"),
        ("calibration", "with_fall"),
        ("account", "rows"),
    ):
        assert not study[name][column].between(1, 4).any()
    local = study["subgroups"].query("kind == 'local' and factor != 'time'")
    assert local["with_fall"].isna().any()
    totals = study["sites"].set_index("site")["with_fall"]
    for (site, _), shown in local.groupby(["site", "factor"])["with_fall"].sum().items():
        assert not 0 < totals[site] - shown < 5
    for (site, _), curve in study["ranking"].groupby(["site", "model"]):
        assert (np.diff([0, *curve["sensitivity"]]) * totals[site]).min() > 4.99


def test_a_hidden_sensitivity_cannot_be_had_from_the_specificity(study):
    hidden = study["measures"][study["measures"]["undefined"].str.startswith("not shown")]
    by_measure = hidden.groupby("measure")["model"].agg(list)
    assert by_measure["sensitivity"] == by_measure["specificity"]


def test_the_learning_curve_runs_from_frozen_to_refitted(study):
    curves = study.at(B)["learning"].groupby("origin")["local_falls"].agg(list)
    assert curves[A][:3] == [0, 10, 25]
    assert curves[""] == curves[A][1:]


def test_the_published_protocol_is_labelled_and_off_the_true_scale(study):
    steps = study.at(A)["published"]
    assert steps["auroc"].iloc[0] == pytest.approx(study.estimates["auroc"][A, "Local model"])
    assert steps["step"].iloc[-1].endswith("the published protocol")
    assert steps["observed_over_expected"].iloc[3] < 0.1
    assert steps["constant_log_loss"].iloc[-1] == pytest.approx(np.log(2))


def test_the_cohort_tests_equal_scipys_on_the_stays_themselves(study, hospitals):
    p = cohort_tests(study["cohort"]).set_index("characteristic")["p"]
    stays = [w.table.groupby("stay", observed=True)[["years", "sex"]].first() for w in hospitals]
    assert p["Age, years"] == pytest.approx(
        stats.ttest_ind(*(s["years"] for s in stays), equal_var=False).pvalue
    )
    counts = [s["sex"].value_counts(sort=False) for s in stays]
    assert p["Sex: male"] == pytest.approx(stats.chi2_contingency(counts, correction=False).pvalue)


def test_sites_that_exchange_only_files_get_the_report_that_validate_gives(hospitals, tmp_path):
    models = [fallrisk.train(windows) for windows in hospitals]
    for n, windows in enumerate(hospitals):
        text = fallrisk.evaluate(windows, [models[1 - n]], QUICK).to_json()
        assert not set(re.findall(r'"(\d{4,})"', text)) & set(windows.table["patient"])
        (tmp_path / f"{n}.json").write_text(text, encoding="utf-8")
    merged = Study.merged(Study.read(tmp_path / f"{n}.json") for n in range(2))
    for name, table in fallrisk.validate(hospitals, QUICK).items():
        pd.testing.assert_frame_equal(merged[name], table)
    with pytest.raises(InputError, match="Two of the sites are named"):
        Study.merged([merged, merged])
    (tmp_path / "0.json").write_text(text[:999], encoding="utf-8")
    with pytest.raises(InputError, match="not whole results"):
        Study.read(tmp_path / "0.json")


def test_from_three_sites_each_is_left_out_of_a_pool(hospitals, tmp_path):
    third = fallrisk.write_demo(tmp_path / "more", scale=0.1, seed=1)[0]
    third.write_text(third.read_text(encoding="utf-8").replace(A, "C"), encoding="utf-8")
    at_c = fallrisk.validate([*hospitals, third], QUICK).estimates.loc["C"]
    assert at_c["observed_over_expected"][f"From {A} + {B}, refitted"] == pytest.approx(1, abs=0.15)
    assert at_c["auroc"][f"From {A} + {B}, frozen"] > 0.5


@pytest.mark.parametrize("table", ["sites", "differences", "ranking"])
def test_results_with_a_table_missing_are_refused(study, tmp_path, table):
    (tmp_path / "results.json").write_text(
        Study(study.records() | {table: []}).to_json(), encoding="utf-8"
    )
    with pytest.raises(InputError, match="not whole results"):
        Study.read(tmp_path)


def test_a_model_is_never_validated_on_patients_that_shaped_it(hospitals, model_a, tmp_path):
    renamed = edited(hospitals[0], tmp_path, (f"name: {A}", "name: Another name"))
    recalibrated = fallrisk.train(hospitals[1], prior=model_a, recalibrate=True)
    for site, model in (renamed, model_a), (hospitals[1], recalibrated):
        with pytest.raises(InputError, match="counted twice"):
            fallrisk.evaluate(site, [model], QUICK)


def with_fallers(windows, count):
    table = windows.table
    kept = table["patient"].isin(table["patient"][table["fall"] == "yes"].unique()[:count])
    fall = table["fall"].mask((table["fall"] == "yes") & ~kept, "no")
    return with_columns(windows, fall=fall, falls=table["falls"] * kept)


def test_a_fold_without_falls_is_undefined_with_its_counts(hospitals, tmp_path):
    study = fallrisk.evaluate(
        with_fallers(hospitals[0], 2), design=replace(QUICK, min_patients=1, quick=False)
    )
    last = study["subgroups"].query("factor == 'fold'").iloc[-1]
    assert last["undefined"] == f"0 of its {last['windows']:,.0f} windows have a fall"
    page = fallrisk.write_report(study, tmp_path / "few.html").read_text(encoding="utf-8")
    assert "About 124 are needed" in page


def test_what_cannot_be_measured_is_refused(hospitals, model_a):
    with pytest.raises(InputError, match="needs at least 5, and about 124 falls"):
        fallrisk.evaluate(with_fallers(hospitals[0], 4))
    with pytest.raises(InputError, match="two sites or more"):
        fallrisk.validate(hospitals[:1])
    with pytest.raises(InputError, match="its own `name`"):
        fallrisk.validate(hospitals[:1] * 2)
    with pytest.raises(InputError, match="counted twice"):
        fallrisk.evaluate(hospitals[0], [model_a], QUICK)


@pytest.mark.parametrize(
    ("measure", "limits", "gain", "advice"),
    [
        ("auroc", (0.6, 0.7), -0.01, "can be tried as it is"),
        ("auroc", (0.45, 0.7), -0.01, "do not use it as it is"),
        ("auroc", (0.6, 0.7), 0.01, "better after learning locally"),
        ("observed_over_expected", (1.2, 1.6), -0.01, "Recalibrate it"),
        ("alerts_per_100_days", (1, 2), -0.01, "threshold does not suit"),
    ],
)
def test_the_advice_follows_the_intervals(study, measure, limits, gain, advice):
    tables = study.at(A).records()
    tables["sites"][0]["falls"] = 200
    for row in tables["measures"]:
        if row["measure"] == "alerts_per_100_days":
            row["estimate"] = (
                limits[0] if (measure, row["kind"]) == (row["measure"], "frozen") else 10
            )
        sound = (0.6, 0.7) if row["measure"] == "auroc" else (0.9, 1.1)
        row["lower"], row["upper"] = limits if row["measure"] == measure else sound
    for row in tables["differences"]:
        row["lower"], row["upper"] = gain, 0.1
    assert advice in conclusions(Study(tables))[-1]
    assert "too few falls to tell" in conclusions(study.at(A))[-1]


def test_thresholds_by_budget_and_by_sensitivity(hospitals, tmp_path):
    by_shift = fallrisk.windows(
        edited(hospitals[0], tmp_path, ("schedule:", "schedule:\n  stride: 8h"))
    )
    model = fallrisk.train(by_shift, alerts=AlertRule(budget=30))
    assert model.about["alert_rate"] == pytest.approx(0.1, abs=0.001)  # three windows a day
    assert model.outcome.events[0] == pytest.approx(by_shift.table["falls"].sum(), rel=0.15)

    table = hospitals[0].table
    model = fallrisk.train(hospitals[0], alerts=AlertRule(sensitivity=0.7))
    caught = table["falls"][bn.predict(model, table)["risk"] > model.about["threshold"]].sum()
    assert caught == np.ceil(0.7 * table["falls"].sum())


def test_the_advice_does_not_depend_on_what_a_model_is_called(study):
    tables = dict(study.at(A))
    tables["sites"] = tables["sites"].assign(falls=900)
    external = tables["measures"].query("origin != ''")["model"].unique()
    names = {name: f"Model {n}" for n, name in enumerate(external)}
    renamed = {name: tables[name].replace(names) for name in ("measures", "differences")}
    assert names
    assert conclusions(Study(tables | renamed)) == conclusions(Study(tables))
