"""A stored run worked out again, and how two versions of a run differ."""

import numpy as np
import pandas as pd

from fallrisk import bn
from fallrisk.bn.model_file import model_from_text
from fallrisk.scoring.bedside import Bedside
from fallrisk.scoring.run import Run
from fallrisk.scoring.scores import scores_of
from fallrisk.training.record import training_of

_ROUNDING = 1e-9


def model_of(run: Run) -> bn.Model:
    return model_from_text(run.model, "the stored model")


def replayed(run: Run) -> pd.DataFrame:
    """The run's scores, from its stored model, protocol and inputs alone."""
    scores = run.scores.set_index("stay")
    if len(run.inputs):
        model, bedside = model_of(run), Bedside.model_validate_json(run.mapping)
        again = scores_of(model, training_of(model), bedside, run.inputs).set_axis(
            run.inputs["stay"]
        )
        scores.loc[again.index, again.columns] = again
    return scores.reset_index()


def differences(was: pd.DataFrame, now: pd.DataFrame) -> pd.DataFrame:
    """Between two tables with a row for each stay: stay, column, was, now."""
    was, now = (table.set_index("stay").assign(listed="yes") for table in (was, now))
    both = was.index.intersection(now.index)
    rows = [(stay, "listed", "yes", "no") for stay in was.index.difference(both)]
    rows += [(stay, "listed", "no", "yes") for stay in now.index.difference(both)]
    was, now = was.loc[both].align(now.loc[both], axis=1)
    for column in was.columns:
        old, new = was[column], now[column]
        if old.dtype.kind == new.dtype.kind == "f":
            changed = ~np.isclose(old, new, rtol=0, atol=_ROUNDING, equal_nan=True)
        else:
            changed = (_text(old) != _text(new)).to_numpy()
        cells = zip(both[changed], _text(old[changed]), _text(new[changed]), strict=True)
        rows += [(stay, column, before, after) for stay, before, after in cells]
    table = pd.DataFrame(rows, columns=["stay", "column", "was", "now"], dtype="str")
    return table.sort_values("stay", kind="stable", ignore_index=True)


def _text(cells: pd.Series) -> pd.Series:
    return cells.astype("str").fillna("")
