"""How much of the concept graph a site's map fills, and what it leaves unread."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from fallrisk.checking.entries import Entries, Hashes, by_item, items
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


def common_items(entries: Entries) -> Hashes:
    """The items that enough patients share for their text to be shown."""
    table = by_item(entries.table[["code", "code_value", "patient"]])
    pairs = table["item"] + table["patient"].to_numpy().astype(np.uint64)
    patients = table.loc[~pairs.duplicated(), "item"].value_counts()
    return np.asarray(patients.index[is_shareable(patients)], np.uint64)


def unmapped(windows: Windows, common: Mapping[str, Sequence[Hashes]]) -> pd.DataFrame:
    """With `common`, which says that enough patients share the text for it to be shown."""
    table = windows.unmapped.assign(common=False)
    for source, parts in common.items():
        rows = table[table["source"] == source]
        texts = (pd.Categorical(rows[name]) for name in ("system", "code", "value"))
        table.loc[rows.index, "common"] = np.isin(items(source, *texts)[1], np.concatenate(parts))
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
