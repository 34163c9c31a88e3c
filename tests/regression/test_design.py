import numpy as np
import pandas as pd
import pytest
from formulaic import model_matrix
from scipy.interpolate import CubicSpline

from fallrisk.errors import InputError
from fallrisk.regression.formulas.design import Design, learn_cases


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "y": random.integers(2, size=200),
            "age": random.uniform(20, 95, 200),
            "sex": random.choice(["F", "M"], 200),
            "kind": random.choice([1, 2, 10], 200),
        }
    )


@pytest.mark.parametrize(
    "terms",
    [
        "age + sex + C(kind)",
        "sex * C(kind) + age:sex + age",
        "sex + sex:age",
        "center(age) + log(kind) + I(age**2 / 100)",
        "scale(age) * sex",
    ],
)
def test_matrices_are_those_of_formulaic_whether_cells_are_typed_or_text(table, terms):
    expected = model_matrix(terms, table)
    for cells in (table, table.astype(str)):
        cases = learn_cases(cells, f"y ~ {terms}")
        assert cases.design.names == list(expected.columns)
        np.testing.assert_allclose(cases.matrix, expected)


def test_a_spline_spans_the_natural_cubic_splines(table):
    cases = learn_cases(table, "y ~ cr(age, df=4)")
    knots = cases.design.codings["cr(age, df=4)"].knots
    spline = CubicSpline(knots, [1, 3, -2, 0, 5], bc_type="natural")
    inside = table["age"].clip(knots[0], knots[-1])
    curve = spline(inside) + spline(inside, 1) * (table["age"] - inside)
    np.testing.assert_allclose(cases.matrix @ np.linalg.lstsq(cases.matrix, curve)[0], curve)


def test_a_band_includes_its_lower_edge():
    table = pd.DataFrame({"y": [0, 1, 0, 1], "age": [64.9, 65, 79.9, 80]})
    cases = learn_cases(table, "y ~ cut(age, [65, 80])")
    assert cases.matrix[:, 1:].tolist() == [[0, 0], [1, 0], [1, 0], [0, 1]]
    assert cases.design.names[1].endswith("[T.65 to <80]")


def test_a_stored_design_codes_a_few_new_rows_as_it_did_among_the_rest(table):
    cases = learn_cases(table, "y ~ cr(age, 3) + poly(log(age), 2):sex + C(kind, ref=10)")
    design = Design.model_validate_json(cases.design.model_dump_json())
    np.testing.assert_array_equal(
        design.encode(table.drop(columns="y")[:2]).matrix, cases.matrix[:2]
    )
    assert [len(columns) for columns in design.terms.values()] == [1, 3, 2, 4]
    assert "C(kind, ref=10)[T.1]" in design.names


def test_blanks_and_unseen_levels_are_counted_once_each(table):
    design = learn_cases(table, "y ~ I(age > 70) + sex").design
    new = pd.DataFrame({"age": ["80", " ", None, "60"], "sex": ["m ", "F", None, "X"]})
    rows = design.encode(new)
    assert rows.matrix.tolist() == [[1, 1, 1]]
    assert rows.notes == [
        "Left out 2 of 4 rows: age is blank.",
        "Left out 1 of 4 rows: sex has a level that the model has not seen.",
    ]


def test_a_stray_full_stop_makes_no_new_category(table):
    typed = table.assign(
        sex=table["sex"].where(table.index % 7 > 0, table["sex"].str.lower() + ".")
    )
    for formula in ("y ~ sex", "y ~ C(sex, ref='M')", "y ~ I(sex == 'M')"):
        clean, found = learn_cases(table, formula), learn_cases(typed, formula)
        assert found.design == clean.design
        np.testing.assert_array_equal(found.matrix, clean.matrix)


def test_a_stray_word_does_not_turn_numbers_into_categories(table):
    table = table.astype(str)
    table.loc[3, "kind"] = "NA"
    with pytest.raises(InputError, match=r"row 3: 'NA' in column 'kind' is not a number.*C\(\)"):
        learn_cases(table, "y ~ kind")
    assert learn_cases(table, "y ~ C(kind)").design.names[-1] == "C(kind)[T.NA]"


@pytest.mark.parametrize("style", ["{},000", "{}%", "${}"])
def test_formatted_numbers_are_not_taken_for_categories(table, style):
    with pytest.raises(InputError, match="Write it like"):
        learn_cases(table.assign(kind=table["kind"].map(style.format)), "y ~ kind")


@pytest.mark.parametrize("words", [("no", "Yes"), ("FALSE", "TRUE"), ("0.0", "1.0"), (False, True)])
def test_outcomes_as_people_write_them(table, words):
    cases = learn_cases(table.assign(y=np.array(words)[table["y"]]), "y ~ age")
    assert cases.events.tolist() == table["y"].tolist()


def test_redundant_columns_are_named_and_left_out(table):
    table = table.assign(months=12 * table["age"], same=0.1, site="A")
    design = learn_cases(table, "y ~ age + months + same + site + sex").design
    assert design.names == ["Intercept", "age", "sex[T.M]"]
    assert design.notes[0].endswith("site, months, same.")


def test_too_many_coefficients_are_refused(table):
    with pytest.raises(InputError, match="over 500 coefficients"):
        learn_cases(table, "y ~ C(age) * C(kind)")
