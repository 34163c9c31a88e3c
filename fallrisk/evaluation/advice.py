"""What one site's results mean, in plain words. docs/validation.md gives the rules."""

from __future__ import annotations

from typing import Any

from fallrisk.evaluation.forecasts import LOCAL
from fallrisk.evaluation.study import Study
from fallrisk.metrics import events_needed

# An assumption: a visitor's workload may differ from the local model's by this factor.
_WORKLOAD_LEEWAY = 1.5


def conclusions(site: Study) -> list[str]:
    """`site` holds one site's results."""
    reader, falls = _Reader(site), int(site["sites"]["falls"].iloc[0])
    auroc = reader.measure(LOCAL, "auroc")
    lines = [f"A model trained here has an AUROC of {_shown(auroc, '.2f')}, on {falls:,} falls."]
    if not auroc.lower > 0.5:
        lines[0] += " That is not clearly better than chance."
    if falls < events_needed():
        lines.append(
            f"These are too few falls to judge a model by. About {events_needed()} are needed to "
            f"know its AUROC to within 0.05, so {events_needed() - falls} more."
        )
    lines += [_against_the_tool(reader, tool) for tool in reader.models("tool")]
    for frozen in reader.models("frozen"):
        lines.append(_adoption(reader, frozen, enough=falls >= events_needed()))
    return lines


def verdict(site: Study, frozen: str) -> str:
    """The advice on a visiting model, in a few words."""
    return _advice(_Reader(site), frozen, site["sites"]["falls"].iloc[0] >= events_needed())[0]


class _Reader:
    def __init__(self, site: Study) -> None:
        self._site = site
        self._measures = {(r.model, r.measure): r for r in site["measures"].itertuples()}
        self._differences = {
            (r.model, r.against, r.measure): r for r in site["differences"].itertuples()
        }

    def models(self, kind: str) -> list[str]:
        measures = self._site["measures"]
        return list(measures["model"][measures["kind"] == kind].unique())

    def measure(self, model: str, name: str) -> Any:
        return self._measures.get((model, name))

    def difference(self, model: str, against: str, name: str) -> Any:
        return self._differences.get((model, against, name))


def _shown(row: Any, style: str) -> str:
    limits = f" ({row.lower:{style}} to {row.upper:{style}})" if row.lower <= row.upper else ""
    return f"{row.estimate:{style}}{limits}"


def _against_the_tool(reader: _Reader, tool: str) -> str:
    gap = reader.difference(tool, LOCAL, "auroc")
    if gap.upper < 0:
        finding = "The model ranks patients better"
    elif gap.lower > 0:
        finding = "The tool ranks patients better"
    else:
        finding = "Neither clearly ranks patients better"
    text = f"The {tool} has {_shown(reader.measure(tool, 'auroc'), '.2f')}. {finding}."
    gap = reader.difference(tool, LOCAL, "caught_at_tool_workload")
    if gap is None or not gap.lower <= gap.upper:
        return text
    ours, theirs = (reader.measure(m, "caught_at_tool_workload").estimate for m in (LOCAL, tool))
    return (
        f"{text} With the tool's {reader.measure(tool, 'alerts_per_100_days').estimate:.0f} alerts "
        f"per 100 patient-days, the model catches {ours:.0%} of falls and the tool {theirs:.0%}. "
        + (
            "That gap could be chance."
            if gap.lower <= 0 <= gap.upper
            else "That gap is beyond chance."
        )
    )


def _adoption(reader: _Reader, frozen: str, *, enough: bool) -> str:
    auroc, level, alerts = (
        reader.measure(frozen, name)
        for name in ("auroc", "observed_over_expected", "alerts_per_100_days")
    )
    return (
        f"The model from {auroc.origin}, unchanged, has an AUROC of {_shown(auroc, '.2f')} here, "
        f"with {_shown(level, '.2f')} falls for each one that it forecasts, and it raises "
        f"{alerts.estimate:.0f} alerts per 100 patient-days. {_advice(reader, frozen, enough)[1]}"
    )


def _advice(reader: _Reader, frozen: str, enough: bool) -> tuple[str, str]:
    """In a few words, and in full."""
    auroc, level, slope = (
        reader.measure(frozen, name)
        for name in ("auroc", "observed_over_expected", "calibration_slope")
    )
    gain = reader.difference(frozen.removesuffix("frozen") + "refitted", frozen, "auroc")
    refit = "Train with it as the prior: fallrisk train SITE --prior MODEL."
    alerts, usual = (reader.measure(m, "alerts_per_100_days").estimate for m in (frozen, LOCAL))
    on_scale = level.lower <= 1 <= level.upper and slope.lower <= 1 <= slope.upper
    gaps = [reader.difference(frozen, tool, "auroc") for tool in reader.models("tool")]
    if not enough:
        return "Too few falls", f"There are too few falls to tell whether it works here. {refit}"
    unfit = f"so do not use it as it is. {refit}"
    if not auroc.lower > 0.5:
        return "Not shown to work", f"It is not shown to work here, {unfit}"
    if any(gap.upper < 0 for gap in gaps):
        return "The tool is better", f"The bedside tool ranks patients better, {unfit}"
    if gain.lower > 0:
        return "Refit", f"It works here, but ranks patients better after learning locally. {refit}"
    if on_scale and usual / _WORKLOAD_LEEWAY <= alerts <= usual * _WORKLOAD_LEEWAY:
        return "Try as it is", (
            "No fault is found in its ranking, scale or workload, so it can be tried as it is."
        )
    fault = "threshold does not suit this site" if on_scale else "risks are off this site's scale"
    finding = f"It ranks patients well enough, but its {fault}."
    if not reader.measure(frozen.removesuffix("frozen") + "recalibrated", "auroc"):
        return "Refit", f"{finding} {refit}"
    remedy = "Recalibrate it: fallrisk train SITE --prior MODEL --recalibrate."
    return "Recalibrate", f"{finding} {remedy}"
