"""Finding a table's header below any title, and the separator that it uses."""

import csv
from collections.abc import Collection, Sequence
from typing import NamedTuple

from fallrisk.tables.cells import normalize_text

SEPARATORS = ",;\t|"
SEARCHED_LINES = 30


class Header(NamedTuple):
    line: int  # counted from 1
    names: list[str]
    separator: str = ","


def header_among_rows(rows: Sequence[Sequence[str]], expected: Collection[str]) -> Header:
    """The first row that names the most expected columns."""
    return _best([Header(n, list(row)) for n, row in enumerate(rows, 1)], expected)


def header_among_lines(lines: Sequence[str], expected: Collection[str]) -> Header:
    """The first line, and its separator, that names the most expected columns."""
    candidates = [
        Header(n, next(csv.reader([line], delimiter=separator, skipinitialspace=True)), separator)
        for n, line in enumerate(lines, 1)
        for separator in SEPARATORS
    ]
    return _best(candidates, expected)


def _best(candidates: list[Header], expected: Collection[str]) -> Header:
    wanted = {normalize_text(name) for name in expected}

    def matches(header: Header) -> int:
        return len(wanted & {normalize_text(name) for name in header.names})

    def width(header: Header) -> int:
        return sum(bool(name.strip()) for name in header.names)

    nothing = Header(1, [])
    best = max(candidates, key=matches, default=nothing)
    if matches(best):
        return best
    # With no name to go by, take the first row of several cells: a title fills only one.
    first = next((header for header in candidates if width(header) > 1), best)
    return max((h for h in candidates if h.line == first.line), key=width, default=nothing)
