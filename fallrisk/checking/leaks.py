"""Suspected leaks: signs that something written after a fall is among the inputs before it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from fallrisk.checking.leak_tests import (
    AFTER,
    BUNCHED,
    COLUMNS,
    HINDSIGHT,
    MOST_IN_A_DAY,
    TESTS_OF_AN_ITEM,
    Exposure,
    fallers,
    suspects,
)
from fallrisk.checking.notices import FALSE_ALARMS, NOTE, SERIOUS, WARNING, Finding, Leak
from fallrisk.concept_maps import FALL
from fallrisk.etl import Windows
from fallrisk.etl.records import SiteRecords
from fallrisk.privacy import is_shareable
from fallrisk.tables import shown

# An assumption: no bedside tool ranks a day's falls better than this.
BEST_AUROC = 0.85
_FEW_FALLS = 100


def suspected_codes(
    records: SiteRecords, windows: Windows, sources: Mapping[str, Sequence[Exposure]]
) -> pd.DataFrame:
    labelled = windows.table.loc[windows.table[FALL].notna(), ["stay", "time", "falls"]]
    if not labelled["falls"].any() or not sources:
        return pd.DataFrame(columns=COLUMNS)
    days = labelled.groupby(["stay", labelled["time"].dt.tz_localize(None).dt.floor("D")]).ngroups
    rate = labelled["falls"].sum() / days
    fell = fallers(records.site, records.stays, records.falls)
    # An item counts once for each part that has it, which errs towards silence.
    items = sum(len(part.items) + 1 for parts in sources.values() for part in parts)
    level = FALSE_ALARMS / (items * TESTS_OF_AN_ITEM)
    found = pd.concat(
        suspects(parts, records.stays, fell, rate, level).assign(source=source)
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
        items = [_name(suspect) for suspect in after.to_dict("records")]
        yield Finding(NOTE, "leaks", Leak.AFTER(str(source), items=items))


def concept_findings(windows: Windows) -> Iterator[Finding]:
    """Inputs that foretell a stay's first fall too well, whichever records they come from."""
    table = windows.table
    fell = table[FALL] == "yes"
    # Care after a fall is a true warning of the next, and a strong one.
    at_risk = table[FALL].notna() & (fell.groupby(table["stay"]).cumsum() == fell)
    fell = fell[at_risk]
    if not (falls := int(fell.sum())):
        yield Finding(NOTE, "leaks", Leak.NO_FALLS())
        return
    if falls < _FEW_FALLS:
        yield Finding(NOTE, "leaks", Leak.FEW_FALLS(count=falls))
    concepts = {name: c for name, c in windows.site.graph.concepts.items() if not c.computed}
    level = FALSE_ALARMS / (1 + sum(len(concept.states) for concept in concepts.values()))
    for name in concepts:
        states = fell.groupby(table.loc[at_risk, name]).agg(["sum", "size"])
        for state, with_state, size in states.itertuples():
            share = size / len(fell)
            most = MOST_IN_A_DAY * share / (MOST_IN_A_DAY * share + 1 - share)
            if is_shareable(with_state) and stats.binom.sf(with_state - 1, falls, most) < level:
                notice = Leak.STATE(
                    "", with_state, concept=name, state=state, falls=falls, share=share
                )
                yield Finding(SERIOUS, "leaks", notice)
    score = table.loc[at_risk, "tool_score"]
    cases, others = score[fell].dropna(), score[~fell].dropna()
    if len(cases) and len(others):
        auroc = stats.mannwhitneyu(cases, others).statistic / (len(cases) * len(others))
        # The greatest standard error that an AUROC can have with this many falls.
        error = np.sqrt(BEST_AUROC * (1 - BEST_AUROC) / len(cases))
        if stats.norm.sf(auroc, BEST_AUROC, error) < FALSE_ALARMS:
            yield Finding(SERIOUS, "leaks", Leak.TOOL(tool=windows.tool, auroc=auroc))


def _too_close(suspect: Mapping[Any, Any]) -> Finding:
    if suspect["sign"] == HINDSIGHT:
        kind = Leak.HINDSIGHT
        remedy = "set `known_at: discharge` or `columns.recorded`, or take it out of the map"
    else:
        kind = Leak.JUST_BEFORE
        remedy = "check `columns.recorded` and the falls' times, or take it out of the map"
    if not suspect["mapped"]:
        remedy = "do not map it, and distrust its source's times"
    details = {"item": _name(suspect), "expected": suspect["expected"], "remedy": remedy}
    notice = kind(suspect["source"], suspect["falls"], **details)
    return Finding(SERIOUS if suspect["mapped"] else WARNING, "leaks", notice, suspect["place"])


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
    details = {"item": _name(lead), "expected": lead["expected"], "remedy": remedy}
    notice = Leak.BACK_DATED(source, lead["falls"], hours=hours, others=others, **details)
    return Finding(SERIOUS if unproven.any() else WARNING, "leaks", notice, lead["place"])


def _name(suspect: Mapping[Any, Any]) -> str:
    if not suspect["code"]:
        return "A record"
    value = f" = {shown(suspect['value'])}" if suspect["value"] else ""
    return f"{suspect['code']!r}{value} ({'mapped' if suspect['mapped'] else 'not mapped'})"
