import runpy
import shutil

import pandas as pd
import pytest

import fallrisk
from tests.examples.records import EXAMPLES

convert = runpy.run_path(str(EXAMPLES / "sepsis" / "convert.py"))["convert"]


@pytest.fixture
def example(tmp_path):
    ignore = shutil.ignore_patterns("data")
    return shutil.copytree(EXAMPLES / "sepsis", tmp_path / "sepsis", ignore=ignore)


def test_the_onset_follows_the_label_and_long_records_are_cut(example, tmp_path):
    facts = {"Age": 70, "Gender": 1, "Unit1": 0, "Unit2": 1, "HospAdmTime": -2.5}
    # Each record's last hour, and the hour at which its label turns on.
    records = {"well": (20, 99), "septic": (40, 31), "from_the_start": (9, 1), "late": (90, 81)}
    for name, (last, labelled) in records.items():
        hour = pd.Series(range(1, last + 1))
        columns = {"HR": 60 + hour, **facts, "ICULOS": hour, "SepsisLabel": 1 * (hour >= labelled)}
        pd.DataFrame(columns).to_csv(tmp_path / f"{name}.psv", sep="|", index=False)
    convert(tmp_path, example / "a" / "data")

    windows = fallrisk.windows(example / "a")
    assert windows.table.groupby("stay", observed=True)["falls"].agg(list).to_dict() == {
        "well": [0],
        "septic": [0, 1],  # at hour 37, after the prediction at hour 36
        "late": [0, 0],
    }
    assert set(windows.table["sex"]) == {"male"}
    assert set(windows.table["ward"]) == {"SICU"}
    pulse = windows.measurements.summaries.query("measurement == 'chart: hr'")
    assert sorted(pulse["latest"]) == [72, 72, 72, 96, 96]


@pytest.mark.parametrize("site", ["a", "b"])
def test_real_records_give_the_same_tables_joined_or_apart(shared, example, tmp_path, site):
    hours = pd.read_csv(shared / "data" / "sepsis" / f"hospital_{site}.csv.gz", nrows=4_000)
    hours.to_csv(tmp_path / "joined.csv.gz", index=False)
    for name, rows in hours.set_index("patient").groupby("patient"):
        rows.to_csv(tmp_path / f"{name}.psv", sep="|", index=False, na_rep="NaN")
    joined, apart = example / site / "data", tmp_path / "apart"
    convert(tmp_path / "joined.csv.gz", joined)
    convert(tmp_path, apart)

    for name in "stays.csv", "onsets.csv", "chart.parquet":
        read = pd.read_csv if name.endswith(".csv") else pd.read_parquet
        pd.testing.assert_frame_equal(read(joined / name), read(apart / name))
    windows = fallrisk.windows(example / site)
    assert {"HR", "Lactate", "HospAdmTime"} <= set(windows.measurements.about["label"])
    assert "SepsisLabel" not in set(windows.measurements.about["label"])
    assert windows.site.settings.outcome.one == "an onset of sepsis"
