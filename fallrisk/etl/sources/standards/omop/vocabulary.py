"""Concept ids as codes of their own vocabularies. Only the concepts in use are kept in memory."""

from collections.abc import Collection

import pandas as pd

from fallrisk.etl.sources.standards.omop.tables import has_table, look_up
from fallrisk.etl.sources.standards.view import Origin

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
