"""Nodes that are worked out from a table's cells: a number's band, a blank, or a pair."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from fallrisk.arrays import Floats, Ints

# The shares of the cases that lie below each cut. Risk changes most at the ends.
_QUANTILES = (0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97)
FILLED_OR_BLANK = ("filled", "blank")
CHARTED, WARD = "charted", "ward"  # statistics that are not numbers
_LEAST_SHARE, _FEWEST_CASES = 0.015, 10
_ROUNDING_MOVES = 0.01


@dataclass(frozen=True)
class Input:
    """How a node is read, and what it is about. By default its column holds its states' names."""

    # The column holds numbers, and each band after the first starts at its cut.
    cuts: tuple[float, ...] = ()
    # The node has no column of its own. It says whether this column's cell is blank.
    blank_of: str = ""
    # Nor has this one. It says whether two other nodes are both past their first states.
    pair: tuple[str, ...] = ()
    # What it summarises and how, such as the pulse and its highest. The data choose how large the
    # weights are for each measurement, and for each statistic across all measurements.
    measurement: str = ""
    statistic: str = ""

    @property
    def is_derived(self) -> bool:
        return bool(self.blank_of or self.pair)


def learn_cuts(values: Floats) -> tuple[float, ...]:
    """Round numbers near some quantiles, with enough cases in every band. NaN is a blank."""
    if not len(values := np.sort(values[np.isfinite(values)])):
        return ()
    quantiles = values[np.ceil(np.multiply(_QUANTILES, len(values))).astype(int) - 1]
    # A cut goes just above each quantile. A value that is several of them, such as a full coma
    # score, gets a cut below it too, and so a band of its own.
    common = quantiles[1:][quantiles[1:] == quantiles[:-1]]
    edges = np.union1d(values.searchsorted(quantiles, "right"), values.searchsorted(common))
    cuts = [_roundest(values, edge) for edge in edges if 0 < edge < len(values)]
    least = max(_LEAST_SHARE * len(values), _FEWEST_CASES)
    # In a column that is nearly all one value, the few others are all that it has to say.
    return _spaced(cuts, values, least) or _spaced(cuts, values, _FEWEST_CASES)


def _spaced(cuts: list[float], values: Floats, least: float) -> tuple[float, ...]:
    """The cuts that leave at least this many of the sorted values in every band."""
    kept, start = [], 0
    for cut, end in zip(cuts, values.searchsorted(cuts), strict=True):
        if min(end - start, len(values) - end) >= least:
            kept.append(cut)
            start = end
    return tuple(kept)


def _roundest(values: Floats, position: int) -> float:
    """The sorted value at this position, with the fewest digits that move few cases across it."""
    few = min(_ROUNDING_MOVES * len(values), position / 3, (len(values) - position) / 3)
    for digits in range(2, 16):
        cut = float(f"{values[position]:.{digits}g}")
        if abs(np.searchsorted(values, cut) - position) <= few:
            return cut + 0.0  # never minus zero
    return float(values[position])


def band_names(cuts: tuple[float, ...]) -> tuple[str, ...]:
    """Written as the ranges of a map are."""
    ends = [f"{cut:.15g}" for cut in cuts]
    return f"<{ends[0]}", *(f"{low}..<{high}" for low, high in pairwise(ends)), f">={ends[-1]}"


def bands(values: Floats, cuts: tuple[float, ...]) -> Ints:
    """Each number's band, or -1 for NaN."""
    band = -np.isnan(values).astype(np.int8)
    for cut in cuts:  # with so few, this is several times quicker than a search
        band += values >= cut
    return band


def both(one: Ints, other: Ints) -> Ints:
    """A pair's state. If either is blank so is the pair, and the network infers it."""
    return np.minimum(one, other).clip(max=1)


def overlap(cuts: tuple[float, ...], others: tuple[float, ...]) -> Floats:
    """For each band, the share of it that lies in each of the other bands.

    Numbers are assumed to be spread evenly in a band, and an open band to be as wide as most.
    """
    width = np.median(np.diff(cuts)) if len(cuts) > 1 else 1e-9 * max(abs(cuts[0]), 1)
    edges = np.array([cuts[0] - width, *cuts, cuts[-1] + width])[:, np.newaxis]
    below = (np.array([-np.inf, *others, np.inf]) - edges[:-1]) / np.diff(edges, axis=0)
    shares: Floats = np.diff(below.clip(0, 1), axis=1)
    return shares
