"""An export in a standard's layout, and the tables that are read from it."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

import pandas as pd

from fallrisk.etl.fields import SitePath
from fallrisk.etl.sources import Request
from fallrisk.tables.settings import Settings


class Export(Settings):
    standard: Literal["omop", "fhir", "meds"]
    path: SitePath | None = None


class Origin(NamedTuple):
    export: Export
    database: str | None
    folder: Path  # the site file's
    encoding: str
    label: str  # starts a message


class View(NamedTuple):
    kind: Literal["stays", "transfers", "events"]
    # The table's settings, where the site file does not give its own.
    settings: dict[str, Any]
    read: Callable[[Origin, Request], Iterator[pd.DataFrame]]
