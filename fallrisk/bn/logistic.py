"""A binary leaf whose log odds are a sum of one weight for each parent's state."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fallrisk.arrays import Floats, Ints
from fallrisk.bn.engine import BLANK, Batch, JunctionTree, Potentials, junction_tree
from fallrisk.bn.network import Network, Node, table_shape
from fallrisk.errors import InputError

MOST_WEIGHTS = 2_000


@dataclass(frozen=True, eq=False)
class Logistic:
    name: str
    states: tuple[str, ...]
    event: str
    parents: tuple[str, ...]
    # The intercept, then each parent's weights in turn, one for each of its states.
    coefficients: Floats
    # Theirs after learning. A belief that was never put to data has none.
    covariance: Floats | None = None
    # In the coefficients' order: the cases seen in each state, and those of them with the event.
    seen: Floats | None = None
    events: Floats | None = None
    # And the patients with the event, counted only as far as to tell that they are not few.
    patients: Floats | None = None
    # What its own cases said, apart from its prior: a normal likelihood's precision, and that
    # times its mean.
    information: Floats | None = None
    pull: Floats | None = None
    converged: bool = True

    @property
    def cases(self) -> float:
        return 0.0 if self.seen is None else float(self.seen[0])

    def spans(self, network: Network) -> dict[str, slice]:
        """Where each parent's weights are among the coefficients."""
        return spans(network, self.parents)

    def check_against(self, network: Network) -> None:
        parents_exist = len(set(self.parents) & set(network)) == len(self.parents)
        if not parents_exist or self.name in network:
            raise InputError(f"The outcome {self.name!r} must be a leaf below the network's nodes.")
        if len(set(self.states)) != 2 or len(self.states) != 2 or self.event not in self.states:
            raise InputError(f"The outcome {self.name!r} needs two states, one of them its event.")
        size = 1 + sum(len(network[parent].states) for parent in self.parents)
        vectors = self.coefficients, self.seen, self.events, self.patients, self.pull
        for values, axes in (self.covariance, 2), (self.information, 2), *((v, 1) for v in vectors):
            if values is None:
                continue
            if values.shape != (size,) * axes or (abs(values) > 1e18).any():
                raise InputError(f"The outcome {self.name!r} needs {size} finite coefficients.")
        if self.covariance is not None and np.linalg.eigvalsh(self.covariance)[0] <= 0:
            raise InputError(f"The covariance of {self.name!r} is not positive definite.")


def spans(network: Network, parents: Sequence[str]) -> dict[str, slice]:
    ends = np.cumsum([1, *(len(network[parent].states) for parent in parents)]).tolist()
    return {parent: slice(*ends[n : n + 2]) for n, parent in enumerate(parents)}


class Tilt:
    """Turns the network of cases without the event into that of cases with it, unnormalised.

    The odds of the event, given any evidence, are then the ratio of the evidence's probabilities
    under the two.
    """

    def __init__(self, network: Network, parents: Sequence[str]) -> None:
        self.tree: JunctionTree = junction_tree(network)
        first_state = dict(zip(network, self.tree.state_starts, strict=False))
        # For each weight, its state among all the nodes' states.
        self.states: Ints = np.array(
            [first_state[p] + s for p in parents for s in range(len(network[p].states))], dtype=int
        )

    def __call__(self, log_tables: Floats, coefficients: Floats) -> Floats:
        by_state = np.zeros(self.tree.state_starts[-1])
        by_state[self.states] = coefficients[1:]
        by_state[: self.tree.state_starts[1]] += coefficients[0]  # any one node can carry it
        tilted: Floats = log_tables + by_state[self.tree.state_of]
        return tilted


def with_outcome_as_parent(network: Network, log_tables: Floats, outcome: Logistic) -> Network:
    """The same joint distribution as ordinary tables, with the outcome a parent of every node.

    With and without the event, the other nodes factorise over the same triangulated graph. The
    result serves inference only: its arcs do not read as causes.
    """
    names, original = list(network), junction_tree(network)
    scopes = [(*sorted(others), variable) for variable, others in original.elimination.items()]
    parents = {names[s[-1]]: (outcome.name, *(names[v] for v in s[:-1])) for s in scopes}
    states = network.states | {outcome.name: outcome.states}
    for name, above in parents.items():
        table_shape(name, above, states)

    # A table of ones over each new family changes nothing, and its expected counts are its joint.
    tree = JunctionTree(names, original.sizes, [*original.scopes, *scopes])
    nothing_known = Batch(tree, np.full((len(names), 1), BLANK))
    with_event = Tilt(network, outcome.parents)(log_tables, outcome.coefficients)
    joints, log_totals = [], []
    for state in outcome.states:
        ours = with_event if state == outcome.event else log_tables
        potentials = Potentials(tree, np.pad(ours, (0, tree.table_starts[-1] - len(ours))))
        counts, log_total = nothing_known.expected_counts(potentials, lambda *_: np.ones(1))
        joints.append(tree.tables(counts)[len(names) :])
        log_totals.append(log_total[0])

    nodes = {}
    for name, *by_outcome in zip(parents, *joints, strict=True):
        joint = np.stack(by_outcome)
        joint[joint.sum(axis=-1) == 0] = 1  # a row that cannot occur may say anything
        table = joint / joint.sum(axis=-1, keepdims=True)
        was = network[name]
        nodes[name] = Node(
            name, was.states, parents[name], table, levels=was.levels, input=was.input
        )
    root = Node(outcome.name, outcome.states, (), np.exp(log_totals - np.logaddexp(*log_totals)))
    return Network([root, *(nodes[name] for name in names)])
