"""Which rows name the same unit, and which name no unit but a total."""

import numpy as np
import pandas as pd

from fallrisk.errors import listing
from fallrisk.tables import categorical, normalize_text

TOTAL = "a total, and no unit"
_TOTALS = ("total", "totals", "grand total")
_ROUNDING = 0.99


def one_spelling(names: pd.Categorical) -> tuple[pd.Categorical, list[str]]:
    """Letter case and spacing make no new unit. The first spelling stands for the others."""
    spellings = names.categories
    merged = pd.factorize(spellings.map(normalize_text))[0]
    is_first = ~pd.Index(merged).duplicated()
    if is_first.all():
        return names, []
    note = (
        "Names that differ only in letter case or spacing are taken as one unit: "
        f"{listing(spellings[is_first][np.unique(merged[~is_first])], most=5)}."
    )
    return categorical(np.append(merged, -1)[names.codes], spellings[is_first]), [note]


def find_totals(names: pd.Categorical, counts: pd.DataFrame) -> tuple[list[str], list[str]]:
    """The names that say `Total` and whose counts are large enough for it, and a note of others."""
    named = [name for name in names.categories if normalize_text(name) in _TOTALS]
    if not named or (others := counts[~names.isin(named)]).empty:
        return [], []
    least = _ROUNDING * others.sum()
    units = [name for name in named if (counts[names == name].sum(min_count=1) < least).any()]
    notes = [
        f"{name} is taken as a unit, since its counts are less than the others' sum. If it is a "
        "total, delete it."
        for name in units
    ]
    return [name for name in named if name not in units], notes
