"""Tests of whether an item goes with falls more closely than a true risk factor could.

None asks whether there is an association, as every risk factor has one. Each asks whether it is
beyond a limit. The limits are assumptions.
"""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
import pandas as pd
from scipy import stats

from fallrisk.checking.entries import Hashes
from fallrisk.checking.exposure import Exposure, Fallers, fallers, nearest
from fallrisk.checking.notices import FALSE_ALARMS
from fallrisk.checking.repeats import stillness
from fallrisk.clocks import DAY, NEVER
from fallrisk.etl import Site
from fallrisk.etl.records import SiteRecords, Stays
from fallrisk.privacy import is_shareable
from fallrisk.tables import normalize_text

HOUR = DAY // 24
SIGNS = ("just before", "overwritten", "bunched", "hindsight", "too early", "fall code", "after")
JUST_BEFORE, OVERWRITTEN, BUNCHED, HINDSIGHT, TOO_EARLY, FALL_CODE, AFTER = SIGNS
# How many times the hospital's fall rate a true risk factor may give, for a day and for a stay.
MOST_IN_A_DAY, MOST_IN_A_STAY = 10, 5
# A code that follows falls this many times as often as chance is part of the response to a fall.
_RESPONSE = 4
# The limit for what a fall itself brings about, where no recording time shows that it came first.
_MOST_UNPROVEN = 2
# How many times its usual odds a record may truly have in the hours before a fall.
_MOST_BUNCHING = 1.5
_HOURS, _EARLIER_DAYS = (1, 4, 12), 3
_TESTS_OF_AN_ITEM = 3 + len(_HOURS)
# The concept that a fall in hospital makes true.
_HAS_FALLEN = "fall_history"


def suspects(records: SiteRecords, parts: Sequence[Exposure], rate: float) -> pd.DataFrame:
    """A row for each item and each sign that it shows. `rate` is falls a day."""
    near = pd.concat(part.near for part in parts)
    examples = nearest(pd.concat(part.examples for part in parts)).drop(columns="lead")
    items = pd.concat(part.items[part.items.index.isin(examples.index)] for part in parts)
    items = items.groupby(level=0).sum().astype(float)
    daily, later = items["days"] * rate, items["days_after"] * rate
    before = near[near["lead"] > 0]
    earlier, after = _falls_with(before), _falls_with(near[near["lead"] <= 0])
    last_day = _falls_with(before[before["lead"] <= DAY])

    # An item counts once for each part that has it, which errs towards silence.
    level = FALSE_ALARMS / (sum(len(part.items) + 1 for part in parts) * _TESTS_OF_AN_ITEM)
    of_any_item = [
        _excess(last_day, daily, MOST_IN_A_DAY).assign(sign=JUST_BEFORE),
        *_bunching(before, records.stays, fallers(records)),
        _excess(earlier, later, MOST_IN_A_STAY).assign(sign=HINDSIGHT),
        _excess(after, daily, MOST_IN_A_DAY).assign(sign=AFTER),
    ]
    # The other tests are of the few items that are suspect beforehand, so they need less evidence.
    responses = _beyond(_excess(after, daily, _RESPONSE), level).index
    fall_codes = earlier[earlier["unproven"] > 0.5]
    fall_codes = fall_codes.loc[_codes_for_a_fall(examples.loc[fall_codes.index], records.site)]
    still = stillness([part.repeats for part in parts]).join(earlier.drop(columns="falls"))
    of_a_few = [
        _too_early(before[before["item"].isin(responses)], items["days"], rate),
        _excess(fall_codes, later, _MOST_UNPROVEN).assign(sign=FALL_CODE),
        still.assign(sign=OVERWRITTEN),
    ]
    found = pd.concat(
        [
            *(_beyond(tested, level) for tested in of_any_item),
            *(_beyond(tested, FALSE_ALARMS / max(len(tested), 1)) for tested in of_a_few),
        ]
    )
    sources = near[["item", "whole"]].drop_duplicates("whole")
    wholes = pd.DataFrame({"source": examples.loc[sources["item"], "source"].to_numpy()})
    described = pd.concat([examples, wholes.set_axis(pd.Index(sources["whole"]))]).fillna("")
    return found.join(described)


def _beyond(tested: pd.DataFrame, level: float) -> pd.DataFrame:
    is_suspect: pd.Series = (tested["chance"] < level) & is_shareable(tested["falls"])
    return tested[is_suspect]


def _codes_for_a_fall(examples: pd.DataFrame, site: Site) -> Hashes:
    """The diagnoses that say that the patient has fallen, which coders add because of a fall."""
    maps, found = cache(site.source_map), []
    for item, source, system, code in examples.loc[
        examples["value"] == "", ["source", "system", "code"]
    ].itertuples():
        systems = [system] if system else site.settings.events[source].system
        if any(normalize_text(name).startswith("icd") for name in systems):
            reading = maps(source, system).read(code)
            found += [item] if isinstance(reading, dict) and reading.get(_HAS_FALLEN) else []
    return np.array(found, dtype=np.uint64)


def _too_early(before: pd.DataFrame, days: pd.Series, rate: float) -> pd.DataFrame:
    """A binomial test of the days with a response to a fall that a first fall then followed."""
    tests: list[pd.DataFrame] = []
    for span in (1, 2):
        found = _falls_with(before[before["lead"] <= span * DAY])
        exposed = np.maximum(days.reindex(found.index).round(), found["falls"])
        most = np.where(found["unproven"] > 0.5, _MOST_UNPROVEN, MOST_IN_A_DAY)
        chance = stats.binom.sf(found["falls"] - 1, exposed, -np.expm1(-most * rate * span))
        found = found.assign(expected=exposed * rate * span, chance=chance)
        tests.append(found[is_shareable(found["falls"])].assign(sign=TOO_EARLY, hours=24 * span))
    return pd.concat(tests)


def _falls_with(records: pd.DataFrame) -> pd.DataFrame:
    return records.groupby("item").agg(
        falls=("stay", "nunique"), mapped=("mapped", "any"), unproven=("unproven", "mean")
    )


def _excess(found: pd.DataFrame, due: pd.Series, most: float) -> pd.DataFrame:
    """A Poisson test of the falls with each item, against those due at the hospital's rate."""
    expected = due.reindex(found.index).astype(float)
    chance = stats.poisson.sf(found["falls"] - 1, most * expected)
    return found.assign(expected=expected, chance=chance)


def _bunching(before: pd.DataFrame, stays: Stays, fell: Fallers) -> Iterator[pd.DataFrame]:
    """The hours before each fall against the same hours of that patient's earlier days.

    This case-crossover design is blind to who the patient is, and to the ward's daily routine.
    """
    before = before[before["lead"] <= (_EARLIER_DAYS + 1) * DAY]
    before = before[fell.exact[before["stay"]] < NEVER]
    before = pd.concat([before, before.assign(item=before["whole"])], ignore_index=True)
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
