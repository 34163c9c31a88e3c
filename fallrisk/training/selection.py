"""The nodes that a model gets beyond its concepts: charting, numbers, unmapped codes and the ward.

Everything here is chosen on the training windows alone. The limits are assumptions.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from fallrisk.arrays import Bools, Ints
from fallrisk.bn import Input, Model, Structure
from fallrisk.bn.cases import CHARTED, WARD, band_names, bands, learn_cuts
from fallrisk.bn.learning import association
from fallrisk.checking import BEST_AUROC, MOST_IN_A_DAY
from fallrisk.concept_maps import FALL
from fallrisk.etl import Windows
from fallrisk.etl.windows import (
    CHANGE,
    CHARTED_STATES,
    HIGHEST,
    HOURS,
    LATEST,
    LOWEST,
    RECORDS,
    charting_columns,
)
from fallrisk.notices import Notice
from fallrisk.training.inputs import StatisticReader
from fallrisk.training.notices import TrainingNote

# Dense matrices over the weights set this limit. It holds about 35 tests and vital signs.
MOST_WEIGHTS = 1_200
# A code, an answer or a ward that fewer patients have is never used.
FEWEST_PATIENTS = 20
MOST_WARDS = 60
# A code in this share of the windows is used even if it shows nothing by itself.
_COMMON = 0.02
# The chance that a concept's charting or the ward, or any one of the codes, passes by luck.
_EACH_BY_LUCK, _ANY_BY_LUCK = 0.001, 0.05
_SAMPLE_FOR_ARCS = 4_000


class Candidate(NamedTuple):
    name: str
    states: tuple[str, ...]
    input: Input
    codes: Ints  # its state in each training window, or -1


class Selection(NamedTuple):
    structure: Structure  # of the further nodes alone
    notices: list[Notice]


class Selector:
    """Chooses for one set of training windows after another, reading each statistic only once."""

    def __init__(self, windows: Windows, concepts: Collection[str], prior: Model | None) -> None:
        self._windows, self._prior, self.reader = windows, prior, StatisticReader(windows)
        self._charted = [name for name in concepts if charting_columns(name)[0] in windows.table]
        self._inherited = {
            name: own for name, own in (prior.inputs if prior else {}).items() if own.measurement
        }

    def select(self, training: Bools) -> Selection:
        """A prior's own nodes come first, with its bands, so that its weights carry over."""
        windows, inherited = self._windows, self._inherited
        labels = np.where(training, windows.table[FALL].cat.codes, -1)
        charting = (
            one
            for name in self._charted
            for one in self._candidates(name, training, CHARTED, RECORDS, HOURS)
        )
        chosen = [
            one
            for one in (*self._ward(training), *charting)
            if one.name in inherited or _by_luck(one.codes, labels[training]) < _EACH_BY_LUCK
        ]
        ranked, leaks = _screen(windows, self.reader.summaries, labels)
        known = [
            own.measurement
            for own in inherited.values()
            if own.measurement in windows.measurements.about.index
        ]
        wanted = [name for name in dict.fromkeys([*known, *ranked]) if name not in leaks]
        notices = [TrainingNote.SUSPECTED_LEAKS(names=leaks)] if leaks else []
        for n, measurement in enumerate(wanted):
            nodes = list(
                self._candidates(measurement, training, *self._statistics(measurement, training))
            )
            if sum(len(one.states) for one in (*chosen, *nodes)) > MOST_WEIGHTS:
                notices.append(TrainingNote.NO_ROOM(names=wanted[n:]))
                break
            chosen += nodes
        states = {one.name: one.states for one in chosen}
        inputs = {one.name: one.input for one in chosen}
        return Selection(Structure(states, _arcs(chosen), inputs), notices)

    def _statistics(self, measurement: str, training: Bools) -> list[str]:
        """With one record a day, the lowest and the highest would only repeat the latest."""
        records = self.reader.values(measurement, RECORDS)[training]
        is_repeated = (records > 1).sum() >= max(0.3 * (records >= 0).sum(), 0.05 * len(records))
        return [CHARTED, LATEST, HOURS] + [LOWEST, HIGHEST, CHANGE, RECORDS] * bool(is_repeated)

    def _candidates(
        self, measurement: str, training: Bools, *statistics: str
    ) -> Iterator[Candidate]:
        for statistic in statistics:
            name = f"{measurement} ({statistic})"
            values = self.reader.values(measurement, statistic)[training]
            own = self._inherited.get(name, Input(measurement=measurement, statistic=statistic))
            if statistic == CHARTED:
                is_worth_a_node = name in self._inherited or (values == 0).mean() > 0.005
                if is_worth_a_node and (values == 1).any():
                    yield Candidate(name, CHARTED_STATES, own, bands(values, (0.5,)))
            elif not np.isnan(values).all() and (cuts := own.cuts or learn_cuts(values)):
                own = replace(own, cuts=cuts)
                yield Candidate(name, band_names(cuts), own, bands(values, cuts))

    def _ward(self, training: Bools) -> Iterator[Candidate]:
        name = f"ward at {self._windows.site.name}"
        table = self._windows.table.loc[training, [WARD, "patient"]]
        patients = table.groupby(WARD, observed=True)["patient"].nunique().nlargest(MOST_WARDS)
        wards = tuple(sorted(patients.index[patients >= FEWEST_PATIENTS]))
        if len(wards := self._prior.states.get(name, wards) if self._prior else wards) > 1:
            codes = table[WARD].cat.set_categories(pd.Index(wards)).cat.codes.to_numpy()
            yield Candidate(name, wards, Input(measurement=name, statistic=WARD), codes)


def _by_luck(codes: Ints, labels: Ints) -> float:
    """The chance of so strong an association with the outcome, if there were none."""
    known = (codes >= 0) & (labels >= 0)
    counts = np.bincount(
        2 * codes[known].astype(int) + labels[known], minlength=2 * codes.max(initial=0) + 2
    ).reshape(-1, 2)
    return float(
        stats.chi2.sf(association(counts.astype(float)), max(counts.any(axis=1).sum() - 1, 1))
    )


def _screen(windows: Windows, summaries: pd.DataFrame, labels: Ints) -> tuple[list[str], list[str]]:
    """The measurements worth trying, the best first, and those that are too good to be true.

    Those with clear evidence come first, and then the commonest. To take the rest by their
    evidence would pick noise, whose weights the same windows would then seem to confirm.
    """
    labelled, falls = (labels >= 0).sum(), (labels == 1).sum()
    window = summaries["window"].to_numpy()
    rows = summaries[["measurement", LATEST]].assign(
        fell=labels[window], patient=windows.table["patient"].cat.codes.to_numpy()[window]
    )
    if not falls or (rows := rows[rows["fell"] >= 0]).empty:
        return [], []
    # A value's rank among its code's, from -1 to 1, and how far out that is.
    by_code = rows.groupby("measurement")[LATEST]
    rank = (2 * by_code.rank() - 1) / by_code.transform("count") - 1
    far_out = rank.abs() - rank.abs().groupby(rows["measurement"]).transform("mean")
    among_falls = pd.DataFrame({"rank": rank, "far_out": far_out, "valued": rank.notna()})
    rows = rows.join(among_falls.mul(rows["fell"], axis=0))
    found = rows.groupby("measurement").agg(
        windows=("fell", "size"),
        patients=("patient", "nunique"),
        **{name: (name, "sum") for name in ("fell", *among_falls)},
    )
    found = found[found["patients"] >= FEWEST_PATIENTS]
    share, valued = found["windows"] / labelled, found["valued"].clip(lower=1)
    with_it = np.column_stack([found["fell"], found["windows"] - found["fell"]])
    counts = np.stack([with_it, [falls, labelled - falls] - with_it], axis=1).astype(float)
    # The variances of a uniform rank, and of its distance from the middle.
    evidence = association(counts) + (3 * found["rank"] ** 2 + 12 * found["far_out"] ** 2) / valued
    by_luck = pd.Series(stats.chi2.sf(evidence, np.where(found["valued"] > 0, 3, 1)), found.index)

    most = MOST_IN_A_DAY * share / (MOST_IN_A_DAY * share + 1 - share)
    is_leak = stats.binom.sf(found["fell"] - 1, falls, most) < _ANY_BY_LUCK
    auroc = 0.5 + found["rank"].abs() / valued / 2
    is_leak |= auroc > BEST_AUROC + 2 * np.sqrt(BEST_AUROC * (1 - BEST_AUROC) / valued)
    clear = by_luck[by_luck < _ANY_BY_LUCK / max(len(found), 1)].sort_values(kind="stable")
    common = share[share >= _COMMON].sort_values(ascending=False, kind="stable")
    reviewed = [name for name in windows.site.graph.numbers if name in found.index]
    return [*reviewed, *clear.index, *common.index], list(found.index[is_leak])


def _arcs(nodes: Sequence[Candidate]) -> dict[str, list[str]]:
    """Each node's parent is the one that tells the most about it, among those known as often.

    That makes a forest, so inference stays quick, and it lets the nodes that are known stand in
    for those that are not.
    """
    if not nodes:
        return {}
    nodes = sorted(nodes, key=lambda node: -np.count_nonzero(node.codes >= 0))
    step = len(nodes[0].codes) // _SAMPLE_FOR_ARCS + 1
    widest = max(len(node.states) for node in nodes)
    codes = np.array([node.codes[::step] for node in nodes], dtype=int)
    parents: dict[str, list[str]] = {nodes[0].name: []}
    for n, node in enumerate(nodes[1:], 1):
        known = codes[:n, codes[n] >= 0] + 1  # a blank parent goes to a row that is left out
        row = np.arange(n)[:, np.newaxis] * (widest + 1) + known
        cell = row * widest + codes[n][codes[n] >= 0]
        counts = np.bincount(cell.ravel(), minlength=n * (widest + 1) * widest)
        counts = counts.reshape(n, -1, widest)
        numbers = np.array([len(other.states) - 1 for other in nodes[:n]]) * (len(node.states) - 1)
        gain = association(counts[:, 1:].astype(float)) - 3 * numbers
        parents[node.name] = [nodes[gain.argmax()].name] if gain.max() > 0 else []
    return parents
