"""Netica's case files."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from fallrisk.bn.exchange.statements import (
    C_COMMENT,
    LineError,
    excerpt,
    in_file,
    unquoted,
    without_comments,
)
from fallrisk.errors import InputError
from fallrisk.tables import MOST_COLUMNS, Provenance, read_text, with_provenance

MOST_MEGABYTES = 256
BLANKS = ("*", "?", "")

_SPACED_CELL = re.compile(r'"[^"]*"|\S+')


def read_cas(path: Path) -> pd.DataFrame:
    """Cases as text, indexed by line.

    `IDnum` and `NumCases` are columns like any other, and an index such as `#0` stays as written.
    """
    text = read_text(path, most_megabytes=MOST_MEGABYTES)
    with in_file(path):
        lines = _lines(text)
        header_line, header = next(((n, line) for n, line in lines if line.strip()), (0, ""))
        if not header:
            raise InputError("the file is empty. It needs a header row.")
        separator = "," if "," in header else "\t" if "\t" in header.strip() else None
        names = _column_names(header, separator, header_line)
        # Equal cells share one object, and blanks become None.
        shared: dict[str, str | None] = dict.fromkeys(BLANKS)
        cases = {
            number: [shared.setdefault(cell, cell) for cell in cells]
            for number, line in lines
            if (cells := _case(line, separator, len(names), number))
        }
    frame = pd.DataFrame(list(cases.values()), pd.Index(cases, dtype=int), names, dtype="str")
    return with_provenance(frame, Provenance(str(path)))


def _lines(text: str) -> Iterator[tuple[int, str]]:
    # A code such as `LAB//50983` holds no comment.
    return enumerate(without_comments(text, rf"(?<!\S)(?:{C_COMMENT})").split("\n"), 1)


def _column_names(header: str, separator: str | None, number: int) -> list[str]:
    names = _separated(header, separator, number) if separator == "," else _spaced(header)
    if len(names) > MOST_COLUMNS:
        raise LineError(number, f"a table may have at most {MOST_COLUMNS:,} columns.")
    for name, times in Counter(names).items():
        if times > 1:
            raise LineError(number, f"{times} columns are named {excerpt(name)}. Keep one.")
    return names


def _case(line: str, separator: str | None, width: int, number: int) -> list[str]:
    """A line's cells, or none for an empty line."""
    if "{" in line:
        raise LineError(number, "uncertain findings, in braces, are not read. Give a state or *.")
    cells = _separated(line, separator, number) if separator else []
    if len(cells) != width and separator != ",":  # runs of tabs and spaces may just align columns
        cells = _spaced(line)
    if len(cells) == width:
        return cells
    if line.strip():
        raise LineError(
            number, f"{len(cells)} cells, but the header has {width}. Write * for a missing value."
        )
    return []


def _spaced(line: str) -> list[str]:
    return list(map(unquoted, _SPACED_CELL.findall(line))) if '"' in line else line.split()


def _separated(line: str, separator: str, number: int) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise LineError(number, f"the line cannot be split ({error}). Mend it.") from None
    return [cell.strip() for cell in cells]
