"""The stored job: faulty feeds and records, reruns, replays, shifts and new admissions."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import fallrisk
from fallrisk import InputError, bn
from fallrisk.scoring.census import take_census
from fallrisk.scoring.requested_time import instant_of
from fallrisk.scoring.run import listed_by_row
from fallrisk.synthetic import write_hospital
from fallrisk.training.metadata import metadata_of
from fallrisk.workflows import training_windows
from fallrisk.workflows.scoring import store_of
from tests.sites import edited

DAY = "2015-06-10"
DRUGS = ["benzodiazepine", "opioid", "diuretic"]


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Hospital A with about 200 beds, among which a thin feed can be told from chance."""
    windows = training_windows(write_hospital("a", tmp_path_factory.mktemp("a"), scale=0.6))
    return windows, fallrisk.train(windows)


@pytest.fixture
def site(large, tmp_path):
    return edited(large[0], tmp_path)


@pytest.fixture(scope="module")
def clean(large):
    return fallrisk.score(large[0].site, large[1], DAY).set_index("stay")


def change(site, statement):
    with closing(sqlite3.connect(site.with_name("records.db"))) as database, database:
        assert database.execute(statement).rowcount


def stored_inputs(site, scores):
    return store_of(fallrisk.load_site(site)).load(scores.attrs["runs"][0]["id"]).inputs


def test_a_sound_feed_is_seldom_doubted(large):
    site, training = large[0].site, metadata_of(large[1])
    first, last = (instant_of(site, day) for day in ("2014-09-15", "2015-08-31"))
    census = take_census(site, training, first, last)
    singly, widely = (
        pd.Series(
            listed_by_row(
                {c: r for c, r in census.cautions.items() if ("this patient" in str(c)) == one},
                len(census.trusted.table),
            )
        )
        != ""
        for one in (True, False)
    )
    assert widely.groupby(census.trusted.table["time"]).any().mean() <= 0.01
    assert singly.mean() < 0.01


@pytest.mark.parametrize(
    ("lost", "caution"),
    [
        ("entered_at > '2015-06-09'", "no recent records from drugs"),
        ("entered_at > '2015-06-09 07:00' AND adm_no % 2", "drugs has fewer records than usual"),
        ("entered_at > '2015-06-09 07:00' AND rowid % 2", "drugs has fewer records than usual"),
        ("entered_at > '2015-05-01' AND adm_no % 3", "drugs has fewer records than usual"),
    ],
)
def test_a_faulty_drug_feed_is_never_read_as_no_drugs(large, site, lost, caution):
    change(site, f"DELETE FROM drug_dose WHERE {lost}")
    scores = fallrisk.run_job(site, large[1], DAY)
    assert scores.dropna(subset="risk")["caution"].str.startswith(caution).all()
    assert "no" not in stored_inputs(site, scores)[DRUGS].to_numpy()


def test_a_feed_that_stopped_in_the_night(large, site):
    change(site, "DELETE FROM nursing_note WHERE entered_at > '2015-06-10 01:00'")
    cautions = fallrisk.score(site, large[1], DAY).dropna(subset="risk")["caution"]
    assert set(cautions) == {"notes has had few records for 6 hours"}


def test_one_wards_feed_marks_that_ward_alone(large, site, clean):
    ward = clean["ward"].value_counts().index[0]
    stays = ", ".join(clean.index[clean["ward"] == ward])
    change(
        site, f"DELETE FROM nursing_note WHERE entered_at > '2015-06-09' AND adm_no IN ({stays})"
    )
    scores = fallrisk.score(site, large[1], DAY).dropna(subset="risk")
    assert (scores["caution"] != "").tolist() == (scores["ward"] == ward).tolist()


def test_a_stale_list_of_patients(large, site):
    change(
        site,
        "DELETE FROM admission WHERE admitted_at BETWEEN '2015-06-09' AND '2015-06-11'",
    )
    cautions = fallrisk.score(site, large[1], DAY).dropna(subset="risk")["caution"]
    assert cautions.str.startswith("the list of patients may be out of date").all()
    missing = fallrisk.score(site, large[1], DAY).query("no_score.str.contains('no row in stays')")
    day = large[0].table.query("time == @missing.time.iloc[0] and day_of_stay == 'day_1'")
    assert day["stay"].isin(missing["stay"]).mean() > 0.9


@pytest.mark.parametrize(
    ("fault", "column", "says"),
    [
        ("drug_dose SET due_at = 'soon'", "caution", "one of this patient's rows in drugs could"),
        ("admission SET birth_date = '31 Feb'", "caution", "rows in stays could not be read"),
        ("admission SET admitted_at = '?'", "no_score", "it has no admission time"),
        ("admission SET mrn = NULL", "no_score", "it has no patient id"),
        (
            "admission SET admitted_at = '2015-06-09 23:00', discharged_at = '2015-06-09 22:00'",
            "no_score",
            "ends before",
        ),
    ],
)
def test_one_patients_bad_record_stops_nobody_else(large, site, clean, fault, column, says):
    windows = large[0].table
    stay = windows[(windows["time"] == clean["time"].iloc[0]) & (windows["opioid"] == "yes")][
        "stay"
    ].iloc[0]
    change(site, f"UPDATE {fault} WHERE adm_no = {stay}")
    scores = fallrisk.score(site, large[1], DAY).set_index("stay")
    assert says in scores.loc[stay, column]
    pd.testing.assert_frame_equal(scores.drop(stay), clean.drop(stay))


def test_a_broken_row_of_a_file_marks_its_patient(hospitals, tmp_path):
    site, model = edited(hospitals[1], tmp_path), fallrisk.train(hospitals[1])
    stay = fallrisk.score(site, model, DAY).dropna(subset="risk")["stay"].iloc[0]
    orders = site.with_name("orders.csv")
    text = orders.read_text()
    orders.write_text(text + stay + (";" if ";" in text else ",") * 9 + "stray\n")
    cautions = fallrisk.score(site, model, DAY).set_index("stay")["caution"]
    assert cautions[cautions != ""].index.tolist() == [stay]
    with pytest.raises(InputError, match="cells, but the header"):
        fallrisk.windows(site)


def test_a_column_that_is_mostly_unreadable_marks_everyone_and_stops_training(large, site):
    change(site, "UPDATE drug_dose SET due_at = 'soon' WHERE rowid % 2")
    cautions = fallrisk.score(site, large[1], DAY).dropna(subset="risk")["caution"]
    assert cautions.str.contains("some records from drugs could not be read").all()
    with pytest.raises(InputError, match="is not a time"):
        fallrisk.train(site)


def test_reruns_replays_and_rebuilds(large, site, clean):
    first, again = (fallrisk.run_job(site, large[1], DAY).attrs["runs"] for _ in range(2))
    assert (first, again) == ([{"id": 1, "is_new": True}], [{"id": 1, "is_new": False}])
    for rebuild in False, True:
        replayed = fallrisk.replay(site, DAY, rebuild=rebuild)
        assert replayed.differences.empty
        pd.testing.assert_frame_equal(replayed.scores.set_index("stay"), clean)

    stay = clean.index[clean["reasons"].str.contains("Opioid|Benzo")][0]
    change(site, f"DELETE FROM drug_dose WHERE adm_no = {stay}")
    assert fallrisk.replay(site, DAY).differences.empty
    found = fallrisk.replay(site, DAY, rebuild=True).differences
    assert set(found["stay"]) == {stay}
    assert ["yes", "no"] in found[found["column"].isin(DRUGS)][["was", "now"]].to_numpy().tolist()
    assert fallrisk.run_job(site, large[1], DAY).attrs["runs"] == [{"id": 2, "is_new": True}]
    assert fallrisk.replay(site, DAY).run == 1


def test_what_was_scored_that_morning_is_what_training_later_sees(large, site):
    """The database as it stood at 07:00, against the whole year's."""
    whole, morning = site.with_name("records.db").read_bytes(), f"'{DAY} 07:00:00'"
    for table in (
        "nursing_note",
        "hendrich",
        "kpcs",
        "drug_dose",
        "diagnosis",
        "bed_move",
        "incident",
    ):
        change(site, f"DELETE FROM {table} WHERE entered_at > {morning}")
    change(site, f"DELETE FROM admission WHERE admitted_at > {morning}")
    change(site, f"UPDATE admission SET discharged_at = NULL WHERE discharged_at > {morning}")
    scores = fallrisk.run_job(site, large[1], DAY).dropna(subset="risk").set_index("stay")
    site.with_name("records.db").write_bytes(whole)
    assert fallrisk.replay(site, DAY, rebuild=True).differences.empty
    windows = large[0].table[large[0].table["time"] == scores["time"].iloc[0]].set_index("stay")
    assert bn.predict(large[1], windows)["risk"].to_dict() == scores["risk"].to_dict()


def test_a_backfill_stores_what_each_day_would_have(large, site):
    fallrisk.run_job(site, large[1], "2015-08-30")
    runs = fallrisk.backfill(site, large[1], "2015-08-29", "2015-09-02")
    assert runs["outcome"].tolist() == ["stored", "unchanged", "stored", "stored", "out of date"]


def test_shifts_and_new_admissions(hospitals, tmp_path):
    schedule = ('"07:00"', '"07:00"\n  stride: 8h\n  after_admission: 2h')
    site = edited(hospitals[0], tmp_path, schedule)
    windows = fallrisk.windows(site)
    model, times = fallrisk.train(windows), windows.table["time"]
    assert fallrisk.run_job(site, model, f"{DAY} 16:00")["time"].dt.hour.unique() == [15]
    new = windows.table[(times > f"{DAY} 15:00") & (times < f"{DAY} 23:00")]
    assert len(new)
    for is_new in True, False:
        scores = fallrisk.run_job(site, model, f"{DAY} 22:59", admissions=True)
        assert {run["is_new"] for run in scores.attrs["runs"]} == {is_new}
    assert (
        scores["risk"].dropna().tolist()
        == bn.predict(model, new.sort_values("time"))["risk"].tolist()
    )
    assert fallrisk.replay(site, scores.attrs["runs"][0]["id"], rebuild=True).differences.empty
    assert fallrisk.run_job(site, model, f"{DAY} 15:00", admissions=True).empty


def test_exit_codes_and_the_log(large, site, run, clean):
    bn.save(large[1], "a.model")

    def score(day):
        code = run("score", site, "a.model", "--at", day, "-o", "s.csv", "--log", "job.log")[0]
        lines = list(map(json.loads, Path("job.log").read_text().splitlines()))
        assert (lines[-1]["event"], lines[-1]["exit_code"]) == ("finished", code)
        return code

    assert (score(DAY), score("2015-09-03")) == (0, 4)
    assert len(pd.read_csv("s.csv")) == len(clean)
    change(site, "DELETE FROM drug_dose WHERE entered_at > '2015-06-09'")
    assert score(DAY) == 3
    assert [run("replay", site, "--run", "1", *more)[0] for more in ([], ["--rebuild"])] == [0, 3]
    site.with_name("scores.db").write_text("not a database, though it is long enough to be one" * 9)
    assert score(DAY) == 6
    site.write_text(site.read_text().replace('"07:00"', '"08:00"'))
    assert score(DAY) == 5
    assert not any(stay in Path("job.log").read_text() for stay in clean.index)


def test_lines_that_conflict_on_a_new_code_mark_its_patient(hospitals, tmp_path):
    site = edited(hospitals[0], tmp_path, ("maps: [", "maps: [more.csv, "))
    lines = "source,code,concept,state\nnotes,Q*,dizziness,yes\nnotes,*Z,dizziness,no\n"
    site.with_name("more.csv").write_text(lines)
    model = fallrisk.train(site)
    stay = fallrisk.score(site, model, DAY).dropna(subset="risk")["stay"].iloc[0]
    change(site, f"INSERT INTO nursing_note VALUES ({stay}, 'QZ', '{DAY} 06:00', NULL, NULL)")
    cautions = fallrisk.score(site, model, DAY).set_index("stay")["caution"]
    assert cautions[cautions != ""].index.tolist() == [stay]


def test_the_log_is_strict_json_on_a_day_with_nothing_to_compare(hospitals, model_a, run, tmp_path):
    site = edited(hospitals[0], tmp_path)
    change(site, "DELETE FROM admission WHERE admitted_at < '2015-06-09 08:00'")
    bn.save(model_a, "a.model")
    run("score", site, "a.model", "--at", DAY, "--log", "job.log")
    lines = Path("job.log").read_text().splitlines()
    events = [json.loads(line, parse_constant=pytest.fail) for line in lines]
    assert None in [event["expected"] for event in events if event["event"] == "feed"]


def test_a_clean_day_prints_no_routine_note_and_the_store_keeps_them(large, site, run):
    bn.save(large[1], "a.model")
    assert run("score", site, "a.model", "--at", DAY)[::2] == (0, "")
    assert "The database was asked only" in str(store_of(fallrisk.load_site(site)).load(1).notes)
