"""A model, however it is given."""

from pathlib import Path

from fallrisk import bn

AnyModel = str | Path | bn.Model


def as_model(model: AnyModel) -> bn.Model:
    return model if isinstance(model, bn.Model) else bn.load(model)
