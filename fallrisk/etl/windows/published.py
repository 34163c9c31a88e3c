"""The published study's choice of windows. It uses hindsight, so it is for comparison only."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools
from fallrisk.clocks import DAY
from fallrisk.concept_maps import FALL
from fallrisk.etl.notices import PublishedProtocolNote
from fallrisk.etl.records import FallRecords, SiteRecords, Stays
from fallrisk.etl.rows import Account
from fallrisk.etl.site import Site
from fallrisk.etl.windows.labels import fall_times
from fallrisk.etl.windows.measurements import Measurements, joined
from fallrisk.etl.windows.schedule import PredictionTimes, exclusions


def published_windows(
    records: SiteRecords,
    period: tuple[int, int],
    table: pd.DataFrame,
    measurements: Measurements,
    tabulate: Callable[[PredictionTimes], tuple[pd.DataFrame, Measurements]],
) -> tuple[pd.DataFrame, Measurements]:
    """One window just before each stay's first fall, and the other stays' labelled windows."""
    site, stays, wards, _, falls, account = records
    included = _included(site, stays, account)
    anchors = _before_first_falls(falls, len(stays))
    fell = np.isin(np.arange(len(stays)), anchors.stay)
    spared = table[(included & ~fell)[table["stay"].cat.codes] & table[FALL].notna()]

    anchors = anchors[included[anchors.stay]]
    anchors = anchors[(anchors.time >= period[0]) & (anchors.time <= period[1])]
    usable = anchors.time >= stays.admitted[anchors.stay]
    usable &= ~np.any(list(exclusions(site, stays, wards.known, anchors).values()), axis=0)
    anchored, theirs = tabulate(anchors[usable])
    fallers = anchored.dropna(subset=FALL)
    account.note(PublishedProtocolNote.UNUSABLE_FALL(count=len(anchors) - len(fallers)))
    both = pd.concat([spared, fallers.set_axis(fallers.index + len(table))]).sort_values(
        ["stay", "time"]
    )
    places = np.split(
        both.index.get_indexer(pd.RangeIndex(len(table) + len(anchored))), [len(table)]
    )
    return both.reset_index(drop=True), joined([measurements, theirs], places)


def _included(site: Site, stays: Stays, account: Account) -> Bools:
    reasons = {
        PublishedProtocolNote.SHORT: stays.discharged - stays.admitted < DAY,
        PublishedProtocolNote.DIED: stays.died,
        PublishedProtocolNote.RESUSCITATED: stays.resuscitated,
    }
    included = np.ones(len(stays), dtype=bool)
    for reason, these in reasons.items():
        account.note(reason(count=(included & these).sum()))
        included &= ~these
    for role in ("died", "resuscitated"):
        if not getattr(site.settings.stays.columns, role):
            account.note(PublishedProtocolNote.NO_COLUMN(role=role))
    return included


def _before_first_falls(falls: FallRecords | None, stay_count: int) -> PredictionTimes:
    """Windows of one second, each of which ends with its stay's first fall."""
    stay = time = np.empty(0, dtype=np.int64)
    if falls:
        first = pd.Series(fall_times(falls.falls)).groupby(falls.falls["stay"].to_numpy()).min()
        stay, time = first.index.to_numpy(), first.to_numpy()
    return PredictionTimes(stay, time - 1, time, time, stay_count)
