"""What is usual at a site, as a model keeps it. It holds no patient's row, id or text."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from fallrisk.clocks import DAY
from fallrisk.etl import Site
from fallrisk.etl.records import read_stays
from fallrisk.etl.rows import Account, Scope
from fallrisk.feeds.arrivals import Code

WEEK = 7 * DAY
LONGEST_GAP = WEEK  # how far back a stay's last record is looked for


class Measure(StrEnum):
    """What is counted. Where two changes tell of the same fault, the earlier one names it."""

    # Over the hours before each whole hour, in the whole hospital.
    ADMISSIONS = "admissions"
    DISCHARGES = "discharges"
    TRANSFERS = "transfers"
    FLOW = "flow"  # of a source's records
    OUTSIDE_STAY = "outside stay"  # stays with a record that is timed before or after them
    # Among the patients in a bed at each scheduled time, by their last day's records.
    BEDS = "beds"
    RECORDS = "records"
    LATE = "late"  # patients with a record that came later than most do
    EXTREME = "extreme"  # patients whose latest number for a code is beyond nearly all usual ones
    CODE = "code"  # patients with a record of it
    CODE_RECORDS = "code records"
    UNANSWERED = "unanswered"  # patients with a record of it that says nothing
    NEW_CODES = "new codes"  # patients with an unmapped code that used to be rare
    LOW = "low"
    HIGH = "high"
    STATE = "state"


# These are tested in each ward too.
BY_WARD = (Measure.BEDS, Measure.RECORDS, Measure.EXTREME, Measure.CODE, Measure.STATE)


class Series(NamedTuple):
    measure: Measure
    source: str = ""
    subject: str = ""  # a concept, or a code as its place in its source's list
    detail: str = ""  # a state, which is empty for a blank, or a number of hours


class UsualCode(BaseModel):
    system: str
    code: str
    unit: str
    subjects: list[str]  # the concepts and measurements that it gives
    # The 1st, 25th, 75th and 99th percentiles of its numbers, if they bear on those subjects.
    percentiles: tuple[float, float, float, float] | None

    @property
    def key(self) -> Code:
        return Code(self.system, self.code, self.unit)


class UsualSource(BaseModel):
    subjects: list[str]
    codes: list[UsualCode]  # the frequent ones
    other_codes: list[str]  # those that are frequent too, and that the model does not read
    delay: int  # in seconds, beyond which a record is late
    rests: list[int]  # the times of the week, by the clock, at which it is usually silent


class UsualSeries(BaseModel):
    """With an entry for each hour of the day, or for the whole hospital and then each ward."""

    series: Series
    low: list[float]
    high: list[float]
    dispersion: list[float]


class Baseline(BaseModel):
    wards: list[str]
    concepts: list[str]
    sources: dict[str, UsualSource]
    # By source, and under "" for any: the seconds that a stay may go without a record.
    gaps: dict[str, int] = {}
    limits: list[UsualSeries] = []
    # The sources, codes and concepts that changed, and are taken as they were in the anchor weeks.
    shifted: list[str] = []
    # Some instants a day apart, and the admissions between them, by which its site can be told.
    days: list[int] = []
    admissions: list[int] = []

    def is_of(self, site: Site) -> bool:
        """Whether these are the records that it was learned from, whatever the site's name."""
        stays = read_stays(site, Account(), Scope(skip_bad_rows=True))
        admissions = np.histogram(stays.admitted, self.days)[0]
        alike = (admissions == self.admissions) & (admissions > 0)
        return bool(alike.sum() > 0.7 * np.count_nonzero(self.admissions))
