"""Rows from one file, or from all that match a pattern."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from fallrisk.errors import InputError
from fallrisk.etl.sources.request import Request
from fallrisk.tables import matching_files, read_parts


def read_files(
    pattern: Path,
    request: Request,
    encoding: str = "utf-8",
    sheet: str | None = None,
    *,
    quoted_tabs: bool = True,
) -> Iterator[pd.DataFrame]:
    if not (paths := matching_files(pattern)):
        raise InputError(f"{pattern}: no file matches. Check the path.")
    only = not request.every_column
    for path in paths:
        yield from read_parts(
            path,
            request.columns,
            only=only,
            encoding=encoding,
            sheet=sheet,
            quoted_tabs=quoted_tabs,
        )
