"""Tests of whether an item goes with falls more closely than a true risk factor could.

None asks whether there is an association, as every risk factor has one. Each asks whether it is
beyond a limit. The limits are assumptions.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from fallrisk.arrays import Ints
from fallrisk.checking.entries import ANY_RECORD, Entries, by_item, row_hashes
from fallrisk.clocks import DAY, NEVER
from fallrisk.etl import Site
from fallrisk.etl.records import FallRecords, Stays
from fallrisk.etl.windows import fall_times
from fallrisk.privacy import is_shareable

HOUR = DAY // 24
JUST_BEFORE, BUNCHED, HINDSIGHT, AFTER = SIGNS = ("just before", "bunched", "hindsight", "after")
COLUMNS = [
    *("source", "system", "code", "value", "mapped", "sign", "hours"),
    *("falls", "expected", "chance", "unproven", "place"),
]
# How many times the hospital's fall rate a true risk factor may give, for a day and for a stay.
MOST_IN_A_DAY, MOST_IN_A_STAY = 10, 5
# How many times its usual odds a record may truly have in the hours before a fall.
_MOST_BUNCHING = 1.5
_HOURS, _EARLIER_DAYS = (1, 4, 12), 3
TESTS_OF_AN_ITEM = 3 + len(_HOURS)


class Exposure(NamedTuple):
    """What the tests need of a part: how common each item is, and the fallers' records."""

    # By item: `patients`; `days` on which one had it; and `days_after`, to the end of their stays.
    items: pd.DataFrame
    # Up to a day after each tested fall: item, stay, lead (seconds before it), mapped, unproven.
    near: pd.DataFrame
    # By item in `near`: the system, code, value, place and lead of its last record before a fall.
    examples: pd.DataFrame


class Fallers(NamedTuple):
    """By stay."""

    first: Ints  # the time of its first fall, or NEVER
    # The same, for each patient's first fall while reports are complete. Later falls follow
    # post-fall care, rightly, and are not independent of the first.
    tested: Ints
    exact: Ints  # the same again, without falls that have only a date


def fallers(site: Site, stays: Stays, records: FallRecords | None) -> Fallers:
    first, tested, exact = np.full((3, len(stays)), NEVER)
    if records and site.settings.falls:
        opening, closing = site.settings.falls.complete.bounds(site.zone)
        falls = records.falls.assign(time=fall_times(records.falls)).sort_values("time")
        falls = falls.drop_duplicates("stay")
        first[falls["stay"]] = falls["time"]
        falls = falls[falls["time"].between(opening, closing)]
        falls = falls[~pd.Index(stays.patient.codes[falls["stay"]]).duplicated()]
        tested[falls["stay"]] = falls["time"]
        exact[falls["stay"]] = np.where(falls["start"] == falls["end"], falls["time"], NEVER)
    return Fallers(first, tested, exact)


def exposure(entries: Entries, site: Site, stays: Stays, fell: Fallers) -> Exposure:
    table = by_item(entries.table.drop(columns="time"))
    stay, known = table["stay"].to_numpy(), table["known"].to_numpy()
    patients = _distinct(table, table["patient"].to_numpy())["item"].value_counts()

    # Days at risk: while reports are complete, and before the stay's first fall.
    reporting = site.settings.falls
    opening, closing = reporting.complete.bounds(site.zone) if reporting else (0, 0)
    closing = min(closing, int(stays.admitted.max()) + DAY) if closing == NEVER else closing
    left = np.minimum(stays.discharged, closing)[stay] - np.maximum(known, opening)
    at_risk = table[["item", "stay", "known"]].assign(left=left / DAY)
    at_risk = at_risk[(left > 0) & (known < fell.first[stay])]
    daily = at_risk[at_risk["known"] > opening - DAY]
    days = _distinct(
        daily, row_hashes([daily["stay"].to_numpy(), daily["known"].to_numpy() // DAY])
    )
    first = _distinct(at_risk := at_risk.sort_values("known"), at_risk["stay"].to_numpy())
    counts = {
        "days": days["item"].value_counts(),
        "days_after": first.groupby("item")["left"].sum(),
    }
    items = pd.DataFrame({"patients": patients} | counts, patients.index).fillna(0)

    # The fallers' records, by how long before the fall each was known.
    lead = fell.tested[stay] - known
    in_time = (fell.tested[stay] < NEVER) & (lead > -DAY) & (known < stays.discharged[stay])
    near = table.assign(lead=lead)[in_time]
    best = nearest(near)
    examples = entries.described(best["row"].to_numpy()).set_axis(best.index)
    examples["value"] = examples["value"].where(best["code"] != best.index, "")
    near = near[["item", "stay", "lead", "mapped", "unproven"]]
    return Exposure(items.astype("float32"), near, examples.assign(lead=best["lead"]).reset_index())


def nearest(records: pd.DataFrame) -> pd.DataFrame:
    """By item, the record that came last before a fall, or else first after one."""
    order = np.lexsort((records["lead"].abs(), records["lead"] <= 0))
    return records.take(order).drop_duplicates("item").set_index("item")


def _distinct(table: pd.DataFrame, unit: Ints) -> pd.DataFrame:
    """Each item's first row in each unit."""
    pairs = table["item"] + unit.astype(np.uint64)
    return table[~pairs.duplicated()]


def suspects(
    parts: Sequence[Exposure], stays: Stays, fell: Fallers, rate: float, level: float
) -> pd.DataFrame:
    """The items with a chance under `level`, each under its first sign. `rate` is falls a day."""
    near = pd.concat(part.near for part in parts)
    seen = pd.Index(near["item"].unique())
    items = pd.concat(p.items[p.items.index.isin(seen)] for p in parts).groupby(level=0).sum()
    lead, before = near["lead"], near[near["lead"] > 0]
    daily, later = items["days"] * rate, items["days_after"] * rate
    tests = [
        _excess(near[lead.between(1, DAY)], daily, MOST_IN_A_DAY).assign(sign=JUST_BEFORE),
        *_bunching(before, stays, fell),
        _excess(before, later, MOST_IN_A_STAY).assign(sign=HINDSIGHT),
        _excess(near[lead <= 0], daily, MOST_IN_A_DAY).assign(sign=AFTER),
    ]
    found = pd.concat(tests)
    is_suspect: pd.Series = (found["chance"] < level) & is_shareable(found["falls"])
    found = found[is_suspect]
    found = found.assign(turn=found["sign"].map(SIGNS.index)).sort_values(["turn", "chance"])
    found = found[~found.index.duplicated()]
    examples = nearest(pd.concat(part.examples for part in parts))
    return found.join(examples.reindex(found.index).drop(columns="lead").fillna(""))


def _falls_with(records: pd.DataFrame) -> pd.DataFrame:
    return records.groupby("item").agg(
        falls=("stay", "nunique"), mapped=("mapped", "any"), unproven=("unproven", "mean")
    )


def _excess(records: pd.DataFrame, due: pd.Series, most: float) -> pd.DataFrame:
    """A Poisson test of the falls with each item, against those due at the hospital's rate."""
    found = _falls_with(records)
    expected = due.reindex(found.index).astype(float)
    chance = stats.poisson.sf(found["falls"] - 1, most * expected)
    return found.assign(expected=expected, chance=chance)


def _bunching(before: pd.DataFrame, stays: Stays, fell: Fallers) -> Iterator[pd.DataFrame]:
    """The hours before each fall against the same hours of that patient's earlier days.

    This case-crossover design is blind to who the patient is, and to the ward's daily routine.
    """
    before = before[before["lead"] <= (_EARLIER_DAYS + 1) * DAY]
    before = before[fell.exact[before["stay"]] < NEVER]
    before = pd.concat([before, before.assign(item=np.uint64(ANY_RECORD))], ignore_index=True)
    day, into = np.divmod(before["lead"].to_numpy() - 1, DAY)
    stayed = (fell.exact - stays.admitted)[before["stay"]]
    for hours in _HOURS:
        earlier = np.minimum((stayed - hours * HOUR) // DAY, _EARLIER_DAYS)
        records = before.assign(day=day, earlier=earlier)
        records = records[(into < hours * HOUR) & (day <= earlier) & (earlier > 0)]
        pairs = records.groupby(["item", "stay"]).agg(
            days=("day", "nunique"), last=("day", "min"), earlier=("earlier", "first")
        )
        days, without, hit = pairs["days"], pairs["earlier"] + 1 - pairs["days"], pairs["last"] == 0
        # A patient who has the item on every day says nothing either way.
        informative = without > 0
        most = _MOST_BUNCHING * days / (_MOST_BUNCHING * days + without)
        terms = {"informative": informative, "hits": hit & informative, "most": most * informative}
        sums = (
            pd.DataFrame(terms | {"usual": (days - hit) / pairs["earlier"]}).groupby("item").sum()
        )
        # A binomial at the mean chance has the heavier tail, so this errs towards silence.
        chance = stats.binom.sf(
            sums["hits"] - 1, sums["informative"], sums["most"] / sums["informative"]
        )
        found = _falls_with(records[records["day"] == 0])
        results = sums.assign(expected=sums["usual"], chance=chance)[["expected", "chance"]]
        yield found.join(results).assign(sign=BUNCHED, hours=hours)
