"""Suggestions for the codes that a site has yet to map, and the file in which they are reviewed."""

import codecs
from pathlib import Path

import pandas as pd

from fallrisk.concept_maps.lines import ACCEPT, COLUMNS
from fallrisk.concept_maps.suggesting import Suggester, review_table
from fallrisk.errors import InputError
from fallrisk.etl.inventory import unmapped_codes
from fallrisk.progress import announce, within
from fallrisk.tables import (
    as_text,
    check_table_path,
    find_column,
    read_table,
    replacing,
    write_table,
)
from fallrisk.workflows.sites import AnySite, as_site


def suggest(site: AnySite) -> pd.DataFrame:
    """Each unmapped code, with up to three concepts that it may mean.

    The table is a map in which no line applies until its `accept` cell says yes.
    """
    site = as_site(site)
    with within(site.name):
        codes = list(unmapped_codes(site))
        announce(f"Suggesting concepts for {len(codes):,} codes")
        return review_table(codes, Suggester(site.map, site.settings.leave_out))


def check_review_path(path: Path, encoding: str) -> None:
    """Refuse to write over anything but suggestions that nobody has begun to review."""
    check_table_path(path)
    if not path.is_file() or not path.stat().st_size:
        return
    table = read_table(path, COLUMNS, encoding=encoding)
    accept = find_column(table, ACCEPT)
    if accept is None or len(as_text(table[accept]).dropna()):
        raise InputError(
            f"{path} holds work that would be lost. Choose another name, and list this file under "
            "`maps` if it is a finished review."
        )


def write_review(table: pd.DataFrame, path: Path, encoding: str) -> None:
    """Write text in the encoding that the site's maps are read in."""
    with replacing(path, private=True) as scratch:
        write_table(table, scratch, private=True)
        if path.suffix.lower() in (".csv", ".tsv"):
            # Without a byte-order mark, Excel takes UTF-8 for the local encoding.
            marked = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
            try:
                scratch.write_bytes(scratch.read_bytes().decode().encode(marked))
            except UnicodeEncodeError:
                raise InputError(f"{path}: some labels are not {encoding}. Use .xlsx.") from None
