"""Netica's DNET-1 format."""

from collections.abc import Iterator

import numpy as np

from fallrisk.arrays import Floats
from fallrisk.bn.exchange.draft import Draft, certain_table, no_table, unsupported
from fallrisk.bn.exchange.names import NameRule
from fallrisk.bn.exchange.numerals import flat, level_names, nested, read_levels, read_numbers
from fallrisk.bn.exchange.statements import LineError, Statement, fields, parse, words
from fallrisk.bn.network import MOST_STATES, Network

NAMES = NameRule(r"[A-Za-z]\w*", longest=30)

Fields = dict[str, Statement]


def read(text: str) -> Network:
    draft = Draft()
    nodes = list(_nature_nodes(text))
    for name, node, line in nodes:
        draft.declare(name, _states(name, node, line), line)
    for name, node, line in nodes:
        parents = words(node.get("parents"))
        shape = draft.shape(name, parents, node["parents"].line if parents else line)
        table = _table(name, node, draft.states[name], shape, line)
        levels = () if _continuous(node) else read_levels(node.get("levels"), name)
        draft.add(name, parents, table, _experience(name, node, shape[:-1]), levels or None)
    return draft.network()


def _nature_nodes(text: str) -> Iterator[tuple[str, Fields, int]]:
    for position, net in enumerate(parse(text)):
        if position or not net.text.startswith("bnet") or net.body is None:
            raise net.unexpected("one `bnet` block and nothing else")
        for block in net.body:
            match block.text.replace("(", " (").split(maxsplit=2):
                case ["node", name] if block.body is not None:
                    node = fields(block)
                    kind = node["kind"].text if "kind" in node else "NATURE"
                    if set(words(node.get("delays"))) - {"0"}:
                        raise unsupported(name, "time-delayed", block.line)
                    if kind == "NATURE":
                        yield name, node, block.line
                    elif kind != "CONSTANT":  # titles, notes and the constants of equations
                        raise unsupported(name, kind, block.line)
                case ["define", *_]:
                    raise LineError(block.line, "`define` is not read. Save it again in Netica.")
                case ["node", *_]:
                    raise block.unexpected("`node Name { ... };`")
                case _ if any(e.text.startswith(("probs", "functable")) for e in block.body or ()):
                    raise block.unexpected("`node Name` before a table")


def _continuous(node: Fields) -> bool:
    return words(node.get("discrete")) == ["FALSE"]


def _states(name: str, node: Fields, line: int) -> list[str]:
    """The states' names, or else their titles, their levels or their positions."""
    by_level = level_names(read_levels(node.get("levels"), name), bands=_continuous(node))
    if _continuous(node) and not by_level:
        raise unsupported(name, "continuous", line)
    size = read_numbers(node["numstates"], (), name) if "numstates" in node else len(by_level)
    titles = words(node.get("statetitles"))
    every_title = titles if all(titles) and len(titles) >= size else []
    by_position = [f"state{n}" for n in range(int(size) if 0 < size <= MOST_STATES else 0)]
    return words(node.get("states")) or every_title or by_level or by_position


def _table(
    name: str, node: Fields, states: tuple[str, ...], shape: tuple[int, ...], line: int
) -> Floats:
    deterministic = words(node.get("chance")) == ["DETERMIN"] or "probs" not in node
    if deterministic and "functable" in node:
        indexed = {f"#{position}": state for position, state in enumerate(states)}
        results = [indexed.get(result, result) for result in words(node["functable"])]
        return certain_table(name, states, results, shape, node["functable"].line)
    if "probs" not in node:
        raise no_table(name, line)
    return read_numbers(node["probs"], shape, name)


def _experience(name: str, node: Fields, shape: tuple[int, ...]) -> Floats | None:
    if "numcases" not in node:
        return None
    cases = node["numcases"]
    # One bare number stands for every row.
    return np.full(shape, read_numbers(cases, shape if "(" in cases.text else (), name))


def write(network: Network) -> Iterator[str]:
    yield "// ~->[DNET-1]->~\n\nbnet fallrisk {"
    for node in network.parents_first():
        yield f"\nnode {node.name} {{\n  kind = NATURE;\n  discrete = TRUE;\n  chance = CHANCE;"
        yield f"  states = ({', '.join(node.states)});"
        if node.levels is not None:
            yield f"  levels = ({flat(np.array(node.levels), ', ').replace('inf', 'INFINITY')});"
        yield f"  parents = ({', '.join(node.parents)});"
        yield f"  probs = {nested(node.table, ', ')};"
        if node.experience is not None:
            yield f"  numcases = {nested(node.experience, ', ')};"
        yield "  };"
    yield "};"
