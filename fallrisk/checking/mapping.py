"""How much of the concept graph a site's map fills, and what it leaves unread."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from fallrisk.checking.entries import items
from fallrisk.checking.exposure import Exposure
from fallrisk.checking.findings import FEWEST_PATIENTS, NOTE, SERIOUS, WARNING, Finding, by_share
from fallrisk.concept_maps import Miss
from fallrisk.errors import listing
from fallrisk.etl import Windows


def coverage(windows: Windows) -> pd.DataFrame:
    """The shares of windows in which each concept is known, and past its first state."""
    table = windows.concepts
    present = [(windows.table[name].cat.codes > 0).sum() for name in table["concept"]]
    return table.assign(present=pd.Series(present) / max(len(windows.table), 1))


def coverage_findings(windows: Windows, covered: pd.DataFrame) -> Iterator[Finding]:
    if windows.table.empty:
        message = "No stay has a window: check `period`, `cohort` and the times of `stays`."
        yield Finding(SERIOUS, "coverage", "", message)
        return
    site, never = windows.site, set(covered.loc[covered["known"] == 0, "concept"])
    read = [
        n for n, c in site.graph.concepts.items() if c.time and n not in site.settings.leave_out
    ]
    if missing := [name for name in read if name in never]:
        message = (
            f"{len(missing)} of {len(read)} charted concepts are never known "
            f"({listing(missing, 4)}): map their codes, or list them under `leave_out`."
        )
        yield Finding(WARNING if 2 * len(missing) > len(read) else NOTE, "coverage", "", message)


def unmapped(windows: Windows, sources: Mapping[str, Sequence[Exposure]]) -> pd.DataFrame:
    """With `common`, which says that enough patients share the text for it to be shown."""
    table = windows.unmapped.assign(common=False)
    _, statement = items(*(pd.Categorical(table[name]) for name in ("system", "code", "value")))
    for source, parts in sources.items():
        rows = (table["source"] == source).to_numpy()
        common = pd.concat(p.items[p.items["patients"] >= FEWEST_PATIENTS] for p in parts).index
        table.loc[rows, "common"] = pd.Index(statement[rows]).isin(common)
    return table


def unmapped_findings(windows: Windows) -> Iterator[Finding]:
    account = windows.account
    records = account[account["kind"] == "records"].groupby("source")["rows"].sum()
    for source, rows in windows.unmapped.groupby("source"):
        of_code, total = rows["problem"] == Miss.CODE, records[str(source)]
        if count := rows.loc[of_code, "records"].sum():
            message = (
                f"{count:,} of {total:,} records have a code that is not in the map "
                f"({of_code.sum():,} distinct): run `fallrisk suggest`."
            )
            yield Finding(WARNING if count == total else NOTE, "unmapped", str(source), message)
        if count := rows.loc[~of_code, "records"].sum():
            message = (
                f"{count:,} of {total:,} records have a mapped code but a value that is unmapped "
                "or implausible: add lines for those in the table of unmapped codes."
            )
            yield Finding(by_share(count, total), "unmapped", str(source), message)
