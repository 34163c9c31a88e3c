"""The commands for Bayesian logistic risk models."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

import fallrisk
from fallrisk import regression, reports, tables
from fallrisk.cli.arguments import (
    Encoding,
    FolderOut,
    Keep,
    OptionalTableOut,
    TableOut,
    column_option,
)
from fallrisk.cli.terminal import note, say, show, show_or_write, write
from fallrisk.errors import InputError
from fallrisk.regression import formulas

if TYPE_CHECKING:
    import pandas as pd

Cases = Annotated[
    Path, Argument(metavar="CASES", help="CSV, Parquet or .xlsx. An empty cell is missing.")
]
Force = Annotated[
    list[str] | None, Option(metavar="TERM", help="Keep it whatever screening says. Repeatable.")
]
Fill = Annotated[
    list[str] | None,
    Option(metavar="COLUMN=VALUE", help="Take this value for the column's blanks. Repeatable."),
]
Scores = Annotated[
    list[str] | None,
    column_option("An existing score's predicted probabilities. Repeatable."),
]
Patient = Annotated[str | None, column_option("Whose row it is. Default: a column named patient.")]
Prior = Annotated[
    Literal["weak", "paper"],
    Option(help="Weakly informative and free of units, or N(0, 1000) on the raw coefficients."),
]
Draws = Annotated[int, Option(metavar="N", help="Draws to keep from each of the four chains.")]
Seed = Annotated[int, Option(metavar="N", help="For the chains, and for drawing groups.")]


def screen(
    cases: Cases,
    formula: Annotated[str, Option(metavar="TEXT", help="Such as 'died ~ age + sex + C(type)'.")],
    out: OptionalTableOut = None,
    force: Force = None,
    fill: Fill = None,
    prior: Prior = "weak",
    draws: Draws = 1000,
    seed: Seed = 0,
    encoding: Encoding = "utf-8",
) -> None:
    """Try each variable alone against the outcome."""
    settings = _settings(prior, draws, seed, fill)
    table = _read(cases, _columns([formula]), encoding)
    found = regression.screen(table, formula, force or (), settings)
    note(found.attrs["notes"])
    formats = {"coefficient": "", "rows": ",", "mean": ".3g", "lower_75": ".3g"}
    show_or_write(found, out, formats | {"upper_75": ".3g", "p": ".2g", "verdict": ""})
    say(f"Kept: {found.attrs['formula']}")


def fit(
    cases: Cases,
    out: FolderOut,
    formula: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="A candidate, such as 'died ~ age + aps*trauma'. Repeatable."),
    ] = None,
    screen: Annotated[
        str | None,
        Option(metavar="TEXT", help="A formula to screen. Without --formula, fit what it keeps."),
    ] = None,
    force: Force = None,
    later: Annotated[
        str | None, column_option("Validate on the latest patients by this time.")
    ] = None,
    since: Annotated[
        str | None, Option(metavar="TIME", help="With --later, the first time to hold out.")
    ] = None,
    groups: Annotated[str | None, column_option("Or on whole groups, such as hospitals.")] = None,
    share: Annotated[float, Option("--share", metavar="SHARE", help="Of rows to hold out.")] = 0.2,
    score: Scores = None,
    patient: Patient = None,
    fill: Fill = None,
    prior: Prior = "weak",
    draws: Draws = 1000,
    seed: Seed = 0,
    encoding: Encoding = "utf-8",
) -> None:
    """Screen, fit, compare and validate candidates, into one report and a file for each model."""
    candidates = formula or []
    names = [f"M{n + 1}" for n in range(len(candidates) or 1)]
    tables.declare_files(outputs=reports.regression_files(out, names))
    held = later or since or groups
    analysis = fallrisk.regress(
        _read(cases, _columns([*candidates, *filter(None, [screen])]), encoding),
        candidates,
        screen=screen,
        forced=force or (),
        scores=score or (),
        holdout=regression.Holdout(later, since, groups, share) if held else None,
        patient=patient,
        settings=_settings(prior, draws, seed, fill),
    )
    _report(analysis, out)


def validate(
    cases: Cases,
    out: FolderOut,
    model: Annotated[
        list[Path] | None, Option("--model", metavar="MODEL", help="A saved model. Repeatable.")
    ] = None,
    score: Scores = None,
    outcome: Annotated[
        str | None, column_option("What happened. Default: the models' outcome.")
    ] = None,
    patient: Patient = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Validate saved models and existing scores on new patients."""
    paths, scores = model or [], score or []
    tables.declare_files(outputs=reports.regression_files(out, []))
    distinct = len({path.stem for path in paths}) == len(paths)
    models = {p.stem if distinct else str(p): regression.load(p) for p in paths}
    columns = [name for one in models.values() for name in one.design.formula.covariate_columns]
    table = _read(cases, [*columns, *scores], encoding)
    analysis = regression.validate(table, models, scores, outcome=outcome, patient=patient)
    _report(analysis, out)


def predict(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model that `fit` saved.")],
    cases: Cases,
    out: TableOut,
    keep: Keep = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Each row's risk with its 95% credible interval, or the reason that it has none."""
    tables.check_table_path(out)
    loaded = regression.load(model)
    table = _read(cases, loaded.design.formula.covariate_columns, encoding)
    risks = loaded.predict(table)
    for position, name in enumerate(dict.fromkeys(keep or [])):
        if name in risks:
            raise InputError(f"The result has its own column {name!r}. Rename yours to keep it.")
        risks.insert(position, name, formulas.Columns(table).cells(name))
    note(risks.attrs["notes"])
    write(risks, out)


def _columns(texts: list[str]) -> list[str]:
    return [name for text in texts for name in formulas.parse_formula(text).columns]


def _read(path: Path, columns: list[str], encoding: str) -> pd.DataFrame:
    table = tables.read_table(path, list(dict.fromkeys(columns)), encoding=encoding)
    if empty := tables.provenance(table).empty_rows:
        note([f"{path}: skipped {empty:,} empty rows."])
    return table


def _settings(
    prior: Literal["weak", "paper"], draws: int, seed: int, fill: list[str] | None
) -> regression.Settings:
    values = {
        name.strip(): value.strip() for name, _, value in (f.partition("=") for f in fill or [])
    }
    return regression.Settings(prior, draws, seed, values)


def _report(analysis: regression.Analysis, out: Path) -> None:
    page = fallrisk.write_regression_report(analysis, out)
    note(analysis.notes)
    shown = {
        "comparison": {"coefficients": "d", "dic": ".1f", "elpd_loo": ".1f", "aic": ".1f"},
        "validation": {
            **dict.fromkeys(["auc", "auc_lower", "auc_upper"], ".3f"),
            "brier": "#.3g",
            **dict.fromkeys(["smr", "smr_lower", "smr_upper"], ".2f"),
        },
    }
    for name, formats in shown.items():
        if name in analysis.tables:
            show(analysis.tables[name], {"model": ""} | formats)
            say()
    for line in analysis.conclusions:
        say(f"- {line}")
    say(f"Wrote {page}.")
