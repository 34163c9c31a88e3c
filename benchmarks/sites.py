"""`validate` on 1, 10 and 50 small synthetic sites, in one process and on two workers."""

import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

import fallrisk
from benchmarks.common import report
from fallrisk.synthetic import write_hospital

DESIGN = "--folds", "2", "--resamples", "100", "--quick", "--min-patients", "1"


def write_site(folder, n):
    site = write_hospital("ab"[n % 2], folder / f"site_{n}", scale=0.05, seed=n)
    text = site.read_text(encoding="utf-8").replace("(synthetic)", f"{n:02} (synthetic)")
    site.write_text(text, encoding="utf-8")
    return site


def measured(*arguments):
    """Wall time, and the CPU time and peak memory of the command and its workers together."""
    start, peak, cpu = time.perf_counter(), 0, {}
    words = [sys.executable, "-m", "fallrisk", *map(str, arguments)]
    command = psutil.Popen(words, stdout=subprocess.DEVNULL)
    while command.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [command, *command.children(recursive=True)]
            peak = max(peak, sum(process.memory_info().rss for process in family))
            cpu |= {process.pid: sum(process.cpu_times()[:2]) for process in family}
        time.sleep(0.2)
    assert command.returncode == 0, arguments
    return {"s": time.perf_counter() - start, "CPU s": sum(cpu.values()), "MB": peak / 2**20}


def runs(folder, counts):
    with ProcessPoolExecutor(2) as pool:
        sites = list(pool.map(partial(write_site, folder), range(max(counts))))
    for count in counts:
        verb = "validate" if count > 1 else "evaluate"
        for where, options in ("one process", ()), ("two workers", ("--scheduler", "local")):
            out = folder / f"{count} in {where}"
            cost = measured(verb, *sites[:count], *DESIGN, *options, "-o", out)
            windows = fallrisk.Study.read(out)["sites"]["windows"].sum()
            size = (out / "results.json").stat().st_size / 2**20
            yield {
                "sites": count,
                "windows": int(windows),
                "in": where,
                **cost,
                "results, MB": size,
            }


if __name__ == "__main__":
    psutil.Process().cpu_affinity(psutil.Process().cpu_affinity()[:2])
    with tempfile.TemporaryDirectory() as scratch:
        report(runs(Path(scratch), [int(count) for count in sys.argv[1:]] or [1, 10, 50]))
