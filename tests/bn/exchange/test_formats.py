"""What holds for every format."""

import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from fallrisk.bn.exchange import SUFFIXES, draft, formats, read_network, write_network
from fallrisk.bn.network import Network, Node
from fallrisk.errors import InputError
from tests.bn.exchange.examples import TEXTS, WARD, assert_same, random_network, read, refusal

every_format = pytest.mark.parametrize("suffix", SUFFIXES)


@every_format
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_typed_example_in_any_line_ends_and_extension_case(tmp_path, suffix, line_end, mark):
    assert_same(read(tmp_path, suffix.upper(), mark + TEXTS[suffix].replace("\n", line_end)), WARD)


@every_format
def test_round_trip_is_exact(tmp_path, suffix):
    extremes = Node("rare", ("a", "b", "c"), (), np.array([5e-324, 1e-20, 1.0]))
    lone = Node("lone", ("only",), ("rare",), np.ones((3, 1)))
    network = Network([*random_network(0).values(), extremes, lone])
    assert write_network(network, tmp_path / f"n{suffix}") == []
    back = read_network(tmp_path / f"n{suffix}")
    assert back.parents == network.parents
    assert_same(back, network, tolerance=0)


@every_format
def test_large_table_round_trips(tmp_path, suffix):
    causes = [replace(WARD["drug"], name=f"cause{n}") for n in range(14)]
    table = np.random.default_rng(0).dirichlet([1, 1], (2,) * 14)
    network = Network([*causes, Node("fall", ("a", "b"), tuple(c.name for c in causes), table)])
    write_network(network, tmp_path / f"n{suffix}")
    assert_same(read_network(tmp_path / f"n{suffix}"), network, tolerance=0)


@pytest.mark.parametrize("suffix", [".xdsl", ".dne"])
def test_parents_are_written_first_and_nothing_else_moves(tmp_path, suffix):
    write_network(Network(WARD[name] for name in ("age", "fall", "drug")), tmp_path / f"n{suffix}")
    assert list(read_network(tmp_path / f"n{suffix}")) == ["age", "drug", "fall"]


@pytest.mark.parametrize("suffix", [".net", ".dne"])
def test_experience_round_trips(tmp_path, suffix):
    cases = {"drug": np.array(1 / 3), "age": None, "fall": np.arange(6).reshape(2, 3) / 7}
    network = Network(replace(node, experience=cases[name]) for name, node in WARD.items())
    write_network(network, tmp_path / f"n{suffix}")
    for name, node in read_network(tmp_path / f"n{suffix}").items():
        np.testing.assert_array_equal(node.experience, cases[name], strict=True)


def with_ages(suffix, *probabilities):
    return re.sub(r"0\.2,? 0\.3,? 0\.5", " ".join(probabilities), TEXTS[suffix])


@every_format
def test_rounded_rows_are_renormalised_and_wrong_ones_refused(tmp_path, suffix):
    rounded = read(tmp_path, suffix, with_ages(suffix, *["0.3333"] * 3))
    np.testing.assert_allclose(rounded["age"].table, 1 / 3, rtol=1e-15)
    assert "'age' sum to 0.9" in refusal(tmp_path, suffix, with_ages(suffix, *["0.3"] * 3))


@every_format
@pytest.mark.parametrize(
    ("numbers", "message"),
    [
        ("0.5 0.5", r"line \d+: node 'age' needs 3 numbers here, but has 2"),
        ("0,2 0,3 0,5", r"line \d+: node 'age' needs 3 numbers .* decimals with a point"),
        ("0.2 @undef 0.5", r"line \d+: node 'age' has '@undef' where a number belongs"),
        ("0.2 0.3 0.5_0", r"line \d+: node 'age' has '0.5_0'"),
        ("0.2 nan 0.5", "'age' has a negative or missing number"),
        ("inf 0 0", "'age' has a negative or missing number"),
        ("-0.5 1 0.5", "'age' has a negative or missing number"),
        ("0 0 0", "'age' sum to 0"),
    ],
)
def test_bad_numbers(tmp_path, suffix, numbers, message):
    assert re.search(message, refusal(tmp_path, suffix, with_ages(suffix, numbers)))


@every_format
def test_unknown_parent_is_named_with_its_line(tmp_path, suffix):
    before, after = re.split(r"(?<=drug)(?:,| ) ?age", TEXTS[suffix])
    separator = ", " if suffix == ".bif" else " "
    assert refusal(tmp_path, suffix, f"{before}{separator}agee{after}") == (
        f", line {len(before.splitlines())}: there is no chance node 'agee'. Did you mean 'age'?"
    )


@every_format
def test_every_truncation_is_refused(tmp_path, suffix):
    text = TEXTS[suffix].rstrip("\n;")
    for length in range(len(text)):
        message = refusal(tmp_path, suffix, text[:length])
        assert re.match(r", line \d+: |: A network needs 1 to", message)


PIECES = [*'{}()[];,|="%#\\<>/* \n\0-e0', "/*", "//", "node", "table", "default", "1e999", "낙"]


@every_format
@settings(max_examples=250)
@given(
    edits=st.lists(
        st.tuples(st.integers(0, 700), st.integers(0, 12), st.sampled_from(["", *PIECES])),
        min_size=1,
        max_size=3,
    )
)
def test_mutations_give_a_network_or_an_input_error(tmp_path, suffix, edits):
    text = TEXTS[suffix]
    for position, removed, inserted in edits:
        position %= len(text)
        text = text[:position] + inserted + text[position + removed :]
    try:
        outcome = all(
            np.allclose(node.table.sum(axis=-1), 1)
            for node in read(tmp_path, suffix, text).values()
        )
    except InputError as error:
        outcome = str(error).startswith(str(tmp_path))
    assert outcome


@every_format
@pytest.mark.parametrize("piece", ["{", "(", "/* ", '"\\', "<a>", " ", "a ", "node a=", "\udcff"])
def test_long_runs_of_one_thing_are_refused_briefly(tmp_path, suffix, piece):
    content = (piece * 200_001).encode(errors="surrogateescape")
    assert len(refusal(tmp_path, suffix, content)) < 250


@every_format
def test_limits_hold_for_reading_and_writing(tmp_path, suffix, monkeypatch):
    for module, limit, value, message in [
        (draft, "MOST_CELLS", 16, "16 cells in all"),
        (formats, "MOST_MEGABYTES", 0, "at most 0 MB"),
    ]:
        with monkeypatch.context() as patch:
            patch.setattr(module, limit, value)
            assert message in refusal(tmp_path, suffix, TEXTS[suffix])
            with pytest.raises(InputError, match=message):
                write_network(random_network(0), tmp_path / f"ward{suffix}")
        assert_same(read_network(tmp_path / f"ward{suffix}"), WARD)


@every_format
def test_missing_file(tmp_path, suffix):
    with pytest.raises(InputError, match="no such file"):
        read_network(tmp_path / f"absent{suffix}")


def test_unknown_extension(tmp_path):
    assert ".bif, .xdsl, .net, .dne" in refusal(tmp_path, ".neta", "")
    with pytest.raises(InputError, match="must end in"):
        write_network(WARD, tmp_path / "ward.txt")


def test_importing_leaves_pgmpy_alone():
    code = "import sys, fallrisk.bn.exchange; print('pgmpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
