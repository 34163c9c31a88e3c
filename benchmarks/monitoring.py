"""How soon monitoring catches a planted change, and how often it alarms without one.

Synthetic hospital A trains on its first six months, and is looked at daily in the next six.
"""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

import fallrisk
from benchmarks.common import report
from fallrisk.scoring.monitoring import drift
from fallrisk.scoring.monitoring.charts import CHARTS, LIMIT, daily_charts
from fallrisk.synthetic import write_hospital
from fallrisk.training.metadata import FALLING, metadata_of
from fallrisk.workflows.scoring import store_of

SEEDS, YEARS = range(4), 25
WEEK = pd.Timedelta(days=drift.LATEST_DAYS)
TRUTHS = {
    "none: the model is true": lambda risk: risk,
    "none, but 20% more falls": lambda risk: 1.2 * risk,
    "falls doubled": lambda risk: 2 * risk,
    "falls halved": lambda risk: risk / 2,
    "no discrimination": lambda risk: risk.mean(),
}
CHANGED = "2015-04-05"
EDITS = {
    "a code renamed": "UPDATE drug_dose SET drug = 'NEW' WHERE drug = 'A-RX-OPIOID' AND",
    "an assessment dropped": "DELETE FROM nursing_note WHERE statement LIKE '%PAIN' AND",
}


def trained(folder, seed):
    """The site file, its model, and the later windows with their risks."""
    path = write_hospital("a", folder, seed=seed)
    table = fallrisk.windows(path).table
    path.write_text(path.read_text().replace("until: 2015-08-31", "until: 2015-02-28"))
    model = fallrisk.train(path)
    table = table.assign(day=table["time"].dt.tz_localize(None).dt.floor("D"))
    table = table[table["day"] >= "2015-03-01"].reset_index(drop=True)
    risk = fallrisk.bn.predict(model, table, FALLING)["risk"]
    alert = risk > metadata_of(model).threshold
    return path, model, table.assign(risk=risk, expected=risk, alert=alert)


def first_alarm(outcomes):
    """Its day, counted from 1, and its chart."""
    over = daily_charts(outcomes)[list(CHARTS)].reset_index(drop=True) >= LIMIT
    days = over[over.any(axis=1)]
    return (days.index[0] + 1, days.iloc[0].idxmax()) if len(days) else (np.nan, "")


def resimulated(table, random):
    """Years of these windows, with new falls. The change is there from the first day."""
    half = table[["day", "risk", "expected"]]
    year = pd.concat([half, half.assign(day=half["day"] + pd.Timedelta(days=184))])
    year = year[year["day"] < year["day"].min() + pd.Timedelta(days=365)].reset_index(drop=True)
    for change, truth in TRUTHS.items():
        for _ in range(YEARS):
            falls = (random.random(len(year)) < truth(year["risk"])).astype(int)
            yield change, *first_alarm(year.assign(falls=falls))


def looks(table):
    """Each day's first weeks and latest week, once the two are apart."""
    days = table["day"].unique()
    first = table[table["day"].isin(days[: drift.FIRST_DAYS])]
    for day in days[drift.FIRST_DAYS + drift.LATEST_DAYS - 1 :]:
        yield first, table[table["day"].between(day - WEEK, day, inclusive="right")]


def unchanged(seed, model, table):
    """With the simulator's own falls, which the model only approximates."""
    training, labelled = metadata_of(model), table[table["fall"].notna()]
    alarms = [
        drift.concept_drift(training.graph, first, latest)["has_moved"].any()
        or any(drift.alert_findings(latest, training.alert_rate, training.patients))
        for first, latest in looks(table.drop(columns="fall"))
    ]
    return {
        "seed": seed,
        "falls": labelled["falls"].sum(),
        "expected": labelled["risk"].sum(),
        "chart that alarmed": first_alarm(labelled)[1] or "none",
        "looks at drift": len(alarms),
        "with an alarm": sum(alarms),
    }


def through_the_job(path, model):
    """Change the hospital's own records, then score and monitor as a scheduler would."""
    fallrisk.backfill(path, model, "2015-03-01", "2015-04-04")
    for change, edit in EDITS.items():
        copy = shutil.copytree(path.parent, path.parent.with_name(change))
        with closing(sqlite3.connect(copy / "records.db")) as records, records:
            records.execute(f"{edit} entered_at >= ?", [CHANGED])
        for day in pd.date_range(CHANGED, periods=14):
            fallrisk.run_job(copy, model, day.date())
            if (monitoring := fallrisk.monitor(copy)).needs_action:
                break
        said = [finding.message for finding in monitoring.findings]
        print(f"{change} on {CHANGED}. On {day.date()}, {monitoring.recommendation}: {said}")

    fallrisk.backfill(path, model, CHANGED, "2015-05-31")
    site = fallrisk.load_site(path)
    codes = store_of(site).codes(site.name)
    weeks = list(looks(codes.assign(day=codes["time"])))
    alarms = sum(any(drift.code_findings(drift.code_drift(*week))) for week in weeks)
    print(f"Unchanged codes: {alarms} alarms in {len(weeks)} looks.")
    first, latest = weeks[-1]
    mapped = first.loc[first["mapped"], "code"].unique()
    caught = 0
    for code in mapped:
        renamed = latest.copy()
        renamed.loc[renamed["code"] == code, ["code", "mapped"]] = "NEW", False
        caught += any(drift.code_findings(drift.code_drift(first, renamed)))
    print(f"Each mapped code renamed in turn for a week: {caught} of {len(mapped)} caught.")


def main():
    random, rows, years = np.random.default_rng(0), [], []
    with tempfile.TemporaryDirectory() as folder:
        for seed in SEEDS:
            path, model, table = trained(Path(folder, str(seed)), seed)
            rows.append(unchanged(seed, model, table))
            years += resimulated(table, random)
        report(rows)
        results = pd.DataFrame(years, columns=["change", "day", "chart"])
        report(
            {
                "change": change,
                "years": len(group),
                "with an alarm": group["day"].count(),
                "median day": group["day"].median(),
                "90th centile": group["day"].quantile(0.9),
                "first chart": group.dropna()["chart"].value_counts().to_dict(),
            }
            for change, group in results.groupby("change", sort=False)
        )
        through_the_job(path, model)


if __name__ == "__main__":
    main()
