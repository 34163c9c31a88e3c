"""Many sites' results at a glance."""

from __future__ import annotations

import pandas as pd

from fallrisk.evaluation.advice import conclusions, verdict
from fallrisk.evaluation.external_models import FEW_SITES
from fallrisk.evaluation.study import Study

_KINDS = {
    "local": "A model trained at the site",
    "tool": "The bedside tool",
    "frozen": "The visiting model, unchanged,",
    "refitted": "The visiting model, refitted,",
}


def is_many(study: Study) -> bool:
    return len(study["sites"]) > FEW_SITES


def overview(study: Study) -> pd.DataFrame:
    """A row for each site: the AUROC of each kind of forecast, and how its last visitor did."""
    limited = [f"{name}{end}" for name in (*_KINDS, "level") for end in ("", "_lower", "_upper")]
    columns = ["site", "patients", "falls", *limited, "advice", "conclusions"]
    return pd.DataFrame([_row(site) for site in study.by_site()], columns=columns)


def summary(sites: pd.DataFrame) -> list[str]:
    """What an `overview` comes to, in plain words."""
    patients, falls = sites["patients"].sum(), sites["falls"].sum()
    lines = [f"The {len(sites):,} sites have {patients:,.0f} patients and {falls:,.0f} falls."]
    for kind, subject in _KINDS.items():
        if count := sites[kind].count():
            low, median, high = sites[kind].quantile([0.25, 0.5, 0.75])
            lines.append(
                f"{subject} has a median AUROC of {median:.2f} at {count:,} sites, with the middle "
                f"half from {low:.2f} to {high:.2f}."
            )
    advice = [
        f"{what} at {n:,} of {len(sites):,} sites"
        for what, n in sites["advice"].value_counts().items()
    ]
    return lines + [f"Advice on the visiting model: {'; '.join(advice).lower()}."] * bool(advice)


def _row(site: Study) -> dict[str, object]:
    row = {name: site["sites"][name].iloc[0] for name in ("site", "patients", "falls")}
    external = ""
    for one in site["measures"].itertuples():
        if one.measure == "auroc":
            name = str(one.kind)
        elif (one.measure, one.kind) == ("observed_over_expected", "frozen"):
            name, external = "level", str(one.model)
        else:
            continue
        row |= {name: one.estimate, f"{name}_lower": one.lower, f"{name}_upper": one.upper}
    advice = verdict(site, external) if external else None
    return row | {"advice": advice, "conclusions": conclusions(site)}
