"""GeNIe's XDSL format, and XML as a tree that remembers its lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

import numpy as np

from fallrisk.arrays import Floats
from fallrisk.bn.exchange.draft import Draft, certain_table, no_table, unsupported
from fallrisk.bn.exchange.names import NameRule
from fallrisk.bn.exchange.numerals import flat, read_numbers
from fallrisk.bn.exchange.statements import MOST_DEPTH, LineError, Statement
from fallrisk.bn.network import ROUNDING_ALLOWED, Network

# Everything beyond ASCII counts as a letter. No such name needs escaping in XML.
NAMES = NameRule(r"(?:[A-Za-z]|[^\0-\x7f])(?:\w|[^\0-\x7f])*")
# GeNIe varies a table's last parent fastest. aGrUM, up to this version at least, varies the first.
LAST_AGRUM_CHECKED = (3, 3, 1)
MOST_ELEMENTS = 2**20


@dataclass(slots=True)
class Element:
    tag: str
    attributes: dict[str, str]
    line: int
    children: list["Element"] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    def all(self, tag: str) -> list["Element"]:
        return [child for child in self.children if child.tag == tag]

    def content(self, tag: str) -> Statement:
        """The text of the one child with this tag, which is empty if there is none."""
        found = self.all(tag)
        if len(found) > 1:
            raise LineError(found[1].line, f"<{tag}> is given twice. Keep one.")
        if not found:
            return Statement("", self.line)
        return Statement("".join(found[0].pieces), found[0].line)


def read(data: bytes) -> Network:
    root = parse_xml(data)
    if root.tag != "smile":
        raise LineError(root.line, "an XDSL file starts with <smile>. Check the extension.")
    for dynamic in root.all("dynamic"):
        raise LineError(dynamic.line, "a dynamic network is not read. Unroll it in GeNIe.")
    nodes = [(n.attributes.get("id", ""), n) for group in root.all("nodes") for n in group.children]
    draft = Draft()
    for name, node in nodes:
        if node.tag not in ("cpt", "deterministic", "noisymax"):
            raise unsupported(name, node.tag, node.line)
        draft.declare(name, [s.attributes.get("id", "") for s in node.all("state")], node.line)
    agrum = _agrum_version(root)
    for name, node in nodes:
        listed = node.content("parents")
        parents = listed.text.split()
        if agrum and agrum > LAST_AGRUM_CHECKED and len(parents) > 1:
            raise LineError(
                listed.line,
                f"the order of the table of {name!r} is in doubt, since aGrUM's has differed from "
                "GeNIe's and this version is unknown. Save the network as BIF.",
            )
        if agrum:
            parents.reverse()
        shape = draft.shape(name, parents, listed.line)
        draft.add(name, parents, _table(name, node, draft.states[name], shape))
    return draft.network()


def _agrum_version(root: Element) -> tuple[int, ...] | None:
    """The version of aGrUM or pyAgrum, if that wrote the file."""
    for extensions in root.all("extensions"):
        for genie in extensions.all("genie"):
            if (app := genie.attributes.get("app", "")).startswith("aGrUM"):
                return tuple(map(int, re.findall(r"\d{1,9}", app))) or None
    return None


def _table(name: str, node: Element, states: tuple[str, ...], shape: tuple[int, ...]) -> Floats:
    if node.tag == "noisymax":
        return _noisy_max(name, node, shape)
    if node.tag == "deterministic":
        results = node.content("resultingstates")
        return certain_table(name, states, results.text.split(), shape, results.line)
    if not node.all("probabilities"):
        raise no_table(name, node.line)
    return read_numbers(node.content("probabilities"), shape, name)


def _noisy_max(name: str, node: Element, shape: tuple[int, ...]) -> Floats:
    """Each parent, and a leak, draws a state by itself; the node takes the one listed first.

    `parameters` has those draws' distributions: a row for each state of each parent, in the order
    of `strengths`, and then the leak's. A parent's weakest state always draws the last state.
    """
    *sizes, own = shape
    strengths = read_numbers(node.content("strengths"), (sum(sizes),), name)
    draws = read_numbers(node.content("parameters"), (sum(sizes) + 1, own), name)
    malformed = LineError(
        node.line,
        f"noisy-MAX node {name!r} has impossible strengths or parameters. Make it a general "
        "chance node in GeNIe.",
    )
    if not ((draws >= 0) & (draws <= 1)).all():
        raise malformed
    totals = draws.sum(axis=1, keepdims=True)
    if np.abs(totals - 1).max() > ROUNDING_ALLOWED:
        raise malformed
    this_or_later = np.cumsum((draws / totals)[:, ::-1], axis=1)[:, ::-1]
    joint: Floats = this_or_later[-1]
    for end, size in zip(np.cumsum(sizes), sizes, strict=True):
        order = strengths[end - size : end]
        if sorted(order) != list(range(size)) or draws[end - 1, :-1].any():
            raise malformed
        joint = joint[..., np.newaxis, :] * this_or_later[end - size : end][np.argsort(order)]
    joint[..., :-1] -= joint[..., 1:]
    return joint


def write(network: Network) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield '<smile version="1.0" id="fallrisk" numsamples="10000">\n  <nodes>'
    for node in network.parents_first():
        yield f'    <cpt id="{node.name}">'
        yield from (f'      <state id="{state}" />' for state in node.states)
        if node.parents:
            yield f"      <parents>{' '.join(node.parents)}</parents>"
        yield f"      <probabilities>{flat(node.table, ' ')}</probabilities>\n    </cpt>"
    yield "  </nodes>\n  <extensions>"
    yield '    <genie version="1.0" app="fallrisk" name="fallrisk" />\n  </extensions>\n</smile>'


def parse_xml(data: bytes) -> Element:
    """The root, in the declared encoding. Without a DTD no entity expands or names a file."""
    parser = expat.ParserCreate()
    path = [Element("", {}, 1)]
    elements = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal elements
        elements += 1
        if len(path) > MOST_DEPTH or elements > MOST_ELEMENTS:
            raise LineError(
                parser.CurrentLineNumber,
                f"a file may nest {MOST_DEPTH} deep and have {MOST_ELEMENTS:,} elements.",
            )
        element = Element(tag, attributes, parser.CurrentLineNumber)
        path[-1].children.append(element)
        path.append(element)

    def refuse_dtd(*_: object) -> None:
        raise LineError(parser.CurrentLineNumber, "a DTD is not allowed. Remove the DOCTYPE.")

    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: path.pop()
    parser.CharacterDataHandler = lambda text: path[-1].pieces.append(text)
    parser.StartDoctypeDeclHandler = refuse_dtd
    try:
        parser.Parse(data, True)
    except LineError:
        raise
    except (expat.ExpatError, LookupError, ValueError) as error:
        problem = expat.ErrorString(error.code) if isinstance(error, expat.ExpatError) else error
        raise LineError(
            parser.CurrentLineNumber, f"not XML ({problem}). Export it again, as UTF-8."
        ) from None
    return path[0].children[0]
