"""`fallrisk profile adjusted`: comparing units from a table of patients."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import fallrisk
from fallrisk.cli.arguments import protect_inputs
from fallrisk.cli.profile import (
    Encoding,
    Higher,
    MinPatients,
    Out,
    TablesOnly,
    Unit,
    outputs,
    say_written,
)
from fallrisk.cli.terminal import note, say


def adjusted(
    table: Annotated[
        Path, Argument(metavar="TABLE", help="A row for each patient: CSV, Parquet or .xlsx.")
    ],
    formula: Annotated[str, Option(metavar="TEXT", help='Such as "died ~ age + sex + C(type)".')],
    unit: Unit,
    out: Out,
    later: Annotated[
        Path | None, Option(metavar="TABLE", help="Test the models on a later period's patients.")
    ] = None,
    min_cases: Annotated[int, Option(metavar="N", help="Leave out units with fewer cases.")] = 0,
    max_missing: Annotated[
        float, Option(metavar="SHARE", help="Leave out units with more outcomes missing.")
    ] = 1,
    transferred: Annotated[
        str | None, Option(metavar="TEST", help="Leave out these patients, as transferred out.")
    ] = None,
    max_transferred: Annotated[
        float, Option(metavar="SHARE", help="Leave out units with more patients transferred.")
    ] = 1,
    exclude: Annotated[
        list[str] | None,
        Option(
            metavar="TEST", help='Leave out patients: a yes/no column, or "age < 1". Repeatable.'
        ),
    ] = None,
    higher_is_better: Higher = False,
    min_patients: MinPatients = 5,
    tables_only: TablesOnly = False,
    encoding: Encoding = "utf-8",
) -> None:
    """Compare hospitals or wards after allowing for their patients' risks."""
    from fallrisk import profiling
    from fallrisk.profiling.adjustment import summary, validation_summary
    from fallrisk.regression.formulas import parse_formula
    from fallrisk.tables import read_table

    protect_inputs(outputs(out), [table, later])
    names = [unit, *parse_formula(formula).columns]
    rules = profiling.Eligibility(
        min_cases, max_missing, transferred, max_transferred, tuple(exclude or ())
    )
    patients = read_table(table, names, encoding=encoding)
    adjustment = profiling.adjust(
        patients, formula, unit=unit, eligibility=rules, higher_is_better=higher_is_better
    )
    sentences, notes, validation = summary(adjustment), adjustment.notes, None
    if later:
        validation = profiling.validate_adjustment(
            patients,
            read_table(later, names, encoding=encoding),
            formula,
            unit=unit,
            eligibility=rules,
        )
        sentences, notes = sentences + validation_summary(validation), notes + validation.notes
    written = fallrisk.write_adjustment(
        adjustment, out, validation, page=not tables_only, min_patients=min_patients
    )
    note(notes)
    say("\n".join(sentences))
    say_written(written, out)


COMMANDS = (adjusted,)
