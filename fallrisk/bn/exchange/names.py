"""Readable stand-ins for the names that a format cannot hold."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import NamedTuple

from fallrisk.bn.network import Network

MOST_NAME_CHARACTERS = 1_000


class Renaming(NamedTuple):
    """A changed name. `node` and `state` are the originals; without a state, the node changed."""

    node: str
    state: str | None
    new_name: str


@dataclass(frozen=True)
class NameRule:
    """What a format accepts. Upper-case words, joined by `_`, must always match the pattern."""

    pattern: str
    longest: int = MOST_NAME_CHARACTERS
    identity: Callable[[str], str] = str  # names that it makes equal count as one

    def allows(self, name: str) -> bool:
        fits = len(name) <= self.longest and name.isprintable()
        return fits and re.fullmatch(self.pattern, name, re.ASCII) is not None


_INTERVAL = re.compile(r"([(\[])([^,;]+)[,;]([^,;]+)([)\]])")
_BOUNDS = {"(": ">", "[": ">=", ")": "<", "]": "<="}
_SIGNS = {
    ">=|≥": "ge",
    "<=|≤": "le",
    "!=|≠": "ne",
    ">": "gt",
    "<": "lt",
    "=": "eq",
    r"\+": "plus",
    "%": "pct",
    r"(?<=\d) ?[-~\u2013] ?(?=\d)": "to",
    r"(?<!\w)[-\u2212](?=[\d.]|inf)|-$": "minus",
}


def renamed(network: Network, nodes: NameRule, states: NameRule) -> tuple[Network, list[Renaming]]:
    """The network under names that the rules allow, and what changed."""
    names = _stand_ins(network, nodes, "n")
    changes, result = [], []
    for node in network.values():
        own = _stand_ins(node.states, states, "s")
        if names[node.name] != node.name:
            changes.append(Renaming(node.name, None, names[node.name]))
        changes += [Renaming(node.name, old, new) for old, new in own.items() if new != old]
        name, parents = names[node.name], tuple(names[parent] for parent in node.parents)
        result.append(replace(node, name=name, states=tuple(own.values()), parents=parents))
    return Network(result), changes


def _stand_ins(originals: Iterable[str], rule: NameRule, prefix: str) -> dict[str, str]:
    """A distinct name for each. Those allowed choose first, so none loses its name to another."""
    names = dict.fromkeys(originals, "")
    taken = set()
    for name in filter(rule.allows, names):
        if rule.identity(name) not in taken:
            names[name] = name
            taken.add(rule.identity(name))
    for name in [name for name, kept in names.items() if not kept]:
        stem = _spelled_out(name, rule, prefix)
        for ending in chain([""], (f"_{n}" for n in count(2))):
            candidate = _shortened(stem, rule.longest - len(ending)) + ending
            if not rule.allows(candidate):  # keywords are lower-case
                candidate = candidate.upper()
            if rule.identity(candidate) not in taken:
                break
        names[name] = candidate
        taken.add(rule.identity(candidate))
    return names


def _spelled_out(name: str, rule: NameRule, prefix: str) -> str:
    """Words joined by `_`, with a letter first: `(65, 80]` gives `gt_65_le_80`."""
    name = unicodedata.normalize("NFKC", name).strip()
    if interval := _INTERVAL.fullmatch(name):
        opening, low, high, closing = interval.groups()
        name = f"{_BOUNDS[opening]}{low} {_BOUNDS[closing]}{high}"
    for sign, word in _SIGNS.items():
        name = re.sub(sign, f" {word} ", name)
    stem = "_".join(re.findall(r"[^\W_]+", name))
    stem = "".join(c if c.isascii() or rule.allows(c) else _romanised(c) for c in stem)
    return stem if stem[:1].isalpha() else prefix + stem


def _romanised(letter: str) -> str:
    """The last word of a letter's Unicode name: `é` is e, `β` beta and `상` sang."""
    name = unicodedata.name(letter, f"{ord(letter):X}").partition(" WITH ")[0]
    word = re.split("[ -]", name)[-1]
    return word.capitalize() if letter.isupper() else word.lower()


def _shortened(name: str, longest: int) -> str:
    """Long names tend to differ at their ends, so the middle goes."""
    tail = longest // 3
    return name if len(name) <= longest else f"{name[: longest - tail - 1]}_{name[-tail:]}"
