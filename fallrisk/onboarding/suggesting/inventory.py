"""The codes that a site's map does not read, counted with their labels and values."""

from collections.abc import Callable, Iterator
from functools import cache, partial

import pandas as pd

from fallrisk.concept_maps import Miss, SourceMap
from fallrisk.etl import Site
from fallrisk.etl.rows import EVERYTHING, Account, Rows, Source, read_in_parts
from fallrisk.etl.site import STAYS, AnyTable
from fallrisk.etl.sources import Request
from fallrisk.onboarding.suggesting.review import MOST_VALUES, Unmapped
from fallrisk.tables import as_text, normalize_text

_ROLES = ["system", "code", "label", "value"]
_Maps = Callable[[str], SourceMap]


def unmapped_codes(site: Site) -> Iterator[Unmapped]:
    """Every row that `keep` leaves in counts, whatever its stay and time."""
    tables: dict[str, AnyTable] = {STAYS: site.settings.stays} if site.settings.stays.facts else {}
    for name, table in {**tables, **site.settings.events}.items():
        maps = cache(partial(site.source_map, name))
        source = Source(site, table, "records", name, EVERYTHING, Request())
        counts = pd.concat(read_in_parts(source, Account(), partial(_unread, maps)))
        declared = "" if name == STAYS else next(iter(site.settings.events[name].system), "")
        yield from _gathered(name, declared, counts, maps)


def _unread(maps: _Maps, rows: Rows) -> pd.DataFrame:
    """How often a part has each statement that no line reads."""
    counts = _counted(rows)
    said = counts[["system", "code", "value"]].to_numpy()
    unread = [
        maps(system).kind(code) < 0 or maps(system).read(code, value) is Miss.VALUE
        for system, code, value in said
    ]
    counts = counts.loc[unread]
    # Measurements and free text have no end of values. The rare ones are only counted.
    counts["turn"] = counts.groupby(["system", "code", "value"], sort=False).ngroup()
    rank = counts.groupby(["system", "code"])["turn"].rank(method="dense")
    counts["value"] = counts["value"].where(rank <= 2 * MOST_VALUES, "")
    return counts.groupby(_ROLES, as_index=False)[["records"]].sum()


def _counted(rows: Rows) -> pd.DataFrame:
    """A part's distinct statements, the commonest first."""
    if rows.source.name == STAYS:
        facts = {name: as_text(rows.column(name)) for name in rows.source.site.settings.stays.facts}
        cells = pd.DataFrame(facts)[rows.kept].melt(var_name="code").dropna()
        cells = cells.assign(system="", label="")
    else:
        cells = pd.DataFrame({role: rows.text(role) for role in _ROLES})[rows.kept]
    counts = cells.groupby(_ROLES, observed=True, dropna=False).size().reset_index(name="records")
    counts[_ROLES] = counts[_ROLES].astype(object).fillna("")
    return counts[counts["code"] != ""].sort_values("records", ascending=False, kind="stable")


def _gathered(source: str, declared: str, counts: pd.DataFrame, maps: _Maps) -> list[Unmapped]:
    """Spellings that a map cannot tell apart are counted as the commonest of them."""
    codes: dict[tuple[str, str], Unmapped] = {}
    spellings: dict[tuple[str, str, str], str] = {}
    counts = counts.sort_values("records", ascending=False, kind="stable")
    for system, code, label, value, records in counts.to_numpy():
        if (key := (normalize_text(system), normalize_text(code))) not in codes:
            codes[key] = Unmapped(source, system or declared, code, maps(system).knows(code))
        codes[key].labels[label] += records
        codes[key].values[spellings.setdefault((*key, normalize_text(value)), value)] += records
    return list(codes.values())
