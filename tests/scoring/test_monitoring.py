import shlex
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import fallrisk
from fallrisk.scoring.monitoring import charts, drift
from fallrisk.scoring.monitoring.measures import by_month
from fallrisk.scoring.monitoring.outcomes import with_falls
from fallrisk.training.metadata import metadata_of
from tests.sites import edited

YEAR = "period: {from: 2014-09-01, until: 2015-08-31}"
AUTUMN = "period: {from: 2014-09-01, until: 2014-12-31}"
CHANGE = pd.Timestamp("2020-07-01")


def outcomes(truth=lambda risk: risk, seed=0):
    """A year of 300 patients a day. From July they fall by `truth`."""
    random = np.random.default_rng(seed)
    day = pd.date_range("2020-01-01", "2020-12-31").repeat(300)
    risk = random.lognormal(-6.4, 1, len(day))
    fell = random.random(len(day)) < np.where(day < CHANGE, risk, truth(risk))
    table = {"day": day, "risk": risk, "expected": risk, "fell": fell, "falls": fell.astype(int)}
    return pd.DataFrame(table).assign(patient=np.arange(len(day)) % 5000, alert=risk > 0.004)


def found(table):
    return list(charts.chart_findings(charts.daily_charts(table)))


@pytest.mark.parametrize(
    ("truth", "action", "words"),
    [
        (lambda risk: 2 * risk, "recalibrate", "rose"),
        (lambda risk: risk / 2, "recalibrate", "Alerts change care"),
        (lambda risk: risk.mean(), "retrain", "who would fall"),
        (lambda risk: 0, "fix a feed", "none is reported"),
    ],
)
def test_each_fault_gets_its_own_advice(truth, action, words):
    [finding] = found(outcomes(truth))
    assert finding.action == action
    assert words in finding.message
    assert not finding.since or abs(finding.since - CHANGE.date()).days < 45


def test_a_true_model_raises_no_alarm_on_any_day():
    for seed in range(10):
        heights = charts.daily_charts(outcomes(seed=seed))[[*charts.CHARTS]]
        assert heights.max(axis=None) < charts.LIMIT


def test_the_measures_agree_with_plain_sums():
    table = outcomes()
    months = by_month(table, table).set_index("period")
    assert months["falls"].iloc[:-1].sum() == months.loc["all", "falls"] == table["fell"].sum()
    assert months.loc["all", "auroc"] == pytest.approx(roc_auc_score(table["fell"], table["risk"]))
    assert months.loc["all", "slope_lower"] < 1 < months.loc["all", "slope_upper"]


@pytest.mark.parametrize(("mapped", "findings"), [(False, 1), (True, 0)])
def test_a_renamed_code_is_a_fault_until_it_is_mapped(mapped, findings):
    first = pd.DataFrame({"day": range(28), "source": "s", "code": "OLD", "mapped": True})
    first = first.assign(records=3)
    latest = first[:7].assign(code="Mrs Kim", mapped=mapped)
    messages = [f.message for f in drift.code_findings(drift.code_drift(first, latest))]
    assert len(messages) == findings
    assert "Kim" not in "".join(messages)


@pytest.mark.parametrize(("thin", "findings"), [(2, 0), (3, 1)])
def test_a_thin_feed_counts_once_it_lasts(thin, findings):
    feeds = pd.DataFrame({"day": range(7), "status": ["thin"] * thin + ["ok"] * (7 - thin)})
    assert len([*drift.feed_findings(feeds.assign(source="drugs"))]) == findings


@pytest.mark.parametrize("schedule", ["", "stride: 8h", "after_admission: 4h"])
def test_each_fall_counts_once_as_in_training(hospitals, tmp_path, schedule):
    path = edited(hospitals[0], tmp_path, ("schedule:\n", f"schedule:\n  {schedule}\n"))
    windows = fallrisk.windows(path)
    table = windows.table[windows.table["fall"].notna()]
    scores = windows.table[["stay", "time"]].assign(risk=(table["fall"] == "yes").mean())
    joined, _ = with_falls(windows.site, scores)
    assert joined["fell"].tolist() == (table["fall"] == "yes").tolist()
    assert joined["falls"].sum() == (table["falls"] > 0).sum()
    assert joined["expected"].sum() == pytest.approx(joined["falls"].sum(), rel=0.2)


@pytest.fixture(scope="module")
def live(hospitals, tmp_path_factory):
    """A site that trained on the autumn, and has scored from then to the end of January."""
    path = edited(hospitals[0], tmp_path_factory.mktemp("live"), (YEAR, AUTUMN))
    windows = fallrisk.windows(path)
    model = fallrisk.train(windows)
    fallrisk.backfill(path, model, "2014-12-30", "2015-01-31")
    return windows, model


def test_few_falls_are_not_called_fine(live, run, tmp_path):
    windows, _ = live
    code, out, err = run("monitor", windows.site.path, "-o", "page.html")
    assert code == 0
    assert "too few falls to tell" in out
    assert "from 2015-01-01 to 2015-01-31" in out
    assert "the model learned from their days" in err
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert not any(name in page for name in {*windows.table["patient"], *windows.table["stay"]})


def test_an_assessment_that_stops_is_a_feed_to_fix(live, run, tmp_path):
    path = edited(live[0], tmp_path)
    with closing(sqlite3.connect(path.parent / "records.db")) as records, records:
        records.execute(
            "DELETE FROM nursing_note WHERE statement LIKE '%PAIN' AND entered_at > '2015-02'"
        )
    fallrisk.backfill(path, live[1], "2015-02-01", "2015-02-12")
    code, out, _ = run("monitor", path)
    assert code == 3
    assert "fix a feed" in out
    assert "pain is known in" in out
    assert run(*shlex.split(out.partition("Run: fallrisk ")[2]))[0] == 0


@pytest.mark.parametrize("options", [[], ["--recalibrate"]])
def test_an_update_takes_only_the_later_days(live, run, options):
    windows, old = live
    assert run("update", windows.site.path, "-o", "new.model", *options)[0] == 0
    new = metadata_of(fallrisk.bn.load("new.model"))
    assert (str(new.first_day), str(new.last_day)) == ("2015-01-01", "2015-08-22")
    assert new.alert_rate == pytest.approx(metadata_of(old).alert_rate, abs=0.005)
    assert "may be in use" in run("update", windows.site.path, "-o", "new.model")[2]
    assert "Wait for more" in run("update", windows.site.path, "new.model", "-o", "b.model")[2]


def test_a_handful_of_falls_cannot_recalibrate(live, run):
    arguments = "-o", "new.model", "--recalibrate", "--since", "2015-08-01"
    assert "needs 20 falls" in run("update", live[0].site.path, *arguments)[2]


def test_an_empty_store_is_explained(hospitals, tmp_path):
    with pytest.raises(fallrisk.InputError, match="holds no run"):
        fallrisk.monitor(edited(hospitals[0], tmp_path, ("", "store: none.db")))
