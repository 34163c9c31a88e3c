"""An export in a standard's layout, and the tables that are read from it."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import pandas as pd
from pydantic import Field, model_validator

from fallrisk.confidential import PublicError
from fallrisk.errors import InputError
from fallrisk.etl.sources.fields import Names, SitePath
from fallrisk.etl.sources.request import Request
from fallrisk.settings import Settings
from fallrisk.tables import DateOrder

Standard = Literal["omop", "fhir", "meds"]
# Every view has this column. Any other value than VALID says why a row does not count.
STANDING, VALID = "standing", "valid"
# A view may have this column, with a message for each row that stands for an unreadable record.
FAULT = "(fault)"
# The names under which a fault in an export may give its ids.
ID_COLUMNS: dict[str, tuple[str, ...]] = {
    "stay": ("stay", "visit_occurrence_id"),
    "patient": ("patient", "person_id", "subject_id"),
}
# The columns without which a row of an export lists no stay.
LISTING_COLUMNS: tuple[str, ...] = ("visit_occurrence_id", "visit_concept_id", "code")
_ONLY_FOR = {
    "schema_name": "omop",
    "midnights": "omop",
    "discharges": "meds",
    "transfers": "meds",
    "stay_column": "meds",
}


class NotExportedError(PublicError):
    """The export lacks the table or the type of resource that a view needs."""


class Export(Settings):
    standard: Standard
    path: SitePath | None = None
    # What makes a stay: OMOP visit concept ids, FHIR encounter classes, or MEDS codes.
    admissions: Names = ()
    schema_name: str | None = Field(None, alias="schema")
    midnights: Literal["dates", "times"] = "dates"
    discharges: Names = ()
    transfers: Names = ()
    stay_column: str | None = None

    @model_validator(mode="after")
    def _suits_its_standard(self) -> Self:
        if not self.path and self.standard != "omop":
            raise ValueError("give `path`, the folder of the export")
        for name in sorted(self.model_fields_set):
            if (standard := _ONLY_FOR.get(name, self.standard)) != self.standard:
                raise ValueError(
                    f"`{type(self).model_fields[name].alias or name}` is for {standard}"
                )
        return self


class Origin(NamedTuple):
    export: Export
    database: str | None
    folder: Path  # the site file's
    encoding: str
    label: str  # starts a message
    dates: DateOrder | None = None

    @property
    def path(self) -> Path:
        """The export's folder."""
        if not self.export.path or not self.export.path.is_dir():
            raise InputError(
                f"{self.label}: there is no folder {self.export.path}. Check `export.path`, and "
                "unpack the export if it is an archive."
            )
        return self.export.path


Reader = Callable[[Origin, Request], Iterator[pd.DataFrame]]


class View(NamedTuple):
    kind: Literal["stays", "transfers", "events"]
    # The table's settings, where the site file does not give its own.
    settings: dict[str, Any]
    read: Reader
