"""The words for yes, for no, and for no answer. Compare them with text that is normalized."""

YES = ("yes", "y", "true", "t", "1")
NO = ("no", "n", "false", "f", "0")
# As the value of a record. A source may list its own negations in the place of these.
AFFIRMATIONS = (*YES, "있음", "예")
NEGATIONS = (
    *(*NO, "none", "absent", "negative", "denies", "denied"),
    *("not present", "not given", "not done", "refused", "held", "없음", "아니오"),
)
NON_ANSWERS = frozenset(
    {"unable to assess", "unable to score", "uta", "not assessed", "not evaluated", "not asked"}
    | {"unknown", "not known", "n/a", "not applicable", "deferred", "?", "모름", "확인불가"}
)
