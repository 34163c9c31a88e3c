from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

from fallrisk.clocks import DAY, NEVER, localised
from fallrisk.errors import InputError
from fallrisk.tables.times import as_times
from tests.etl.naive import instant

EPOCH = datetime(1970, 1, 1)
DATES = ["%Y-%m-%d", "%Y/%m/%d", "%Y. %m. %d.", "%Y년 %m월 %d일", "%Y%m%d", "%d-%b-%Y", "%B %d, %Y"]
ORDERED = {"%d/%m/%Y": "day-first", "%d-%m-%Y": "day-first", "%m/%d/%Y": "month-first"}
CLOCKS = ["", " %H:%M:%S", "T%H:%M:%SZ", " %I:%M:%S %p", " %H:%M:%S.000+00", " %H:%M:%S UTC"]


def read(*cells, order=None, zone="UTC"):
    return as_times(pd.Series(cells, name="when"), zone, order)


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()


@pytest.mark.parametrize("spelling", [*DATES, *ORDERED])
@given(st.lists(st.integers(0, 2**31), min_size=1, max_size=5), st.sampled_from(CLOCKS))
def test_times_are_read_back_from_any_spelling(spelling, seconds, clock):
    cells = [(EPOCH + timedelta(seconds=n)).strftime(spelling + clock) for n in seconds]
    times = read(*cells, None, order=ORDERED.get(spelling))
    assert list(times.start) == [*(n if clock else n - n % DAY for n in seconds), NEVER]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("2015-03-31 오후 3:05", "2015-03-31 15:05"),
        ("2015-03-31 오전 12:05", "2015-03-31 00:05"),
        ("20150331150500", "2015-03-31 15:05"),
        (201503311505, "2015-03-31 15:05"),
        ("2015-03-31 15:05-0330", "2015-03-31 18:35"),
        ("2015-03-31 15:04:59.0000001", "2015-03-31 15:05"),
        (" Tue, 31 Mar 2015 15:05 ", "2015-03-31 15:05"),
    ],
)
def test_other_spellings(cell, expected):
    times = read(cell)
    assert times.start[0] == times.end[0] == utc(expected)


@pytest.mark.parametrize(
    "cell",
    [
        *("31/03/15", "2015-02-30", "2015-03", "42094.3", "07:00", "NULL", "1427785200"),
        *("2015-03-31 25:00", "2015-03-31 13:00 PM", "2015-03-31 07:00 KST", "2015-03-31+09:00"),
    ],
)
def test_what_is_no_time_is_refused_by_row(cell):
    with pytest.raises(InputError, match=r"row 1: .* in 'when' is not a time"):
        read("2015-03-31 07:00", cell)


@pytest.mark.parametrize("cell", ["", " ", "9999-12-31 23:59:59", "1900-01-01", "0001-01-01"])
def test_placeholders_are_empty(cell):
    assert list(read("2015-03-31 07:00", cell).end) == [utc("2015-03-31 07:00"), NEVER]


def test_some_dates_settle_the_order_of_their_column():
    assert read("04/03/2015", "30/03/2015", "31/03/2015").start[0] == utc("2015-03-04")
    assert read("04/03/2015", "03/30/2015", "03/31/2015").start[0] == utc("2015-04-03")


@pytest.mark.parametrize(
    ("cells", "order", "message"),
    [
        (["03/03/2015", "04/03/2015"], None, "row 1: .*day or its month first"),
        (["04/03/2015", "31/03/2015"], None, "row 0: .*too few other dates"),
        (["04/03/2015"] * 100 + ["03/31/2015"] * 3, None, "too few other dates"),
        (["31/03/2015", "03/31/2015"], None, "is not a time"),
        (["03/31/2015"], "day-first", "is not a time"),
        (["31/03/2015", "2015-04-03", None], "day-first", "row 1: .*may have swapped"),
    ],
)
def test_the_order_is_never_guessed(cells, order, message):
    with pytest.raises(InputError, match=message):
        read(*cells, order=order)


SCATTERED = [f"{n // 60:02}:{n % 60:02}" for n in range(1, 1440, 7)]


@pytest.mark.parametrize(
    ("midnights", "others", "are_dates"),
    [
        (1, [], True),
        (7, SCATTERED[:3], True),
        (500, SCATTERED, True),
        (10, SCATTERED, True),
        (1, SCATTERED[:3], False),
        (2, SCATTERED, False),
        (50, ["06:00", "12:00", "18:00"] * 45, False),
        (500, ["12:00"] * 480, False),
    ],
)
def test_midnights_beyond_chance_are_dates(midnights, others, are_dates):
    times = read(*(f"2015-03-31 {clock}" for clock in ["00:00"] * midnights + others))
    assert list(times.end - times.start) == [DAY * are_dates] * midnights + [0] * len(others)


def test_a_date_lasts_as_long_as_its_day():
    times = read("2018-11-04", "2018-03-11", "2018-03-11 12:00", zone="America/Edmonton")
    assert list((times.end - times.start) / 3600) == [25, 23, 0]


@pytest.mark.parametrize(
    ("zone", "day", "unclear"),
    [
        ("America/Edmonton", "2018-11-04", 6),
        ("America/Edmonton", "2018-03-11", 6),
        ("Europe/Dublin", "2018-10-28", 6),
        ("Australia/Lord_Howe", "2018-10-07", 3),
        ("Australia/Lord_Howe", "2018-04-01", 3),
        ("Pacific/Chatham", "2018-09-30", 6),
        ("America/Sao_Paulo", "2018-11-04", 6),
    ],
)
def test_changes_of_the_clocks_agree_with_zoneinfo(zone, day, unclear):
    clock = int(utc(day)) + np.arange(0, DAY, 600)
    instants, changed = localised(clock, zone)
    local = [EPOCH + timedelta(seconds=int(n)) for n in clock]
    assert list(instants) == [instant(one, zone).timestamp() for one in local]
    assert changed.sum() == unclear
