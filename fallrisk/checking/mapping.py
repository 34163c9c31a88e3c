"""How much of the concept graph a site's map fills, and what it leaves unread."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from fallrisk.checking.entries import items
from fallrisk.checking.leak_tests import Exposure
from fallrisk.checking.notices import NOTE, SERIOUS, WARNING, Finding, Problem, by_share
from fallrisk.concept_maps import Miss
from fallrisk.etl import Windows
from fallrisk.privacy import is_shareable


def coverage(windows: Windows) -> pd.DataFrame:
    """The shares of windows in which each concept is known, and past its first state."""
    table = windows.concepts
    present = [(windows.table[name].cat.codes > 0).sum() for name in table["concept"]]
    return table.assign(present=pd.Series(present) / max(len(windows.table), 1))


def coverage_findings(windows: Windows, covered: pd.DataFrame) -> Iterator[Finding]:
    if windows.table.empty:
        yield Finding(SERIOUS, "coverage", Problem.NO_WINDOWS())
        return
    site, never = windows.site, set(covered.loc[covered["known"] == 0, "concept"])
    read = [
        n for n, c in site.graph.concepts.items() if c.time and n not in site.settings.leave_out
    ]
    if missing := [name for name in read if name in never]:
        notice = Problem.NEVER_KNOWN(count=len(missing), total=len(read), names=missing)
        yield Finding(WARNING if 2 * len(missing) > len(read) else NOTE, "coverage", notice)


def unmapped(windows: Windows, sources: Mapping[str, Sequence[Exposure]]) -> pd.DataFrame:
    """With `common`, which says that enough patients share the text for it to be shown."""
    table = windows.unmapped.assign(common=False)
    _, code_value = items(*(pd.Categorical(table[name]) for name in ("system", "code", "value")))
    for source, parts in sources.items():
        rows = (table["source"] == source).to_numpy()
        common = pd.concat(p.items[is_shareable(p.items["patients"])] for p in parts).index
        table.loc[rows, "common"] = pd.Index(code_value[rows]).isin(common)
    return table


def unmapped_findings(windows: Windows) -> Iterator[Finding]:
    account = windows.account
    records = account[account["kind"] == "records"].groupby("source")["rows"].sum()
    for source, rows in windows.unmapped.groupby("source"):
        of_code, total = rows["problem"] == Miss.CODE, records[str(source)]
        if count := rows.loc[of_code, "records"].sum():
            notice = Problem.UNMAPPED_CODES(str(source), count, total=total, codes=of_code.sum())
            yield Finding(WARNING if count == total else NOTE, "unmapped", notice)
        if count := rows.loc[~of_code, "records"].sum():
            notice = Problem.UNMAPPED_VALUES(str(source), count, total=total)
            yield Finding(by_share(count, total), "unmapped", notice)
