"""Training a site's model, and preparing models for other hospitals."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from fallrisk import bn, checking, training
from fallrisk.errors import InputError
from fallrisk.etl import Windows
from fallrisk.etl.records import EventRows, SiteRecords
from fallrisk.etl.windows import build_and_summarise
from fallrisk.privacy import MIN_PATIENTS
from fallrisk.progress import announce, within
from fallrisk.workflows.inputs import AnySite, as_site

AnyModel = str | Path | bn.Model


def as_model(model: AnyModel) -> bn.Model:
    return model if isinstance(model, bn.Model) else bn.load(model)


class _PartSummary(NamedTuple):
    """All that training needs of a part's raw rows, which are read only once."""

    leaks: checking.Exposure | None


def _summarise(records: SiteRecords, events: EventRows) -> _PartSummary:
    return _PartSummary(leaks=checking.summary_for_leaks(records, events))


def windows(site: AnySite, *, published: bool = False) -> Windows:
    """Read a site's records, and build a window for each stay and prediction time.

    `published` adds the windows of the published study's protocol, for comparison.
    """
    return checked_windows(site, published=published)


def checked_windows(site: AnySite, *, published: bool = False) -> checking.CheckedWindows:
    """The one reading of a site's records, for its windows and for all that training checks."""
    if isinstance(site, checking.CheckedWindows) and (site.published is not None or not published):
        return site
    loaded = as_site(site)
    with within(loaded.name):
        built, records, summaries = build_and_summarise(loaded, _summarise, published=published)
        parts = [part for of_source in summaries.values() for part in of_source]
        announce("Checking for leaks")
        # Windows that were built elsewhere are kept, though their records had to be read again.
        if isinstance(site, Windows) and (site.published is not None or not published):
            built = site
        return checking.checked(built, records, [part.leaks for part in parts])


def train(
    site: AnySite,
    *,
    fall_node: training.FallNode = "logistic",
    prior: AnyModel | None = None,
    recalibrate: bool = False,
    alerts: training.AlertRule | None = None,
) -> bn.Model:
    """A site's model, from all of its windows. Save it with `fallrisk.bn.save`.

    The prior is the guideline graph's, under another site's model if one is given. With
    `recalibrate`, that model learns only a base rate, a slope and a threshold.

    A serious finding that the site file does not name as `reviewed` raises `FailedCheckError`.
    """
    earlier, alerts = as_model(prior) if prior else None, alerts or training.AlertRule()
    if recalibrate and not earlier:
        raise InputError("To recalibrate, give the other site's model as the prior.")
    built = checked_windows(site)
    remarks = checking.remarks(checking.refuse_unfit_windows(built))
    if earlier and recalibrate:
        model = training.recalibrated(built, earlier, alerts)
    else:
        model = training.Trainer(built, fall_node=fall_node, prior=earlier).train(alerts)
    model = training.with_baseline(model, built)
    return replace(model, about={**model.about, "checks": [remark.text for remark in remarks]})


def share(model: AnyModel, min_patients: int = MIN_PATIENTS) -> bn.Model:
    """A copy to send to another hospital. It shows no cell that rests on fewer patients."""
    loaded = as_model(model)
    return (training.share_site if loaded.about else bn.shareable)(loaded, min_patients)


def pool(models: Sequence[AnyModel]) -> bn.Model:
    """Several hospitals' models as one prior, in which no patient's records count twice."""
    loaded = [as_model(model) for model in models]
    return training.pool_sites(loaded) if any(model.about for model in loaded) else bn.pool(loaded)
