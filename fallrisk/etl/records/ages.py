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
_YEARS = re.compile(r"\b(?:aged?|of)\b|(?<![a-z])(?:years?|yrs?|y/?o|y)\b\.?|\bold\b|\s")
_OVER = re.compile(r"(?:>|gt|over|above|(?:older|greater|more)than)(\d+)")
_AT_LEAST = re.compile(
    r"(?:>=|=>|≥|ge|atleast)(\d+)"
    r"|(\d+)(?:\+|plus|(?:or|and|&)(?:older|over|above|more|up|greater)|(?:-|\u2013|to)\d{2,3})"
)
_HIDDEN = re.compile(r"(?i)\W+|x+|\W*(?:masked|redacted|suppressed|withheld|unknown)\W*")
_ADULT, _ELDERLY = 18, 65


class Ages(NamedTuple):
    """By row."""

    born: Ints
    on_admission: Floats
    masked: Bools  # taken as the least age that the mask allows
    unusable: Bools  # something is written, and it gives no age


def read_ages(rows: Rows, admitted: Ints) -> Ages:
    born = rows.times("born").start
    stated, bounds, is_hidden = _stated_ages(rows)
    is_hidden |= _zero_for_the_oldest(np.fmax(stated, bounds), rows.text("ward"))
    since_birth = np.where(born < NEVER, (admitted - born) / _YEAR, _by_year_alone(rows, admitted))
    is_shifted = _within(stated, *_SHIFTED_AGES) | _within(since_birth, *_SHIFTED_AGES)
    bounds = np.where(np.isnan(bounds) & is_shifted, _MASKED_AGE, bounds)

    # A baby may be born during its stay.
    has_birth = (born < NEVER) & _within(since_birth, -1, OLDEST)
    has_age = _within(stated, 0, OLDEST) & ~is_hidden
    is_exact = has_birth | has_age
    is_written = is_hidden | ~np.isnan(stated) | ~np.isnan(since_birth)
    return Ages(
        born=np.where(since_birth > OLDEST, NEVER, born),
        on_admission=np.where(has_age, stated, bounds),
        masked=~is_exact & ~np.isnan(bounds),
        unusable=~is_exact & np.isnan(bounds) & is_written,
    )


def _stated_ages(rows: Rows) -> tuple[Floats, Floats, Bools]:
    """The numbers, the least age of cells such as `>89` and `90-99`, and those such as `*`."""
    text = rows.text("age")
    bounds = np.array([*map(_least_age, text.categories), np.nan])[text.codes]
    is_hidden = np.array([*(bool(_HIDDEN.fullmatch(c)) for c in text.categories), False])[
        text.codes
    ]
    is_mask = is_hidden | ~np.isnan(bounds)
    if not is_mask.any():
        return rows.numbers("age"), bounds, is_hidden
    cells = rows.cells("age").mask(is_mask)
    try:
        return as_numbers(cells), bounds, is_hidden
    except CellError as error:
        rows.skip_or_refuse(error.rows, str(error))
        return as_numbers(cells.mask(error.rows)), bounds, is_hidden


def _zero_for_the_oldest(ages: Floats, ward: pd.Categorical) -> Bools:
    """Zeros that are no babies: the ages stop short of 90, and the ward is one for adults."""
    is_zero: Bools = ages == 0
    if not _LEAST_BOUND <= ages[ages <= OLDEST].max(initial=0) < _MASKED_AGE:
        return np.zeros(len(ages), dtype=bool)

    def on_ward(chosen: Bools) -> Ints:
        place = ward.codes.astype(np.int64) + 1
        return np.bincount(place[chosen], minlength=len(ward.categories) + 1)[place]

    children, zeros = on_ward((ages > 0) & (ages < _ADULT)), on_ward(is_zero)
    return is_zero & (children < zeros) & (zeros < on_ward(ages >= _ELDERLY))


def _least_age(cell: str) -> float:
    least, cell = np.nan, _YEARS.sub("", cell.lower())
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
