import re

import pytest
from hypothesis import example, given, strategies as st

from fallrisk.bn.exchange import SUFFIXES, Renaming, read_network, write_network
from fallrisk.bn.network import Network
from tests.bn.exchange.examples import AWKWARD


def written_states(folder, suffix, states):
    write_network(Network.uniform({"x": states}, {}), folder / f"n{suffix}")
    return read_network(folder / f"n{suffix}")["x"].states


@pytest.mark.parametrize(
    ("suffix", "expected"),
    [
        (".bif", "gt_65_le_80 ge_80 lt_80 nagsang s3_plus 1 -1 TABLE s5_to_12 age"),
        (".net", "gt_65_le_80 >=80 <80 nagsang 3+ 1 -1 table 5-12 age"),
        (".xdsl", "gt_65_le_80 ge_80 lt_80 낙상 s3_plus s1 minus_1 table s5_to_12 âgé"),
        (".dne", "gt_65_le_80 ge_80 lt_80 nagsang s3_plus s1 minus_1 table s5_to_12 age"),
    ],
)
def test_only_what_a_format_cannot_hold_changes(tmp_path, suffix, expected):
    states = ("(65, 80]", ">=80", "<80", "낙상", "3+", "1", "-1", "table", "5-12", "âgé")
    assert written_states(tmp_path, suffix, states) == tuple(expected.split())


def test_a_good_name_never_yields_to_a_stand_in(tmp_path):
    found = written_states(tmp_path, ".dne", ("a b", "a.b", "a_b", "a_b_2"))
    assert found == ("a_b_3", "a_b_4", "a_b", "a_b_2")


def test_long_names_keep_both_ends(tmp_path):
    stem = "benzodiazepine_given_within_the_last_"
    found = written_states(tmp_path, ".dne", (f"{stem}24h", f"{stem}48h"))
    assert found == ("benzodiazepine_give_e_last_24h", "benzodiazepine_give_e_last_48h")


def test_changes_are_listed_under_the_original_names(tmp_path):
    network = Network.uniform({"age band": ("low", ">=80")}, {})
    assert write_network(network, tmp_path / "n.bif") == [
        Renaming("age band", None, "age_band"),
        Renaming("age band", ">=80", "ge_80"),
    ]


@pytest.mark.parametrize("suffix", SUFFIXES)
@given(names=st.lists(st.text(max_size=40) | st.sampled_from(AWKWARD), min_size=2, unique=True))
@example(names=list(AWKWARD))
def test_any_names_come_back_as_the_changes_say(tmp_path, suffix, names):
    network = Network.uniform(dict.fromkeys(names, names), {names[1]: names[:1]})
    changes = write_network(network, tmp_path / f"n{suffix}")
    new = {(change.node, change.state): change.new_name for change in changes}
    back = read_network(tmp_path / f"n{suffix}")
    assert back.states == {
        new.get((node, None), node): tuple(new.get((node, state), state) for state in names)
        for node in names
    }
    first, second = (new.get((node, None), node) for node in names[:2])
    assert back[second].parents == (first,)
    if suffix == ".dne":
        for name in (*back, *back[first].states):
            assert re.fullmatch("[A-Za-z][A-Za-z0-9_]{0,29}", name)
    assert write_network(back, tmp_path / f"n{suffix}") == []
