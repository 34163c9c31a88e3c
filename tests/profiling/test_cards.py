"""Cards against the paper's worked numbers, and the cases that trip such models."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from pytest import approx  # noqa: PT013
from scipy import stats

from fallrisk import profiling
from fallrisk.errors import InputError
from fallrisk.profiling import Benchmark
from fallrisk.profiling.cards.adequacy import interval_of_mean
from fallrisk.profiling.cards.peers import PRIORS, matching, moment_prior
from fallrisk.profiling.cards.wording import card_text
from fallrisk.profiling.indicators.families import BETA, GAMMA, NORMAL

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

FALLS, ULCERS = Benchmark(4.31, 4.61), Benchmark(0.0553, 0.0038)
CARD = ["lower", "upper", "quality_index"]


def table(events, volumes, **columns):
    return pd.DataFrame({"u": range(len(events)), "z": events, "n": volumes} | columns)


def rates(rows, **options):
    return profiling.rate_cards(rows, unit="u", events="z", days="n", **options)


def shares(rows, **options):
    return profiling.proportion_cards(rows, unit="u", events="z", cases="n", **options)


def scores(rows, **options):
    return profiling.mean_cards(rows, unit="u", mean="z", sd="sd", respondents="n", **options)


def with_moments(mean, variance, count=40):
    values = np.tile([-1.0, 1.0], count // 2)
    return mean + values / values.std(ddof=1) * variance**0.5


def parameters(prior):
    return prior.total.item(), prior.size.item()


def test_the_papers_priors():
    assert parameters(matching(GAMMA, *FALLS)) == approx((4.0295, 0.9349), abs=5e-5)
    assert parameters(matching(BETA, *ULCERS)) == approx((0.7050, 12.748), abs=5e-4)
    assert 0.71 * matching(NORMAL, 3.49, 0.4528).size.item() == approx(1.568, abs=5e-4)
    assert rates(table([8], [2310]), prior=FALLS).groups["borrowed"][0] == approx(0.405, abs=5e-4)


def test_the_papers_cards_and_overall_index():
    falls = rates(table([8, 1], [2348, 1481]), prior=FALLS)
    ulcers = shares(table([3, 0], [24, 17]), prior=ULCERS)
    assert falls.units[CARD].to_numpy() == approx(
        np.array([[1.895173, 6.006834, 0.749704], [0.678823, 4.256888, 0.977014]]), abs=1e-6
    )
    assert ulcers.units[CARD].to_numpy() == approx(
        np.array([[0.027067, 0.215108, 0.176187], [0.000162, 0.099608, 0.885216]]), abs=1e-6
    )
    assert list(falls.units["verdict"]) == ["no clear difference", "better"]
    overall = profiling.overall_index(falls, ulcers)["overall_index"]
    assert list(overall) == approx([0.132088, 0.864868], abs=1e-6)
    unit_y = card_text(falls, falls.units.iloc[1].to_dict(), ".2f")
    assert "1 in 1,481 days" in unit_y
    assert "outside that range" in unit_y


def test_the_old_rules_interval():
    assert interval_of_mean(4.31, 4.61, 163) == approx((3.977906, 4.642094))
    assert interval_of_mean(3.49, 0.4528, 97) == approx((3.354380, 3.625620))


def test_moment_priors_with_and_without_the_noise():
    def prior(family, moments, size, corrected):
        totals = with_moments(*moments) * size
        return moment_prior(family, totals, np.full(40, size), corrected=corrected)

    assert parameters(prior(GAMMA, FALLS, 2.31, False)) == approx((4.029523, 0.934924))
    assert parameters(prior(GAMMA, FALLS, 2.31, True)) == approx((6.769224, 1.570586))
    assert prior(BETA, ULCERS, 24.1, True).size.item() == approx(29.677344)
    assert prior(GAMMA, FALLS, 0.5, True) is None


def test_zero_ulcers_is_good_only_from_31_cases():
    verdicts = shares(table([0, 0], [30, 31]), prior=ULCERS).units["verdict"]
    assert list(verdicts) == ["no clear difference", "better"]


def test_the_flat_prior_has_no_answer_without_events():
    cards = rates(table([8, 0], [2348, 900]), prior="flat", target=4.31)
    assert list(cards.units.loc[0, CARD]) == approx([1.470968, 6.142536, 0.790384])
    assert cards.units.loc[1, CARD].isna().all()
    assert "not computable" in card_text(cards, cards.units.iloc[1].to_dict(), ".2f")
    assert shares(table([5, 2], [5, 9]), prior="flat").units["lower"].isna().tolist() == [1, 0]


@pytest.mark.parametrize(
    ("events", "cases", "used"),
    [
        ([1, 5, 9] * 8, [30] * 24, "full"),
        ([1, 5, 9] * 8 + [2], [30] * 25, "moment"),
        ([3] * 25, [30] * 25, "full"),
        ([0] * 24 + [1], [30] * 24 + [1], "full"),
        ([0] * 25, [30] * 25, "hierarchical"),
    ],
)
def test_the_moment_prior_is_used_only_where_it_can_be(events, cases, used):
    cards = shares(table(events, cases), prior="moment")
    assert cards.groups["prior"][0] == used
    assert any("is used" in note for note in cards.notes) == (used != "moment")


def test_mean_scores_by_hand():
    cards = scores(table([3.0, 4.0], [5, 17], sd=[1.0, 0.5]), prior=Benchmark(3.5, 0.25))
    within = (4 * 1 + 16 * 0.25) / 20
    variance = 1 / (17 / within + 4)
    expected = stats.norm(variance * (17 * 4 / within + 14), variance**0.5)
    assert list(cards.units.loc[1, CARD]) == approx([*expected.interval(0.95), expected.sf(3.5)])


def test_the_papers_smoothing_in_the_order_of_time():
    quarters = ["Q3 2025", "Q4 2025", "Q1 2026", "Q2 2026"]
    rows = table([8, 5, 12, 7], [2348, 2200, 2400, 2300], u="X", q=quarters)[::-1]
    units = rates(rows, period="q", prior=FALLS).units[::-1]
    assert list(units["smoothed"]) == approx([3.664271, 3.105920, 3.990064, 3.543078])
    assert units["smoothed_upper"][0] == approx(stats.gamma.ppf(0.975, 17.257381) / 4.870731)
    sooner = rates(rows, period="q", prior=FALLS, halve_from=2).units
    assert sooner["smoothed"][2] == approx((12.029523 / 2 + 5) / (3.282924 / 2 + 2.2))


def test_the_past_fades_through_a_period_without_figures():
    rows = table([8, 5, None, 7], [2348, 2200, 2400, 2300], u="X", q=[8, 9, 10, 11])
    last = rates(rows, period="q", prior=FALLS).units["smoothed"][3]
    assert last == approx((17.029523 / 4 + 7) / (5.482924 / 4 + 2.3))


def test_periods_of_unknown_order_are_noted():
    cards = rates(table([1, 2], [900, 900], u="X", q=["May", "June"]), period="q")
    assert "the table's order: May, June" in cards.notes[0]


def test_no_falls_and_no_days():
    units = rates(table([0, 0, 4, 9, 2], [900, 0, 1200, 1500, 800])).units
    assert 0 < units["lower"][0] < units["estimate"][0] < units["upper"][0] < 10
    assert (units["verdict"][1], units["reason"][1]) == ("not assessable", "it has 0 days")


def test_identical_units_are_not_ranked():
    cards = rates(table([3] * 6, [1000] * 6))
    assert "No between-unit variation was detected" in cards.notes[0]
    assert set(cards.units["verdict"]) == {"no clear difference"}


@pytest.mark.parametrize("events", [[0, 0, 0], [4]])
def test_nothing_to_compare_with(events):
    units = rates(table(events, [900] * len(events))).units
    assert set(units["verdict"]) == {"not compared"}
    assert np.isfinite(units["upper"]).all()


def test_dic_where_units_have_no_events_or_nothing_else():
    fits = profiling.compare_priors(shares(table([0, 9], [9, 9]))).set_index("prior")
    assert np.isfinite(fits["dic"][["hierarchical", "full"]]).all()
    assert fits["not_computable"]["flat"] == 2


def test_one_tiny_unit_does_not_make_everyone_good():
    rows = table([8, 9, 7, 10, 6] * 6 + [1], [2000] * 30 + [5])
    assert set(rates(rows).units["verdict"]) == {"no clear difference"}
    papers = rates(rows, prior="full").units
    assert papers["benchmark"][0] == approx(papers["observed"].mean())
    assert (papers["verdict"] == "better").sum() >= 30


def test_the_default_is_free_of_scale():
    rows = table([0, 3, 12, 5, 7], [9, 20, 25, 30, 11], sd=2.0)
    small, large = rates(rows).units, rates(rows.assign(n=rows["n"] * 1e6)).units
    assert large[CARD].to_numpy() * [1e6, 1e6, 1] == approx(small[CARD].to_numpy(), rel=1e-6)
    small, large = scores(rows).units, scores(rows.assign(z=rows["z"] * 1e4 - 7, sd=2e4)).units
    assert (large["upper"] + 7).to_numpy() / 1e4 == approx(small["upper"].to_numpy(), rel=1e-6)


def test_groups_and_indicators_are_modelled_apart():
    rows = table([1, 9, 4, 30, 2, 7], [900] * 6, g=list("aaabbb"))
    both = pd.concat([rows.assign(i="x"), rows.assign(i="y", z=[2, 2, 8, 1, None, 3])])
    cards = rates(both, group="g", indicator="i")
    assert list(cards.units["upper"][3:6]) == approx(list(rates(rows[3:]).units["upper"]))
    overall, quality = profiling.overall_index(cards), cards.units["quality_index"]
    assert overall["overall_index"][0] == approx(quality[0] * quality[6])
    assert list(overall["overall_index"].isna()) == [0, 0, 0, 0, 1, 0]


def test_a_total_is_known_by_its_size_and_a_unit_in_any_letter_case():
    cards = rates(table([1, 2, 3, 5], [300, 400, 500, 900], u=["Ash", "Total", "ash", "Elm"]))
    assert cards.units[["unit", "events"]].to_numpy().tolist() == [
        ["Ash", 4],
        ["Total", 2],
        ["Elm", 5],
    ]
    assert "taken as one unit: Ash." in cards.notes[0]
    assert "Total is taken as a unit" in cards.notes[1]


def test_repeated_rows_are_added_and_totals_left_out():
    cards = rates(table([1, 2, None, 5, 8], [300, 400, 500, 900, 2100], u=[*"AAAB", "Total"]))
    assert cards.units[["events", "days"]].to_numpy().tolist() == [[3, 700], [5, 900]]
    assert "Left out 1 of 5 rows: a total" in cards.notes[0]
    assert "empty cell are left out (1)" in cards.notes[1]


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (table([1, -1], [9, 9]), {}, "row 1: the cell in 'z' is negative"),
        (table([1, 0.5], [9, 9]), {}, "not a whole number"),
        (table([1, 10], [9, 9]), {}, "more than the cases"),
        (table([1, 1], [9, np.inf]), {}, "is over"),
        (table([1, 1], [9, 9], u=["A", " "]), {}, "Give each row its unit"),
        (table([0], [0]), {}, "no row has figures"),
        (table([], []), {}, "no row has figures"),
        (table([1], [9]), {"group": "ward"}, "no column 'ward'"),
        (table([1], [9]), {"group": "u"}, "two purposes"),
        (table([1], [9]), {"target": 15}, "between 0 and 1"),
        (table([1], [9]), {"prior": Benchmark(5.5, 38)}, "No prior has mean 5.5"),
        (table([1], [9]), {"prior": "moments"}, "Did you mean 'moment'"),
    ],
)
def test_bad_input(rows, options, message):
    with pytest.raises(InputError, match=message):
        shares(rows, **options)


UNITS = st.lists(
    st.tuples(st.floats(0, 1), st.floats(0, 6).map(lambda power: int(10**power))),
    min_size=1,
    max_size=30,
)


@given(UNITS, st.sampled_from([rates, shares]), st.sampled_from(PRIORS[:-1]))
def test_any_counts_give_an_interval(units, make, prior):
    share, cases = np.array(units).T
    found = make(table(np.round(share * cases), cases), prior=prior).units
    assert np.isfinite(found[["estimate", "lower", "upper"]]).all(axis=None)
    assert (found["lower"] >= 0).all()
    assert (found["lower"] <= found["upper"]).all()
    assert found["quality_index"].dropna().between(0, 1).all()
