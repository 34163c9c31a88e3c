"""What the results mean at one site, and across many. docs/validation.md gives the rules."""

from enum import Enum
from functools import partial
from typing import Any

import pandas as pd

from fallrisk.checking import REVIEWED
from fallrisk.evaluation.external_models import FEW_SITES
from fallrisk.evaluation.forecasts import ForecastKind
from fallrisk.evaluation.study import Study
from fallrisk.metrics import events_needed

# An assumption: an external model's workload may differ from the local model's by this factor.
_WORKLOAD_LEEWAY = 1.5
_REFIT = "Train with it as the prior: fallrisk train SITE --prior MODEL."
_RECALIBRATE = "Recalibrate it: fallrisk train SITE --prior MODEL --recalibrate."
_UNFIT = "so do not use it as it is. " + _REFIT
_OFF_SCALE = "It ranks patients well enough, but its risks are off this site's scale. "
_OFF_THRESHOLD = "It ranks patients well enough, but its threshold does not suit this site. "
_SUBJECTS = {
    "local": "A model trained at the site",
    "tool": "The bedside tool",
    "frozen": "The visiting model, unchanged,",
    "refitted": "The visiting model, refitted,",
}


class Verdict(Enum):
    """The advice on an external model: a label for a table, and the same in full.

    `{falls}` stands for the outcome's plural.
    """

    TOO_FEW_FALLS = (
        "Too few {falls}",
        "There are too few {falls} to tell whether it works here. " + _REFIT,
    )
    NOT_SHOWN_TO_WORK = "Not shown to work", "It is not shown to work here, " + _UNFIT
    TOOL_IS_BETTER = "The tool is better", "The bedside tool ranks patients better, " + _UNFIT
    REFIT_RANKING = (
        "Refit",
        "It works here, but ranks patients better after learning locally. " + _REFIT,
    )
    REFIT_SCALE = "Refit", _OFF_SCALE + _REFIT
    REFIT_THRESHOLD = "Refit", _OFF_THRESHOLD + _REFIT
    RECALIBRATE_SCALE = "Recalibrate", _OFF_SCALE + _RECALIBRATE
    RECALIBRATE_THRESHOLD = "Recalibrate", _OFF_THRESHOLD + _RECALIBRATE
    USABLE = (
        "Try as it is",
        "No fault is found in its ranking, scale or workload, so it can be tried as it is.",
    )

    def __init__(self, label: str, advice: str) -> None:
        self.label, self.advice = label, advice


class _Results:
    """One site's rows, found by the `kind` and `origin` of their forecast."""

    def __init__(self, site: Study) -> None:
        self.falls = int(site["sites"]["falls"].iloc[0])
        self.plural = site.outcome.many
        self._measures = {(r.kind, r.origin, r.measure): r for r in site["measures"].itertuples()}
        self._differences = {
            (r.model, r.against, r.measure): r for r in site["differences"].itertuples()
        }
        self.external_origins = list(site["measures"].query("kind == 'frozen'")["origin"].unique())
        comparators = site["measures"].query("kind == 'rival' and measure == 'auroc'")
        best = comparators.nlargest(1, "estimate")
        self.strongest_comparator: Any = next(best.itertuples(), None)
        self.comparators_lead = self.difference(
            self.strongest_comparator, self.measure("local", "auroc")
        )

    def measure(self, kind: ForecastKind, name: str, origin: str = "") -> Any:
        return self._measures.get((kind, origin, name))

    def difference(self, row: Any, against: Any) -> Any:
        """The paired difference between two rows of one measure, if the site has both."""
        return row and against and self._differences.get((row.model, against.model, row.measure))


def conclusions(site: Study) -> list[str]:
    """`site` holds one site's results."""
    results = _Results(site)
    auroc, falls, plural = results.measure("local", "auroc"), results.falls, results.plural
    lines = [f"A model trained here has an AUROC of {_shown(auroc)}, on {falls:,} {plural}."]
    if not auroc.lower > 0.5:
        lines[0] += " That is not clearly better than chance."
    checks = site["checks"]
    if len(reviewed := checks.loc[checks["severity"] == REVIEWED, "text"]):
        lines.append(f"These figures are wrong if the site's review is. {' '.join(reviewed)}")
    if falls < events_needed():
        lines.append(
            f"These are too few {plural} to judge a model by. About {events_needed()} are needed "
            f"to know its AUROC to within 0.05, so {events_needed() - falls} more."
        )
    if results.measure("tool", "auroc"):
        lines.append(_against_the_tool(results))
    if results.strongest_comparator:
        lines.append(_against_the_comparators(results))
    return lines + [_adoption(results, origin) for origin in results.external_origins]


def _shown(row: Any, style: str = ".2f") -> str:
    limits = f" ({row.lower:{style}} to {row.upper:{style}})" if row.lower <= row.upper else ""
    return f"{row.estimate:{style}}{limits}"


def _against_the_tool(results: _Results) -> str:
    tool = results.measure("tool", "auroc")
    gap = results.difference(tool, results.measure("local", "auroc"))
    if gap.upper < 0:
        finding = "The model ranks patients better"
    elif gap.lower > 0:
        finding = "The tool ranks patients better"
    else:
        finding = "Neither clearly ranks patients better"
    text = f"The {tool.model} has {_shown(tool)}. {finding}."
    ours = results.measure("local", "caught_at_tool_workload")
    theirs = results.measure("tool", "caught_at_tool_workload")
    gap = results.difference(theirs, ours)
    if gap is None or not gap.lower <= gap.upper:
        return text
    alerts = results.measure("tool", "alerts_per_100_days").estimate
    chance = "could be" if gap.lower <= 0 <= gap.upper else "is beyond"
    return (
        f"{text} With the tool's {alerts:.0f} alerts per 100 patient-days, the model catches "
        f"{ours.estimate:.0%} of {results.plural} and the tool {theirs.estimate:.0%}. That gap "
        f"{chance} chance."
    )


def _against_the_comparators(results: _Results) -> str:
    best, lead = results.strongest_comparator, results.comparators_lead
    if lead.lower > 0:
        finding = "It ranks patients better than the model, and its lead is beyond chance"
    elif lead.upper < 0:
        finding = "The model ranks patients better, and its lead is beyond chance"
    elif lead.estimate > 0:
        finding = "It is ahead of the model, but its lead could be chance"
    else:
        finding = "It is not ahead of the model, and the gap could be chance"
    return (
        f"The strongest comparator, {best.model.lower()}, has an AUROC of {_shown(best)}. "
        f"{finding}: the paired difference is {_shown(lead, '+z.3f')}."
    )


def _adoption(results: _Results, origin: str) -> str:
    frozen = partial(results.measure, "frozen", origin=origin)
    return (
        f"The model from {origin}, unchanged, has an AUROC of {_shown(frozen('auroc'))} here, with "
        f"{_shown(frozen('observed_over_expected'))} {results.plural} for each one that it "
        f"forecasts, and it raises {frozen('alerts_per_100_days').estimate:.0f} alerts per 100 "
        "patient-days. " + _verdict(results, origin).advice.format(falls=results.plural)
    )


def _verdict(results: _Results, origin: str) -> Verdict:
    frozen = partial(results.measure, "frozen", origin=origin)
    if results.falls < events_needed():
        return Verdict.TOO_FEW_FALLS
    if not (auroc := frozen("auroc")).lower > 0.5:
        return Verdict.NOT_SHOWN_TO_WORK
    if (gap := results.difference(auroc, results.measure("tool", "auroc"))) and gap.upper < 0:
        return Verdict.TOOL_IS_BETTER
    if results.difference(results.measure("refitted", "auroc", origin), auroc).lower > 0:
        return Verdict.REFIT_RANKING
    can_recalibrate = results.measure("recalibrated", "auroc", origin)
    calibration = frozen("observed_over_expected"), frozen("calibration_slope")
    if not all(row.lower <= 1 <= row.upper for row in calibration):
        return Verdict.RECALIBRATE_SCALE if can_recalibrate else Verdict.REFIT_SCALE
    alerts = frozen("alerts_per_100_days").estimate
    usual = results.measure("local", "alerts_per_100_days").estimate
    if usual / _WORKLOAD_LEEWAY <= alerts <= usual * _WORKLOAD_LEEWAY:
        return Verdict.USABLE
    return Verdict.RECALIBRATE_THRESHOLD if can_recalibrate else Verdict.REFIT_THRESHOLD


def is_many(study: Study) -> bool:
    return len(study["sites"]) > FEW_SITES


def overview(study: Study) -> pd.DataFrame:
    """A row for each site: each kind of forecast's AUROC, and how its last external model did."""
    limited = [f"{name}{end}" for name in (*_SUBJECTS, "level") for end in ("", "_lower", "_upper")]
    columns = ["site", "patients", "falls", *limited]
    columns += ["outcomes", "comparator_wins", "advice", "conclusions"]
    return pd.DataFrame([_overview_row(site) for site in study.by_site()], columns=columns)


def summary(sites: pd.DataFrame) -> list[str]:
    """What an `overview` comes to, in plain words."""
    patients, falls = sites["patients"].sum(), sites["falls"].sum()
    plural = sites["outcomes"].iloc[0] if sites["outcomes"].nunique() == 1 else "events"
    lines = [f"The {len(sites):,} sites have {patients:,.0f} patients and {falls:,.0f} {plural}."]
    for kind, subject in _SUBJECTS.items():
        if count := sites[kind].count():
            low, median, high = sites[kind].quantile([0.25, 0.5, 0.75])
            lines.append(
                f"{subject} has a median AUROC of {median:.2f} at {count:,} sites, with the middle "
                f"half from {low:.2f} to {high:.2f}."
            )
    if compared := sites["comparator_wins"].count():
        lines.append(
            "The strongest comparator ranks patients better than the local model, beyond chance, "
            f"at {sites['comparator_wins'].sum():,.0f} of {compared:,} sites."
        )
    advice = [
        f"{what} at {n:,} of {len(sites):,} sites"
        for what, n in sites["advice"].value_counts().items()
    ]
    return lines + [f"Advice on the visiting model: {'; '.join(advice).lower()}."] * bool(advice)


def _overview_row(site: Study) -> dict[str, object]:
    row = {name: site["sites"][name].iloc[0] for name in ("site", "patients", "falls")}
    for one in site["measures"].itertuples():
        if one.measure == "auroc":
            name = str(one.kind)
        elif (one.measure, one.kind) == ("observed_over_expected", "frozen"):
            name = "level"
        else:
            continue
        row |= {name: one.estimate, f"{name}_lower": one.lower, f"{name}_upper": one.upper}
    results = _Results(site)
    if lead := results.comparators_lead:
        row["comparator_wins"] = float(lead.lower > 0)
    origins = results.external_origins
    advice = _verdict(results, origins[-1]).label.format(falls=results.plural) if origins else None
    return row | {"outcomes": results.plural, "advice": advice, "conclusions": conclusions(site)}
