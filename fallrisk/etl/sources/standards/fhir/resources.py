"""The elements of FHIR R4 resources that are read. Any other element is passed over."""

import re
from calendar import monthrange
from contextlib import suppress
from datetime import datetime
from typing import Annotated

from pydantic import (
    AfterValidator,
    AliasChoices,
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
)
from pydantic.alias_generators import to_camel

_TIME = re.compile(r"\d{4}(-(0[1-9]|1[0-2])(-\d\d(T.+)?)?)?")
_ID = re.compile(r"(?:^|/|^urn:uuid:)([^/?:]+)(?:/_history/[^/]+)?$")
_OTHER_VALUES = [
    f"value{kind}" for kind in ("Range", "Ratio", "SampledData", "Time", "DateTime", "Period")
]
_MASKED_VALUES = [f"_value{kind}" for kind in ("Boolean", "Integer", "String", "Time", "DateTime")]


def _is_a_time(text: str) -> str:
    with suppress(ValueError):
        if not text or (_TIME.fullmatch(text) and datetime.fromisoformat(by_then(text))):
            return text
    raise ValueError("write a time like 2015-03-31T07:00:00+09:00")


DateTime = Annotated[str, AfterValidator(_is_a_time)]


class Element(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True, defer_build=True)


class Coding(Element):
    system: str = ""
    code: str = ""
    display: str = ""


class Concept(Element):
    coding: tuple[Coding, ...] = ()
    text: str = ""

    @property
    def codes(self) -> list[str]:
        return [coding.code for coding in self.coding if coding.code]

    @property
    def code(self) -> str:
        return next(iter(self.codes), self.text)

    @property
    def words(self) -> str:
        return next((coding.display for coding in self.coding if coding.display), self.text)


class Reference(Element):
    reference: str = ""
    display: str = ""

    @property
    def id(self) -> str:
        """That of the resource, whether the reference is relative, absolute or to a version."""
        found = None if "?" in self.reference else _ID.search(self.reference)
        return found[1] if found else ""


class Period(Element):
    start: DateTime = ""
    end: DateTime = ""


class Quantity(Element):
    value: float | None = None
    comparator: str = ""
    unit: str = ""
    code: str = ""  # the unit in UCUM


class Meta(Element):
    version_id: str = ""
    last_updated: AwareDatetime | None = None

    @property
    def saved(self) -> str:
        return self.last_updated.isoformat() if self.last_updated else ""

    @property
    def changed(self) -> str:
        """When the status may last have changed. That of a first version never has."""
        return "" if self.version_id == "1" else self.saved


class Resource(Element):
    resource_type: str = Field(pattern="^[A-Z][A-Za-z]+$")
    id: str = ""
    meta: Meta = Meta()
    status: str = ""
    modifier_extension: tuple[Element, ...] = ()


class Patient(Resource):
    gender: str = ""
    birth_date: DateTime = ""


class Location(Resource):
    name: str = ""
    physical_type: Concept = Concept()
    part_of: Reference = Reference()


class Presence(Element):
    location: Reference
    status: str = ""
    period: Period = Period()


class Diagnosis(Element):
    condition: Reference
    use: Concept = Concept()


class Encounter(Resource):
    class_: Coding = Field(alias="class")
    subject: Reference = Reference()
    period: Period = Period()
    part_of: Reference = Reference()
    priority: Concept = Concept()
    service_type: Concept = Concept()
    location: tuple[Presence, ...] = ()
    diagnosis: tuple[Diagnosis, ...] = ()


class Record(Resource):
    subject: Reference = Reference()
    # A MedicationAdministration calls it `context`.
    encounter: Reference = Field(Reference(), validation_alias=AliasChoices("encounter", "context"))


class Result(Element):
    code: Concept
    value_quantity: Quantity = Quantity()
    value_codeable_concept: Concept = Concept()
    value_string: str = ""
    value_boolean: bool | None = None
    value_integer: int | None = None
    data_absent_reason: Concept | None = None
    interpretation: tuple[Concept, ...] = ()
    # A value that is not read. It must not pass for a finding that needs none.
    other_value: JsonValue = Field(None, validation_alias=AliasChoices(*_OTHER_VALUES))
    # An extension in the place of a value, such as the reason that it is absent.
    masked_value: JsonValue = Field(None, validation_alias=AliasChoices(*_MASKED_VALUES))

    @property
    def has_an_empty_value(self) -> bool:
        return bool({"value_quantity", "value_codeable_concept"} & self.model_fields_set)


class Observation(Record, Result):
    category: tuple[Concept, ...] = ()
    focus: tuple[Reference, ...] = ()
    effective_date_time: DateTime = ""
    effective_instant: DateTime = ""
    effective_period: Period = Period()
    issued: DateTime = ""
    component: tuple[Result, ...] = ()


class Condition(Record):
    code: Concept = Concept()
    category: tuple[Concept, ...] = ()
    clinical_status: Concept = Concept()
    verification_status: Concept = Concept()
    onset_date_time: DateTime = ""
    onset_period: Period = Period()
    abatement_date_time: DateTime = ""
    abatement_period: Period = Period()
    recorded_date: DateTime = ""


class Procedure(Record):
    code: Concept = Concept()
    category: Concept = Concept()
    performed_date_time: DateTime = ""
    performed_period: Period = Period()


class Ingredient(Element):
    item_codeable_concept: Concept = Concept()
    item_reference: Reference = Reference()
    is_active: bool = True


class Medication(Resource):
    code: Concept = Concept()
    ingredient: tuple[Ingredient, ...] = ()


class DrugRecord(Record):
    contained: tuple[Medication, ...] = ()
    medication_codeable_concept: Concept = Concept()
    medication_reference: Reference = Reference()


class Dose(Element):
    dose: Quantity = Quantity()
    method: Concept = Concept()


class MedicationAdministration(DrugRecord):
    category: Concept = Concept()
    effective_date_time: DateTime = ""
    effective_period: Period = Period()
    dosage: Dose = Dose()


class Repeat(Element):
    bounds_period: Period = Period()


class Timing(Element):
    repeat: Repeat = Repeat()
    event: tuple[DateTime, ...] = ()


class Instruction(Element):
    timing: Timing = Timing()


class MedicationRequest(DrugRecord):
    intent: str
    category: tuple[Concept, ...] = ()
    do_not_perform: bool = False
    authored_on: DateTime = ""
    dosage_instruction: tuple[Instruction, ...] = ()


def placed(time: str) -> str:
    """A time, unless it is only a year or a month, which cannot be put on a day of a stay."""
    return time if len(time) >= len("2015-03-31") else ""


def by_then(time: str) -> str:
    """A time, with a year or a month as its last day, so that nothing is known too early."""
    if not time or placed(time):
        return time
    year, month = map(int, f"{time}-12".split("-")[:2])
    return f"{year:04}-{month:02}-{monthrange(year, month)[1]}"
