"""What the tests for leaks need of each part of a source, before its rows are let go."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk.arrays import Ints
from fallrisk.checking.entries import Entries, any_record, by_item
from fallrisk.checking.repeats import Repeats, repeats
from fallrisk.clocks import DAY, NEVER
from fallrisk.etl.records import SiteRecords
from fallrisk.etl.windows import fall_times

# A commoner item is counted in a sample of the stays, which gives its days to within a few percent.
_ENOUGH_RECORDS = 10_000


class Fallers(NamedTuple):
    """By stay. Only the days in both `period` and `falls.complete` are tested."""

    # Each patient's first fall, or NEVER. Later falls follow post-fall care, rightly, and are not
    # independent of the first.
    tested: Ints
    exact: Ints  # the same, without falls that have only a date
    # From when, and until when, a tested fall could have happened.
    opening: Ints
    closing: Ints


class Exposure(NamedTuple):
    # By item: `days` on which a patient at risk had it, and `days_after` it that they were at risk.
    items: pd.DataFrame
    # Up to a day after each tested fall: item, stay, lead (seconds before it), mapped, unproven,
    # and `whole`, the item that stands for its source.
    near: pd.DataFrame
    # By item in `near`: the source, system, code, value, place and lead of one record.
    examples: pd.DataFrame
    repeats: Repeats


def fallers(records: SiteRecords) -> Fallers:
    site, stays = records.site, records.stays
    first, tested, exact = np.full((3, len(stays)), NEVER)
    if not (records.falls and site.settings.falls):
        return Fallers(tested, exact, stays.admitted, stays.admitted)
    starts, ends = zip(
        site.settings.period.bounds(site.zone),
        site.settings.falls.complete.bounds(site.zone),
        strict=True,
    )
    opening, closing = max(starts), min(*ends, records.last_movement + DAY)
    falls = records.falls.falls
    time, stay = fall_times(falls), falls["stay"].to_numpy()
    np.minimum.at(first, stay, time)
    chosen = np.flatnonzero((time == first[stay]) & (time >= opening) & (time <= closing))
    chosen = chosen[np.argsort(time[chosen], kind="stable")]
    chosen = chosen[~pd.Index(stays.patient.codes[stay[chosen]]).duplicated()]
    tested[stay[chosen]] = time[chosen]
    chosen = chosen[(falls["start"] == falls["end"]).to_numpy()[chosen]]
    exact[stay[chosen]] = time[chosen]
    ended = np.minimum(np.minimum(stays.discharged, closing), first)
    return Fallers(tested, exact, np.maximum(stays.admitted, opening), ended)


def exposure(entries: Entries, records: SiteRecords) -> Exposure:
    table, fell = entries.table, fallers(records)
    source = entries.records.rows.source.name
    counts = [_days_at_risk(table, item, fell) for item in ("code", "code_value")]
    items = pd.concat([counts[0], counts[1][~counts[1].index.isin(counts[0].index)]])

    stay, known = table["stay"].to_numpy(), table["known"].to_numpy()
    rows = np.flatnonzero((fell.tested < NEVER)[stay])
    lead = fell.tested[stay[rows]] - known[rows]
    in_time = (lead > -DAY) & (known[rows] < records.stays.discharged[stay[rows]])
    near = by_item(table.take(rows[in_time]).assign(lead=lead[in_time]))
    best = nearest(near)
    examples = entries.described(best["row"].to_numpy()).set_axis(best.index)
    examples["value"] = examples["value"].where(best["code"] != best.index, "")
    return Exposure(
        items,
        near[["item", "stay", "lead", "mapped", "unproven"]].assign(whole=any_record(source)),
        examples.assign(source=source, lead=best["lead"]).reset_index(),
        repeats(entries, fell.tested, fell.closing),
    )


def nearest(records: pd.DataFrame) -> pd.DataFrame:
    """By item, the record that came last before a fall, or else first after one."""
    order = np.lexsort((records["lead"].abs(), records["lead"] <= 0))
    return records.take(order).drop_duplicates("item").set_index("item")


def _days_at_risk(table: pd.DataFrame, item: str, fell: Fallers) -> pd.DataFrame:
    number, stay, known = (table[name].to_numpy() for name in (f"{item}_number", "stay", "known"))
    stride = np.bincount(number) // _ENOUGH_RECORDS + 1
    hashes = np.empty(len(stride), dtype=np.uint64)
    hashes[number] = table[item].to_numpy()
    # Fallers are never sampled, so no item has fewer days than falls.
    has_fallen = fell.tested < NEVER
    lot = np.where(has_fallen, 0, np.random.default_rng(0).random(len(has_fallen)))
    rows = np.flatnonzero(lot[stay] < (1 / stride)[number])
    rows = rows[known[rows] < fell.closing[stay[rows]]]
    number, stay, known = number[rows], stay[rows], known[rows]
    weight = np.where(has_fallen[stay], 1, stride[number])

    pair, distinct = pd.factorize(number * len(has_fallen) + stay)
    left = np.maximum(fell.closing[stay] - np.maximum(known, fell.opening[stay]), 0) / DAY
    after, owner = np.zeros(len(distinct)), distinct // len(has_fallen)
    np.maximum.at(after, pair, left * weight)
    is_new_day = ~pd.Index(pair * (2 * NEVER // DAY) + known // DAY).duplicated()
    is_new_day &= known > fell.opening[stay] - DAY
    counts = {
        "days": np.bincount(number, weight * is_new_day, len(stride)),
        "days_after": np.bincount(owner, after, len(stride)),
    }
    return pd.DataFrame(counts, hashes, dtype="float32")
