"""How a column of times is written: the order of its dates, and whether its midnights are dates.

Each part of a column gives evidence, and the parts' evidence adds up to that of the whole.
"""

from collections.abc import Mapping, Sequence
from math import exp, log
from typing import NamedTuple, Self

import numpy as np

from fallrisk.arrays import Ints
from fallrisk.errors import InputError
from fallrisk.tables.time_spellings import DateOrder, OrderEvidence

# A few stray cells must not turn a column. In a month of dates, most can have only one order.
_FEWEST_VOTES, _VOTES_PER_DOUBTFUL = 2, 0.2
# Rounds heap true times too, so midnight may be this much commoner than the next time of day.
_MOST_HEAPING = 1.5
_BY_CHANCE = 0.01
_MANY_MIDNIGHTS, _MANY_OF_ALL = 20, 0.2
_MINUTES = 24 * 60


class DateFormat(NamedTuple):
    """How a column is written, which only all of it can show. None is not yet known."""

    order: DateOrder | None = None
    midnights_are_dates: bool | None = None


class ClockEvidence(NamedTuple):
    """Of the cells that are written with a time of day."""

    midnights: int
    by_minute: Ints  # the others

    @classmethod
    def of(cls, seconds_into_day: Ints) -> Self:
        midnights = len(seconds_into_day) - int(np.count_nonzero(seconds_into_day))
        by_minute = np.bincount(seconds_into_day // 60, minlength=_MINUTES)
        by_minute[0] -= midnights
        return cls(midnights, by_minute)

    @property
    def midnights_are_dates(self) -> bool:
        """Whether they are too many to be true, by a test that suits a few days or a few years."""
        others = int(self.by_minute.sum())
        if not others:
            return True
        # Some minute must have a cell, so one cell shows no habit.
        due = _MOST_HEAPING * max(int(self.by_minute.max()) - 1, 0.25)
        return _chance_of_so_many(self.midnights, due, self.midnights + others) < _BY_CHANCE

    @property
    def has_doubtful_midnights(self) -> bool:
        many = max(_MANY_MIDNIGHTS, _MANY_OF_ALL * (self.midnights + int(self.by_minute.sum())))
        return self.midnights >= many and not self.midnights_are_dates


class FormatEvidence(NamedTuple):
    """What some cells show of their column's format, and what was assumed in reading them."""

    clocks: ClockEvidence
    dates: OrderEvidence
    assumed: DateFormat  # None where it made no difference

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        clocks = ClockEvidence(
            sum(part.clocks.midnights for part in parts),
            np.sum([part.clocks.by_minute for part in parts], axis=0),
        )
        dates = OrderEvidence(
            sum(part.dates.votes for part in parts),
            sum(part.dates.doubtful for part in parts),
            next(filter(None, (part.dates.first_doubtful for part in parts)), ""),
        )
        order = dates.order or next(filter(None, (part.assumed.order for part in parts)), None)
        return cls(clocks, dates, DateFormat(order, clocks.midnights_are_dates))

    @property
    def shows_order(self) -> bool:
        return abs(self.dates.votes) >= max(
            _FEWEST_VOTES, _VOTES_PER_DOUBTFUL * self.dates.doubtful
        )

    @property
    def ambiguity(self) -> bool:
        """Whether the column, taken alone, leaves the order of some date in doubt."""
        return bool(self.dates.doubtful) and not self.shows_order

    def misread(self, date_format: DateFormat) -> bool:
        return any(
            ours not in (None, true) for ours, true in zip(self.assumed, date_format, strict=True)
        )


def settle_formats(
    columns: Mapping[str, FormatEvidence], usual: DateOrder | None = None, *, vouching: bool = False
) -> dict[str, DateFormat]:
    """The format of each of a table's columns. An order that is left in doubt is refused.

    A few cells settle an order only if it is also the `usual` one, or another column shows it. With
    `vouching`, a few cells of another column are enough.
    """
    for name, column in columns.items():
        others = [other for other_name, other in columns.items() if other_name != name]
        shown = {other.dates.order for other in others if vouching or other.shows_order} - {None}
        if column.ambiguity and (shown or {usual} - {None}) != {column.dates.order}:
            raise InputError(
                f"{column.dates.first_doubtful} could have its day or its month first, and too few "
                "other dates show which. Set `dates: day-first` or `dates: month-first`, or write "
                "the year first."
            )
    return {
        name: DateFormat(column.assumed.order, column.clocks.midnights_are_dates)
        for name, column in columns.items()
    }


def _chance_of_so_many(count: int, due: float, cells: int) -> float:
    """Chernoff's bound on a binomial's tail, which spares every command the import of scipy."""
    if count <= due:
        return 1
    rest = cells - count
    return exp(count * log(due / count) + rest * log((cells - due) / rest))
