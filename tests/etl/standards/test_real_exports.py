"""The examples, against the same patients' raw tables."""

import gzip
import json
import shutil

import pandas as pd
import yaml

from fallrisk.etl import build_windows, load_site
from tests.etl.standards.exports import assert_same_windows
from tests.examples.records import EXAMPLES, build
from tests.examples.test_mimic4 import DRUG_CLASSES


def by_day(windows, stay_ids=None):
    table = windows.table.astype({"stay": "str"}).replace({"stay": stay_ids or {}})
    clocks = {name: table[name].dt.tz_localize(None) for name in ("time", "end")}
    return table.assign(**clocks).set_index(["stay", "time"]).sort_index().astype("str")


def raw_tables(folder, with_charts):
    """examples/mimic4, with doses timed and placed as the exports have them."""
    text = (EXAMPLES / "mimic4/site.yaml").read_text()
    site = yaml.safe_load(text.replace("../../../", f"{EXAMPLES}/../../"))
    site["maps"] = [str(EXAMPLES / "mimic4" / name) for name in site["maps"]]
    drugs = site["events"]["drugs"]["columns"]
    del drugs["recorded"]
    drugs["patient"] = "subject_id"
    for name in ("chart_answers", "chart_numbers"):
        chart = site["events"][name]
        chart["columns"]["patient"] = "subject_id"
        chart["keep"] = {} if with_charts else {"code": ["MEDS_BIRTH"]}
    (folder / "site.yaml").write_text(yaml.safe_dump(site))
    return by_day(build_windows(load_site(folder / "site.yaml")))


def test_mimic_in_meds_gives_the_windows_of_its_raw_tables(shared, tmp_path):
    expected, found = raw_tables(tmp_path, with_charts=True), by_day(build("meds"))
    # The raw tables give the age on admission, and MEDS a birthday on 1 January.
    older = found.pop("years").astype(float) - expected.pop("years").astype(float)
    assert older.isin([0, 1]).all()
    assert_same_windows(found.drop(columns="age"), expected.drop(columns="age"))


def test_mimic_in_fhir_agrees_with_its_raw_tables(shared, tmp_path):
    with gzip.open(shared / "data/mimic4_fhir/MimicEncounter.ndjson.gz") as lines:
        ids = {one["id"]: one["identifier"][0]["value"] for one in map(json.loads, lines)}
    expected, found = raw_tables(tmp_path, with_charts=False), by_day(build("fhir"), ids)
    same = ["end", "ward", "sex", "day_of_stay", "transferred"]
    pd.testing.assert_frame_equal(found[same], expected[same])
    assert (found["years"].astype(float) - expected["years"].astype(float)).abs().max() <= 1
    # The export names drugs by formulary code, not as `emar` does.
    ours, theirs = (table[DRUG_CLASSES].stack() for table in (found, expected))
    known = ours.notna() & theirs.notna()
    assert known.sum() > 5_000
    assert (ours == theirs)[known].mean() > 0.99


def test_synthea_has_a_window_for_each_night_of_an_inpatient_visit(shared, tmp_path):
    shutil.copytree(EXAMPLES / "omop", tmp_path, dirs_exist_ok=True)
    shutil.unpack_archive(shared / "data/synthea_omop/Synthea27Nj_5.4.zip", tmp_path / "data")
    windows = build_windows(load_site(tmp_path / "site.yaml"))
    dates = ["visit_start_date", "visit_end_date"]
    visits = pd.read_csv(tmp_path / "data/VISIT_OCCURRENCE.csv", index_col=0, parse_dates=dates)
    nights = (visits[dates[1]] - visits[dates[0]])[visits["visit_concept_id"] == 9201].dt.days
    assert windows.table["stay"].astype(int).value_counts().to_dict() == nights.to_dict()
    assert windows.table["sex"].notna().all()
