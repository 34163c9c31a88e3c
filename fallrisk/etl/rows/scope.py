"""The windows that a run is for, and so the rows that a database need send."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk.arrays import Ints
from fallrisk.clocks import DAY, NEVER
from fallrisk.etl.site import Site
from fallrisk.etl.sources import Request

_SHORT = 62 * DAY


class Scope(NamedTuple):
    """Prediction times from first to last, inclusive."""

    first: int = -NEVER
    last: int = NEVER
    # Whether a few unreadable rows are set aside, with a note of whose they are, and stop nothing.
    skip_bad_rows: bool = False
    # For how many seconds before the first the stays and their records are needed too.
    past: int = 0

    @property
    def earliest(self) -> int:
        return self.first - self.past - HISTORY_SPAN

    @property
    def is_short(self) -> bool:
        """So few rows are then read that a ward or a `keep` value may rightly be absent."""
        return self.last - self.first <= _SHORT

    def of_stays(self, site: Site) -> Request:
        """Files come whole, and their ids can be checked only against all of the stays."""
        if not self.is_short or not all(map(site.settings.is_in_database, site.settings.tables)):
            return Request()
        return Request(since={"discharged": self.earliest}, until={"admitted": self.last})

    def of_records(
        self, ids: pd.Index, patient: pd.Categorical, admitted: Ints, discharged: Ints
    ) -> Request:
        """Records that precede their stay count too, so time sets no lower bound."""
        chosen = (admitted <= self.last) & (discharged >= self.earliest)
        until = {"time": self.last} if self.last < NEVER else {}
        if not self.is_short and chosen.mean() > 0.5:
            return Request(until=until)
        patients = patient.categories[np.unique(patient.codes[chosen])]
        return Request(among={"stay": list(ids[chosen]), "patient": list(patients)}, until=until)


EVERYTHING = Scope()


def period_of(site: Site) -> Scope:
    first, after = site.settings.period.bounds(site.zone)
    return Scope(first, after - (after < NEVER))


HISTORY_DAYS = 3
# How far back a history looks. The extra hour allows for the clocks going back.
HISTORY_SPAN = HISTORY_DAYS * DAY + 3600
