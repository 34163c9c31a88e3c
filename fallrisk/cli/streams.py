"""Lines for a terminal or a log. One that cannot be written stops no work, and is told of last."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

# Why each stream could not be written, by its name.
_lost: dict[str, str] = {}


@contextmanager
def watching_streams() -> Iterator[None]:
    try:
        yield
    finally:
        _lost.clear()


def lost_streams() -> list[str]:
    return [f"{name} cannot be written ({cause})." for name, cause in _lost.items()]


def note_lost(name: str, error: OSError) -> None:
    _lost.setdefault(name, error.strerror or type(error).__name__)


def write_line(stream: TextIO | None, name: str, text: str) -> None:
    """A stream is None if the process was started without it."""
    if stream is None or name in _lost:
        return
    encoding = stream.encoding or "utf-8"
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
    except OSError as error:
        note_lost(name, error)
        # What is left in its buffer would fail again on closing, and change the exit code.
        with suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), stream.fileno())
