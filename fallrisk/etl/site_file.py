"""What a site file may say. docs/site-file.md explains each setting."""

from __future__ import annotations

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

from fallrisk.concept_maps import Arc
from fallrisk.concept_maps.graph import Name
from fallrisk.errors import suggestion
from fallrisk.etl.fields import CLOCK, Address, Day, Encoding, Names, SitePath, Zone, listed
from fallrisk.etl.standards import Export, views
from fallrisk.tables import fold
from fallrisk.tables.settings import Duration, Settings, overlaid
from fallrisk.tables.times import DateOrder

STAYS, TRANSFERS = "stays", "transfers"
Injury = Literal["none", "minor", "moderate", "major", "death"]
NEGATIONS = (
    *("no", "n", "false", "f", "0", "none", "absent", "negative", "denies", "denied"),
    *("not present", "not given", "not done", "refused", "held", "없음", "아니오"),
)
_ONE_DAY = timedelta(hours=24)


class Period(Settings):
    """Whole local days, both ends included."""

    start: Day | None = Field(None, alias="from")
    until: Day | None = None

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.start and self.until and self.until < self.start:
            raise ValueError("`until` is before `from`")
        return self


class Schedule(Settings):
    scoring_hour: time = time(7)
    stride: Duration = _ONE_DAY
    length: Duration = _ONE_DAY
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
        if self.stride < timedelta(hours=1) or _ONE_DAY % self.stride:
            raise ValueError("`stride` must be at least 1h and divide 24h evenly")
        if not self.stride <= self.length <= 30 * _ONE_DAY:
            raise ValueError("`length` must be at least the stride, and at most 30d")
        return self


class Cohort(Settings):
    min_age: float = 18
    wards: Names | None = None
    exclude_departments: Names = ()


class Table(Settings):
    """Where rows come from: a file, a database, a query over files, or a standard's export."""

    file: SitePath | None = None
    sheet: str | None = None
    table: str | None = None
    query: str | None = None
    view: str | None = None
    files: dict[str, SitePath] = Field(default_factory=dict)
    database: Address | None = None
    encoding: Encoding | None = None
    dates: DateOrder | None = None
    # Rows count only where each named column holds one of its values.
    keep: dict[str, Names] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if (
            sum(origin is not None for origin in (self.file, self.table, self.query, self.view))
            != 1
        ):
            raise ValueError("give one of `file`, `table`, `query` and `view`")
        if self.files and not self.query:
            raise ValueError("`files` are the tables of a `query`; give the query")
        return self


class TableAboutStays(Table):
    # Whether most rows may be about stays that the site's `stays` does not list.
    other_stays: bool = False


class StayColumns(Settings):
    stay: str
    patient: str
    admitted: str
    discharged: str
    ward: str | None = None
    department: str | None = None
    born: str | None = None
    age: str | None = None
    died: str | None = None
    resuscitated: str | None = None


class StayTable(Table):
    columns: StayColumns
    # Columns known on admission. The map reads them as codes of the source `stays`.
    facts: Names = ()


class Whose(Settings):
    """A row without a stay id goes to the stay that its patient was in at its time."""

    stay: str | None = None
    patient: str | None = None

    @model_validator(mode="after")
    def _names_someone(self) -> Self:
        if not (self.stay or self.patient):
            raise ValueError("give `stay`, `patient` or both")
        return self


class TransferColumns(Whose):
    time: str
    ward: str
    department: str | None = None
    recorded: str | None = None


class TransferTable(TableAboutStays):
    columns: TransferColumns


class Coverage(Period):
    """Where a source's lack of a record means that there was nothing to record."""

    stays: Literal["seen", "all"] = "seen"
    wards: Names | None = None
    silence: Duration | Literal["any"] = _ONE_DAY


class EventColumns(Whose):
    code: str | None = None
    system: str | None = None
    label: str | None = None
    value: str | None = None
    negated: str | None = None
    time: str | None = None
    recorded: str | None = None
    stop: str | None = None
    stop_recorded: str | None = None
    retracted: str | None = None
    id: str | None = None


class EventTable(TableAboutStays):
    columns: EventColumns
    # In place of `code` and `value`: the columns that each hold one item, or `*` for all others.
    wide: Names = ()
    # With `columns.system`, the systems in which no record means that there is nothing to record.
    system: Names = ()
    code_width: int = Field(0, ge=0, le=40)
    known_at: Literal["admission", "discharge"] | None = None
    covers: Coverage = Coverage()
    negations: Names = NEGATIONS

    @property
    def is_watched(self) -> bool:
        """Whether a long silence is taken for a fault."""
        return self.known_at != "discharge" and self.covers.silence != "any"

    @model_validator(mode="after")
    def _says_what(self) -> Self:
        if bool(self.wide) == bool(self.columns.code) or (self.wide and self.columns.value):
            raise ValueError("give `columns.code`, or else `wide` and no `code` or `value`")
        if len(self.system) > 1 and not self.columns.system:
            raise ValueError("with several systems, `columns.system` must tell each row's")
        return self

    @model_validator(mode="after")
    def _says_when(self) -> Self:
        if not (self.columns.time or self.columns.stay):
            raise ValueError("give `columns.time`, by which a patient's rows find their stay")
        if not (self.columns.time or self.known_at):
            raise ValueError("give `columns.time`, or `known_at: admission` or `discharge`")
        if self.columns.id and not self.columns.recorded:
            raise ValueError("corrections by `columns.id` are ordered by `columns.recorded`")
        if self.columns.stop_recorded and not self.columns.stop:
            raise ValueError("`columns.stop_recorded` needs `columns.stop`")
        return self


class FallColumns(Whose):
    time: str
    recorded: str | None = None
    retracted: str | None = None
    injury: str | None = None


class FallTable(TableAboutStays):
    columns: FallColumns
    injury_levels: dict[str, Injury | Literal["unknown"]] = Field(default_factory=dict)


AnyTable = StayTable | TransferTable | EventTable | FallTable


class _Lagged(Settings):
    """A base of its own, so that `lag` is read before the `until` that follows from it."""

    lag: Duration | None = None


class Reporting(Period, _Lagged):
    """When and where every fall has been reported."""

    start: Day = Field(alias="from")
    until: Day | None = Field(None, validate_default=True)
    wards: Names | None = None

    @field_validator("until")
    @classmethod
    def _given_or_lagged(cls, until: date | None, info: ValidationInfo) -> date | None:
        if "lag" not in info.data:  # it has a mistake of its own
            return until
        if (until is None) == ((lag := info.data["lag"]) is None):
            raise ValueError("give either `until`, or a `lag` such as 7d")
        # The last day that ended that long ago in every time zone.
        return until or (datetime.now(UTC) - lag - timedelta(hours=36)).date()


class Falls(Settings):
    complete: Reporting
    merge_within: Duration = timedelta(hours=2)
    reports: dict[str, FallTable] = Field(min_length=1)


class GraphSettings(Settings):
    """The settings that name concepts. They can be checked whatever is wrong with the others."""

    tool: str | None = None
    # New concepts, or the fields to change in one of the guideline graph's.
    concepts: dict[Name, dict[str, Any]] = Field(default_factory=dict)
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
        if len(set(map(fold, events))) < len(events):
            raise ValueError("two sources' names differ only in letter case; rename one")
        if taken := {STAYS, TRANSFERS}.intersection(map(fold, events)):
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
