"""What the checks found, for a model or a report. These hold no count and no text of a record."""

from collections.abc import Sequence
from typing import NamedTuple

from fallrisk.checking.notices import NOTE, REVIEWED, SEVERITIES, Finding, Leak, Problem
from fallrisk.etl import RecordNote, TableNote, WindowNote
from fallrisk.notices import Kind

_NONE_FOUND = "The tests found no serious leak. They can miss a weak one."
# Every kind that has a count, or quotes a code, needs a wording here.
_WORDING: dict[Kind, str] = {
    Leak.JUST_BEFORE: "Suspected leak: a code in {source} is too common just before falls.",
    Leak.TOO_EARLY: "Suspected leak: a response to a fall in {source} comes before falls too.",
    Leak.HINDSIGHT: "Suspected leak: a code in {source} is too common in stays with a fall.",
    Leak.FALL_CODE: "Suspected leak: a diagnosis of falling in {source} may date from the fall.",
    Leak.OVERWRITTEN: "Suspected leak: values in {source} may have been overwritten after falls.",
    Leak.BACK_DATED: "Suspected leak: records in {source} are bunched in the hours before falls.",
    Leak.STATE: "Suspected leak: `{concept}` foretells falls too well.",
    Leak.TOOL: "Suspected leak: the total of `{tool}` foretells falls too well.",
    Leak.NO_FALLS: "No window has a fall, so no leak could be tested for.",
    Leak.FEW_FALLS: "There are too few falls for the tests to find any but a strong leak.",
    Problem.SET_ASIDE: "Rows of {source} are set aside, each because {reason}.",
    Problem.LOST_FALLS: "Fall reports in {source} fit no stay, so risks may be too low.",
    Problem.UNSURE_FALLS: "Fall reports in {source} are near a stay and not in it.",
    WindowNote.GAP_IN_FALLS: "A long stretch of days has no fall, so risks may be too low.",
    RecordNote.NEVER_CLOSED: "Stays closed late or never are taken to end with their records.",
    RecordNote.AFTER_EXPORT: "Some stays have a time long after the other records end.",
    RecordNote.UNKNOWN_WARDS: "Some moves name no ward, so the ward is then unknown.",
    RecordNote.UNUSABLE_AGES: "Some ages or birth dates are hidden or untrue, so unknown.",
    TableNote.MANY_MIDNIGHTS: "Many `{role}` times in {source} are midnight, and may be dates.",
}


class Remark(NamedTuple):
    severity: str
    topic: str
    text: str


def remarks(findings: Sequence[Finding]) -> list[Remark]:
    """The most serious first. The only notes are on what the tests for leaks can show."""
    found = [
        Remark(one.severity, one.topic, _text(one))
        for one in findings
        if one.notice.kind is not Leak.AFTER and (one.severity != NOTE or one.topic == "leaks")
    ]
    were_tested = all(one.notice.kind is not Leak.NO_FALLS for one in findings)
    if were_tested and not any(one.topic == "leaks" and one.severity == REVIEWED for one in found):
        found.append(Remark(NOTE, "leaks", _NONE_FOUND))
    return sorted(dict.fromkeys(found), key=lambda one: SEVERITIES.index(one.severity))


def _text(finding: Finding) -> str:
    notice = finding.notice
    wording = _WORDING.get(notice.kind)
    text = wording.format(source=notice.source, **dict(notice.details)) if wording else str(notice)
    return text + (" The site has reviewed this." if finding.severity == REVIEWED else "")
