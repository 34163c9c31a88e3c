"""A site's finished work, saved so that another run need not repeat it.

A file's name is a digest of everything that it depends on, so none is ever out of date.
"""

import hashlib
import json
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, Generic, NamedTuple, Self, TypeVar

import pandas as pd

from fallrisk import bn
from fallrisk.bn import model_text
from fallrisk.etl import Windows
from fallrisk.evaluation.notices import RunNote
from fallrisk.evaluation.study import Study
from fallrisk.tables import replacing
from fallrisk.training import map_lines

VERSION = 3

Value = TypeVar("Value")
Rows = list[dict[Any, Any]]


class Format(NamedTuple, Generic[Value]):
    ending: str
    read: Callable[[Path], Value]
    write: Callable[[Value, Path], object]


MODEL: Format[bn.Model] = Format(
    ".model", bn.load, lambda model, path: path.write_text(model_text(model), "utf-8")
)
RESULTS: Format[Study] = Format(
    ".json", Study.read, lambda study, path: path.write_text(study.to_json(), "utf-8")
)
ROWS: Format[Rows] = Format(
    ".parquet",
    lambda path: pd.read_parquet(path).to_dict("records"),
    lambda rows, path: pd.DataFrame(rows).to_parquet(path),
)


class Part(NamedTuple, Generic[Value]):
    name: str
    # What it depends on besides the site's own windows and settings.
    needs: object
    make: Callable[[], Value]


class Checkpoints:
    """Without a folder, nothing is saved."""

    def __init__(self, folder: Path | None, windows: Windows) -> None:
        self._site = windows.site.name
        self._folder = folder and folder / digest(self._site)
        self._inputs = folder and digest([VERSION, version("fallrisk"), _content(windows)])
        self._reused: list[str] = []
        self._redone: list[str] = []

    def get(
        self,
        kind: Format[Value],
        parts: Sequence[Part[Value]],
        spread: Callable[[Any, Iterable[Any]], Iterator[Value]] = map,
    ) -> list[Value]:
        """Each part as it was saved, or else made by `spread` and saved as soon as it arrives."""
        found = [self.recall(kind, part.name, part.needs) for part in parts]
        missing = [part.make for part, old in zip(parts, found, strict=True) if old is None]
        made = spread(operator.call, missing)
        return [
            self._save(kind, part, next(made)) if old is None else old
            for part, old in zip(parts, found, strict=True)
        ]

    def recall(self, kind: Format[Value], name: str, needs: object) -> Value | None:
        if (path := self._path(kind, name, needs)) and path.exists():
            with suppress(ValueError, OSError):  # a damaged file is made again
                value = kind.read(path)
                self._reused.append(name)
                return value
        return None

    def continues(self, earlier: Self) -> None:
        """Take over the notes of this run's first pass, whose own work does not count as reused."""
        self._reused, self._redone = earlier._reused, earlier._redone

    @property
    def notes(self) -> list[str]:
        parts = {RunNote.REUSED: self._reused, RunNote.REDONE: self._redone}
        return [str(kind(self._site, parts=names)) for kind, names in parts.items() if names]

    def _save(self, kind: Format[Value], part: Part[Value], value: Value) -> Value:
        if path := self._path(kind, part.name, part.needs):
            with replacing(path, private=True) as scratch:
                kind.write(value, scratch)
            outdated = set(path.parent.glob(f"{digest(part.name)}-*")) - {path}
            self._redone += [part.name] * bool(outdated)
            for old in outdated:
                old.unlink(missing_ok=True)
        return value

    def _path(self, kind: Format[Value], name: str, needs: object) -> Path | None:
        if not self._folder:
            return None
        return self._folder / f"{digest(name)}-{digest([self._inputs, needs])}{kind.ending}"


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, default=_plain).encode()).hexdigest()[:24]


def _content(windows: Windows) -> list[object]:
    """What was read, and how. A database has no time of last change to go by."""
    site = windows.site
    read = (
        windows.table,
        *windows.measurements,
        windows.published,
        windows.account,
        windows.notes,
        windows.tool,
    )
    patients = windows.table["patient"].cat.codes.to_frame()  # their order deals the folds
    return [*read, patients, site.settings.model_dump(), site.graph.model_dump(), map_lines(site)]


def _plain(value: object) -> object:
    match value:
        case pd.DataFrame():
            cells = pd.util.hash_pandas_object(value, index=False).to_numpy()
            return [*value.columns, hashlib.sha256(cells.tobytes()).hexdigest()]
        case bn.Model():
            return model_text(value)
        case Path():  # the same site may be reached by another path
            return value.name
    return repr(value)
