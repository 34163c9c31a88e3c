"""A site's windows as the table that a model reads, with a column for each of its nodes."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Floats, positions
from fallrisk.bn import Model, Structure
from fallrisk.bn.cases import CHARTED, WARD, bands
from fallrisk.clocks import NEVER, instants, seconds
from fallrisk.etl import Windows
from fallrisk.etl.windows import CHARTED_STATES, HOURS, RECORDS
from fallrisk.tables import categorical, normalize_text
from fallrisk.training.metadata import metadata_of

# These follow from how one hospital works, so they say nothing at another.
LOCAL_STATISTICS = (RECORDS, HOURS, WARD)
_REMEMBERED = 20_000_000  # cells


def model_inputs(model: Model, windows: Windows) -> pd.DataFrame:
    """The windows' table as this site's model reads it, for `bn.predict` and `bn.explain`."""
    metadata = metadata_of(model)
    if metadata.charting_site == windows.site.name:
        return inputs_table(StatisticReader(windows), model, metadata.charted_by_exception)
    table = inputs_table(StatisticReader(windows), model)
    # Whether a concept was charted is a local habit too. For a code, it is the finding itself.
    local = [
        name
        for name, own in model.inputs.items()
        if own.statistic in LOCAL_STATISTICS or own.measurement in metadata.graph.concepts
    ]
    return table.assign(**dict.fromkeys(local, np.nan))


def inputs_table(
    reader: StatisticReader, nodes: Model | Structure, by_exception: Collection[str] = ()
) -> pd.DataFrame:
    """A number is left as it is, for the model to put into its bands."""
    table, states = reader.windows.table, nodes.states
    columns: dict[str, Any] = {}
    for name, own in nodes.inputs.items():
        if own.statistic == WARD:
            # A ward that the model has not met is unknown.
            spelt = {normalize_text(ward): ward for ward in states[name]}
            columns[name] = table[WARD].map(
                {w: spelt.get(normalize_text(w)) for w in table[WARD].cat.categories}
            )
        elif own.measurement:
            values = reader.values(own.measurement, own.statistic)
            columns[name] = (
                values if own.cuts else categorical(bands(values, (0.5,)), CHARTED_STATES)
            )
    histories = reader.windows.site.graph.histories
    for name in by_exception:
        not_charted = reader.values(name, CHARTED) == 0
        for concept in name, *(past for past, present in histories.items() if present == name):
            normal = table[concept].cat.categories[0]
            columns[concept] = table[concept].mask(table[concept].isna() & not_charted, normal)
    kept = table.drop(columns=list(columns), errors="ignore")
    return pd.concat([kept, pd.DataFrame(columns, table.index)], axis=1)


class StatisticReader:
    """Gives each window's value of one statistic of one measurement or concept."""

    def __init__(self, windows: Windows) -> None:
        self.windows, table, summaries = windows, windows.table, windows.measurements.summaries
        window = table.index.get_indexer(pd.Index(summaries["window"]))
        self.summaries = summaries.assign(window=window)[window >= 0]
        self._rows_of = positions(self.summaries["measurement"].cat.codes.to_numpy())
        self._times, self._time_of = np.unique(instants(table["time"]), return_inverse=True)
        self._read: dict[tuple[str, str], Floats] = {}

    def values(self, name: str, statistic: str) -> Floats:
        """NaN where it is unknown. Whether it was charted is 0 or 1."""
        if (values := self._read.get((name, statistic))) is None:
            values = self._values(name, statistic)
            if len(self._read) * len(values) < _REMEMBERED:
                self._read[name, statistic] = values
        return values

    def _values(self, name: str, statistic: str) -> Floats:
        table = self.windows.table
        if name in self.windows.measurements.about.index:
            values = self._of_measurement(name, statistic)
        elif (cells := table.get(f"{name} ({statistic})")) is None:
            return np.full(len(table), np.nan)
        elif statistic == CHARTED:
            values = np.array([0, 1, np.nan])[cells.cat.codes]
        else:
            values = cells.to_numpy(float)
        if statistic == CHARTED:
            values[~self._is_in_use(values == 1)] = np.nan
        return values

    def _of_measurement(self, name: str, statistic: str) -> Floats:
        about, _, covered = self.windows.measurements
        rows = self._rows_of.get(about.index.get_indexer(pd.Index([name]))[0], np.empty(0, int))
        window = self.summaries["window"].to_numpy()[rows]
        own = covered[name if name in covered else about.loc[name, "source"]]
        working = own.loc[self.windows.table.index].to_numpy()
        values = np.where(working & (statistic == CHARTED), 0, np.nan)
        values[window] = 1 if statistic == CHARTED else self.summaries[statistic].to_numpy()[rows]
        return np.where(working | (statistic not in LOCAL_STATISTICS), values, np.nan)

    def _is_in_use(self, is_charted: Bools) -> Bools:
        """Whether anyone has it since the last scheduled time. If not, its feed may be down."""
        has_any = np.bincount(self._time_of, is_charted, len(self._times)) > 0
        since = self._times - np.maximum.accumulate(np.where(has_any, self._times, -NEVER))
        # A change of the clocks can bring the last scheduled time an hour nearer.
        stride = seconds(self.windows.site.settings.schedule.stride)
        in_use: Bools = (since < max(stride - 3600, 1))[self._time_of]
        return in_use
