"""Running work on a Dask cluster when the user names one, and in this process otherwise."""

from __future__ import annotations

import logging
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TypeVar

from fallrisk.errors import InputError

if TYPE_CHECKING:
    from distributed import Client, Future, LocalCluster

Job = TypeVar("Job")
Result = TypeVar("Result")

_SECONDS_TO_CONNECT = 10
_SECONDS_FOR_A_WORKER = 60

# A task on a worker does not inherit it, so whatever that task calls runs where it is.
_client: ContextVar[Client | None] = ContextVar("client", default=None)


@contextmanager
def on_cluster(scheduler: str | Client | None) -> Iterator[None]:
    """Spread the block's work over a Dask scheduler, given by its address or as a client.

    `"local"` starts workers on this machine for the block, and `None` keeps it in this process.
    """
    with ExitStack() as stack:
        client = None if scheduler is None else stack.enter_context(_connected(scheduler))
        stack.callback(_client.reset, _client.set(client))
        yield


def local_cluster(workers: int | None = None) -> LocalCluster:
    """Worker processes that only this machine can reach, by default one for each core."""
    from distributed import LocalCluster

    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        env={"NUMBA_NUM_THREADS": "1"},
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",  # its health pages are served even with no dashboard
        scheduler_kwargs={"dashboard": False},
        memory_limit=0,  # or Dask would spill records to disk
        silence_logs=logging.CRITICAL,
    )


def current_client() -> Client | None:
    return _client.get()


def task_slots() -> int:
    """How many tasks the cluster can run at once, or 0 without a cluster."""
    client = _client.get()
    return 0 if client is None else max(1, sum(client.nthreads().values()))


def in_tasks(work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
    """Results in the jobs' order."""
    if _client.get() is None:
        return map(work, jobs)
    return results(submit(partial(work, job)) for job in jobs)


def submit(work: Callable[..., object], *inputs: Future) -> Future:
    """Start `work` on the results of earlier tasks. Its own stays on a worker until asked for.

    The scheduler keeps `work` and all that it holds, and so can run it again if that worker dies.
    """
    client = _client.get()
    assert client is not None
    with warnings.catch_warnings():
        # Dask would have large data scattered instead, which it cannot recover.
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(_Task(work), *inputs, pure=False)


def results(futures: Iterable[Future]) -> Iterator[Any]:
    """The tasks' results in order, each let go once it is taken."""
    waiting = deque(futures)
    while waiting:
        future = waiting.popleft()
        while not _ends_soon(future):
            _await_a_worker(future.client)
        if isinstance(result := future.result(), _Refusal):
            raise result.kind.__new__(result.kind, result.message)
        yield result


@dataclass(frozen=True)
class _Refusal:
    """Bad input travels as a result. As a failure it would be logged, and it may quote a cell."""

    kind: type[InputError]
    message: str


class _Task:
    """Work in a wrapper that Dask neither searches through nor prints."""

    def __init__(self, work: Callable[..., object]) -> None:
        self._work, self._version = work, _version()

    def __call__(self, *inputs: object) -> object:
        if refusals := [one for one in inputs if isinstance(one, _Refusal)]:
            return refusals[0]
        try:
            _check_versions([_version()], self._version)  # the worker may have joined since
            return self._work(*inputs)
        except InputError as error:
            return _Refusal(type(error), str(error))


@contextmanager
def _connected(scheduler: str | Client) -> Iterator[Client]:
    """A client whose cluster is fit for work, and whose failures are told in plain words."""
    if not find_spec("distributed"):
        raise InputError('A scheduler needs Dask. Install fallrisk with its extra "dask".')
    from distributed import KilledWorker
    from distributed.client import ClosedClientError
    from distributed.comm import CommClosedError

    with ExitStack() as stack:
        if scheduler == "local":
            scheduler = stack.enter_context(local_cluster()).scheduler_address
        client = stack.enter_context(_dial(scheduler)) if isinstance(scheduler, str) else scheduler
        try:
            _await_a_worker(client)
            _check_versions(_installed(client), _version())
            yield client
        except KilledWorker:
            raise InputError(
                "One task ended every worker that tried it. They may need more memory: see the "
                "workers' logs."
            ) from None
        except (CancelledError, ClosedClientError, CommClosedError):
            raise InputError("The Dask scheduler was lost. Start it, and run this again.") from None


def _dial(address: str) -> Client:
    from distributed import Client

    try:
        return Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at {address}. Check the address.") from None


def _ends_soon(future: Future) -> bool:
    try:
        future.exception(timeout=1)
    except TimeoutError:
        return False
    return True


def _await_a_worker(client: Client) -> None:
    """Dask itself would wait for ever."""
    try:
        client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
    except TimeoutError:
        raise InputError(
            f"The Dask scheduler has had no worker for {_SECONDS_FOR_A_WORKER} seconds. Start some."
        ) from None


@cache
def _version() -> str:
    return version("fallrisk")


def _installed(client: Client) -> list[object]:
    """The version on the scheduler, which unpacks each task, and on each worker."""
    try:
        found = client.run_on_scheduler(version, "fallrisk"), client.run(version, "fallrisk")
    except ModuleNotFoundError:
        return ["none"]
    return [found[0], *found[1].values()]


def _check_versions(found: Iterable[object], wanted: str) -> None:
    if others := [one for one in found if one != wanted]:
        raise InputError(
            f"This is fallrisk {wanted}, but part of the cluster has {others[0]}. "
            "Install the same version on the scheduler and on every worker."
        )
