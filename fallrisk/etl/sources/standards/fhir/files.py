"""The NDJSON files of a bulk export, read a line at a time."""

import io
import re
from array import array
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain, compress, groupby, islice, pairwise
from pathlib import Path
from statistics import mode
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic import ValidationError

from fallrisk.confidential import PublicError
from fallrisk.etl.sources.standards.fhir.faults import complaint, line_fault, mended, users_of
from fallrisk.etl.sources.standards.fhir.resources import Meta, Record, Resource
from fallrisk.etl.sources.standards.view import NotExportedError
from fallrisk.tables import (
    Fault,
    Provenance,
    is_skipping_faults,
    restating_faults,
    skip_or_refuse,
    with_provenance,
)

MOST_LINE_MEGABYTES = 16
_PART_ROWS = 2**16
_LINES_TO_TELL_THE_TYPE = 20
_TYPE = re.compile(rb'"resourceType"\s*:\s*"([A-Z][A-Za-z]+)"')
# The resources that are nobody's own, and the types that may refer to each.
_USED_BY = {
    "Location": ("Encounter", "Location"),
    "Medication": ("MedicationAdministration", "MedicationRequest", "Medication"),
}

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
        if kind := _type_of(path):
            files[kind].append(path)
    return dict(files)


def _type_of(path: Path) -> str | None:
    """That of most of its first lines, so that one stray line cannot hide a file."""
    top = list(islice(_lines(path), _LINES_TO_TELL_THE_TYPE))
    if top and path.name.startswith("log.") and b'"resourceType"' not in top[0][1]:
        return None
    kinds, faults = [], []
    for line, text in top:
        try:
            kinds.append(parsed(Resource, line, text).resource_type)
        except PublicError as error:
            kinds += [name.decode() for name in _TYPE.findall(text)[:1]]
            faults.append(Fault(str(error)))
    if kinds:
        return mode(kinds)  # whoever reads the file will tell of its faults
    for fault in faults:
        skip_or_refuse(fault)
    return None


def latest(folder: Path, kind: type[R], *, needed: bool = False) -> dict[str, tuple[Line, R]]:
    """The last version of each resource of a type, by id."""
    found = versions(folder, kind) if needed or kind.__name__ in files_by_type(folder) else ()
    by_id: dict[str, tuple[Line, R]] = {}
    unowned: dict[str, str] = {}  # the message for each faulty resource that others refer to
    for line, text, version in found:
        if version.replaced is not None:
            continue
        try:
            resource = parsed(kind, line, text)
            by_id[resource.id] = line, resource
        except PublicError as error:
            if not is_skipping_faults():
                raise
            name, rest = parsed(Resource, line, text).id, mended(kind, text)
            if rest:
                by_id[name] = line, rest
            if kind.__name__ in _USED_BY and name:
                unowned[name] = str(error)
            else:
                skip_or_refuse(Fault(str(error), _own_id(kind, name), is_kept=bool(rest)))
    if unowned:
        files = files_by_type(folder)
        paths = [path for user in _USED_BY[kind.__name__] for path in files.get(user, ())]
        with restating_faults(lambda _: None):  # those files' own readers tell of their faults
            faults = users_of(unowned, (text for _, text in _all_lines(paths)))
        for fault in faults:
            skip_or_refuse(fault)
    return by_id


def _own_id(kind: type[Resource], name: str) -> dict[str, str]:
    role = {"Encounter": "stay", "Patient": "patient"}.get(kind.__name__)
    return {role: name} if role else {}


def versions(folder: Path, kind: type[Resource]) -> Iterator[tuple[Line, bytes, Version]]:
    """Every resource of a type. Several exports in one folder may hold versions of the same one."""
    if not (paths := files_by_type(folder).get(kind.__name__)):
        raise NotExportedError(
            f"{folder}: no NDJSON file holds {kind.__name__} resources. "
            "Export them, or take the view that needs them out of the site file."
        )
    history, unreadable = _history(paths, kind)
    for line, text in _all_lines(paths):
        if line not in unreadable:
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


def _history(paths: list[Path], kind: type[Resource]) -> tuple[dict[Line, Version], set[Line]]:
    """The versions of each resource that has several, and the lines that hold no such resource."""
    hashes, unreadable = array("q"), set()
    for line, text in _all_lines(paths):
        try:
            resource = parsed(Resource, line, text)
            if resource.resource_type != kind.__name__:
                raise PublicError(
                    f"{line}: a bulk file holds one type of resource. Split it by type."
                )
            hashes.append(hash(resource.id or line))
        except PublicError as error:
            skip_or_refuse(line_fault(str(error), text))
            unreadable.add(line)
            hashes.append(hash(line))
    repeated = pd.Series(np.asarray(hashes)).duplicated(keep=False).to_numpy()
    if not repeated.any():
        return {}, unreadable
    by_id = defaultdict(list)
    for line, text in compress(_all_lines(paths), repeated):
        resource = parsed(Resource, line, text)
        by_id[resource.id].append((resource.meta, line, hash(text)))
    history: dict[Line, Version] = {}
    rivals: dict[Line, Fault] = {}
    for name, same in by_id.items():
        history.update(_in_order(same))
        for line, later in _ties(same):
            message = (
                f"{line} and {later} have the same id, and `meta` does not say which is the "
                "later. Keep one."
            )
            rivals[line] = Fault(message, _own_id(kind, name), is_kept=True)
    for line, text in _all_lines(paths) if rivals else ():
        if fault := rivals.get(line):
            skip_or_refuse(replace(fault, loose=line_fault(fault.message, text).loose))
    return history, unreadable


def _rank(meta: Meta) -> tuple[datetime, int, str]:
    saved = meta.last_updated or datetime.min.replace(tzinfo=UTC)
    return saved, len(meta.version_id), meta.version_id


def _in_order(same: list[tuple[Meta, Line, int]]) -> Iterator[tuple[Line, Version]]:
    same = sorted(same, key=lambda one: _rank(one[0]))
    first = _rank(same[0][0])
    for (meta, line, _), (after, _, _) in pairwise(same):
        yield line, Version(_rank(meta) > first, "" if _rank(meta) == _rank(after) else after.saved)
    yield same[-1][1], Version(_rank(same[-1][0]) > first)


def _ties(same: list[tuple[Meta, Line, int]]) -> Iterator[tuple[Line, Line]]:
    """The versions that differ, though neither is the later."""
    same = sorted(same, key=lambda one: _rank(one[0]))
    for (meta, line, content), (after, later_line, later_content) in pairwise(same):
        if _rank(meta) == _rank(after) and content != later_content:
            yield line, later_line


def _all_lines(paths: list[Path]) -> Iterator[tuple[Line, bytes]]:
    return chain.from_iterable(map(_lines, paths))


def _lines(path: Path) -> Iterator[tuple[Line, bytes]]:
    most = MOST_LINE_MEGABYTES * 2**20
    try:
        with io.BufferedReader(pa.input_stream(path)) as file:
            for number, text in enumerate(iter(lambda: file.readline(most + 1), b""), 1):
                if len(text) > most:
                    message = (
                        f"{Line(path, number)}: a line may have at most {MOST_LINE_MEGABYTES} MB. "
                        "Export one resource on each line."
                    )
                    skip_or_refuse(Fault(message))
                    while text and not text.endswith(b"\n"):
                        text = file.readline(most)
                elif text := text.removeprefix(BOM_UTF8).strip():
                    yield Line(path, number), text
    except OSError as error:
        cause = error.strerror or "it is cut off or corrupt"
        skip_or_refuse(Fault(f"{path}: cannot be read ({cause}). Export it again.", rows=0))


def parsed(kind: type[R], line: Line, text: bytes) -> R:
    try:
        return kind.model_validate_json(text)
    except ValidationError as error:
        # A bare `Record` is read only to learn whose a faulty one is, which may be nobody's.
        if kind is Record:
            return mended(kind, text) or kind(resourceType="Resource")
        raise PublicError(
            f"{line}: this is not a FHIR R4 resource ({complaint(error)}). Each line holds one, "
            "as UTF-8 JSON."
        ) from None
