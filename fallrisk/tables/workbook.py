"""The table in an Excel workbook, as text."""

import zipfile
from collections.abc import Collection
from contextlib import closing
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

from fallrisk.errors import InputError, suggestion
from fallrisk.tables.cells import normalize_text, spelling
from fallrisk.tables.header import SEARCHED_LINES, Header, header_among_rows

MOST_UNPACKED_MEGABYTES = 2_000
MOST_CELLS = 50_000_000


def read_sheet(
    path: Path, expected: Collection[str], name: str | None = None
) -> tuple[Header, list[list[str]]]:
    """The header and rows of the named sheet, or of the one that has the most expected columns."""
    import openpyxl  # slow to import, and most runs never meet a workbook

    with zipfile.ZipFile(path) as archive:
        unpacked = sum(part.file_size for part in archive.infolist())
    too_large = (
        f"{path}: a workbook may unpack to {MOST_UNPACKED_MEGABYTES:,} MB and hold "
        f"{MOST_CELLS:,} cells. Save it as CSV."
    )
    if unpacked > MOST_UNPACKED_MEGABYTES * 2**20:
        raise InputError(too_large)
    with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
        sheets = [
            s
            for s in book.worksheets
            if name is None or normalize_text(s.title) == normalize_text(name)
        ]
        if name and not sheets:
            raise InputError(
                f"{path}: it has no sheet {name!r}. {suggestion(name, book.sheetnames)}"
            )
        sheet, header = _best_sheet(path, sheets, expected)
        width = len(header.names)
        cells = sheet.iter_rows(min_row=header.line + 1, max_col=width)
        rows = [[_text(cell) for cell in row] for row in islice(cells, MOST_CELLS // width + 1)]
    if len(rows) * width > MOST_CELLS:
        raise InputError(too_large)
    return header, rows


def _best_sheet(path: Path, sheets: list[Any], expected: Collection[str]) -> tuple[Any, Header]:
    wanted = {normalize_text(name) for name in expected}
    by_matches: dict[int, list[tuple[Any, Header]]] = {}
    for sheet in sheets:
        sheet.reset_dimensions()  # some writers state them wrongly, which would hide rows
        top = [[_text(cell) for cell in row] for row in sheet.iter_rows(max_row=SEARCHED_LINES)]
        header = header_among_rows(top, expected)
        if any(header.names):
            matches = len(wanted & {normalize_text(name) for name in header.names})
            by_matches.setdefault(matches, []).append((sheet, header))
    if not by_matches:
        raise InputError(f"{path}: the file is empty. It needs a header row.")
    best, *rivals = by_matches[max(by_matches)]
    if rivals:
        raise InputError(
            f"{path}: sheets {best[0].title!r} and {rivals[0][0].title!r} could both be the table. "
            "Keep one, or in a site file set `sheet`."
        )
    return best


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime) and value.time() == datetime.min.time():
        # Only its format tells a date from a midnight.
        return str(value if "h" in cell.number_format.lower() else value.date())
    if type(value) is int and set(cell.number_format) == {"0"}:
        return str(value).zfill(len(cell.number_format))  # a code, shown with its leading zeros
    return "" if value is None else spelling(value)
