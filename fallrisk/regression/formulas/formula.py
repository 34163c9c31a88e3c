"""Formulas such as `died ~ age + C(type)`, as data.

formulaic expands the terms. It would evaluate them as Python, so it is never shown a table.
"""

import ast
import re
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from formulaic.errors import FormulaicError
from formulaic.parser import DefaultFormulaParser
from formulaic.parser.types import ASTNode, Factor

from fallrisk.errors import InputError
from fallrisk.regression.formulas.expressions import NAME, QUOTED, columns_in, parse_expression
from fallrisk.regression.formulas.variables import read_variable

MOST_CHARACTERS = 4_000
MOST_NESTING = 10
_MOST_PRODUCTS = 20_000
_PARSER = DefaultFormulaParser(feature_flags=DefaultFormulaParser.FeatureFlags.TWOSIDED)
_EXAMPLE = (
    "Write it like 'died ~ age + sex + C(type)', with `backticks` around a name that has spaces."
)


@dataclass(frozen=True)
class Formula:
    """An outcome, and terms that are each a product of variables. The intercept is implied."""

    outcome: str
    terms: tuple[tuple[str, ...], ...]

    def __str__(self) -> str:
        return f"{self.outcome} ~ {' + '.join(map(':'.join, self.terms)) or 1}"

    @property
    def variables(self) -> list[str]:
        return list(dict.fromkeys(variable for term in self.terms for variable in term))

    @property
    def outcome_parts(self) -> list[ast.expr]:
        """One expression, or for `cbind(events, others)` two."""
        match tree := parse_expression(self.outcome):
            case ast.Call(ast.Name("cbind"), [events, others], []):
                return [events, others]
        return [tree]

    @property
    def outcome_columns(self) -> list[str]:
        return list(dict.fromkeys(name for part in self.outcome_parts for name in columns_in(part)))

    @property
    def covariate_columns(self) -> list[str]:
        trees = (read_variable(variable).tree for variable in self.variables)
        return list(dict.fromkeys(name for tree in trees for name in columns_in(tree)))

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(self.outcome_columns + self.covariate_columns))


def parse_formula(text: str) -> Formula:
    """Read a formula, and refuse it unless it holds only names and listed transforms."""
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"A formula may have {MOST_CHARACTERS:,} characters. Shorten it.")
    if "``" in re.findall(QUOTED, text):
        raise InputError("The formula has backticks with no name between them. Put one in.")
    bare = re.sub(QUOTED, "", text)
    depths = accumulate((letter in "([{") - (letter in ")]}") for letter in bare)
    if max(depths, default=0) > MOST_NESTING:
        raise InputError(f"A formula may nest {MOST_NESTING} brackets deep. Simplify it.")
    if "|" in bare:
        raise InputError("A formula cannot hold '|'. Name the unit apart from the formula.")
    # To Python, ^ is another operator, which binds more loosely than a power.
    text = re.sub(rf"({QUOTED})|\^", lambda found: found[1] or "**", text)
    try:
        if _products(_PARSER.get_ast(text)) > _MOST_PRODUCTS:
            raise InputError("The formula has too many interactions. Name those that matter.")
        sides: Any = _PARSER.get_terms(text)
        outcomes, terms = (
            [tuple(map(_spelling, term.factors)) for term in side]
            for side in (sides.lhs, sides.rhs)
        )
        [(outcome,)] = outcomes
    except InputError:
        raise
    except (FormulaicError, SyntaxError, ValueError, AttributeError, RecursionError, TypeError):
        raise InputError(f"The formula cannot be read. {_EXAMPLE}") from None
    if ("1",) not in terms:
        raise InputError("The model needs its intercept. Take '0' or '- 1' out of the formula.")
    formula = Formula(outcome, tuple(sorted((term for term in terms if term != ("1",)), key=len)))
    if not formula.outcome_columns:
        raise InputError(f"The formula's outcome names no column. {_EXAMPLE}")
    if formula.outcome_columns[0] in formula.covariate_columns:
        raise InputError(f"{formula.outcome_columns[0]!r} is on both sides of the formula.")
    return formula


def _spelling(factor: Factor) -> str:
    is_name = factor.eval_method is Factor.EvalMethod.LOOKUP
    return f"`{factor.expr}`" if is_name and not re.fullmatch(NAME, factor.expr) else factor.expr


def _products(node: Any) -> float:
    """At most how many terms a part of the formula expands to, found without expanding it."""
    if not isinstance(node, ASTNode):
        return 1
    parts = list(node.args)
    sizes = [min(_products(part), _MOST_PRODUCTS + 1) for part in parts]
    match node.operator.symbol:
        case "**":
            power = int(str(parts[1]))
            return sizes[0] ** power if 0 < power <= MOST_NESTING else _MOST_PRODUCTS + 1
        case ":":
            return sizes[0] * sizes[1]
        case "*":
            return sizes[0] * sizes[1] + sum(sizes)
    return sum(sizes)
