"""What the name of a table or a column suggests."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from fallrisk.tables import Settings, normalize_text, read_settings

WHOLE_NAME = 100


class System(Settings):
    names: tuple[str, ...]
    shape: str
    telling: bool = False


class Words(Settings):
    names: dict[str, tuple[str, ...]]
    statuses: tuple[str, ...]
    injuries: dict[str, tuple[str, ...]]
    systems: dict[str, System]


@cache
def words() -> Words:
    return read_settings(Path(__file__).parent / "data" / "words.yaml", Words)


@cache
def says(name: str, meaning: str) -> int:
    """How strongly a name has one of the meanings in the list of words. 0 is not at all."""
    return strength(name, words().names[meaning])


def strength(name: str, choices: Iterable[str]) -> int:
    parts = re.findall(r"[^\W\d_]+|\d+", normalize_text(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))
    joined = "".join(parts)
    runs = {"".join(parts[n : n + length]) for n in range(len(parts)) for length in (1, 2)}
    found = [
        WHOLE_NAME if word.lstrip("=") == joined else len(word)
        for word in (choice.replace(" ", "") for choice in choices)
        if word.lstrip("=") in runs or (word in joined and (len(word) >= 5 or not word.isascii()))
    ]
    return max(found, default=0)
