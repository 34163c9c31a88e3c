"""What can still be made of a faulty line, and whose it is."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import TypeVar

from pydantic import ValidationError

from fallrisk.etl.sources.standards.fhir.resources import Resource
from fallrisk.tables import Fault

R = TypeVar("R", bound=Resource)

_PATIENT = re.compile(rb'"subject"\s*:\s*\{[^{}]*?"reference"\s*:\s*"[^"]*?([\w.-]+)"')
_REFERENCE = re.compile(rb'"reference"\s*:\s*"[^"]*?([\w.-]+)(?:/_history/[^"]*)?"')
# Without one of these, a resource would mean something else, and not merely say less.
_ESSENTIAL = {"class", "partOf", "modifierExtension"}


def complaint(error: ValidationError) -> str:
    """The element and the rule that it breaks, without its content."""
    fault = error.errors()[0]
    element = ".".join(map(str, fault["loc"]))
    return f"`{element}`: {fault['msg']}" if element else fault["msg"].partition(" at line")[0]


def line_fault(message: str, text: bytes) -> Fault:
    """A line is the patient's that it names. If it is cut off, more may be lost after it."""
    is_whole = text.startswith(b"{") and text.count(b"{") == text.count(b"}")
    return Fault(message, loose=_patients(text) if is_whole else ())


def mended(kind: type[R], text: bytes) -> R | None:
    """The resource without its faulty elements, if it can do without them."""
    with suppress(ValueError, LookupError, TypeError):
        content = json.loads(text)
        try:
            return kind.model_validate_json(text)
        except ValidationError as error:
            # From the last, so that taking an item out of a list moves none that is still to go.
            for *outer, last in (fault["loc"] for fault in reversed(error.errors())):
                if _ESSENTIAL.intersection([*outer, last]):
                    return None
                element = content
                for step in outer:
                    element = element[step]
                del element[last]
        return kind.model_validate_json(json.dumps(content))
    return None


def users_of(messages: Mapping[str, str], lines: Iterable[bytes]) -> list[Fault]:
    """A fault for each of these ids, which is that of the patients whose lines refer to it."""
    users: dict[str, list[list[str]]] = defaultdict(list)
    for text in lines:
        for name in messages.keys() & {found.decode() for found in _REFERENCE.findall(text)}:
            users[name].append(_patients(text))
    faults = []
    for name, message in messages.items():
        # A user that names no patient, such as a bed in a faulty ward, may serve anybody.
        patients = {one for named in users[name] for one in named} if all(users[name]) else ()
        faults.append(Fault(message, loose=sorted(patients), is_needed=bool(users[name])))
    return faults


def _patients(text: bytes) -> list[str]:
    return [name.decode() for name in _PATIENT.findall(text)]
