"""Report cards: each unit's likely true value, and the chance that it beats its benchmark."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypedDict, Unpack

import numpy as np
import pandas as pd

from fallrisk.arrays import Floats
from fallrisk.errors import InputError, listing
from fallrisk.profiling.cards.funnels import POSITIONS
from fallrisk.profiling.cards.mixture import Mixture
from fallrisk.profiling.cards.peers import CERTAIN, Benchmark, PriorName, compare
from fallrisk.profiling.indicators.families import MEAN, PROPORTION, RATE, RATIO, Family, Measure
from fallrisk.profiling.indicators.unit_table import KEYS, peer_groups, read_unit_table
from fallrisk.profiling.notices import ComparisonNote
from fallrisk.progress import announce
from fallrisk.tables import categorical

BETTER, WORSE, UNCLEAR, NOT_ASSESSABLE = "better", "worse", "no clear difference", "not assessable"
FLAGGED = (BETTER, WORSE)
VERDICTS = (BETTER, WORSE, UNCLEAR, "not compared", NOT_ASSESSABLE)
WEIGHT_OF_THE_PAST = 0.5


class Options(TypedDict, total=False):
    indicator: str | None  # columns: each indicator, peer group and period has its own model
    group: str | None
    period: str | None
    prior: PriorName | Benchmark  # by default "hierarchical"
    target: float | None  # compare with this, instead of the peers' average
    higher_is_better: bool  # by default only for mean scores
    halve_from: int  # the period from which smoothing halves the past: by default the third
    name: str  # what to call the indicator: by default its column


@dataclass(frozen=True)
class Cards:
    """`units` has a row for each unit, indicator and period; `groups` one for each model."""

    name: str
    measure: Measure
    higher_is_better: bool
    units: pd.DataFrame
    groups: pd.DataFrame
    notes: list[str]
    totals: Floats  # each row of `units` as its family sees it, or NaN if it is not assessable
    sizes: Floats


def rate_cards(
    table: pd.DataFrame, *, unit: str, events: str, days: str, **options: Unpack[Options]
) -> Cards:
    """Events per 1,000 days, such as falls."""
    return _cards(table, RATE, {"unit": unit, "events": events, "days": days}, options)


def proportion_cards(
    table: pd.DataFrame, *, unit: str, events: str, cases: str, **options: Unpack[Options]
) -> Cards:
    """The share of cases with an event, such as a pressure ulcer."""
    return _cards(table, PROPORTION, {"unit": unit, "events": events, "cases": cases}, options)


def ratio_cards(
    table: pd.DataFrame, *, unit: str, events: str, expected: str, **options: Unpack[Options]
) -> Cards:
    """Events observed over those expected from the case mix."""
    return _cards(table, RATIO, {"unit": unit, "events": events, "expected": expected}, options)


def mean_cards(
    table: pd.DataFrame,
    *,
    unit: str,
    mean: str,
    sd: str,
    respondents: str,
    **options: Unpack[Options],
) -> Cards:
    """Mean scores, such as job enjoyment. The variance within units is pooled among peers."""
    columns = {"unit": unit, "mean": mean, "sd": sd, "respondents": respondents}
    return _cards(table, MEAN, columns, options)


def _cards(
    table: pd.DataFrame, measure: Measure, columns: Mapping[str, str], options: Options
) -> Cards:
    if unknown := set(options) - set(Options.__annotations__):
        raise TypeError(f"Unknown options: {listing(sorted(unknown))}")
    if (target := options.get("target")) is not None:
        measure.check_target(target)
    keys: dict[str, Any] = {key: options.get(key) for key in KEYS}
    rows, notes = read_unit_table(table, measure, {**columns, **keys})
    totals, sizes = _totals_and_sizes(rows, measure)
    results: dict[str, Floats] = defaultdict(lambda: np.full(len(rows), np.nan))
    groups, groups_with = [], defaultdict(list)
    for labels, at in peer_groups(rows):
        announce(" ".join(["Comparing units", *labels.values()]))
        prior = options.get("prior", "hierarchical")
        comparison = compare(measure.family, totals[at], sizes[at], prior, target)
        for name, values in comparison.units.items():
            results[name][at] = values
        groups.append(labels | comparison.group)
        for notice in comparison.notices:
            groups_with[notice].append(" ".join(labels.values()))
    for notice, names in groups_with.items():
        named = ComparisonNote.IN_GROUPS(groups=names, notice=notice)
        notes.append(named if len(groups) > 1 else notice)

    higher = options.get("higher_is_better", measure is MEAN)
    reason = rows.pop("reason")
    units = rows.assign(observed=totals / sizes, **_judged(results, reason, higher))
    if "period" in units:
        data = units.assign(total=totals, size=sizes, estimate_size=results["estimate_size"])
        usable = data[reason.isna()]
        units = units.join(_smoothed(measure, usable, options.get("halve_from", 3), higher))
    name = options.get("name", columns.get("events") or columns["mean"])
    return Cards(
        name, measure, higher, units, pd.DataFrame(groups), [*map(str, notes)], totals, sizes
    )


def _judged(results: Mapping[str, Floats], reason: pd.Series, higher: bool) -> dict[str, Any]:
    quality = 1 - results["below"] if higher else results["below"]
    tests = [quality > CERTAIN, quality < 1 - CERTAIN, quality >= 0, reason.isna().to_numpy()]
    verdicts = np.select(tests, range(len(tests)), len(tests))
    funnels = {
        name: categorical(np.nan_to_num(results[name], nan=-1).astype(int), POSITIONS)
        for name in ("funnel", "funnel_overdispersed")
    }
    return {
        **{name: results[name] for name in ("estimate", "lower", "upper")},
        "quality_index": quality,
        "benchmark": results["benchmark"],
        "verdict": categorical(verdicts, VERDICTS),
        **funnels,
        "reason": reason,
    }


def _smoothed(measure: Measure, rows: pd.DataFrame, halve_from: int, higher: bool) -> pd.DataFrame:
    smoothed = _smooth(measure.family, rows, halve_from)
    below = smoothed.cdf(rows["benchmark"].where(rows["quality_index"].notna()).to_numpy()[:, None])
    columns = {
        "smoothed": smoothed.mean,
        "smoothed_lower": smoothed.quantile(0.025),
        "smoothed_upper": smoothed.quantile(0.975),
        "smoothed_quality_index": 1 - below if higher else below,
    }
    table = pd.DataFrame(columns, rows.index)
    # With no past, smoothing changes nothing.
    first = smoothed.size[:, 0] == rows["estimate_size"].to_numpy()
    table.loc[first] = rows.loc[first, ["estimate", "lower", "upper", "quality_index"]].to_numpy()
    return table


def _totals_and_sizes(rows: pd.DataFrame, measure: Measure) -> tuple[Floats, Floats]:
    sizes = rows[measure.volume].where(rows["reason"].isna()).to_numpy() / measure.per
    if measure is not MEAN:
        return rows["events"].where(rows["reason"].isna()).to_numpy(), sizes
    for labels, at in peer_groups(rows):
        sds = rows["sd"].to_numpy()[at]
        freedom = np.where(np.isnan(sds), 0, sizes[at] - 1)
        if not (squares := np.nansum(freedom * sds**2)):
            raise InputError(
                f"{' '.join(['No unit', *labels.values()])} has two respondents and a standard "
                "deviation above 0, so the noise in a mean is unknown. Check those columns."
            )
        sizes[at] *= freedom.sum() / squares
    return rows["mean"].to_numpy() * sizes, sizes


def _smooth(family: Family, rows: pd.DataFrame, halve_from: int) -> Mixture:
    """Over periods, a unit's last posterior, with less weight, is its next prior.

    `rows` have a `total` and `size`, and an `estimate` of `estimate_size` to start from. The
    past loses weight at each period from a unit's `halve_from`th on, reported in or not.
    """
    labels = [label for label in ("unit", "indicator", "group") if label in rows]
    series = rows.groupby(labels, observed=True).ngroup().to_numpy()
    own = rows[["total", "size"]].to_numpy()
    start = np.column_stack([rows["estimate"] * rows["estimate_size"], rows["estimate_size"]])
    held: Floats = np.full((series.max() + 1, 2), np.nan)
    first, last = np.zeros((2, len(held)), dtype=int)
    smoothed = np.full_like(own, np.nan)
    for period, at in sorted(rows.groupby(rows["period"].cat.codes).indices.items()):
        units = series[at]
        new = np.isnan(held[units, 1])
        first[units[new]] = period
        halvings = (period - np.maximum(last[units], first[units] + halve_from - 2)).clip(0)
        carried = held[units] * WEIGHT_OF_THE_PAST ** halvings[:, None] + own[at]
        smoothed[at] = held[units] = np.where(new[:, None], start[at], carried)
        last[units] = period
    return Mixture(family, smoothed[:, :1], smoothed[:, 1:], np.ones(1))


def overall_index(*cards: Cards) -> pd.DataFrame:
    """The chance that a unit beats its benchmark on all indicators, if they are independent.

    It falls with their number, so it is empty for a unit that lacks one that its peers have.
    """
    peers, *others = ([key for key in ("group", "period") if key in one.units] for one in cards)
    if any(keys != peers for keys in others):
        raise InputError("For an overall index, give all cards the same periods and peer groups.")
    rows = pd.concat(
        one.units[["unit", *peers, "quality_index"]].assign(
            card=position, indicator=one.units.get("indicator", "")
        )
        for position, one in enumerate(cards)
    ).reset_index(drop=True)
    # How many indicators the peers have, counting only those on which someone was compared.
    rows["indicator"] = rows.dropna().groupby(["card", "indicator"]).ngroup()
    everyone = rows.groupby(peers or np.zeros(len(rows)))
    rows["wanted"] = everyone["indicator"].transform("nunique").clip(lower=1)
    overall = rows.groupby(["unit", *peers], sort=False).agg(
        indicators=("quality_index", "count"),
        overall_index=("quality_index", "prod"),
        wanted=("wanted", "first"),
    )
    overall.loc[overall["indicators"] < overall.pop("wanted"), "overall_index"] = np.nan
    return overall.reset_index()
