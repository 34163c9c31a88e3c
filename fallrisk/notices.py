"""What was assumed or found wanting, as data: a kind, a source and a count.

Each package lists its kinds, with their wording, in a `notices` module of its own. Code compares
and counts notices. Only what prints, stores or returns them to a user puts them into words.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from string import Formatter

from fallrisk.errors import listing
from fallrisk.privacy import is_small_count


class Routine(str):
    """The wording of what is worth keeping in the account, and calls for nobody to act."""


class Kind(Enum):
    """A member's value is its wording. Calling a member makes a notice of that kind."""

    def __call__(self, source: str = "", count: int | None = None, **details: object) -> Notice:
        frozen = {name: tuple(v) if isinstance(v, list) else v for name, v in details.items()}
        return Notice(self, source, None if count is None else int(count), tuple(frozen.items()))


@dataclass(frozen=True)
class Notice:
    kind: Kind
    source: str = ""
    count: int | None = None  # of rows, windows or patients, so a small one may have to be hidden
    details: tuple[tuple[str, object], ...] = ()

    @property
    def is_routine(self) -> bool:
        return isinstance(self.kind.value, Routine)

    def words(self, min_patients: int = 1) -> str:
        count = self.count or 0
        shown = (
            f"fewer than {min_patients}" if is_small_count(count, min_patients) else f"{count:,}"
        )
        return _Wording().format(
            self.kind.value, source=self.source, count=shown, **dict(self.details)
        )

    def __str__(self) -> str:
        return self.words()


class _Wording(Formatter):
    def format_field(self, value: object, spec: str) -> str:
        """Several names are listed. `{names:60}` lists up to 60 of them."""
        return listing(value, int(spec or 12)) if isinstance(value, tuple) else format(value, spec)
