"""One table's settings, as its columns are given their roles."""

from collections.abc import Iterable

from fallrisk.onboarding.drafting.columns import WHOLE_NAME, Column, says, words
from fallrisk.onboarding.drafting.samples import SAMPLED_ROWS, Sample
from fallrisk.onboarding.drafting.text import Ask, Block, Guess, Value, scalar


def best(columns: Iterable[Column], meaning: str, *unless: str) -> Column | None:
    """The column whose name has a meaning most strongly, and has none of the others."""
    named = [c for c in columns if c.says(meaning) and not (unless and c.says(*unless))]
    return max(named, key=lambda column: column.says(meaning), default=None)


def only(columns: list[Column]) -> Column | None:
    return columns[0] if len(columns) == 1 else None


def names(columns: Iterable[Column]) -> str:
    return ", ".join(scalar(column.name) for column in columns)


class Table:
    def __init__(self, sample: Sample) -> None:
        self.sample, self.free = sample, list(sample.columns)
        self.origin: dict[str, Value] = dict(sample.origin)
        self.roles: dict[str, Column] = {}
        self.columns: dict[str, Value] = {}
        self.settings: dict[str, Value] = {}
        self._keep: dict[str, Value] = {}

    def says(self, meaning: str) -> int:
        return says(self.sample.name, meaning)

    @property
    def times(self) -> list[Column]:
        return [column for column in self.free if column.is_time]

    @property
    def others(self) -> list[Column]:
        """The free columns that hold something, and are neither times nor people's details."""
        return [c for c in self.free if c.filled and not c.is_time and not c.says("personal")]

    def give(self, role: str, column: Column | None, why: str = "") -> None:
        if column:
            self.free.remove(column)
            self.roles[role] = column
            self.columns[role] = Guess(column.name, why) if why else column.name

    def confirm(
        self, role: str, column: Column, question: str, otherwise: str = "remove this line"
    ) -> None:
        self.give(role, column)
        self.columns[role] = Ask(
            f"{question} If so, write {scalar(column.name)}. If not, {otherwise}."
        )

    def need(self, role: str, column: Column | None, what: str, choices: Iterable[Column]) -> None:
        self.give(role, column)
        if not column:
            self.columns[role] = Ask(f"Which column is {what}? It may be one of: {names(choices)}.")

    def ask_what_to_keep(self, question: str, *meanings: str) -> None:
        for column in [column for column in self.others if column.has_few_values]:
            is_named = column.says(*meanings) or column.says("status") == WHOLE_NAME
            if is_named or column.among(words().statuses) > 0.5:
                self.free.remove(column)
                seen = ", ".join(map(scalar, column.repeated_values() + [""] * (column.filled < 1)))
                self._keep[column.name] = Ask(
                    f"{question} List them like [a, b]. If all do, remove this line, and `keep` "
                    "if it has no other." + f" Those that recur are: {seen}." * bool(seen)
                )
        if self._keep:
            self.settings["keep"] = self._keep

    def block(self, *, is_order_known: bool) -> Block:
        settings = self.origin | {"columns": self.columns} | self.settings
        unsettled = [column for column in self.roles.values() if column.has_unsettled_dates]
        if unsettled and not is_order_known:
            settings["dates"] = Ask(
                f"In {names(unsettled)}, is 04/03 day-first or month-first? Write which."
            )
        unused = ", ".join(f"{column.name} ({column.description()})" for column in self.free)
        is_cut = self.sample.rows >= SAMPLED_ROWS
        above = f"Guessed from its first {SAMPLED_ROWS:,} rows." * is_cut
        return Block(settings, above, f"Not used: {unused}." * bool(unused))
