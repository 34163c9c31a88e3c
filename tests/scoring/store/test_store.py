from dataclasses import replace
from hashlib import sha256

import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from fallrisk.errors import InputError
from tests.scoring.store.runs import SITE, assert_same, day, made_run

RANGES = ("scores", "inputs", "feeds", "codes")


def test_a_run_comes_back_as_it_went_in(store):
    full = made_run(1)
    empty = made_run(2, beds=0, notes=(), kind="admission", is_backfill=True)
    empty = replace(empty, **{n: getattr(full, n)[:0] for n in ("feeds", "codes", "account")})
    store.save([full, empty])
    for id, run in zip(store.runs(SITE)["id"].to_numpy(), [full, empty], strict=True):
        assert_same(store.load(id), run)
        assert store.save([store.load(id)]) == [(id, False)]


def test_any_text_and_any_number_come_back(store):
    text = st.text(st.characters(codec="utf-8", exclude_characters="\0"))

    @settings(max_examples=12)
    @given(text, st.floats())
    def check(words, number):
        run = made_run(model=words, notes=(words,))
        run.scores.loc[1, ["reasons", "change"]] = words, number
        run.inputs.loc[1, ["concept_0", "tool_score"]] = words, number
        assert_same(store.load(store.save([run])[0].id), run)

    check()


def test_a_nul_in_one_record_does_not_cost_the_run(store):
    run = made_run()
    run.scores.loc[1, "ward"] = "7\0A"
    assert store.load(store.save([run])[0].id).scores["ward"][1] == "7\ufffdA"


def test_a_rerun_adds_nothing_and_a_change_erases_nothing(store, any_database):
    run = made_run()
    again = made_run(notes=(), is_backfill=True, account=run.account[:0])
    changed = [
        made_run(seed=1),
        run,  # which is no longer the latest
        made_run(inputs=run.inputs.assign(concept_0="yes")),
        made_run(model="another"),
        made_run(model="another", mapping="another"),
    ]
    assert store.save([run, again]) == [(1, True), (1, False)]
    assert store.save(changed) == [(id, True) for id in range(2, 7)]
    for id, expected in enumerate([run, *changed], 1):
        assert_same(store.load(id), expected)
    assert store.runs(SITE)["version"].tolist() == [1, 2, 3, 4, 5, 6]
    for table in "fallrisk_models", "fallrisk_mappings":
        assert len(pd.read_sql(f"SELECT * FROM {table}", any_database)) == 2
    latest = pd.read_sql("SELECT * FROM fallrisk_latest_scores", any_database)
    assert latest["run"].tolist() == [6] * 5


def test_sites_kinds_and_times_have_their_own_versions(store):
    store.save([made_run(3), made_run(), made_run(kind="admission"), made_run(site="other")])
    runs = store.runs(SITE)
    assert runs[["id", "time", "kind", "version"]].to_numpy().tolist() == [
        [3, day(0), "admission", 1],
        [2, day(0), "scheduled", 1],
        [1, day(3), "scheduled", 1],
    ]
    assert runs.loc[1, ["stays", "scored", "alerts", "cautions"]].tolist() == [5, 4, 2, 1]
    assert runs["model"][0] == sha256(made_run().model.encode()).hexdigest()
    assert abs(runs["created"][0] - pd.Timestamp.now("UTC")) < pd.Timedelta(minutes=30)
    assert store.runs(SITE, day(3).tz_convert("Asia/Seoul"))["id"].tolist() == [1]
    assert store.scores(SITE, kind="admission")["run"].unique().tolist() == [3]


@pytest.mark.parametrize("name", RANGES)
def test_a_range_takes_what_a_ward_saw_first(store, name):
    runs = [
        made_run(3, is_backfill=True),  # taken, as there is only another backfill
        made_run(3, seed=1, is_backfill=True),
        made_run(1, is_backfill=True),
        made_run(1, seed=1, concepts=6),  # taken
        made_run(1, seed=2),
        made_run(2, beds=0),  # taken
        *(made_run(0), made_run(4), made_run(2, site="other"), made_run(2, kind="admission")),
    ]
    store.save(runs)
    expected = pd.concat(
        [getattr(runs[id - 1], name).assign(run=id, time=runs[id - 1].time) for id in (4, 6, 1)],
        ignore_index=True,
    )
    if name == "scores":
        expected["model"] = store.runs(SITE)["model"][0]
    found = getattr(store, name)(SITE, day(1), day(3))
    pd.testing.assert_frame_equal(found, expected, check_like=True, check_exact=True)


def test_an_absent_store_is_empty_and_stays_absent(store, any_database, tmp_path):
    absent = {name: getattr(store, name)(SITE) for name in ("runs", *RANGES)}
    with pytest.raises(InputError, match="no run 1"):
        store.load(1)
    assert not list(tmp_path.iterdir())
    store.save([made_run(concepts=0)])
    for name, table in absent.items():
        assert table.empty
        assert list(table) == list(getattr(store, name)(SITE))
        pd.testing.assert_frame_equal(table, getattr(store, name)("other"))
