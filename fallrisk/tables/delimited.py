"""The rows of a CSV file as batches of text: by Arrow, and from any damage on, by line."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TextIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fallrisk.confidential import PublicError
from fallrisk.tables.damage import Damage, Layout, Record, is_damaged, may_be_damaged, records
from fallrisk.tables.faults import Fault, skip_or_refuse
from fallrisk.tables.header import Header
from fallrisk.tables.streams import lines_of, not_in_encoding, open_bytes, open_text

MOST_DAMAGED_ROWS = 10_000
_LONGEST_ID = 64
_BATCH_BYTES = 2**24
_BATCH_ROWS = 2**14


@dataclass(frozen=True)
class DelimitedFile:
    path: Path
    encoding: str
    header: Header
    schema: pa.Schema
    is_quoted: bool
    skips_empty_lines: bool
    keeps_damaged_rows: bool
    # The rows skipped so far. Each is left as an empty row, so that the rest keep their numbers.
    skipped: list[int] = field(default_factory=list)

    @property
    def _layout(self) -> Layout:
        return Layout(self.header.separator, len(self.schema), self.is_quoted)

    def batches(self) -> Iterator[pa.RecordBatch]:
        given = 0
        with suppress(pa.ArrowInvalid, UnicodeError, OSError):
            for batch in self._by_arrow():
                if may_be_damaged(batch, self._layout):
                    break
                given += len(batch)
                yield batch.rename_columns(self.schema.names)
            else:
                return
        with open_text(self.path, self.encoding) as text:
            rows = self._by_line(text, given)
            while some := list(islice(rows, _BATCH_ROWS)):
                columns = [pa.array(cells, pa.string()) for cells in zip(*some, strict=True)]
                filled = [pc.if_else(pc.equal(cells, ""), None, cells) for cells in columns]
                yield pa.record_batch(filled, self.schema)

    def _by_arrow(self) -> Iterator[pa.RecordBatch]:
        positions = [str(position) for position in range(len(self.schema))]
        yield from pyarrow.csv.open_csv(
            open_bytes(self.path),
            pyarrow.csv.ReadOptions(
                skip_rows=self.header.line,
                column_names=positions,
                encoding=self.encoding,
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

    def _by_line(self, text: TextIO, given: int) -> Iterator[list[str]]:
        """The rows after those that have been given."""
        found = records(islice(lines_of(text), self.header.line, None), self._layout)
        if self.skips_empty_lines:
            found = (record for record in found if record.cells)
        empty, damaged = [""] * len(self.schema), 0
        row = self.header.line + given
        try:
            for record in islice(found, given, None):
                row += 1
                if not record.damage:
                    yield record.cells or empty
                    continue
                fault = self._fault(record, row)
                if (damaged := damaged + 1) > MOST_DAMAGED_ROWS:
                    raise PublicError(f"{fault.message} Over {MOST_DAMAGED_ROWS:,} are faulty.")
                skip_or_refuse(fault)
                if fault.is_kept:
                    yield _readable(record)
                else:
                    self.skipped.append(row)
                    yield empty
        except OSError:
            message = f"{self.path}, row {row + 1}: the file is cut off or corrupt from about here."
            skip_or_refuse(Fault(f"{message} Export it again.", rows=0))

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
