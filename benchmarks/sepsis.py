"""fallrisk beside LightGBM on a real, timed outcome at two hospitals: the onset of sepsis."""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold

import fallrisk
from benchmarks.common import SHARED, generator
from fallrisk import bn
from fallrisk.training.trainer import Trainer

FEW_EVENTS, DRAWS = (25, 100), 3
peer = generator("sepsis_peer")


class Hospital:
    """Both methods' tables have the same rows, in the same order."""

    def __init__(self, folder):
        start = perf_counter()
        self.windows = fallrisk.windows(folder)
        self.model = fallrisk.train(self.windows)
        self.seconds = perf_counter() - start
        table, theirs = self.windows.table, peer.windows(folder)
        split = StratifiedGroupKFold(4, shuffle=True, random_state=0)
        fold = np.zeros(len(theirs), dtype=int)
        for n, (_, held_out) in enumerate(split.split(theirs, theirs["outcome"], theirs.index)):
            fold[held_out] = n
        hour = 12 + 24 * table.groupby("stay").cumcount()
        keys = pd.MultiIndex.from_arrays([theirs.index.astype("str"), theirs["hour"].astype(int)])
        rows = keys.get_indexer(pd.MultiIndex.from_arrays([table["stay"].astype("str"), hour]))
        self.theirs, self.fold = theirs.iloc[rows], fold[rows]
        self.happened = (table["fall"] == "yes").to_numpy()
        assert (rows >= 0).all()
        assert (self.happened == self.theirs["outcome"]).all()

    def without(self, codes):
        """Each method's inputs when these codes no longer arrive."""
        summaries = self.windows.measurements.summaries
        lost = summaries["measurement"].isin([f"chart: {code.lower()}" for code in codes])
        measurements = self.windows.measurements._replace(summaries=summaries[~lost])
        columns = [name for name in self.theirs if name.partition("_")[2] in codes]
        blanked = {name: 0 if name.startswith("size") else np.nan for name in columns}
        return replace(self.windows, measurements=measurements), self.theirs.assign(**blanked)


def measured(trial, happened, ours, theirs):
    for method, risk in ("fallrisk", ours), ("LightGBM", theirs):
        measures = roc_auc_score(happened, risk), log_loss(happened, risk)
        yield trial, method, *measures, happened.sum() / risk.sum()


def at_home(site):
    """By folds of patients: with every code, and with a third of them lost after training."""
    codes = [name.removeprefix("last_") for name in site.theirs if name.startswith("last_")]
    thirds = np.array_split(np.random.default_rng(0).permutation(codes), 3)
    inputs = [(site.windows, site.theirs), *(site.without(set(third)) for third in thirds)]
    trainer, risks = Trainer(site.windows), np.zeros((len(inputs), 2, len(site.fold)))
    for n in range(4):
        held_out = site.fold == n
        model = trainer.fit(~held_out)[0]
        tests = pd.concat(table[held_out] for _, table in inputs)
        risks[:, 1, held_out] = peer.risks(site.theirs[~held_out], tests).reshape(len(inputs), -1)
        risks[:, 0, held_out] = [trainer.risks(model, windows)[held_out] for windows, _ in inputs]
    yield from measured("at home", site.happened, *risks[0])
    for both in risks[1:]:
        yield from measured("a third of the codes lost", site.happened, *both)


def frozen(site, other):
    ours = bn.predict(other.model, fallrisk.model_inputs(other.model, site.windows))["risk"]
    theirs = peer.risks(other.theirs, site.theirs)
    yield from measured("frozen at the other", site.happened, ours.to_numpy(), theirs)


def with_few_events(site, other):
    """fallrisk has the other hospital's shared model. LightGBM has all of its records."""
    shared, patient = fallrisk.share(other.model), site.windows.table["patient"].cat.codes
    for events in FEW_EVENTS:
        for draw in range(DRAWS):
            turn = np.random.default_rng(draw).random(patient.max() + 1)[patient]
            local = turn <= np.sort(turn[site.happened])[events - 1]
            trainer = Trainer(replace(site.windows, table=site.windows.table[local]), prior=shared)
            ours = trainer.risks(trainer.fit(np.ones(local.sum()))[0], site.windows)[~local]
            theirs = peer.risks(pd.concat([other.theirs, site.theirs[local]]), site.theirs[~local])
            yield from measured(f"{events} local events", site.happened[~local], ours, theirs)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sites = {}
        for name in "ab":
            records = pd.read_csv(SHARED / "data" / "sepsis" / f"hospital_{name}.csv.gz")
            generator("make_sepsis_sites").write_site(records, name, Path(folder) / name)
            sites[name] = Hospital(Path(folder) / name)
            print(f"Hospital {name}: read and trained in {sites[name].seconds:.1f} s")
    trials = {"home": lambda site, _: at_home(site), "frozen": frozen, "few": with_few_events}
    rows = [
        (name, *row)
        for trial in sys.argv[1:] or trials
        for name, other in ("ab", "ba")
        for row in trials[trial](sites[name], sites[other])
    ]
    table = pd.DataFrame(rows, columns=["hospital", "trial", "method", "AUROC", "log loss", "O/E"])
    by_hospital = table.groupby(["trial", "method", "hospital"], sort=False).mean().unstack()
    means = by_hospital.T.groupby(level=0, sort=False).mean().T
    print(by_hospital.round(4).to_string(), means.round(4).to_string(), sep="\n\n")
