"""Settings with their comments, as YAML that a person would have written."""

import json
import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from fallrisk.settings import UNANSWERED

_WIDTH = 100


class Guess(NamedTuple):
    value: "Value"
    why: str


class Ask(NamedTuple):
    """A setting that stops the site from loading until its question is answered."""

    question: str


class Block(NamedTuple):
    """Settings set apart by an empty line, with a comment above and one below."""

    value: "Value"
    above: str = ""
    below: str = ""


Value = str | list[str] | Guess | Ask | Block | dict[str, "Value"]


def lines(settings: dict[str, Value], indent: str = "") -> Iterator[str]:
    for position, (name, value) in enumerate(settings.items()):
        if isinstance(value, Block) and (position or not indent):
            yield ""
        yield from _setting(f"{indent}{scalar(name)}:", value, indent)


def _setting(key: str, value: Value, indent: str, remark: str = "") -> Iterator[str]:
    if isinstance(value, Block):
        yield from comment(value.above, indent)
        yield from _setting(key, value.value, indent)
        yield from comment(value.below, indent + "  ")
    elif isinstance(value, Guess):
        yield from _setting(key, value.value, indent, f"  # {_printable(value.why)}")
    elif isinstance(value, Ask):
        yield from comment(value.question, indent)
        yield f"{key} {UNANSWERED}"
    elif isinstance(value, dict):
        yield key + remark
        yield from lines(value, indent + "  ")
    elif isinstance(value, str):
        yield f"{key} {scalar(value)}{remark}"
    elif len(line := f"{key} [{', '.join(map(scalar, value))}]{remark}") <= _WIDTH:
        yield line
    else:
        yield key + remark
        yield from (f"{indent}  - {scalar(item)}" for item in value)


def comment(text: str, indent: str = "") -> list[str]:
    room = _WIDTH - len(indent) - 2
    wrapped = textwrap.wrap(_printable(text), room, break_long_words=False, break_on_hyphens=False)
    return [f"{indent}# {line}" for line in wrapped]


def scalar(text: str) -> str:
    if re.fullmatch(r"[\w./][\w./*-]*( [\w./-]+)*", text) and text not in (UNANSWERED, "null"):
        return text
    if text.isprintable() and '"' in text:
        return "'" + text.replace("'", "''") + "'"
    escaped = (
        c if c.isprintable() else f"\\U{ord(c):08x}" for c in json.dumps(text, ensure_ascii=False)
    )
    return "".join(escaped)


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text)
