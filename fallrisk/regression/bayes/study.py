"""A whole risk-model study: screen, fit the candidates, check and compare them, and validate."""

import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import expit

from fallrisk import metrics
from fallrisk.arrays import Bools, Floats, Ints
from fallrisk.errors import InputError
from fallrisk.progress import announce
from fallrisk.regression.bayes import screening, shapes, validation
from fallrisk.regression.bayes.analysis import Analysis, merged, stacked
from fallrisk.regression.bayes.candidates import Candidate, comparison, fit_candidates
from fallrisk.regression.bayes.fitting import Settings
from fallrisk.regression.bayes.patients import (
    Holdout,
    fill_notes,
    filled,
    patient_formula,
    patient_numbers,
)
from fallrisk.regression.formulas.design import read_outcome
from fallrisk.regression.formulas.expressions import Columns
from fallrisk.regression.formulas.formula import Formula
from fallrisk.regression.notices import HoldoutNote, RowNote
from fallrisk.tables import location, normalize_text


def regress(
    table: pd.DataFrame,
    formulas: str | Sequence[str] | Mapping[str, str] = (),
    *,
    screen: str | None = None,
    forced: Collection[str] = (),
    scores: Sequence[str] = (),
    holdout: Holdout | None = None,
    patient: str | None = None,
    settings: Settings | None = None,
) -> Analysis:
    """Develop models on some patients, and validate them on the `holdout` beside other `scores`.

    Formulas without names are M1, M2 and so on. If there are none, M1 is what `screen` keeps.
    """
    settings, parsed = settings or Settings(), _named(formulas)
    screened = patient_formula(screen) if screen else None
    written = [*parsed.values(), *([screened] if screened else [])]
    _check(written, settings)
    if forced and not screen:
        raise InputError("Variables are forced through screening. Add --screen.")
    if scores and not holdout:
        raise InputError("A score is validated on held-out rows. Add --later or --groups.")
    notices, table = fill_notes(table, settings.fill), filled(table, settings.fill)
    patients, events = patient_numbers(table, patient), read_outcome(written[0], Columns(table))[0]
    if holdout:
        earlier, held, split_notes = holdout.split(table, patients, settings.seed)
    else:
        earlier, split_notes = np.ones(len(table), bool), [HoldoutNote.NONE()]
    notices += split_notes
    if (count := len(np.unique(patients))) < len(patients):
        notices.append(RowNote.REPEATED_PATIENTS(count=count, total=len(patients)))
    lines = {name: _recalibration(table, name, events, earlier) for name in scores}
    tables, remarks = {"recalibration": stacked(lines, "score")}, {}
    if screened:
        found = screening.screen_terms(table[earlier], screened, forced, settings)
        tables["screening"], remarks["Screening"] = found.table, found.notices
        parsed = parsed or {"M1": found.kept}
    candidates, left_out = fit_candidates(table[earlier], parsed, patients[earlier], settings)
    notes = [*map(str, notices), *(f"In development: {notice}" for notice in left_out)]
    notes += merged(remarks | {name: one.notes for name, one in candidates.items()})
    tables |= _described(candidates)
    if holdout:
        tested = _validated(table[held], events[held], patients[held], candidates, lines)
        tables, notes = tables | tested.tables, notes + tested.notes
    models = {name: candidate.model for name, candidate in candidates.items()}
    return Analysis({name: rows for name, rows in tables.items() if len(rows)}, notes, models)


def _named(formulas: str | Sequence[str] | Mapping[str, str]) -> dict[str, Formula]:
    if not isinstance(formulas, Mapping):
        listed = [formulas] if isinstance(formulas, str) else formulas
        formulas = {f"M{number}": formula for number, formula in enumerate(listed, 1)}
    if odd := [name for name in formulas if not re.fullmatch(r"\w[\w -]{0,49}", name)]:
        raise InputError(f"A model's name is its file's, so use letters and digits: {odd[0]!r}.")
    return {name: patient_formula(formula) for name, formula in formulas.items()}


def _check(formulas: list[Formula], settings: Settings) -> None:
    if not formulas:
        raise InputError("Give a formula to fit (--formula), or variables to screen (--screen).")
    validation.one_outcome([formula.outcome for formula in formulas])
    read = {normalize_text(name) for formula in formulas for name in formula.covariate_columns}
    if idle := [name for name in settings.fill if normalize_text(name) not in read]:
        raise InputError(f"{idle[0]!r} is no variable of any formula, so it cannot be filled.")


def _described(candidates: Mapping[str, Candidate]) -> dict[str, pd.DataFrame]:
    announce("Checking and comparing the models")
    cases = {name: candidate.cases for name, candidate in candidates.items()}
    numbers = {term: values for one in cases.values() for term, values in shapes.continuous(one)}
    events = next(iter(cases.values())).events
    return {
        "comparison": comparison(candidates),
        "coefficients": stacked({name: one.coefficients() for name, one in candidates.items()}),
        "linearity": stacked({name: shapes.linearity(c) for name, c in candidates.items()}),
        "smooths": stacked({term: shapes.smooth(x, events) for term, x in numbers.items()}, "term"),
        "interactions": stacked({name: shapes.interactions(c) for name, c in candidates.items()}),
    }


def _recalibration(table: pd.DataFrame, score: str, events: Floats, earlier: Bools) -> pd.DataFrame:
    """The line from a score's log odds to the development rows' own."""
    given = metrics.log_odds(validation.read_score(table, score))
    used = earlier & ~np.isnan(given + events)
    if min(len(np.unique(given[used])), len(np.unique(events[used]))) < 2:
        raise InputError(
            f"{location(table)}: {score} cannot be recalibrated, as it or the outcome never varies "
            "in the development rows that have both. Use `fallrisk regress validate` for it."
        )
    # So wide a prior changes nothing, except that it keeps a perfect score's slope finite.
    line = metrics.calibration_line(events[used] == 1, given[used], slope_sd=100)
    return pd.DataFrame([{"rows": used.sum(), **line._asdict()}])


def _validated(
    table: pd.DataFrame,
    events: Floats,
    patients: Ints,
    candidates: Mapping[str, Candidate],
    lines: Mapping[str, pd.DataFrame],
) -> Analysis:
    models = {name: candidate.model for name, candidate in candidates.items()}
    risks, notes = validation.forecasts(table, models, list(lines))
    paired = list(risks)
    for name, line in lines.items():
        intercept, slope = line[["intercept", "slope"]].iloc[0]
        risks[f"{name}, recalibrated"] = expit(intercept + slope * metrics.log_odds(risks[name]))
    for name, candidate in candidates.items():
        risks[f"{name}, maximum likelihood"] = candidate.ml_risks(table)
    return validation.assess(table, events, risks, paired, patients, notes)
