"""Encounters as stays, and their locations as transfers."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TypeVar

import pandas as pd

from fallrisk.etl.sources.request import Request
from fallrisk.etl.sources.standards.fhir.files import Line, Row, in_parts, latest
from fallrisk.etl.sources.standards.fhir.resources import (
    Encounter,
    Location,
    Patient,
    Reference,
    placed,
)
from fallrisk.etl.sources.standards.layout import as_moves, birth_date
from fallrisk.etl.sources.standards.view import VALID, Origin
from fallrisk.tables import Fault, location, normalize_text, restating_faults, skip_or_refuse

# The classes of v3-ActCode for an inpatient encounter, and its two kinds.
INPATIENT = ("IMP", "ACUTE", "NONAC")
MOST_LEVELS = 20
_UNDER_WAY = ("arrived", "triaged", "in-progress", "onleave")
_WARD = "wa"
_STAY_COLUMNS = (
    *("stay", "patient", "admitted", "discharged", "born"),
    *("sex", "priority", "class", "service", "standing"),
)

Whole = TypeVar("Whole", Encounter, Location)
_NO_PATIENT = None, Patient(resourceType="Patient")


class Encounters:
    """A stay is the outermost inpatient encounter. Those that are `partOf` it belong to it."""

    def __init__(self, origin: Origin, *, tells_faults: bool = False) -> None:
        """Every view reads them, but their faults are those of the stays and the transfers."""
        self._classes = {normalize_text(name) for name in origin.export.admissions or INPATIENT}
        with restating_faults(lambda fault: fault if tells_faults else None):
            faults: list[Fault] = []
            with restating_faults(faults.append):
                self.by_id = latest(origin.path, Encounter, needed=True)
            self._stays = {
                name: whole.id
                for name in self.by_id
                for whole in _outwards(name, self.by_id)
                if self.standing(whole) == VALID
            }
            for fault in faults:
                skip_or_refuse(self._of_its_stay(fault))

    def _of_its_stay(self, fault: Fault) -> Fault:
        name = fault.named.get("stay")
        return replace(fault, named={"stay": self.stay_of(name)}) if name else fault

    def stay_of(self, name: str) -> str:
        return self._stays.get(name, name)

    def is_a_stay(self, encounter: Encounter) -> bool:
        return self._stays.get(encounter.id) == encounter.id

    def standing(self, encounter: Encounter) -> str:
        if normalize_text(encounter.class_.code) not in self._classes:
            return f"class {encounter.class_.code}"
        return _happened(encounter)


def stays(origin: Origin, request: Request) -> Iterator[pd.DataFrame]:
    encounters = Encounters(origin, tells_faults=True)
    patients = latest(origin.path, Patient, needed=True)

    def row(encounter: Encounter) -> dict[str, str]:
        _, patient = patients.get(encounter.subject.id, _NO_PATIENT)
        standing = encounters.standing(encounter)
        end = "" if encounter.status in _UNDER_WAY else placed(encounter.period.end)
        if encounters.stay_of(encounter.id) != encounter.id:
            standing = "part of another stay"
        elif standing == VALID and not end and encounter.status not in _UNDER_WAY:
            standing = "no end, and not in progress"
        return {
            "stay": encounter.id,
            "patient": encounter.subject.id,
            "admitted": placed(encounter.period.start),
            "discharged": end,
            "born": birth_date(*patient.birth_date[:10].split("-")),
            "sex": patient.gender,
            "priority": encounter.priority.code,
            "class": encounter.class_.code,
            "service": encounter.service_type.code,
            "standing": standing,
        }

    return in_parts(((line, row(one)) for line, one in encounters.by_id.values()), _STAY_COLUMNS)


def transfers(origin: Origin, request: Request) -> Iterator[pd.DataFrame]:
    encounters = Encounters(origin, tells_faults=True)
    locations = latest(origin.path, Location)

    def ward(link: Reference) -> str:
        """A bed or a room stands for the ward that it is part of."""
        around = list(_outwards(link.id, locations))
        wards = [one for one in around if _WARD in one.physical_type.codes]
        return next((one.name for one in wards + around[:1] if one.name), link.display or link.id)

    def rows() -> Iterator[Row]:
        for line, encounter in encounters.by_id.values():
            stay = encounters.stay_of(encounter.id)
            for presence in encounter.location:
                # The stay's own undated location may be its last, which was not known on admission.
                undated = stay != encounter.id and not presence.period.start
                period = encounter.period if undated else presence.period
                foreseen = presence.status in ("planned", "reserved")
                yield (
                    line,
                    {
                        "stay": stay,
                        "ward": ward(presence.location),
                        "time": placed(period.start),
                        "end": placed(period.end),
                        "standing": presence.status if foreseen else _happened(encounter),
                    },
                )

    parts = list(in_parts(rows(), ("stay", "ward", "time", "end", "standing")))
    yield as_moves(pd.concat(parts, keys=[location(part) for part in parts]))


def _happened(encounter: Encounter) -> str:
    if encounter.modifier_extension:
        return "modified by an extension"
    happened = encounter.status in (*_UNDER_WAY, "finished", "unknown")
    return VALID if happened else encounter.status or "no status"


def _outwards(name: str, by_id: Mapping[str, tuple[Line, Whole]]) -> Iterator[Whole]:
    """A resource, then the one that it is part of, and so on."""
    for _ in range(MOST_LEVELS + 1):
        if not name or name not in by_id:
            return
        line, resource = by_id[name]
        yield resource
        name = resource.part_of.id
    message = f"{line}: `partOf` goes round in a circle, or over {MOST_LEVELS} levels deep."
    skip_or_refuse(Fault(message))
