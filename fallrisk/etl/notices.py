"""What reading a site's records may have to report, and its wording."""

from enum import StrEnum

from fallrisk.notices import Kind, Routine


class RowFault(StrEnum):
    """The reasons for setting a row aside that point to a fault in the export."""

    NO_TIME = "it has no time"
    NO_ADMISSION_TIME = "it has no admission time"
    ENDS_BEFORE_START = "it ends before it starts"
    OUTSIDE_STAY = "its time is outside its stay"
    REPEATED = "it repeats another row"


class TableNote(Kind):
    FILTERED = Routine("The database was asked only for rows that bear on these days.")
    EMPTY_ROWS = Routine("{source}: empty rows skipped: {count}.")
    FAULTY_ROW = "{where} is faulty: see `fallrisk check`."
    KEEP_UNMATCHED = "{source}: no {column} is {values}."
    EMPTY_TIMES = Routine("{source}: empty `{role}` times, taken as on time: {count}.")
    CLOCK_CHANGE = Routine(
        "{source}: `{role}` times at a change of the clocks, taken as the later: {count}."
    )
    DATES_ONLY = Routine("{source}: `{role}` cells with only a date: {count}.")
    MANY_MIDNIGHTS = (
        "{source}: `{role}` cells at midnight, taken as true times because another time of day is "
        "nearly as common. If they stand for dates, export them without a time: {count}."
    )


class RecordNote(Kind):
    OPEN_STAYS = Routine("{source}: stays with no discharge, taken as still open: {count}.")
    PLACEHOLDERS = "{source}: discharges in the far future, taken to mean still in: {count}."
    NEVER_CLOSED = (
        "{source}: stays with no record for weeks, as if closed late or never, whose silent days "
        "are left out. Export their discharges: {count}."
    )
    AFTER_EXPORT = (
        "{source}: stays with an admission, transfer or discharge long after the other records "
        "end. Check their years: {count}."
    )
    MASKED_AGES = Routine(
        "{source}: ages that are masked, taken as the least they could be: {count}."
    )
    UNUSABLE_AGES = "{source}: ages that are hidden or cannot be true, taken as unknown: {count}."
    UNKNOWN_WARDS = "{source}: moves with no ward, after which the ward is unknown: {count}."
    LOST_FALLS = (
        "{source}: fall reports that cannot be placed in any stay, so that risks may be too low. "
        "Check their ids and times: {count}."
    )
    EMPTY_STOPS = Routine("{source}: empty stops, taken as still running: {count}.")
    OUTSIDE_STAY = (
        "{source}: most records are timed outside their stay; check `time` and `dates`: {count}."
    )
    NO_CODE_MAPPED = (
        "{source}: it is taken to cover nothing, as the map has none of its codes: {count}."
    )
    LOST_ZEROS = (
        "{source}: the code {code!r} is not mapped, but {line} has {written!r}, which no record "
        "has. If a spreadsheet dropped zeros, set `code_width`. If the codes differ, give the "
        "first a line of its own."
    )
    CANDIDATES = Routine(
        "{source}: codes that the map does not read, and the model may learn from: {count}."
    )
    UNUSED_WARDS = "{source}.wards: no patient was on {names}."
    UNUSED_DEPARTMENTS = "cohort.exclude_departments: no patient was in {names}."


class WindowNote(Kind):
    SILENT = "{source}: windows in which it was silent, so its concepts are missing: {count}."
    SELDOM_SILENT = Routine("{source}: windows in which it was silent, which are few: {count}.")
    DATED_FALLS = Routine("falls: falls with only a date, put at the start of that day: {count}.")
    NEVER_RECORDED = (
        "No record mentions {names:999}, which therefore read as absent. Map their codes, or list "
        "under `leave_out` those that are not collected."
    )
    NO_TOOL_TOTAL = (
        "No window has a total for {tool}. It needs the total, or every item, in the map."
    )
    OVERLAPPING_STAYS = "stays: begun while the patient's earlier stay was still open: {count}."
    GAP_IN_FALLS = (
        "falls: none from {first:%Y-%m-%d} to {last:%Y-%m-%d}, which is unlikely by chance. Check "
        "that `falls.complete` is true of those days, which have {share:.0%} of the windows."
    )


class PublishedProtocolNote(Kind):
    SHORT = "published protocol: stays left out that lasted under 24 hours: {count}."
    DIED = "published protocol: stays left out that ended in death: {count}."
    RESUSCITATED = "published protocol: stays left out that had a resuscitation: {count}."
    NO_COLUMN = "published protocol: `stays` has no `{role}` column, so those stays remain."
    UNUSABLE_FALL = (
        "published protocol: stays left out, as their first fall was on admission, or outside the "
        "cohort or `falls.complete`: {count}."
    )
