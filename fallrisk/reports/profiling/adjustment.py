"""The page that compares units after allowing for case mix."""

from pathlib import Path

import numpy as np
import pandas as pd

from fallrisk.profiling import Adjustment, Funnel, Validation
from fallrisk.profiling.adjustment import summary, validation_summary
from fallrisk.profiling.cards import FLAGGED, SIGNIFICANT
from fallrisk.profiling.indicators import GAMMA, RATIO
from fallrisk.reports.drawing import house_style
from fallrisk.reports.profiling.cards import (
    FUNNEL,
    INTERVALS,
    MOST_CARDS,
    Section,
    funnel_curves,
    volume_grid,
    write_profile_page,
)
from fallrisk.reports.profiling.figures import caterpillar_figure, funnel_figure
from fallrisk.reports.profiling.small_counts import leaves_a_funnel, withhold

_COUNTS = [("unit", "Unit", ""), ("cases", "Patients", ",.0f"), ("events", "Events", ",.0f")]


def write_adjustment_page(
    path: Path, adjustment: Adjustment, validation: Validation | None, min_patients: int
) -> None:
    with house_style():
        sections = [_shrunken(adjustment, min_patients), _standard(adjustment, min_patients)]
    write_profile_page(
        path,
        f"Risk-adjusted comparison: {adjustment.design.formula.outcome_columns[0]}",
        sentences=[
            "A flag is a reason to look, and no proof of good or poor care. Risks that the model "
            "does not hold, and differences in recording, also show up as a unit's effect.",
        ],
        sections=[*sections, *(_later(validation) if validation else ()), _model(adjustment)],
        notes=adjustment.notes + (validation.notes if validation else []),
        min_patients=min_patients,
    )


def _judged(adjustment: Adjustment, flag: str, expected: str, min_patients: int) -> pd.DataFrame:
    """In the columns of a report card, where `observed` is the ratio."""
    units = adjustment.assessed.assign(verdict=adjustment.verdicts(flag))
    events = units["observed"].astype(float)
    return withhold(units.assign(events=events, observed=events / units[expected]), min_patients)


def _listed(units: pd.DataFrame, order: str) -> pd.DataFrame:
    if len(units) <= MOST_CARDS:
        return units
    return units[units["verdict"].isin(FLAGGED)].sort_values(order, ascending=False)


def _shrunken(adjustment: Adjustment, min_patients: int) -> Section:
    units = _judged(adjustment, "shrunken_oe_flag", "expected_typical", min_patients)
    names = {"shrunken_oe": "estimate", "shrunken_oe_lower": "lower", "shrunken_oe_upper": "upper"}
    units = units.rename(columns=names)
    label = "Events, over those of a typical unit with the same patients"
    figure = caterpillar_figure(units, label, 1, ranked=adjustment.fit.p_no_variation < SIGNIFICANT)
    return Section(
        "Each unit against a typical one",
        [
            *summary(adjustment),
            "The multilevel model draws each unit's ratio towards 1, the more so the fewer its "
            "events. Reliability is the weight that the unit's own figures get.",
            *_cut_short(units),
        ],
        {INTERVALS: figure} if adjustment.fit.sd else None,
        _listed(units, "estimate"),
        [
            *_COUNTS,
            ("expected_typical", "At a typical unit", ",.1f"),
            ("estimate", "Likely true ratio", ".2f"),
            ("lower", "From", ".2f"),
            ("upper", "To", ".2f"),
            ("reliability", "Reliability", ".2f"),
            ("verdict", "Verdict", ""),
        ],
    )


def _standard(adjustment: Adjustment, min_patients: int) -> Section:
    units = _judged(adjustment, "oe_flag", "expected", min_patients)
    observed, expected = adjustment.assessed[["observed", "expected"]].to_numpy(dtype=float).T
    # A unit that expects a fraction of an event has a wild ratio, which would flatten the rest.
    shown = units[expected >= min(1, float(np.median(expected)))]
    caption, figures = FUNNEL, {}
    if hidden := len(units) - len(shown):
        caption += f" Not drawn: {hidden:,} units that expect less than one event."
    if leaves_a_funnel(shown):
        sizes = volume_grid(RATIO, shown["expected"])
        curves = funnel_curves(Funnel(GAMMA, 1).widened(observed, expected), sizes, sizes)
        shown = shown.assign(volume=shown["expected"])
        figures[caption] = funnel_figure(shown, curves, "Observed / expected", "Expected events", 1)
    return Section(
        "Observed against expected",
        [
            "A second view. Rely on the verdicts above.",
            "The standard model compares each unit's own count with the average patient's outcome. "
            "It flags up to one unit in twenty by chance alone.",
            *_cut_short(units),
        ],
        figures,
        _listed(units, "oe"),
        [
            *_COUNTS,
            ("expected", "Expected", ",.1f"),
            ("observed", "O/E", ".2f"),
            ("oe_lower", "From", ".2f"),
            ("oe_upper", "To", ".2f"),
            ("verdict", "Verdict", ""),
        ],
    )


def _cut_short(units: pd.DataFrame) -> list[str]:
    many = len(units) > MOST_CARDS
    return ["Only flagged units are listed here. units.csv holds them all."] if many else []


def _later(validation: Validation) -> list[Section]:
    measures = [
        ("units", "Units", ""),
        ("count", "Number", ","),
        ("model", "Model", ""),
        ("mae", "Mean absolute error", ".2%"),
        ("rmse", "Root mean square error", ".2%"),
        ("coverage", "Coverage", ".1%"),
        ("brier", "Brier score", ".4f"),
        ("auroc", "AUROC", ".3f"),
    ]
    stability = [
        ("model", "Model", ""),
        ("earlier", "Flagged earlier", ","),
        ("later", "Flagged later", ","),
        ("both", "Both, the same way", ","),
        ("sensitivity", "Share of later flags foreseen", ".0%"),
        ("recurrence", "Share of earlier flags repeated", ".0%"),
    ]
    caution = "Each model is set against its own later flags. That shows stability, and not truth."
    sentences = [" ".join(validation_summary(validation))]
    return [
        Section("Predicting the later period", sentences, None, validation.measures, measures),
        Section("Do flags last?", [caution], None, validation.stability, stability),
    ]


def _model(adjustment: Adjustment) -> Section:
    return Section(
        "What the multilevel model allows for",
        [
            str(adjustment.design.formula),
            "A ratio is for a rise of 1, or against the reference category. Those of a spline or "
            "an interaction have meaning only together.",
        ],
        table=adjustment.coefficients[1:],
        columns=[
            ("term", "Term", ""),
            ("odds_ratio", "Odds ratio", "#.3g"),
            ("odds_ratio_lower", "From", "#.3g"),
            ("odds_ratio_upper", "To", "#.3g"),
        ],
    )
