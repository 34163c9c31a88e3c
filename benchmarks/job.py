"""The whole daily job on about 1,000 beds, with one year of history and with ten."""

import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pandas as pd

import fallrisk
from benchmarks.common import command, report, seconds
from fallrisk.synthetic import write_hospital

SCALE, SEED, MORNINGS = 3.1, 401, ("2015-08-12", "2015-08-19", "2015-08-26")


def tables(database):
    return [
        name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type='table'")
    ]


def index(database):
    for table in tables(database):
        database.execute(f"CREATE INDEX {table}_stay ON {table} (adm_no)")
    database.execute("CREATE INDEX admission_end ON admission (discharged_at)")


def add_earlier_years(database, years):
    """Copies of the stays that are over, under other ids and with earlier dates."""
    closed = "SELECT adm_no FROM admission WHERE discharged_at IS NOT NULL AND adm_no < 1e9"
    for table in tables(database):
        columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
        for year in range(1, years + 1):
            earlier = {
                c: f"(substr({c}, 1, 4) - {year + 1}) || substr({c}, 5)"
                for c in columns
                if c.endswith("_at")
            }
            cells = ", ".join(
                (earlier | {"adm_no": f"adm_no + {year * 10**9}"}).get(c, c) for c in columns
            )
            database.execute(
                f"INSERT INTO {table} SELECT {cells} FROM {table} WHERE adm_no IN ({closed})"
            )


def measure(site, model, history):
    imports = [sys.executable, "-c", "import pandas, sqlalchemy"]
    for morning in MORNINGS:
        outputs = "-o", site.with_name("s.csv"), "-o", site.with_name("s.html")
        taken, _ = command("score", site, model, "--at", morning, *outputs, cores=2, repeats=1)
        baseline = seconds(lambda: subprocess.run(imports, check=True))
        beds = len(pd.read_csv(site.with_name("s.csv")))
        call = seconds(lambda m=morning: fallrisk.score(site, model, m))
        yield {
            "history": history,
            "beds": beds,
            "s": taken,
            "/ imports": taken / baseline,
            "API s": call,
        }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        site = write_hospital("a", Path(scratch), scale=SCALE, seed=SEED)
        fallrisk.bn.save(fallrisk.train(site), model := site.with_name("a.model"))
        with closing(
            sqlite3.connect(site.with_name("records.db"), isolation_level=None)
        ) as database:
            index(database)
            fallrisk.run_job(site, model, "2015-08-01")  # compiles, and makes the store
            rows = list(measure(site, model, "1 year"))
            add_earlier_years(database, 9)
            site.with_name("scores.db").unlink()
            fallrisk.run_job(site, model, "2015-08-01")
            report([*rows, *measure(site, model, "10 years")])
