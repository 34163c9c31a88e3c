"""Who a site's patients are, as totals, and tests of whether sites differ."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats

from fallrisk.arrays import Floats
from fallrisk.concept_maps import FALL
from fallrisk.etl import Windows
from fallrisk.evaluation.measures import Row
from fallrisk.privacy import is_shareable, is_small_count
from fallrisk.training import days_per_window

_GROUPS = "demographics", "administrative", "medication"


def characteristics(windows: Windows, min_patients: int) -> Iterator[Row]:
    """A `mean` or a `share` of `n` stays, or a `rate` for each 1,000 of `n` patient-days."""
    table, days = windows.table, days_per_window(windows)
    by_stay = table.groupby("stay", observed=True)
    for name, values in ("Age, years", by_stay["years"].first()), ("Days", by_stay.size() * days):
        if values.count() > 1 and is_shareable(values.count(), min_patients):
            summary = {"n": values.count(), "value": values.mean(), "sd": values.std()}
            yield {"characteristic": name, "kind": "mean"} | summary

    def can_show(*groups: pd.Series) -> bool:
        patients = (table["patient"][rows].nunique() for rows in groups)
        return not any(is_small_count(count, min_patients) for count in patients)

    for name, concept in windows.site.graph.concepts.items():
        if concept.group in _GROUPS and len(concept.states) == 2 and table[name].count():
            state = table[name].cat.codes.groupby(table["stay"], observed=True)
            ever, worst = state.transform("max"), state.max()
            known = worst[worst >= 0]
            share = (known == 1).mean() if can_show(ever == 1, ever == 0) else None
            label = concept.label + ("" if concept.states[1] == "yes" else f": {concept.states[1]}")
            yield {"characteristic": label, "kind": "share", "n": len(known), "value": share}

    exposure, fell = table[FALL].count() * days, table["falls"] > 0
    injured = table["injury"].cat.codes > 0
    outcome = windows.site.settings.outcome
    rates: dict[str, float | None] = {outcome.heading: table["falls"].sum()}
    if table["injury"].count():
        is_shown = can_show(injured, fell & ~injured)
        rates[f"Injurious {outcome.many}"] = injured.sum() if is_shown else None
    for name, count in rates.items():
        rate = None if count is None else 1000 * count / exposure
        yield {"characteristic": name, "kind": "rate", "n": exposure, "value": rate}


def cohort_tests(cohort: pd.DataFrame) -> pd.DataFrame:
    """For each characteristic that two sites or more show: the test, and its p-value."""
    rows = []
    for name, sites in cohort.dropna(subset="value").groupby("characteristic", sort=False):
        if len(sites) > 1:
            n, value, sd = (sites[column].to_numpy() for column in ("n", "value", "sd"))
            kind = sites["kind"].iloc[0]
            test = _means(n, value, sd) if kind == "mean" else _counts(n, value, kind)
            rows.append((name, *test))
    return pd.DataFrame(rows, columns=["characteristic", "test", "p"])


def _means(n: Floats, mean: Floats, sd: Floats) -> tuple[str, float]:
    if not sd.all():
        return "Welch's t", np.nan
    if len(n) == 2:
        one, other = zip(mean, sd, n, strict=True)
        return "Welch's t", float(stats.ttest_ind_from_stats(*one, *other, equal_var=False).pvalue)
    precision = n / sd**2
    spread = precision @ (mean - np.average(mean, weights=precision)) ** 2
    return "chi-square", float(stats.chi2.sf(spread, len(n) - 1))


def _counts(n: Floats, value: Floats, kind: str) -> tuple[str, float]:
    """Pearson's test of equal shares, or of equal Poisson rates."""
    observed = n * value / (1000 if kind == "rate" else 1)
    overall = observed.sum() / n.sum()
    variance = n * overall * (1 if kind == "rate" else 1 - overall)
    if not variance.all():
        return "chi-square", np.nan
    spread = ((observed - n * overall) ** 2 / variance).sum()
    return "chi-square", float(stats.chi2.sf(spread, len(n) - 1))
