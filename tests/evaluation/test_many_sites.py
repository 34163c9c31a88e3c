import os
import shutil
import sqlite3
import subprocess
import sys
import time
import weakref
from contextlib import closing
from dataclasses import replace

import pandas as pd
import psutil
import pytest

import fallrisk
from fallrisk import Design, Study, bn
from fallrisk.evaluation import external_models
from fallrisk.evaluation.checkpoints import ROWS, Checkpoints, Part
from fallrisk.progress import listening
from fallrisk.synthetic import write_hospital
from fallrisk.training.metadata import metadata_of
from fallrisk.workflows import validation
from fallrisk.workflows.training import checked_windows
from tests.sites import edited

SMALL = Design(folds=2, resamples=100, quick=True)
OPTIONS = "--folds", "2", "--resamples", "100", "--quick"


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    folder, sites = tmp_path_factory.mktemp("sites"), []
    for n in range(5):
        sites.append(site := write_hospital("a", folder / str(n), scale=0.05, seed=n))
        text = site.read_text(encoding="utf-8").replace("Hospital A (synthetic)", f"Site {n}")
        site.write_text(text, encoding="utf-8")
    return sites


@pytest.fixture(scope="module")
def five(sites):
    """Their study in one process, and the most windows that were alive at once."""
    alive, counts = [], []

    def counted(site, published):
        alive.append(weakref.ref(built := checked_windows(site, published=published)))
        counts.append(sum(windows() is not None for windows in alive))
        return built

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(validation, "checked_windows", counted)
        return fallrisk.validate(sites, SMALL), max(counts)


@pytest.fixture(scope="module")
def two(sites, tmp_path_factory):
    """Their study, and its finished work."""
    keep = tmp_path_factory.mktemp("kept")
    return fallrisk.validate(sites[:2], SMALL, keep=keep), keep


def assert_same(found, expected):
    for name, table in expected.items():
        pd.testing.assert_frame_equal(found[name], table, check_exact=True)


def test_many_sites_are_held_one_at_a_time_and_each_meets_the_others_pool(five, sites):
    study, most_alive = five
    assert most_alive == 1
    pool = fallrisk.pool([fallrisk.train(site) for site in sites[1:]])
    alone = fallrisk.evaluate(sites[0], [pool], SMALL).estimates
    assert "From a pool of 4 other sites, frozen" in study.estimates.loc["Site 0"].index
    assert study.at("Site 0").estimates.to_numpy() == pytest.approx(alone.to_numpy(), nan_ok=True)


def renamed(model, n):
    source = replace(model.lineage.own[0], digest=str(n), place=str(n))
    lineage = replace(model.lineage, own=(source,))
    return replace(model, lineage=lineage, about={**model.about, "site": str(n)})


def test_pools_stay_few_and_none_holds_its_own_site(model_a, monkeypatch):
    monkeypatch.setattr(external_models, "MOST_POOLS", 3)
    chosen = external_models.external_models_for({str(n): renamed(model_a, n) for n in range(7)})
    assert len({pool.lineage for [pool] in chosen.values()}) == 3
    for site, [pool] in chosen.items():
        places = [source.place for source in pool.lineage.everything]
        assert site not in places
        assert metadata_of(pool).site == f"a pool of {len(places)} other sites"
    assert len(chosen) == 7


def test_a_site_at_odds_with_the_rest_or_a_copy_of_another_is_set_aside(model_a):
    models = {name: renamed(model_a, n) for n, name in enumerate(["odd", "b", "c"])}
    models["odd"].about["schedule"] = {**model_a.about["schedule"], "length": "48h"}
    reasons = dict(external_models.incompatible_sites(models | {"copy": models["b"]}))
    assert list(reasons) == ["odd", "copy"]
    assert "schedule.length" in reasons["odd"]
    assert "same cases as b" in reasons["copy"]


def test_sites_as_tasks_outlive_a_worker_and_give_the_same_digits(
    cluster, five, sites, monkeypatch
):
    monkeypatch.chdir(sites[0].parents[1])
    killed = []

    def kill(step):
        if step == "1 of 5 sites done" and not killed:
            busy = max(cluster.processing().items(), key=lambda item: len(item[1]))
            killed.extend(busy[1])
            psutil.Process(cluster.run(os.getpid)[busy[0]]).kill()

    with fallrisk.on_cluster(cluster), listening(kill):
        found = fallrisk.validate([site.parent.name for site in sites], SMALL)
    cluster.wait_for_workers(2, timeout=60)
    assert killed
    assert_same(found, five[0])


def test_pairs_and_folds_as_tasks_give_the_same_digits(cluster, sites):
    design = replace(SMALL, quick=False, published=True)
    site, models = fallrisk.windows(sites[0], published=True), [fallrisk.train(sites[1])]
    with fallrisk.on_cluster(cluster):
        found = fallrisk.evaluate(site, models, design)
    assert_same(found, fallrisk.evaluate(site, models, design))


def test_a_run_killed_outright_resumes_to_the_same_digits(run, sites, two, tmp_path):
    arguments = "validate", *sites[:2], *OPTIONS, "-o", "out"
    with subprocess.Popen([sys.executable, "-m", "fallrisk", *arguments]) as process:
        while process.poll() is None and not list(tmp_path.glob("out/*/*/[!.]*.parquet")):
            time.sleep(0.01)
        process.kill()
    assert not (tmp_path / "out/report.html").exists()
    code, _, notes = run(*arguments)
    assert code == 0
    assert "Site 0: kept from before: its model, its folds" in notes
    assert_same(Study.read("out"), two[0])


def test_a_changed_database_redoes_only_what_depends_on_it(sites, two, tmp_path):
    keep, notes = shutil.copytree(two[1], tmp_path / "kept"), []
    moved = [shutil.copytree(site.parent, tmp_path / site.parent.name) for site in sites[:2]]
    with closing(sqlite3.connect(moved[1] / "records.db")) as records, records:
        records.execute("DELETE FROM incident WHERE rowid <= 3")
    found = fallrisk.validate(moved, SMALL, keep=keep, tell=notes.append)
    assert notes == [
        "Site 0: kept from before: its model, its folds.",
        "Site 0: redone for changed inputs: the model from Site 1, its results.",
        "Site 1: redone for changed inputs: its model, its folds, the model from Site 0, its "
        "results.",
    ]
    assert_same(found, fallrisk.validate(moved, SMALL))
    assert len(list(keep.glob("*/*"))) == len(list(two[1].glob("*/*")))


def test_a_changed_design_keeps_the_fits_that_it_does_not_touch(sites, two, tmp_path):
    keep, notes = shutil.copytree(two[1], tmp_path / "kept"), []
    found = fallrisk.validate(
        sites[:2], replace(SMALL, resamples=101), keep=keep, tell=notes.append
    )
    assert "Site 1: redone for changed inputs: its results." in notes
    assert found["sites"]["resamples"].tolist() == [101, 101]


def test_work_is_done_again_if_damaged_or_from_other_settings_or_another_version(
    hospitals, tmp_path, monkeypatch
):
    def got(windows, value):
        part = Part("part", None, lambda: [{"value": value}])
        return Checkpoints(tmp_path / "kept", windows).get(ROWS, [part])[0][0]["value"]

    assert [got(hospitals[0], 1), got(hospitals[0], 2)] == [1, 1]
    next(tmp_path.glob("kept/*/*")).write_bytes(b"PAR1")
    assert got(hospitals[0], 3) == 3
    monkeypatch.setattr("fallrisk.evaluation.checkpoints.version", lambda _: "next")
    assert got(hospitals[0], 4) == 4
    site = fallrisk.load_site(
        edited(hospitals[0], tmp_path, ("schedule:", "schedule:\n  stride: 8h"))
    )
    assert got(replace(hospitals[0], site=site), 5) == 5


def test_kept_work_is_private_and_names_no_patient(two):
    files = list(two[1].glob("*/*"))
    assert {file.stat().st_mode & 0o077 for file in files} == {0}
    assert {file.suffix for file in files} == {".model", ".json", ".parquet"}
    for file in two[1].glob("*/*.parquet"):
        assert list(pd.read_parquet(file)) == ["name", "kind", "risk", "rank", "alert", "origin"]
    assert {bn.load(file).about["site"] for file in two[1].glob("*/*.model")} == {
        "Site 0",
        "Site 1",
    }


def test_a_failed_site_is_named_and_the_others_are_written(run, sites, two, tmp_path):
    shutil.copytree(two[1], tmp_path / "out/private-work")
    broken = shutil.copytree(sites[2].parent, tmp_path / "broken")
    (broken / "records.db").write_text("no database", encoding="utf-8")
    code, shown, _ = run("validate", broken, *sites[:2], "absent", *OPTIONS, "-o", "out")
    found, page = Study.read("out"), (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert code == 3
    assert found["failures"]["site"].tolist() == ["absent", "Site 2"]
    assert_same(found, {"measures": two[0]["measures"]})
    for text in shown, page:
        assert "Site 2" in text
        assert "absent: there is no such file" in text
    code, _, error = run("validate", broken, "absent", "-o", "none")
    assert (code, "No site could be validated" in error) == (1, True)


def test_an_unexpected_error_stops_one_site_and_is_not_quoted(sites, monkeypatch):
    def windows(site, published):
        if site.name == "Site 1":
            raise KeyError("patient 123")
        return checked_windows(site, published=published)

    monkeypatch.setattr(validation, "checked_windows", windows)
    study = fallrisk.validate(sites[:2], SMALL)
    assert study["sites"]["site"].tolist() == ["Site 0"]
    assert "KeyError" in study.to_json()
    assert "patient 123" not in study.to_json()


def test_many_sites_get_an_overview_and_any_one_its_full_report(run, five, tmp_path):
    page = fallrisk.write_report(five[0], "many").read_text(encoding="utf-8")
    auroc = five[0].estimates["auroc"]["Site 3"]
    row = page.split('<td class="text">Site 3</td>')[1].split("</tr>")[0]
    assert [cell[:4] for cell in row.split("<td>")[2:6]] == [
        f"{auroc.iloc[n]:.2f}" for n in (0, 4, 1, 3)
    ]
    assert "does not try every pair" in page
    assert run("report", "many", "--site", "Site 3", "-o", "3.html")[0] == 0
    assert "Figures: Site 3" in (tmp_path / "3.html").read_text(encoding="utf-8")
    assert "Did you mean" in run("report", "many", "--site", "Site3", "-o", "3.html")[2]
