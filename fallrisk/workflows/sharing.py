"""Models on their way between hospitals."""

from collections.abc import Sequence

from fallrisk import bn
from fallrisk.bn.sharing.disclosure import MIN_PATIENTS
from fallrisk.training.sharing import pool_sites, share_site
from fallrisk.workflows.models import AnyModel, as_model


def share(model: AnyModel, min_patients: int = MIN_PATIENTS) -> bn.Model:
    """A copy to send to another hospital. It shows no cell that rests on fewer patients."""
    loaded = as_model(model)
    return (share_site if loaded.about else bn.shareable)(loaded, min_patients)


def pool(models: Sequence[AnyModel]) -> bn.Model:
    """Several hospitals' models as one prior, in which no patient's records count twice."""
    loaded = [as_model(model) for model in models]
    return pool_sites(loaded) if any(model.about for model in loaded) else bn.pool(loaded)
