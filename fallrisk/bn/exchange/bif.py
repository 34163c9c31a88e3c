"""The Bayesian Interchange Format, as JavaBayes, bnlearn, pgmpy and pyAgrum write it."""

import re
from collections.abc import Container, Iterator, Sequence
from itertools import product

import numpy as np

from fallrisk.arrays import Floats
from fallrisk.bn.exchange.draft import Draft, no_state, no_table, unsupported
from fallrisk.bn.exchange.names import NameRule
from fallrisk.bn.exchange.numerals import flat, read_numbers, rows
from fallrisk.bn.exchange.statements import LineError, Statement, parse, unquoted, words
from fallrisk.bn.network import Network, Node
from fallrisk.errors import listing

# Labelled rows are what every tool reads. Where their labels would make the file too large to
# read back, tables are written as plain lists instead.
MOST_BYTES_IN_ROWS = 400 * 2**20
_LONGEST_NUMBER = 25

_KEYWORD = "network|variable|probability|property|type|discrete|table|default"
_WORD = rf"(?!(?:{_KEYWORD})$)(?:[A-Za-z_]|\d+(?![eE])[A-Za-z_])[\w.?%-]*"
# pgmpy takes `stable1` for the start of a table, and matches nodes in any letter case.
NODE_NAMES = NameRule(rf"(?!.*(?:table|default)[\deE.-]){_WORD}", identity=str.lower)
STATE_NAMES = NameRule(rf"{_WORD}|[+-]?\d+")

_BLOCK = re.compile(r"(network|variable|probability)\b\s*(.*)", re.DOTALL)
_TYPE = re.compile(r"type\s+(\w+)\s*(?:\[\s*(\d{1,9})\s*\])?")
_ENTRY = re.compile(r"(table|default)\b|\((.*)\)", re.DOTALL)


def read(text: str) -> Network:
    draft = Draft()
    tables = []
    for block in parse(text):
        match = _BLOCK.fullmatch(block.text)
        if not match or block.body is None:
            raise block.unexpected("a `network`, `variable` or `probability` block")
        if match[1] == "variable":
            name = unquoted(match[2])
            draft.declare(name, _states(name, block), block.line)
        elif match[1] == "probability":
            tables.append(block._replace(text=match[2]))
    for block in tables:
        name, *parents = _family(block, draft.states)
        draft.add(name, parents, _table(name, parents, block, draft))
    return draft.network()


def _entries(block: Statement) -> list[Statement]:
    return [entry for entry in block.body or () if not entry.text.startswith("property")]


def _names(text: str, known: Container[str] = ()) -> list[str]:
    """Names split by commas or, without any, by spaces. A known name may itself hold spaces."""
    if '"' in text:
        return words(Statement(text, 0))
    if "," in text or text.strip() in known:
        return [name for part in text.split(",") if (name := part.strip())]
    return text.split()


def _states(name: str, block: Statement) -> list[str]:
    wanted = "one `type discrete [ 2 ] { a, b };`"
    entries = _entries(block)
    if len(entries) != 1:
        raise (entries[-1] if entries else block).unexpected(wanted)
    entry = entries[0]
    match = _TYPE.fullmatch(entry.text)
    if match and match[1] != "discrete":
        raise unsupported(name, match[1], entry.line)
    if not match or not match[2] or not entry.body or len(entry.body) > 1:
        raise entry.unexpected(wanted)
    states = _names(entry.body[0].text)
    if len(states) != int(match[2]):
        raise entry.body[0].unexpected(f"{match[2]} states")
    return states


def _family(block: Statement, nodes: Container[str]) -> list[str]:
    """The node, then its parents."""
    child, _, parents = block.text[1:-1].partition("|")
    family = _names(child, nodes) + _names(parents, nodes)
    if not family or block.text[0] + block.text[-1] != "()":
        raise block.unexpected("`( node | parent, parent )`")
    return family


def _table(name: str, parents: Sequence[str], block: Statement, draft: Draft) -> Floats:
    shape = draft.shape(name, parents, block.line)
    positions = [{state: n for n, state in enumerate(draft.states[p])} for p in parents]
    table = np.zeros(shape)
    given = np.zeros(shape[:-1], dtype=bool)
    default = None

    def row_named(labels: str, line: int) -> tuple[int, ...]:
        states = _names(labels, positions[0] if positions else ())
        if len(states) != len(parents):
            raise Statement(labels, line).unexpected(f"a state for each parent of {name!r}")
        for parent, state, known in zip(parents, states, positions, strict=True):
            if state not in known:
                raise no_state(parent, state, draft.states[parent], line)
        return tuple(map(dict.__getitem__, positions, states))

    for entry in _entries(block):
        match = _ENTRY.match(entry.text)
        if not match or entry.body is not None or (match[1] == "default" and default is not None):
            raise entry.unexpected("a row, a `table` or one `default`")
        numbers = Statement(entry.text[match.end() :], entry.line)
        if match[1] == "default":
            default = read_numbers(numbers, shape[-1:], name)
            continue
        row = () if match[1] else row_named(match[2], entry.line)
        if given[row].any():
            raise LineError(entry.line, f"a row of {name!r} is given twice. Keep one.")
        given[row] = True
        if match[1]:  # in a `table`, the node's own state varies slowest
            table[...] = np.moveaxis(read_numbers(numbers, (shape[-1], *shape[:-1]), name), 0, -1)
        else:
            table[row] = read_numbers(numbers, shape[-1:], name)

    if default is not None:
        table[~given] = default
    elif not given.any():
        raise no_table(name, block.line)
    elif not given.all():
        absent = np.unravel_index(given.argmin(), given.shape)
        labels = listing(draft.states[p][n] for p, n in zip(parents, absent, strict=True))
        raise LineError(block.line, f"node {name!r} has no row for ({labels}). Add it.")
    return table


def write(network: Network) -> Iterator[str]:
    yield "network fallrisk {\n}"
    for node in network.values():
        yield f"variable {node.name} {{"
        yield f"  type discrete [ {len(node.states)} ] {{ {', '.join(node.states)} }};\n}}"
    in_rows = sum(_bytes_in_rows(node, network) for node in network.values()) <= MOST_BYTES_IN_ROWS
    for node in network.values():
        given = f" | {', '.join(node.parents)}" if node.parents else ""
        yield f"probability ( {node.name}{given} ) {{"
        if node.parents and in_rows:
            combinations = product(*(network[parent].states for parent in node.parents))
            for states, row in zip(combinations, rows(node.table, ", "), strict=True):
                yield f"  ({', '.join(states)}) {row};"
        else:
            yield f"  table {flat(np.moveaxis(node.table, -1, 0), ', ')};"
        yield "}"


def _bytes_in_rows(node: Node, network: Network) -> int:
    """An upper bound."""
    labels = sum(max(map(len, network[parent].states)) + 2 for parent in node.parents)
    row = labels + (len(node.states) + 1) * _LONGEST_NUMBER
    return node.table.size // len(node.states) * row
