"""The findings that docs/profiling.md reports."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fallrisk import profiling
from fallrisk.tables.reading import read_table


def test_new_york_bypass_deaths(shared):
    table = pd.read_csv(shared / "data/ny_cabg/CABG-hospitals-03.csv")
    table["Expected"] = table["Cases"] * table["EMR"] / 100
    crude = profiling.proportion_cards(table, unit="Hospital", events="Deaths", cases="Cases")
    assert list(100 * crude.units["observed"]) == pytest.approx(list(table["OMR"]), abs=0.006)
    flagged = profiling.compare_priors(crude).set_index("prior")["flagged"]
    assert list(flagged[["hierarchical", "moment", "interval of the mean"]]) == [8, 11, 27]
    adjusted = profiling.ratio_cards(table, unit="Hospital", events="Deaths", expected="Expected")
    assert np.corrcoef(adjusted.units["observed"], table["RAMR"])[0, 1] > 0.9999
    assert (crude.units["verdict"] != adjusted.units["verdict"]).sum() == 7


def test_shrinkage_predicts_the_other_half_of_cms_infections(shared):
    table = pd.read_csv(shared / "data/cms/HAIs_2023.csv")
    table = table.rename(columns={"CAUTI Observed Cases": "all", "CAUTI Predicted Cases": "e"})
    table = table[(table["e"] > 0) & table["all"].notna()].reset_index()
    # Thinning a Poisson count gives two independent counts, each of half the exposure.
    table["half"] = np.random.default_rng(0).binomial(table["all"].astype(int), 0.5)
    table["e"] /= 2
    other, loss = table["all"] - table["half"], {}
    for prior in ("hierarchical", "moment"):
        cards = profiling.ratio_cards(table, unit="index", events="half", expected="e", prior=prior)
        loss[prior] = -stats.poisson.logpmf(other, cards.units["estimate"] * table["e"]).sum()
    pooled = table["half"].sum() / table["e"].sum()
    loss["pooled"] = -stats.poisson.logpmf(other, pooled * table["e"]).sum()
    assert loss["hierarchical"] < loss["pooled"] < loss["moment"]


def test_cms_infections(shared):
    table = read_table(shared / "data/cms/HAIs_2023.csv")
    columns = {"events": "CAUTI Observed Cases", "expected": "CAUTI Predicted Cases"}
    cards = profiling.ratio_cards(table, unit="Hospital", **columns)
    units = cards.units
    assert len(units) == 4310
    published = pd.to_numeric(table["CAUTI (SIR)"]).to_numpy()
    assert np.nanmax(abs(units["observed"] - published)) < 0.001
    assert list(units["verdict"].value_counts(sort=False)) == [286, 157, 3574, 0, 293]
    outside = units[["funnel", "funnel_overdispersed"]].isin(["above 99.8%", "below 99.8%"])
    assert list(outside.sum()) == [122, 27]
