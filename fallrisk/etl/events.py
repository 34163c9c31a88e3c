"""Sources of coded records, read and mapped to findings about concepts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fallrisk.arrays import Ints
from fallrisk.concept_maps import SourceMap
from fallrisk.errors import InputError
from fallrisk.etl.account import Account, Fates
from fallrisk.etl.instants import seconds
from fallrisk.etl.matching import Strangers, check_strangers
from fallrisk.etl.pulse import Beats, Pulse, beats_of, pulse_of
from fallrisk.etl.reading import read_in_parts
from fallrisk.etl.records import Records, Timing, Versions, corrections, read_records, versions_of
from fallrisk.etl.rows import Rows
from fallrisk.etl.site import Site
from fallrisk.etl.site_tables import STAYS, Coverage
from fallrisk.etl.statements import Refuse, Statements, distinct_codes, map_statements
from fallrisk.etl.stays import Stays
from fallrisk.tables import categorical
from fallrisk.tables.clocks import NEVER

# The columns of `Timing`; `row`, within the part; `value`; and `used`, which is set once it holds.
Findings = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Part:
    """What is kept of some records once they are mapped."""

    findings: dict[str, Findings]  # by concept or `tool.item`
    unmapped: pd.DataFrame
    beats: Beats
    fates: Fates
    strangers: Strangers = field(default_factory=Strangers)
    timed: int = 0
    strays: int = 0
    versions: Versions | None = None
    # What the reader's caller made of the records.
    seen: Any = None
    # The rows that shards found to hold, where the findings themselves are on a cluster.
    used_elsewhere: list[Ints] = field(default_factory=list)

    def used_rows(self) -> Ints:
        used = [findings["row"][findings["used"]] for findings in self.findings.values()]
        return np.concatenate([np.empty(0, np.int32), *used, *self.used_elsewhere])


@dataclass(frozen=True)
class Feed:
    """One source's findings, and what is needed to tell where it covers."""

    name: str
    covers: Coverage | None  # None where the lack of a record never means `no`
    concepts: set[str]
    parts: list[Part]
    pulse: Pulse
    unmapped: pd.DataFrame  # system, code, value, problem, records

    @property
    def silence(self) -> int | None:
        """After how many seconds without a record it is taken to be down, if ever."""
        if self.covers is None or self.covers.silence == "any":
            return None
        return seconds(self.covers.silence)

    @property
    def targets(self) -> set[str]:
        return {target for part in self.parts for target in part.findings}

    def findings(self, target: str) -> list[Findings]:
        return [part.findings[target] for part in self.parts if target in part.findings]

    def settle_fates(self) -> None:
        for part in self.parts:
            part.fates.keep_only(part.used_rows(), "it counts at no prediction time")


def read_feed(
    site: Site,
    name: str,
    stays: Stays,
    account: Account,
    look: Callable[[Records], object] | None = None,
) -> Feed:
    """`look` is shown each part's records once they are mapped, and its result kept as `seen`."""
    table = site.settings.events[name]
    source = stays.source(site, table, "records", name)
    maps = cache(partial(site.source_map, name))
    covers = None if table.known_at == "discharge" else table.covers

    def read(rows: Rows) -> Part:
        records = read_records(rows, table, stays)
        # What `keep` leaves out may be another feed's rows, which say nothing of this one's health.
        heard = np.where(records.wanted, records.timing["known"], NEVER)
        part = _mapped(
            records.statements, records.timing, heard, maps, covers, rows.fates, rows.refuse
        )
        return replace(
            part,
            strangers=records.strangers,
            timed=records.timed,
            strays=records.strays,
            versions=versions_of(records) if rows.has("id") else None,
            seen=look(records) if look else None,
        )

    parts = read_in_parts(source, account, read)
    check_strangers(source, stays, [part.strangers for part in parts])
    if 2 * (strays := sum(part.strays for part in parts)) > sum(part.timed for part in parts):
        account.note(
            name, strays, "most records are timed outside their stay; check `time` and `dates`"
        )
    feed = _feed(site, name, covers, _corrected(parts), len(stays))
    for system in set(feed.unmapped["system"]):
        if lost := maps(system).lost_zeros():
            if not stays.scope.is_forgiving:
                raise InputError(f"{site.path}: events.{name}: {lost}")
            account.remark(f"{name}: {lost}")
            account.spoil(name, "", [])
    if feed.pulse.unread[0] < feed.pulse.unread[1] == NEVER:
        codes = len(feed.unmapped)
        account.note(name, codes, "it is taken to cover nothing, as the map has none of its codes")
    return feed


def facts_feed(site: Site, stays: Stays, account: Account) -> Feed:
    """The stays' own columns, as records that are known on admission."""
    names = list(stays.facts)
    stay = np.tile(np.arange(len(stays), dtype=np.int32), len(names))
    code = categorical(np.repeat(np.arange(len(names)), len(stays)), names)
    value = pd.Categorical(pd.concat([pd.Series(c, dtype="str") for c in stays.facts.values()]))
    fates = account.open("records", STAYS, len(stay))
    fates.set_aside(value.codes < 0, "it is empty")
    admitted, never = stays.admitted[stay], np.full(len(stay), False)
    statements = Statements(categorical(np.full(len(stay), -1), []), code, value, never)
    timing = {"stay": stay, "time": admitted, "known": admitted, "dated": never}
    maps = cache(partial(site.source_map, STAYS))
    # An empty cell here is not known, so it covers nothing.
    part = _mapped(statements, timing, admitted, maps, None, fates)
    return _feed(site, STAYS, None, [part], len(stays))


def _mapped(
    statements: Statements,
    timing: Timing,
    heard: Ints,
    maps: Callable[[str], SourceMap],
    covers: Coverage | None,
    fates: Fates,
    refuse: Refuse | None = None,
) -> Part:
    codes = distinct_codes(statements, maps)
    mapped = map_statements(statements, codes, maps, fates, refuse)
    kept = timing | {name: _narrowed(timing[name]) for name in ("time", "known")}
    findings = {
        target: {"row": row, "value": value, "used": np.zeros(len(row), dtype=bool)}
        | {name: times.take(row) for name, times in kept.items()}
        for target, (row, value) in mapped.rows.items()
    }
    return Part(findings, mapped.unmapped, beats_of(timing["stay"], codes, heard, covers), fates)


def _narrowed(times: Ints) -> Ints:
    """Times from 1970 to 2106 fit in half the room."""
    fit = times.min(initial=0) >= 0 and times.max(initial=0) < 2**32
    return times.astype(np.uint32) if fit else times


def _corrected(parts: list[Part]) -> list[Part]:
    if not (versions := [part.versions for part in parts if part.versions]):
        return parts
    for part, corrected in zip(parts, corrections(versions), strict=True):
        for findings in part.findings.values():
            findings["withdrawn"] = np.minimum(findings["withdrawn"], corrected[findings["row"]])
    return [replace(part, versions=None) for part in parts]


def _feed(
    site: Site, name: str, covers: Coverage | None, parts: Sequence[Part], stays: int
) -> Feed:
    unmapped = pd.concat(part.unmapped for part in parts)
    unmapped = unmapped.groupby(["system", "code", "value", "problem"]).sum().reset_index()
    pulse = pulse_of([part.beats for part in parts], stays)
    return Feed(name, covers, site.concepts_in(name), list(parts), pulse, unmapped)
