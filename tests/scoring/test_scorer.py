"""A scorer that is kept between calls, and scores that are written after the fact."""

import gc
import shutil
import warnings
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pandas as pd
import pytest
from threadpoolctl import threadpool_info

import fallrisk
from fallrisk.etl.site import settings

DAYS = [f"2015-06-{day}" for day in range(10, 14)]


@pytest.fixture(scope="module")
def scorer(hospitals, model_a, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kept") / "site"
    shutil.copytree(hospitals[0].site.path.parent, folder)
    return fallrisk.Scorer(folder, model_a)


@pytest.fixture(scope="module")
def fresh(hospitals, model_a):
    return {day: fallrisk.score(hospitals[0].site, model_a, day) for day in DAYS}


def test_some_stays_score_as_they_do_among_everyone(scorer, fresh):
    whole = fresh[DAYS[0]]
    some = whole.iloc[::7].reset_index(drop=True)
    pd.testing.assert_frame_equal(scorer.score(DAYS[0], stays=some["stay"]), some, check_exact=True)
    assert scorer.score(DAYS[0], stays=some["stay"][0])["risk"].tolist() == [some["risk"][0]]
    assert scorer.score(DAYS[0], stays=[]).empty


def test_a_stay_that_is_not_in_a_bed_is_listed_without_a_score(scorer):
    [row] = scorer.score(DAYS[0], stays=["nobody"]).to_dict("records")
    assert (row["stay"], row["no_score"]) == ("nobody", "this stay was not in a bed at that time")
    assert pd.isna(row["risk"])


def test_threads_agree_with_single_calls_and_leave_the_process_as_it_was(
    scorer, fresh, monkeypatch
):
    def process():
        return gc.isenabled(), gc.get_threshold(), threadpool_info(), list(warnings.filters)

    monkeypatch.delattr(gc, "disable")
    before = process()
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(scorer.score, DAYS * 2))
    assert process() == before
    for day, scores in zip(DAYS * 2, found, strict=True):
        pd.testing.assert_frame_equal(scores, fresh[day], check_exact=True)


def test_now_is_the_time_of_each_call(scorer, monkeypatch):
    reporting = settings.Reporting.model_validate({"from": "2014-09-01", "lag": "7d"})
    for day in DAYS[:2]:
        now = datetime.fromisoformat(f"{day} 03:00Z")
        clock = type("Clock", (datetime,), {"now": staticmethod(lambda _, now=now: now)})
        monkeypatch.setattr("fallrisk.scoring.requested_time.datetime", clock)
        monkeypatch.setattr(settings, "datetime", clock)
        assert f"{scorer.score()['time'][0]:%Y-%m-%d}" == day
        assert reporting.last_day == now.date() - timedelta(days=9)


@pytest.mark.parametrize("rebuild", [False, True])
@pytest.mark.parametrize("name", ["wards.html", "risks.ndjson"])
def test_a_replayed_run_is_written_as_the_run_was(scorer, tmp_path, name, rebuild):
    fallrisk.write_scores(scorer.run(DAYS[0]), tmp_path / name)
    again = fallrisk.replay(scorer.site, DAYS[0], rebuild=rebuild).scores
    fallrisk.write_scores(again, tmp_path / "again" / name)
    assert (tmp_path / "again" / name).read_bytes() == (tmp_path / name).read_bytes()


def test_scores_can_be_written_after_a_merge(scorer, fresh, tmp_path):
    scores = fresh[DAYS[0]]
    merged = scores.merge(pd.DataFrame({"stay": scores["stay"].tolist(), "bed": 1}))
    fallrisk.write_scores(merged, tmp_path / "wards.html")
    page = (tmp_path / "wards.html").read_text(encoding="utf-8")
    assert all(patient in page for patient in scores["patient"])

    # A resource's id depends on the site, and another id would double it on the server.
    with pytest.raises(fallrisk.InputError, match="give `site`"):
        fallrisk.write_scores(merged, tmp_path / "merged.ndjson")
    fallrisk.write_scores(merged, tmp_path / "merged.ndjson", site=scorer.site.name)
    fallrisk.write_scores(scores, tmp_path / "whole.ndjson")
    assert (tmp_path / "merged.ndjson").read_bytes() == (tmp_path / "whole.ndjson").read_bytes()

    with pytest.raises(fallrisk.InputError, match="lack ward"):
        fallrisk.write_scores(
            scores.merge(scores[["stay", "ward"]], on="stay"), tmp_path / "w.html"
        )


def test_ids_are_read_as_the_table_of_stays_is(scorer, fresh):
    stay = fresh[DAYS[0]]["stay"][0]
    for given in int(stay), [float(stay)], [f" {stay}\u200b"]:
        assert scorer.score(DAYS[0], stays=given)["risk"].tolist() == [fresh[DAYS[0]]["risk"][0]]
    for given in [None], [stay.encode()], pd.DataFrame({"stay": [stay]}):
        with pytest.raises(fallrisk.InputError, match="list of ids"):
            scorer.score(DAYS[0], stays=given)


def test_records_that_ended_long_ago_are_refused_for_one_stay_too(scorer):
    with pytest.raises(fallrisk.InputError, match="nobody was in a bed"):
        scorer.score("2027-01-01", stays=["new"])


def test_rows_that_are_not_one_sites_scores_are_refused(fresh, tmp_path):
    scores = fresh[DAYS[0]]
    theirs = scores.assign(basis="another model")
    theirs.attrs = {}
    with pytest.raises(fallrisk.InputError, match="several models"):
        fallrisk.write_scores(pd.concat([scores, theirs]), tmp_path / "w.html")
    beds = pd.DataFrame({"stay": ["unscored", scores["stay"][0]]})
    with pytest.raises(fallrisk.InputError, match="not scores: 1"):
        fallrisk.write_scores(scores.merge(beds, how="right"), tmp_path / "w.html")
