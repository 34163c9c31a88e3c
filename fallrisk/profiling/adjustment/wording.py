"""A risk-adjusted comparison in plain sentences."""

import numpy as np

from fallrisk.errors import listing
from fallrisk.profiling.adjustment.models import Adjustment
from fallrisk.profiling.adjustment.validation import (
    ALL_UNITS,
    CASE_MIX,
    MULTILEVEL,
    STANDARD,
    Validation,
)
from fallrisk.profiling.cards.peers import SIGNIFICANT


def summary(adjustment: Adjustment) -> list[str]:
    units, fit = adjustment.assessed, adjustment.fit
    sentences = []
    if not fit.sd:
        sentences.append(
            "No between-unit variation was detected: allowing for case mix, the units differ no "
            "more than chance allows. The estimated variance is zero, so no unit is an outlier "
            "and they are not ranked."
        )
    else:
        p = fit.p_no_variation
        sentences.append(
            f"Allowing for case mix, the units differ more than chance explains ({_p_text(p)})."
            if p < SIGNIFICANT
            else "Allowing for case mix, chance alone could explain how the units differ "
            f"({_p_text(p)}), so they are not ranked."
        )
        for flag, word in {"high": "More", "low": "Fewer"}.items():
            if len(names := units["unit"][units["shrunken_oe_flag"] == flag]):
                sentences.append(
                    f"{word} events than a typical unit would have with the same patients: "
                    f"{listing(names, most=6)} ({len(names):,} of {len(units):,})."
                )
        if (units["shrunken_oe_flag"] == "none").all():
            sentences.append("No unit clearly differs from the typical one.")
        sentences.append(
            f"By the best estimate, one unit in six has over {np.exp(fit.sd):.2f} times the "
            f"typical odds (SD {fit.sd:.3f} in log odds)."
        )
    sentences.append(f"{len(units):,} units are compared, on {units['cases'].sum():,} patients.")
    if terms := adjustment.unit_level_terms:
        sentences.append(
            "Each unit is shrunk towards, and judged against, units like it in "
            f"{listing(terms)}, and not against all units."
        )
    return sentences


def validation_summary(validation: Validation) -> list[str]:
    rows = validation.measures[validation.measures["units"] == ALL_UNITS].set_index("model")
    errors, p_values = rows["mae"], rows["mae_p"]
    sentences = [
        f"In the later period, the multilevel model missed the rates of {rows['count'].iloc[0]:,} "
        f"units by {100 * errors[MULTILEVEL]:.2f} percentage points on average."
    ]
    for model, name in {STANDARD: "The standard model", CASE_MIX: "Case mix alone"}.items():
        verdict = "worse" if errors[model] > errors[MULTILEVEL] else "better"
        p = p_values[model]
        finding = f"{verdict} ({_p_text(p)})" if p < SIGNIFICANT else "no clear difference"
        sentences.append(f"{name} missed by {100 * errors[model]:.2f}: {finding}.")
    return sentences


def _p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"
