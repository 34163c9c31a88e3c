import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyagrum as gum
import pytest

import fallrisk
from fallrisk import InputError, bn
from fallrisk.concept_maps.graph import guideline_graph
from fallrisk.etl.windows import charting_columns
from fallrisk.training.guidelines import guideline_prior
from fallrisk.training.metadata import metadata_of
from fallrisk.training.splits import patient_folds, patients_in_several_folds
from fallrisk.training.thresholds import tool_alerts
from fallrisk.training.trainer import Trainer
from tests.sites import edited, with_columns


def test_the_guideline_prior_has_the_graphs_rate_and_odds_ratios():
    graph = guideline_graph()
    prior = guideline_prior(graph, days=1)
    assert bn.Predictor(prior).risk({}) == pytest.approx(0.002)
    assert bn.Predictor(guideline_prior(graph, days=2)).risk({}) == pytest.approx(1 - 0.998**2)
    [arc] = [arc for arc in graph.arcs if arc.child == "antidepressant"]
    odds = prior.network["antidepressant"].table[:, 1] / prior.network["antidepressant"].table[:, 0]
    assert odds[1] / odds[0] == pytest.approx(arc.odds_ratio)


def test_risks_are_on_the_true_scale_and_alerts_match_the_tools_workload(hospitals, model_a):
    table = fallrisk.model_inputs(model_a, hospitals[0])
    risk = bn.predict(model_a, table)["risk"]
    assert risk[table["fall"].notna()].sum() == pytest.approx(
        (table["fall"] == "yes").sum(), rel=0.01
    )
    alerts = risk > metadata_of(model_a).threshold
    assert alerts.mean() == pytest.approx(tool_alerts(hospitals[0]).mean(), abs=0.001)


def test_the_file_records_the_training_and_no_patient_or_path(hospitals, model_a, tmp_path):
    bn.save(model_a, tmp_path / "a.model")
    bn.save(fallrisk.train(hospitals[0].site.path), tmp_path / "again.model")
    text = (tmp_path / "a.model").read_text(encoding="utf-8")
    assert text == (tmp_path / "again.model").read_text(encoding="utf-8")
    record, table = metadata_of(bn.load(tmp_path / "a.model")), hospitals[0].table
    assert (record.first_day, record.windows) == (table["time"].min().date(), len(table))
    assert record.schedule == hospitals[0].site.settings.schedule
    assert set(record.graph.concepts) == set(model_a.states)
    assert len(record.map) == len(hospitals[0].site.map.site_lines)
    assert not set(re.findall(r'"(\d+)"', text)) & {*table["stay"], *table["patient"]}
    assert str(hospitals[0].site.path.parent) not in text


def test_a_concept_that_is_not_collected_is_reported(model_a):
    assert "morse" not in model_a.states
    assert re.search(
        "Never observed.*not established by local data.*morse", model_a.about["notes"][0]
    )


def test_a_concept_known_only_when_abnormal_is_left_out_if_no_source_shows_its_charting(hospitals):
    dizziness = hospitals[0].table["dizziness"]
    columns = {"dizziness": dizziness.where(dizziness == "yes")}
    for name in charting_columns("dizziness"):
        columns[name] = hospitals[0].table[name].where(np.zeros(len(dizziness), bool))
    model = fallrisk.train(with_columns(hospitals[0], **columns))
    assert not {"dizziness", "dizziness_lately"} & set(model.states)
    assert any(re.match("Recorded only when abnormal.*dizziness", n) for n in model.about["notes"])


def test_no_falls_source_is_not_nobody_fell(hospitals, tmp_path):
    text = hospitals[0].site.path.read_text(encoding="utf-8")
    falls = re.search(r"^falls:.*\n(?:[ #].*\n|\n)*", text, re.MULTILINE)[0]
    windows = fallrisk.windows(edited(hospitals[0], tmp_path, (falls, "")))
    model = fallrisk.train(windows)
    assert bn.Predictor(model).risk({}) == pytest.approx(0.002)
    assert bn.predict(model, windows.table)["risk"].std() > 0.0005
    scores = fallrisk.score(windows, model, "2015-08-31").dropna(subset="risk")
    assert scores["basis"].str.contains("prior only").all()
    with pytest.raises(InputError, match="nothing to evaluate against"):
        fallrisk.evaluate(windows)


def test_a_falls_source_with_no_fall_is_refused(hospitals):
    fall = hospitals[0].table["fall"]
    with pytest.raises(InputError, match=r"none of the .* labelled windows has a fall"):
        fallrisk.train(with_columns(hospitals[0], fall=fall.mask(fall == "yes", "no")))


@pytest.mark.parametrize("fall_node", ["logistic", "table"])
def test_held_out_outcomes_change_nothing(hospitals, fall_node):
    table = hospitals[0].table
    chosen = table["patient"].cat.codes.to_numpy() % 3 > 0
    changed = with_columns(hospitals[0], fall=table["fall"].where(chosen, "yes"))
    first, second = (Trainer(w, fall_node=fall_node).fit(chosen) for w in (hospitals[0], changed))
    assert first[1] == pytest.approx(second[1], rel=1e-9)


def test_the_plain_table_takes_a_few_risk_factors_and_no_precaution(hospitals):
    model = fallrisk.train(hospitals[0], fall_node="table")
    fall, table = model.network["fall"], hospitals[0].table
    assert 2 <= len(fall.parents) <= 6
    assert "intervention" not in {model.groups[parent] for parent in fall.parents}
    rate = (table["fall"].dropna() == "yes").mean()
    assert fallrisk.score(hospitals[0], model, "2015-08-31")["risk"].mean() == pytest.approx(
        rate, rel=0.3
    )


def test_a_patients_admissions_share_a_fold_and_fallers_are_spread_evenly():
    patient = pd.Series(np.tile(np.repeat(np.arange(100), 4), 2).astype(str))
    fell = np.arange(800) % 40 == 0
    fold = patient_folds(patient, fell, folds=5, seed=0)
    assert (pd.Series(fold).groupby(patient).nunique() == 1).all()
    assert np.bincount(fold, fell).tolist() == [4] * 5


def test_a_patient_in_two_folds_is_counted():
    assert patients_in_several_folds(pd.Series([*"aabbc"]), np.array([0, 1, 1, 1, 0])) == 1


def test_recalibrating_keeps_the_order_of_weights_and_takes_the_local_rate(hospitals, model_a):
    table = hospitals[1].table
    fall = table["fall"].mask((table["fall"] == "no") & (np.arange(len(table)) % 200 == 0), "yes")
    model = fallrisk.train(with_columns(hospitals[1], fall=fall), prior=model_a, recalibrate=True)
    risk = bn.predict(model, table)["risk"]
    assert risk[fall.notna()].sum() == pytest.approx((fall == "yes").sum())
    after, before = model.outcome.coefficients[1:], model_a.outcome.coefficients[1:]
    factor = after[0] / before[0]
    assert after == pytest.approx(factor * before)
    assert factor < 1  # most of these falls came at random
    assert fallrisk.score(hospitals[1].site, model, "2015-06-10")["risk"].count()


def test_a_sites_own_earlier_model_is_a_prior_only_for_later_days(hospitals, model_a):
    windows = hospitals[0]
    with pytest.raises(InputError, match=r"counted twice \(Hospital A"):
        fallrisk.train(replace(windows, table=windows.table[::2]), prior=model_a)
    early = windows.table["time"] < "2015-03-01"
    first = fallrisk.train(replace(windows, table=windows.table[early]))
    second = fallrisk.train(replace(windows, table=windows.table[~early]), prior=first)
    assert second.lineage.inherited[0].last_day == "2015-02-28"
    with pytest.raises(InputError, match="stale"):
        bn.update(first, windows.table[~early])


def test_a_shared_model_alerts_about_as_often_though_it_lost_weights(hospitals, model_a):
    shared, table = fallrisk.share(model_a), hospitals[0].table
    assert len(shared.outcome.parents) < len(model_a.outcome.parents)
    alerts = bn.predict(shared, table)["risk"] > shared.about["threshold"]
    assert alerts.mean() == pytest.approx(model_a.about["alert_rate"], rel=0.35)
    assert shared.about["windows_with_a_fall"] % 10 == 0
    one_fall = table["fall"].mask((table["fall"] == "yes") & (table["falls"].cumsum() > 1), "no")
    with pytest.raises(InputError, match="Fewer than 5 patients fell"):
        fallrisk.share(fallrisk.train(with_columns(hospitals[0], fall=one_fall), fall_node="table"))


def test_an_exported_site_model_gives_the_same_risks_in_pyagrum(hospitals, model_a, tmp_path):
    assert bn.save(model_a, tmp_path / "a.net") == []
    theirs = gum.loadBN(str(tmp_path / "a.net"))
    engine, cases = gum.LazyPropagation(theirs), hospitals[0].table[list(model_a.network)][::900]
    for (_, case), risk in zip(cases.iterrows(), bn.predict(model_a, cases)["risk"], strict=True):
        engine.setEvidence(case.dropna().to_dict())
        assert engine.posterior("fall")[1] == pytest.approx(
            risk, rel=1e-5
        )  # it reads 32-bit floats
