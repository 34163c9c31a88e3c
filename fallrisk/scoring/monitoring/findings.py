"""What a check found, and what it calls for."""

from datetime import date
from typing import NamedTuple

from fallrisk.notices import Notice

# Most urgent first. A model must not learn from a broken feed.
ACTIONS = FIX, RETRAIN, RECALIBRATE = "fix a feed", "retrain", "recalibrate"


class Finding(NamedTuple):
    action: str
    notice: Notice
    # The first day that an update should learn from, where a check can tell.
    since: date | None = None

    @property
    def message(self) -> str:
        return str(self.notice)
