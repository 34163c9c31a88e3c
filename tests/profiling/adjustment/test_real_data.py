"""The findings that docs/adjustment.md reports."""

import pandas as pd
import pytest

from fallrisk.profiling import Eligibility, adjust, validate_adjustment
from fallrisk.tables.reading import read_table

STROKE = "ID14 ~ cr(AGE, df=3) + SEX + RCONSC + STYPE + RSBP + RVISINF"


@pytest.fixture(scope="module")
def ist(shared):
    return read_table(shared / "data/ist/IST.csv.gz")


def flagged(result, method):
    return result.units[f"{method}_flag"].isin(["low", "high"]).sum()


def test_stroke_hospitals_differ_largely_by_country(ist):
    result = adjust(ist, STROKE, unit="HOSPNUM")
    assert result.units[["cases", "observed"]].sum().tolist() == [19_435, 1_781]
    assert round(result.fit.sd, 2) == 0.35
    methods = ("shrunken_oe", "oe", "fixed_effect", "normal")
    assert [flagged(result, method) for method in methods] == [5, 11, 29, 36]
    by_country = adjust(ist, f"{STROKE} + COUNTRY", unit="HOSPNUM")
    assert (round(by_country.fit.sd, 2), flagged(by_country, "shrunken_oe")) == (0.20, 0)
    assert by_country.unit_level_terms == ["COUNTRY"]


@pytest.mark.parametrize(
    ("earlier", "later", "fewest", "hospitals", "errors"),
    [
        ("93", "95", 25, 23, [5.09, 4.14, 3.97]),
        ("94", "96", 25, 11, [7.19, 5.90, 5.59]),
        ("9[1-4]", "9[56]", 25, 72, [4.44, 3.88, 3.95]),
        ("9[1-4]", "9[56]", 0, 299, [9.11, 7.30, 7.39]),
    ],
)
def test_the_multilevel_model_beats_the_standard_one_but_not_case_mix_alone(
    ist, earlier, later, fewest, hospitals, errors
):
    periods = (ist[ist["RDATE"].str.contains(f"{years}$")] for years in (earlier, later))
    result = validate_adjustment(*periods, STROKE, unit="HOSPNUM", eligibility=Eligibility(fewest))
    standard, multilevel, case_mix = result.measures[:3].itertuples()
    assert standard.count == hospitals
    assert (100 * result.measures["mae"][:3]).round(2).tolist() == errors
    assert multilevel.rmse < standard.rmse
    assert multilevel.coverage > standard.coverage
    assert min(case_mix.mae_p, case_mix.rmse_p) > 0.05
    assert not result.stability["both"].any()


def test_ten_intensive_care_stays_a_hospital_tell_no_hospital_apart(shared):
    stays, apache = (
        pd.read_csv(shared / f"data/eicu/{name}.csv.gz")
        for name in ("patient", "apachePatientResult")
    )
    apache = apache.rename(columns={"predictedhospitalmortality": "p"})
    stays = stays.merge(apache.query("apacheversion == 'IVa' and p > 0"))
    first = stays.sort_values("unitvisitnumber").drop_duplicates("patienthealthsystemstayid")
    formula = "I(actualhospitalmortality == 'EXPIRED') ~ log(p / (1 - p))"
    result = adjust(first, formula, unit="hospitalid")
    assert result.units[["cases", "observed"]].sum().tolist() == [1_683, 139]
    figures = result.fit.sd, result.fit.p_no_variation, result.fit.coefficients[1]
    assert [round(figure, 2) for figure in figures] == [0.23, 0.38, 1.00]
    assert [flagged(result, method) for method in ("shrunken_oe", "oe", "normal")] == [0, 0, 10]
