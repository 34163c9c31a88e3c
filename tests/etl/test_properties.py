"""Windows of random hospitals, built through real site files."""

from datetime import timedelta

import pandas as pd
import pytest
from hypothesis import Phase, assume, given, settings, strategies as st

from fallrisk.etl import build_windows
from tests.etl.hospitals import SIZES, Maker, built, by_window, write_site
from tests.etl.naive import REPORTS, SOURCES, Naive, span

OUTCOMES = {"end", "fall", "falls", "injury"}


def examples(count):
    """Each example is a whole hospital drawn from one seed, so there is nothing to shrink."""
    few = settings(max_examples=count, phases=[Phase.generate])
    return lambda test: few(given(random=st.randoms(use_true_random=True))(test))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("site")


@examples(40)
def test_windows_equal_the_naive_version_and_every_row_is_counted(folder, random):
    hospital = Maker(random).hospital()
    windows = built(hospital, folder)
    found, naive = by_window(windows.table), Naive(hospital)
    inside, outside = naive.windows()
    assert (set(found), set(by_window(windows.excluded))) == (set(inside), outside)
    for key, expected in inside.items():
        assert {column: found[key][column] for column in expected} == expected, key

    assert windows.account.groupby(["kind", "source"])["rows"].sum().to_dict() == {
        ("stays", "stays"): len(hospital["stays"]),
        ("transfers", "transfers"): len(hospital["transfers"]),
        ("records", "stays"): len(naive.stays),
        **{("records", name): len(hospital[name]) for name in SOURCES},
        **{("fall reports", name): len(hospital[name]) for name in REPORTS},
        ("falls", "all reports"): sum(len(naive.falls(stay)) for stay in naive.stays.values()),
        ("windows", "schedule"): len(inside) + len(outside),
    }
    used = windows.account.query("fate == 'used'").groupby("kind")["rows"].sum()
    assert used["stays"] == len({stay for stay, _ in inside})
    assert used["windows"] == len(inside)
    assert used["falls"] == sum(window["falls"] for window in inside.values())


@examples(20)
def test_published_windows_equal_the_naive_version_and_change_no_others(folder, random):
    site = write_site(hospital := Maker(random).hospital(), folder)
    windows, plain = build_windows(site, published=True), build_windows(site)
    found, expected = by_window(windows.published), Naive(hospital).published()
    assert list(found) == sorted(expected)
    for key, row in expected.items():
        assert {column: found[key][column] for column in row} == row, key
    assert windows.published.dtypes.equals(windows.table.dtypes)
    assert plain.published is None
    pd.testing.assert_frame_equal(windows.table, plain.table)
    pd.testing.assert_frame_equal(windows.account, plain.account)


def with_another_future(hospital, maker, t):
    """The same hospital as far as anyone knew at t."""

    def is_later(*cells):
        return any(cell and span(cell, maker.zone).end > t for cell in cells)

    def is_unknown(table, row):
        if table != "coded":
            return is_later(row["time"], row["recorded"])
        milestone = "admitted" if hospital["known_at"] == "admission" else "discharged"
        cells = [stay[milestone] for stay in hospital["stays"] if stay["stay"] == row["stay"]]
        return is_later(*cells) or not any(cells)

    def changed(row):
        row = dict(row)
        for roles in (["retracted"], ["discharged"], ["stop", "stop_recorded"]):
            if roles[0] in row and (not row[roles[0]] or is_later(*map(row.get, roles))):
                cells = [maker.time(0, 5) for _ in roles]
                row |= dict(zip(roles, cells if is_later(*cells) else [None, None], strict=False))
        return row

    other = hospital | {"stays": [changed(stay) for stay in hospital["stays"]]}
    for table, size in SIZES.items():
        past = [changed(row) for row in hospital[table] if not is_unknown(table, row)]
        drawn = [row for _ in range(size) for row in maker.rows(table)]
        other[table] = past + [row for row in drawn if is_unknown(table, row)]
    return other


@examples(15)
def test_nothing_unknown_at_a_prediction_time_changes_its_inputs(folder, random):
    def inputs(hospital):
        return {
            key: {column: row[column] for column in row.keys() - OUTCOMES}
            for key, row in by_window(built(hospital, folder).table).items()
            if key[1] <= t
        }

    # Whether midnights are dates is judged from a whole column, past and future.
    maker = Maker(random, midnights=False)
    hospital = maker.hospital()
    assume(times := sorted(time for _, time in Naive(hospital).windows()[0]))
    t = random.choice(times)
    assert inputs(with_another_future(hospital, maker, t)) == inputs(hospital)


@examples(8)
def test_the_order_of_rows_never_matters(folder, random):
    hospital = Maker(random).hospital()
    shuffled = hospital | {
        name: random.sample(hospital[name], len(hospital[name])) for name in ("stays", *SIZES)
    }
    first, second = built(hospital, folder), built(shuffled, folder)
    for part in ("table", "excluded", "account", "unmapped"):
        pd.testing.assert_frame_equal(getattr(first, part), getattr(second, part))
    assert first.notes == second.notes


@examples(8)
def test_one_prediction_time_alone_gives_its_rows_of_the_full_build(folder, random):
    site = write_site(Maker(random).hospital(), folder)
    full = by_window(build_windows(site).table)
    assume(full)
    # A fall soon after the next prediction time is the one most easily counted twice.
    contested = [key for key, row in full.items() if row["fall"] == "yes" and not row["falls"]]
    for _, t in (random.choice(list(full)), random.choice(contested or list(full))):
        alone = by_window(build_windows(site, (int(t.timestamp()),) * 2).table)
        assert alone == {key: row for key, row in full.items() if key[1] == t}


@examples(5)
def test_windows_as_long_as_their_stride_neither_overlap_nor_leave_gaps(folder, random):
    hospital = Maker(random).hospital() | {"cohort_wards": None}
    stride = timedelta(hours=random.choice([1, 8, 24]))
    hospital["schedule"] |= {"stride": stride, "length": stride, "after_admission": None}
    table = built(hospital, folder).table
    following = table.groupby("stay")["time"].shift(-1)
    assert (table["end"] > table["time"]).all()
    assert (table["end"] == following)[following.notna()].all()
