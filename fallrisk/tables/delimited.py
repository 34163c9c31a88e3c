"""The rows of a CSV file as batches of text: by Arrow, and around any damage, by line."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TextIO

import pyarrow as pa
import pyarrow.csv

from fallrisk.confidential import PublicError
from fallrisk.tables.damage import Damage, Layout, Record, is_damaged, may_be_damaged, records
from fallrisk.tables.faults import Fault, skip_or_refuse
from fallrisk.tables.header import Header
from fallrisk.tables.streams import lines_of, not_in_encoding, open_bytes, open_text

MOST_DAMAGED_ROWS = 10_000
_LONGEST_ID = 64
_BATCH_BYTES = 2**24
_BATCH_LINES = 2**13


@dataclass(frozen=True)
class DelimitedFile:
    path: Path
    encoding: str
    header: Header
    schema: pa.Schema
    is_quoted: bool
    skips_empty_lines: bool
    keeps_damaged_rows: bool
    # The rows so far. One that is not kept is left empty, so that the rest keep their numbers.
    damaged: list[int] = field(default_factory=list)

    @property
    def _layout(self) -> Layout:
        return Layout(self.header.separator, len(self.schema), self.is_quoted)

    def batches(self) -> Iterator[pa.RecordBatch]:
        given = 0
        with suppress(pa.ArrowInvalid, UnicodeError, OSError):
            options = self._options(self.header.line, self.encoding)
            for batch in pyarrow.csv.open_csv(open_bytes(self.path), *options):
                if may_be_damaged(batch, self._layout):
                    break
                given += len(batch)
                yield batch.rename_columns(self.schema.names)
            else:
                return
        for batch in self._carefully():
            if given < len(batch):
                yield batch.slice(given)
            given = max(given - len(batch), 0)

    def _options(self, skipped_lines: int, encoding: str) -> tuple[object, object, object]:
        positions = [str(position) for position in range(len(self.schema))]
        return (
            pyarrow.csv.ReadOptions(
                skip_rows=skipped_lines,
                column_names=positions,
                encoding=encoding,
                block_size=_BATCH_BYTES,
                use_threads=False,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.header.separator,
                quote_char='"' if self.is_quoted else False,
                newlines_in_values=True,
                ignore_empty_lines=self.skips_empty_lines,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(positions, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )

    def _carefully(self) -> Iterator[pa.RecordBatch]:
        """All rows, some lines at a time. Only the lines around damage are read in Python."""
        row = self.header.line + 1
        with open_text(self.path, self.encoding) as text:
            lines = islice(self._up_to_any_cut(text), self.header.line, None)
            while some := list(islice(lines, _BATCH_LINES)):
                for batch in self._if_sound(some) or [self._by_line(some, lines, row)]:
                    row += len(batch)
                    yield batch

    def _up_to_any_cut(self, text: TextIO) -> Iterator[str]:
        whole = 0
        try:
            for line in lines_of(text):
                whole += 1
                yield line
        except OSError:
            message = (
                f"{self.path}, row {whole + 1}: the file is cut off or corrupt from about here."
            )
            skip_or_refuse(Fault(f"{message} Export it again.", rows=0))

    def _if_sound(self, lines: list[str]) -> list[pa.RecordBatch]:
        with suppress(pa.ArrowInvalid, UnicodeError):
            content = pa.py_buffer("".join(lines).encode())
            batches = pyarrow.csv.read_csv(content, *self._options(0, "utf-8")).to_batches()
            if not any(may_be_damaged(batch, self._layout) for batch in batches):
                return [batch.rename_columns(self.schema.names) for batch in batches]
        return []

    def _by_line(self, lines: list[str], later: Iterator[str], first_row: int) -> pa.RecordBatch:
        rows: list[list[str]] = []
        empty = [""] * len(self.schema)
        for record in records(lines, later, self._layout):
            if record.damage:
                rows.append(self._told(record, first_row + len(rows)) or empty)
            elif record.cells or not self.skips_empty_lines:
                rows.append(record.cells or empty)
        columns = [[row[n] or None for row in rows] for n in range(len(self.schema))]
        return pa.record_batch([pa.array(cells, pa.string()) for cells in columns], self.schema)

    def _told(self, record: Record, row: int) -> list[str]:
        """Tell of a damaged row, and give what is kept of it."""
        fault = self._fault(record, row)
        self.damaged.append(row)
        if len(self.damaged) > MOST_DAMAGED_ROWS:
            raise PublicError(f"{fault.message} Over {MOST_DAMAGED_ROWS:,} are faulty.")
        skip_or_refuse(fault)
        return _readable(record) if fault.is_kept else []

    def _fault(self, record: Record, row: int) -> Fault:
        width, cells = len(self.schema), _readable(record)
        message = f"{self.path}, row {row}: {self._problem(record)}"
        # Rows may be lost after a cut, and so may ids among many rows that have run together.
        if record.is_cut_off or sum(map(bool, cells)) >= 2 * width + 2:
            return Fault(message)
        if len(cells) != width:
            loose = [cell.strip(' "') for cell in cells]
            return Fault(message, loose=loose + _run_on(loose, width))
        named = dict(zip(self.schema.names, cells, strict=True))
        pairs = zip(self.schema.names, record.cells, strict=True)
        unread = [name for name, cell in pairs if is_damaged(cell)]
        return Fault(message, named, unread=unread, is_kept=self.keeps_damaged_rows)

    def _problem(self, record: Record) -> str:
        match record.damage:
            case Damage.UNDECODED:
                return not_in_encoding(self.encoding)
            case Damage.NUL:
                return "a cell has a NUL byte in it. Remove that, or export the file again."
            case Damage.OPEN_QUOTE:
                return "a quotation mark is not closed. Close it or remove it."
            case _:
                return (
                    f"{len(record.cells)} cells, but the header has {len(self.schema)}. Mend the "
                    f"row, and quote any cell with {self.header.separator!r}."
                )


def _run_on(cells: list[str], width: int) -> list[str]:
    """If a whole row follows another with no line break, its first cell is one of these."""
    joined = cells[-width][-_LONGEST_ID:] if len(cells) > width else ""
    return [joined[start:] for start in range(len(joined))]


def _readable(record: Record) -> list[str]:
    return ["" if is_damaged(cell) else cell for cell in record.cells]
