"""What a site file may say. docs/site-file.md explains each setting."""

import re
from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    SecretStr,
    ValidationInfo,
    field_validator,
    model_validator,
)

from fallrisk.concept_maps import Arc, Name, NumericConcept
from fallrisk.errors import suggestion
from fallrisk.etl.site.tables import (
    ONE_DAY,
    STAYS,
    TRANSFERS,
    AnyTable,
    EventTable,
    FallColumns,
    FallTable,
    Period,
    StayTable,
    Table,
    TransferTable,
)
from fallrisk.etl.sources import CLOCK, Address, Day, Encoding, Names, SitePath, Zone, listed, views
from fallrisk.etl.sources.standards import Export
from fallrisk.settings import Duration, Settings, overlaid
from fallrisk.tables import DateOrder, normalize_text


class Schedule(Settings):
    scoring_hour: time = time(7)
    stride: Duration = ONE_DAY
    length: Duration = ONE_DAY
    after_admission: Duration | None = None

    @field_validator("scoring_hour", mode="before")
    @classmethod
    def _on_the_clock(cls, written: object) -> object:
        if not isinstance(written, str):
            return written
        if not (clock := re.fullmatch(CLOCK, written)):
            raise ValueError("write a local time like 07:00")
        return time(int(clock[1]), int(clock[2] or 0))

    @model_validator(mode="after")
    def _leaves_no_gap(self) -> Self:
        if self.stride < timedelta(hours=1) or ONE_DAY % self.stride:
            raise ValueError("`stride` must be at least 1h and divide 24h evenly")
        if not self.stride <= self.length <= 30 * ONE_DAY:
            raise ValueError("`length` must be at least the stride, and at most 30d")
        return self


class Cohort(Settings):
    min_age: float = 18
    wards: Names | None = None
    exclude_departments: Names = ()


class _Lagged(Settings):
    """A base of its own, so that `lag` is read before `until`, which is checked against it."""

    lag: Duration | None = None


class Reporting(Period, _Lagged):
    """When and where every fall has been reported."""

    start: Day = Field(alias="from")
    until: Day | None = Field(None, validate_default=True)
    wards: Names | None = None

    @property
    def last_day(self) -> date | None:
        """A `lag` counts back from now, to the last day that ended that long ago in every zone."""
        if self.lag is None:
            return self.until
        return (datetime.now(UTC) - self.lag - timedelta(hours=36)).date()

    @field_validator("until")
    @classmethod
    def _given_or_lagged(cls, until: date | None, info: ValidationInfo) -> date | None:
        # `lag` is absent if it has a mistake of its own.
        if "lag" in info.data and (until is None) == (info.data["lag"] is None):
            raise ValueError("give either `until`, or a `lag` such as 7d")
        return until


class Falls(Settings):
    complete: Reporting
    merge_within: Duration = timedelta(hours=2)
    reports: dict[str, FallTable] = Field(min_length=1)


class OutcomeName(Settings):
    """What reports call the outcome. No stored column's name depends on it."""

    name: str = Field("fall", min_length=1, max_length=60)
    # For a name whose plural is not made with an s, or whose first letter misleads.
    plural: str = Field("", max_length=60)
    article: str = Field("", max_length=10)

    @property
    def is_a_fall(self) -> bool:
        return self.name == "fall"

    @property
    def one(self) -> str:
        article = self.article or ("an" if self.name[0].lower() in "aeiou" else "a")
        return f"{article} {self.name}"

    @property
    def many(self) -> str:
        return self.plural or f"{self.name}s"

    @property
    def heading(self) -> str:
        """The plural with a capital. Its other letters stay as they are, as in ICU transfers."""
        return self.many[0].upper() + self.many[1:]

    @property
    def verb(self) -> str:
        return "fall" if self.is_a_fall else f"have {self.one}"

    @property
    def rate(self) -> str:
        return "fall rate" if self.is_a_fall else f"rate of {self.many}"

    @property
    def risk(self) -> str:
        return "Fall risk" if self.is_a_fall else f"Risk of {self.name}"


class GraphSettings(Settings):
    """The settings that name concepts. They can be checked whatever is wrong with the others."""

    tool: str | None = None
    # New concepts, or the fields to change in one of the guideline graph's.
    concepts: dict[Name, dict[str, Any]] = Field(default_factory=dict)
    numbers: dict[Name, NumericConcept] = Field(default_factory=dict)
    arcs: tuple[Arc, ...] = ()
    sources: dict[str, str] = Field(default_factory=dict)
    leave_out: Names = ()


class SiteFile(GraphSettings):
    format: Literal["1"] = "1"
    name: str = Field(min_length=1)
    time_zone: Zone
    database: Address | None = None
    export: Export | None = None
    store: Address = SecretStr("scores.db")
    protocol: SitePath | None = None
    encoding: Encoding = "utf-8"
    dates: DateOrder | None = None
    schedule: Schedule = Schedule()
    period: Period = Period()
    cohort: Cohort = Cohort()
    stays: StayTable
    transfers: TransferTable | None = None
    events: dict[str, EventTable] = Field(default_factory=dict)
    falls: Falls | None = None
    outcome: OutcomeName = OutcomeName()
    # The serious findings of `fallrisk check` that somebody has found to be harmless, by name.
    reviewed: Names = ()
    maps: Annotated[tuple[SitePath, ...], BeforeValidator(listed)] = ()

    @property
    def tables(self) -> list[AnyTable]:
        reports = self.falls.reports.values() if self.falls else ()
        transfers = [self.transfers] if self.transfers else []
        return [self.stays, *transfers, *self.events.values(), *reports]

    def is_in_database(self, table: Table) -> bool:
        in_export_files = table.view and self.export and self.export.path
        return not (table.file or table.files or in_export_files)

    @field_validator("stays", "transfers", "events", "falls", mode="before")
    @classmethod
    def _with_views(cls, written: Any, info: ValidationInfo) -> Any:
        if "export" not in info.data or not isinstance(written, dict):
            return written
        export, kind = info.data["export"], str(info.field_name)
        if kind == "events":
            return {name: _viewed(table, export, kind) for name, table in written.items()}
        if kind != "falls":
            return _viewed(written, export, kind)
        if isinstance(reports := written.get("reports"), dict):
            return written | {"reports": {n: _viewed(t, export, kind) for n, t in reports.items()}}
        return written

    @field_validator("events")
    @classmethod
    def _names_are_free(cls, events: dict[str, EventTable]) -> dict[str, EventTable]:
        if len(set(map(normalize_text, events))) < len(events):
            raise ValueError("two sources' names differ only in letter case; rename one")
        if taken := {STAYS, TRANSFERS}.intersection(map(normalize_text, events)):
            raise ValueError(f"the name {min(taken)!r} is taken by another table; choose another")
        return events


def _viewed(table: Any, export: Export | None, kind: str) -> Any:
    """A table's settings, over those of the view that it names. Falls are read from events."""
    if not isinstance(table, dict) or not isinstance(name := table.get("view"), str):
        return table
    if not export:
        raise ValueError("a `view` is of an export. Set `export.standard`")
    offered = views(export.standard).items()
    choices = {n: view for n, view in offered if view.kind == kind.replace("falls", "events")}
    if name not in choices:
        raise ValueError(
            f"{export.standard} has no such view as {name!r}. {suggestion(name, choices)}"
        )
    settings = choices[name].settings
    if kind == "falls":
        roles = {r: c for r, c in settings["columns"].items() if r in FallColumns.model_fields}
        settings = {k: v for k, v in settings.items() if k in FallTable.model_fields}
        settings["columns"] = roles
    return overlaid(settings, table)
