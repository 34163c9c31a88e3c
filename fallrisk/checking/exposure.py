"""What the tests for leaks keep of a part: how common each item is, and the fallers' records."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk.arrays import Ints
from fallrisk.checking.entries import Entries, by_item, mixed
from fallrisk.etl import Site
from fallrisk.etl.records import FallRecords, Stays
from fallrisk.etl.windows import fall_times
from fallrisk.tables import DAY, NEVER


class Exposure(NamedTuple):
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

    reporting = site.settings.falls
    opening, closing = reporting.complete.bounds(site.zone) if reporting else (0, 0)
    closing = min(closing, int(stays.admitted.max()) + DAY) if closing == NEVER else closing
    left = np.minimum(stays.discharged, closing)[stay] - np.maximum(known, opening)
    at_risk = table[["item", "stay", "known"]].assign(left=left / DAY)
    at_risk = at_risk[(left > 0) & (known < fell.first[stay])]
    daily = at_risk[at_risk["known"] > opening - DAY]
    days = _distinct(daily, mixed([daily["stay"].to_numpy(), daily["known"].to_numpy() // DAY]))
    first = _distinct(at_risk := at_risk.sort_values("known"), at_risk["stay"].to_numpy())
    counts = {
        "days": days["item"].value_counts(),
        "days_after": first.groupby("item")["left"].sum(),
    }
    items = pd.DataFrame({"patients": patients} | counts, patients.index).fillna(0)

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
