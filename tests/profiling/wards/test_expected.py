"""Expected falls, against wards whose true hazard is known."""

import numpy as np
import pandas as pd
import pytest

from fallrisk.errors import InputError
from fallrisk.etl import load_site
from fallrisk.etl.records.site_records import read_records
from fallrisk.profiling.wards.counts import site_spans
from fallrisk.profiling.wards.expected import expected_falls
from fallrisk.workflows.profiling import ward_counts
from tests.profiling.wards.simulation import WARDS, Ward, compared, simulate


@pytest.fixture(scope="module")
def ratios(tmp_path_factory):
    """Each ward has hundreds of falls, so that chance is small beside any bias."""
    wards = {name: ward for name, ward in WARDS.items() if ward.charts_normal}
    return compared(tmp_path_factory.mktemp("wards"), wards, days=10_000, hazard=0.015, seed=0)


def test_a_high_turnover_ward_of_average_quality_gets_a_ratio_near_one(ratios):
    ward = ratios.loc["high turnover"]
    assert ward["found"] == pytest.approx(1, abs=0.15)
    assert ward["without chance"] == pytest.approx(ward["true"], rel=0.07)
    assert ward["crude"] > 1.2 * ward["true"]


def test_neither_case_mix_nor_charting_nor_precautions_move_the_ratio_far(ratios):
    assert (ratios["without chance"] / ratios["true"]).between(0.88, 1.12).all()
    assert ratios["crude"].max() > 4 * ratios["crude"].min()


def test_a_ward_that_is_truly_worse_stands_out(ratios):
    assert ratios["found"].idxmax() == "worse"
    assert ratios.at["worse", "found"] == pytest.approx(ratios.at["worse", "true"], rel=0.15)


def small(folder, ward=None, settings=None, seed=0):
    simulate(folder, {"North": ward or Ward(), "South": ward or Ward()}, 3000, 0.02, seed, settings)
    return folder


def rewrite(path, change):
    change(pd.read_csv(path)).to_csv(path, index=False)


def test_what_a_ward_does_or_charts_after_a_fall_is_not_case_mix(tmp_path):
    before = ward_counts(site := small(tmp_path)).table
    own = ["ALARM", "SEDATIVE", "FELL"]
    rewrite(site / "notes.csv", lambda notes: notes[~notes["code"].isin(own)])
    pd.testing.assert_frame_equal(ward_counts(site).table, before)


def test_a_patients_own_falls_do_not_change_their_expected_falls(tmp_path):
    site = site_spans(read_records(load_site(small(tmp_path))))
    spans, graph = site.spans, site.graph.part({"age", "confusion", "fall"})
    own = spans["patient"] == spans.loc[spans["falls"].idxmax(), "patient"]
    before, after = (
        expected_falls(spans.assign(falls=spans["falls"] + extra * own), site.states, graph)
        for extra in (0, 300 // own.sum())
    )
    assert after[~own].sum() > 1.5 * before[~own].sum()
    assert after[own].sum() == pytest.approx(before[own].sum())


def test_sites_share_one_standard_and_keep_their_wards_apart(tmp_path):
    """The second is twice as dangerous, has frailer patients, and leaves a concept out."""
    worse = small(tmp_path / "b", Ward(harm=2, frail=0.4), {"leave_out": ["fall_history"]}, seed=1)
    counts = ward_counts([small(tmp_path / "a"), worse])
    assert counts.table.groupby(["site", "ward"]).ngroups == 4
    sums = counts.table.groupby("site")[["falls", "expected_falls"]].sum()
    a, b = sums["falls"] / sums["expected_falls"]
    assert b / a == pytest.approx(2, rel=0.2)
    assert sums["expected_falls"].sum() == pytest.approx(sums["falls"].sum(), rel=0.02)
    assert counts.notes[0].endswith("Age; Confusion.")


def test_a_site_with_no_case_mix_is_adjusted_for_the_day_of_the_stay(tmp_path):
    site = small(tmp_path, settings={"leave_out": ["age", "confusion", "fall_history"]})
    counts = ward_counts(site)
    assert counts.notes[0].endswith("Day of the stay; Transfers.")
    assert counts.table["expected_falls"].sum() == pytest.approx(counts.table["falls"].sum(), 0.02)


def test_a_ward_that_records_no_injuries_does_not_seem_the_safest(tmp_path):
    site = small(tmp_path)

    def blanked(falls):
        is_north = falls["stay"].str.startswith("North")
        return falls.assign(injury=falls["injury"].mask(is_north & (np.arange(len(falls)) % 5 > 0)))

    rewrite(site / "falls.csv", blanked)
    counts = ward_counts(site)
    blank = counts.table.set_index("ward")["injurious_falls_per_1000_days"].isna()
    assert blank["North"].all()
    assert not blank["South"].any()
    assert any("left blank for North" in note for note in counts.notes)


def test_a_site_where_nobody_stays_a_day_has_expected_falls(tmp_path):
    simulate(tmp_path, {"Day unit": Ward(hours=2)}, 300, 0.05, seed=0)
    table = ward_counts(tmp_path).table
    assert table["expected_falls"].sum() == pytest.approx(table["falls"].sum(), rel=0.05)


def test_charting_only_the_abnormal_does_not_flatter_a_ward(tmp_path):
    wards = {"North": Ward(charts_normal=False), "South": Ward(), "West": Ward()}
    ratios = compared(tmp_path, wards, days=10_000, hazard=0.015, seed=0)
    assert ratios.at["North", "without chance"] == pytest.approx(1, abs=0.07)


def test_blanks_are_normal_only_where_nothing_normal_is_charted_and_much_is_blank(tmp_path):
    wards = {"North": Ward(charts_normal=False), "South": Ward(), "Dementia": Ward(frail=1)}
    simulate(tmp_path, wards | {"West": Ward(charting=0.05)}, 3000, 0.02, seed=0)
    notes = " ".join(ward_counts(tmp_path).notes)
    assert "only when abnormal on North, so a blank" in notes
    assert "much less of the case mix is charted on West." in notes


def test_too_few_falls_and_a_site_given_twice_are_refused(tmp_path):
    site = small(tmp_path)
    with pytest.raises(InputError, match="each once"):
        ward_counts([site, site])
    rewrite(site / "falls.csv", lambda falls: falls.head(3))
    with pytest.raises(InputError, match="at least 5 patients who fell"):
        ward_counts(site)
