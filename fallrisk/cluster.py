"""Running work on a Dask cluster when the user names one, and in this process otherwise."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

from fallrisk.errors import InputError

if TYPE_CHECKING:
    from distributed import Client, LocalCluster

Job = TypeVar("Job")
Result = TypeVar("Result")

# A task on a worker does not inherit it, so whatever that task calls runs where it is.
_client: ContextVar[Client | None] = ContextVar("client", default=None)


@contextmanager
def on_cluster(scheduler: str | Client | None) -> Iterator[None]:
    """Spread the block's work over a Dask scheduler, given by its address or as a client."""
    with ExitStack() as stack:
        if scheduler == "local":
            scheduler = stack.enter_context(local_cluster()).scheduler_address
        client = (
            stack.enter_context(_connect(scheduler)) if isinstance(scheduler, str) else scheduler
        )
        stack.callback(_client.reset, _client.set(client))
        yield


def current_client() -> Client | None:
    return _client.get()


def in_tasks(work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
    """Results in the jobs' order. Dask runs a task again if its worker dies."""
    if (client := _client.get()) is None:
        yield from map(work, jobs)
        return
    for future in [client.submit(work, job, pure=False) for job in jobs]:
        yield future.result()


def local_cluster(workers: int | None = None) -> LocalCluster:
    """Worker processes that only this machine can reach, by default one for each core."""
    from distributed import LocalCluster

    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        env={"NUMBA_NUM_THREADS": "1"},
    )


def _connect(address: str) -> Client:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            'A scheduler needs Dask. Install fallrisk with its extra "dask".'
        ) from None
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at {address}. Check the address.") from None
