"""Patient-days and falls: whose they are, and when."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from fallrisk.errors import InputError
from fallrisk.etl import load_site
from fallrisk.etl.records.site_records import read_records
from fallrisk.profiling.wards.counts import site_spans
from fallrisk.profiling.wards.spans import spans_of
from tests.profiling.wards.simulation import write_site

HOUR = pd.Timedelta(hours=1)
STAY = ["stay", "patient", "ward", "admitted", "discharged"]


def spans(folder, settings, **tables):
    return spans_of(read_records(load_site(write_site(folder, settings, **tables))))


def sums(table, column):
    totals = table.groupby(["ward", "quarter"], observed=True)[column].sum()
    return totals[totals > 0].to_dict()


@settings(max_examples=10)
@given(st.integers(0, 10_000), st.sampled_from(["Europe/London", "America/New_York", "Asia/Seoul"]))
def test_days_and_falls_agree_with_a_count_hour_by_hour(tmp_path_factory, seed, zone):
    """The stays cross a change of the clocks, a quarter's edge and both ends of the reports."""
    random, opens = np.random.default_rng(seed), pd.Timestamp("2015-03-01", tz=zone)
    first, after = pd.Timestamp("2015-03-05", tz=zone), pd.Timestamp("2015-04-11", tz=zone)
    stays = [("last", "last", "A", after + 900 * HOUR, None, 50)]
    transfers, falls, hours, fallen, injured = [], [], Counter(), Counter(), Counter()
    for stay in range(40):
        time = admitted = opens + int(random.integers(1000)) * HOUR
        ward = first_ward = random.choice(list("ABCD"))
        is_open, age = random.random() < 0.1, random.choice([10, 50, 50, 50])
        for _ in range(1100 if is_open else int(random.exponential(100))):
            key = ward, f"{time.year}-Q{time.quarter}"
            counts = first <= time < after and ward in "AB" and age >= 18
            hours[key] += int(counts)
            if random.random() < 0.03:
                injury = random.choice(["none", "minor", "death", ""])
                falls.append((stay, time + HOUR / 2, injury))
                fallen[key] += int(counts)
                injured[key] += int(counts and injury in ("minor", "death"))
            time += HOUR
            if random.random() < 0.03:
                ward = random.choice(list("ABCD"))
                transfers.append((stay, time, time + 30 * HOUR, ward))
        stays.append((stay, stay, first_ward, admitted, None if is_open else time, age))
    found = spans(
        tmp_path_factory.mktemp("site"),
        {
            "time_zone": zone,
            "period": {"from": "2015-03-05"},
            "complete": {"until": "2015-04-10", "wards": ["A", "B", "C"]},
            "cohort": {"wards": ["A", "B", "D"]},
        },
        stays=pd.DataFrame(stays, columns=[*STAY, "age"]),
        transfers=pd.DataFrame(transfers, columns=["stay", "time", "recorded", "ward"]),
        falls=pd.DataFrame(falls, columns=["stay", "time", "injury"]),
    )
    assert sums(found.table, "days") == pytest.approx({k: n / 24 for k, n in (+hours).items()})
    assert sums(found.table, "falls") == +fallen
    assert sums(found.table, "injurious_falls") == +injured
    assert found.account["falls"].sum() == len(falls)


@pytest.mark.parametrize(
    ("time", "ward", "quarter"),
    [
        ("2015-03-30 09:00", "A", "2015-Q1"),  # on admission
        ("2015-03-31 06:00", "A", "2015-Q1"),  # at the transfer
        ("2015-03-31", "B", "2015-Q1"),  # B had 18 hours of that day
        ("2015-04-01 00:00", "B", "2015-Q2"),
        ("2015-04-02", "B", "2015-Q2"),  # B had 7 hours of that day, and C had 3
        ("2015-04-02 10:00", "C", "2015-Q2"),  # at discharge
    ],
)
def test_a_fall_on_an_edge_or_with_only_a_date(tmp_path, time, ward, quarter):
    stays = [(n, n, "A", "2015-03-30 09:00", "2015-04-02 10:00") for n in (1, 2)]
    moves = {"stay": 1, "time": ["2015-03-31 06:00", "2015-04-02 07:00"], "ward": ["B", "C"]}
    falls = pd.DataFrame({"stay": [1, 2], "time": [time, "2015-03-30 11:11"]})
    tables = {"stays": pd.DataFrame(stays, columns=STAY), "transfers": pd.DataFrame(moves)}
    table = spans(tmp_path, {}, falls=falls, **tables).table
    assert sums(table[table["stay"] == 0], "falls") == {(ward, quarter): 1}


def test_stays_with_only_dates_count_midnights_and_keep_the_first_days_fall(tmp_path):
    stays = [
        (1, 1, "A", "2015-02-01", "2015-02-04"),
        (2, 2, "A", "2015-02-01", "2015-02-01"),
        (3, 3, None, "2015-02-01", "2015-02-03"),
    ]
    falls = pd.DataFrame({"stay": [1, 2, 3], "time": "2015-02-01 15:00"})
    found = spans(tmp_path, {}, stays=pd.DataFrame(stays, columns=STAY), falls=falls)
    assert found.account.to_numpy().tolist() == [
        ["used", 3, 1],
        ["the ward is not known", 2, 1],
        ["the stay has no hours", 0, 1],
    ]
    assert found.quarters.to_dict() == {"2015-Q1": 3 / 90}


def test_a_day_after_a_transfer_is_a_phase_of_its_own(tmp_path):
    stays = pd.DataFrame([(1, 1, "A", "2015-02-01 09:00", "2015-02-11 15:00")], columns=STAY)
    times = ["2015-02-02 21:00", "2015-02-06 10:00"]
    moves = pd.DataFrame({"stay": 1, "time": times, "ward": "B"})  # the second is a change of bed
    site = write_site(tmp_path, stays=stays, transfers=moves, falls=moves[["stay", "time"]])
    table = site_spans(read_records(load_site(site))).spans
    assert table.groupby("phase")["days"].sum().tolist() == pytest.approx([1, 1, 4, 3.25, 1])


def test_an_open_stay_ends_with_the_records(tmp_path):
    stays = [(1, 1, "A", "2015-02-01 09:00", None), (2, 2, "B", "2015-02-11 09:00", None)]
    falls = pd.DataFrame({"stay": [1], "time": "2015-02-01 15:00"})
    found = spans(tmp_path, {}, stays=pd.DataFrame(stays, columns=STAY), falls=falls)
    assert sums(found.table, "days") == {("A", "2015-Q1"): 10}


@pytest.mark.parametrize(
    ("ward", "year", "message"),
    [(None, 2015, "the ward is not known"), ("A", 2017, "no stay is inside")],
)
def test_records_without_a_patient_day_are_refused(tmp_path, ward, year, message):
    stays = [(1, 1, ward, f"{year}-02-01 09:00", f"{year}-02-03 09:00")]
    falls = pd.DataFrame({"stay": [1], "time": f"{year}-02-01 15:00"})
    with pytest.raises(InputError, match=message):
        spans(tmp_path, {}, stays=pd.DataFrame(stays, columns=STAY), falls=falls)
