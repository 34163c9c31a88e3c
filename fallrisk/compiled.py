"""The one way that this package compiles a loop, and runs such loops side by side."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from threading import Lock
from typing import Any, TypeVar, cast

import numba
from threadpoolctl import threadpool_limits

Function = TypeVar("Function", bound=Callable[..., Any])
Job = TypeVar("Job")
Result = TypeVar("Result")


def compiled(function: Function) -> Function:
    """Compile with Numba on first use, cached on disk and free to run in threads."""
    loop = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # no folder can be written, so each run compiles afresh
        loop.enable_caching()
    return cast(Function, loop)


def in_threads(
    work: Callable[[Job], Result], jobs: Iterable[Job], ahead: int = 4
) -> Iterator[Result]:
    """Results in the jobs' order, from all cores or from NUMBA_NUM_THREADS of them.

    Each thread has at most `ahead` jobs waiting or finished, so that neither piles up.
    """
    threads = numba.config.NUMBA_NUM_THREADS
    if threads == 1 or (isinstance(jobs, Sized) and len(jobs) <= 1):
        yield from map(work, jobs)
        return
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[Result]] = deque()
        for job in jobs:
            running.append(pool.submit(work, job))
            if len(running) > ahead * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


class _OneBlasThread:
    """Linear algebra on one thread, whose last digits do not depend on the number of cores.

    The limit is the whole process's, so the last block to end, in any thread, restores it.
    """

    def __init__(self) -> None:
        self._lock, self._blocks, self._limit = Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._blocks:
                self._limit.enter_context(threadpool_limits(1, user_api="blas"))
            self._blocks += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._blocks -= 1
            if not self._blocks:
                self._limit.close()


one_blas_thread = _OneBlasThread()
