"""Several models' results as one table, and their notes as one list."""

from collections.abc import Iterable, Mapping

import pandas as pd

from fallrisk.notices import Notice


def stacked(tables: Mapping[str, pd.DataFrame], label: str = "model") -> pd.DataFrame:
    """One above another, with their names in a first column."""
    filled = {name: table for name, table in tables.items() if len(table)}
    if not filled:
        return pd.DataFrame()
    return pd.concat(filled, names=[label]).reset_index(0).reset_index(drop=True)


def merged(notes: Mapping[str, Iterable[Notice | str]]) -> list[str]:
    """Each note in words, once, after the names of those that it concerns."""
    concerned: dict[str, list[str]] = {}
    for name, texts in notes.items():
        for text in map(str, texts):
            concerned.setdefault(text, []).append(name)
    return [f"{', '.join(names)}: {text}" for text, names in concerned.items()]
