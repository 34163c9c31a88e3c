"""Patients who have fresh records, and whom `stays` does not show to be in."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Floats, Ints
from fallrisk.clocks import DAY, NEVER, as_local, instants
from fallrisk.etl import Windows
from fallrisk.etl.records import LONGEST_STAY, EventRows, SiteRecords, Stays
from fallrisk.etl.rows import Account, Rows, Source, read_in_parts
from fallrisk.etl.site import STAYS, EventTable
from fallrisk.etl.sources import Request
from fallrisk.feeds import Change, Measure
from fallrisk.scoring.doubts import Doubt, subjects_of
from fallrisk.scoring.notices import Caution

_WHOSE = ("stay", "patient")
_NO_ROW = "it has fresh records, and no row in stays"
_NOT_IN = "it has fresh records, which are outside the times of its stay"
_FAR_OUTSIDE = 12  # hours
_NOBODY = pd.DataFrame(columns=[*_WHOSE, "source"], dtype="str").assign(time=0, known=0)
# So many ids that only one source has, as a count and as a share of the beds, may be misspelt.
_MANY_IDS, _MANY_OF_THE_BEDS = 3, 0.05


def strangers_among(stays: Stays, events: EventRows) -> pd.DataFrame | None:
    """As `_strangers_in`, for rows that have been linked to their stays already."""
    stay, time = events.timing.stay, events.timing.time
    is_inside = (stay >= 0) & (time >= stays.earliest[stay]) & (time <= _ends(stays)[stay])
    return _strangers_in(stays, events.rows, events.wanted & ~is_inside)


def _strangers_in(stays: Stays, rows: Rows, wanted: Bools | None = None) -> pd.DataFrame | None:
    """stay, patient, time, known: the recent rows that are not of a stay which was open then."""
    time, recorded = rows.times("time").end, rows.times("recorded").end
    known = np.where(recorded < NEVER, np.maximum(recorded, time), time)
    is_recent = (time > stays.scope.first) & (known <= stays.scope.last)
    recent = np.flatnonzero(is_recent & (rows.kept if wanted is None else wanted))
    if not (len(recent) and _may_show_strangers(rows.source)):
        return None
    ids = pd.DataFrame({role: rows.text(role)[recent] for role in _WHOSE}).astype("str")
    found = ids.assign(time=time[recent], known=known[recent])
    is_new_patient = found["patient"].notna() & ~_is_among(
        found["patient"], stays.listed["patient"]
    )
    is_outside: Bools = _hours_outside(stays, found) != 0
    return found[(found["stay"].notna() | is_new_patient) & is_outside].drop_duplicates()


def _is_among(ids: pd.Series, listed: pd.Index) -> Bools:
    found: Bools = listed.unique().get_indexer(pd.Index(ids)) >= 0
    return found


def _ends(stays: Stays) -> Ints:
    ends: Ints = np.minimum(stays.discharged, stays.admitted + LONGEST_STAY)
    return ends


def _hours_outside(stays: Stays, rows: pd.DataFrame) -> Floats:
    """How long before or after its stay each row is timed. NaN if the stay is not among these."""
    stay, time = stays.ids.get_indexer(pd.Index(rows["stay"])), rows["time"].to_numpy()
    outside = np.maximum(stays.earliest[stay] - time, time - _ends(stays)[stay]).clip(0)
    return np.where(stay < 0, np.nan, outside / 3600)


def strangers(
    records: SiteRecords, found: Mapping[str, Sequence[pd.DataFrame | None]], scheduled: Ints
) -> pd.DataFrame:
    """At each scheduled time, those who are not in a bed and have a record in the last day.

    Its columns are stay, patient, source, time, has_a_row and times_far_outside.
    """
    site, stays = records.site, records.stays
    tables = [_NOBODY]
    for name, table in site.settings.events.items():
        source, parts = stays.source(site, table, "records", name), found[name]
        if source.is_filtered and _may_show_strangers(source):
            parts = _asked_again(source, stays)
        tables += [part.assign(source=name) for part in parts if part is not None]
    rows = _with_their_stays(records, pd.concat(tables, ignore_index=True))
    time, known = (rows[column].to_numpy()[:, np.newaxis] for column in ("time", "known"))
    row, slot = np.nonzero((known <= scheduled) & (time > scheduled - DAY))
    rows = rows.iloc[row].assign(time=scheduled[slot])
    # A row of scores needs a stay to go by, and some sources name only the patient.
    rows["stay"] = rows["stay"].fillna("(patient " + rows["patient"] + ")")
    return rows.groupby(["stay", "source", "time"], as_index=False).agg(
        patient=("patient", "first"),
        has_a_row=("has_a_row", "any"),
        times_far_outside=("far_outside", "nunique"),
    )


def stranger_doubts(records: SiteRecords, windows: Windows, found: pd.DataFrame) -> Iterator[Doubt]:
    """Ids that no other source has may be those of listed patients, whose records are then lost."""
    times = instants(windows.table["time"])
    alone = found[~found["has_a_row"]].drop_duplicates(["stay", "time"], keep=False)
    for source, time, count in alone.groupby(["source", "time"], as_index=False).size().to_numpy():
        rows = np.flatnonzero(times == time)
        if count >= max(_MANY_IDS, _MANY_OF_THE_BEDS * len(rows)):
            yield Doubt(Caution.OTHER_IDS(source), rows, subjects_of(records, windows, source))


def unlisted(
    records: SiteRecords,
    found: pd.DataFrame,
    changes: Iterable[Change],
    table: pd.DataFrame,
) -> pd.DataFrame | None:
    """The rows of scores for them, with a notice as the `caution`. `table` is of those listed."""
    suspect = {
        (c.series.source, c.time) for c in changes if c.series.measure is Measure.OUTSIDE_STAY
    }
    is_suspect = [key in suspect for key in zip(found["source"], found["time"], strict=True)]
    # One record outside a stay is ordinary, unless there are far more of them than usual.
    rows = found[
        ~found["has_a_row"] | (found["times_far_outside"] > 1) | np.array(is_suspect, bool)
    ]
    listed = pd.MultiIndex.from_arrays([table["stay"].astype("str"), instants(table["time"])])
    rows = rows[~pd.MultiIndex.from_frame(rows[["stay", "time"]]).isin(listed)]
    if (rows := rows.drop_duplicates(["stay", "time"])).empty:
        return None
    time = as_local(rows["time"].to_numpy(int), records.site.zone)
    return rows[list(_WHOSE)].assign(
        time=time,
        end=time,
        no_score=np.where(rows["has_a_row"], _NOT_IN, _NO_ROW),
        caution=rows["source"].map(Caution.NOT_IN_STAYS),
    )


def _may_show_strangers(source: Source) -> bool:
    table = source.table
    is_of_inpatients = isinstance(table, EventTable) and not (table.other_stays or table.known_at)
    return is_of_inpatients and source.scope.is_short


def _asked_again(source: Source, stays: Stays) -> list[pd.DataFrame | None]:
    """A database was asked only for the listed stays' rows. Ask for anybody's latest."""
    recent = Request(since={"time": stays.scope.first}, until={"time": stays.scope.last})
    return read_in_parts(replace(source, needed=recent), Account(), partial(_strangers_in, stays))


def _with_their_stays(records: SiteRecords, rows: pd.DataFrame) -> pd.DataFrame:
    """With whether `stays` has each id, and each row's time if that is far outside its stay."""
    site, stays = records.site, records.stays
    patient_of = pd.Series(stays.patient, stays.ids, "str")
    listed = dict(stays.listed)
    if len(rows) and not stays.are_all_listed:  # a database was asked only for the recent stays
        wanted = Request(among={role: list(rows[role].dropna().unique()) for role in _WHOSE})
        source = Source(site, site.settings.stays, "stays", STAYS, stays.scope, wanted)
        for part in read_in_parts(source, Account(), lambda r: {w: r.text(w) for w in _WHOSE}):
            listed = {role: listed[role].append(part[role].categories) for role in _WHOSE}
    has = {role: _is_among(rows[role], ids) for role, ids in listed.items()}
    # A stay that was not read is days away. Nothing places a row that names only the patient.
    is_near = _hours_outside(stays, rows) < _FAR_OUTSIDE
    return rows.assign(
        patient=rows["patient"].fillna(rows["stay"].map(patient_of)),
        has_a_row=has["stay"],
        far_outside=rows["time"].mask(is_near),
    )[rows["stay"].notna() | ~has["patient"]]
