import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from scipy.stats import poisson

from fallrisk.metrics import DeLong, poisson_interval


def test_areas_and_paired_tests_match_proc(shared):
    folder = shared / "profiling/reference"
    table, proc = (
        pd.read_csv(folder / "asah.csv"),
        json.loads((folder / "proc_delong.json").read_text()),
    )
    poor, patient = table["poor"].to_numpy() == 1, np.arange(len(table))
    areas = {name: DeLong.of(poor, table[name].to_numpy(), patient) for name in proc["auc"]}
    for name, area in areas.items():
        found = area.estimate, area.variance, *area.interval
        assert found == pytest.approx(list(proc["auc"][name].values()), abs=1e-8)
    for pair in proc["paired"]:
        gap = areas[pair["a"]] - areas[pair["b"]]
        assert (gap.p, *gap.interval) == pytest.approx(
            [pair["p"], *pair["difference_ci"]], abs=1e-8
        )


@given(st.lists(st.integers(0, 5), min_size=6, max_size=30))
def test_copies_of_a_patient_add_no_certainty(ranks):
    rank, patient = np.array(ranks, float), np.arange(len(ranks))
    happened = patient % 3 == 0
    pairs = (np.sign(rank[happened, np.newaxis] - rank[~happened]) + 1) / 2
    variance = sum(pairs.mean(axis).var(ddof=1) / pairs.shape[1 - axis] for axis in (0, 1))
    area = DeLong.of(*(np.tile(values, 3) for values in (happened, rank, patient)))
    assert (area.estimate, area.variance) == pytest.approx((pairs.mean(), variance))


def test_one_event_is_too_few():
    area = DeLong.of(np.arange(5) == 0, np.arange(5.0), np.arange(5))
    assert np.isnan([area.estimate, *area.interval, area.p]).all()


def test_poisson_limits_leave_their_tails():
    lower, upper = poisson_interval([0, 33])
    assert lower[0] == 0
    assert poisson.sf(32, lower[1]) == pytest.approx(0.025)
    assert poisson.cdf([0, 33], upper) == pytest.approx(0.025)
