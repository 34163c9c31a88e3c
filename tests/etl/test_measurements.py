"""Summaries of numbers and unmapped codes, against a plain loop over the records."""

import numpy as np
import pandas as pd
import pytest

import fallrisk
from tests.sites import learning_site

HOUR = pd.Timedelta(hours=1)


def naive(chart, stay, code, now):
    rows = chart[(chart["stay"] == stay) & (chart["code"] == code) & (chart["recorded"] <= now)]
    rows = rows[~(rows["retracted"] <= now) & (now - rows["time"] < 72 * HOUR)]
    if rows.empty:
        return None
    last = rows.sort_values(["time", "value"]).iloc[-1]
    day = rows[now - rows["time"] < 24 * HOUR].sort_values(["time", "value"])
    change = last["value"] - day["value"].iloc[0] if day["time"].nunique() > 1 else np.nan
    extremes = day["value"].min(), day["value"].max()
    return [last["value"], *extremes, change, len(day), (now - last["time"]) / HOUR]


@pytest.mark.parametrize("seed", range(3))
def test_summaries_use_only_what_was_known(tmp_path, seed):
    random, start = np.random.default_rng(seed), pd.Timestamp("2015-03-01")
    stays = pd.DataFrame({"stay": [*"abc"], "admitted": start, "discharged": start + 240 * HOUR})
    chart = pd.DataFrame(
        {"stay": random.choice([*"abc"], 150), "code": random.choice(["P", "Q"], 150)}
    )
    chart["value"], chart["time"] = (
        random.integers(0, 9, 150),
        start + HOUR * random.integers(1, 150, 150),
    )
    chart["recorded"] = chart["time"] + HOUR * random.choice([0, 0, 1, 30], 150)
    chart["retracted"] = (chart["recorded"] + 9 * HOUR).where(random.random(150) < 0.2)
    site = learning_site(
        tmp_path, stays, chart, numbers={"pulse": {"label": "Pulse"}}, lines=["chart,P,,pulse,"]
    )
    windows = fallrisk.windows(site)
    found = windows.measurements.summaries.set_index(["window", "measurement"])
    expected = {
        (window, name): row
        for window, stay, time in windows.table[["stay", "time"]].itertuples()
        for code, name in (("P", "pulse"), ("Q", "chart: q"))
        if (row := naive(chart, stay, code, time.tz_localize(None)))
    }
    assert set(found.index) == set(expected)
    np.testing.assert_allclose(found.loc[list(expected)], list(expected.values()))
    assert windows.account.query("source == 'chart'")["rows"].sum() == len(chart)
