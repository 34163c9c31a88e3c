"""What may be wrong with a score or with the model in use, its wording, and what it calls for."""

from datetime import date
from typing import NamedTuple

from fallrisk.notices import Kind, Notice

CARE_CHANGES = (
    "Alerts change care, so fewer falls than predicted need not be a fault: precautions may be "
    "working. Never withdraw one for that reason."
)
_FALLS = "Since {since}, {count} falls were reported where {expected:,.0f} were expected. "
_CODES = "{source}: {codes:6} had {before:,.0f} records a day, and now {now:,.0f}. "


class Caution(Kind):
    """Why a patient's risk may rest on less than it should."""

    STALE_STAYS = "the list of patients may be out of date"
    STALE_TRANSFERS = "the list of transfers may be out of date"
    MORE_MOVEMENTS = "there are far more {names} than usual"
    FEWER_PATIENTS = "far fewer patients than usual are listed in {names:999}"
    MORE_PATIENTS = "far more patients than usual are listed in {names:999}"
    SILENT = "no recent records from {source}"
    FEWER_THAN_USUAL = "{source} has fewer records than usual"
    MORE_THAN_USUAL = "{source} has more records than usual"
    STALLED = "{source} has had few records for {hours} hours"
    QUIET_WARDS = "{source} has few records from {names:999}"
    MISTIMED = "{source} has many records that are timed outside their stay"
    LATE = "{source} is sending records later than usual"
    RESCALED = "{source} has numbers on another scale for {names:3}, which are not used"
    OTHER_NUMBERS = "{source} has unusual numbers for {names:3}"
    FEWER_OF_A_CODE = "{source} has fewer records of {names:3} than usual"
    MORE_OF_A_CODE = "{source} has more records of {names:3} than usual"
    UNANSWERED = "{source} has many records of {names:3} with no answer that can be used"
    NEW_CODES = "{source} has many records with new codes that the map does not read"
    RARER_FINDINGS = "found far less often than usual: {names:3}"
    COMMONER_FINDINGS = "found far more often than usual: {names:3}"
    OTHER_IDS = "{source} has many stay ids that no other table has"
    NO_RECORDS = "this patient has had no record for an unusually long time"
    NO_RECORDS_IN_A_SOURCE = "this patient has had no record in {source} for an unusually long time"
    NOT_UNDERSTOOD = "one of this patient's answers in {source} was not understood"
    FAULTY_STAY = "a patient's row in stays cannot be used"
    NOT_IN_STAYS = "{source} has fresh records of a patient who is not in the list of patients"
    OWN_ROW_UNREADABLE = "one of this patient's rows in {source} could not be read"
    SOME_ROW_UNREADABLE = "some records from {source} could not be read"


class ScoringNote(Kind):
    NO_BASELINE = (
        "Neither the model nor a week of past records shows what is usual here, so a change in a "
        "feed would not be noticed."
    )


class MonitoringAlarm(Kind):
    NO_FALLS = (
        "falls: none is reported since {since}, where {expected:.0f} were expected. Check that "
        "reports still arrive, and that `falls.complete` is true."
    )
    MORE_FALLS = _FALLS + "Find out whether falls or their reporting rose."
    FEWER_FALLS = _FALLS + "First check that all falls are still reported. " + CARE_CHANGES
    NO_RANKING = "Since {since}, the scores have not told who would fall, in {count} falls."
    CONCEPT_MOVED = "{source} is {measure} in {latest:.1%} (was {first:.1%})"
    CONCEPTS_MOVED = (
        "Of the latest windows, {changes:6}. Check their sources. If patients or charting have "
        "truly changed, retrain."
    )
    CODES_RENAMED = _CODES + "New codes that the map does not read have come."
    CODES_GONE = _CODES + "Ask why."
    FAULTY_FEED = "{source}: it was silent, thin or otherwise changed on {days} of the latest days."
    ALERT_RATE = "{now:.0%} of the latest scores are alerts, against {intended:.0%} in training."


class MonitoringNote(Kind):
    TOO_FEW_DAYS = "Drift in the records is checked once there are {days} days of scores."
    OLD_REPORTS = (
        "Falls are judged only up to {day:%Y-%m-%d}. Move `falls.complete.until` on, or give a "
        "`lag` in its place."
    )
    NO_FALLS_SOURCE = "The site file has no `falls`, so only the records are checked."
    LEARNED_FROM = "Scores left out, as the model learned from their days: {count}."
    OUTSIDE_STAY = "Scores left out, as their stay no longer covers their time: {count}."
    UNREPORTED = "Scores left out, as fall reports are not complete for them: {count}."
    UNSCORED_FALLS = "Falls left out, as their window had no score or an earlier fall: {count}."


# Most urgent first. A model must not learn from a broken feed.
ACTIONS = FIX, RETRAIN, RECALIBRATE = "fix a feed", "retrain", "recalibrate"


class Alarm(NamedTuple):
    action: str
    notice: Notice
    # The first day that an update should learn from, where a check can tell.
    since: date | None = None

    @property
    def message(self) -> str:
        return str(self.notice)
