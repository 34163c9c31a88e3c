"""A simulated hospital in which charting, a number and an unmapped code all bear on falls."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import fallrisk
from fallrisk import bn
from fallrisk.training.metadata import metadata_of
from fallrisk.training.trainer import Trainer
from tests.sites import learning_site

DAY, HOUR, MORNING = pd.Timedelta(days=1), pd.Timedelta(hours=1), "2015-03-20"
LINES = [
    *("chart,CONFUSED,,confusion,yes", "chart,CLEAR,,confusion,no", "chart,NA,,sodium,"),
    *("chart,GAIT,weak,gait,weak", "chart,GAIT,normal,gait,normal"),
]
NUMBERS = {"sodium": {"label": "Sodium"}}


def simulate(seed, count=2_500, codes=50):
    random = np.random.default_rng(seed)
    admitted = pd.Timestamp("2015-01-01 12:00") + DAY * random.integers(0, 100, count)
    stays = pd.DataFrame({"stay": np.arange(count).astype("str"), "admitted": admitted})
    stays["discharged"], stays["ward"] = admitted + 8 * DAY, random.choice(["East", "West"], count)
    confused, weak, tube = random.random((3, count)) < [[0.15], [0.3], [0.2]]
    stay, day = np.divmod(np.arange(8 * count), 8)
    sodium = random.normal(138, 4, len(stay)).round()
    risk = (
        0.006
        * 4.0 ** confused[stay]
        * 3.0 ** weak[stay]
        * 3.0 ** tube[stay]
        * 3.0 ** (sodium < 133)
    )
    days = pd.DataFrame(
        {"stay": stays["stay"].array[stay], "time": admitted[stay] + DAY * day + 3 * HOUR}
    )
    fell, luck = random.random(len(days)) < risk, random.random(len(days))
    chart = [
        days[confused[stay] & (luck < 0.9)].assign(code="CONFUSED", value=""),
        days[~confused[stay] & (luck < 0.01)].assign(code="CLEAR", value=""),
        days.assign(code="GAIT", value=np.where(weak[stay], "weak", "normal")),
        days.assign(code="NA", value=sodium.astype("str")),
        days[tube[stay]].assign(code="TUBE", value="In place"),
        days[fell].assign(code="POSTFALL", value=""),  # written afterwards, and dated back
        days.assign(code="NOTE", value="Seen with Mrs " + days["stay"]),
        *(
            days.assign(code=random.integers(0, codes, len(days)).astype("str"), value="")
            for _ in range(2)
        ),
    ]
    falls = days[fell].assign(time=days["time"] + 18 * HOUR)
    return stays, pd.concat(chart, ignore_index=True), falls


def site(folder, records, lines=LINES, **settings):
    return learning_site(folder, *records, lines=lines, numbers=NUMBERS, **settings)


@pytest.fixture(scope="module")
def records():
    return simulate(0)


@pytest.fixture(scope="module")
def windows(records, tmp_path_factory):
    return fallrisk.windows(site(tmp_path_factory.mktemp("here"), records))


@pytest.fixture(scope="module")
def model(windows):
    return fallrisk.train(windows)


def test_charting_by_exception_is_not_read_as_everyone_confused(model):
    assert bn.posterior(model, nodes="confusion")["probability"][1] == pytest.approx(0.14, abs=0.03)


def test_a_useful_code_is_found_and_a_leak_and_free_text_are_not(model):
    found = metadata_of(model).measurements
    assert found["chart: tube = in place"] == "TUBE = In place"
    assert "postfall" not in str(found).lower()
    assert "chart: postfall" in str(metadata_of(model).notes)
    assert "seen with" not in bn.model_text(model).lower()


def test_a_map_line_strikes_a_code_out(records, model, tmp_path):
    struck = site(tmp_path, records, [*LINES, "chart,TUBE,,,ignore"])
    assert "tube" not in str(fallrisk.train(struck).states)
    with pytest.raises(fallrisk.UnsuitedModelError, match="TUBE"):
        fallrisk.score(struck, model, MORNING)


def test_one_code_is_found_among_thousands_and_no_noise_with_it(tmp_path):
    windows = fallrisk.windows(site(tmp_path, simulate(1, codes=24_000)))
    assert len(windows.measurements.about) > 20_000
    assert set(metadata_of(fallrisk.train(windows)).measurements) == {
        "sodium",
        "chart: tube = in place",
    }


def test_held_out_patients_have_no_say_in_what_is_chosen(windows):
    training = (windows.table["patient"].cat.codes % 2 == 0).to_numpy()
    table = windows.table.assign(fall=windows.table["fall"].where(training, "yes"))
    summaries = windows.measurements.summaries.copy()
    summaries.loc[~training[summaries["window"]], "latest"] += 50
    changed = replace(
        windows, table=table, measurements=windows.measurements._replace(summaries=summaries)
    )
    one, other = (Trainer(each).fit(training)[0] for each in (windows, changed))
    assert one.inputs == other.inputs
    assert one.outcome.coefficients == pytest.approx(other.outcome.coefficients)


def test_a_reason_says_which_way_a_number_is_off_and_never_names_an_unmapped_code(windows, model):
    scores = fallrisk.run_job(windows.site, model, MORNING)
    reasons = scores["reasons"].str.split("; ").explode()
    assert reasons.str.fullmatch(r"Sodium: low \(latest <13\d\)").any()
    assert not reasons.str.contains("tube|chart", case=False).any()
    assert fallrisk.replay(windows.site, MORNING).differences.empty

    inputs = fallrisk.model_inputs(model, windows)
    inputs = inputs[inputs["time"] == scores["time"][0]].set_index("stay").loc[scores["stay"]]
    assert bn.predict(model, inputs)["risk"].to_numpy() == pytest.approx(scores["risk"], abs=1e-12)


def test_a_code_that_stops_for_everyone_is_unknown_and_not_absent(records, model, tmp_path):
    stays, chart, falls = records
    windows = fallrisk.windows(site(tmp_path, (stays, chart[chart["code"] != "TUBE"], falls)))
    inputs = fallrisk.model_inputs(model, windows)
    assert inputs["chart: tube = in place (charted)"].isna().all()
    fell = (inputs["fall"] == "yes").sum()
    assert fell / bn.predict(model, inputs)["risk"].sum() == pytest.approx(1, abs=0.05)


def test_a_source_that_is_down_gives_unknown_and_never_not_charted(records, tmp_path):
    stays, chart, falls = records
    down = chart["time"].between("2015-02-01", "2015-02-10")
    table = fallrisk.windows(site(tmp_path, (stays, chart[~down], falls))).table
    charted = table.groupby(table["time"].dt.strftime("%m-%d"))["confusion (charted)"]
    assert "no" in set(charted.get_group("01-25"))
    assert charted.get_group("02-07").isna().all()


def test_a_ward_that_halves_its_charting_loses_no_alert(records, windows, model, tmp_path):
    stays, chart, falls = records
    overlooked = stays.query("ward == 'West'")["stay"][::2]
    is_repeat = (chart["code"] == "GAIT") & chart.duplicated(["stay", "code"])
    stopped = chart["stay"].isin(overlooked) & is_repeat
    before = fallrisk.score(windows.site, model, MORNING).set_index("stay")
    thinner = site(tmp_path, (stays, chart[~stopped], falls))
    after = fallrisk.run_job(thinner, model, MORNING).set_index("stay").loc[before.index]
    was, now = (
        scores["band"].map({"low": 0, "moderate": 1, "high": 2}) for scores in (before, after)
    )
    assert (now >= was).all()
    kept = after["reasons"].str.startswith("Band kept until reassessed (overdue: Gait")
    assert kept.any()
    assert (after["risk"] < before["risk"])[kept].all()
    assert fallrisk.replay(thinner, MORNING).differences.empty


def test_at_another_site_values_count_and_habits_do_not(model, tmp_path):
    there = fallrisk.windows(site(tmp_path, simulate(2), name="There"))
    shared = fallrisk.share(model)
    inputs = fallrisk.model_inputs(shared, there)
    habits = [name for name in model.network if name.endswith(("(hours)", "(records)"))]
    assert habits
    assert inputs[habits].isna().all(axis=None)
    at_home = fallrisk.windows(site(tmp_path, simulate(2)))
    away, home = (
        roc_auc_score(inputs["fall"] == "yes", bn.predict(one, table)["risk"])
        for one, table in ((shared, inputs), (model, fallrisk.model_inputs(model, at_home)))
    )
    assert away > home - 0.02
