from .design import (
    Cases as Cases,
    Design as Design,
    complete_rows as complete_rows,
    learn_cases as learn_cases,
    read_outcome as read_outcome,
)
from .expressions import Columns as Columns, parse_expression as parse_expression
from .formula import parse_formula as parse_formula
