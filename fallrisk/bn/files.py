"""Models, structures and cases to and from files, and pgmpy."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fallrisk import tables
from fallrisk.bn import exchange
from fallrisk.bn.learning.structure import AnyStructure, node_names
from fallrisk.bn.model import Model
from fallrisk.bn.model_file import model_from_text, model_text
from fallrisk.errors import InputError, listing

MOST_MEGABYTES = 1_000
SUFFIXES = (".model", *exchange.SUFFIXES)


def load(path: str | Path) -> Model:
    """A model from a `.model` file, or from another program's network file."""
    path = Path(path)
    if _is_foreign(path):
        return Model(exchange.read_network(path))
    return model_from_text(tables.read_text(path, most_megabytes=MOST_MEGABYTES), str(path))


def save(model: Model, path: str | Path) -> list[exchange.Renaming]:
    """Write in the format of the extension. Returns the names that the format made us change."""
    path = Path(path)
    if _is_foreign(path):
        return exchange.write_network(model.plain.network, path)
    tables.write_text(path, model_text(model))
    return []


def to_pgmpy(model: Model) -> Any:
    """A `DiscreteBayesianNetwork` that gives the same probabilities."""
    return exchange.to_pgmpy(model.plain.network)


def from_pgmpy(network: Any) -> Model:
    return Model(exchange.from_pgmpy(network))


def check_model_path(path: Path) -> None:
    """Refuse a name that no model can be saved under, before any work is spent."""
    if path.suffix and path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: a model's name ends in one of {listing(SUFFIXES)}.")


def _is_foreign(path: Path) -> bool:
    check_model_path(path)
    return path.suffix.lower() in exchange.SUFFIXES


def read_structure(path: str | Path) -> Model | pd.DataFrame:
    """A network file, or a table of `parent,child` arcs."""
    path = Path(path)
    if path.suffix.lower() in SUFFIXES:
        return load(path)
    return tables.read_table(path, ["parent", "child"])


def read_cases(
    path: str | Path, structure: AnyStructure, *, encoding: str = "utf-8"
) -> pd.DataFrame:
    """Cases for a model or structure, from CSV, Parquet, Excel or Netica's `.cas`.

    A row of empty cells is a case with no findings, unless a spreadsheet has an id in every other
    row. Then it is an empty row, and is left out and counted.
    """
    return tables.for_a_caller(_cases(Path(path), structure, encoding))


def _cases(path: Path, structure: AnyStructure, encoding: str) -> pd.DataFrame:
    if path.suffix.lower() == ".cas":
        return exchange.read_cas(path)
    nodes = node_names(structure)
    cases = tables.read_categories(path, nodes, encoding=encoding)
    if path.suffix.lower() in tables.PARQUET:
        return cases
    known = set(map(tables.normalize_text, nodes))
    blanks_in_other_columns, empty = [], np.ones(len(cases), dtype=bool)
    for name, cells in cases.items():
        empty &= (blank := cells.isna().to_numpy())
        if tables.normalize_text(str(name)) not in known:
            blanks_in_other_columns.append(blank.sum())
    if not 0 < (count := int(empty.sum())) < len(cases) or count not in blanks_in_other_columns:
        return cases
    return tables.with_provenance(cases[~empty], tables.provenance(cases), empty_rows=count)
