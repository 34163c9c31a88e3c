"""What is wanted of a source, and reading that from the files that match a pattern."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from fallrisk.confidential import PublicError
from fallrisk.errors import InputError
from fallrisk.tables import ReadOptions, matching_files, read_parts, skip_rest_or_refuse


@dataclass(frozen=True)
class Request:
    """A source may give more rows and columns than these, and never fewer."""

    columns: Sequence[str] = ()
    every_column: bool = False
    # Rows in which any of these columns holds one of its ids.
    among: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Rows in which each of these columns is empty, or has a time no earlier or no later.
    since: Mapping[str, int] = field(default_factory=dict)
    until: Mapping[str, int] = field(default_factory=dict)

    def translated(self, names: Mapping[str, str]) -> Request:
        """The same request of a table whose columns have other names, or are not there."""
        return replace(
            self,
            columns=[names[name] for name in self.columns if name in names],
            among={names[name]: ids for name, ids in self.among.items() if name in names},
            since={names[name]: time for name, time in self.since.items() if name in names},
            until={names[name]: time for name, time in self.until.items() if name in names},
        )


_PLAIN = ReadOptions()


def read_files(
    pattern: Path, request: Request, options: ReadOptions = _PLAIN
) -> Iterator[pd.DataFrame]:
    """Where faults are skipped, a file that cannot be read is one, unless no file can be."""
    if not (paths := matching_files(pattern)):
        raise PublicError(f"{pattern}: no file matches. Check the path.")
    options = options._replace(only=not request.every_column)
    has_given = False
    for path in paths:
        try:
            for part in read_parts(path, request.columns, options):
                has_given = True
                yield part
        except InputError as error:
            if path == paths[-1] and not has_given:
                raise
            skip_rest_or_refuse(error)
