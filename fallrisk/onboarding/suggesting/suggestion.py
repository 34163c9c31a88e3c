"""One guess at what a record means."""

from enum import IntEnum
from typing import NamedTuple


class Evidence(IntEnum):
    """What a guess rests on, from the weakest up."""

    HINT = 0
    CODE = 1
    LABEL = 2
    VALUE = 3
    LABEL_AND_VALUE = 4
    DRUG_OR_SCORE = 5


class Suggestion(NamedTuple):
    # A concept, or `tool.item`.
    concept: str
    # As in a map. Empty where the words leave it open, so that a person must choose.
    state: str
    why: str
    evidence: Evidence
    # Whether it holds for this value of the code only.
    by_value: bool
