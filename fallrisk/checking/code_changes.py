"""Codes, and whole sources, that start or stop in the middle of the period."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fallrisk.arrays import Floats
from fallrisk.checking.entries import Entries
from fallrisk.checking.notices import FALSE_ALARMS, NOTE, WARNING, Finding, Problem
from fallrisk.clocks import as_local
from fallrisk.etl import Site
from fallrisk.etl.records import Stays

COLUMNS = ["source", "system", "code", "mapped", "change", "day", "missed", "chance", "place"]
# Each patient sets one of 256 bits. Parts then merge without counting anybody twice.
_WORDS = [f"patients_{n}" for n in range(4)]
# An export's first and last days are thin for innocent reasons.
_LEAST_MISSED = 0.1


def spans(entries: Entries, site: Site, stays: Stays) -> pd.DataFrame:
    """Each code's first and last time in the period, and the patients who have it."""
    table, (opening, closing) = entries.table, site.settings.period.bounds(site.zone)
    stay = table["stay"].to_numpy()
    time = table["time"].clip(stays.admitted[stay], stays.discharged[stay])
    table = table.assign(time=time)[(time >= opening) & (time < closing)]
    codes = table.groupby("code", sort=False)
    found = codes.agg(
        first=("time", "min"), last=("time", "max"), mapped=("mapped", "any"), row=("row", "first")
    )
    bits, patient = np.zeros((len(found), 64 * len(_WORDS)), bool), table["patient"].to_numpy(int)
    bits[codes.ngroup().to_numpy(int), patient % bits.shape[1]] = True
    found[_WORDS] = np.packbits(bits, axis=1).view(np.uint64)
    named = entries.described(found.pop("row").to_numpy()).drop(columns="value")
    return found.join(named.set_axis(found.index))


def changes(source: str, parts: Sequence[pd.DataFrame], site: Site, stays: Stays) -> pd.DataFrame:
    """A row with no code is the whole source. Its codes are judged by the time that it ran."""
    if (seen := pd.concat(parts)).empty:
        return pd.DataFrame(columns=COLUMNS)
    codes, whole = _merged(seen), _merged(seen.set_axis([0] * len(seen)).assign(system="", code=""))
    period = site.settings.period.bounds(site.zone)
    running = seen["first"].min(), seen["last"].max()
    found = pd.concat([*_unlikely(whole, stays, *period), *_unlikely(codes, stays, *running)])
    tests = 2 * (len(codes) + 1) * len(site.settings.events)  # for Bonferroni's correction
    found = found[found["chance"] < FALSE_ALARMS / tests]
    days = as_local(found["day"].to_numpy(np.int64), site.zone).strftime("%Y-%m-%d")
    found = found.assign(source=source, day=days)
    return found.sort_values(["mapped", "chance"], ascending=[False, True])[COLUMNS]


def change_findings(found: pd.DataFrame) -> Iterator[Finding]:
    is_mapped = found["mapped"].astype(bool)
    for source, _, code, _, change, day, missed, _, place in found[is_mapped].to_numpy():
        kind = Problem.CODE_CHANGES if code else Problem.SOURCE_CHANGES
        side = "before" if change == "starts" else "after"
        notice = kind(source, code=code, change=change, day=day, missed=missed, side=side)
        yield Finding(WARNING, "changes", notice, place)
    for source, unmapped in found[~is_mapped & (found["code"] != "")].groupby("source"):
        notice = Problem.UNMAPPED_CODES_CHANGE(str(source), len(unmapped))
        yield Finding(NOTE, "changes", notice, unmapped["place"].iloc[0])


def _merged(seen: pd.DataFrame) -> pd.DataFrame:
    codes = seen.groupby(level=0, sort=False)
    rules: dict[str, Any] = {"first": "min", "last": "max", "mapped": "any"}
    merged = codes.agg(rules | dict.fromkeys(["system", "code", "place"], "first"))
    bits = np.zeros((len(merged), len(_WORDS)), np.uint64)
    np.bitwise_or.at(bits, codes.ngroup().to_numpy(), seen[_WORDS].to_numpy())
    return merged.assign(patients=np.bitwise_count(bits).sum(axis=1))


def _unlikely(
    codes: pd.DataFrame, stays: Stays, opening: int, closing: int
) -> Iterator[pd.DataFrame]:
    """The chance that none of a code's patients was in only before it, or only after it."""
    census = pd.DataFrame({"in": stays.admitted, "out": stays.discharged}, stays.patient.codes)
    patients = census[(census["in"] <= closing) & (census["out"] >= opening)].groupby(level=0)
    gone = _share_below(patients["out"].max(), codes["first"])
    to_come = _share_below(-patients["in"].min(), -codes["last"])
    for change, day, missed in ("starts", codes["first"], gone), ("stops", codes["last"], to_come):
        chance = (1 - missed) ** codes["patients"]
        found = codes.assign(change=change, day=day, missed=missed, chance=chance)
        yield found[missed >= _LEAST_MISSED]


def _share_below(values: pd.Series, limits: pd.Series) -> Floats:
    return np.searchsorted(np.sort(values), limits.to_numpy()) / len(values)
