"""The demo from cold, a whole study of its hospitals, and resampling beside scikit-learn."""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn import metrics as sk

from benchmarks.common import command, report, seconds
from fallrisk import metrics


def commands(folder, scale):
    os.environ["NUMBA_CACHE_DIR"] = str(folder / "compiled")  # empty, so the demo compiles
    a, b = folder / "demo/hospital_a", folder / "demo/hospital_b"
    runs = {
        "demo": ("demo", folder / "demo", "--scale", scale),
        "validate": ("validate", a, b, "-o", folder / "study"),
    }
    for name, arguments in runs.items():
        took, megabytes = command(*arguments, cores=2, repeats=1)
        yield {"command": name, "seconds": took, "MB": megabytes}


def resampling(rows=172_592, patients=16_000, looped=20):
    """AUROC, average precision, log loss and Brier score, for each of 1,000 resamples."""
    random = np.random.default_rng(0)
    patient, risk = np.sort(random.integers(patients, size=rows)), random.lognormal(-6.7, 0.8, rows)
    happened = random.random(rows) < risk

    def ours():
        resamples = metrics.Resamples.of(patient, 1000)
        metrics.ranking_measures(happened, risk, resamples)
        metrics.scoring_rules(happened, risk, resamples)

    def theirs():
        for _ in range(looped):
            times = np.bincount(random.integers(patients, size=patients), minlength=patients)
            drawn = np.repeat(np.arange(rows), times[patient])
            for measure in (
                sk.roc_auc_score,
                sk.average_precision_score,
                sk.log_loss,
                sk.brier_score_loss,
            ):
                measure(happened[drawn], risk[drawn])

    took = seconds(ours)
    return {"1,000 resamples, s": took, "x scikit-learn": seconds(theirs, 1) * 1000 / looped / took}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        report(commands(Path(scratch), sys.argv[1] if sys.argv[1:] else 1))
    report([resampling()])
