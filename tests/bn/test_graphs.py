"""Networks, models and the concept graph as networkx graphs."""

import subprocess
import sys

import networkx as nx
import pytest

import fallrisk
from fallrisk import bn
from tests.bn.networks import random_network, with_logistic


def parents_in(graph):
    return {name: tuple(graph.predecessors(name)) for name in graph}


def test_a_network_keeps_its_order_arcs_and_states():
    network = random_network(0)
    graph = network.to_networkx()
    assert list(graph.nodes(data="states")) == list(network.states.items())
    assert parents_in(graph) == network.parents


def test_nodes_leave_their_order_only_to_follow_their_parents():
    network = bn.Network.uniform(dict.fromkeys("dcba", "xy"), {"d": ["b"]})
    assert [node.name for node in network.parents_first()] == list("cbda")


def test_a_model_has_its_outcome_groups_and_odds_ratios():
    fitted = with_logistic(random_network(1), 1)
    model = bn.Model(fitted.network, fitted.outcome, groups={"n0": "first", "gone": "other"})
    graph, outcome = model.to_networkx(), model.outcome
    assert parents_in(graph) == model.parents
    assert graph.nodes[outcome.name] == {"states": outcome.states, "event": outcome.event}
    assert nx.get_node_attributes(graph, "group") == {"n0": "first"}
    ratios = [r for *_, some in graph.in_edges(outcome.name, data="odds_ratios") for r in some]
    assert ratios == pytest.approx(bn.odds_ratios(model)["odds_ratio"].tolist())


def test_the_guideline_graph_needs_no_site():
    concepts = fallrisk.guideline_graph()
    graph, gait = concepts.to_networkx(), concepts.concepts["gait"]
    assert nx.ancestors(graph, "fall") == concepts.concepts.keys() - {"fall"}
    assert graph.nodes["gait"] == {"label": gait.label, "group": gait.group, "states": gait.states}
    assert graph.edges["gait", "fall"]["odds_ratios"] == gait.prior.odds_ratios
    for arc in concepts.arcs:
        edge = graph.edges[arc.parent, arc.child]
        assert edge["reason"] == arc.reason
        assert arc.child == "fall" or edge["odds_ratio"] == arc.odds_ratio


def test_loading_and_predicting_do_not_import_networkx(tmp_path):
    bn.save(with_logistic(random_network(1), 1), path := tmp_path / "small.model")
    code = (
        "import sys, fallrisk; fallrisk.guideline_graph();"
        "fallrisk.bn.Predictor(fallrisk.bn.load(sys.argv[1])).risk({});"
        "assert 'networkx' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, path], check=True)


def test_scoring_a_site_does_not_import_networkx(hospitals, model_a, tmp_path):
    bn.save(model_a, path := tmp_path / "a.model")
    morning = hospitals[0].table["time"].max().date().isoformat()
    code = (
        "import sys, fallrisk; assert len(fallrisk.score(*sys.argv[1:]));"
        "assert 'networkx' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, hospitals[0].site.path, path, morning], check=True)
