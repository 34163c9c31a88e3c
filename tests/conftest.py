import os
import re
from pathlib import Path
from uuid import uuid4

import numba
import pytest
import sqlalchemy as sa
from hypothesis import HealthCheck, settings

import fallrisk
from fallrisk.cli import main
from fallrisk.cluster import local_cluster
from fallrisk.workflows import training_windows

THREADS = numba.config.NUMBA_NUM_THREADS
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """Outside data and tools, where they lie beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("no ../shared folder")
    return folder


@pytest.fixture(scope="session")
def hospitals(tmp_path_factory):
    """The windows of two small synthetic hospitals, which need not be read again to train."""
    sites = fallrisk.write_demo(tmp_path_factory.mktemp("hospitals"), scale=0.15)
    return [training_windows(site) for site in sites]


@pytest.fixture(scope="session")
def model_a(hospitals):
    return fallrisk.train(hospitals[0])


@pytest.fixture(scope="session")
def study(hospitals):
    return fallrisk.validate(hospitals, fallrisk.Design(folds=4, resamples=200, published=True))


@pytest.fixture(scope="session")
def cluster():
    """A client of two worker processes on loopback. A worker that dies is replaced."""
    distributed = pytest.importorskip("distributed")
    with local_cluster(2) as workers, distributed.Client(workers, set_as_default=False) as client:
        yield client


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs the command in an empty folder. Returns its exit code, output and error output."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        return ending.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def postgres(monkeypatch):
    """An empty database on the server that `.ci/postgres` starts, whose URL is also `${DB}`."""
    if not (written := os.environ.get("FALLRISK_TEST_POSTGRES")):
        pytest.skip("no PostgreSQL server: run the tests through .ci/postgres")
    url, name = sa.make_url(written).set(drivername="postgresql+psycopg"), f"t{uuid4().hex}"
    server = sa.create_engine(url, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT")
    with server.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        monkeypatch.setenv("DB", url.set(database=name).render_as_string(hide_password=False))
        yield sa.create_engine(url.set(database=name), poolclass=sa.NullPool)
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=["sqlite", "postgres"])
def any_database(request, tmp_path, monkeypatch):
    if request.param == "postgres":
        return request.getfixturevalue("postgres")
    monkeypatch.setenv("DB", url := f"sqlite:///{tmp_path / 'any.db'}")
    return sa.create_engine(url, poolclass=sa.NullPool)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a costly fixture go to one worker, so that it is made only once."""
    for item in items:
        uses_the_study = "study" in item.fixturenames
        stands_alone = item.originalname == "test_examples_run"
        group = "study" if uses_the_study else item.nodeid if stands_alone else item.path
        item.add_marker(pytest.mark.xdist_group(re.sub(r"\W", "_", str(group))))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Every core has a worker, so threads only cost time, except where they are what is tested."""
    tests_threads = {"bn", "etl", "tables", "test_compiled.py", "test_scorer.py", "test_cluster.py"}
    numba.config.NUMBA_NUM_THREADS = THREADS if tests_threads & set(item.path.parts) else 1
