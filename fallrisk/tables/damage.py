"""Damaged CSV files: the signs of one among Arrow's columns, and its rows a line at a time.

Arrow is fast, but stops at a fault without naming the row, and lets an unclosed quotation mark
swallow the rows below it.
"""

import codecs
import csv
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

# What stands for bytes that are not text. No decoder gives it for bytes that are.
UNDECODED, MARK_UNDECODED = "\udcff", "fallrisk.undecoded"
codecs.register_error(MARK_UNDECODED, lambda error: (UNDECODED, error.end))
# At either end of a cell, NUL is only padding.
_INNER_NUL = re.compile(r"[^\x00 ] *\x00[\x00 ]*[^\x00 ]")
_ENDS = ("\n", "\r")


class Layout(NamedTuple):
    separator: str
    width: int
    is_quoted: bool


class Damage(Enum):
    UNDECODED = auto()
    NUL = auto()
    OPEN_QUOTE = auto()
    UNEVEN = auto()


class Record(NamedTuple):
    cells: list[str]  # none for an empty line
    damage: Damage | None = None
    is_cut_off: bool = False  # the file ends inside it


def may_be_damaged(batch: pa.RecordBatch, layout: Layout) -> bool:
    """Whether rows that Arrow accepted need a closer look. Clean ones cost only a byte search."""
    for cells in batch.columns:
        data = cells.buffers()[2].to_pybytes()
        if b"\0" in data and pc.any(pc.match_substring_regex(cells, _INNER_NUL.pattern)).as_py():
            return True
        if b"\n" in data or b"\r" in data:
            spanning = batch.filter(pc.match_substring_regex(cells, r"[\r\n]"))
            if _may_hold_rows(spanning, layout):
                return True
    # A quotation mark that is opened in the last row takes the end of the line with it.
    return bool(len(batch)) and (batch.columns[-1][-1].as_py() or "").endswith(_ENDS)


def _may_hold_rows(spanning: pa.RecordBatch, layout: Layout) -> bool:
    # A row that is cut off inside its first cell takes only that cell of the next.
    if pc.any(pc.match_substring_regex(spanning.columns[0], r'[\r\n].*"$')).as_py():
        return True
    rows = pc.binary_join_element_wise(*spanning.columns, layout.separator, null_handling="replace")
    later_lines = pc.list_flatten(pc.list_slice(pc.split_pattern_regex(rows, r"[\r\n]"), 1))
    most = pc.max(pc.count_substring(later_lines, layout.separator)).as_py() or 0
    return most >= layout.width - 1


def records(lines: list[str], later: Iterator[str], layout: Layout) -> Iterator[Record]:
    """The records that start in these lines. A quotation may run on into the later ones.

    After an unclosed quotation mark, reading starts afresh on the next line.
    """
    waiting = deque(lines)

    def take() -> str:
        return waiting.popleft() if waiting else next(later, "")

    def from_first(taken: list[str]) -> Iterator[str]:
        yield taken[0]
        for line in iter(take, ""):
            taken.append(line)
            yield line
        taken.append("")  # the file ended inside the quotation

    while waiting:
        line = waiting.popleft()
        if not (layout.is_quoted and '"' in line):
            text = line.rstrip("\r\n")
            yield _checked(text.split(layout.separator) if text else [], line, layout)
            continue
        taken, cells = [line], []
        with suppress(csv.Error):
            cells = next(csv.reader(from_first(taken), delimiter=layout.separator, strict=True))
        if len(taken) == 1:
            yield _checked(cells or _split(line, layout), line, layout)
        elif len(cells) == layout.width and not _are_rows(taken, layout):
            yield _checked(cells, "".join(taken), layout)
        else:
            waiting.extendleft(filter(None, reversed(taken[1:])))
            before, _, after = line.rpartition('"')
            cells = _split((before + after).rstrip("\r\n"), layout)
            yield Record(cells, Damage.OPEN_QUOTE, not line.endswith(_ENDS))


def is_damaged(cell: str) -> bool:
    return UNDECODED in cell or bool(_INNER_NUL.search(cell))


def _checked(cells: list[str], text: str, layout: Layout) -> Record:
    is_even = len(cells) == layout.width
    if not is_even and not text.strip(layout.separator + " \t\r\n"):
        return Record([])
    is_cut_off = len(cells) < layout.width and not text.endswith(_ENDS)
    if UNDECODED in text:
        return Record(cells, Damage.UNDECODED, is_cut_off)
    if "\0" in text and any(map(is_damaged, cells)):
        return Record(cells, Damage.NUL, is_cut_off)
    return Record(cells, None if is_even else Damage.UNEVEN, is_cut_off)


def _split(line: str, layout: Layout) -> list[str]:
    """As leniently as Arrow does."""
    try:
        return next(csv.reader([line], delimiter=layout.separator), [])
    except csv.Error:
        return line.rstrip("\r\n").split(layout.separator)


def _are_rows(lines: list[str], layout: Layout) -> bool:
    """Whether a well-formed cell of several lines is rather rows between two stray marks."""

    def opening(line: str) -> str:
        return re.sub(r"\d+", "0", line.partition(layout.separator)[0])

    first, *later = filter(str.strip, lines)
    gaps = [line.count(layout.separator) for line in later[:2]]
    if layout.width == 1 or set(gaps) != {layout.width - 1}:
        return False
    # One line of prose may have that many commas by chance, but would not also start like a row.
    return len(later) > 1 or opening(first) == opening(later[0])
