"""Records that are there twice."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk.checking.entries import Entries, Hashes, mixed
from fallrisk.checking.findings import Finding, by_share

# Parts are compared a range of hashes at a time, so that the hashes are never held twice.
_RANGES = np.arange(1, 16, dtype=np.uint64) << np.uint64(60)


class Prints(NamedTuple):
    hashes: Hashes  # of each record, sorted
    first_repeat: str


def prints(entries: Entries) -> Prints:
    records, table = entries
    row = table["row"].to_numpy()
    content = [table["statement"].to_numpy(), records.coded.negated[row]]
    hashes = mixed([*content, *records.timing.take(row).arrays()])
    repeats = row[pd.Index(hashes).duplicated()]
    return Prints(np.sort(hashes), records.rows.location(int(repeats[0])) if len(repeats) else "")


def duplicates(source: str, parts: Sequence[Prints]) -> Iterator[Finding]:
    pieces = (np.split(part.hashes, np.searchsorted(part.hashes, _RANGES)) for part in parts)
    ranges = (np.sort(np.concatenate(alike)) for alike in zip(*pieces, strict=True))
    if count := sum(int((hashes[1:] == hashes[:-1]).sum()) for hashes in ranges):
        records = sum(len(part.hashes) for part in parts)
        message = (
            f"{count:,} of {records:,} records repeat another's stay, code, value and times: look "
            "for files that overlap, or a join that multiplies rows."
        )
        location = next((part.first_repeat for part in parts if part.first_repeat), "")
        yield Finding(by_share(count, records), "duplicates", source, message, location)
