"""The page that compares units after allowing for case mix."""

from pathlib import Path

import numpy as np
import pandas as pd

from fallrisk.profiling.adjustment.models import Adjustment
from fallrisk.profiling.adjustment.validation import Validation
from fallrisk.profiling.adjustment.wording import summary, validation_summary
from fallrisk.profiling.families import GAMMA
from fallrisk.profiling.funnels import Funnel
from fallrisk.profiling.peers import SIGNIFICANT
from fallrisk.reports.drawing import house_style
from fallrisk.reports.profile_figures import caterpillar_figure, funnel_figure
from fallrisk.reports.profile_page import Section, write_profile_page

_MOST_UNFLAGGED = 60
_COUNTS = [
    ("unit", "Unit", ""),
    ("cases", "Patients", ",.0f"),
    ("observed", "Events", ",.0f"),
]


def write_adjustment_page(
    adjustment: Adjustment,
    path: Path,
    validation: Validation | None = None,
    *,
    higher_is_better: bool = False,
) -> None:
    high, low = ("better", "worse") if higher_is_better else ("worse", "better")
    verdicts = {"high": high, "low": low, "none": "no clear difference"}
    with house_style():
        sections = [_shrunken(adjustment, verdicts), _standard(adjustment, verdicts)]
    write_profile_page(
        path,
        f"Risk-adjusted comparison: {adjustment.design.formula.outcome_columns[0]}",
        sentences=[
            *summary(adjustment),
            "A flag is a reason to look, and no proof of good or poor care. Risks that the model "
            "does not hold, and differences in recording, also show up as a unit's effect.",
        ],
        sections=[*sections, *(_later(validation) if validation else ()), _model(adjustment)],
        notes=adjustment.notes + (validation.notes if validation else []),
    )


def _judged(adjustment: Adjustment, flag: str, verdicts: dict[str, str]) -> pd.DataFrame:
    return adjustment.assessed.assign(verdict=adjustment.assessed[flag].astype(str).map(verdicts))


def _listed(units: pd.DataFrame, order: str) -> pd.DataFrame:
    if len(units) <= _MOST_UNFLAGGED:
        return units
    return units[units["verdict"].isin(["better", "worse"])].sort_values(order, ascending=False)


def _shrunken(adjustment: Adjustment, verdicts: dict[str, str]) -> Section:
    units = _judged(adjustment, "shrunken_oe_flag", verdicts)
    units = units.rename(
        columns={
            "shrunken_oe": "estimate",
            "shrunken_oe_lower": "lower",
            "shrunken_oe_upper": "upper",
        }
    )
    figure = caterpillar_figure(
        units.assign(observed=units["observed"].astype(float) / units["expected_typical"]),
        "Events, over those of a typical unit with the same patients",
        1,
        ranked=adjustment.fit.p_no_variation < SIGNIFICANT,
    )
    caption = "Likely true ratios, with 95% intervals. Where they overlap, the order means little."
    return Section(
        "Each unit against a typical one",
        [
            "The multilevel model draws each unit's ratio towards 1, the more so the fewer its "
            "events. Reliability is the weight that the unit's own figures get.",
            *_cut_short(units),
        ],
        {caption: figure} if adjustment.fit.sd else None,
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


def _standard(adjustment: Adjustment, verdicts: dict[str, str]) -> Section:
    units = _judged(adjustment, "oe_flag", verdicts)
    observed, expected = (units[name].to_numpy(dtype=float) for name in ("observed", "expected"))
    # A unit that expects a fraction of an event has a wild ratio, which would flatten the rest.
    shown = units[expected >= min(1, float(np.median(expected)))]
    sizes = np.geomspace(0.9 * shown["expected"].min(), 1.1 * expected.max(), 200)
    funnels = {"limits": Funnel(GAMMA, 1)}
    if (wide := funnels["limits"].widened(observed, expected)).between:
        funnels["overdispersed"] = wide
    figure = funnel_figure(
        shown.assign(volume=shown["expected"], observed=shown["oe"]),
        {name: funnel.limits(sizes).set_axis(sizes) for name, funnel in funnels.items()},
        "Observed / expected",
        "Expected events",
        1,
    )
    caption = "Chance alone leaves at least 95% of units inside the dashed limits."
    if hidden := len(units) - len(shown):
        caption += f" Not drawn: {hidden:,} units that expect less than one event."
    return Section(
        "Observed against expected",
        [
            "The standard model compares each unit's own count with the average patient's outcome. "
            "It flags up to one unit in twenty by chance alone, so rely on the verdicts above.",
            *_cut_short(units),
        ],
        {caption: figure},
        _listed(units, "oe"),
        [
            *_COUNTS,
            ("expected", "Expected", ",.1f"),
            ("oe", "O/E", ".2f"),
            ("oe_lower", "From", ".2f"),
            ("oe_upper", "To", ".2f"),
            ("verdict", "Verdict", ""),
        ],
    )


def _cut_short(units: pd.DataFrame) -> list[str]:
    many = len(units) > _MOST_UNFLAGGED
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
