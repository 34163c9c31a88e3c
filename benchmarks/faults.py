"""Does the score store survive kills, races, full disks and lost connections?

Run as `.ci/postgres python -m benchmarks.faults`, and as root for the disks, which are mounted.
A fault is aimed at a writer that is a process of its own, while this one keeps reading.
"""

import multiprocessing
import os
import random
import select
import socket
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

import pandas as pd
import sqlalchemy as sa

import fallrisk
from benchmarks.common import report
from fallrisk import bn
from fallrisk.cli import main
from fallrisk.cli.terminal import NEEDS_A_LOOK
from fallrisk.errors import StoreError
from fallrisk.scoring.requested_time import instant_of
from fallrisk.scoring.scorer import Deployment, ScoredPeriod
from fallrisk.scoring.store import Store, schema
from tests.scoring.store.runs import SITE, assert_same, made_run

PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(
    [
        "fallrisk.cli",
        "fallrisk.workflows.scoring",
        "fallrisk.scoring.store.migrations",
        "sqlalchemy.dialects.postgresql",
        "psycopg",
    ]
)


class Saving:
    """A job: `job(url, n)` stores the run `job.runs[n]`."""

    site = SITE

    def __init__(self):
        self.runs = [made_run(seed=seed, beds=400) for seed in range(3)]

    def __call__(self, url, n):
        Store(url, Path()).save([self.runs[n]])


class Scoring:
    """The same, by `fallrisk score` on a small synthetic hospital."""

    DAYS = ("2015-08-10", "2015-08-20", "2015-08-30")

    def __init__(self, folder):
        self.path, self.model = fallrisk.write_demo(folder, scale=0.15)[0], folder / "a.model"
        with self.path.open("a", encoding="utf-8") as file:
            file.write("\nstore: ${TRIAL_STORE}\n")
        site = fallrisk.load_site(self.path)
        bn.save(fallrisk.train(site), self.model)
        model, times = bn.load(self.model), [instant_of(site, day) for day in self.DAYS]
        self.site, self.runs = (
            site.name,
            [next(ScoredPeriod(Deployment(site, model), at, at).runs()) for at in times],
        )

    def __call__(self, url, n):
        os.environ["TRIAL_STORE"] = url
        try:
            with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
                main(["score", str(self.path), str(self.model), "--at", self.DAYS[n]])
        except SystemExit as ending:
            if ending.code not in (0, NEEDS_A_LOOK):
                raise


def write(job, url, n, news, start):
    """In the writer, which tells when it asks for its turn, first writes, commits and ends."""

    def tell(stage):
        news.send((stage, time.monotonic()))

    @sa.event.listens_for(sa.Engine, "before_cursor_execute")
    def _(connection, cursor, statement, *rest):
        if "IMMEDIATE" in statement or "advisory" in statement:
            start.wait()
            tell("asking")
        if statement.lstrip().startswith(("CREATE", "INSERT")) and not connection.info:
            connection.info["has written"] = True
            tell("writing")

    sa.event.listen(sa.Engine, "commit", lambda _: tell("committing"))
    try:
        job(url, n)
    except StoreError as error:
        sys.exit(error.exit_code)
    tell("done")


class Writer:
    def __init__(self, job, url, n=1, start=None):
        self.n, self.stages, self.start = n, {}, start or PROCESSES.Barrier(1)
        self.news, theirs = PROCESSES.Pipe(duplex=False)
        self.process = PROCESSES.Process(target=write, args=(job, url, n, theirs, self.start))
        self.process.start()
        theirs.close()

    def wait_for(self, stage):
        with suppress(EOFError):
            while stage not in self.stages:
                self.stages.update([self.news.recv()])

    def ended(self, *allowed_codes):
        """Returns the last stage that it reached."""
        self.wait_for("done")
        self.process.join()
        assert self.process.exitcode in (0, *allowed_codes), self.process.exitcode
        return list(self.stages)[-1] if self.stages else "opening"


class Trials:
    """Each fault returns its writers, and where in the write it landed."""

    def __init__(self, url, job, disk=None):
        self.url, self.job, self.disk, self.random = url, job, disk, random.Random(0)
        self.store = Store(url, Path())
        self.engine = sa.create_engine(url, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT")
        self.is_sqlite = self.engine.name == "sqlite"
        self.seconds = {}
        for self.is_new in True, False:
            self._reset()
            (writer := Writer(job, url)).ended()
            at = writer.stages
            self.seconds[self.is_new] = {s: at["done"] - at[s] for s in ("writing", "committing")}

    def trial(self, fault, is_new):
        """Raises unless only whole runs are ever seen, none is lost, and a rerun mends all."""
        self.is_new, earlier, over = is_new, set() if is_new else {0}, Event()
        self._reset()
        with ThreadPoolExecutor() as pool:
            reader = pool.submit(self._keep_reading, earlier, over)
            try:
                writers, landed = getattr(self, fault)()
            finally:
                over.set()
        promised = {writer.n for writer in writers if "done" in writer.stages}
        possible = {writer.n for writer in writers if "committing" in writer.stages}
        assert reader.result() | promised <= self._held() <= earlier | possible | promised
        for writer in writers:
            if writer.n not in promised:
                self.job(self.url, writer.n)
        assert self._held() == earlier | {writer.n for writer in writers}
        self._check_tables()
        return landed

    def kill(self):
        writer = self._at_a_random_point(self.url)
        writer.process.kill()
        return [writer], writer.ended(-9)

    def two_at_once(self):
        start = PROCESSES.Barrier(2)
        writers = [Writer(self.job, self.url, n, start) for n in (1, self.random.choice([1, 2]))]
        assert [writer.ended() for writer in writers] == ["done", "done"]
        asked, committed = (
            [w.stages[stage] for w in writers] for stage in ("asking", "committing")
        )
        return writers, "writing" if max(asked) < min(committed) else "done"

    def full_disk(self):
        with (ballast := self.disk / "ballast").open("wb") as file:
            disk = os.statvfs(self.disk)
            left = self.random.randrange(len(self.job.runs[1].scores) * 200 + self.is_new * 120_000)
            os.posix_fallocate(file.fileno(), 0, disk.f_bavail * disk.f_frsize - left)
        try:
            return [writer := Writer(self.job, self.url)], writer.ended(StoreError.exit_code)
        finally:
            ballast.unlink()

    def cut_connection(self):
        with relayed(self.engine.url) as url:
            writer = self._at_a_random_point(url)
        return [writer], writer.ended(StoreError.exit_code)

    def ended_by_server(self):
        with self.engine.connect() as server:
            writer = self._at_a_random_point(f"{self.url}?application_name=writer")
            server.exec_driver_sql(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                " WHERE application_name = 'writer' AND datname = current_database()"
            )
        return [writer], writer.ended(StoreError.exit_code)

    def _at_a_random_point(self, url):
        """A third are aimed at the commit, which is short but is where most could go wrong."""
        stage = self.random.choice(["writing", "writing", "committing"])
        (writer := Writer(self.job, url)).wait_for(stage)
        time.sleep(self.random.uniform(0, self.seconds[self.is_new][stage]))
        return writer

    def _reset(self):
        if self.is_sqlite:
            for ending in "", "-journal":
                Path(self.engine.url.database + ending).unlink(missing_ok=True)
        else:
            with self.engine.connect() as connection:
                connection.exec_driver_sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        if not self.is_new:
            self.store.save(self.job.runs[:1])

    def _keep_reading(self, seen, over):
        while not over.wait(0.005):
            if len(self.store.runs(self.job.site)) != len(seen):
                before, seen = seen, self._held()
                assert before < seen
        return seen

    def _held(self):
        """Which of the job's runs the store holds, each whole and once."""
        held = []
        for run in map(self.store.load, self.store.runs(self.job.site)["id"]):
            (n,) = (n for n, known in enumerate(self.job.runs) if known.scores.equals(run.scores))
            assert_same(run, self.job.runs[n])
            held.append(n)
        assert len(held) == len(set(held))
        return set(held)

    def _check_tables(self):
        """By plain SQL: no row is left over from a run that was never stored."""
        with self.engine.connect() as connection:
            runs = pd.read_sql("SELECT id, stays FROM fallrisk_runs ORDER BY id", connection)
            lines = f"SELECT run, count(*) FROM {schema.scores} GROUP BY run ORDER BY run"
            assert (pd.read_sql(lines, connection).to_numpy() == runs.to_numpy()).all()
            if self.is_sqlite:
                assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"


@contextmanager
def relayed(url):
    """An address for the same database, whose connections are cut on leaving."""
    cut, others = Event(), {}

    def relay():
        with ExitStack() as ends, suppress(ConnectionError):
            while not cut.is_set():
                for ready in select.select([listener, *others], [], [], 0.001)[0]:
                    if ready is listener:
                        client = ends.enter_context(listener.accept()[0])
                        server = ends.enter_context(socket.create_connection((url.host, url.port)))
                        others.update({client: server, server: client})
                    elif data := ready.recv(1 << 16):
                        others[ready].sendall(data)
                    else:
                        del others[ready]

    with ExitStack() as stack:
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        (thread := Thread(target=relay)).start()
        stack.callback(thread.join)
        stack.callback(cut.set)
        yield url.set(host="127.0.0.1", port=listener.getsockname()[1]).render_as_string(False)


@contextmanager
def place(database, is_small):
    """The URL of an empty database, and its folder. PostgreSQL's log stays on its own disk."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        if is_small:
            subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", folder], check=True)
            stack.callback(subprocess.run, ["umount", "--lazy", folder], check=True)
        if database == "SQLite":
            yield f"sqlite:///{folder / 'scores.db'}", folder
            return
        url = sa.make_url(os.environ["FALLRISK_TEST_POSTGRES"]).set(drivername="postgresql+psycopg")
        engine = sa.create_engine(url, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT")
        execute = stack.enter_context(engine.connect()).exec_driver_sql
        if is_small:
            subprocess.run(["chown", "postgres", folder], check=True)
            execute(f"CREATE TABLESPACE small LOCATION '{folder}'")
            stack.callback(execute, "DROP TABLESPACE small")
        execute("CREATE DATABASE faults" + " TABLESPACE small" * is_small)
        stack.callback(execute, "DROP DATABASE faults WITH (FORCE)")
        yield url.set(database="faults").render_as_string(False), folder


PLANS = [
    ("SQLite", ["kill", "two_at_once"]),
    ("SQLite", ["full_disk"]),
    ("PostgreSQL", ["kill", "two_at_once", "cut_connection", "ended_by_server"]),
    ("PostgreSQL", ["full_disk"]),
]


def counted(job, count):
    """A third of the trials begin with no store. The first that fails ends the benchmark."""
    for database, faults in PLANS:
        with place(database, is_small="full_disk" in faults) as (url, folder):
            trials = Trials(url, job, folder)
            for fault in faults:
                landed = Counter(trials.trial(fault, is_new=n % 3 == 0) for n in range(count))
                yield {
                    "database": database,
                    "fault": fault,
                    "passed": landed.total(),
                    "inside the write": landed["writing"] + landed["committing"],
                    "of which at the commit": landed["committing"],
                }


if __name__ == "__main__":
    report(counted(Saving(), 36))
    with TemporaryDirectory() as demo:
        report(counted(Scoring(Path(demo)), 3))
