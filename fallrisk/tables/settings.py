"""YAML settings files to checked objects, with mistakes reported by line."""

import re
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, TypeVar

import pydantic
import yaml
from pydantic_core import ErrorDetails

from fallrisk.errors import InputError
from fallrisk.tables.files import read_text

MOST_MEGABYTES = 2
MOST_DEPTH = 20
MOST_VALUES = 200_000

Location = tuple[str | int, ...]
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class Settings(pydantic.BaseModel):
    """A part of a settings file. A misspelt key is an error, never ignored."""

    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


Schema = TypeVar("Schema", bound=Settings)


def _duration(written: object) -> object:
    if not isinstance(written, str):
        return written
    match = re.fullmatch(r"(\d{1,5}(?:\.\d+)?) ?(m|h|d)", written.strip().lower())
    if not match:
        raise ValueError("write a length of time like 30m, 24h or 7d")
    return timedelta(minutes=float(match[1]) * {"m": 1, "h": 60, "d": 1440}[match[2]])


Duration = Annotated[
    timedelta,
    pydantic.BeforeValidator(_duration),
    pydantic.PlainSerializer(lambda span: f"{span / timedelta(hours=1):.10g}h"),
]


def read_settings(path: Path, schema: type[Schema]) -> Schema:
    """Read a YAML file. Every value arrives as text, so `no`, `07:00` and `0150` stay as typed.

    Validators find the file's folder in their context, under `folder`.
    """
    lines: dict[Location, int] = {}
    content = _parse(path, lines)
    try:
        return schema.model_validate(content, context={"folder": path.parent})
    except pydantic.ValidationError as error:
        mistakes = []
        for mistake in error.errors():
            found: Location = ()
            for step in mistake["loc"]:
                found = (*found, step) if (*found, step) in lines else found
            missing = mistake["loc"][-1:] if mistake["type"] == "missing" else ()
            key = ".".join(map(str, (*found, *missing)))
            message = plain_message(mistake)
            mistakes.append(f"{path}, line {lines[found]}: {key}{': ' * bool(key)}{message}")
        raise InputError("\n".join(dict.fromkeys(mistakes))) from None


def overlaid(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Settings with some changed, at any depth."""
    merged = dict(base)
    for key, value in changes.items():
        both_nest = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = overlaid(base[key], value) if both_nest else value
    return merged


def plain_message(mistake: ErrorDetails) -> str:
    return _PLAINER.get(mistake["type"], mistake["msg"].removeprefix("Value error, "))


_PLAINER = {
    "extra_forbidden": "there is no such setting. Check its spelling and indentation.",
    "missing": "this setting is needed. Add it.",
    "model_type": "expected settings here, as `name: value` lines.",
}


def _parse(path: Path, lines: dict[Location, int]) -> object:
    def plain(node: yaml.Node, location: Location) -> object:
        lines.setdefault(location, node.start_mark.line + 1)
        if len(lines) > MOST_VALUES or len(location) > MOST_DEPTH:
            raise InputError(too_much)
        if isinstance(node, yaml.SequenceNode):
            return [plain(item, (*location, n)) for n, item in enumerate(node.value)]
        if isinstance(node, yaml.ScalarNode):
            if location and not node.value and not node.style:
                raise InputError(
                    f"{path}, line {lines[location]}: {location[-1]!r} has no value. "
                    "Give it one, or remove it."
                )
            return node.value
        mapping = {}
        for key, value in node.value:
            name, line = str(key.value), key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(f"{path}, line {line}: a setting's name must be plain text.")
            if name in mapping:
                first = lines[(*location, name)]
                raise InputError(f"{path}, lines {first} and {line}: {name!r} is set twice.")
            lines[(*location, name)] = line
            mapping[name] = plain(value, (*location, name))
        return mapping

    too_much = f"{path}: settings may nest {MOST_DEPTH} deep and hold {MOST_VALUES:,} values."
    text = read_text(path, most_megabytes=MOST_MEGABYTES)
    try:
        depth = 0
        for event in yaml.parse(text, _LOADER):  # composing recurses, so look first
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MOST_DEPTH:
                raise InputError(too_much)
        root = yaml.compose(text, _LOADER)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{path}, line {mark.line + 1}" if mark else path
        problem = getattr(error, "problem", "a control character")
        raise InputError(f"{where}: not YAML ({problem}). Check indents and quotes.") from None
    if root is None:
        raise InputError(f"{path}: the file is empty.")
    return plain(root, ())
