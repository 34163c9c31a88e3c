"""One guess at what a record means."""

from enum import IntEnum
from typing import NamedTuple


class Evidence(IntEnum):
    """What a guess rests on, from the weakest up."""

    HINT = 0
    LABEL = 1
    VALUE = 2
    LABEL_AND_VALUE = 3
    NAME_OR_CODE = 4


class Suggestion(NamedTuple):
    # A concept, or `tool.item`.
    concept: str
    # As in a map. Empty where the words leave it open, so that a person must choose.
    state: str
    why: str
    evidence: Evidence
    # Whether it holds for this value of the code only.
    by_value: bool
