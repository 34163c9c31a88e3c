"""The clinical tables as events: a row for each code that a record has."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from fallrisk.etl.sources.request import Request
from fallrisk.etl.sources.standards.layout import LOCAL
from fallrisk.etl.sources.standards.omop.tables import has_table, look_up, read, when
from fallrisk.etl.sources.standards.results import answer, minding_answers
from fallrisk.etl.sources.standards.view import VALID, Origin
from fallrisk.tables import provenance, with_provenance

# The field that says when a table's record happened, less its `_date` or `_datetime`.
_STARTS = {
    "observation": "observation",
    "measurement": "measurement",
    "condition_occurrence": "condition_start",
    "procedure_occurrence": "procedure",
    "device_exposure": "device_exposure_start",
    "drug_exposure": "drug_exposure_start",
}
_VALUES = ("value_as_number", "value_as_concept_id", "value_as_string", "value_source_value")
_QUALIFIERS = ("operator_concept_id", "unit_source_value")
_MADE_HERE = (
    *("stay", "patient", "system", "code", "label"),
    *("value", "unit", "time", "stop", "standing"),
)
_OPERATORS = {"4171756": "<", "4171754": "<=", "4172703": "", "4171755": ">=", "4172704": ">"}
_NO_CONCEPT = ("", "0")

# The types of a diagnosis written during care: EHR admission note, chief complaint, inpatient note,
# nursing report and problem list, and the older EHR problem list entry.
_CHARTED = ("32819", "32822", "32829", "32832", "32840", "38000245")
# The types of anything written up afterwards: Claim discharge record, EHR billing record, discharge
# record and discharge summary, and Inpatient claim with its detail and header.
_WRITTEN_UP = ("32812", "32821", "32823", "32824", "32853", "32854", "32855")
_ADMISSION_DIAGNOSIS = "32890"
# Discharge diagnosis, its primary and secondary kinds, and four about a death.
_FINAL = ("32896", "32903", "32909", "32891", "32894", "32895", "32897")
# Condition to be diagnosed by procedure, and Resolved condition.
_NOT_PRESENT = ("32892", "32906")


def events(table: str, origin: Origin, request: Request) -> Iterator[pd.DataFrame]:
    domain, start = table.partition("_")[0], _STARTS[table]
    standard, source = f"{domain}_concept_id", f"{domain}_source_concept_id"
    has_values, has_end = domain == table, table.endswith("_exposure")
    concepts = [source, "value_as_concept_id", "unit_concept_id"] if has_values else [source]
    optional = [*concepts, f"{domain}_source_value", f"{domain}_type_concept_id"]
    optional += [f"{start}_datetime", "measurement_time", "condition_status_concept_id"]
    ends = f"{table}_end_date", f"{table}_end_datetime"
    optional += (*_VALUES, *_QUALIFIERS) if has_values else ends
    names = {"stay": "visit_occurrence_id", "patient": "person_id", "time": f"{start}_date"}
    columns = [standard, *names.values(), *(c for c in request.columns if c not in _MADE_HERE)]
    wanted = replace(request.translated(names), columns=columns)

    ids: set[str] = set()
    for part in read(origin, table, replace(wanted, columns=[standard, *names.values()]), concepts):
        ids.update(*(part[column].unique() for column in (standard, *concepts)))
    known = codings(origin, ids.difference(_NO_CONCEPT), as_atc=domain == "drug")

    for part in read(origin, table, wanted, optional):
        records = part.assign(
            stay=part["visit_occurrence_id"].replace("0", ""),
            patient=part["person_id"],
            time=_time(origin, part, start),
            standing=_standing(part, domain),
        )
        if has_end:
            end = when(origin, part, f"{table}_end")
            records["stop"] = _stop(records["time"], end, part, table)
        rows = _coded(records, domain, known)
        if has_values:
            rows = rows.assign(value=_value(rows, known), unit=_unit(rows, known))
            rows = minding_answers(rows, request)
        yield with_provenance(rows, provenance(part))


def _time(origin: Origin, part: pd.DataFrame, start: str) -> pd.Series:
    """A measurement may have its clock time in a field of its own."""
    time, clock = when(origin, part, start), part["measurement_time"]
    timed = clock.str.fullmatch(r"\d\d?:\d\d(:\d\d)?") & ~clock.str.fullmatch(r"[0:]+")
    return time.mask(timed & ~time.str.contains(":"), time + " " + clock)


def _stop(time: pd.Series, end: pd.Series, part: pd.DataFrame, table: str) -> pd.Series:
    """A drug must have an end date, so a single dose has that of its start."""
    if table != "drug_exposure":
        return end
    same_day = part[f"{table}_end_date"] == part[f"{table}_start_date"]
    return end.mask((end == "") | (same_day & ~end.str.contains(":")), time)


def _standing(part: pd.DataFrame, domain: str) -> pd.Series:
    """OMOP has no time of recording, and codes given at discharge are often dated to admission."""
    kind, status = part[f"{domain}_type_concept_id"], part["condition_status_concept_id"]
    late = kind.isin(_WRITTEN_UP) & (domain in ("condition", "observation", "measurement"))
    if domain == "condition":
        late |= status.isin(_FINAL) | ~(kind.isin(_CHARTED) | (status == _ADMISSION_DIAGNOSIS))
    standing = pd.Series(VALID, part.index).mask(late, "may be coded at discharge")
    return standing.mask(status.isin(_NOT_PRESENT), "suspected or resolved")


def _coded(records: pd.DataFrame, domain: str, known: pd.DataFrame) -> pd.DataFrame:
    """By the standard concept and the source concept, or with neither, by the source value."""
    standard, source = records[f"{domain}_concept_id"], records[f"{domain}_source_concept_id"]
    has_standard, has_source = ~standard.isin(_NO_CONCEPT), ~source.isin(_NO_CONCEPT)
    # A drug's source concept is a product's number, which says no more than the standard one.
    says_more = has_source & (~has_standard if domain == "drug" else source != standard)
    local = records[~has_standard & ~has_source]
    rows = [
        records[has_standard].join(known, on=str(standard.name)),
        records[says_more].join(known, on=str(source.name)),
        local.assign(system=LOCAL, code=local[f"{domain}_source_value"], label=""),
    ]
    return pd.concat(rows)


def _value(rows: pd.DataFrame, known: pd.DataFrame) -> pd.Series:
    """The number, the coded answer, the text or the source's own value, whichever comes first."""
    position, pairs = pd.MultiIndex.from_frame(rows[["system", "value_as_concept_id"]]).factorize()
    named = known[known["system"] != "OMOP"]
    answers = [
        answer(system, *named.loc[id_]) if id_ in named.index else "" for system, id_ in pairs
    ]
    coded = np.array(answers, dtype=object)[position]
    unnamed = rows["value_as_concept_id"].replace("0", "")
    value, operator = rows["value_as_number"], rows["operator_concept_id"]
    # An operator that is not known stays before the number, which is then not understood.
    signs = {id_: _OPERATORS.get(id_, f"(operator {id_}) ") for id_ in operator.unique()}
    sign = operator.map(signs | dict.fromkeys(_NO_CONCEPT, "")).astype("str")
    value = value.mask(value != "", (sign + value).to_numpy())
    for otherwise in (coded, rows["value_as_string"], rows["value_source_value"], unnamed):
        value = value.where(value != "", np.asarray(otherwise))
    return value


def _unit(rows: pd.DataFrame, known: pd.DataFrame) -> pd.Series:
    """The unit concept's UCUM code, or else the source's own words, or else the concept's id."""
    named = known.loc[known["system"] != "OMOP", "code"]
    concept = rows["unit_concept_id"].replace("0", "")
    unit: pd.Series = concept.map(named.to_dict()).astype("str").fillna("")
    for otherwise in (rows["unit_source_value"], concept):
        unit = unit.where(unit != "", np.asarray(otherwise))
    return unit


_FIELDS = {"vocabulary_id": "system", "concept_code": "code", "concept_name": "label"}
# The lowest level of ATC. A higher one would slip past the exceptions that a map makes to a class.
_SUBSTANCE = r"[A-Z]\d\d[A-Z]{2}\d\d"


def codings(origin: Origin, ids: Collection[str], *, as_atc: bool) -> pd.DataFrame:
    """The system, code and label of each concept id. A drug has a row for each of its ATC codes.

    An id that the export's vocabulary lacks is a code of the system `OMOP`.
    """
    ancestors = pd.Series(dtype="str")
    if as_atc and has_table(origin, "concept_ancestor"):
        key, column = "descendant_concept_id", "ancestor_concept_id"
        ancestors = look_up(origin, "concept_ancestor", key, ids, [column])[column]
    concepts = look_up(origin, "concept", "concept_id", {*ids, *ancestors}, list(_FIELDS))
    concepts = concepts[~concepts.index.duplicated()].rename(columns=_FIELDS)
    is_substance = (concepts["system"] == "ATC") & concepts["code"].str.fullmatch(_SUBSTANCE)
    ancestors = ancestors[ancestors.isin(concepts.index[is_substance])]
    classes = concepts.loc[ancestors].set_axis(ancestors.index)
    own = concepts.reindex(pd.Index(list(ids), dtype="str").difference(classes.index))
    own = own.fillna({"system": "OMOP", "code": own.index.to_series(), "label": ""})
    return pd.concat([own, classes])
