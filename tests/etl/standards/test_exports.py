from pathlib import Path

import pytest

from fallrisk.concept_maps.systems import system_key
from fallrisk.errors import InputError
from fallrisk.etl.sources.standards import Export, Origin, recognise, views_with_data
from tests.etl.standards import exports
from tests.etl.standards.test_same_windows import EVERYTHING, FORMS


@pytest.mark.parametrize(
    ("form", "folder", "standard", "events"),
    [
        ("OMOP 5.3, CSV", "cdm", "omop", ["observation", "drug_exposure"]),
        ("FHIR", "bulk", "fhir", ["observation", "medication_administration"]),
        ("MEDS", "meds", "meds", ["static", "events"]),
    ],
)
def test_an_export_is_recognised_with_its_views(tmp_path, form, folder, standard, events):
    FORMS[form](tmp_path, EVERYTHING)
    origin = Origin(Export(standard=standard, path=tmp_path / folder), None, Path(), "utf-8", "")
    assert recognise(tmp_path / folder) == standard
    assert views_with_data(origin) == ["stays", "transfers", *events]


def test_other_things_are_not_recognised(tmp_path):
    exports.through_csv(tmp_path, EVERYTHING)
    assert recognise(tmp_path) is recognise(tmp_path / "site.yaml") is recognise(["person"]) is None
    assert recognise(["PERSON", "Visit_Occurrence", "note"]) == "omop"


@pytest.mark.parametrize(
    ("export", "message"),
    [
        ({"standard": "fhir"}, "give `path`"),
        ({"standard": "fhir", "path": ".", "schema": "cdm"}, "`schema` is for omop"),
        ({"standard": "omop"}, "set `export.path` to a folder, or set `database`"),
        ({"standard": "omop", "path": "cdm.zip"}, "unpack the export"),
        ({"standard": "fhir", "path": "."}, "no NDJSON file holds Encounter"),
        ({"standard": "meds", "path": "."}, "no Parquet file under data/"),
    ],
)
def test_a_wrong_export_is_explained(built, export, message):
    with pytest.raises(InputError, match=message):
        built({"export": export})


def test_a_system_has_one_key_by_any_of_its_names():
    names = ("SNOMED", "https://snomed.info/sct/", "urn:oid:2.16.840.1.113883.6.96")
    assert {system_key(name) for name in names} == {system_key("SNOMED CT")}
    assert system_key("ICD10CM") == system_key("http://hl7.org/fhir/sid/icd-10-cm")
    assert system_key("2.16.840.1.113883.6.9.6") != system_key("SNOMED CT")
