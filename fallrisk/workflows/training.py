"""Training a site's model, and preparing models for other hospitals."""

from collections.abc import Sequence

from fallrisk import bn
from fallrisk.errors import InputError
from fallrisk.privacy import MIN_PATIENTS
from fallrisk.training import AlertRule, FallNode, Trainer, pool_sites, recalibrated, share_site
from fallrisk.workflows.inputs import AnyModel, AnySite, as_model, windows


def train(
    site: AnySite,
    *,
    fall_node: FallNode = "logistic",
    prior: AnyModel | None = None,
    recalibrate: bool = False,
    alerts: AlertRule | None = None,
) -> bn.Model:
    """A site's model, from all of its windows. Save it with `fallrisk.bn.save`.

    The prior is the guideline graph's, under another site's model if one is given. With
    `recalibrate`, that model learns only a base rate, a slope and a threshold.
    """
    earlier, alerts = as_model(prior) if prior else None, alerts or AlertRule()
    if not recalibrate:
        return Trainer(windows(site), fall_node=fall_node, prior=earlier).train(alerts)
    if not earlier:
        raise InputError("To recalibrate, give the other site's model as the prior.")
    return recalibrated(windows(site), earlier, alerts)


def share(model: AnyModel, min_patients: int = MIN_PATIENTS) -> bn.Model:
    """A copy to send to another hospital. It shows no cell that rests on fewer patients."""
    loaded = as_model(model)
    return (share_site if loaded.about else bn.shareable)(loaded, min_patients)


def pool(models: Sequence[AnyModel]) -> bn.Model:
    """Several hospitals' models as one prior, in which no patient's records count twice."""
    loaded = [as_model(model) for model in models]
    return pool_sites(loaded) if any(model.about for model in loaded) else bn.pool(loaded)
