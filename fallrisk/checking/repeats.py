"""Whether a code's value stands still before falls, as when a later value overwrites the rest."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from fallrisk.arrays import Ints
from fallrisk.checking.entries import Entries
from fallrisk.clocks import NEVER

_STAYS_COMPARED, _FEWEST_COMPARED = 1_000, 20
_LONGEST_RUN = 12
# A run says something only if few patients have one so long. A true risk factor, such as a lasting
# illness, may make it this many times as common before a fall.
_RARE_RUN, _MOST_STILLNESS = 0.1, 3


class Repeats(NamedTuple):
    """A row for each stay and code with a value: item, stay, `records`, and the opening `run`."""

    fallers: pd.DataFrame  # before their fall
    others: pd.DataFrame  # a sample


def repeats(entries: Entries, tested: Ints, closing: Ints) -> Repeats:
    table = entries.table
    stay = table["stay"].to_numpy()
    is_chosen = np.bincount(stay, minlength=len(tested)) > 0
    others = np.flatnonzero(is_chosen & (tested == NEVER))
    is_chosen[np.random.default_rng(0).permutation(others)[_STAYS_COMPARED:]] = False
    rows = np.flatnonzero(is_chosen[stay])
    code, value, known = (table[name].to_numpy()[rows] for name in ("code", "code_value", "known"))
    wanted = np.flatnonzero((code != value) & (known < closing[stay[rows]]))
    group = table["code_number"].to_numpy()[rows] * len(tested) + stay[rows]
    order = wanted[np.lexsort((known[wanted], group[wanted]))]
    code, value, group, stay = code[order], value[order], group[order], stay[rows][order]

    starts = np.flatnonzero(np.diff(group, prepend=-1))
    changes = np.flatnonzero((group[1:] != group[:-1]) | (value[1:] != value[:-1])) + 1
    run_ends = np.append(changes, len(group))[np.searchsorted(changes, starts, side="right")]
    lengths = {"records": np.diff(starts, append=len(group)), "run": run_ends - starts}
    found = pd.DataFrame({"item": code[starts], "stay": stay[starts]} | lengths)
    found = found[found["records"] > 1]
    fell = tested[found["stay"]] < NEVER
    return Repeats(found[fell], found[~fell])


def stillness(parts: Sequence[Repeats]) -> pd.DataFrame:
    """By code: the `falls` before which it never changed, those `expected`, and their `chance`."""
    fallers = pd.concat(part.fallers for part in parts).sort_values("records")
    fallers = fallers.drop_duplicates(["item", "stay"], keep="last")  # a stay may span two parts
    others = pd.concat(part.others for part in parts)
    codes = pd.Index(fallers["item"].unique())
    others = others[others["item"].isin(codes)]

    def at_least(column: str) -> Ints:
        """By code and by length, how many of the other stays reach that length."""
        counts = np.zeros((len(codes), _LONGEST_RUN + 1), dtype=int)
        length = others[column].clip(upper=_LONGEST_RUN).to_numpy()
        np.add.at(counts, (codes.get_indexer(pd.Index(others["item"])), length), 1)
        return counts[:, ::-1].cumsum(axis=1)[:, ::-1]

    length = fallers["records"].clip(upper=_LONGEST_RUN).to_numpy()
    cell = codes.get_indexer(pd.Index(fallers["item"])), length
    compared = at_least("records")[cell]
    usual = (at_least("run")[cell] + 1) / (compared + 2)
    terms = pd.DataFrame({"falls": fallers["run"].to_numpy() >= length, "expected": usual})
    terms["item"] = fallers["item"].to_numpy()
    found: pd.DataFrame = (
        terms[(compared >= _FEWEST_COMPARED) & (usual <= _RARE_RUN)].groupby("item").sum()
    )
    chance = stats.poisson.sf(found["falls"] - 1, _MOST_STILLNESS * found["expected"])
    return found.assign(chance=chance)
