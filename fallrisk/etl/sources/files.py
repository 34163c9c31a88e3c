"""Rows from one file, or from all that match a pattern."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from fallrisk.errors import InputError
from fallrisk.etl.sources.request import Request
from fallrisk.tables import matching_files, read_parts
from fallrisk.tables.formats import Manner

_PLAIN = Manner()


def read_files(pattern: Path, request: Request, manner: Manner = _PLAIN) -> Iterator[pd.DataFrame]:
    if not (paths := matching_files(pattern)):
        raise InputError(f"{pattern}: no file matches. Check the path.")
    for path in paths:
        yield from read_parts(path, request.columns, manner._replace(only=not request.every_column))
