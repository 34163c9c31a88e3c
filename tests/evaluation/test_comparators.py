"""Comparators, the model card and the outcome's name, at a site whose risk is a pulse far out."""

import html
import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import fallrisk
from fallrisk import Design, Study
from fallrisk.etl.site.settings import OutcomeName
from fallrisk.evaluation.advice import conclusions, overview, summary
from fallrisk.training.comparators import Comparators
from tests.reports.test_pages import figures
from tests.sites import with_columns

STAYS = 2_000
SITE = """\
name: Here
time_zone: UTC
outcome: {name: ICU <i>transfer}
stays:
  file: stays.csv
  columns: {stay: id, patient: id, admitted: start, discharged: end, age: age}
events:
  chart:
    file: chart.csv
    columns: {stay: id, time: start, code: code, value: value}
    unmapped: learn
falls:
  complete: {from: 2020-01-01, until: 2020-12-31}
  reports: {moves: {file: moves.csv, columns: {stay: id, time: end}}}
leave_out: [earlier_fall]
"""


@pytest.fixture(scope="module")
def windows(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("site"), np.random.default_rng(0)
    start = pd.Timestamp("2020-01-01 01:00") + pd.to_timedelta(np.arange(STAYS) % 50, "D")
    stays = pd.DataFrame({"start": start, "end": start + pd.Timedelta(hours=12)}).rename_axis("id")
    pulse = random.normal(80, 15, STAYS).round(1)
    stays.assign(age=random.integers(20, 90, STAYS)).to_csv(folder / "stays.csv")
    stays.assign(code="Pulse <b>", value=pulse).to_csv(folder / "chart.csv")
    risk = np.where(abs(pulse - 80) > 20, 0.35, 0.03)
    stays[random.random(STAYS) < risk].to_csv(folder / "moves.csv")
    (folder / "site.yaml").write_text(SITE, encoding="utf-8")
    return fallrisk.windows(folder)


@pytest.fixture(scope="module")
def results(windows):
    return fallrisk.evaluate(windows, design=Design(folds=2, resamples=100))


def words(path):
    page = path.read_text(encoding="utf-8")
    assert not re.search("<i>|Pulse <b>", page)
    return " ".join([html.unescape(re.sub("<[^>]*>", " ", page)), *figures(page)])


def test_comparators_find_a_risk_at_both_ends_of_an_unmapped_number(windows, results):
    pulse = windows.measurements.summaries.sort_values("window")["latest"]
    best = roc_auc_score(windows.table["falls"], abs(pulse - 80) > 20)
    for name in "Ridge logistic", "Gradient boosting":
        assert results.estimates["auroc"]["Here", name] == pytest.approx(best, abs=0.04)


def test_comparators_read_raw_numbers_and_no_held_out_label(windows):
    training, fall = np.arange(STAYS) % 2 == 0, windows.table["fall"]
    ours = Comparators(windows, ["age"], training)
    assert ours.summaries["chart: pulse <b> (latest)"].nunique() > 500
    relabelled = with_columns(windows, fall=fall.where(training, "yes"))
    others = Comparators(relabelled, ["age"], training)
    assert np.array_equal(ours.ridge(), others.ridge())
    assert np.array_equal(ours.boosting(), others.boosting())


@pytest.mark.parametrize(
    ("lead", "finding", "wins"),
    [
        ((0.03, 0.01, 0.05), "better than the model, and its lead is beyond chance", 1),
        ((0.01, -0.01, 0.03), "ahead of the model, but its lead could be chance", 0),
        ((-0.01, -0.03, 0.01), "not ahead of the model, and the gap could be chance", 0),
        ((-0.03, -0.05, -0.01), "The model ranks patients better", 0),
    ],
)
def test_the_conclusions_say_whether_the_strongest_comparator_wins(results, lead, finding, wins):
    tables = results.records()
    for table, values in ("measures", (0.95, 0.93, 0.97)), ("differences", lead):
        for row in tables[table]:
            if (row["model"], row["measure"]) == ("Ridge logistic", "auroc"):
                row["estimate"], row["lower"], row["upper"] = values
    line = conclusions(Study(tables))[-1]
    assert "comparator, ridge logistic, has an AUROC of 0.95 (0.93 to 0.97)." in line
    assert finding in line
    assert line.endswith("{:+.3f} ({:+.3f} to {:+.3f}).".format(*lead))
    assert summary(overview(Study(tables)))[-1].endswith(f"at {wins} of 1 sites.")


def test_the_report_names_the_outcome_and_what_was_found(results, tmp_path):
    text = words(fallrisk.write_report(results, tmp_path))
    assert f"on {results['sites']['falls'][0]:.0f} ICU <i>transfers." in text
    assert "will have an ICU <i>transfer" in text
    assert not re.findall(r"(?i)\bfall(?:s caught| rate|-risk| within)|(?:with|have) a fall", text)
    assert "falls" in pd.read_csv(tmp_path / "tables" / "sites.csv")
    [found] = Study.read(tmp_path)["inputs"].itertuples(index=False)
    assert found == ("Here", "Unmapped code", "Pulse <b>", "chart: pulse <b>", "latest")
    assert "Pulse <b>" in text
    assert "never named as a patient's reason" in text


def test_results_of_the_first_release_still_report_falls(results, tmp_path):
    file = json.loads(results.to_json())
    del file["tables"]["inputs"]
    for key in "name", "plural", "article":
        del file["tables"]["sites"][0][f"outcome_{key}"]
    (tmp_path / "results.json").write_text(json.dumps(file), encoding="utf-8")
    old = Study.read(tmp_path)
    text = words(fallrisk.write_report(old, tmp_path / "old.html"))
    assert "Fall-risk evaluation" in text
    assert "Found beyond" not in text
    assert conclusions(old)[0].endswith(" falls.")
    elsewhere = Study({name: table.assign(site="There") for name, table in old.items()})
    assert Study.merged([results, elsewhere]).outcome.many == "events"


def test_the_model_page_and_ward_list_name_the_outcome(windows, tmp_path):
    model = fallrisk.train(windows)
    fallrisk.write_model_page(model, tmp_path / "model.html")
    text = words(tmp_path / "model.html")
    assert "Arcs into \u201cICU <i>transfer\u201d" in text
    assert "Pulse <b>: latest" in text
    assert re.search(r"ignore\s+strikes a code out", text)

    scores = fallrisk.score(windows.site, model, "2020-02-01 07:05")
    fallrisk.write_scores(scores, tmp_path / "wards.html")
    text = words(tmp_path / "wards.html")
    assert "about 5 have an ICU <i>transfer in this time" in text
    assert not re.search(r"(?i)\bfalls?\b", text)


def test_a_name_may_have_its_own_plural_and_article():
    name = OutcomeName(name="urinary injury", plural="urinary injuries", article="a")
    assert (name.one, name.heading) == ("a urinary injury", "Urinary injuries")
    assert (OutcomeName().one, OutcomeName().rate) == ("a fall", "fall rate")
