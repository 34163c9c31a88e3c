"""Whole files: bounded reads, and atomic writes that never replace an input."""

import os
import secrets
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import product
from pathlib import Path

from fallrisk.confidential import PublicError

# What the running command reads, and what it will write. Outside a command nothing is tracked.
_files: ContextVar[tuple[set[Path], set[Path]] | None] = ContextVar("files", default=None)


@contextmanager
def tracking_files() -> Iterator[None]:
    """Inside the block, no file that is declared as an input can be written."""
    token = _files.set((set(), set()))
    try:
        yield
    finally:
        _files.reset(token)


def declare_files(*, inputs: Iterable[Path] = (), outputs: Iterable[Path] = ()) -> None:
    """Add to what this run reads and writes. A clash is refused as soon as both sides are known."""
    if tracked := _files.get():
        read, written = tracked
        new_inputs, new_outputs = set(inputs) - read, set(outputs) - written
        read |= new_inputs
        refuse_overwrite(written, new_inputs)
        refuse_overwrite(new_outputs, read)
        written |= new_outputs


def refuse_overwrite(outputs: Iterable[Path], inputs: Collection[Path]) -> None:
    """It compares files rather than names, so a link to an input is refused too."""
    for out, path in product(sorted(out for out in outputs if not out.is_dir()), inputs):
        with suppress(OSError):
            # A store that is not there yet is made by the run, and could be lost all the same.
            if out.samefile(path) if out.exists() else out.absolute() == path.absolute():
                raise PublicError(
                    f"{out} is also an input, and would be overwritten. Choose another."
                )


def require_file(path: Path) -> None:
    if not path.is_file():
        raise PublicError(f"{path}: there is no such file. Check the path.")


def matching_files(pattern: Path) -> list[Path]:
    """The files that match a path with `*` in it. Any other path stands for itself."""
    wild = next((n for n, part in enumerate(pattern.parts) if "*" in part), None)
    if wild is None:
        return [pattern]
    return sorted(Path(*pattern.parts[:wild]).glob("/".join(pattern.parts[wild:])))


def read_text(path: Path, *, most_megabytes: int) -> str:
    """A UTF-8 file's text."""
    require_file(path)
    if path.stat().st_size > most_megabytes * 2**20:
        raise PublicError(f"{path}: a file of this kind may have at most {most_megabytes} MB.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise PublicError(f"{path}: byte {error.start} is not UTF-8. Save it as UTF-8.") from None
    except OSError as error:
        raise PublicError(f"{path}: cannot be read ({error.strerror}). Check access.") from None


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[Path]:
    """A scratch path that becomes `path` only if the block succeeds.

    Every output is written through here. A private file can be read by its owner alone.
    """
    declare_files(outputs=[path])
    if path.is_dir():
        raise PublicError(f"{path}: cannot be written, as it is a folder. Give a file's name.")
    scratch = path.with_name(f".{secrets.token_hex(4)}.{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch.touch(mode=0o600 if private else 0o666, exist_ok=False)
        try:
            yield scratch
            with scratch.open("r+b") as written:
                os.fsync(written.fileno())
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        cause = error.strerror or type(error).__name__
        raise PublicError(f"{path}: cannot be written ({cause}). Choose another place.") from None


def write_text(path: Path, text: str, *, private: bool = False) -> None:
    with replacing(path, private=private) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")
