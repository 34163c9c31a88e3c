"""Patients who have fresh records, and no row in `stays`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Ints
from fallrisk.clocks import DAY, NEVER, as_local
from fallrisk.etl.records import SiteRecords, Stays
from fallrisk.etl.rows import Account, Rows, Source, read_in_parts
from fallrisk.etl.site import STAYS, EventTable
from fallrisk.etl.sources import Request

NO_STAY = "it has fresh records, and no row in stays"
_WHOSE = ("stay", "patient")


def strangers_in(stays: Stays, rows: Rows, wanted: Bools | None = None) -> pd.DataFrame | None:
    """stay, patient, time, known: the recent rows whose id is not among those that were read."""
    table, scope = rows.source.table, stays.scope
    if not (_may_show_strangers(table) and scope.is_short):
        return None
    time = rows.times("time").end
    recorded = rows.times("recorded").end
    known = np.where(recorded < NEVER, np.maximum(recorded, time), time)
    stay, patient = map(rows.text, _WHOSE)
    is_new = {
        role: np.append(~ids.categories.isin(stays.listed[role]), False)[ids.codes]
        for role, ids in zip(_WHOSE, (stay, patient), strict=True)
    }
    chosen = np.where(stay.codes >= 0, is_new["stay"], is_new["patient"])
    chosen &= (
        (rows.kept if wanted is None else wanted) & (time > scope.first) & (known <= scope.last)
    )
    ids = pd.DataFrame({"stay": stay[chosen], "patient": patient[chosen]}).astype("str")
    return ids.assign(time=time[chosen], known=known[chosen])


def unlisted(
    records: SiteRecords, found: Mapping[str, Sequence[pd.DataFrame | None]], scheduled: Ints
) -> pd.DataFrame:
    """stay, patient, time, source: at each scheduled time, those with a record in the last day."""
    site, stays = records.site, records.stays
    tables = []
    for name, table in site.settings.events.items():
        source = stays.source(site, table, "records", name)
        parts = found[name]
        if source.is_filtered and _may_show_strangers(table) and stays.scope.is_short:
            parts = _asked_again(source, stays)
        tables += [part.assign(source=name) for part in parts if part is not None and len(part)]
    if not tables:
        return pd.DataFrame(columns=[*_WHOSE, "time", "source"])
    rows = _still_unlisted(records, pd.concat(tables, ignore_index=True))
    time, known = (rows[column].to_numpy()[:, np.newaxis] for column in ("time", "known"))
    row, slot = np.nonzero((known <= scheduled) & (time > scheduled - DAY))
    rows = rows.iloc[row].assign(time=as_local(scheduled[slot], site.zone))
    # A row needs a stay to go by, and some sources name only the patient.
    rows["stay"] = rows["stay"].fillna("(patient " + rows["patient"] + ")")
    return rows.drop(columns="known").drop_duplicates(["stay", "time"])


def _may_show_strangers(table: object) -> bool:
    return isinstance(table, EventTable) and not (table.other_stays or table.known_at)


def _asked_again(source: Source, stays: Stays) -> list[pd.DataFrame | None]:
    """A database was asked only for the listed stays' rows. Ask for anybody's latest."""
    recent = Request(since={"time": stays.scope.first}, until={"time": stays.scope.last})
    return read_in_parts(replace(source, needed=recent), Account(), partial(strangers_in, stays))


def _still_unlisted(records: SiteRecords, rows: pd.DataFrame) -> pd.DataFrame:
    """A database was asked only for the recent stays. These may be older ones."""
    site, stays = records.site, records.stays
    if stays.are_all_listed:
        return rows
    wanted = Request(among={role: list(rows[role].dropna().unique()) for role in _WHOSE})
    source = Source(site, site.settings.stays, "stays", STAYS, stays.scope, wanted)
    for stay, patient in read_in_parts(source, Account(), lambda r: [*map(r.text, _WHOSE)]):
        is_listed = rows["stay"].isin(stay.categories)
        rows = rows[
            ~is_listed.where(rows["stay"].notna(), rows["patient"].isin(patient.categories))
        ]
    return rows
