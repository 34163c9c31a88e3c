"""A stored run worked out again, and how two versions of a run differ."""

import numpy as np
import pandas as pd

from fallrisk import bn
from fallrisk.bn import model_from_text
from fallrisk.scoring.patients import score_patients
from fallrisk.scoring.protocol import SiteProtocol
from fallrisk.scoring.run import Run, Scores
from fallrisk.training import metadata_of

_ROUNDING = 1e-9


def model_of(run: Run) -> bn.Model:
    return model_from_text(run.model, "the stored model")


def replayed(run: Run) -> Scores:
    """The run's scores, from its stored model, protocol and inputs alone."""
    model, protocol = model_of(run), SiteProtocol.model_validate_json(run.mapping)
    scores, metadata = run.scores.set_index("stay"), metadata_of(model)
    if len(run.inputs):
        again = score_patients(model, metadata, protocol, run.inputs).set_axis(run.inputs["stay"])
        scores.loc[again.index, again.columns] = again
    return Scores(
        scores.reset_index(),
        run.site,
        metadata.threshold,
        bool(protocol.protocol),
        run.notes,
        outcome=metadata.outcome,
    )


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
