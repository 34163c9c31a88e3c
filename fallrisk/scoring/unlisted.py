"""Patients who have fresh records, and whom `stays` does not show to be in."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Ints
from fallrisk.clocks import DAY, NEVER, as_local, instants
from fallrisk.etl import Windows
from fallrisk.etl.records import SiteRecords, Stays
from fallrisk.etl.rows import Account, Rows, Source, read_in_parts
from fallrisk.etl.site import STAYS, EventTable
from fallrisk.etl.sources import Request
from fallrisk.feeds import Arrivals, Change, Measure
from fallrisk.scoring.doubts import Doubt, subjects_of
from fallrisk.scoring.notices import Caution

_WHOSE = ("stay", "patient")
_NO_ROW = "it has fresh records, and no row in stays"
_DISCHARGED = "it has fresh records, and stays has it as discharged"
# So many ids that only one source has, as a count and as a share of the beds, may be misspelt.
_MANY_IDS, _MANY_OF_THE_BEDS = 3, 0.05


def strangers_in(stays: Stays, rows: Rows, wanted: Bools | None = None) -> pd.DataFrame | None:
    """stay, patient, time, known: the recent rows whose id is not among those that were read."""
    if not _may_show_strangers(rows.source):
        return None
    time, recorded = rows.times("time").end, rows.times("recorded").end
    known = np.where(recorded < NEVER, np.maximum(recorded, time), time)
    stay, patient = map(rows.text, _WHOSE)

    def is_new(role: str, ids: pd.Categorical) -> Bools:
        found: Bools = np.append(~ids.categories.isin(stays.listed[role]), False)[ids.codes]
        return found

    chosen = np.where(stay.codes >= 0, is_new("stay", stay), is_new("patient", patient))
    chosen &= rows.kept if wanted is None else wanted
    chosen &= (time > stays.scope.first) & (known <= stays.scope.last)
    ids = pd.DataFrame({"stay": stay[chosen], "patient": patient[chosen]}).astype("str")
    return ids.assign(time=time[chosen], known=known[chosen])


def strangers(
    records: SiteRecords, found: Mapping[str, Sequence[pd.DataFrame | None]], scheduled: Ints
) -> pd.DataFrame:
    """stay, patient, source, time: at each scheduled time, those with a record in the last day."""
    site, stays = records.site, records.stays
    tables = []
    for name, table in site.settings.events.items():
        source, parts = stays.source(site, table, "records", name), found[name]
        if source.is_filtered and _may_show_strangers(source):
            parts = _asked_again(source, stays)
        tables += [part.assign(source=name) for part in parts if part is not None and len(part)]
    if not tables:
        return pd.DataFrame(columns=[*_WHOSE, "source", "time"])
    rows = _not_older_stays(records, pd.concat(tables, ignore_index=True))
    time, known = (rows[column].to_numpy()[:, np.newaxis] for column in ("time", "known"))
    row, slot = np.nonzero((known <= scheduled) & (time > scheduled - DAY))
    rows = rows.iloc[row].assign(time=scheduled[slot]).drop(columns="known")
    # A row of scores needs a stay to go by, and some sources name only the patient.
    rows["stay"] = rows["stay"].fillna("(patient " + rows["patient"] + ")")
    return rows.drop_duplicates(["stay", "source", "time"])


def stranger_doubts(records: SiteRecords, windows: Windows, found: pd.DataFrame) -> Iterator[Doubt]:
    """Ids that no other source has may be those of listed patients, whose records are then lost."""
    times = instants(windows.table["time"])
    alone = found.drop_duplicates(["stay", "time"], keep=False)
    for source, time, count in alone.groupby(["source", "time"], as_index=False).size().to_numpy():
        rows = np.flatnonzero(times == time)
        if count >= max(_MANY_IDS, _MANY_OF_THE_BEDS * len(rows)):
            yield Doubt(Caution.OTHER_IDS(source), rows, subjects_of(records, windows, source))


def unlisted(
    records: SiteRecords,
    found: pd.DataFrame,
    arrivals: Mapping[str, Arrivals],
    changes: Iterable[Change],
) -> pd.DataFrame | None:
    """The rows of scores for them, with a notice as the `caution`."""
    tables = [found.assign(no_score=_NO_ROW)]
    # A record after a discharge is ordinary, unless there are far more of them than usual.
    tables += [
        _discharged(records, arrivals[change.series.source], change)
        for change in changes
        if change.series.measure is Measure.OUTSIDE_STAY
    ]
    if not (tables := [table for table in tables if len(table)]):
        return None
    rows = pd.concat(tables).drop_duplicates(["stay", "time"])
    time = as_local(rows["time"].to_numpy(int), records.site.zone)
    return rows.assign(time=time, end=time, caution=rows.pop("source").map(Caution.NOT_IN_STAYS))


def _discharged(records: SiteRecords, arrivals: Arrivals, change: Change) -> pd.DataFrame:
    stays, sent = records.stays, arrivals.records
    time = sent.known - sent.delay
    is_fresh = (time > change.time - DAY) & (sent.known <= change.time)
    stay = np.unique(sent.stay[is_fresh & (time > stays.discharged[sent.stay])])
    ward = records.wards.known.ward[records.wards.known.spell(stay, stays.discharged[stay])]
    rows = pd.DataFrame({"stay": stays.ids[stay], "patient": stays.patient[stay], "ward": ward})
    return rows.astype("str").assign(
        source=change.series.source, time=change.time, no_score=_DISCHARGED
    )


def _may_show_strangers(source: Source) -> bool:
    table = source.table
    is_of_inpatients = isinstance(table, EventTable) and not (table.other_stays or table.known_at)
    return is_of_inpatients and source.scope.is_short


def _asked_again(source: Source, stays: Stays) -> list[pd.DataFrame | None]:
    """A database was asked only for the listed stays' rows. Ask for anybody's latest."""
    recent = Request(since={"time": stays.scope.first}, until={"time": stays.scope.last})
    return read_in_parts(replace(source, needed=recent), Account(), partial(strangers_in, stays))


def _not_older_stays(records: SiteRecords, rows: pd.DataFrame) -> pd.DataFrame:
    """A database was asked only for the recent stays, so these ids are looked up too."""
    site, stays = records.site, records.stays
    if stays.are_all_listed:
        return rows
    wanted = Request(among={role: list(rows[role].dropna().unique()) for role in _WHOSE})
    source = Source(site, site.settings.stays, "stays", STAYS, stays.scope, wanted)
    for stay, patient in read_in_parts(source, Account(), lambda part: [*map(part.text, _WHOSE)]):
        by_patient = rows["stay"].isna() & rows["patient"].isin(patient.categories)
        rows = rows[~rows["stay"].isin(stay.categories) & ~by_patient]
    return rows
