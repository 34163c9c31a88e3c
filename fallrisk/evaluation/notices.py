"""Why a measure or a site is left out, and what a resumed run did."""

from fallrisk.notices import Kind


class Undefined(Kind):
    FEW_PATIENTS = "not shown: it rests on fewer than {min_patients} patients"
    REVEALS_A_SMALL_GROUP = "not shown: it would give away a small group's count"
    CONSTANT_RISK = "every risk is the same"
    NONE_CAUGHT = "no {outcome.name} was caught"
    FEW_FALLS = "too few {outcome.many}"
    ONE_OUTCOME = "{falls} of its {count} windows have {outcome.one}"
    NO_EARLIER_FALL = "the earlier windows have no {outcome.name} to learn from"


class RunNote(Kind):
    REUSED = "{source}: kept from before: {parts}."
    REDONE = "{source}: redone for changed inputs: {parts}."
    OTHER_SETTINGS = "It differs from the others in {settings}. Use the same settings."
    SAME_CASES = "It has the same cases as {source}, which would be counted twice."
