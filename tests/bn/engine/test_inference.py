import itertools
import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pyagrum as gum
import pytest
from hypothesis import given, strategies as st
from pgmpy.inference import VariableElimination

from fallrisk import InputError, bn
from fallrisk.bn.cases.evidence import encode
from fallrisk.bn.engine import Batch, batch
from tests.bn.networks import agreeing, in_pyagrum, joint, node, random_network, sample

seeds = st.integers(0, 10**6)


def random_cases(network, rows, seed, blanks):
    """Drawn without regard to the tables, so that some may be impossible."""
    random = np.random.default_rng(seed)
    cases = pd.DataFrame({name: random.choice(n.states, rows) for name, n in network.items()})
    return cases.mask(random.random(cases.shape) < blanks)


@given(seeds, st.integers(1, 8), st.booleans(), st.sampled_from([0, 0.3, 0.7, 1]), st.booleans())
def test_evidence_beliefs_and_counts_equal_sums_over_the_joint(seed, size, zeros, blanks, in_logs):
    network = random_network(seed, size, zeros=zeros, sizes=(1, 2, 2, 3, 4))
    model, table, cases = bn.Model(network), joint(network), random_cases(network, 6, seed, blanks)
    if in_logs:
        model.potentials.plain = None
    weights = np.random.default_rng(seed).normal(size=len(cases))
    rows = Batch(model.tree, encode(cases, network.states))
    counts, log_evidence = rows.expected_counts(model.potentials, lambda part, _: weights[part])
    beliefs = rows.beliefs(model.potentials)[0]

    expected = {name: np.zeros(n.table.shape) for name, n in network.items()}
    for case, findings in cases.iterrows():
        ours = agreeing(table, findings)
        assert np.exp(log_evidence[case]) == pytest.approx(ours["p"].sum(), rel=1e-11, abs=0)
        if not ours["p"].sum():
            assert np.isnan(beliefs[case]).all()
            continue
        share = (ours["p"] / ours["p"].sum()).to_numpy()
        marginals = [share[ours[n] == s].sum() for n in network for s in network[n].states]
        assert beliefs[case] == pytest.approx(marginals, abs=1e-12)
        for name, n in network.items():
            cells = tuple(pd.Index(network[m].states).get_indexer(ours[m]) for m in n.family)
            np.add.at(expected[name], cells, weights[case] * share)
    assert counts == pytest.approx(model.tree.flat(expected.values()), abs=1e-11)


@pytest.mark.parametrize("seed", range(3))
def test_posteriors_equal_pgmpys_and_pyagrums(seed):
    network = random_network(seed, size=40)
    pgmpy, agrum = (
        VariableElimination(bn.to_pgmpy(bn.Model(network))),
        gum.LazyPropagation(in_pyagrum(network)),
    )
    model = bn.Model(network)
    for blanks in 0.2, 0.5, 0.8:
        findings = random_cases(network, 1, seed, blanks).iloc[0].dropna().to_dict()
        agrum.setEvidence(findings)
        for name, ours in bn.posterior(model, findings).groupby("node")["probability"]:
            assert ours.to_numpy() == pytest.approx(agrum.posterior(name).toarray(), abs=1e-9)
            if name not in findings:
                theirs = pgmpy.query(
                    [name], findings, elimination_order="MinFill", show_progress=False
                ).values
                assert ours.to_numpy() == pytest.approx(theirs, abs=1e-9)


def test_two_thousand_findings_do_not_underflow():
    """The first thousand favour one state by 10^954, and the rest undo all but one of them."""
    children = [node(f"c{i}", "ab", [[0.9, 0.1], [0.1, 0.9]], ["root"]) for i in range(1999)]
    model = bn.Model(bn.Network([node("root", "xy", [0.5, 0.5]), *children]))
    findings = {child.name: "ab"[i >= 1000] for i, child in enumerate(children)}
    assert bn.Predictor(model, "root=x").risk(findings) == pytest.approx(0.9, abs=1e-9)
    assert bn.posterior(model, findings, ["root"])["probability"][0] == pytest.approx(0.9, abs=1e-9)


def test_tiny_probabilities_do_not_underflow():
    rare = [[1e-200, 1], [3e-200, 1]]
    children = [node(f"c{i}", "ab", rare, ["root"]) for i in range(3)]
    model = bn.Model(bn.Network([node("root", "xy", [0.5, 0.5]), *children]))
    findings = {child.name: "a" for child in children}
    assert bn.Predictor(model, "root=x").risk(findings) == pytest.approx(1 / 28)


def test_many_rows_score_the_same_singly_shuffled_and_in_bounded_memory():
    network = random_network(5, size=30)
    model, outcome = bn.Model(network), "n9=s1"
    cases = random_cases(network, 100_000, 0, np.linspace(0, 1, 100_000)[:, None]).astype(
        "category"
    )
    bn.predict(model, cases.head(), outcome)
    tracemalloc.start()
    risk = bn.predict(model, cases, outcome)["risk"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6 * max(os.cpu_count() / 2, 1)
    shuffled = bn.predict(model, cases.sample(frac=1, random_state=0), outcome)["risk"]
    assert shuffled.sort_index().equals(risk)
    single = bn.Predictor(model, outcome)
    assert [single.risk(cases.iloc[n].to_dict()) for n in range(0, 100_000, 999)] == list(
        risk[::999]
    )


def test_blocks_that_are_split_or_not_kept_give_the_same_model(monkeypatch):
    network = random_network(3)
    cases = sample(network, 3000, 0, blanks=0.5)
    whole = bn.fit(network, cases, iterations=3)
    monkeypatch.setattr(batch, "_MOST_MESSAGE_CELLS", 50)
    monkeypatch.setattr(batch, "_MOST_KEPT_BYTES", 0)
    assert bn.fit(network, cases, iterations=3).log_tables == pytest.approx(whole.log_tables)


def test_the_model_file_is_the_same_whatever_the_thread_count(tmp_path):
    script = (
        "import sys; from fallrisk import bn; from tests.bn.networks import *;"
        "truth = with_logistic(random_network(1), 1);"
        "cases = sample(truth, 70_000, 0, blanks=0.3);"
        "bn.save(bn.fit(truth, cases, outcome='y=yes'), sys.argv[1])"
    )
    for threads in "1", "3":
        environment = os.environ | {"NUMBA_NUM_THREADS": threads, "OMP_NUM_THREADS": threads}
        command = [sys.executable, "-c", script, tmp_path / f"{threads}.model"]
        subprocess.run(command, env=environment, check=True)
    assert (tmp_path / "1.model").read_bytes() == (tmp_path / "3.model").read_bytes()


def test_a_network_too_wide_is_refused_with_its_nodes_and_size():
    roots = [f"r{i}" for i in range(40)]
    parents = {f"{a}_{b}": [a, b] for a, b in itertools.combinations(roots, 2)}
    network = bn.Network.uniform(dict.fromkeys([*roots, *parents], "ab"), parents)
    with pytest.raises(
        InputError, match=r"1,099,511,627,776 cells over 40 nodes \(r0, r1, .*r39\)"
    ):
        bn.posterior(bn.Model(network))


def test_a_table_with_forty_parents_is_refused_by_name_and_size():
    parents = [f"p{i}" for i in range(40)]
    structure = bn.Structure(dict.fromkeys([*parents, "fall"], ("no", "yes")), {"fall": parents})
    cases = pd.DataFrame({name: ["no", "yes"] for name in structure.states})
    with pytest.raises(InputError, match="'fall' would have 2,199,023,255,552 cells"):
        bn.fit(structure, cases)
    assert bn.fit(structure, cases, outcome="fall=yes").outcome.parents == tuple(parents)
