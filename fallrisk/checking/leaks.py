"""Suspected leaks: signs that something written after a fall is among the inputs before it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from fallrisk.checking import leak_tests as signs
from fallrisk.checking.exposure import Exposure
from fallrisk.checking.notices import FALSE_ALARMS, NOTE, SERIOUS, WARNING, Finding, Leak
from fallrisk.clocks import DAY, clock_reading, instants, keyed
from fallrisk.concept_maps import FALL
from fallrisk.etl import Windows
from fallrisk.etl.records import SiteRecords
from fallrisk.privacy import is_shareable
from fallrisk.tables import shown

COLUMNS = [
    *("source", "system", "code", "value", "mapped", "sign", "hours"),
    *("falls", "expected", "chance", "unproven", "serious", "signs", "place"),
]
# An assumption: no bedside tool ranks a day's falls better than this.
BEST_AUROC = 0.85
_FEW_FALLS = 100
_RETIME = "check `columns.recorded` and the falls' times, or take it out of the map"
_RECODE = "set `known_at: discharge` or `columns.recorded`, or take it out of the map"
_KINDS = {
    signs.JUST_BEFORE: (Leak.JUST_BEFORE, _RETIME),
    signs.TOO_EARLY: (Leak.TOO_EARLY, _RETIME),
    signs.HINDSIGHT: (Leak.HINDSIGHT, _RECODE),
    signs.FALL_CODE: (Leak.FALL_CODE, _RECODE),
    signs.OVERWRITTEN: (
        Leak.OVERWRITTEN,
        "export each value as it was first saved, or take it out of the map",
    ),
}


def suspected_codes(
    records: SiteRecords, windows: Windows, parts: Sequence[Exposure]
) -> pd.DataFrame:
    """Each suspect item, under the first of its most serious signs."""
    if not windows.table["falls"].any() or not any(len(part.near) for part in parts):
        return pd.DataFrame(columns=COLUMNS).astype({"mapped": bool, "serious": bool})
    found = signs.suspects(records, parts, _falls_a_day(windows))
    found = found.assign(
        serious=_is_serious(found, windows), turn=found["sign"].map(signs.SIGNS.index)
    )
    found = found.sort_values(["serious", "turn", "chance"], ascending=[False, True, True])
    # A review is of the signs that were seen, so those that the next line drops are kept here.
    serious = found["sign"].where(found["serious"], "")
    of_code = serious.groupby([found[name].to_numpy() for name in ("source", "system", "code")])
    found = found.assign(signs=of_code.transform(_joined).to_numpy())
    found = found[~found.index.duplicated()]
    # A code's values add nothing to the same sign in the code itself.
    found = found.sort_values("value", key=lambda value: value != "", kind="stable")
    alike = found.groupby(["source", "system", "code", "sign", "serious"])["value"]
    found = found[(alike.transform("first") != "") | (found["value"] == "")]
    # Nor does a whole source add anything to the codes that explain it.
    codes = found[(found["code"] != "") & (found["sign"] != signs.AFTER)]
    found = found[(found["code"] != "") | ~found["source"].isin(codes["source"])]
    return found.sort_values(["chance", "falls"], ascending=[True, False])[COLUMNS]


def _falls_a_day(windows: Windows) -> float:
    labelled = windows.table.loc[windows.table[FALL].notna(), ["stay", "time", "falls"]]
    day = clock_reading(instants(labelled["time"]), windows.site.zone) // DAY
    days = len(pd.unique(keyed(labelled["stay"].cat.codes.to_numpy(), day)))
    return float(labelled["falls"].sum() / days)


def _is_serious(found: pd.DataFrame, windows: Windows) -> pd.Series:
    """Whether the sign bears on what the model would learn from."""
    events, sign = windows.site.settings.events, found["sign"]
    is_mapped = found["mapped"].astype(bool)
    is_learned = found["source"].isin([n for n, t in events.items() if t.unmapped == "learn"])
    is_proven = found["unproven"] <= 0.5
    # Bunching among records with their own recording times may be a true warning sign.
    serious = is_mapped & (sign != signs.AFTER) & ~((sign == signs.BUNCHED) & is_proven)
    # Training itself passes over an unmapped code that is beyond the higher limits.
    serious |= is_learned & sign.isin([signs.TOO_EARLY, signs.OVERWRITTEN])
    # If such a record's time is true, the fall's is late, and care after it is among the inputs.
    return serious | (is_proven & sign.isin([signs.JUST_BEFORE, signs.TOO_EARLY]))


def code_findings(found: pd.DataFrame) -> Iterator[Finding]:
    alone = found[found["sign"].isin(_KINDS)].sort_values("serious", ascending=False, kind="stable")
    for suspect in alone.drop_duplicates(["source", "code", "sign"]).to_dict("records"):
        yield _too_close(suspect)
    # One habit of back-dating shows in many codes, so a source has one finding for them all.
    for source, bunched in found[found["sign"] == signs.BUNCHED].groupby("source"):
        yield _back_dated(str(source), bunched)
    for source, after in found[found["sign"] == signs.AFTER].groupby("source"):
        items = [_name(suspect) for suspect in after.to_dict("records")]
        yield Finding(NOTE, "leaks", Leak.AFTER(str(source), items=items))


def concept_findings(windows: Windows) -> Iterator[Finding]:
    """Inputs that foretell a stay's first fall too well, whichever records they come from."""
    table = windows.table
    fell = table[FALL] == "yes"
    # Care after a fall is a true warning of the next, and a strong one.
    at_risk = (table[FALL].notna() & (fell.groupby(table["stay"]).cumsum() == fell)).to_numpy()
    is_case = at_risk & fell.to_numpy()
    if not (falls := int(is_case.sum())):
        yield Finding(NOTE, "leaks", Leak.NO_FALLS())
        return
    if falls < _FEW_FALLS:
        yield Finding(NOTE, "leaks", Leak.FEW_FALLS(count=falls))
    concepts = {name: c for name, c in windows.site.graph.concepts.items() if not c.computed}
    level = FALSE_ALARMS / (1 + sum(len(concept.states) for concept in concepts.values()))
    for name, concept in concepts.items():
        codes, size = table[name].cat.codes.to_numpy() + 1, len(concept.states) + 1
        cases = np.bincount(codes[is_case], minlength=size)[1:]
        shares = np.bincount(codes[at_risk], minlength=size)[1:] / at_risk.sum()
        most = signs.MOST_IN_A_DAY * shares / (signs.MOST_IN_A_DAY * shares + 1 - shares)
        is_suspect = is_shareable(cases) & (stats.binom.sf(cases - 1, falls, most) < level)
        for n in np.flatnonzero(is_suspect):
            details = {"state": concept.states[n], "falls": falls, "share": shares[n]}
            notice = Leak.STATE("", cases[n], concept=name, **details)
            yield Finding(SERIOUS, "leaks", notice, name=f"{name}/{concept.states[n]}")
    score = table["tool_score"]
    scores, others = score[is_case].dropna(), score[at_risk & ~is_case].dropna()
    if len(scores) and len(others):
        auroc = stats.mannwhitneyu(scores, others).statistic / (len(scores) * len(others))
        # The greatest standard error that an AUROC can have with this many falls.
        error = np.sqrt(BEST_AUROC * (1 - BEST_AUROC) / len(scores))
        if stats.norm.sf(auroc, BEST_AUROC, error) < FALSE_ALARMS:
            notice = Leak.TOOL(tool=windows.tool, auroc=auroc)
            yield Finding(SERIOUS, "leaks", notice, name=f"{windows.tool}/AUROC")


def _too_close(suspect: Mapping[Any, Any]) -> Finding:
    kind, remedy = _KINDS[suspect["sign"]]
    if not suspect["mapped"] and not suspect["serious"]:
        remedy = "do not map it, and distrust its source's times"
    elif not suspect["mapped"] and suspect["unproven"] <= 0.5:
        remedy = "check that the falls' `time` is when each happened, and not when it was reported"
    elif not suspect["mapped"]:
        remedy = "set `columns.recorded`, or give it a map line with the state `ignore`"
    details = {"item": _name(suspect), "expected": suspect["expected"], "remedy": remedy}
    notice = kind(suspect["source"], suspect["falls"], hours=suspect["hours"], **details)
    name = f"{suspect['source']}/{suspect['code']}/{suspect['signs']}"
    return Finding(
        SERIOUS if suspect["serious"] else WARNING, "leaks", notice, suspect["place"], name
    )


def _back_dated(source: str, bunched: pd.DataFrame) -> Finding:
    codes = bunched[bunched["code"] != ""].sort_values("mapped", ascending=False, kind="stable")
    lead = (codes if len(codes) else bunched).to_dict("records")[0]
    hours = "hour" if lead["hours"] == 1 else f"{lead['hours']:.0f} hours"
    others = f" (and {len(codes) - 1:,} more in the table of leaks)" if len(codes) > 1 else ""
    remedy = (
        "point `columns.recorded` at the time when each was saved, or leave the source out"
        if (bunched["unproven"] > 0.5).any()
        else "check that `columns.recorded` cannot be edited, and that falls are not timed late"
    )
    details = {"item": _name(lead), "expected": lead["expected"], "remedy": remedy}
    notice = Leak.BACK_DATED(source, lead["falls"], hours=hours, others=others, **details)
    severity = SERIOUS if bunched["serious"].any() else WARNING
    serious = bunched[bunched["serious"]]
    seen = _joined(serious["signs"].str.split("+").explode())
    name = "/".join(filter(None, [source, _joined(serious["code"]), seen]))
    return Finding(severity, "leaks", notice, lead["place"], name)


def _joined(names: pd.Series) -> str:
    return "+".join(sorted(set(names) - {""}))


def _name(suspect: Mapping[Any, Any]) -> str:
    if not suspect["code"]:
        return "A record"
    value = f" = {shown(suspect['value'])}" if suspect["value"] else ""
    return f"{suspect['code']!r}{value} ({'mapped' if suspect['mapped'] else 'not mapped'})"
