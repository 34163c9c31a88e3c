"""How often the checks catch planted leaks, and how often they cry wolf.

Run as `python -m benchmarks.leaks` with one of:
    SCALE SEEDS                     leaks planted in synthetic hospital B
    third BEDS DAYS RATE SEED...    each leak of the third hospital, and its lift in AUROC
    clean [SITE...]                 hospitals with no leak, and any others that are named
"""

import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from sklearn.metrics import roc_auc_score

import fallrisk
from benchmarks.common import generator, report
from fallrisk.checking import refuse_unfit_windows
from fallrisk.evaluation.forecasts import Folds
from fallrisk.training import Trainer
from fallrisk.workflows.training import checked_windows

# Each leak of the third hospital, at shares of the falls that straddle the least lift that matters.
LEAKS = {
    **dict.fromkeys(["neuro", "hindsight", "late_day"], (0.1, 0.2, 0.6)),
    "overwrite_all": (0.15, 0.3, 0.7),
    "late": (0.3, 1),
    **dict.fromkeys(["overwrite", "dated", "headct"], (1,)),
}
LEAST_LIFT = 0.025
# Beds, days, falls a day, and seeds.
CLEAN = (40, 180, 0.0035, 20), (60, 180, 0.012, 40), (150, 365, 0.0035, 15), (600, 365, 0.0035, 3)
SHARES = (0.05, 0.1, 0.25, 0.5)


def planted(folder, rng):
    """Sources with no recording time. Each has a code that leaks for some share of the falls."""

    def read(name, *times):
        table = pd.read_csv(folder / f"{name}.csv", sep=";", dtype="str")
        dayfirst = name != "outcomes"
        return table.assign(**{t: pd.to_datetime(table[t], dayfirst=dayfirst) for t in times})

    def records(rows, time):
        return pd.DataFrame({"stay": rows["Visit"], "time": time})

    visits = read("visits", "In")
    falls = read("safety_reports", "Occurred").merge(visits)
    # An assessment that most patients have on most days, timed honestly by when it was saved.
    ordinary = records(rated := read("outcomes", "Saved"), rated["Saved"])
    for share in SHARES:
        some, others = (
            t.sample(frac=f, random_state=rng) for t, f in ((falls, share), (visits, 0.02))
        )
        early = some["Occurred"] - pd.to_timedelta(rng.integers(10, 240, len(some)), "min")
        early = records(some, early.clip(lower=some["In"]))
        yield f"rare code {share}", [early, ordinary.sample(frac=0.005, random_state=rng)]
        yield f"common code {share}", [early, ordinary]
        yield f"diagnosis {share}", [records(some, some["In"]), records(others, others["In"])]


def caught(site, rng):
    settings, names = yaml.safe_load(site.read_text()), {}
    for name, tables in planted(site.parent, rng):
        names[source := re.sub(r"\W", "_", name)] = name
        pd.concat(tables).assign(code="X").to_csv(site.parent / f"{source}.csv", index=False)
        columns = {role: role for role in ("stay", "code", "time")}
        settings["events"][source] = {"file": f"{source}.csv", "columns": columns}
    site.with_name("planted.yaml").write_text(yaml.safe_dump(settings))
    leaks = fallrisk.check(site.with_name("planted.yaml")).leaks
    found = set(leaks.loc[leaks["sign"] != "after", "source"])
    return {name: int(source in found) for source, name in names.items()}


def without_recording_times(site):
    settings = yaml.safe_load(site.read_text())
    for table in settings["events"].values():
        table["columns"] = {
            r: c for r, c in table["columns"].items() if r not in ("recorded", "id")
        }
    site.with_name("unrecorded.yaml").write_text(yaml.safe_dump(settings))
    return site.with_name("unrecorded.yaml")


def main(scale, seeds):
    counts = Counter()
    for seed in range(seeds):
        with tempfile.TemporaryDirectory() as folder:
            sites = fallrisk.write_demo(folder, scale=scale, seed=seed)
            for site in sites:
                clean = fallrisk.check(site).findings.query("severity != 'note'")
                alarms = clean[clean["topic"].isin(["leaks", "changes"])]
                counts["false alarms"] += len(alarms)
                for message in alarms["message"]:
                    print(f"Seed {seed}, {site.parent.name}: {message}")
                leaky = fallrisk.check(without_recording_times(site)).findings
                counts["no recording times"] += int((leaky["severity"] == "serious").any())
            counts.update(caught(sites[1], np.random.default_rng(seed)))
    print(f"Scale {scale}, {seeds} seeds", pd.Series(counts).sort_index().to_string(), sep="\n")


def is_stopped(windows):
    try:
        refuse_unfit_windows(windows)
    except fallrisk.FailedCheckError:
        return True
    return False


def unchecked_auroc(windows):
    """What `evaluate --folds 3` would report if nothing stopped it."""
    folds = Folds(windows, fallrisk.Design(folds=3))
    risks = folds.by_model("", "local", Trainer(windows)).risk[folds.labelled]
    return roc_auc_score(windows.table["fall"][folds.labelled] == "yes", risks)


def third_hospital(beds, days, rate, seed, leaks=None):
    with tempfile.TemporaryDirectory() as folder:
        generator("make_third_hospital").write(folder, beds, days, seed, leaks, rate)
        return checked_windows(folder)


def third(beds, days, rate, seeds):
    rows = []
    for seed in seeds:
        honest = unchecked_auroc(third_hospital(beds, days, rate, seed))
        for leak, shares in LEAKS.items():
            for share in shares:
                windows = third_hospital(beds, days, rate, seed, {leak: share})
                lift = unchecked_auroc(windows) - honest
                rows.append((leak, share, seed, lift, lift > LEAST_LIFT, is_stopped(windows)))
    runs = pd.DataFrame(rows, columns=["leak", "share", "seed", "lift", "matters", "stopped"])
    runs["missed"] = runs["matters"] & ~runs["stopped"]
    sums = dict.fromkeys(["matters", "stopped", "missed"], "sum")
    report(runs.groupby(["leak", "share"]).agg({"lift": "mean"} | sums).reset_index())
    if runs["missed"].any():
        report(runs[runs["missed"]])
    print(f"Missed {runs['missed'].sum()} of {runs['matters'].sum()} with a lift over {LEAST_LIFT}")


def clean(others):
    def row(name, hospitals):
        stops = list(map(is_stopped, hospitals))
        return {"hospital": name, "runs": len(stops), "stopped": sum(stops)}

    def demo(scale, seeds):
        for seed in range(seeds):
            with tempfile.TemporaryDirectory() as folder:
                yield from map(checked_windows, fallrisk.write_demo(folder, scale=scale, seed=seed))

    rows = []
    for beds, days, rate, seeds in CLEAN:
        hospitals = (third_hospital(beds, days, rate, seed) for seed in range(100, 100 + seeds))
        rows.append(row(f"third, {beds} beds", hospitals))
    rows += [row(f"demo, scale {scale}", demo(scale, n)) for scale, n in ((0.25, 5), (1, 2))]
    for site in [*sorted(Path("examples").glob("*/site.yaml")), *others]:
        try:
            rows.append(row(str(site), [checked_windows(site)]))
        except fallrisk.InputError as error:
            print(f"Left out: {error}")
    report(rows)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["third", beds, days, rate, *seeds]:
            third(int(beds), int(days), float(rate), list(map(int, seeds)))
        case ["clean", *others]:
            clean(others)
        case [scale, seeds]:
            main(float(scale), int(seeds))
        case _:
            sys.exit(__doc__)
