"""An export's coded answers as values that a map can read, and as reports of a fall."""

import re

import pandas as pd

from fallrisk.answers import Answer, read_answer
from fallrisk.concept_maps import system_key
from fallrisk.etl.sources.request import Request
from fallrisk.etl.sources.standards.view import VALID
from fallrisk.tables import normalize_text

# The standing of a fall's record whose answer says neither yes nor no.
UNCLEAR = "answer not understood"
UNKNOWN = "unknown"

_LOINC_NO = "LA32-8"
# These mean the same whatever words come with them.
_PLAIN_ANSWERS = {
    ("loinc", _LOINC_NO): "no",
    ("loinc", "LA9634-2"): "absent",
    ("loinc", "LA6577-6"): "negative",
    ("loinc", "LA11883-8"): "not detected",
    ("loinc", "LA4489-6"): UNKNOWN,
    ("snomedct", "373067005"): "no",
    ("snomedct", "2667000"): "absent",
    ("snomedct", "410516002"): "absent",
    ("snomedct", "410594000"): "definitely not present",
    ("snomedct", "260385009"): "negative",
    ("snomedct", "260415000"): "not detected",
    ("snomedct", "261665006"): UNKNOWN,
    ("snomedct", "373066001"): "yes",
    ("snomedct", "52101004"): "present",
    ("snomedct", "10828004"): "positive",
    ("snomedct", "260373001"): "detected",
}
# Every code of this system of HL7's gives a reason for having no value.
_ABSENT_REASONS = system_key("http://terminology.hl7.org/CodeSystem/data-absent-reason")
# OMOP's columns for a record's own code, which are named as if they were for its value.
_OF_THE_CODE = re.compile("(observation|measurement)_source_value")


def plain_answer(system: str, code: str) -> str:
    """The words for a standard code for yes, no or no answer, or else `""`."""
    key = system_key(system)
    is_null = key.endswith("nullflavor") and read_answer(code) is Answer.NONE
    return UNKNOWN if is_null or key == _ABSENT_REASONS else _PLAIN_ANSWERS.get((key, code), "")


def answer(question_system: str, system: str, code: str, words: str) -> str:
    """A coded answer as maps name it: a LOINC question's by its LOINC code, any other in words."""
    words = plain_answer(system, code) or words
    in_loinc = system_key(question_system) == system_key(system) == "loinc"
    says_nothing = code != _LOINC_NO and read_answer(words) in (Answer.NO, Answer.NONE)
    return code if (in_loinc and not says_nothing) or not words else words


def minding_answers(rows: pd.DataFrame, request: Request) -> pd.DataFrame:
    """Falls are read without their value, so only a record that says yes may reach them."""
    names = map(normalize_text, request.columns)
    if not request.columns or any("value" in n and not _OF_THE_CODE.fullmatch(n) for n in names):
        return rows
    standings = {Answer.YES: VALID, Answer.NOT_UNDERSTOOD: UNCLEAR}
    value, label = rows["value"].astype("str"), rows["label"].astype("str")
    said = value.map({v: standings.get(read_answer(v), "denied") for v in value.unique()})
    said = said.mask((said == UNCLEAR) & (value.str.lower() == label.str.lower()), VALID)
    standing = rows["standing"].astype("str")
    return rows.assign(standing=standing.mask(standing == VALID, said.to_numpy()))
