"""One index over several indicators."""

import numpy as np
import pandas as pd

from fallrisk.errors import InputError
from fallrisk.profiling.cards.report_cards import Cards


def overall_index(*cards: Cards) -> pd.DataFrame:
    """The chance that a unit beats its benchmark on all indicators, if they are independent.

    It falls with their number, so it is empty for a unit that lacks one that its peers have.
    """
    peers, *others = ([key for key in ("group", "period") if key in one.units] for one in cards)
    if any(keys != peers for keys in others):
        raise InputError("For an overall index, give all cards the same periods and peer groups.")
    rows = pd.concat(
        one.units[["unit", *peers, "quality_index"]].assign(
            card=position, indicator=one.units.get("indicator", "")
        )
        for position, one in enumerate(cards)
    ).reset_index(drop=True)
    # How many indicators the peers have, counting only those on which someone was compared.
    rows["indicator"] = rows.dropna().groupby(["card", "indicator"]).ngroup()
    everyone = rows.groupby(peers or np.zeros(len(rows)))
    rows["wanted"] = everyone["indicator"].transform("nunique").clip(lower=1)
    overall = rows.groupby(["unit", *peers], sort=False).agg(
        indicators=("quality_index", "count"),
        overall_index=("quality_index", "prod"),
        wanted=("wanted", "first"),
    )
    overall.loc[overall["indicators"] < overall.pop("wanted"), "overall_index"] = np.nan
    return overall.reset_index()
