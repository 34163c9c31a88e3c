"""Ordinary changes to a hospital's records, on a morning weeks after its model was trained."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
import yaml

import fallrisk
from fallrisk.scoring import Deployment, ScoredPeriod, instant_of
from tests.sites import learning_site

DAY, HOUR = pd.Timedelta(days=1), pd.Timedelta(hours=1)
START, MORNING = pd.Timestamp("2015-01-01"), pd.Timestamp("2015-04-20 07:00")
LINES = [
    *("chart,MIND,confused,confusion,yes", "chart,MIND,clear,confusion,no"),
    *("chart,LORAZEPAM,,benzodiazepine,", "chart,PAIN,,pain,", "chart,NA,,sodium,"),
]


class Records(NamedTuple):
    stays: pd.DataFrame
    chart: pd.DataFrame
    falls: pd.DataFrame

    def lately(self, days, chosen):
        return (self.chart["time"] > MORNING - days * DAY) & chosen

    def with_cells(self, rows, **cells):
        chart = self.chart.assign(**{c: self.chart[c].mask(rows, v) for c, v in cells.items()})
        return self._replace(chart=chart)

    def on(self, ward):
        return self.chart["stay"].isin(self.stays["stay"][self.stays["ward"] == ward])


@pytest.fixture(scope="module")
def records():
    random, count = np.random.default_rng(0), 3_000
    admitted = START + DAY * random.integers(0, 115, count) + 12 * HOUR
    stays = pd.DataFrame({"stay": [f"s{n}" for n in range(count)], "admitted": admitted})
    stays = stays.assign(discharged=admitted + 6 * DAY, ward=random.choice([*"ABCD"], count))
    stay, day = np.divmod(np.arange(6 * count), 6)
    days = pd.DataFrame(
        {"stay": stays["stay"].array[stay], "time": admitted[stay] + DAY * day + HOUR}
    )
    confused, sedated = (random.random((2, count)) < [[0.15], [0.3]])[:, stay]
    sodium = random.normal(138, 4, len(days)).round()
    chart = [
        days.assign(code="MIND", value=np.where(confused, "confused", "clear")),
        days.assign(code="NA", value=sodium.astype("str")),
        days.assign(code="PAIN", value=random.integers(0, 8, len(days)).astype("str")),
        days[sedated].assign(code="LORAZEPAM", value=""),
    ]
    fell = random.random(len(days)) < 0.005 * 4.0**confused * 3.0**sedated * 3.0 ** (sodium < 134)
    falls = days[fell].assign(time=days["time"] + 20 * HOUR)
    return Records(stays, pd.concat(chart, ignore_index=True), falls)


def site(folder, records, lines=LINES, **settings):
    learning_site(
        folder, *records, lines=lines, numbers={"sodium": {"label": "Sodium"}}, **settings
    )
    return folder


@pytest.fixture(scope="module")
def model(records, tmp_path_factory):
    period = {"until": "2015-03-15"}
    return fallrisk.train(site(tmp_path_factory.mktemp("trained"), records, period=period))


def scored(folder, records, model, **settings):
    """Each patient's scores beside their inputs."""
    site_file = fallrisk.load_site(site(folder, records, **settings))
    time = instant_of(site_file, MORNING)
    [run] = ScoredPeriod(Deployment(site_file, model), time, time).runs()
    return run.scores.merge(run.inputs, "left", "stay").set_index("stay").sort_index()


@pytest.fixture
def score(model, tmp_path):
    return lambda records, model=model, **settings: scored(tmp_path, records, model, **settings)


@pytest.fixture(scope="module")
def clean(records, model, tmp_path_factory):
    return scored(tmp_path_factory.mktemp("clean"), records, model)


def test_a_clean_morning_has_no_caution(records, model, score):
    for one in model, fallrisk.share(model):
        assert (score(records, one)["caution"] == "").all()


@pytest.mark.parametrize("days", [1, 5, 40])
@pytest.mark.parametrize("has_baseline", [True, False])
def test_a_wards_outage_is_marked_for_as_long_as_it_lasts(
    records, model, score, days, has_baseline
):
    chart = records.chart[~records.lately(days, records.on("B"))]
    own = model if has_baseline else replace(model, about=model.about | {"baseline": None})
    scores = score(records._replace(chart=chart), own)
    assert (scores["caution"] != "").tolist() == (scores["ward"] == "B").tolist()
    assert scores["benzodiazepine"][scores["ward"] == "B"].isna().all()


def test_a_renamed_drug_is_unknown_until_the_map_reads_its_new_name(records, clean, score):
    renamed = records.with_cells(
        records.lately(9, records.chart["code"] == "LORAZEPAM"), code="ATIVAN"
    )
    scores = score(renamed)
    assert scores["benzodiazepine"].isna().all()
    assert scores["caution"].str.contains("fewer records of LORAZEPAM").all()
    mended = score(renamed, lines=[*LINES, "chart,ATIVAN,,benzodiazepine,"])
    pd.testing.assert_frame_equal(mended, clean)


def test_an_outbreak_is_marked_and_raises_risks(records, clean, score):
    rows = records.lately(2, records.on("C") & (records.chart["code"] == "MIND"))
    scores = score(records.with_cells(rows, value="confused"))
    new = (scores["ward"] == "C") & (clean["confusion"] == "no")
    assert (scores["confusion"][new] == "yes").all()
    assert (scores["risk"] > 2 * clean["risk"])[new].all()
    assert (scores["caution"] != "").tolist() == (scores["ward"] == "C").tolist()


def test_numbers_on_another_scale_are_not_used(records, score):
    rows = records.lately(4, records.chart["code"] == "NA")
    tenths = (pd.to_numeric(records.chart["value"], errors="coerce") / 10).astype("str")
    scores = score(records.with_cells(rows, value=tenths))
    assert scores["sodium (latest)"].isna().all()
    assert scores["caution"].str.contains("numbers on another scale for NA").all()


def test_a_reworded_answer_marks_its_patient_and_ends_no_alert_in_silence(records, clean, score):
    stay = clean.index[clean["confusion"] == "yes"][0]
    rows = records.lately(1, (records.chart["stay"] == stay) & (records.chart["code"] == "MIND"))
    scores = score(records.with_cells(rows, value="muddled"))
    assert scores.index[scores["caution"] != ""].tolist() == [stay]


def test_halved_charting_lowers_no_band(records, clean, score):
    overlooked = clean.index[clean["day_of_stay"] == "days_4_to_7"][::2]
    rows = records.lately(
        2, records.chart["stay"].isin(overlooked) & (records.chart["code"] == "MIND")
    )
    scores = score(records._replace(chart=records.chart[~rows]))
    was_confused = clean["confusion"][overlooked] == "yes"
    assert clean["alert"][overlooked][was_confused].any()
    assert (scores["alert"] >= clean["alert"])[overlooked][was_confused].all()


def test_a_stay_with_no_record_for_days_is_marked(records, clean, score):
    stay = clean.query("day_of_stay == 'days_4_to_7'").index[0]
    scores = score(records._replace(chart=records.chart[records.chart["stay"] != stay]))
    assert scores.index[scores["caution"] != ""].tolist() == [stay]
    assert pd.isna(scores["benzodiazepine"][stay])


def test_nobody_vanishes_with_their_row_of_stays(records, clean, score):
    falls = records.falls[records.falls["stay"].isin(records.stays.query("ward != 'D'")["stay"])]
    scores = score(records._replace(stays=records.stays.query("ward != 'D'"), falls=falls))
    missing = clean.index[clean["ward"] == "D"]
    assert scores["no_score"][missing].str.contains("no row in stays").all()
    assert scores["caution"].str.contains("far fewer patients than usual are listed in D").any()


def test_discharges_that_stop_mark_the_list(records, score):
    discharged = records.stays["discharged"].where(lambda time: time < MORNING - 2 * DAY)
    scores = score(records._replace(stays=records.stays.assign(discharged=discharged)))
    assert scores["caution"].str.contains("the list of patients may be out of date").all()


def test_training_accepts_a_change_of_practice(records, score, tmp_path):
    changed = records._replace(
        chart=records.chart[~records.lately(20, records.chart["code"] == "PAIN")]
    )
    assert (score(changed)["caution"] != "").all()
    again = fallrisk.train(site(tmp_path / "again", changed, period={"until": "2015-04-19"}))
    assert (score(changed, again)["caution"] == "").all()
    assert "chart PAIN" in again.about["notes"][-1]


@pytest.mark.parametrize("name", ["Here", "Renamed"])
@pytest.mark.parametrize(
    "setting",
    [
        {"known_at": "discharge"},
        {"covers": {"wards": ["A"]}},
        {"negations": ["x"]},
        {"keep": {"code": "NA"}},
    ],
)
def test_a_setting_that_changes_what_a_record_means_is_refused(
    records, model, tmp_path, setting, name
):
    path = site(tmp_path, records, name=name) / "site.yaml"
    written = yaml.safe_load(path.read_text())
    written["events"]["chart"] |= setting
    path.write_text(yaml.safe_dump(written))
    with pytest.raises(fallrisk.UnsuitedModelError, match=f"events.chart: {min(setting)}"):
        fallrisk.Scorer(path, model)


def test_a_renamed_site_keeps_what_is_usual_and_a_sister_hospital_does_not(records, score):
    always_lost = records._replace(chart=records.chart.query("code != 'LORAZEPAM'"))
    assert (score(always_lost, name="Renamed")["caution"] != "").all()
    others = always_lost.stays[::2]
    chart, falls = (table[table["stay"].isin(others["stay"])] for table in always_lost[1:])
    assert (score(Records(others, chart, falls), name="Sister")["caution"] == "").all()


@pytest.mark.parametrize(
    ("column", "days"), [("discharged", -3), ("admitted", 30), ("admitted", -7_300)]
)
def test_a_patient_whose_stay_has_a_mistyped_date_is_still_listed(
    records, clean, score, column, days
):
    stay = clean.query("day_of_stay == 'days_4_to_7'").index[0]
    stays = records.stays.set_index("stay")
    stays.loc[stay, "discharged"] = pd.NaT
    stays.loc[stay, column] = MORNING + days * DAY
    again = records.chart[records.lately(1, records.chart["stay"] == stay)]
    chart = pd.concat([records.chart, again.assign(time=again["time"] + HOUR)])
    scores = score(Records(stays.reset_index(), chart, records.falls))
    assert "outside the times of its stay" in scores["no_score"][stay]


def test_low_numbers_on_one_ward_are_an_outbreak_and_not_a_unit(records, score):
    scores = score(
        records.with_cells(
            records.lately(2, records.on("A") & (records.chart["code"] == "NA")), value="124"
        )
    )
    assert (scores["sodium (latest)"][scores["ward"] == "A"] == 124).all()


def test_answers_that_arrive_empty_mark_their_patients(records, clean, score):
    rows = records.lately(2, records.chart["value"] == "confused")
    scores = score(records.with_cells(rows, value=""))
    assert (scores["caution"][clean["confusion"] == "yes"] != "").all()


def test_a_source_that_rests_at_weekends(records, score, tmp_path):
    """The morning is a Monday."""
    weekdays = records._replace(chart=records.chart[records.chart["time"].dt.day_of_week < 5])
    folder = site(tmp_path / "weekdays", weekdays, period={"until": "2015-03-15"})
    model = fallrisk.train(folder)
    lost = weekdays.chart[~weekdays.lately(20, weekdays.chart["code"] == "LORAZEPAM")]
    folder = site(
        tmp_path,
        weekdays._replace(chart=lost),
        period={"from": "2015-03-16", "until": "2015-04-19"},
    )
    scores = fallrisk.score_all(folder, model)
    marked = (scores["caution"] != "").groupby(scores["time"].dt.date.astype("str")).mean()
    assert marked[:"2015-03-31"].max() < 0.05
    assert marked["2015-04-17"] == 1
