"""What the name of a table or a column suggests, and what a column's first cells show."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from fallrisk.arrays import Ints
from fallrisk.clocks import NEVER
from fallrisk.errors import InputError
from fallrisk.settings import Settings, read_settings
from fallrisk.tables import (
    DateFormat,
    FormatEvidence,
    Times,
    as_text,
    normalize_text,
    number,
    read_times,
)

WHOLE_NAME = 100
FEW = 80
_TRIED = 20


class System(Settings):
    names: tuple[str, ...]
    shape: str
    telling: bool = False


class Words(Settings):
    names: dict[str, tuple[str, ...]]
    statuses: tuple[str, ...]
    injuries: dict[str, tuple[str, ...]]
    systems: dict[str, System]


@cache
def words() -> Words:
    return read_settings(Path(__file__).parent / "data" / "words.yaml", Words)


@cache
def says(name: str, meaning: str) -> int:
    """How strongly a name has one of the meanings in the list of words. 0 is not at all."""
    return strength(name, words().names[meaning])


def strength(name: str, choices: Iterable[str]) -> int:
    parts = re.findall(r"[^\W\d_]+|\d+", normalize_text(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))
    joined = "".join(parts)
    runs = {"".join(parts[n : n + length]) for n in range(len(parts)) for length in (1, 2)}
    found = [
        WHOLE_NAME if word.lstrip("=") == joined else len(word)
        for word in (choice.replace(" ", "") for choice in choices)
        if word.lstrip("=") in runs or (word in joined and (len(word) >= 5 or not word.isascii()))
    ]
    return max(found, default=0)


class Column:
    def __init__(self, name: str, cells: pd.Series) -> None:
        self.name, self.cells = name, pd.Series(as_text(cells))
        counts = self.cells.value_counts()
        self.counts = counts[counts > 0]
        self.values = pd.Index(self.counts.index, dtype="str")  # the commonest first

    def says(self, *meanings: str) -> int:
        return max(says(self.name, meaning) for meaning in meanings) if meanings else 0

    @property
    def filled(self) -> float:
        return float(self.counts.sum() / max(len(self.cells), 1))

    @property
    def is_key(self) -> bool:
        return len(self.values) > 0.95 * len(self.cells) and not self.is_time

    @property
    def has_few_values(self) -> bool:
        return 0 < len(self.values) <= FEW and not self.is_time and not self.is_prose

    @cached_property
    def is_number(self) -> bool:
        return self.filled > 0 and not np.isnan([number(v) for v in self.values[:1000]]).any()

    @cached_property
    def is_prose(self) -> bool:
        seldom_repeats = len(self.values) > self.counts.sum() / 2
        return seldom_repeats and not self.is_time and self.shaped(r"\S+( \S+){2,}") > 0.5

    @cached_property
    def is_time(self) -> bool:
        tried = self.values[:_TRIED]
        if not len(tried) or not tried.str.contains(r"\d{4}").any():
            return False
        return sum(_read(pd.Series([cell])) is not None for cell in tried) >= 0.8 * len(tried)

    @property
    def has_unsettled_dates(self) -> bool:
        return bool(self._times and self._times[1].ambiguity)

    def follows(self, other: "Column") -> bool:
        """Whether this time is nearly always the later, where a row has both."""
        both = (self._seconds < NEVER) & (other._seconds < NEVER)
        lag = (self._seconds - other._seconds)[both]
        return bool((lag > 0).any() and (lag >= 0).mean() >= 0.9)

    def shaped(self, pattern: str) -> float:
        """The share of its distinct values that have a shape."""
        return float(np.mean(self.values.str.fullmatch(pattern))) if self.filled else 0.0

    def among(self, choices: tuple[str, ...]) -> float:
        """The share of its filled cells that are one of these words."""
        chosen = [normalize_text(value) in choices for value in self.values]
        return float(self.counts[chosen].sum() / max(self.counts.sum(), 1))

    def within(self, other: "Column") -> float:
        """The share of its distinct values that the other has too."""
        return float(self.values.isin(other.values).mean()) if self.filled else 0.0

    def repeated_values(self) -> list[str]:
        """The values that can be shown: short ones that recur, with nothing like an id or date."""
        recurring = self.values[self.counts.to_numpy() >= 3][:FEW]
        return [value for value in recurring if len(value) <= 40 and not re.search(r"\d{3}", value)]

    def description(self) -> str:
        for fits, text in (
            (not self.filled, "empty"),
            (self.is_time, "a time"),
            (
                self.shaped(r"\d\d?:\d\d(:\d\d)?") > 0.9,
                "a time of day; a query can join it to its date",
            ),
            (self.is_prose, "free text"),
            (self.says("id"), "an id"),
            (self.is_number, "a number"),
            (self.has_few_values, f"{len(self.values)} distinct"),
        ):
            if fits:
                return text
        return "text"

    @cached_property
    def _times(self) -> tuple[Times, FormatEvidence] | None:
        return _read(self.cells) if self.is_time else None

    @property
    def _seconds(self) -> Ints:
        return self._times[0].end if self._times else np.full(len(self.cells), NEVER)


def _read(cells: pd.Series) -> tuple[Times, FormatEvidence] | None:
    with suppress(InputError):
        return read_times(cells, "UTC", DateFormat())
    return None
