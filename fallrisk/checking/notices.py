"""What a check may find, and its wording: what was seen, and then what to do."""

from typing import NamedTuple

from fallrisk.notices import Kind, Notice

SERIOUS, REVIEWED, WARNING, NOTE = SEVERITIES = ("serious", "reviewed", "warning", "note")
# The chance of any false alarm that one family of tests may have at a site.
FALSE_ALARMS = 0.01

_TOO_GOOD = (
    "which is too good to be true: find out whether its records are written or changed after a "
    "fall."
)
_EXCESS = "{count} falls where {expected:,.1f} were due, as if "
_CHANGE = "{change} on {day}, though {missed:.0%} of patients were in only {side} that: "
_SOME = "{count} of {total:,} {rows} "


class Leak(Kind):
    JUST_BEFORE = (
        "{item} is known in the 24 hours before "
        + _EXCESS
        + "written because of the fall: {remedy}."
    )
    HINDSIGHT = (
        "{item} is known earlier in the stay of " + _EXCESS + "coded with hindsight: {remedy}."
    )
    TOO_EARLY = (
        "{item} is a usual response to a fall, yet is known in the {hours:.0f} hours before "
        + _EXCESS
        + "it were timed early or the falls late: {remedy}."
    )
    FALL_CODE = (
        "{item} is a diagnosis of falling with no recording time, and is known earlier in the stay "
        "of " + _EXCESS + "coded because of them: {remedy}."
    )
    OVERWRITTEN = (
        "{item} has the same value all through the stay before "
        + _EXCESS
        + "a later value had overwritten the others: {remedy}."
    )
    BACK_DATED = (
        "{item} is known in the {hours} before {count} falls, against {expected:,.0f} at the same "
        "hours of earlier days{others}, as if back-dated: {remedy}."
    )
    AFTER = (
        "{items:3} clustered in the day after a fall, too late for that fall's window: do nothing "
        "if the times are true."
    )
    NO_FALLS = "No window has a fall, so no leak can be tested for: check again with `falls`."
    FEW_FALLS = (
        "Only {count} stays have a fall in a labelled window, so the tests can miss a leak: check "
        "again with more fall reports."
    )
    STATE = (
        "`{concept}` is `{state}` before {count} of {falls:,} falls but in only {share:.1%} of "
        "windows, " + _TOO_GOOD
    )
    TOOL = "The total of `{tool}` has an AUROC of {auroc:.2f}, " + _TOO_GOOD
    UNCHANGING_TOOL = (
        "The total of `{tool}` is charted again and again, yet changes in almost no stay of a "
        "ward, a quarter or the whole site, as if its last value had overwritten the others: "
        "export each value as it was first saved, or take it out of the map."
    )
    UNCHANGING = (
        "{names:6}: charted again and again, yet changed in almost no stay: check that the export "
        "has each value as it was first saved, and not the current one."
    )
    BILLING_CODES = (
        "Most of its diagnoses count from the moment of admission, as billing codes do: set "
        "`known_at: discharge` unless they were really written then."
    )
    COPIED_TIME = (
        "The recording time is empty or a copy of the event time in {share:.0%} of records: point "
        "`columns.recorded` at the time when each was saved."
    )
    NO_RECORDING_TIME = (
        "It has no recording time, so a back-dated record would look early: set "
        "`columns.recorded`, unless `columns.time` is when each was saved."
    )


class TimeFault(Kind):
    BEFORE_ADMISSION = (
        _SOME + "are timed before admission: check `columns.stay`, unless they are from the "
        "emergency room."
    )
    AFTER_DISCHARGE = (
        _SOME + "are timed after discharge: check `columns.time`, since no window sees them."
    )
    RECORDED_EARLY = (
        _SOME
        + "were recorded before they happened: check that they are not plans, and the two columns."
    )
    STOPS_EARLY = (
        _SOME + "stop before they start: check `columns.stop`, unless they are cancelled orders."
    )
    IN_THE_FUTURE = (
        _SOME + "are timed in the future: check `dates`, unless the dates were shifted on purpose."
    )
    BEFORE_BIRTH = (
        _SOME + "are timed before the patient's birth: check `dates` and `stays.columns.born`."
    )
    RECORDED_LATE = (
        _SOME + "were recorded over a week late: check that `columns.recorded` is not the time of "
        "an export."
    )


class Problem(Kind):
    SET_ASIDE = _SOME + "are set aside, each because {reason}: correct the export."
    DUPLICATES = (
        "{count} of {total:,} records repeat another's stay, code, value and times: look for files "
        "that overlap, or a join that multiplies rows."
    )
    CODE_CHANGES = (
        "The mapped code {code!r} " + _CHANGE + "map the code that was used then, or shorten "
        "`period`."
    )
    SOURCE_CHANGES = "The whole source " + _CHANGE + "set its `covers`, or shorten `period`."
    UNMAPPED_CODES_CHANGE = (
        "Unmapped codes start or stop mid-period, {count} times: see the table of changes, in case "
        "one replaces a mapped code."
    )
    NO_WINDOWS = "No stay has a window: check `period`, `cohort` and the times of `stays`."
    NEVER_KNOWN = (
        "{count} of {total} charted concepts are never known ({names:4}): map their codes, or list "
        "them under `leave_out`."
    )
    UNMAPPED_CODES = (
        "{count} of {total:,} records have a code that is not in the map ({codes:,} distinct): run "
        "`fallrisk suggest`."
    )
    UNMAPPED_VALUES = (
        "{count} of {total:,} records have a mapped code but a value that is unmapped or "
        "implausible: add lines for those in the table of unmapped codes."
    )
    LOST_FALLS = (
        _SOME + "cannot be placed in any stay, so risks would be too low: correct their ids and "
        "times, or set `other_stays: yes` if they are not of these patients."
    )
    UNSURE_FALLS = (
        "{count} fall reports are timed within a month of a stay of their patient, and not in it, "
        "so its labels are unknown: check their times, or export their stay ids."
    )
    READING = "{notice}"  # it names its own source


class Finding(NamedTuple):
    severity: str
    topic: str
    notice: Notice
    place: str = ""  # of an example row
    name: str = ""  # by which the site file's `reviewed` lets a serious finding pass


def by_share(faulty: int, rows: int) -> str:
    """The severity of a fault in some rows. Every real table has a few."""
    return WARNING if faulty >= 0.01 * rows else NOTE
