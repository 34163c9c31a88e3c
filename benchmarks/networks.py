"""Six public networks beside pyAgrum, on one core: scoring in bulk, one row at a time, and EM."""

import gzip
import os
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from benchmarks import peers
from benchmarks.common import report, seconds
from fallrisk import bn
from fallrisk.bn.cases.sampling import draw_cases

NETWORKS = "alarm", "hepar2", "win95pts", "hailfinder", "andes", "pathfinder"
ROWS = 2_000


def public_network(name):
    """From those that pgmpy ships."""
    [packed] = Path(find_spec("pgmpy").origin).parent.rglob(f"{name}.bif.gz")
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, f"{name}.bif")).write_bytes(gzip.decompress(packed.read_bytes()))
        return bn.load(path)


def measure(name, blanks):
    model = public_network(name)
    network, random = model.network, np.random.default_rng(0)
    cases = draw_cases(network, ROWS, random).mask(random.random((ROWS, len(network))) < blanks)
    target = list(network)[len(network) // 2]
    outcome = f"{target}={network[target].states[0]}"
    theirs = peers.pyagrum_score(network, cases.head(200), target)
    bulk = seconds(lambda: bn.predict(model, cases, outcome)) / ROWS
    predictor, rows = bn.Predictor(model, outcome), peers.findings(cases.head(200), target)
    single = seconds(lambda: [predictor.risk(row) for row in rows]) / len(rows)
    few, many = (seconds(lambda n=n: bn.fit(model, cases, iterations=n), 2) for n in (1, 11))
    # With no blanks pyAgrum runs no EM.
    em = (
        peers.pyagrum_em_pass(network, cases.head(12)) / ((many - few) / 10 / ROWS)
        if blanks
        else None
    )
    return {
        "network": name,
        "blanks": blanks,
        "pyAgrum us": theirs * 1e6,
        "bulk x": theirs / bulk,
        "one row x": theirs / single,
        "EM pass x": em,
    }


if __name__ == "__main__":
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    report([measure(name, blanks) for name in sys.argv[1:] or NETWORKS for blanks in (0, 0.2, 0.8)])
