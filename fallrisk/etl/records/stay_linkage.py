"""Which stay each row of a table is about."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Ints
from fallrisk.clocks import NEVER, keyed
from fallrisk.errors import InputError
from fallrisk.etl.records.empty_reports import check_not_empty
from fallrisk.etl.records.stays import Stays
from fallrisk.etl.rows import FEW_PATIENTS, Account, Rows, Source
from fallrisk.etl.site import TableAboutStays


class UnmatchedIds(NamedTuple):
    """Rows with an id that `stays` does not list."""

    rows: int = 0
    among: int = 0
    first: str = ""
    people: int = 0  # counted only if bad rows are skipped


def find_stays(rows: Rows, stays: Stays, by_patient: Bools | None = None) -> Ints:
    """The stay of each row of a whole table. Rows that have none get -1, and are set aside."""
    # FHIR often names a stay's location with no period, which says nothing of a move.
    if not (rows.source.kind == "transfers" and rows.source.table.view):
        rows.flag_stays(rows.timeless() & rows.kept)
    stay, unmatched = match_stays(rows, stays, by_patient)
    check_unmatched(rows.source, stays, [unmatched], rows.account)
    if rows.source.kind == "fall reports":
        check_not_empty(rows, stays)
    return stay


def match_stays(
    rows: Rows, stays: Stays, by_patient: Bools | None = None
) -> tuple[Ints, UnmatchedIds]:
    """As `find_stays`, for a part.

    A row goes by its patient and its time if it has no stay id, or is among those `by_patient`.
    """
    ids = rows.text("stay")
    if by_patient is not None:
        ids = ids.copy()
        ids[by_patient] = np.nan
    stay, unknown = _look_up(rows, "stay", ids, stays.ids, stays.listed["stay"])
    has_no_id = ids.codes < 0
    if rows.has("patient"):
        patients = rows.text("patient").copy()
        patients[~has_no_id] = np.nan
        known = stays.patient.categories
        patient, unlisted = _look_up(rows, "patient", patients, known, stays.listed["patient"])
        start, end, _ = rows.times("time")
        stay = np.where(has_no_id, stay_at(patient, start, end, stays), stay)
        rows.set_aside((patient >= 0) & (stay < 0), "its patient was not in at its time")
        has_no_id, unknown = has_no_id & (patients.codes < 0), unknown | unlisted
    rows.set_aside(has_no_id, "it has no stay id")
    first = rows.location(int(unknown.argmax())) if unknown.any() else ""
    people = rows.people(unknown) if first and rows.source.scope.skip_bad_rows else 0
    unmatched = UnmatchedIds(int(unknown.sum()), rows.wanted - int(has_no_id.sum()), first, people)
    rows.set_aside(stay < 0, "its stay is unknown or was set aside")
    return stay, unmatched


def check_unmatched(
    source: Source, stays: Stays, parts: Sequence[UnmatchedIds], account: Account
) -> None:
    """Rows lost to ids that fail to match would read as patients without drugs or falls."""
    unmatched, rows = sum(part.rows for part in parts), sum(part.among for part in parts)
    expected = isinstance(source.table, TableAboutStays) and source.table.other_stays
    # A day's extract may be so short that one visitor's fall is most of it.
    are_few = source.scope.skip_bad_rows and sum(part.people for part in parts) <= FEW_PATIENTS
    if 2 * unmatched > rows and stays.are_all_listed and not (expected or are_few):
        source.distrust_or_refuse(
            account,
            f"{next(part.first for part in parts if part.first)}: {unmatched:,} of {rows:,} "
            f"rows of {source.name} name no stay in `stays`. Check that `columns.stay` is the stay "
            "and not the patient. If they are meant to be left out, set `other_stays: yes`.",
        )


def _look_up(
    rows: Rows, role: str, ids: pd.Categorical, usable: pd.Index, listed: pd.Index
) -> tuple[Ints, Bools]:
    """Each id's position among the usable ones, and the rows whose id is not even listed."""

    def loosely(names: pd.Index) -> pd.Index:
        return names.str.lower().str.replace(r"^0+|\.0+$", "", regex=True)

    def rows_with(chosen: Bools) -> Bools:
        found: Bools = rows.kept & np.append(chosen, False)[ids.codes]
        return found

    _check_spaces(rows, role)
    position = usable.get_indexer(ids.categories)
    found = np.append(position, -1).astype(np.int32)[ids.codes]
    if (position >= 0).all():
        return found, np.zeros(len(rows), dtype=bool)
    unknown = listed.get_indexer(ids.categories) < 0
    if unknown.any():
        alike = loosely(listed).unique().get_indexer(loosely(ids.categories)) >= 0
        if (respelt := rows_with(unknown & alike)).any():
            meant = listed[loosely(listed).isin(loosely(pd.Index(ids[respelt], dtype="str")))]
            rows.skip_or_refuse(
                respelt,
                f"{rows.location(int(respelt.argmax()))}: the {role} id differs from one in "
                "`stays` only by leading zeros, letter case or a final .0. Export the ids as text "
                "in both.",
                {role: meant},
            )
    return found, rows_with(unknown)


def _check_spaces(rows: Rows, role: str) -> None:
    """A database that is asked for some stays' rows would leave out those with a padded id."""
    if not rows.has(role) or not rows.source.site.settings.is_in_database(rows.source.table):
        return
    if isinstance((cells := rows.cells(role)).dtype, pd.StringDtype):
        spaced = (cells.str.strip() != "") & (cells.str.startswith(" ") | cells.str.endswith(" "))
        has_fixed_width = cells.str.len().nunique() == 1 and not cells.str.startswith(" ").any()
        if spaced.any() and not has_fixed_width and not rows.source.scope.skip_bad_rows:
            raise InputError(
                f"{rows.location(int(spaced.argmax()))}: the {role} id has stray spaces, so the "
                "database cannot find it. Read it through a `query` that applies TRIM."
            )


def stay_at(patient: Ints, start: Ints, end: Ints, stays: Stays) -> Ints:
    """Of each patient's stays that were open at that time or on that date, the last to begin."""
    begins = keyed(stays.patient.codes, stays.earliest)
    order = np.argsort(begins, kind="stable")
    place = np.searchsorted(begins[order], keyed(patient, end - (start < end)), side="right") - 1
    found = np.full(len(patient), -1, dtype=np.int32)
    # One stay may lie inside another, so look back for as long as an earlier one may be open.
    last_out = np.maximum.accumulate(keyed(stays.patient.codes, stays.discharged)[order])
    moment = keyed(patient, start)
    seeking = np.flatnonzero((patient >= 0) & (start < NEVER) & (place >= 0))
    seeking = seeking[last_out[place[seeking]] >= moment[seeking]]
    while len(seeking):
        stay = order[place[seeking]]
        is_open = start[seeking] <= stays.discharged[stay]
        found[seeking[is_open]] = stay[is_open]
        seeking = seeking[~is_open]
        place[seeking] -= 1
    return found
