"""Report cards: each prior's coverage and error on simulated units, and a national run.

Name `priors` or `national` to run only one.
"""

import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from benchmarks.common import command, report
from fallrisk.profiling.cards.peers import CERTAIN, PRIORS, compare
from fallrisk.profiling.indicators.families import BETA, GAMMA, NORMAL

REPEATS = {5: 30, 25: 8, 160: 3, 3000: 1}
SPREADS = (0, 0.2, 0.5, 1)  # the standard deviation of true values, on the log or logit scale
# A family, a typical true value and a typical size. Scores have a variance of 1 within units.
WORLDS = {
    "falls": (GAMMA, 4.3, 2.3),
    "rare": (GAMMA, 0.1, 2.3),
    "ulcers": (BETA, 0.055, 24),
    "scores": (NORMAL, 3.5, 17),
}
INDICATORS, UNITS = 163, 10_000


def simulate(random, family, typical, size, count, spread):
    """True values are normal on the linked scale, which no prior for counts assumes."""
    sizes, effects = size * random.lognormal(0, 0.7, count), random.normal(0, spread, count)
    if family is GAMMA:
        true = typical * np.exp(effects)
        return true, random.poisson(true * sizes).astype(float), sizes
    sizes = np.ceil(sizes)
    if family is BETA:
        true = expit(logit(typical) + effects)
        return true, random.binomial(sizes.astype(int), true).astype(float), sizes
    true = typical + effects
    return true, random.normal(true, sizes**-0.5) * sizes, sizes


def trials():
    random = np.random.default_rng(0)
    for (world, shape), (count, repeats), spread in product(
        WORLDS.items(), REPEATS.items(), SPREADS
    ):
        for _ in range(repeats):
            true, totals, sizes = simulate(random, *shape, count, spread)
            for prior in PRIORS:
                units = compare(shape[0], totals, sizes, prior).units
                # Where the flat prior has no answer, its interval misses and its estimate is raw.
                estimate = totals / sizes if prior == "flat" else units["estimate"]
                yield {
                    "world": world,
                    "units": count,
                    "spread": spread,
                    "prior": prior,
                    "coverage": ((units["lower"] <= true) & (true <= units["upper"])).mean(),
                    "squares": ((estimate - true) ** 2).mean(),
                    "flagged": (abs(units["below"] - 0.5) > CERTAIN - 0.5).mean(),
                }


def priors():
    cells = pd.DataFrame(trials()).groupby(["world", "units", "spread", "prior"]).mean()
    raw = cells["squares"].xs("flat", level="prior")
    cells["error"] = np.sqrt(cells["squares"] / raw)
    cells = cells.reset_index()
    differing, alike = cells[cells["spread"] > 0], cells[cells["spread"] == 0]
    for by in ("units", "world"):
        table = differing.groupby([by, "prior"]).agg(
            coverage=("coverage", "mean"), lowest=("coverage", "min"), error=("error", "mean")
        )
        table["false flags"] = alike.groupby([by, "prior"])["flagged"].mean()
        report(table.reset_index())


def national():
    random, rows = np.random.default_rng(0), []
    commands = {"rates": ("falls", "--days", 1000), "proportions": ("ulcers", "--cases", 1)}
    for name, (world, option, per) in commands.items():
        family, typical, size = WORLDS[world]
        parts = []
        for indicator in range(INDICATORS):
            level, scale = typical * random.lognormal(-0.5, 1), size * random.uniform(1, 5)
            spread = random.uniform(0, 0.8)
            _, events, sizes = simulate(
                random, family, min(level, 9 * typical), scale, UNITS, spread
            )
            columns = {"events": events.astype(int), "volume": np.ceil(sizes * per).astype(int)}
            parts.append(pd.DataFrame({"indicator": indicator, "unit": range(UNITS), **columns}))
        with tempfile.TemporaryDirectory() as scratch:
            pd.concat(parts).to_csv(table := Path(scratch) / "national.csv", index=False)
            seconds, peak = command(
                *("profile", name, table, "--unit", "unit", "--events", "events", option, "volume"),
                *("--indicator", "indicator", "--tables-only", "-o", scratch),
                repeats=1,
            )
        rows.append({"command": name, "cards": INDICATORS * UNITS, "seconds": seconds, "MB": peak})
    report(rows)


if __name__ == "__main__":
    for part in (national, priors):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
