from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from fallrisk.errors import InputError
from fallrisk.regression.formulas.design import Design, learn_cases
from fallrisk.regression.formulas.formula import parse_formula

TABLE = pd.DataFrame({"y": [0, 1, 0, 1, 1, 0], "a": [1, 2, 3, 4, 5, 7], "b": list("uvuvuv")})


def test_terms_expand_and_survive_being_written_out():
    formula = parse_formula("y ~ (a + `b c`)^2 + log(d.e) - a")
    assert formula.terms == (("`b c`",), ("log(d.e)",), ("a", "`b c`"))
    assert formula.columns == ["y", "b c", "d.e", "a"]
    assert parse_formula(str(formula)) == formula


@pytest.mark.parametrize(
    "code",
    [
        "open('made', 'w')",
        "{open('made', 'w')}",
        "I(__import__('pathlib').Path('made').touch())",
        "log(open('made', 'w'))",
        "C(b, ref=open('made', 'w'))",
        "cut(a, [open('made', 'w')])",
        "a.to_csv('made')",
        "I([open('made', 'w') for _ in a])",
    ],
)
def test_python_is_never_run(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for formula in (f"y ~ {code}", f"{code} ~ a"):
        with pytest.raises(InputError):
            learn_cases(TABLE, formula)
    stored = learn_cases(TABLE, "y ~ a").design.model_dump()
    stored["formula"]["terms"], stored["codings"] = [[code]], {code: {"kind": "number"}}
    with pytest.raises(InputError):
        Design.model_validate(stored).encode(TABLE)
    assert not Path("made").exists()


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ " + "a + " * 1000 + "a", "4,000 characters"),
        ("y ~ " + "(" * 11 + "a" + ")" * 11, "10 brackets"),
        ("y ~ " + "*".join(f"x{i}" for i in range(30)), "too many interactions"),
        ("y ~ (a + b + c)**99999999999", "too many interactions"),
        ("y ~ I(a + 9**9**9**9)", "not finite"),
        ("y ~ I(" + "a+" * 150 + "a)", "too long"),
        ("y ~ poly(a, 1000000)", "from 1 to 10"),
        ("y ~ a + (1 | b)", "Name the unit"),
        ("y ~ a - 1", "intercept"),
        ("y ~ a + y", "both sides"),
        ("y + a ~ b", "cannot be read"),
        ("a + b", "cannot be read"),
        ("", "cannot be read"),
        ("y ~ log(``)", "no name between"),
        ("y ~ aa", "Did you mean 'a'"),
        ("y ~ cut(a, [3, 2])", "rising"),
        ("y ~ C(b, ref='w')", "never 'w'"),
        ("y ~ log(a - 1)", "row 0: log.a - 1. is not finite"),
        ("a ~ b", "must be 0 or 1"),
        ("cbind(y, y - a) ~ b", "whole numbers"),
        ("I(a > 0) ~ b", "the same in all 6"),
    ],
)
def test_refusals_name_their_cause(formula, message):
    with pytest.raises(InputError, match=message):
        learn_cases(TABLE, formula)


PIECES = [*"ab012+-*/:^()[]{}`',.~ <", "log(", "C(", "I(", "cr(a,", "cut(a,[", "==", "%in%", "\n"]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_any_text_gives_a_design_or_a_message(text):
    try:
        cases = learn_cases(TABLE, f"y ~ a {text}")
    except InputError:
        return
    assert cases.matrix.shape == (6, len(cases.design.names))
