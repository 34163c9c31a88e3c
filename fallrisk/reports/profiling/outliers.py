"""The page of the outlier rules: who is flagged, and how often each rule is right."""

from pathlib import Path

import numpy as np
import pandas as pd

from fallrisk.errors import listing
from fallrisk.profiling import Outliers, Rules
from fallrisk.profiling.cards import figure_style
from fallrisk.profiling.indicators import PROPORTION
from fallrisk.profiling.outliers import RULES
from fallrisk.reports.drawing import house_style
from fallrisk.reports.profiling.cards import MOST_SECTIONS, Section, volume_grid, write_profile_page
from fallrisk.reports.profiling.figures import chances_figure, funnel_figure
from fallrisk.reports.profiling.small_counts import leaves_a_funnel, withhold


def write_outlier_page(path: Path, outliers: Outliers, min_patients: int) -> None:
    rules, notes = outliers.comparisons[0][1], outliers.notes
    if len(outliers.comparisons) > MOST_SECTIONS:
        notes = [*notes, f"The first {MOST_SECTIONS} comparisons are shown. The tables hold all."]
    effect = "gain" if rules.higher_is_better else "avoid"
    sentences = [
        "The naive rule flags a unit whose observed value misses the target, as small units often "
        "do by chance. The reporting rule flags it only if there is under a "
        f"{100 * rules.alpha:g}% chance that it truly meets the target. The change rule flags it "
        f"if reaching the target is expected to {effect} more than {rules.omega:g} events at "
        "the same volume. A flag is a reason to look, and no proof of poor care."
    ]
    units = withhold(outliers.units, min_patients)
    with house_style():
        sections = [
            _section(", ".join(labels.values()) or outliers.name, rules, units.iloc[at])
            for labels, rules, at in outliers.comparisons[:MOST_SECTIONS]
        ]
    sections.append(_tuning(outliers.tuning))
    title = f"Units that miss the target: {outliers.name}"
    write_profile_page(
        path, title, sentences=sentences, sections=sections, notes=notes, min_patients=min_patients
    )


def _section(heading: str, rules: Rules, units: pd.DataFrame) -> Section:
    measure, style = rules.measure, figure_style(rules.measure, rules.target)
    volume, target = measure.volume.capitalize(), rules.target
    side = "more" if rules.higher_is_better else "less"
    sentences = [f"The target is {target:{style}} or {side} ({measure.label})."]
    for rule in RULES:
        names = units["unit"][units[rule] == 1]
        which = f" ({listing(names, most=6)})" if len(names) else ""
        sentences.append(f"The {rule} rule flags {len(names):,} of {len(units):,} units{which}.")
    volumes = volume_grid(measure, units[measure.volume])
    limits = rules.critical_counts(volumes).div(volumes / measure.per, axis=0)
    verdicts = np.where(units["reporting"] == 1, "worse", "other units")
    bad = rules.out_of_control
    figures = {}
    if leaves_a_funnel(units):
        caption = "A unit on or beyond a rule's line is flagged by it. Squares are reporting flags."
        figures[caption] = funnel_figure(
            units.assign(volume=units[measure.volume], verdict=verdicts),
            {rule: limits[[rule]] for rule in RULES},
            measure.label.capitalize(),
            volume,
            target,
            percent=measure is PROPORTION,
            acceptable=(target, np.inf) if rules.higher_is_better else (0, target),
        )
    chances = {
        f"False flags: truly {target:{style}}": rules.flag_chances(volumes, target),
        f"Sensitivity: truly {bad:{style}}": rules.flag_chances(volumes, bad),
    }
    caption = "The exact chance of a flag. It jumps because events are whole numbers."
    figures[caption] = chances_figure(chances, volume)
    flagged = units[units[list(RULES)].any(axis=1)].sort_values("chance_acceptable")
    flagged = flagged.assign(**{rule: np.where(flagged[rule] == 1, "flag", "") for rule in RULES})
    at_stake = "Events to gain" if rules.higher_is_better else "Avoidable events"
    columns = [
        ("unit", "Unit", ""),
        ("events", "Events", ",.0f"),
        (measure.volume, volume, measure.volume_style),
        ("observed", "Observed", style),
        ("chance_acceptable", "Chance that it meets the target", ".1%"),
        ("avoidable_events", at_stake, ".1f"),
        *((rule, rule.capitalize(), "") for rule in RULES),
    ]
    return Section(heading, sentences, figures, flagged, columns)


def _tuning(tuning: pd.DataFrame) -> Section:
    columns = [("rule", "Rule", ""), ("setting", "Alpha or omega", "g"), ("flags", "Flags", ",")]
    if "ppv" in tuning:
        columns += [
            ("unreviewed", "Not reviewed", ","),
            ("confirmed", "Confirmed", ","),
            ("ppv", "Share of reviewed flags confirmed", ".0%"),
        ]
    overall = tuning.drop_duplicates(["rule", "setting"], keep="last")
    return Section("Flags at other settings", table=overall, columns=columns)
