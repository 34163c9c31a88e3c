"""Clinical resources as events: a row for each coding, and what the resource's status means."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from typing import TypeVar

import pandas as pd

from fallrisk.concept_maps import system_key
from fallrisk.errors import InputError
from fallrisk.etl.sources.request import Request
from fallrisk.etl.sources.standards.fhir.encounters import Encounters
from fallrisk.etl.sources.standards.fhir.files import Line, Row, in_parts, latest, parsed, versions
from fallrisk.etl.sources.standards.fhir.resources import (
    Coding,
    Concept,
    Condition,
    DrugRecord,
    Medication,
    MedicationAdministration,
    MedicationRequest,
    Observation,
    Procedure,
    Record,
    Reference,
    Result,
    by_then,
    placed,
)
from fallrisk.etl.sources.standards.layout import LOCAL
from fallrisk.etl.sources.standards.results import UNKNOWN, answer, minding_answers, plain_answer
from fallrisk.etl.sources.standards.view import FAULT, VALID, Origin
from fallrisk.tables import spelling

Cells = dict[str, str]
R = TypeVar("R", bound=Record)

_ERROR = "entered-in-error"
_BEGUN = ("in-progress", "on-hold", "stopped", "completed", "unknown")
_RESULTED = ("preliminary", "final", "amended", "corrected", "unknown")
_ORDERS = ("order", "original-order", "reflex-order", "filler-order", "instance-order")
_ORDER_ENDED = ("on-hold", "stopped", "completed")
_TAKEN_AT_HOME = {"discharge", "community", "outpatient"}
_CODED_AT_DISCHARGE = {"DD", "billing"}
_OVER = {"inactive", "remission", "resolved"}
_COLUMNS = (
    *("stay", "patient", "system", "code", "label", "value", "unit", "time", "recorded", "stop"),
    *("retracted", "last_updated", "status", "category", "method", "standing", FAULT),
)


def observations(origin: Origin, request: Request) -> Iterator[pd.DataFrame]:
    def rows(_: Line, one: Observation) -> Iterator[Cells]:
        period, revised = one.effective_period, one.status in ("amended", "corrected")
        time = one.effective_date_time or one.effective_instant or period.end or period.start
        common = _status(one, _RESULTED, ("cancelled", _ERROR)) | {
            "time": placed(time),
            "recorded": one.issued or (one.meta.saved if revised else ""),
            "category": _first(one.category),
        }
        if any(focus.id != one.subject.id for focus in one.focus):
            common |= {"standing": "not about the patient"}
        for result in (one, *one.component):
            for cells in _coded(result.code):
                yield common | cells | _value(result, cells["system"])

    parts = _events(origin, Encounters(origin), Observation, rows)
    return (minding_answers(part, request) for part in parts)


def conditions(origin: Origin, request: Request) -> Iterator[pd.DataFrame]:
    encounters = Encounters(origin)
    coded_at_discharge, stays_of = set(), defaultdict(list)
    for _, encounter in encounters.by_id.values():
        late = (d for d in encounter.diagnosis if _CODED_AT_DISCHARGE.intersection(d.use.codes))
        coded_at_discharge |= {diagnosis.condition.id for diagnosis in late}
        if encounters.is_a_stay(encounter):
            stays_of[encounter.subject.id].append(encounter.id)

    def rows(_: Line, one: Condition) -> Iterator[Cells]:
        verdicts = one.verification_status.codes
        is_listed = any("problem-list-item" in category.codes for category in one.category)
        onset = placed(one.onset_date_time or one.onset_period.start)
        common = {
            "time": onset or by_then(one.recorded_date),
            "recorded": by_then(one.recorded_date),
            "stop": by_then(one.abatement_date_time or one.abatement_period.end),
            "category": _first(one.category),
            "standing": VALID,
        }
        if _OVER.intersection(one.clinical_status.codes):
            common["stop"] = common["stop"] or one.meta.changed or common["time"]
        if disproved := [code for code in verdicts if code in ("refuted", _ERROR)]:
            common |= _until(one.meta.changed, disproved[0])
        if "differential" in verdicts:
            common["standing"] = "differential"
        elif one.id in coded_at_discharge and not is_listed:
            common["standing"] = "coded at discharge"
        elif not one.recorded_date:
            common["standing"] = "no recordedDate"
        # The problem list goes with the patient, from one stay to the next.
        stays = [{"stay": stay} for stay in stays_of[one.subject.id] if is_listed] or [{}]
        return (common | cells | stay for cells in _coded(one.code) for stay in stays)

    return _events(origin, encounters, Condition, rows)


def procedures(origin: Origin, request: Request) -> Iterator[pd.DataFrame]:
    def rows(_: Line, one: Procedure) -> Iterator[Cells]:
        time = placed(one.performed_date_time or one.performed_period.start)
        common = _status(one, _BEGUN, (_ERROR,)) | {"time": time, "category": one.category.code}
        return (common | cells for cells in _coded(one.code))

    return _events(origin, Encounters(origin), Procedure, rows)


def doses(origin: Origin, request: Request) -> Iterator[pd.DataFrame]:
    drugs = _Drugs(origin)

    def rows(line: Line, one: MedicationAdministration) -> Iterator[Cells]:
        period = one.effective_period
        time = placed(one.effective_date_time or period.start)
        running = bool(period.start) and one.status == "in-progress"
        common = _status(one, _BEGUN, (_ERROR,)) | {
            "time": time,
            "stop": placed(period.end) or ("" if running else time),
            "category": one.category.code,
            "method": one.dosage.method.code,
        }
        # An infusion on hold has begun, but a single dose on hold has not.
        if one.dosage.dose.value == 0 or (one.status == "on-hold" and not period.start):
            common["standing"] = "not given"
        return (common | cells for cells in drugs.coded(line, one))

    return _events(origin, Encounters(origin), MedicationAdministration, rows)


def orders(origin: Origin, request: Request) -> Iterator[pd.DataFrame]:
    drugs = _Drugs(origin)

    def rows(line: Line, one: MedicationRequest) -> Iterator[Cells]:
        common = _status(one, ("active", "unknown", *_ORDER_ENDED), ("cancelled", _ERROR))
        if one.do_not_perform:
            common["standing"] = "doNotPerform"
        elif one.intent not in _ORDERS:
            common["standing"] = f"intent {one.intent}"
        elif any(_TAKEN_AT_HOME.intersection(category.codes) for category in one.category):
            common["standing"] = "to be taken at home"
        common |= {"recorded": by_then(one.authored_on), "category": _first(one.category)}
        for start, end in _courses(one):
            time, stop = placed(start or one.authored_on), by_then(end)
            if one.status in _ORDER_ENDED:
                stop = _sooner(stop, one.meta.changed) or time
            for cells in drugs.coded(line, one):
                yield common | cells | {"time": time, "stop": stop}

    return _events(origin, Encounters(origin), MedicationRequest, rows)


def _events(
    origin: Origin,
    encounters: Encounters,
    kind: type[R],
    rows_of: Callable[[Line, R], Iterable[Cells]],
) -> Iterator[pd.DataFrame]:
    def whose(one: Record) -> Cells:
        return {"stay": encounters.stay_of(one.encounter.id), "patient": one.subject.id}

    def rows() -> Iterator[Row]:
        for line, text, version in versions(origin.path, kind):
            try:
                one = parsed(kind, line, text)
                own_rows = list(rows_of(line, one))
            except InputError as fault:
                yield line, whose(parsed(Record, line, text)) | {FAULT: str(fault)}
                continue
            common = whose(one) | {"status": one.status, "last_updated": one.meta.saved}
            for own in own_rows:
                cells = common | own
                if version.revises:
                    cells["recorded"] = one.meta.saved or cells.get("recorded", "")
                if version.replaced:
                    cells["retracted"] = _sooner(cells.get("retracted", ""), version.replaced)
                elif version.replaced is not None:
                    cells["standing"] = "repeated or replaced"
                if one.modifier_extension:
                    cells["standing"] = "modified by an extension"
                yield line, cells

    return in_parts(rows(), _COLUMNS)


def _status(record: Record, holding: Iterable[str], withdrawn: Iterable[str]) -> Cells:
    if record.status in withdrawn:
        return _until(record.meta.changed, record.status)
    return {"standing": VALID if record.status in holding else record.status or "no status"}


def _until(time: str, why: str) -> Cells:
    """A withdrawn record held until it was withdrawn. If nothing says when, it never held."""
    return {"standing": VALID if time else why, "retracted": time}


def _sooner(*times: str) -> str:
    """A time with no offset, such as a date, is compared as if it were in UTC."""

    def instant(time: str) -> float:
        moment = datetime.fromisoformat(time if "T" in time else f"{time}T23:59:59")
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()

    return min(filter(None, times), key=instant, default="")


def _first(concepts: Iterable[Concept]) -> str:
    return next((concept.code for concept in concepts), "")


def _coded(concept: Concept) -> list[Cells]:
    """Each coding, since the map may know any one of them. Without one, the words are the code."""
    codings = {(c.system, c.code): c.display for c in concept.coding if c.code}
    return [
        {"system": system or LOCAL, "code": code, "label": display or concept.words}
        for (system, code), display in (codings or {("", concept.words): ""}).items()
    ]


def _value(result: Result, system: str) -> Cells:
    quantity, coded = result.value_quantity, result.value_codeable_concept
    if result.data_absent_reason:
        return {"value": UNKNOWN}
    if quantity.value is not None:
        return {
            "value": quantity.comparator + spelling(quantity.value),
            "unit": quantity.code or quantity.unit,
        }
    if result.value_integer is not None:
        return {"value": str(result.value_integer)}
    if result.value_boolean is not None:
        return {"value": "yes" if result.value_boolean else "no"}
    if result.value_string:
        return {"value": result.value_string}
    if result.other_value is not None:
        return {"value": "(a kind of value that is not read)"}
    if not (coded.code or coded.words) and (result.masked_value or result.has_an_empty_value):
        return {"value": UNKNOWN}
    # With no value, an interpretation such as `Negative` is the answer.
    coded = next((c for c in (coded, *result.interpretation) if c.code or c.words), coded)
    alike = [c for c in coded.coding if system_key(c.system) == system_key(system)]
    plain = [c for c in coded.coding if plain_answer(c.system, c.code)]
    best = next(iter((*alike, *plain, *coded.coding)), Coding())
    return {"value": answer(system, best.system, best.code, best.display or coded.words)}


def _courses(order: MedicationRequest) -> list[tuple[str, str]]:
    """When each step of an order starts and ends, such as those of a taper."""
    timings = [instruction.timing for instruction in order.dosage_instruction]
    bounds = [timing.repeat.bounds_period for timing in timings if not timing.event]
    courses = [(time, time) for timing in timings for time in timing.event]
    return list(dict.fromkeys(courses + [(one.start, one.end) for one in bounds])) or [("", "")]


class _Drugs:
    def __init__(self, origin: Origin) -> None:
        found = latest(origin.path, Medication)
        self._by_id = {name: medication for name, (_, medication) in found.items()}

    def coded(self, line: Line, record: DrugRecord) -> list[Cells]:
        """The codes of a record's drug and of its active ingredients."""
        if not record.medication_reference.reference:
            named = Concept(text=record.medication_reference.display)
            given = record.medication_codeable_concept
            return _coded(given if given.coding or given.text else named)
        contained = {f"#{one.id}": one for one in record.contained}

        def find(link: Reference) -> Medication:
            if found := contained.get(link.reference) or self._by_id.get(link.id):
                return found
            if not link.display:
                raise InputError(
                    f"{line}: the Medication that it refers to is not in the export. "
                    "Export the Medication resources too."
                )
            return Medication(resourceType="Medication", code=Concept(text=link.display))

        drug = find(record.medication_reference)
        concepts = [drug.code]
        for item in filter(lambda item: item.is_active, drug.ingredient):
            link = item.item_reference
            concepts.append(find(link).code if link.reference else item.item_codeable_concept)
        rows = [cells for concept in concepts for cells in _coded(concept)]
        return [cells for cells in rows if cells["code"]] or rows[:1]
