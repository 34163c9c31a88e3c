"""Birth dates and ages, with those that an export has masked to hide the very old."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Floats, Ints
from fallrisk.clocks import DAY, NEVER
from fallrisk.etl.rows import Rows
from fallrisk.tables import CellError, as_numbers

OLDEST = 130
_YEAR = 365.25 * DAY
# De-identified exports move the birth of anyone over 89 back to 300 years before a first admission.
_SHIFTED_AGES = (299, 320)
_MASKED_AGE = 90
# A lower bound under this could be in more than one band of `age`, so it is not an age.
_LEAST_BOUND = 80
_OVER = re.compile(r"(?i)(?:>|over|older than)\s*(\d+)(?:\s*years)?")
_AT_LEAST = re.compile(
    r"(?i)(?:>=|≥)\s*(\d+)|(\d+)\s*(?:years\s*)?(?:\+|(?:or|and) (?:older|over|above|more))"
)


class Ages(NamedTuple):
    """By row."""

    born: Ints
    on_admission: Floats
    masked: Bools  # taken as the least age that the mask allows
    unusable: Bools  # something is written, and it gives no age


def read_ages(rows: Rows, admitted: Ints) -> Ages:
    born = rows.times("born").start
    stated, bounds = _stated_ages(rows)
    since_birth = np.where(born < NEVER, (admitted - born) / _YEAR, _by_year_alone(rows, admitted))
    is_shifted = _within(stated, *_SHIFTED_AGES) | _within(since_birth, *_SHIFTED_AGES)
    bounds = np.where(np.isnan(bounds) & is_shifted, _MASKED_AGE, bounds)

    # A baby may be born during its stay.
    has_birth = (born < NEVER) & _within(since_birth, -1, OLDEST)
    has_age = _within(stated, 0, OLDEST)
    is_exact = has_birth | has_age
    is_written = ~np.isnan(stated) | ~np.isnan(since_birth)
    return Ages(
        born=np.where(since_birth > OLDEST, NEVER, born),
        on_admission=np.where(has_age, stated, bounds),
        masked=~is_exact & ~np.isnan(bounds),
        unusable=~is_exact & np.isnan(bounds) & is_written,
    )


def _stated_ages(rows: Rows) -> tuple[Floats, Floats]:
    """The cells that are numbers, and the least age of those such as `>89` and `90+`."""
    text = rows.text("age")
    bounds = np.array([*map(_least_age, text.categories), np.nan])[text.codes]
    if np.isnan(bounds).all():
        return rows.numbers("age"), bounds
    cells = rows.cells("age").mask(~np.isnan(bounds))
    try:
        return as_numbers(cells), bounds
    except CellError as error:
        rows.refuse(error.rows, str(error))
        return as_numbers(cells.mask(error.rows)), bounds


def _least_age(cell: str) -> float:
    least = np.nan
    if over := _OVER.fullmatch(cell):
        least = int(over[1]) + 1
    elif at_least := _AT_LEAST.fullmatch(cell):
        least = int(at_least[1] or at_least[2])
    return least if _LEAST_BOUND <= least <= OLDEST else np.nan


def _by_year_alone(rows: Rows, admitted: Ints) -> Floats:
    """Years since each birth date that is too early or too late to be read as a time."""
    years = np.full(len(rows), np.nan)
    unread = np.flatnonzero(rows.times("born").start == NEVER)
    if rows.has("born") and len(unread):
        written = rows.cells("born").iloc[unread].astype("str").str.extract(r"(\d{4})")[0]
        years[unread] = 1970 + admitted[unread] / _YEAR - pd.to_numeric(written).to_numpy(float)
    return years


def _within(values: Floats, least: float, most: float) -> Bools:
    return (values >= least) & (values <= most)
