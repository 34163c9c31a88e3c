"""The outlier rules applied to a table of units, with what they catch and miss."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fallrisk.arrays import Floats, Ints
from fallrisk.errors import InputError
from fallrisk.profiling.indicators.families import PROPORTION, RATE, RATIO
from fallrisk.profiling.indicators.unit_table import peer_groups, read_unit_table
from fallrisk.profiling.notices import ComparisonNote
from fallrisk.profiling.outliers.rules import RULES, Rules
from fallrisk.progress import announce

ALPHAS = (0.01, 0.05, 0.1, 0.2, 0.4)
OMEGAS = (1.0, 2.0, 3.0, 4.0, 5.0)


@dataclass(frozen=True)
class Outliers:
    name: str
    units: pd.DataFrame
    critical_counts: pd.DataFrame  # with exact sensitivity and specificity, by volume and rule
    tuning: pd.DataFrame  # flags, and their positive predictive value, across alpha and omega
    comparisons: list[tuple[dict[str, str], Rules, Ints]]  # labels, rules and rows of `units`
    notes: list[str]


def find_outliers(
    table: pd.DataFrame,
    *,
    unit: str,
    events: str,
    cases: str | None = None,
    days: str | None = None,
    expected: str | None = None,
    target: float | str | None = None,
    quantile: float | None = None,
    alpha: float = Rules.alpha,
    omega: float = Rules.omega,
    higher_is_better: bool = False,
    confirmed: str | None = None,
    indicator: str | None = None,
    group: str | None = None,
    period: str | None = None,
) -> Outliers:
    """Name one of `cases`, `days` and `expected`. See `Rules` for the rules.

    The `target` is a number or a column. Without one it is a `quantile` of the peers' observed
    values, or else their pooled value. In `confirmed`, a review gave 1 or 0, or none took place.
    """
    named = {PROPORTION: cases, RATE: days, RATIO: expected}
    if sum(name is not None for name in named.values()) != 1:
        raise InputError("Name one column that events are set against: cases, days or expected.")
    if quantile is not None and (target is not None or not 0 <= quantile <= 1):
        raise InputError("Give either a target, or a quantile between 0 and 1.")
    measure, volume = next((one, name) for one, name in named.items() if name is not None)
    columns = {"unit": unit, "events": events, measure.volume: volume, "confirmed": confirmed}
    columns |= {"indicator": indicator, "group": group, "period": period}
    columns["target"] = target if isinstance(target, str) else None
    rows, notes = read_unit_table(table, measure, columns)
    observed = rows["events"] / rows[measure.volume] * measure.per
    rows["observed"] = observed.where(rows["reason"].isna())
    kind: Any = measure.kind
    judged, comparisons, counts, tunings = [], [], [], []
    for labels, at in peer_groups(rows):
        announce(" ".join(["Applying the rules", *labels.values()]))
        peers = rows.iloc[at]
        volumes, counted = peers[measure.volume].to_numpy(), peers["events"].to_numpy()
        try:
            value = _target(peers, volumes, target, quantile)
            rules = Rules(value, alpha, omega, kind, higher_is_better)
        except InputError as error:
            raise InputError(": ".join([*labels.values(), str(error)])) from None
        judged.append(_judged(rules, counted, volumes).set_axis(at))
        comparisons.append((labels, rules, at))
        counts.append(_labelled(_by_volume(rules, volumes), labels))
        tunings.append(_labelled(_tuning(rules, judged[-1], peers), labels))
    units = rows.drop(columns="target", errors="ignore").join(pd.concat(judged))
    if spared := ((units["chance_acceptable"] < alpha) & (units["reporting"] == 0)).sum():
        notes.append(ComparisonNote.FAULTLESS(count=spared))
    if meeting := ((units["change"] == 1) & (units["naive"] == 0)).sum():
        notes.append(ComparisonNote.MEETS_TARGET(count=meeting))
    critical, tuning = pd.concat(counts, ignore_index=True), _with_totals(tunings)
    return Outliers(events, units, critical, tuning, comparisons, [*map(str, notes)])


def _target(
    peers: pd.DataFrame, volumes: Floats, target: float | str | None, quantile: float | None
) -> float:
    if isinstance(target, str):
        if len(values := peers["target"].dropna().unique()) != 1:
            raise InputError(f"Column {target!r} must give peers one target, not {len(values)}.")
        return float(values[0])
    if target is not None:
        return target
    observed = peers["observed"]
    value = (
        np.average(observed, weights=volumes) if quantile is None else observed.quantile(quantile)
    )
    if not value:
        raise InputError("The peers' value is 0, which cannot be a target. Give a target above 0.")
    return float(value)


def _judged(rules: Rules, events: Floats, volumes: Floats) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "target": rules.target,
            "chance_acceptable": rules.acceptable(events, volumes),
            "avoidable_events": rules.avoidable(events, volumes),
            **{rule: rules.flags(rule, events, volumes) for rule in RULES},
        }
    ).astype(dict.fromkeys(RULES, "Int8"))


def _by_volume(rules: Rules, volumes: Floats) -> pd.DataFrame:
    """At the round volumes that span these."""
    steps = np.outer(10.0 ** np.arange(-9, 10), [1, 2, 5]).ravel()
    first = np.searchsorted(steps, volumes.min(), "right")
    last = np.searchsorted(steps, volumes.max())
    steps, good, bad = steps[max(first - 1, 0) : last + 1], rules.in_control, rules.out_of_control
    tables = {
        "critical_count": rules.critical_counts(steps),
        "specificity_in_control": 1 - rules.flag_chances(steps, good),
        "specificity_at_target": 1 - rules.flag_chances(steps, rules.target),
        "sensitivity": rules.flag_chances(steps, bad),
    }
    table = pd.DataFrame({name: one.stack() for name, one in tables.items()})
    table = table.rename_axis(["volume", "rule"]).reset_index()
    return table.assign(in_control=good, target=rules.target, out_of_control=bad)


def _tuning(rules: Rules, judged: pd.DataFrame, peers: pd.DataFrame) -> pd.DataFrame:
    faultless = rules.is_faultless(*peers[["events", rules.measure.volume]].to_numpy().T)
    chance, avoidable = judged[["chance_acceptable", "avoidable_events"]].to_numpy().T
    settings = [
        ("naive", np.nan, judged["naive"].to_numpy(bool)),
        *(("reporting", alpha, chance < alpha) for alpha in sorted({*ALPHAS, rules.alpha})),
        *(("change", omega, avoidable > omega) for omega in sorted({*OMEGAS, rules.omega})),
    ]
    rows = []
    for rule, setting, flagged in settings:
        flagged = flagged & ~faultless
        rows.append({"rule": rule, "setting": setting, "flags": flagged.sum()})
        if "confirmed" in peers:
            reviews = peers["confirmed"][flagged]
            rows[-1] |= {"unreviewed": reviews.isna().sum(), "confirmed": int(reviews.sum())}
    return pd.DataFrame(rows)


def _labelled(table: pd.DataFrame, labels: dict[str, str]) -> pd.DataFrame:
    return table.assign(**labels)[[*labels, *table.columns]]


def _with_totals(tunings: list[pd.DataFrame]) -> pd.DataFrame:
    """With several comparisons, the last rows have no labels, and are for all together."""
    tuning = pd.concat(tunings, ignore_index=True)
    if len(tunings) > 1:
        by_setting = tuning.groupby(["rule", "setting"], dropna=False, sort=False, as_index=False)
        tuning = pd.concat([tuning, by_setting.sum(numeric_only=True)], ignore_index=True)
    if "confirmed" in tuning:  # a flag that nobody reviewed is neither right nor wrong
        tuning["ppv"] = tuning["confirmed"] / (tuning["flags"] - tuning["unreviewed"])
    return tuning
