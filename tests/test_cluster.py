"""Work on real worker processes, against the same work in this process."""

import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import pytest
from pydantic import SecretStr

import fallrisk
from fallrisk import cluster as clusters
from fallrisk.bn.engine import batch, passes
from fallrisk.bn.model_file import model_text
from fallrisk.cluster import in_tasks, local_cluster, on_cluster
from fallrisk.errors import InputError, StaleRecordsError
from fallrisk.etl import build_windows
from fallrisk.etl.windows import shards
from fallrisk.progress import listening
from tests.etl.hospitals import Maker, write_site
from tests.sites import edited

distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")


@pytest.fixture(autouse=True)
def small_shares(monkeypatch):
    """So that these small sites are divided as a large one would be."""
    monkeypatch.setattr(shards, "_WINDOWS_IN_A_SHARD", 4_000)
    monkeypatch.setattr(batch, "MOST_ROWS", 2_000)
    monkeypatch.setattr(passes, "_FEWEST_BLOCKS", 1)


def assert_same_windows(found, expected):
    for name in "table", "excluded", "account", "unmapped", "unclear", "published":
        if (table := getattr(expected, name)) is not None:
            pd.testing.assert_frame_equal(getattr(found, name), table, check_exact=True)
    for name in "notes", "tool", "units":
        assert getattr(found, name) == getattr(expected, name)


@contextmanager
def killing_a_worker(client, step):
    """When the step is announced, the worker that holds the most results dies without warning."""
    killed = []

    def kill(announced):
        if announced.endswith(step) and not killed:
            worker, held = max(client.has_what().items(), key=lambda item: len(item[1]))
            killed.append(held)
            psutil.Process(client.run(os.getpid)[worker]).kill()

    with listening(kill):
        yield
    assert killed[0]
    client.wait_for_workers(2, timeout=60)


@pytest.mark.parametrize("seed", range(4))
def test_shards_give_a_random_hospitals_windows(cluster, tmp_path, monkeypatch, seed):
    monkeypatch.setattr(shards, "_WINDOWS_IN_A_SHARD", 10)
    hospital = Maker(Random(seed)).hospital()
    for row in hospital["notes"][::4]:
        row["value"] = "see note"
    site = write_site(hospital, tmp_path)
    with on_cluster(cluster):
        found = build_windows(site, published=True)
    assert len(found.unclear)
    assert_same_windows(found, build_windows(site, published=True))


def test_windows_outlive_a_worker_that_has_another_folder(cluster, hospitals, monkeypatch):
    monkeypatch.chdir(hospitals[1].site.path.parent)
    with on_cluster(cluster), killing_a_worker(cluster, "Building windows"):
        found = fallrisk.windows(".")
    assert_same_windows(found, hospitals[1])


def test_a_model_outlives_a_worker_and_is_the_same_to_the_last_digit(cluster, hospitals):
    with on_cluster(cluster), killing_a_worker(cluster, "EM pass 3"):
        found = fallrisk.train(hospitals[0])
    assert model_text(found) == model_text(fallrisk.train(hospitals[0]))


def test_cases_are_sent_once_and_partitions_give_the_batchs_counts(cluster, model_a):
    sizes = np.array(model_a.tree.sizes)[:, np.newaxis]
    codes = np.random.default_rng(0).integers(-20, sizes, (len(sizes), 9_000)).clip(-1)
    cases, weights = batch.Batch(model_a.tree, codes), np.linspace(0, 2, 9_000)
    expected, logs = cases.expected_counts(model_a.potentials, lambda rows, _: weights[rows])
    with on_cluster(cluster):
        spread = passes.Passes(cases, weights)
        codes[:] = -1
        counts, seen = spread.expected_counts(
            model_a.potentials, lambda logs, weights: (weights, (os.getpid(), logs))
        )
    workers, found = zip(*seen, strict=True)
    assert os.getpid() not in workers
    assert counts.tolist() == expected.tolist()
    assert np.concatenate(found).tolist() == logs.tolist()


def test_a_backfill_stores_the_same_runs(cluster, hospitals, model_a, run, tmp_path):
    site = edited(hospitals[0], tmp_path).relative_to(tmp_path)
    fallrisk.bn.save(model_a, Path("a.model"))
    days = "--from", "2015-03-01", "--until", "2015-04-01"
    code, out, _ = run("backfill", site, "a.model", *days, "--scheduler", cluster.scheduler.address)
    assert (code, "stored" in out) == (0, True)
    again = fallrisk.backfill(site, "a.model", *days[1::2])
    assert again["outcome"].tolist() == ["unchanged"] * 32


def test_a_bad_cell_on_a_worker_gives_the_same_error(cluster, run, tmp_path):
    site = write_site(Maker(Random(0)).hospital(), tmp_path)
    source = next(table.file for table in site.settings.events.values() if table.file)
    source.write_text("only,these\n1,2\n", encoding="utf-8")
    command = "windows", site.path, "-o", "out"
    expected = run(*command)
    assert (expected[0], source.name in expected[2]) == (1, True)
    assert run(*command, "--scheduler", cluster.scheduler.address) == expected


def test_an_error_keeps_its_exit_code_and_stays_out_of_the_workers_logs(cluster):
    def refuse(cell):
        raise StaleRecordsError(f"Not {cell}.")

    with pytest.raises(StaleRecordsError, match="Not P0042"), on_cluster(cluster):
        list(in_tasks(refuse, ["P0042"]))
    assert "P0042" not in str(cluster.get_worker_logs())


def test_a_password_is_taken_from_the_workers_own_environment(cluster, tmp_path, monkeypatch):
    site = write_site(Maker(Random(0)).hospital(), tmp_path)
    name, table = next(iter(site.settings.events.items()))
    origin = {"file": None, "table": "notes", "database": SecretStr("${ONLY_HERE}")}
    site.settings.events[name] = table.model_copy(update=origin)
    monkeypatch.setenv("ONLY_HERE", "records.db")
    with pytest.raises(InputError, match="ONLY_HERE is not set"), on_cluster(cluster):
        fallrisk.windows(site)


def test_another_version_is_refused(cluster, monkeypatch):
    with on_cluster(cluster):
        monkeypatch.setattr(clusters, "_version", lambda: "0.0")
        with pytest.raises(InputError, match=r"This is fallrisk 0\.0, but"):
            list(in_tasks(abs, [1]))
    with pytest.raises(InputError, match="Install the same version"), on_cluster(cluster):
        pass


def test_nothing_listens_beyond_loopback(cluster):
    ours = [os.getpid(), *cluster.run(os.getpid).values()]
    sockets = [one for pid in ours for one in psutil.Process(pid).net_connections()]
    assert {one.laddr.ip for one in sockets if one.status == "LISTEN"} == {"127.0.0.1"}


def test_no_workers_and_then_no_scheduler_are_plain_errors(monkeypatch):
    monkeypatch.setattr(clusters, "_SECONDS_FOR_A_WORKER", 0.2)
    monkeypatch.setattr(clusters, "_SECONDS_TO_CONNECT", 1)
    with local_cluster(0) as empty:
        address = empty.scheduler_address
        with pytest.raises(InputError, match="has had no worker"), on_cluster(address):
            pass
        monkeypatch.setattr(clusters, "_await_a_worker", lambda _: None)
        threading.Timer(0.5, empty.close).start()
        with pytest.raises(InputError, match="scheduler was lost"), on_cluster(address):
            list(in_tasks(abs, [1]))
    with pytest.raises(InputError, match="No Dask scheduler answers"), on_cluster(address):
        pass


def test_dask_is_not_imported_without_a_scheduler():
    code = (
        "import sys, fallrisk\n"
        "with fallrisk.on_cluster(None): fallrisk.backfill, fallrisk.train\n"
        "assert not {'dask', 'distributed'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
