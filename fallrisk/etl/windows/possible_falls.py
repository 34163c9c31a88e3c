"""What a fall report that is not understood leaves unknown: its label, and an earlier fall."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools
from fallrisk.clocks import DAY, NEVER, keyed
from fallrisk.concept_maps import FALL, ConceptGraph, TimeRule
from fallrisk.etl.records import Findings
from fallrisk.etl.windows.doubts import in_any, unclear_table
from fallrisk.etl.windows.lookback import apply_time_rule
from fallrisk.etl.windows.schedule import PredictionTimes

_FOR_THE_STAY = TimeRule(rule="any", holds="stay")


def with_possible_falls(
    table: pd.DataFrame,
    graph: ConceptGraph,
    reports: Mapping[str, Findings],
    times: PredictionTimes,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table with no `no` that one of the reports may contradict, and rows for `unclear`."""
    may_follow = np.any([_within(own, times) for own in reports.values()], axis=0)
    columns = {FALL: table[FALL].mask(may_follow & (table[FALL] == "no"))}
    known = {
        source: apply_time_rule([[own]], _FOR_THE_STAY, times).records > 0
        for source, own in reports.items()
    }
    unclear = {}
    for name in (name for name, c in graph.concepts.items() if c.computed == "earlier_fall"):
        is_denied = (table[name] == "no").to_numpy()
        unclear[name] = {source: windows & is_denied for source, windows in known.items()}
        columns[name] = table[name].mask(in_any(unclear[name], len(times)))
    return table.assign(**columns), unclear_table(unclear.items())


def _within(reports: Findings, times: PredictionTimes) -> Bools:
    """Whether a report that stands reaches into each window. A date stands for its whole day."""
    assert reports.withdrawn is not None
    own = reports.take(np.flatnonzero(reports.withdrawn == NEVER))
    earliest = np.sort(keyed(own.stay, own.time - own.dated * (DAY - 1)))
    latest = np.sort(keyed(own.stay, own.time - own.dated))
    begun = np.searchsorted(earliest, keyed(times.stay, times.end), "right")
    return begun > np.searchsorted(latest, keyed(times.stay, times.time), "right")
