"""Records that cannot be read. Each stops the reading, unless a caller has asked to go on.

Every reader tells of one in the same way, by `skip_or_refuse`. If that returns, it reads on.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from fallrisk.confidential import PublicError, public_message
from fallrisk.errors import InputError


@dataclass(frozen=True)
class Fault:
    """One record, or the rest of a file. With neither kind of cells, it may be anybody's."""

    message: str  # the place and the remedy, and never a cell
    # The cells that could be read: by column where that is known, and otherwise in any order.
    named: Mapping[str, str] = field(default_factory=dict)
    loose: Sequence[str] = ()
    unread: Sequence[str] = ()  # the columns whose cells are lost
    rows: int = 1  # or 0 where nobody can tell how many are lost
    is_kept: bool = False  # whether the record is still read, less its faulty cells
    is_needed: bool = True  # False if it is known to bear on nobody


Handler = Callable[[Fault], None]
_handler: ContextVar[Handler | None] = ContextVar("handler", default=None)


def is_skipping_faults() -> bool:
    return _handler.get() is not None


def skip_or_refuse(fault: Fault) -> None:
    if not (handler := _handler.get()):
        raise PublicError(fault.message) from None
    handler(fault)


def skip_rest_or_refuse(error: InputError) -> None:
    """For a failure that ends the reading of a file or a source."""
    if not (handler := _handler.get()):
        raise error
    # This command goes on however it is run, so only one that stops at the fault can show it.
    handler(Fault(public_message(error, to_see_it="run `fallrisk check`"), rows=0))


@contextmanager
def skipping_faults(handler: Handler | None) -> Iterator[None]:
    """Inside the block, faults go to the handler. A generator must not yield inside it."""
    token = _handler.set(handler)
    try:
        yield
    finally:
        _handler.reset(token)


@contextmanager
def restating_faults(restate: Callable[[Fault], Fault | None]) -> Iterator[None]:
    """For a reader that knows better whose a skipped fault is. None is for one told elsewhere."""
    outer = _handler.get()

    def handle(fault: Fault) -> None:
        if outer and (restated := restate(fault)):
            outer(restated)

    with skipping_faults(handle if outer else None):
        yield
