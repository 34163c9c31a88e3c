"""Every command, and the API calls inside it, on a small, a usual and a ten-times hospital.

Run as `python -m benchmarks.commands [SCALE...]`.
"""

import atexit
import inspect
import os
import resource
import shlex
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import fallrisk
from fallrisk.cli import main

SEED, SCALES = 501, (0.1, 1, 10)
CASES, UNITS = "w/windows.parquet", "units.csv --unit unit"
COMMANDS = {
    "init": "init a/records.db -o new/site.yaml",
    "suggest": "suggest a -o review.xlsx",
    "check": "check a -o checks",
    "windows": "windows a -o w",
    "trace": "trace a {stay} --at 2015-06-10",
    "train": "train a -o a.model",
    "evaluate --quick": "evaluate a --quick --folds 3 -o evaluation",
    "report": "report evaluation/results.json -o merged",
    "share": "share a.model -o shared.model",
    "pool": "pool shared.model -o pooled.model",
    "score": "score a a.model --at 2015-08-31 -o scores.csv -o wards.html",
    "replay --rebuild": "replay a --at 2015-08-31 --rebuild",
    "backfill, 7 days": "backfill a a.model --from 2015-08-24 --until 2015-08-30",
    "monitor": "monitor a",
    "train, half a year": "train a/half.yaml -o half.model",
    "update": "update a half.model -o updated.model",
    "concepts": "concepts",
    "profile wards": "profile wards a -o wards",
    "profile rates": f"profile rates {UNITS} --events falls --days days -o rates",
    "profile proportions": f"profile proportions {UNITS} --events falls --cases days -o shares",
    "profile ratios": f"profile ratios {UNITS} --events falls --expected expected -o ratios",
    "profile means": f"profile means {UNITS} --mean mean --sd sd --respondents staff -o means",
    "profile outliers": f"profile outliers {UNITS} --events falls --days days --target 2 -o flags",
    "profile adjusted": f"profile adjusted {CASES} --formula 'fall ~ age + sex' --unit ward -o adj",
    "regress screen": f"regress screen {CASES} --formula 'fall ~ years + sex + opioid + pain'",
    "regress fit": f"regress fit {CASES} --formula 'fall ~ years + sex + opioid' -o regression",
    "regress predict": f"regress predict regression/M1.json {CASES} -o predicted.parquet",
    "regress validate": f"regress validate {CASES} --model regression/M1.json -o validated",
    "history": f"history arcs.csv {CASES} --group stay --outcome fall --arcs-out more.csv "
    "-o history.parquet",
    "bn fit": f"bn fit arcs.csv {CASES} --outcome fall=yes --group patient -o m.model",
    "bn query": "bn query half.model --node gait --given fall=yes",
    "bn predict": f"bn predict a.model {CASES} -o risks.parquet",
    "bn explain": f"bn explain m.model {CASES} -o why.parquet",
    "bn sensitivity": "bn sensitivity a.model --node fall",
    "bn describe": "bn describe a.model -o model.html",
    "bn convert": "bn convert m.model m.xdsl",
}


def prepare(folder, scale):
    import numpy as np
    import pandas as pd

    from benchmarks.job import index
    from fallrisk.synthetic import write_hospital

    write_hospital("a", folder / "a", scale=scale, seed=SEED)
    with closing(sqlite3.connect(folder / "a/records.db", isolation_level=None)) as database:
        index(database)
        in_bed = "admitted_at < '2015-06-09' AND discharged_at > '2015-06-11'"
        print(database.execute(f"SELECT adm_no FROM admission WHERE {in_bed}").fetchone()[0])
    site = (folder / "a/site.yaml").read_text()
    (folder / "a/half.yaml").write_text(site.replace("until: 2015-08-31", "until: 2015-02-28"))
    random, count = np.random.default_rng(SEED), round(300 * scale)
    days = random.integers(300, 6_000, count)
    falls = random.poisson(days * random.gamma(6, 0.002 / 6, count))
    scores = {"mean": random.normal(4, 0.3, count), "sd": 0.9, "staff": days // 100}
    units = pd.DataFrame({"falls": falls, "days": days, "expected": days * 0.002} | scores)
    units.to_csv(folder / "units.csv", index_label="unit")
    arcs = "age,pain opioid,pain age,fall pain,fall opioid,fall"
    (folder / "arcs.csv").write_text("\n".join(["parent,child", *arcs.split()]))


def run_timing_the_api(arguments):
    """The command as ever, which at its end prints the time in the API and its peak memory."""
    spent, depth = [0.0], [0]

    def timed(function):
        def call(*args, **keywords):
            depth[0], start = depth[0] + 1, time.perf_counter()
            try:
                return function(*args, **keywords)
            finally:
                depth[0] -= 1
                spent[0] += (time.perf_counter() - start) * (not depth[0])

        return call

    for package in fallrisk, fallrisk.bn, fallrisk.profiling, fallrisk.regression:
        package.__getattr__ = lambda name, get=package.__getattr__: (
            timed(found) if inspect.isfunction(found := get(name)) else found
        )
    atexit.register(lambda: print(spent[0], resource.getrusage(0).ru_maxrss / 1024))
    main(arguments)


def child(folder, *arguments):
    start = time.perf_counter()
    program = [sys.executable, "-m", "benchmarks.commands", *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    done = subprocess.run(program, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode in (0, 3), (arguments, done.stderr)
    return time.perf_counter() - start, done.stdout.splitlines()[-1].split()


def measure(scale):
    with tempfile.TemporaryDirectory() as folder:
        _, (stay,) = child(folder, "--prepare", scale)
        for name, line in COMMANDS.items():
            whole, (api, megabytes) = child(folder, "--run", *shlex.split(line.format(stay=stay)))
            yield name, f"{whole:.1f} ({float(api):.1f}), {float(megabytes):,.0f}"


if __name__ == "__main__":
    if sys.argv[1:2] == ["--run"]:
        run_timing_the_api(sys.argv[2:])
    elif sys.argv[1:2] == ["--prepare"]:
        prepare(Path(), float(sys.argv[2]))
    else:
        print("Seconds for the command (and in the API), and peak megabytes.")
        for size in sys.argv[1:] or SCALES:
            for command, figures in measure(size):
                print(f"{size:>4} {command:20} {figures}", flush=True)
