"""Whatever stands in the place of a true discharge, a stay's days end with its records."""

import pandas as pd
import pytest

from fallrisk.clocks import NEVER
from fallrisk.etl import load_site
from fallrisk.etl.records import read_records
from fallrisk.etl.rows import Scope

DAYS = pd.date_range("2015-03-01", periods=100).strftime("%Y-%m-%d")


def ward(discharged, late_days=()):
    """A stay of three windows begins on each of 60 days. The first 6 have this discharge."""
    stays, notes = ["stay,patient,admitted,discharged"], ["stay,code,value,time"]
    for n in range(60):
        end = discharged if n < 6 else f"{DAYS[n + 2]} 12:00"
        stays.append(f"s{n},p{n},{DAYS[n]} 06:00,{end}")
        days = [*range(n, n + 3), *(late_days if n < 6 else ())]
        notes += [f"s{n},WC,,{DAYS[day]} 10:00" for day in days]
    return {"stays": "\n".join(stays), "notes": "\n".join(notes)}


@pytest.mark.parametrize("late_days", [(), (52,)])
@pytest.mark.parametrize("discharged", ["", "2015-04-30 23:59", "2015-12-31 12:00", "2099-12-31"])
def test_no_day_is_added(build, discharged, late_days):
    built = build(**ward(discharged, late_days))
    assert len(built.table) == 180
    assert "Export their discharges: 6." in built.notes


def test_a_mistyped_year_does_not_move_the_end_of_the_records(site_file):
    records = read_records(load_site(site_file(**ward("2016-03-03 12:00"))))
    assert records.last_movement == pd.Timestamp("2015-05-01 12:00+09:00").timestamp()


def test_a_charted_stay_may_outlast_all_the_others(build):
    built = build(**ward(f"{DAYS[99]} 12:00", range(8, 100)))
    assert (built.table["stay"] == "s0").sum() == 100
    assert built.windows.excluded.empty


def test_a_discharge_is_believed_where_little_is_charted(build):
    files = ward("2015-04-30 23:59") | {"notes": "stay,code,value,time\n"}
    assert build(**files).windows.excluded.empty


def test_a_placeholder_leaves_the_stay_open_for_scoring(site_file):
    stays = read_records(
        load_site(site_file(**ward("2099-12-31"))), Scope(skip_bad_rows=True)
    ).stays
    assert (len(stays), (stays.discharged == NEVER).sum()) == (60, 6)
