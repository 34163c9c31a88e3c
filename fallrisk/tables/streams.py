"""A file's bytes and lines, unpacked if its name ends in .gz, .bz2, .zst or .zip."""

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import pyarrow as pa

from fallrisk.confidential import PublicError
from fallrisk.tables.damage import MARK_UNDECODED

MOST_LINE_CHARACTERS = 2**20


def open_bytes(path: Path) -> pa.NativeFile:
    if path.suffix.lower() != ".zip":
        return pa.input_stream(path)
    with zipfile.ZipFile(path) as archive:
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX/" not in n]
        if len(names) != 1:
            raise PublicError(f"{path}: it holds {len(names)} files. Unpack it, and name one.")
        return pa.PythonFile(archive.open(names[0]), mode="r")


def open_text(path: Path, encoding: str) -> TextIO:
    """Bytes that are not text in this encoding are marked, so that their row can be named."""
    return io.TextIOWrapper(open_bytes(path), encoding, MARK_UNDECODED, newline="")


def lines_of(text: TextIO) -> Iterator[str]:
    return iter(lambda: text.readline(MOST_LINE_CHARACTERS), "")


def not_in_encoding(encoding: str) -> str:
    return (
        f"the text is not {encoding}. Save it as UTF-8, or set `encoding` "
        "(such as cp949, cp1252 or utf-16)."
    )
