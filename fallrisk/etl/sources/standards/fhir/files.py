"""The NDJSON files of a bulk export, read a line at a time."""

import io
from array import array
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain, compress, groupby, islice, pairwise
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic import ValidationError

from fallrisk.errors import InputError
from fallrisk.etl.sources.standards.fhir.resources import Meta, Resource
from fallrisk.etl.sources.standards.view import NotExportedError
from fallrisk.tables import Provenance, with_provenance

MOST_LINE_MEGABYTES = 16
_PART_ROWS = 2**16

R = TypeVar("R", bound=Resource)


class Line(NamedTuple):
    path: Path
    number: int

    def __str__(self) -> str:
        return f"{self.path}, line {self.number}"


class Version(NamedTuple):
    """Where a line stands among those about the same resource."""

    revises: bool = False
    # When the next version was saved: None if there is none, and empty if it does not say.
    replaced: str | None = None


Row = tuple[Line, dict[str, str]]


def ndjson_files(folder: Path) -> list[Path]:
    found = (path for path in folder.rglob("*") if ".ndjson" in map(str.lower, path.suffixes))
    return sorted(path for path in found if path.is_file() and not path.name.startswith("."))


def files_by_type(folder: Path) -> dict[str, list[Path]]:
    """A bulk file holds one type of resource, and may have any name."""
    files = defaultdict(list)
    for path in ndjson_files(folder):
        for line, text in islice(_lines(path), 1):
            is_the_log = path.name.startswith("log.") and b'"resourceType"' not in text
            if not is_the_log:
                files[parsed(Resource, line, text).resource_type].append(path)
    return dict(files)


def latest(folder: Path, kind: type[R], *, needed: bool = False) -> dict[str, tuple[Line, R]]:
    """The last version of each resource of a type, by id."""
    found = versions(folder, kind) if needed or kind.__name__ in files_by_type(folder) else ()
    last = (
        (line, parsed(kind, line, text))
        for line, text, version in found
        if version.replaced is None
    )
    return {one.id: (line, one) for line, one in last}


def versions(folder: Path, kind: type[Resource]) -> Iterator[tuple[Line, bytes, Version]]:
    """Every resource of a type. Several exports in one folder may hold versions of the same one."""
    if not (paths := files_by_type(folder).get(kind.__name__)):
        raise NotExportedError(
            f"{folder}: no NDJSON file holds {kind.__name__} resources. "
            "Export them, or take the view that needs them out of the site file."
        )
    history = _history(paths, kind.__name__)
    for line, text in _all_lines(paths):
        yield line, text, history.get(line, Version())


def in_parts(rows: Iterable[Row], columns: Sequence[str]) -> Iterator[pd.DataFrame]:
    """Rows as tables, each from one file and numbered by its lines."""
    frame = None
    for path, of_file in groupby(rows, lambda row: row[0].path):
        while part := list(islice(of_file, _PART_ROWS)):
            cells = {name: [row.get(name, "") for _, row in part] for name in columns}
            frame = pd.DataFrame(cells, [line.number for line, _ in part], dtype="str")
            yield with_provenance(frame, Provenance(str(path)))
    if frame is None:
        yield pd.DataFrame(columns=list(columns), dtype="str")


def _history(paths: list[Path], kind: str) -> dict[Line, Version]:
    hashes = array("q")
    for line, text in _all_lines(paths):
        resource = parsed(Resource, line, text)
        if resource.resource_type != kind:
            raise InputError(f"{line}: a bulk file holds one type of resource. Split it by type.")
        hashes.append(hash(resource.id or line))
    repeated = pd.Series(np.asarray(hashes)).duplicated(keep=False).to_numpy()
    if not repeated.any():
        return {}
    by_id = defaultdict(list)
    for line, text in compress(_all_lines(paths), repeated):
        resource = parsed(Resource, line, text)
        by_id[resource.id].append((resource.meta, line, hash(text)))
    return {line: version for same in by_id.values() for line, version in _in_order(same)}


def _in_order(same: list[tuple[Meta, Line, int]]) -> Iterator[tuple[Line, Version]]:
    def rank(meta: Meta) -> tuple[datetime, int, str]:
        saved = meta.last_updated or datetime.min.replace(tzinfo=UTC)
        return saved, len(meta.version_id), meta.version_id

    same.sort(key=lambda one: rank(one[0]))
    first = rank(same[0][0])
    for (meta, line, content), (after, later_line, later_content) in pairwise(same):
        if rank(meta) == rank(after) and content != later_content:
            raise InputError(
                f"{line} and {later_line} have the same id, and `meta` does not say which is "
                "the later. Keep one."
            )
        yield line, Version(rank(meta) > first, "" if rank(meta) == rank(after) else after.saved)
    yield same[-1][1], Version(rank(same[-1][0]) > first)


def _all_lines(paths: list[Path]) -> Iterator[tuple[Line, bytes]]:
    return chain.from_iterable(map(_lines, paths))


def _lines(path: Path) -> Iterator[tuple[Line, bytes]]:
    most = MOST_LINE_MEGABYTES * 2**20
    try:
        with io.BufferedReader(pa.input_stream(path)) as file:
            for number, text in enumerate(iter(lambda: file.readline(most + 1), b""), 1):
                if len(text) > most:
                    raise InputError(
                        f"{Line(path, number)}: a line may have at most {MOST_LINE_MEGABYTES} MB. "
                        "Export one resource on each line."
                    )
                if text := text.removeprefix(BOM_UTF8).strip():
                    yield Line(path, number), text
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error}). Export it again.") from None


def parsed(kind: type[R], line: Line, text: bytes) -> R:
    try:
        return kind.model_validate_json(text)
    except ValidationError as error:
        fault = error.errors()[0]
        element = ".".join(map(str, fault["loc"]))
        what = f"`{element}`: {fault['msg']}" if element else fault["msg"].partition(" at line")[0]
        raise InputError(
            f"{line}: this is not a FHIR R4 resource ({what}). Each line holds one, as UTF-8 JSON."
        ) from None
