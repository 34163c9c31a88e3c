"""The published study's choice of windows. It uses hindsight, so it is for comparison only."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools
from fallrisk.concept_maps import FALL
from fallrisk.etl.account import Account
from fallrisk.etl.eligibility import exclusions
from fallrisk.etl.falls import FallRecords
from fallrisk.etl.labels import fall_times
from fallrisk.etl.schedule import Moments
from fallrisk.etl.site import Site
from fallrisk.etl.stays import Stays
from fallrisk.etl.wards import Timeline
from fallrisk.tables.clocks import DAY

_SOURCE = "published protocol"


def published_windows(
    site: Site,
    stays: Stays,
    wards: Timeline,
    falls: FallRecords | None,
    period: tuple[int, int],
    table: pd.DataFrame,
    tabulate: Callable[[Moments], pd.DataFrame],
    account: Account,
) -> pd.DataFrame:
    """One window just before each stay's first fall, and the other stays' labelled windows."""
    included = _included(site, stays, account)
    anchors = _before_first_falls(falls, len(stays))
    fell = np.isin(np.arange(len(stays)), anchors.stay)
    spared = table[(included & ~fell)[table["stay"].cat.codes] & table[FALL].notna()]

    anchors = anchors[included[anchors.stay]]
    anchors = anchors[(anchors.time >= period[0]) & (anchors.time <= period[1])]
    usable = anchors.time >= stays.admitted[anchors.stay]
    usable &= ~np.any(list(exclusions(site, stays, wards, anchors).values()), axis=0)
    fallers = tabulate(anchors[usable]).dropna(subset=FALL)
    account.note(
        _SOURCE,
        len(anchors) - len(fallers),
        "stays left out, as their first fall was on admission, or outside the cohort or "
        "`falls.complete`",
    )
    return pd.concat([spared, fallers]).sort_values(["stay", "time"], ignore_index=True)


def _included(site: Site, stays: Stays, account: Account) -> Bools:
    reasons = {
        "lasted under 24 hours": stays.discharged - stays.admitted < DAY,
        "ended in death": stays.died,
        "had a resuscitation": stays.resuscitated,
    }
    included = np.ones(len(stays), dtype=bool)
    for reason, these in reasons.items():
        account.note(_SOURCE, int((included & these).sum()), f"stays left out that {reason}")
        included &= ~these
    for role in ("died", "resuscitated"):
        if not getattr(site.settings.stays.columns, role):
            account.remark(f"{_SOURCE}: `stays` has no `{role}` column, so those stays remain.")
    return included


def _before_first_falls(falls: FallRecords | None, stay_count: int) -> Moments:
    """Windows of one second, each of which ends with its stay's first fall."""
    stay = time = np.empty(0, dtype=np.int64)
    if falls:
        first = pd.Series(fall_times(falls.falls)).groupby(falls.falls["stay"].to_numpy()).min()
        stay, time = first.index.to_numpy(), first.to_numpy()
    return Moments(stay, time - 1, time, time, stay_count)
