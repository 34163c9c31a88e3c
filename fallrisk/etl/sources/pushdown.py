"""A request's filters as SQL that can use an index, and that never loses a row that is wanted."""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import partial

import sqlalchemy as sa

from fallrisk.clocks import DAY, NEVER
from fallrisk.etl.sources.request import Request

Condition = sa.ColumnElement[bool]
Column = sa.ColumnElement[object]

MOST_IDS = 50_000
_IDS_IN_A_LIST = 1_000  # Oracle's limit
# Covers any time zone, and a date that stands for its whole day.
_SLACK = 2 * DAY
# Earlier times stand for empty cells, so they must be fetched.
_FIRST_TRUE_DAY = date(1901, 1, 3)


def conditions(connection: sa.Connection, rows: sa.FromClause, request: Request) -> list[Condition]:
    def sample(name: str) -> object:
        """Declared types mislead in SQLite and are absent from queries, so ask a cell."""
        return connection.scalar(sa.select(rows.c[name]).where(rows.c[name].is_not(None)).limit(1))

    def filters() -> Iterator[Condition]:
        if request.among and sum(map(len, request.among.values())) <= MOST_IDS:
            yield sa.or_(*(_among(rows.c[c], ids, sample(c)) for c, ids in request.among.items()))
        bounds = [(name, _day(time - _SLACK), False) for name, time in request.since.items()]
        bounds += [(name, _day(time + _SLACK), True) for name, time in request.until.items()]
        for name, day, is_upper in bounds:
            column, cell = rows.c[name], sample(name)
            if isinstance(cell, date):
                yield _typed_bound(column, day, is_upper)
            elif (
                connection.dialect.name == "sqlite"
            ):  # a server's collation may sort text otherwise
                yield _text_bound(column, day, is_upper)

    return list(filters())


def _day(instant: int) -> date:
    return datetime.fromtimestamp(min(max(instant, 0), NEVER), UTC).date()


def _among(column: Column, ids: Sequence[str], sample: object) -> Condition:
    values: list[int] | list[str]
    if isinstance(sample, int | float | Decimal):
        values = [int(one) for one in ids if one.removeprefix("-").isdecimal()]
    elif isinstance(sample, str):
        width = len(sample) if sample.endswith(" ") else 0
        values = [*ids, *(one.ljust(width) for one in ids if len(one) < width)]
    else:
        values = list(ids)
    # Written into the statement, since drivers allow only a few thousand parameters.
    lists = [values[n : n + _IDS_IN_A_LIST] for n in range(0, len(values), _IDS_IN_A_LIST)]
    written = partial(sa.bindparam, None, expanding=True, literal_execute=True)
    return sa.or_(sa.false(), *(column.in_(written(one)) for one in lists))


def _typed_bound(column: Column, day: date, is_upper: bool) -> Condition:
    if is_upper:
        return sa.or_(column.is_(None), column <= day, column >= _day(NEVER - _SLACK))
    return sa.or_(column.is_(None), column < _FIRST_TRUE_DAY, column >= day)


def _text_bound(column: Column, day: date, is_upper: bool) -> Condition:
    """Leave out only what is written like 2015-03-31. Any other spelling is fetched."""
    if is_upper:
        is_late = (column > f"{day}") & (column < f"{_day(NEVER - _SLACK)}")
        return sa.or_(column.is_(None), ~is_late, ~column.like("____-__-__%"))
    # As ranges, for the index. Only a year of this century sorts between the second and third.
    century, spaced = f"{day.year // 100}00-", (f"{day.year} 0", f"{day.year}-")
    return sa.or_(column.is_(None), column < century, column >= f"{day}", column.between(*spaced))
