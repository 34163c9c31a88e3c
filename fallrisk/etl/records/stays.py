"""Hospital stays: who was in, and when."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Floats, Ints
from fallrisk.clocks import DAY, NEVER, as_local, keyed
from fallrisk.errors import InputError
from fallrisk.etl.notices import RecordNote, RowFault
from fallrisk.etl.records.ages import OLDEST, read_ages
from fallrisk.etl.records.export_end import is_placeholder
from fallrisk.etl.rows import EVERYTHING, Account, RowDispositions, Rows, Scope, Source, read_whole
from fallrisk.etl.site import STAYS, AnyTable, EventTable, Site
from fallrisk.etl.sources import Request
from fallrisk.tables import DateOrder, as_text

LONGEST_STAY_YEARS = 10
LONGEST_STAY = LONGEST_STAY_YEARS * 366 * DAY


class Absences(NamedTuple):
    """Spans of stays in which the patient had probably left, sorted by stay and start."""

    stay: Ints
    start: Ints
    end: Ints

    def hold(self, stay: Ints, time: Ints) -> Bools:
        """Whether each time is inside one, ends excluded."""
        key = keyed(stay, time)
        begun = np.searchsorted(keyed(self.stay, self.start), key)
        return begun > np.searchsorted(keyed(self.stay, self.end), key, "right")


@dataclass(frozen=True)
class Stays:
    """Arrays with an entry for each usable stay, in order of id. Other tables hold its position."""

    ids: pd.Index
    patient: pd.Categorical
    admitted: Ints
    earliest: Ints  # before `admitted` where the admission has only a date
    discharged: Ints  # NEVER while the patient is in
    absences: Absences  # `read_records` sets them
    ward: pd.Categorical
    department: pd.Categorical
    born: Ints
    age_on_admission: Floats
    facts: dict[str, pd.Categorical]
    # Hindsight, which only the published protocol uses.
    died: Bools
    resuscitated: Bools
    # Where each stay is in its table, and what became of that table's rows.
    row: Ints
    dispositions: RowDispositions
    # Every stay and patient id that was read, usable or not, and whether the table has no others.
    listed: dict[str, pd.Index]
    are_all_listed: bool
    # stay, patient, ward, admitted, discharged, reason: the faulty rows, maybe several of a stay.
    unusable: pd.DataFrame
    scope: Scope
    needed: Request  # of the other tables
    date_order: DateOrder | None  # if the table's dates show one

    def __len__(self) -> int:
        return len(self.ids)

    def source(self, site: Site, table: AnyTable, kind: str, name: str) -> Source:
        """A table about these stays. Later falls and transfers are needed too, for the labels."""
        needed = self.needed if isinstance(table, EventTable) else Request(among=self.needed.among)
        return Source(site, table, kind, name, self.scope, needed, self.date_order)

    def age(self, stay: Ints, time: Ints, zone: str) -> Floats:
        """Completed years at these times, or NaN."""
        now, born = as_local(time, zone), as_local(self.born[stay], zone)
        before_birthday = np.asarray(now.month * 32 + now.day < born.month * 32 + born.day)
        years = np.asarray(now.year - born.year, dtype=float) - before_birthday
        years = np.where(np.isnan(years), self.age_on_admission[stay], years)
        return np.where((years >= 0) & (years <= OLDEST), years, np.nan)


def read_stays(site: Site, account: Account, scope: Scope = EVERYTHING) -> Stays:
    source = Source(site, site.settings.stays, "stays", STAYS, scope, scope.of_stays(site))
    rows = read_whole(source, account)
    ids, patient = rows.text("stay"), rows.text("patient")
    (earliest, admitted, _), discharged = rows.times("admitted"), rows.times("discharged").end
    is_still_in = is_placeholder(admitted, discharged, LONGEST_STAY)
    discharged = np.where(is_still_in, NEVER, discharged)
    ward, department = rows.text("ward"), rows.text("department")
    ages = read_ages(rows, admitted)
    facts = {name: as_text(rows.column(name)) for name in site.settings.stays.facts}
    died, resuscitated = rows.flags("died"), rows.flags("resuscitated")

    rows.set_aside(ids.codes < 0, "it has no stay id")
    content = [ids, patient, earliest, admitted, discharged, ward, department, *ages]
    content += [died, resuscitated, *facts.values()]
    distinct = pd.DataFrame(dict(enumerate(content)))[rows.kept].drop_duplicates()
    rows.dispositions.keep_only(distinct.index.to_numpy(), RowFault.REPEATED)
    candidates = rows.kept
    _set_aside_conflicts(rows, ids)
    rows.set_aside(patient.codes < 0, "it has no patient id")
    rows.set_aside(admitted == NEVER, RowFault.NO_ADMISSION_TIME)
    rows.set_aside(discharged < admitted, RowFault.ENDS_BEFORE_START)
    too_long = (discharged < NEVER) & (discharged - admitted > LONGEST_STAY)
    rows.set_aside(too_long, f"it lasts over {LONGEST_STAY_YEARS} years")

    kept = np.flatnonzero(rows.kept)
    if not len(rows) and source.is_filtered:
        raise InputError(f"{site.path}: nobody was in a bed at that time. Check it, and `stays`.")
    if not len(kept):
        counts = "; ".join(f"{reason}: {n:,}" for reason, n in rows.dispositions.counts().items())
        raise InputError(f"{site.path}: no stay can be used ({counts}). Check `stays`.")
    faulty = np.flatnonzero(candidates & ~rows.kept)
    named = pd.DataFrame({"stay": ids[faulty], "patient": patient[faulty], "ward": ward[faulty]})
    unusable = named.astype("str").assign(
        admitted=admitted[faulty],
        discharged=discharged[faulty],
        reason=pd.array(list(map(rows.dispositions.reason, faulty.tolist())), dtype="str"),
    )
    names = pd.Index(ids[kept], dtype="str")
    kept, names = kept[order := names.argsort()], names[order]
    rows.note(RecordNote.OPEN_STAYS, (discharged[kept] == NEVER).sum())
    rows.note(RecordNote.PLACEHOLDERS, is_still_in[kept].sum())
    rows.note(RecordNote.MASKED_AGES, ages.masked[kept].sum())
    rows.note(RecordNote.UNUSABLE_AGES, ages.unusable[kept].sum())
    return Stays(
        ids=names,
        patient=patient[kept].reorder_categories(patient.categories.sort_values()),
        admitted=admitted[kept],
        earliest=earliest[kept],
        discharged=discharged[kept],
        absences=Absences(*np.empty((3, 0), dtype=np.int64)),
        ward=ward[kept],
        department=department[kept],
        born=ages.born[kept],
        age_on_admission=ages.on_admission[kept],
        facts={name: cells[kept] for name, cells in facts.items()},
        died=died[kept],
        resuscitated=resuscitated[kept],
        row=kept,
        dispositions=rows.dispositions,
        listed={"stay": ids.categories, "patient": patient.categories},
        are_all_listed=not source.is_filtered,
        unusable=unusable,
        scope=scope,
        needed=scope.of_records(names, patient[kept], admitted[kept], discharged[kept]),
        date_order=next(filter(None, (e.assumed.order for e in rows.evidence.values())), None),
    )


def _set_aside_conflicts(rows: Rows, ids: pd.Categorical) -> None:
    """Two different rows for one stay cannot both be right."""
    kept = rows.kept
    conflicting = kept & pd.Index(np.where(kept, ids.codes, -1)).duplicated(keep=False)
    if conflicting.any():
        of_one_stay = conflicting & (ids.codes == ids.codes[conflicting.argmax()])
        first, second = np.flatnonzero(of_one_stay)[:2].tolist()
        rows.skip_or_refuse(
            conflicting,
            f"{rows.location(first)} and {rows.location(second)} describe the same stay "
            "differently. Keep one row for each stay, and list changes of ward under `transfers`.",
        )
        rows.set_aside(conflicting, "another row describes it differently")
