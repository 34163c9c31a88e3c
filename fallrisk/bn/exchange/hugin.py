"""Hugin's NET language."""

import re
from collections.abc import Iterator

import numpy as np

from fallrisk.arrays import Floats
from fallrisk.bn.exchange.draft import Draft, no_table, unsupported
from fallrisk.bn.exchange.names import NameRule
from fallrisk.bn.exchange.numerals import level_names, nested, read_levels, read_numbers
from fallrisk.bn.exchange.statements import C_COMMENT, LineError, Statement, fields, parse, words
from fallrisk.bn.network import Network

_KEYWORD = (
    "net|class|instance|temporal|discrete|continuous|decision|utility|function|potential|data"
    "|experience"
)
# pgmpy takes any name that ends in `node` for the keyword, and does not respect quotation marks.
NODE_NAMES = NameRule(rf"(?!(?:{_KEYWORD}|.*node)$)[A-Za-z_]\w*")
STATE_NAMES = NameRule(r'(?!.*(?://|/\*|data=))(?:(?![(),"\\])[!-~])+')

_POTENTIAL = re.compile(r"potential\s*+\(\s*+([^\s|()]++)\s*+(?:\|([^|()]*+))?\)")


def read(text: str) -> Network:
    draft = Draft()
    levels = {}
    potentials = []
    for block in parse(text, rf"%[^\n]*|{C_COMMENT}"):
        match block.text.split(maxsplit=3):
            case _ if block.body is None:
                raise block.unexpected("a block in braces")
            case ["net"]:
                pass
            case _ if block.text.startswith("potential"):
                potentials.append(block)
            case ["node", name] | ["discrete", "node", name]:
                states, levels[name] = _states(name, fields(block))
                draft.declare(name, states, block.line)
            case ["class", *_]:
                raise LineError(block.line, "classes are not read. Save it as a plain network.")
            case [*_, "continuous" | "decision" | "utility" | "function" as kind, name]:
                raise unsupported(name, kind, block.line)
            case ["continuous" as kind, "node", name]:
                raise unsupported(name, kind, block.line)
            case _:
                raise block.unexpected("a `net`, `node` or `potential` block")
    for block in potentials:
        family = _POTENTIAL.fullmatch(block.text)
        if not family:
            raise block.unexpected("`potential ( node | parent parent )`")
        name, parents = family[1], (family[2] or "").split()
        shape = draft.shape(name, parents, block.line)
        draft.add(name, parents, *_potential(name, shape, block), levels[name])
    return draft.network()


def _states(name: str, node: dict[str, Statement]) -> tuple[list[str], tuple[float, ...] | None]:
    """A node's states, and their values where it is numbered."""
    states, subtype = words(node.get("states")), words(node.get("subtype"))
    values = read_levels(node.get("state_values"), name)
    if not any(states) and values:
        states = level_names(values, bands=subtype == ["interval"])
    return states, values if values and subtype == ["number"] else None


def _potential(name: str, shape: tuple[int, ...], block: Statement) -> tuple[Floats, Floats | None]:
    """A node's table and experience."""
    if any(entry.text.startswith("model_data") for entry in block.body or ()):
        # Any numbers beside an expression may be older than it.
        raise LineError(
            block.line, f"node {name!r} is given by an expression. Make it a manual table."
        )
    potential = fields(block)
    if "data" not in potential:
        raise no_table(name, block.line)
    table = read_numbers(potential["data"], shape, name)
    # Hugin lets counts stand for probabilities. Fractions that miss 1 are still a mistake.
    if ((table == np.floor(table)) & (table >= 0) & (table < 2**53)).all():
        table /= np.maximum(table.sum(axis=-1, keepdims=True), 1)
    experience = potential.get("experience")
    return table, read_numbers(experience, shape[:-1], name) if experience else None


def write(network: Network) -> Iterator[str]:
    yield "net\n{\n}"
    for node in network.values():
        states = " ".join(f'"{state}"' for state in node.states)
        yield f"node {node.name}\n{{\n  states = ({states});\n}}"
    for node in network.values():
        given = f" | {' '.join(node.parents)}" if node.parents else ""
        yield f"potential ({node.name}{given})\n{{"
        yield f"  data = {nested(node.table, ' ')};"
        if node.experience is not None:
            yield f"  experience = {nested(node.experience, ' ')};"
        yield "}"
