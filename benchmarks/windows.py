"""Windows from synthetic events: beside pandas and DuckDB, from each kind of source, and at scale.

Run as `python -m benchmarks.windows [peers] [sources] [scale]`. For the PostgreSQL row, run it
through `.ci/postgres`.
"""

import os
import sqlite3
import sys
import tempfile
from contextlib import closing
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import psycopg
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import yaml

import fallrisk
from benchmarks.common import command, report, seconds

EVENTS, STAYS, CODES = 10_000_000, 14_307, 24_000
CONCEPTS = [f"c{n:02}" for n in range(55)]
STATES = ["low", "mid", "high"]
DAY = 86_400
HOLDS = pd.Timedelta(DAY - 1, "s")


def write_hospital(folder, seed, scale=1, mapped=1.0, by="time"):
    """Stays of about eight days, and events with codes of Zipf's frequencies."""
    random, count = np.random.default_rng(seed), STAYS * scale
    ids, codes = (
        pa.array([f"{p}{n:07}" for n in range(k)]) for p, k in (("S", count), ("N", CODES))
    )
    admitted = 1_420_070_400 + np.sort(random.integers(0, 365 * scale * DAY, count))
    length = (random.gamma(1.5, 5.5 * DAY, count) + 3600).astype(int)
    stays = {"stay": ids, "patient": ids, "admitted": admitted, "discharged": admitted + length}
    stays = pa.table(stays).to_pandas().astype(dict.fromkeys(["admitted", "discharged"], "M8[s]"))
    stays.to_parquet(folder / "stays.parquet")

    frequency, writer = 1 / np.arange(10, CODES + 10), None
    for year in np.array_split(np.arange(count), scale):
        stay = random.choice(year, EVENTS, p=length[year] / length[year].sum())
        time = admitted[stay] + random.integers(0, length[stay])
        order = np.lexsort((time, stay)) if by == "stay" else np.argsort(time)
        code = random.choice(CODES, EVENTS, p=frequency / frequency.sum())
        time = time[order].astype("M8[s]")
        events = pa.table({"stay": ids.take(stay[order]), "code": codes.take(code), "time": time})
        writer = writer or pyarrow.parquet.ParquetWriter(folder / "events.parquet", events.schema)
        writer.write_table(events)
    writer.close()

    meaning = {"concept": random.choice(CONCEPTS, CODES), "state": random.choice(STATES, CODES)}
    lines = pd.DataFrame({"source": "events", "code": codes.to_pandas()} | meaning)
    lines.sample(frac=mapped, random_state=seed).to_csv(folder / "map.csv", index=False)
    return write_site(folder, file="events.parquet")


def write_site(folder, **origin):
    concept = {"label": "A finding", "group": "assessment", "definition": "None.", "states": STATES}
    concept |= {"time": {"rule": "latest", "holds": "24h"}, "prior": {"shares": [0.5, 0.3, 0.2]}}
    stays = {role: role for role in ("stay", "patient", "admitted", "discharged")}
    site = {
        "name": "Synthetic",
        "time_zone": "UTC",
        "stays": {"file": "stays.parquet", "columns": stays},
        "events": {"events": origin | {"columns": {c: c for c in ("stay", "code", "time")}}},
        "concepts": dict.fromkeys(CONCEPTS, concept),
        "maps": "map.csv",
    }
    (folder / "site.yaml").write_text(yaml.safe_dump(site))
    return folder / "site.yaml"


def with_pandas(folder, windows):
    """As it is usually written."""
    events = pd.read_parquet(folder / "events.parquet").merge(pd.read_csv(folder / "map.csv"))
    asked = windows.reset_index().merge(pd.DataFrame({"concept": CONCEPTS}), how="cross")
    asked["time"] = asked["time"].astype(events["time"].dtype)
    in_order = (table.sort_values("time", kind="stable") for table in (asked, events))
    found = pd.merge_asof(*in_order, on="time", by=["stay", "concept"], tolerance=HOLDS)
    found["state"] = pd.Categorical(found["state"], STATES).codes
    return found.pivot(index="index", columns="concept", values="state").to_numpy()


def with_tuned_pandas(folder, windows):
    """Each code is mapped once, and one integer stands for the stay and the concept."""
    lines = pd.read_csv(folder / "map.csv", index_col="code")
    events = pd.read_parquet(folder / "events.parquet", read_dictionary=["stay", "code"])
    lines = lines.reindex(events["code"].cat.categories)
    stays = events["stay"].cat
    code, stay = events["code"].cat.codes.to_numpy(), stays.codes.to_numpy().astype(int)
    concept = pd.Index(CONCEPTS).get_indexer(lines["concept"])[code]
    state = pd.Index(STATES).get_indexer(lines["state"])[code]
    events = pd.DataFrame({"key": stay * 64 + concept, "time": events["time"], "state": state})
    events = events[concept >= 0].sort_values("time", kind="stable")
    windows = windows.sort_values("time")
    keys = np.add.outer(stays.categories.get_indexer(windows["stay"]) * 64, range(len(CONCEPTS)))
    times = windows["time"].astype(events["time"].dtype).to_numpy().repeat(len(CONCEPTS))
    asked = pd.DataFrame({"key": keys.ravel(), "time": times})
    found = pd.merge_asof(asked, events, on="time", by="key", tolerance=HOLDS)
    states = found["state"].fillna(-1).to_numpy().reshape(len(windows), -1)
    return pd.DataFrame(states, windows.index).sort_index().to_numpy()


def with_duckdb(folder, windows):
    count = len(CONCEPTS)
    query = f"""
        WITH lines AS (
            SELECT code, list_position({CONCEPTS}, concept) - 1 AS concept,
                   (list_position({STATES}, state) - 1)::TINYINT AS state FROM '{folder}/map.csv'),
        stays AS MATERIALIZED (SELECT stay, min(n) * {count} AS base FROM windows GROUP BY stay),
        events AS (
            SELECT (base + concept)::INT AS key, time, state
            FROM '{folder}/events.parquet' JOIN lines USING (code) JOIN stays USING (stay)),
        asked AS (
            SELECT (base + concept)::INT AS key, time, n * {count} + concept AS cell
            FROM windows JOIN stays USING (stay), range({count}) AS concepts(concept))
        SELECT cell, state FROM asked a ASOF JOIN events e ON a.key = e.key AND a.time >= e.time
        WHERE e.time > a.time - INTERVAL 1 DAY"""
    with duckdb.connect() as database:
        database.register("windows", windows.assign(n=range(len(windows))))
        found = database.sql(query).fetchnumpy()
    states = np.full(len(windows) * count, -1)
    states[found["cell"]] = found["state"]
    return states.reshape(-1, count)


PEERS = {"pandas": with_pandas, "tuned pandas": with_tuned_pandas, "DuckDB": with_duckdb}


def peers(folder):
    """The peers are handed the prediction times, and check and count nothing."""
    for seed, by, mapped in (301, "stay", 1.0), (302, "time", 1.0), (303, "stay", 0.1):
        site = write_hospital(folder, seed, mapped=mapped, by=by)
        table = fallrisk.windows(site).table
        ours = np.column_stack([table[name].cat.codes for name in CONCEPTS])
        windows = table[["stay"]].astype("str").assign(time=table["time"].dt.tz_localize(None))
        taken = seconds(partial(fallrisk.windows, site))
        row = {"sorted by": by, "codes mapped": mapped, "ours s": taken}
        for name, peer in PEERS.items():
            # Two records of one concept in one second are a tie, which the peers break by chance.
            assert (peer(folder, windows) != ours).mean() < 1e-4
            row[f"{name} / ours"] = seconds(partial(peer, folder, windows), 2) / taken
        yield row


def fetch_all(cursor):
    cursor.execute("SELECT stay, code, time FROM events")
    while cursor.fetchmany(20_000):
        pass


def sources(folder):
    def row(kind, read, **origin):
        site = write_site(folder, **origin)
        ours, alone = seconds(lambda: fallrisk.windows(site), 2), seconds(read, 2)
        return {"source": kind, "windows s": ours, "reading s": alone, "ratio": ours / alone}

    write_hospital(folder, 304)
    parquet, csv = folder / "events.parquet", folder / "events.csv"
    events = pyarrow.parquet.read_table(parquet)
    events = events.set_column(2, "time", events["time"].cast(pa.timestamp("s")))
    pyarrow.csv.write_csv(events, csv, pyarrow.csv.WriteOptions(quoting_style="none"))
    yield row("Parquet", lambda: pyarrow.parquet.read_table(parquet), file=parquet.name)
    yield row("CSV", lambda: pyarrow.csv.read_csv(csv), file=csv.name)
    with closing(sqlite3.connect(folder / "events.db")) as database:
        for part in pd.read_csv(csv, chunksize=10**6):
            part.to_sql("events", database, index=False, if_exists="append")
        yield row(
            "SQLite", lambda: fetch_all(database.cursor()), table="events", database="events.db"
        )
    if url := os.environ.get("FALLRISK_TEST_POSTGRES"):
        with psycopg.connect(url) as server:
            server.execute("CREATE TABLE events (stay text, code text, time timestamp)")
            with server.cursor().copy("COPY events FROM STDIN CSV HEADER") as copy:
                copy.write(csv.read_bytes())
            server.commit()

            def read():
                with server.cursor("all") as cursor:
                    fetch_all(cursor)

            yield row("PostgreSQL", read, table="events", database="${FALLRISK_TEST_POSTGRES}")


def scale(folder):
    for times in 1, 10:
        # In a process of its own, since a child's peak memory starts from its parent's.
        writer = get_context("spawn").Process(target=write_hospital, args=(folder, 305, times))
        writer.start()
        writer.join()
        taken, peak = command("windows", folder, "-o", folder / "out", cores=2, repeats=2)
        yield {"events": EVENTS * times, "command s": taken, "peak MB": peak}


if __name__ == "__main__":
    for part in scale, peers, sources:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as scratch:
                report(list(part(Path(scratch))))
