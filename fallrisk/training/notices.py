"""What training a model, or taking it to a site, may have to report, and its wording."""

from fallrisk.notices import Kind, Routine


class TrainingNote(Kind):
    NEVER_OBSERVED = (
        "Never observed, so their tables are not established by local data, and they are left "
        "out. Map their codes, or list them under `leave_out`: {names:60}."
    )
    ONLY_WHEN_ABNORMAL = (
        "Recorded only when abnormal, so a blank would be taken for abnormal; left out. Map the "
        "normal finding too, or set `absent: no`: {names:60}."
    )
    BY_EXCEPTION = (
        "Mostly charted only when abnormal, so taken as normal where not charted: {names:60}."
    )
    SUSPECTED_LEAKS = (
        "These foretell the outcome too well to be true, so they are not used: {names:20}. See "
        "`fallrisk check`."
    )
    NO_ROOM = "The model is at its limit of weights, so these are not used: {names:20}."
    SHIFTED = (
        "These changed during the period, and scoring will take them as they were in its last two "
        "weeks. If a feed is faulty, mend it and train again: {names:12}."
    )
    CONSTANT = "Always in their first state, so their weights are the prior's: {names:60}."
    RECALIBRATED = "Recalibrated: its tables, and its weights up to one factor, are its prior's."


class CompatibilityNote(Kind):
    OTHER_SITE = "The model was trained at {source}. Validate it here before use."
    NEW_MAP_LINES = Routine("The map has new lines since the model was trained.")
    OTHER_COHORT = "The model was trained on another `cohort`. Validate it on any new patients."
    NOT_RECORDED = "In the model from {source} but missing in every window here: {names:60}."
    NOT_MODELLED = Routine(
        "Recorded here but not in the model from {source}, so ignored: {names:60}."
    )


class HistoryNote(Kind):
    STATE_ORDER = "From lowest to highest, {source!r} is taken to run: {states}."
    NOTHING_ADDED = "No parent of the outcome has blanks and changes, so nothing was added."
