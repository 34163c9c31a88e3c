"""Training a site's model, and preparing models for other hospitals."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from fallrisk import bn, training
from fallrisk.errors import InputError
from fallrisk.privacy import MIN_PATIENTS
from fallrisk.workflows.inputs import AnySite, windows

AnyModel = str | Path | bn.Model


def as_model(model: AnyModel) -> bn.Model:
    return model if isinstance(model, bn.Model) else bn.load(model)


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
    """
    earlier, alerts = as_model(prior) if prior else None, alerts or training.AlertRule()
    if not recalibrate:
        return training.Trainer(windows(site), fall_node=fall_node, prior=earlier).train(alerts)
    if not earlier:
        raise InputError("To recalibrate, give the other site's model as the prior.")
    return training.recalibrated(windows(site), earlier, alerts)


def share(model: AnyModel, min_patients: int = MIN_PATIENTS) -> bn.Model:
    """A copy to send to another hospital. It shows no cell that rests on fewer patients."""
    loaded = as_model(model)
    return (training.share_site if loaded.about else bn.shareable)(loaded, min_patients)


def pool(models: Sequence[AnyModel]) -> bn.Model:
    """Several hospitals' models as one prior, in which no patient's records count twice."""
    loaded = [as_model(model) for model in models]
    return training.pool_sites(loaded) if any(model.about for model in loaded) else bn.pool(loaded)
