"""MEDS, which has patients and timed codes. Stays are made from admissions and discharges."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.api.types import is_list_like

from fallrisk.concept_maps import is_standard
from fallrisk.errors import InputError, listing
from fallrisk.etl.sources.request import Request, read_files
from fallrisk.etl.sources.standards.layout import (
    LOCAL,
    event_settings,
    stay_view,
    text,
    transfer_settings,
)
from fallrisk.etl.sources.standards.results import minding_answers
from fallrisk.etl.sources.standards.view import VALID, NotExportedError, Origin, View
from fallrisk.tables import (
    Fault,
    as_text,
    location,
    normalize_text,
    provenance,
    read_table,
    skip_or_refuse,
    with_provenance,
)

_BIRTH, _DEATH = "MEDS_BIRTH", "MEDS_DEATH"
# MEDS names no other code. These are the ones that its conversion of MIMIC-IV uses.
_ADMISSIONS, _DISCHARGES = ("HOSPITAL_ADMISSION",), ("HOSPITAL_DISCHARGE",)
_TRANSFERS, _UNKNOWN = ("TRANSFER_TO",), "UNK"
# It has no status either, but that conversion puts one at the end of a code.
_DID_NOT_HAPPEN = re.compile(
    r"(?i)//(not[ _-](given|done|administered|started|applied|confirmed|flushed)[^/]*"
    r"|hold dose|held|refused|refuted|cancell?ed|entered[ _-]in[ _-]error)$"
)
_IN_A_VOCABULARY = re.compile(r"(\w+)//?([\w.-]+)")
_PARTS = ("part_1", "part_2", "part_3")
_OF_A_CODE = ("system", "code", "label", "standing", *_PARTS)


def is_in(folder: Path) -> bool:
    return (folder / "metadata").is_dir() and bool(_shards(folder))


def _stays(origin: Origin, request: Request) -> Iterator[pd.DataFrame]:
    return (stays for stays, _ in _by_shard(origin, request))


def _static(origin: Origin, request: Request) -> Iterator[pd.DataFrame]:
    """Each row without a time, as a record on admission to each of its patient's stays."""
    described = _descriptions(origin.path)
    for stays, static in _by_shard(origin, request):
        admissions = stays[stays["standing"] == VALID].set_index("patient")[["stay", "time"]]
        rows = _as_events(static.drop(columns=["stay", "time"]), described, request)
        yield with_provenance(rows.join(admissions, on="patient"), provenance(static))


def _events(origin: Origin, request: Request) -> Iterator[pd.DataFrame]:
    described = _descriptions(origin.path)
    for path in _shards_of(origin):
        for part in _parts(origin, path, request):
            rows = _as_events(part, described, request)
            standing = rows["standing"].astype("str").mask(rows["time"].isna(), "static")
            yield rows.assign(standing=standing)


def _transfers(origin: Origin, request: Request) -> Iterator[pd.DataFrame]:
    for path in _shards_of(origin):
        for part in _parts(origin, path, request):
            moves = part[_is_one_of(part, origin.export.transfers or _TRANSFERS)]
            ward = text(moves["code"]).str.replace("^.*//", "", regex=True).replace(_UNKNOWN, "")
            yield moves.assign(ward=ward, standing=VALID)


def _by_shard(origin: Origin, request: Request) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """The stays and the rows without a time. All of a patient's rows are in one shard."""
    admissions = origin.export.admissions or _ADMISSIONS
    discharges = origin.export.discharges or _DISCHARGES
    seen: set[str] = set()
    for path in _shards_of(origin):
        rows = pd.concat(
            part[_is_one_of(part, (*admissions, *discharges, _BIRTH, _DEATH)) | part["time"].isna()]
            for part in _parts(origin, path, request)
        )
        timed = rows[rows["time"].notna()]
        if seen & (patients := set(timed["patient"])):
            message = f"{path}: a subject is in another file too. MEDS keeps each in one."
            skip_or_refuse(Fault(message, rows=0))
        seen |= patients
        marks = {
            "is_admission": _is_one_of(timed, admissions),
            "is_discharge": _is_one_of(timed, discharges),
            "is_death": timed["code"] == _DEATH,
        }
        stays = _paired(timed.assign(**marks))
        births = timed[timed["code"] == _BIRTH].groupby("patient")["time"].first()
        stays["born"] = births.reindex(stays["patient"]).to_numpy()
        yield with_provenance(stays, provenance(rows)), rows[rows["time"].isna()]


def _paired(rows: pd.DataFrame) -> pd.DataFrame:
    """An admission ends at the next discharge of its patient, and of its stay if that is named."""
    stays = rows[rows["is_admission"]]
    ends: dict[int, Any] = {}
    lost = []
    under_way: dict[tuple[str, str], int] = {}
    # One stay may end as the next begins, and a stay may end as it begins.
    unused: dict[tuple[str, str], Any] = {}
    marked = rows[rows["is_admission"] | rows["is_discharge"]].sort_values(["time", "is_admission"])
    columns = ["patient", "stay", "time", "is_admission"]
    for row, patient, stay, time, is_admission in marked[columns].itertuples():
        key = patient, stay
        earlier = under_way.pop(key, None)
        if not is_admission and earlier is not None:
            ends[earlier] = time
        elif not is_admission:
            unused[key] = time
        elif unused.pop(key, None) == time:
            ends[row] = time
        else:
            under_way[key] = row
            lost += [] if earlier is None else [earlier]
    discharged = pd.Series(ends, dtype=rows["time"].dtype).reindex(stays.index)
    deaths = rows[rows["is_death"]].groupby("patient")["time"].first()
    unnamed = stays["patient"] + "@" + stays["time"].dt.strftime("%Y-%m-%dT%H:%M:%S")
    return stays.assign(
        stay=stays["stay"].where(stays["stay"] != "", unnamed),
        admitted=stays["time"],
        discharged=discharged.fillna(deaths.reindex(stays["patient"]).set_axis(stays.index)),
        standing=pd.Series(VALID, stays.index).mask(stays.index.isin(lost), "no discharge"),
    )


def _as_events(
    rows: pd.DataFrame, described: dict[str, tuple[str, Sequence[str]]], request: Request
) -> pd.DataFrame:
    """A row for a record's own code, and one for each standard code that is its parent."""
    codings = []
    for code in rows["code"].dropna().unique():
        label, parents = described.get(code, ("", ()))
        standing = "did not happen" if _DID_NOT_HAPPEN.search(code) else VALID
        parts = ["" if one == _UNKNOWN else one for one in f"{code}////".split("//")[: len(_PARTS)]]
        named = (_IN_A_VOCABULARY.fullmatch(one) for one in parents if "code" in request.columns)
        standard = dict.fromkeys(found.groups() for found in named if found)
        codings += [(code, *one, label, standing, *parts) for one in (_own(code), *standard)]
    table = pd.DataFrame(codings, columns=["written", *_OF_A_CODE], dtype="str")
    table = table.drop_duplicates().set_index("written").astype("category")
    number = text(rows["numeric_value"])
    rows = rows.assign(value=number.where(number != "", text(rows["text_value"])))
    rows = rows.rename(columns={"code": "written"}).join(table, on="written")
    if "unit" in request.columns:
        rows["unit"] = _unit(rows)
    return minding_answers(rows, request)


def _unit(rows: pd.DataFrame) -> pd.Series:
    """MEDS has no unit. Its conversion of MIMIC-IV has a column, and ends a test's code with it."""
    if "unit" in rows:
        return rows["unit"]
    return rows["part_3"].where(rows["part_1"] == "LAB")


def _own(code: str) -> tuple[str, str]:
    """Conversions from OMOP write a code as `LOINC/59460-6`."""
    found = _IN_A_VOCABULARY.fullmatch(code)
    return (found[1], found[2]) if found and is_standard(found[1]) else (LOCAL, code)


def _descriptions(folder: Path) -> dict[str, tuple[str, Sequence[str]]]:
    """Each code's words and parents, where the metadata gives them."""
    if not (path := folder / "metadata" / "codes.parquet").is_file():
        return {}
    columns = ["code", "description", "parent_codes"]
    codes = read_table(path, columns, only=True).reindex(columns=columns)
    return {
        code: (words, [one for one in parents if one] if is_list_like(parents) else ())
        for code, words, parents in zip(
            text(codes["code"]), text(codes["description"]), codes["parent_codes"], strict=True
        )
    }


def _is_one_of(rows: pd.DataFrame, names: Collection[str]) -> pd.Series:
    """Whether each code is one of these, or one of these with further parts."""
    starts = tuple(f"{normalize_text(name)}//" for name in names)
    codes = rows["code"].dropna().unique()
    return rows["code"].isin(
        [code for code in codes if f"{normalize_text(code)}//".startswith(starts)]
    )


def _parts(origin: Origin, path: Path, request: Request) -> Iterator[pd.DataFrame]:
    """A shard's rows, with any further column of it that is asked for."""
    stay = origin.export.stay_column
    needed = ["subject_id", "time", "code", *filter(None, [stay])]
    values = ["numeric_value", "text_value"]
    for part in read_files(path, Request([*needed, *values, *request.columns])):
        if absent := [name for name in needed if name not in part]:
            raise InputError(
                f"{path}: there is no column {listing(absent)}. Check that it is MEDS."
            )
        if not pd.api.types.is_datetime64_any_dtype(part["time"]):
            raise InputError(f"{path}: `time` must be a timestamp, as MEDS has it. Convert it.")
        part = _without_faults(origin, part)
        yield part.assign(
            patient=text(part["subject_id"]),
            stay=text(part[stay]) if stay else "",
            code=as_text(part["code"]),
            **{name: "" for name in values if name not in part},
        )


def _without_faults(origin: Origin, part: pd.DataFrame) -> pd.DataFrame:
    """Every row needs a subject and a code, and a movement needs a time."""
    export = origin.export
    moves = (
        *(export.admissions or _ADMISSIONS),
        *(export.discharges or _DISCHARGES),
        *(export.transfers or _TRANSFERS),
    )
    timeless = part[part["time"].isna()]
    faulty = part["subject_id"].isna() | part["code"].isna()
    faulty |= part.index.isin(timeless.index[_is_one_of(timeless, moves)])
    for row, patient in text(part.loc[faulty, "subject_id"]).items():
        message = f"{location(part, row)}: it lacks its subject, code or time. Fill that in."
        skip_or_refuse(Fault(message, {"patient": patient}))
    return part[~faulty] if faulty.any() else part


def _shards(folder: Path) -> list[Path]:
    return sorted(path for path in (folder / "data").rglob("*.parquet") if path.name[0] != ".")


def _shards_of(origin: Origin) -> list[Path]:
    if not (paths := _shards(origin.path)):
        raise NotExportedError(
            f"{origin.path}: there is no Parquet file under data/. Set `export.path` to the folder "
            "that holds data/ and metadata/."
        )
    return paths


VIEWS = {
    "stays": stay_view(_stays, _ADMISSIONS),
    "transfers": View("transfers", transfer_settings("patient"), _transfers),
    "static": View(
        "events", event_settings("value", "unit") | {"covers": {"silence": "any"}}, _static
    ),
    "events": View("events", event_settings("value", "unit"), _events),
}
