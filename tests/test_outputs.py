import json
import re
import shutil
import stat
import subprocess

import numpy as np
import pandas as pd
import pytest
from fhir.resources.R4B.riskassessment import RiskAssessment

import fallrisk
from fallrisk.scoring.run import SCORE_TYPES

TIME = pd.Timestamp("2015-08-31 07:00", tz="Asia/Seoul")
LONG = "Gait: impaired or unsteady; Sedative or hypnotic given; Confusion or disorientation"


def ward(patients, name="7 West", **cells):
    """Lowest risk first. The top fifth are high, and the first patient has no score."""
    risk = np.geomspace(0.0004, 0.04, patients)
    scores = pd.DataFrame(dict.fromkeys(SCORE_TYPES, ""), index=range(patients)).assign(
        stay=[f"{name}-{n}" for n in range(patients)],
        patient=[f"P{n:07}" for n in range(patients)],
        time=TIME,
        end=TIME + pd.Timedelta(days=1),
        ward=name,
        risk=risk,
        lower=risk / 2,
        upper=risk * 2,
        alert=pd.array(risk > 0.016, "boolean"),
        band=np.select([risk > 0.016, risk > 0.004], ["high", "moderate"], "low"),
        change=risk / 4,
        basis="240 falls at this site",
        **cells,
    )
    scores.loc[0, ["risk", "lower", "upper", "alert", "change"]] = None
    scores.loc[0, ["band", "reasons", "assess_next", "no_score"]] = ["", "", "", "under 18"]
    scores.attrs = {"site": "A", "threshold": 0.016, "has_protocol": True, "notes": []}
    return scores


def written(scores, path):
    fallrisk.write_scores(scores, path)
    return path.read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["s.csv", "s.parquet", "s.json", "s.ndjson", "s.HTML"])
@pytest.mark.parametrize("patients", [0, 3])
def test_every_format_is_private(tmp_path, name, patients):
    fallrisk.write_scores(ward(3).head(patients), tmp_path / name)
    assert stat.S_IMODE((tmp_path / name).stat().st_mode) == 0o600


def test_an_unknown_extension_is_refused(tmp_path):
    with pytest.raises(fallrisk.InputError, match=r"\.ndjson"):
        fallrisk.write_scores(ward(3), tmp_path / "s.pdf")


def test_json_keeps_digits_offsets_and_blanks(tmp_path):
    scores = ward(3, "낙상")
    rows = json.loads(written(scores, tmp_path / "s.json"))
    assert [row["risk"] for row in rows] == [None, *scores["risk"][1:]]
    assert [row["alert"] for row in rows] == [None, False, True]
    assert (rows[0]["time"], rows[0]["ward"]) == ("2015-08-31T07:00:00+09:00", "낙상")


def test_fhir_is_valid_and_its_probability_is_a_percentage(tmp_path):
    scores = ward(3, reasons=LONG, precautions="Bed alarm", caution=["", "drugs are silent", ""])
    lines = written(scores, tmp_path / "s.ndjson").splitlines()
    unscored, marked, high = map(RiskAssessment.model_validate_json, lines)
    assert (unscored.status, marked.status, high.status) == ("cancelled", "preliminary", "final")
    assert unscored.prediction is None
    assert unscored.note[0].text == "No score: under 18"
    assert float(marked.prediction[0].probabilityDecimal) == 0.4
    assert high.prediction[0].qualitativeRisk.coding[0].code == "high"
    assert high.subject.identifier.value == "P0000002"


def test_a_fhir_id_depends_on_the_stay_and_the_time_alone(tmp_path):
    def ids(scores):
        return {json.loads(n)["id"] for n in written(scores, tmp_path / "s.ndjson").splitlines()}

    scores = ward(3)
    assert len(ids(scores)) == 3
    assert ids(scores) == ids(scores.assign(risk=0.5, time=TIME.tz_convert("UTC")))
    assert not ids(scores) & ids(scores.assign(time=TIME + pd.Timedelta(hours=8)))


def test_the_ward_list_puts_the_highest_first_and_keeps_text_as_text(tmp_path):
    page = written(ward(3, "<b>7</b>", due="<script>"), tmp_path / "s.html")
    assert re.findall(r"P\d{7}", page) == ["P0000002", "P0000001", "P0000000"]
    assert all(t in page for t in ("40 in 1,000", "(20 to 80)", "↑ from 30", "under 18"))
    assert "<script>" not in page
    assert "<b>7" not in page


@pytest.mark.skipif(
    not (shutil.which("chromium") and shutil.which("pdftotext")), reason="needs a browser"
)
def test_each_ward_prints_on_one_sheet_with_all_that_is_due(tmp_path):
    cells = {"assess_next": "Vision", "precautions": "Bed alarm", "caution": "drugs are silent"}
    wards = [
        ward(patients, f"{language}{patients:02}", reasons=reasons, due="Escort", **cells)
        for language, reasons in [("en", LONG), ("ko", "보행 장애 및 진정제 투여; " * 4)]
        for patients in (5, 30, 60)
    ]
    wards.append(ward(90, "no protocol", reasons=LONG, **cells))
    fallrisk.write_scores(pd.concat(wards), tmp_path / "s.html")
    browser = ["chromium", "--headless", "--no-sandbox", "--disable-background-networking"]
    browser += ["--disable-component-update", "--disable-sync", "--no-first-run"]
    options = ["--user-data-dir=profile", "--no-pdf-header-footer", "--print-to-pdf=s.pdf"]
    subprocess.run([*browser, *options, "s.html"], cwd=tmp_path, check=True, capture_output=True)
    text = subprocess.check_output(["pdftotext", tmp_path / "s.pdf", "-"], text=True)
    sheets = text.split("\f")[:-1]
    assert [sheet.count("P000") for sheet in sheets] == [5, 30, 60, 5, 30, 60, 90]
    assert [sheet.count("Escort") for sheet in sheets] == [5, 30, 60, 5, 30, 60, 0]
