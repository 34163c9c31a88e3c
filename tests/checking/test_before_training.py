"""Whatever learns from a site checks it first."""

import re
from pathlib import Path
from random import Random

import pandas as pd
import pytest
import yaml

import fallrisk
from fallrisk.etl import build_windows
from fallrisk.etl.records import site_records
from fallrisk.training import metadata_of
from fallrisk.workflows.training import checked_windows
from tests.etl.hospitals import Maker, write_site
from tests.etl.naive import SOURCES

QUICK = fallrisk.Design(folds=2, resamples=100, quick=True)
NAME = "notes/WEAK/hindsight+just before"
REVIEWED = "a code in notes is too common just before falls. The site has reviewed this."


@pytest.fixture
def leaky(hospital):
    hospital.add("WEAK", hospital.before_falls(30))
    return hospital


def test_a_leak_stops_all_that_learns_however_the_site_is_given(leaky, hospitals):
    earlier = fallrisk.train(leaky.write(period={"until": "2015-01-31"}))
    site = fallrisk.load_site(leaky.write())
    for attempt in (
        lambda: fallrisk.train(site),
        lambda: fallrisk.train(fallrisk.windows(site)),
        lambda: fallrisk.train(build_windows(site)),
        lambda: fallrisk.evaluate(site, design=QUICK),
        lambda: fallrisk.validate([site, hospitals[0]], QUICK),
        lambda: fallrisk.update(site, earlier),
    ):
        with pytest.raises(fallrisk.FailedCheckError, match="notes/WEAK"):
            attempt()


def test_the_line_that_the_refusal_gives_lets_it_pass_and_the_results_say_so(leaky, run):
    code, _, errors = run("train", leaky.write(reviewed=["an/other"]), "-o", "m.model")
    assert (code, Path("m.model").exists()) == (1, False)
    site = leaky.write(**yaml.safe_load(errors.splitlines()[-1]))
    assert fallrisk.load_site(site).settings.reviewed[:2] == ("an/other", NAME)

    code, _, errors = run("train", site, "-o", "m.model")
    assert (code, REVIEWED in errors) == (0, True)
    model = fallrisk.bn.load("m.model")
    checks = " ".join(metadata_of(model).checks)
    assert REVIEWED in checks
    assert not re.search(r"\d|WEAK", checks)
    fallrisk.write_model_page(model, "model.html")
    fallrisk.write_report(fallrisk.evaluate(site, design=QUICK), "study.html")
    assert Path("model.html").read_text(encoding="utf-8").count(REVIEWED) == 1
    # In the conclusions, and in the model card.
    assert Path("study.html").read_text(encoding="utf-8").count(REVIEWED) == 2
    assert run("check", site, "--strict")[0] == 0


def test_a_review_passes_only_the_signs_that_it_names(leaky):
    findings = leaky.check(reviewed=["notes/WEAK", "notes/WEAK/hindsight"]).findings
    assert list(findings.query("severity == 'serious'")["name"]) == [NAME]


def test_reports_that_end_early_stop_training(hospital):
    hospital.falls = hospital.falls[hospital.falls["time"] < "2015-11-01"]
    with pytest.raises(fallrisk.FailedCheckError, match=r"none from 2015-1.* to 2015-12-31"):
        fallrisk.train(hospital.write())


def test_a_total_that_is_overwritten_for_everybody_stops_training(hospital):
    daily = hospital.notes.query("code == 'DIZZY'")
    totals = pd.Series(5 * hospital.rng.integers(0, 12, len(daily)), daily.index)
    hospital.add("MORSE", daily, totals.groupby(daily["stay"]).transform("last"))
    with pytest.raises(fallrisk.FailedCheckError, match="morse/unchanging"):
        fallrisk.train(hospital.write())


def test_the_records_are_read_once(hospital, monkeypatch):
    read, readings = site_records.read_feed, []
    monkeypatch.setattr(site_records, "read_feed", lambda *a: readings.append(a[1]) or read(*a))
    model = fallrisk.train(hospital.write())
    assert readings == ["notes"]
    assert metadata_of(model).checks == [
        "The tests found no serious leak. They can miss a weak one."
    ]


def test_a_cluster_finds_the_same_leak(leaky, cluster):
    here = checked_windows(leaky.write())
    with fallrisk.on_cluster(cluster):
        there = checked_windows(leaky.write())
    assert list(here.suspects["code"]) == ["WEAK"]
    pd.testing.assert_frame_equal(there.suspects, here.suspects)
    pd.testing.assert_frame_equal(there.table, here.table)


def test_many_lost_falls_stop_training_and_ward_cards(hospital):
    hospital.falls.iloc[:5, 0] = "nobody"
    assert "fit no stay" in metadata_of(fallrisk.train(hospital.write())).checks[0]
    hospital.falls.iloc[:20, 0] = "nobody"
    for learn in fallrisk.train, fallrisk.ward_counts:
        with pytest.raises(fallrisk.FailedCheckError, match="20 of 120 fall reports cannot be"):
            learn(hospital.write())


def test_an_empty_cohort_is_explained(hospital):
    with pytest.raises(fallrisk.InputError, match=r"no window .* the patient is under 99"):
        fallrisk.train(hospital.write(cohort={"min_age": 99}))


@pytest.mark.parametrize("seed", range(8))
def test_tiny_and_empty_sources_are_tested_without_a_stop(seed, tmp_path):
    random = Random(seed)
    hospital = Maker(random).hospital()
    for source in SOURCES:
        hospital[source] = hospital[source][: random.choice([0, 1, 3, 100])]
        for row in hospital[source][:1]:
            row |= {"stay": hospital["stays"][0]["stay"], "status": "done"}
    windows = checked_windows(write_site(hospital, tmp_path))
    assert windows.suspects.empty
    assert all(one.severity == "note" for one in windows.findings if one.topic == "leaks")
