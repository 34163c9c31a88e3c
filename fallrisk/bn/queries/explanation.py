"""Why this case: what each finding adds to its risk, and which blank would tell the most."""

import numpy as np
import pandas as pd

from fallrisk.arrays import Floats, Ints
from fallrisk.bn.engine import BLANK
from fallrisk.bn.model import Model
from fallrisk.bn.queries.posterior import belief_parts
from fallrisk.bn.queries.risk import probability
from fallrisk.bn.queries.target import Target
from fallrisk.progress import announce
from fallrisk.tables import categorical

BASELINE = "(baseline)"
ORDERS = 16
_CELLS_AT_ONCE = 2**24
_NOTHING = 1e-12  # bits that are only rounding error
_CERTAIN = 35.0  # log odds at which a probability is 0 or 1 to the last digit


def explain(model: Model, cases: pd.DataFrame, outcome: str | None = None) -> pd.DataFrame:
    """For each case, the baseline risk and each finding's contribution. They sum to its risk.

    A contribution is what the finding adds to the log odds when findings are entered one by one,
    averaged over a fixed set of orders (a Shapley value), and scaled to the change in risk. A blank
    adds nothing. Each of the model's `responses` groups has one column for all its nodes.
    """
    target = Target(model, outcome)
    codes = target.encode(cases)
    names = [g if (g := model.groups.get(n)) in model.responses else n for n in target.states]
    # A pair is entered with the later of its two findings, and so is shared between them.
    inputs, nodes = target.model.inputs, pd.Index(list(target.states))
    halves = np.array([nodes.get_indexer(pd.Index(inputs[n].pair or (n, n))) for n in nodes])
    player_of, players = pd.factorize(pd.Index(names)[halves[:, 0]])
    forward = np.random.default_rng(0).random((ORDERS // 2, len(players))).argsort(axis=1)
    # With each order goes its reverse, which makes the share of every pair of findings exact.
    turns = np.concatenate([forward, len(players) - 1 - forward])

    added = np.empty((len(cases), len(players)))
    size = max(_CELLS_AT_ONCE // (len(players) * codes.shape[0]), 1)
    for start in range(0, len(cases), size):
        announce(f"Explaining: {start:,} of {len(cases):,} cases")
        part = codes[:, start : start + size]
        steps = [
            _steps(target, part, turn[player_of][halves].max(axis=1), len(players))[turn]
            for turn in turns
        ]
        added[start : start + size] = np.mean(steps, axis=0).T

    baseline = float(probability(np.array(target.base_log_odds)))
    risk, total = probability(target.log_odds(target.batch(codes))), added.sum(axis=1)
    slope = np.full(len(cases), baseline * (1 - baseline))
    np.divide(risk - baseline, total, out=slope, where=~(np.abs(total) < 1e-9))
    table = pd.DataFrame(added * slope[:, np.newaxis], index=cases.index, columns=players)
    table.insert(0, BASELINE, baseline)
    return table.drop(columns=target.node, errors="ignore")


def _steps(target: Target, codes: Ints, turn_of_node: Ints, turns: int) -> Floats:
    """The change in each case's log odds at each turn, as findings are entered in one order."""
    has_news = np.zeros((turns, codes.shape[1]), dtype=bool)
    for turn, states in zip(turn_of_node, codes, strict=True):
        has_news[turn] |= states != BLANK
    turn_of_row, case_of_row = np.nonzero(has_news)
    so_far = codes[:, case_of_row]
    for turn, states in zip(turn_of_node, so_far, strict=True):
        states[: np.searchsorted(turn_of_row, turn)] = BLANK
    log_odds = np.full((turns + 1, codes.shape[1]), target.base_log_odds)
    log_odds[1:][has_news] = target.log_odds(target.batch(so_far))
    for turn in range(turns):
        np.copyto(log_odds[turn + 1], log_odds[turn], where=~has_news[turn])
    changes: Floats = np.diff(np.clip(log_odds, -_CERTAIN, _CERTAIN), axis=0)
    return changes


def value_of_information(
    model: Model, cases: pd.DataFrame, outcome: str | None = None
) -> pd.DataFrame:
    """For each case and each of its blanks, the bits that a finding would tell about the outcome.

    Known nodes have NaN. Responses and latent nodes cannot be assessed, and have no column.
    """
    target = Target(model, outcome)
    codes, starts = target.encode(cases), target.model.tree.state_starts[:-1]
    bits = np.empty((len(cases), codes.shape[0]))
    for part in belief_parts(target.model, len(cases)):
        batch = target.batch(block := codes[:, part])
        risk = probability(target.log_odds(batch))[:, np.newaxis]
        without, within = (np.nan_to_num(batch.beliefs(p)[0]) for p in target.potentials)
        either = (1 - risk) * without + risk * within
        gains = (p * _divergence(b, either) for p, b in ((1 - risk, without), (risk, within)))
        bits[part] = np.add.reduceat(sum(gains), starts, axis=1).clip(0) / np.log(2)
        bits[part][block.T != BLANK] = np.nan
    table = pd.DataFrame(bits, index=cases.index, columns=list(target.states))
    return table[[n for n in target.assessable if model.groups.get(n) not in model.responses]]


def _divergence(belief: Floats, either: Floats) -> Floats:
    """SciPy's `rel_entr`, which would take longer to import than a ward does to score."""
    ratio = np.divide(belief, either, out=np.ones_like(belief), where=(belief > 0) & (either > 0))
    return belief * np.log(ratio)


def most_telling(bits: pd.DataFrame) -> pd.Series:
    """From a table of `value_of_information`, each case's best node, if any tells something."""
    candidates = np.column_stack([np.full(len(bits), _NOTHING), bits.fillna(0)])
    return pd.Series(categorical(candidates.argmax(axis=1) - 1, bits.columns), index=bits.index)
