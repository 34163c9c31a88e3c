"""What a site file may say of each of its tables."""

from datetime import date, timedelta
from typing import Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from fallrisk.answers import NEGATIONS
from fallrisk.clocks import DAY, NEVER, localised
from fallrisk.etl.sources import STANDING, Address, Day, Encoding, Names, SitePath
from fallrisk.settings import Duration, Settings
from fallrisk.tables import DateOrder

STAYS, TRANSFERS = "stays", "transfers"
Injury = Literal["none", "minor", "moderate", "major", "death"]
ONE_DAY = timedelta(hours=24)


class Period(Settings):
    """Whole local days, both ends included."""

    start: Day | None = Field(None, alias="from")
    until: Day | None = None

    @property
    def last_day(self) -> date | None:
        return self.until

    def bounds(self, zone: str) -> tuple[int, int]:
        """The instants at which the first day starts and the last day ends."""

        def midnight(day: date, days_later: int) -> int:
            clock = ((day - date(1970, 1, 1)).days + days_later) * DAY
            return int(localised(np.clip([clock], -NEVER // 2, NEVER), zone)[0][0])

        first, last = self.start, self.last_day
        return midnight(first, 0) if first else -NEVER, midnight(last, 1) if last else NEVER

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.start and (last := self.last_day) and last < self.start:
            raise ValueError("`until` is before `from`")
        return self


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
    # The only concepts that it would always show. By default, those that its map lines give.
    concepts: Names | None = None
    silence: Duration | Literal["any"] = ONE_DAY


class EventColumns(Whose):
    code: str | None = None
    system: str | None = None
    label: str | None = None
    value: str | None = None
    unit: str | None = None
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
    # Whether the codes that no map line reads are candidates for the model.
    unmapped: Literal["ignore", "learn"] = "ignore"

    @property
    def is_watched(self) -> bool:
        """Whether a long silence is taken for a fault."""
        return self.known_at != "discharge" and self.covers.silence != "any"

    @model_validator(mode="after")
    def _says_what(self) -> Self:
        if bool(self.wide) == bool(self.columns.code) or (self.wide and self.columns.value):
            raise ValueError("give `columns.code`, or else `wide` and no `code` or `value`")
        if self.columns.unit and not self.columns.value:
            raise ValueError("`columns.unit` is the unit of `columns.value`; give that too")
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

    @field_validator("keep")
    @classmethod
    def _standing_last(cls, keep: dict[str, Names]) -> dict[str, Names]:
        """So that the account gives the standings of the falls, and not of a view's other codes."""
        return dict(sorted(keep.items(), key=lambda item: item[0] == STANDING))


AnyTable = StayTable | TransferTable | EventTable | FallTable
