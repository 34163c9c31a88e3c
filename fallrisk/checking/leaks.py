"""Suspected leaks: signs that something written after a fall is among the inputs before it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from fallrisk.checking import leak_tests
from fallrisk.checking.exposure import Exposure, fallers
from fallrisk.checking.findings import (
    FALSE_ALARMS,
    FEWEST_PATIENTS,
    NOTE,
    SERIOUS,
    WARNING,
    Finding,
)
from fallrisk.checking.leak_tests import AFTER, BUNCHED, COLUMNS, HINDSIGHT, MOST_IN_A_DAY
from fallrisk.concept_maps import FALL
from fallrisk.errors import listing
from fallrisk.etl import Windows
from fallrisk.etl.records import SiteRecords
from fallrisk.tables import shown

# An assumption: no bedside tool ranks a day's falls better than this.
_BEST_AUROC = 0.85
_FEW_FALLS = 100


def suspected_codes(
    hospital: SiteRecords, windows: Windows, sources: Mapping[str, Sequence[Exposure]]
) -> pd.DataFrame:
    labelled = windows.table.loc[windows.table[FALL].notna(), ["stay", "time", "falls"]]
    if not labelled["falls"].any() or not sources:
        return pd.DataFrame(columns=COLUMNS)
    days = labelled.groupby(["stay", labelled["time"].dt.tz_localize(None).dt.floor("D")]).ngroups
    rate, fell = (
        labelled["falls"].sum() / days,
        fallers(hospital.site, hospital.stays, hospital.falls),
    )
    # An item counts once for each part that has it, which errs towards silence.
    items = sum(len(part.items) + 1 for parts in sources.values() for part in parts)
    level = FALSE_ALARMS / (items * leak_tests.TESTS_OF_AN_ITEM)
    found = pd.concat(
        leak_tests.suspects(parts, hospital.stays, fell, rate, level).assign(source=source)
        for source, parts in sources.items()
    )
    # A code's values add nothing to the same sign in the code itself.
    found = found.sort_values("value", key=lambda value: value != "", kind="stable")
    whole = found.groupby(["source", "system", "code", "sign"])["value"].transform("first") == ""
    found = found[~whole | (found["value"] == "")]
    # Nor does a whole source add anything to the codes that explain it.
    explained = found.loc[(found["code"] != "") & (found["sign"] != AFTER), "source"]
    found = found[(found["code"] != "") | ~found["source"].isin(explained)]
    return found.sort_values(["chance", "falls"], ascending=[True, False])[COLUMNS]


def code_findings(found: pd.DataFrame) -> Iterator[Finding]:
    for suspect in found[~found["sign"].isin([BUNCHED, AFTER])].to_dict("records"):
        yield _too_close(suspect)
    # One habit of back-dating shows in many codes, so a source has one finding for them all.
    for source, bunched in found[found["sign"] == BUNCHED].groupby("source"):
        yield _back_dated(str(source), bunched)
    for source, after in found[found["sign"] == AFTER].groupby("source"):
        message = (
            f"{listing(map(_name, after.to_dict('records')), 3)} clustered in the day after a "
            "fall, too late for that fall's window: do nothing if the times are true."
        )
        yield Finding(NOTE, "leaks", str(source), message)


def concept_findings(windows: Windows) -> Iterator[Finding]:
    """Inputs that foretell a stay's first fall too well, whichever records they come from."""
    table = windows.table
    fell = table[FALL] == "yes"
    # Care after a fall is a true warning of the next, and a strong one.
    at_risk = table[FALL].notna() & (fell.groupby(table["stay"]).cumsum() == fell)
    fell = fell[at_risk]
    if not (falls := int(fell.sum())):
        message = "No window has a fall, so no leak can be tested for: check again with `falls`."
        yield Finding(NOTE, "leaks", "", message)
        return
    if falls < _FEW_FALLS:
        message = (
            f"Only {falls:,} stays have a fall in a labelled window, so the tests can miss a leak: "
            "check again with more fall reports."
        )
        yield Finding(NOTE, "leaks", "", message)
    concepts = {name: c for name, c in windows.site.graph.concepts.items() if not c.computed}
    level = FALSE_ALARMS / (1 + sum(len(concept.states) for concept in concepts.values()))
    advice = "find out whether its records are written or changed after a fall"
    for name in concepts:
        states = fell.groupby(table.loc[at_risk, name]).agg(["sum", "size"])
        for state, with_state, size in states.itertuples():
            share = size / len(fell)
            most = MOST_IN_A_DAY * share / (MOST_IN_A_DAY * share + 1 - share)
            if (
                with_state >= FEWEST_PATIENTS
                and stats.binom.sf(with_state - 1, falls, most) < level
            ):
                message = (
                    f"`{name}` is `{state}` before {with_state:,} of {falls:,} falls but in only "
                    f"{share:.1%} of windows, which is too good to be true: {advice}."
                )
                yield Finding(SERIOUS, "leaks", "", message)
    score = table.loc[at_risk, "tool_score"]
    cases, others = score[fell].dropna(), score[~fell].dropna()
    if len(cases) and len(others):
        auroc = stats.mannwhitneyu(cases, others).statistic / (len(cases) * len(others))
        # The greatest standard error that an AUROC can have with this many falls.
        error = np.sqrt(_BEST_AUROC * (1 - _BEST_AUROC) / len(cases))
        if stats.norm.sf(auroc, _BEST_AUROC, error) < FALSE_ALARMS:
            message = (
                f"The total of `{windows.tool}` has an AUROC of {auroc:.2f}, which is too good to "
                f"be true: {advice}."
            )
            yield Finding(SERIOUS, "leaks", "", message)


def _too_close(suspect: Mapping[Any, Any]) -> Finding:
    if suspect["sign"] == HINDSIGHT:
        when, cause = "earlier in the stay of", "coded with hindsight"
        remedy = "set `known_at: discharge` or `columns.recorded`, or take it out of the map"
    else:
        when, cause = "in the 24 hours before", "written because of the fall"
        remedy = "check `columns.recorded` and the falls' times, or take it out of the map"
    message = (
        f"{_name(suspect)} is known {when} {suspect['falls']:,} falls where "
        f"{suspect['expected']:,.1f} were due, as if {cause}: "
        + (f"{remedy}." if suspect["mapped"] else "do not map it, and distrust its source's times.")
    )
    severity = SERIOUS if suspect["mapped"] else WARNING
    return Finding(severity, "leaks", suspect["source"], message, suspect["place"])


def _back_dated(source: str, bunched: pd.DataFrame) -> Finding:
    codes = bunched[bunched["code"] != ""].sort_values("mapped", ascending=False, kind="stable")
    lead = (codes if len(codes) else bunched).to_dict("records")[0]
    unproven = (bunched["unproven"] > 0.5) & bunched["mapped"]
    hours = "hour" if lead["hours"] == 1 else f"{lead['hours']:.0f} hours"
    others = f" (and {len(codes) - 1:,} more in the table of leaks)" if len(codes) > 1 else ""
    remedy = (
        "point `columns.recorded` at the time when each was saved, or leave the source out"
        if (bunched["unproven"] > 0.5).any()
        else "check that `columns.recorded` cannot be edited, and that falls are not timed late"
    )
    message = (
        f"{_name(lead)} is known in the {hours} before {lead['falls']:,} falls, against "
        f"{lead['expected']:,.0f} at the same hours of earlier days{others}, as if back-dated: "
        f"{remedy}."
    )
    return Finding(SERIOUS if unproven.any() else WARNING, "leaks", source, message, lead["place"])


def _name(suspect: Mapping[Any, Any]) -> str:
    if not suspect["code"]:
        return "A record"
    value = f" = {shown(suspect['value'])}" if suspect["value"] else ""
    return f"{suspect['code']!r}{value} ({'mapped' if suspect['mapped'] else 'not mapped'})"
