import pandas as pd
import pytest

import fallrisk
from fallrisk import InputError, bn
from fallrisk.training.compatibility import check_for_scoring
from fallrisk.training.metadata import metadata_of
from fallrisk.training.notices import CompatibilityNote
from tests.sites import edited

MORNING = pd.Timestamp("2015-06-10 07:00", tz="Asia/Seoul")


@pytest.fixture(scope="module")
def scores(hospitals, model_a):
    return fallrisk.score(hospitals[0].site, model_a, "2015-06-10 07:05")


def test_a_past_morning_scores_as_its_training_windows_do(hospitals, model_a, scores):
    table = hospitals[0].table.query("time == @MORNING")
    expected = dict(zip(table["stay"], bn.predict(model_a, table)["risk"], strict=True))
    assert scores.dropna(subset="risk").set_index("stay")["risk"].to_dict() == expected
    assert (scores["time"] == MORNING).all()


def test_everyone_in_a_bed_has_a_risk_or_a_reason(hospitals, model_a):
    time = hospitals[0].excluded["time"].iloc[0]
    scores = fallrisk.score(hospitals[0].site, model_a, time)
    assert (scores["no_score"] != "").any()
    assert (scores["no_score"] != "").equals(scores["risk"].isna())
    assert scores["alert"].isna().equals(scores["risk"].isna())


def test_each_ward_is_listed_by_falling_risk_inside_its_interval(scores):
    scores = scores.dropna(subset="risk")
    assert scores.groupby("ward")["risk"].is_monotonic_decreasing.all()
    assert scores["risk"].between(scores["lower"], scores["upper"]).all()


def test_reasons_are_the_patients_own_findings_and_never_a_precaution(hospitals, model_a, scores):
    concepts = metadata_of(model_a).graph.concepts
    name_of = {concept.label: name for name, concept in concepts.items()}
    windows = hospitals[0].table.query("time == @MORNING").set_index("stay")
    alerted = scores[scores["alert"].fillna(False)]
    assert len(alerted)
    for row in alerted.itertuples():
        for reason in row.reasons.split("; "):
            name = name_of[reason.partition(": ")[0]]
            assert concepts[name].group != "intervention"
            assert windows.loc[row.stay, name] in concepts[name].states[1:]
            if name.endswith("_lately"):
                assert windows.loc[row.stay, name] != windows.loc[row.stay, name[: -len("_lately")]]
        assert not row.assess_next or pd.isna(windows.loc[row.stay, name_of[row.assess_next]])


@pytest.mark.parametrize(
    ("at", "day"),
    [("2015-06-10", 10), ("2015-06-10 06:59:59", 9), ("2015-06-09T22:00:00+00:00", 10)],
)
def test_the_stamp_is_the_last_prediction_time(hospitals, model_a, at, day):
    assert set(fallrisk.score(hospitals[0].site, model_a, at)["time"]) == {MORNING.replace(day=day)}


@pytest.mark.parametrize(
    ("at", "message"),
    [
        ("2015-09-03", "out of date"),
        ("2001-01-01", "nobody was in a bed"),
        ("3/4/2015", "not a time"),
    ],
)
def test_a_time_without_records_is_refused_not_scored_low(hospitals, model_a, at, message):
    with pytest.raises(InputError, match=message):
        fallrisk.score(hospitals[0].site, model_a, at)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (('"07:00"', "19:00"), "another schedule"),
        (("", "concepts: {age: {cuts: [40, 60, 70]}}"), r"another age\.cuts"),
        (("Asia/Seoul", "UTC"), "time_zone"),
        (("system: ICD-10", ""), "events.diagnoses: system"),
        (("", "concepts: {hendrich: {scale: {items: {new: [0, 1]}}}}"), r"hendrich\.scale"),
    ],
)
def test_a_changed_meaning_is_refused(hospitals, model_a, tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        fallrisk.score(edited(hospitals[0], tmp_path, change), model_a, "2015-06-10")


def test_the_change_is_from_yesterdays_risk(hospitals, model_a, scores):
    before = fallrisk.score(hospitals[0].site, model_a, "2015-06-09").set_index("stay")["risk"]
    today = scores.set_index("stay")
    expected = today["risk"] - before.reindex(today.index)
    assert expected.isna().any()
    pd.testing.assert_series_equal(today["change"], expected, check_names=False)


def test_the_band_follows_the_threshold(model_a, scores):
    scored, threshold = scores.dropna(subset="risk"), metadata_of(model_a).threshold
    bands = pd.cut(
        scored["risk"], [0, threshold / 2, threshold, 1], labels=["low", "moderate", "high"]
    )
    is_kept = scored["reasons"].str.startswith("Band kept until reassessed")
    assert scored["band"][~is_kept].tolist() == bands[~is_kept].tolist()
    assert (scored["band"][is_kept].astype(bands.dtype) > bands[is_kept]).all()
    assert is_kept.mean() < 0.1
    assert (scored["band"] == "high").tolist() == scored["alert"].tolist()


@pytest.mark.parametrize(
    ("old", "new"), [(",sex,male", ",sex,female"), ("sex,M,", "sex,Q,"), ("", "")]
)
def test_a_map_that_reads_a_code_otherwise_is_refused(hospitals, model_a, tmp_path, old, new):
    site = edited(hospitals[0], tmp_path, ("maps: [", "maps: [more.csv, "))
    lines = pd.read_csv(site.with_name("map.csv"), dtype="str").to_csv(index=False)
    site.with_name("more.csv").write_text(
        "source,code,concept,state\n" + ("" if old else "diagnoses,F*,,ignore\n")
    )
    assert old in lines
    site.with_name("map.csv").write_text(lines.replace(old, new) if old else lines)
    with pytest.raises(InputError, match="another meaning of the code") as refusal:
        fallrisk.score(site, model_a, "2015-06-10")
    assert refusal.value.exit_code == 5


def test_a_line_for_a_new_code_is_welcome(hospitals, model_a, scores, tmp_path):
    site = edited(hospitals[0], tmp_path, ("maps: [", "maps: [more.csv, "))
    site.with_name("more.csv").write_text("source,code,concept\nnotes,BRAND NEW,dizziness\n")
    again = fallrisk.score(site, model_a, "2015-06-10")
    pd.testing.assert_frame_equal(again, scores)
    assert "new lines" in again.attrs["notes"][0]


def test_precautions_that_are_documented_and_those_that_are_due(hospitals, model_a, tmp_path):
    site = edited(hospitals[0], tmp_path, ("", "protocol: protocol.csv"))
    site.with_name("protocol.csv").write_text(
        "Our protocol\nRisk factor;State;Precaution;Wording\n"
        "band;high;bed_alarm;\nGait;;Helped to walk or transfer;Walk with one nurse\n"
    )
    scores = fallrisk.score(site, model_a, "2015-06-10").dropna(subset="risk")
    windows = hospitals[0].table.query("time == @MORNING").set_index("stay").loc[scores["stay"]]
    alarm, helped = ((windows[name] == "yes").to_numpy() for name in ("bed_alarm", "mobility_help"))
    unsteady = windows["gait"].isin(["weak", "impaired"]).to_numpy()
    assert scores["precautions"].str.contains("Helped to walk").tolist() == helped.tolist()
    assert scores["due"].str.contains("Walk with").tolist() == (unsteady & ~helped).tolist()
    assert scores["due"].str.contains("alarm").tolist() == (scores["alert"] & ~alarm).tolist()
    assert scores["due"].nunique() > 2


def test_without_a_protocol_nothing_is_due(scores):
    assert set(scores["due"]) == {""}


def test_a_protocols_mistakes_come_together(hospitals, model_a, tmp_path):
    site = edited(hospitals[0], tmp_path, ("", "protocol: p.csv"))
    site.with_name("p.csv").write_text("risk_factor,precaution\ngate,bed_alarm\ngait,opioid\n")
    with pytest.raises(
        InputError, match=r"row 2: .*Did you mean 'gait'.*\n.*row 3: 'opioid' is no prec"
    ):
        fallrisk.score(site, model_a, "2015-06-10")


def test_another_sites_model_says_so(hospitals, model_a):
    notes = fallrisk.score(hospitals[1].site, model_a, "2015-06-10").attrs["notes"]
    assert notes[0].startswith("The model was trained at Hospital A")


def test_a_mapped_code_that_gains_a_meaning_is_refused(hospitals, model_a, tmp_path):
    site = edited(hospitals[0], tmp_path, ("maps: [", "maps: [more.csv, "))
    site.with_name("more.csv").write_text("source,code,concept\ndiagnoses,F03*,dizziness\n")
    with pytest.raises(InputError, match="another meaning of the code"):
        fallrisk.score(site, model_a, "2015-06-10")


def test_a_wider_cohort_is_pointed_out(hospitals, model_a, tmp_path):
    site = fallrisk.load_site(edited(hospitals[0], tmp_path, ("min_age: 18", "min_age: 0")))
    assert check_for_scoring(metadata_of(model_a), site) == [CompatibilityNote.OTHER_COHORT()]


@pytest.mark.parametrize("option", ["-o", "--log"])
@pytest.mark.parametrize("name", ["a.model", "scores.db", "map.csv"])
def test_no_output_lands_on_an_input(hospitals, tmp_path, run, option, name):
    site = edited(hospitals[0], tmp_path)
    (target := site.with_name(name)).touch()
    before = target.read_bytes()
    assert run("score", site, site.with_name("a.model"), option, target)[0] == 1
    assert target.read_bytes() == before
