"""How a column of times is written: the order of its dates, and whether its midnights are dates.

Each part of a column gives evidence, and the parts' evidence adds up to that of the whole.
"""

from collections.abc import Mapping, Sequence
from math import exp, log
from typing import NamedTuple, Self

import numpy as np

from fallrisk.arrays import Ints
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
    order_is_in_doubt: bool = False  # nothing settles it, so dates like 04/03/2015 cannot be read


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

    def misread(self, settled: DateFormat) -> bool:
        """Whether these cells must be read again."""
        if settled.order_is_in_doubt:
            wrong_order = bool(self.dates.doubtful)
        else:
            wrong_order = self.assumed.order not in (None, settled.order)
        midnights = self.assumed.midnights_are_dates
        return wrong_order or midnights not in (None, settled.midnights_are_dates)


def settle_formats(
    columns: Mapping[str, FormatEvidence], usual: DateOrder | None = None, *, vouching: bool = False
) -> dict[str, DateFormat]:
    """The format of each of a table's columns.

    A column that cannot show its own order takes that of the other columns, or else the `usual`
    one. With `vouching`, a few cells in each of two columns are enough.
    """
    formats = {}
    for name, column in columns.items():
        order = column.assumed.order
        if column.ambiguity:
            others = [other for other_name, other in columns.items() if other_name != name]
            order = _borrowed_order(column.dates.order, others, usual, vouching)
        in_doubt = column.ambiguity and order is None
        formats[name] = DateFormat(order, column.clocks.midnights_are_dates, in_doubt)
    return formats


def shows_an_example(columns: Mapping[str, FormatEvidence]) -> bool:
    """Whether other tables may take their order from this one. A lone cell may be a slip."""
    return not 0 < sum(abs(column.dates.votes) for column in columns.values()) < _FEWEST_VOTES


def _borrowed_order(
    own: DateOrder | None, others: Sequence[FormatEvidence], usual: DateOrder | None, vouching: bool
) -> DateOrder | None:
    """None if there is none to borrow, or if the witnesses and the column's `own` cells differ."""
    witnesses = [other for other in others if other.shows_order or (vouching and own)]
    shown = {other.dates.order for other in witnesses if other.dates.order}
    if len(shown) > 1:
        return None
    order = shown.pop() if shown else usual
    return order if own in (None, order) else None


def _chance_of_so_many(count: int, due: float, cells: int) -> float:
    """Chernoff's bound on a binomial's tail, which spares every command the import of scipy."""
    if count <= due:
        return 1
    rest = cells - count
    return exp(count * log(due / count) + rest * log((cells - due) / rest))
