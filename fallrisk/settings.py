"""YAML settings files to checked objects, with mistakes reported by line."""

import re
from collections import defaultdict
from datetime import timedelta
from difflib import get_close_matches
from itertools import islice, takewhile
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args, get_origin

import pydantic
import yaml
from pydantic_core import ErrorDetails

from fallrisk.errors import InputError, listing, suggestion
from fallrisk.tables import read_text

MOST_MEGABYTES = 2
MOST_DEPTH = 20
MOST_VALUES = 200_000
MOST_MISTAKES = 100
# Without quotes, this stands for the answer to a question in the comment above it.
UNANSWERED = "TODO"
DURATION = r"(\d{1,5}(?:\.\d+)?) ?([mhdMHD])"

Location = tuple[str | int, ...]
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class Settings(pydantic.BaseModel):
    """A part of a settings file. A misspelt key is an error, never ignored."""

    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


Schema = TypeVar("Schema", bound=Settings)


def _duration(written: object) -> object:
    if not isinstance(written, str):
        return written
    match = re.fullmatch(DURATION, written.strip().lower())
    if not match:
        raise ValueError("write a length of time like 30m, 24h or 7d")
    return timedelta(minutes=float(match[1]) * {"m": 1, "h": 60, "d": 1440}[match[2]])


Duration = Annotated[
    timedelta,
    pydantic.BeforeValidator(_duration),
    pydantic.PlainSerializer(lambda span: f"{span / timedelta(hours=1):.10g}h"),
]


def read_settings(path: Path, schema: type[Schema]) -> Schema:
    document = Document(path)
    if (settings := document.checked(schema, document.content)) is None or document.has_mistakes:
        raise document.refusal()
    return settings


def overlaid(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Settings with some changed, at any depth."""
    merged = dict(base)
    for key, value in changes.items():
        both_nest = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = overlaid(base[key], value) if both_nest else value
    return merged


class Document:
    """A YAML file, and the mistakes found in it so far.

    Every value arrives as text, so `no`, `07:00` and `0150` stay as typed.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lines: dict[Location, int] = {}
        self._mistakes: dict[str, int] = {}
        self._blank: set[Location] = set()  # reported once, and not again for their type
        text = read_text(path, most_megabytes=MOST_MEGABYTES)
        self._text = text.split("\n")
        self.content = self._plain(self._root(text), ())

    @property
    def has_mistakes(self) -> bool:
        return bool(self._mistakes)

    def refusal(self) -> InputError:
        mistakes = sorted(self._mistakes, key=self._mistakes.__getitem__)
        return InputError("\n".join(mistakes[:MOST_MISTAKES]))

    def blame(self, location: Location, message: str) -> None:
        """Note a mistake, at the line of as much of the location as is written."""
        if (found := self._written(location)) not in self._blank:
            key = ".".join(map(str, location))
            self._note(self._lines[found], f"{key}{': ' * bool(key)}{message}")

    def checked(self, schema: type[Schema], content: object) -> Schema | None:
        """Validators find the file's folder in their context, under `folder`."""
        try:
            return schema.model_validate(content, context={"folder": self.path.parent})
        except pydantic.ValidationError as error:
            self._explain(error.errors(), schema)
            return None

    def _explain(self, errors: list[ErrorDetails], schema: type[Settings]) -> None:
        # A value that may take several forms has an error for each.
        by_place: dict[Location, list[ErrorDetails]] = defaultdict(list)
        for error in errors[: 10 * MOST_MISTAKES]:
            location = error["loc"]
            if error["type"] == "extra_forbidden":
                names = _names_at(schema, location[:-1])
                hint = suggestion(str(location[-1]), names)
                self.blame(self._written(location), f"there is no such setting. {hint}")
            elif error["type"] == "missing":
                by_place[location].append(error)
            else:
                by_place[self._written(location)].append(error)
        outside_stay = [error["loc"] for error in errors if error["type"] == "extra_forbidden"]
        for location, alike in by_place.items():
            beside = [str(stray[-1]) for stray in outside_stay if stray[:-1] == location[:-1]]
            if alike[0]["type"] != "missing" or not get_close_matches(str(location[-1]), beside):
                self.blame(location, _plain_message(alike))

    def _written(self, location: Location) -> Location:
        found: Location = ()
        for step in location:
            found = (*found, step) if (*found, step) in self._lines else found
        return found

    def _note(self, line: int, message: str) -> None:
        self._mistakes[f"{self.path}, line {line}: {message}"] = line

    def _root(self, text: str) -> yaml.Node:
        try:
            depth = 0
            for event in yaml.parse(text, _LOADER):  # composing recurses, so look first
                depth += isinstance(event, yaml.CollectionStartEvent)
                depth -= isinstance(event, yaml.CollectionEndEvent)
                if depth > MOST_DEPTH:
                    raise InputError(f"{self.path}: {_TOO_MUCH}")
            root: yaml.Node | None = yaml.compose(text, _LOADER)
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            where = f"{self.path}, line {mark.line + 1}" if mark else self.path
            problem = getattr(error, "problem", "a control character")
            raise InputError(f"{where}: not YAML ({problem}). Check indents and quotes.") from None
        if root is None:
            raise InputError(f"{self.path}: the file is empty.")
        return root

    def _plain(self, node: yaml.Node, location: Location) -> object:
        self._lines.setdefault(location, node.start_mark.line + 1)
        if len(self._lines) > MOST_VALUES or len(location) > MOST_DEPTH:
            raise InputError(f"{self.path}: {_TOO_MUCH}")
        if isinstance(node, yaml.SequenceNode):
            return [self._plain(item, (*location, n)) for n, item in enumerate(node.value)]
        if isinstance(node, yaml.ScalarNode):
            if location and not node.style and node.value in ("", UNANSWERED):
                self._note_blank(location, node.value)
            return node.value
        mapping = {}
        for key, value in node.value:
            name, line = str(key.value), key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                self._note(line, "a setting's name must be plain text.")
            elif name in mapping:
                first = self._lines[(*location, name)]
                self._mistakes[f"{self.path}, lines {first} and {line}: {name!r} is set twice."] = (
                    line
                )
            else:
                self._lines[(*location, name)] = line
                mapping[name] = self._plain(value, (*location, name))
        return mapping

    def _note_blank(self, location: Location, written: str) -> None:
        line = self._lines[location]
        if written:
            above = (self._text[n].strip() for n in reversed(range(min(line, len(self._text)) - 1)))
            comment = list(islice(takewhile(lambda text: text.startswith("#"), above), 20))
            question = [text.lstrip("# ") for text in reversed(comment)]
            self.blame(location, " ".join([f"replace {UNANSWERED}.", *question]))
        else:
            self._note(line, f"{location[-1]!r} has no value. Give it one, or remove it.")
        self._blank.add(location)


_TOO_MUCH = f"settings may nest {MOST_DEPTH} deep and hold {MOST_VALUES:,} values."
_PLAINER = {
    "missing": "this setting is needed. Add it.",
    "model_type": "expected settings here, as `name: value` lines.",
    "dict_type": "expected settings here, as `name: value` lines.",
    "tuple_type": "expected a list here, like [a, b].",
    "string_type": "expected one value here.",
    "bool_parsing": "write yes or no.",
}


def _plain_message(errors: list[ErrorDetails]) -> str:
    """One message for a value, from the errors of each form that it may take."""
    literals = [error for error in errors if error["type"] == "literal_error"]
    choices = [word for one in literals for word in re.findall("'(.*?)'", one["ctx"]["expected"])]
    others = [error for error in errors if error not in literals]
    written = errors[0]["input"]
    if choices and isinstance(written, str) and (not others or get_close_matches(written, choices)):
        return f"not {written!r}. {suggestion(written, choices)}"
    if not others:
        return f"write one of: {listing(choices)}."
    message = _PLAINER.get(others[0]["type"], others[0]["msg"].removeprefix("Value error, "))
    return f"{message.rstrip('.')}, or one of: {listing(choices)}." if choices else message


def _names_at(kind: Any, location: Location) -> list[str]:
    """The settings that may be written at a location within a type."""
    if get_origin(kind) is None and isinstance(kind, type) and issubclass(kind, Settings):
        fields = {
            field.alias or name: field.annotation for name, field in kind.model_fields.items()
        }
        steps = location[location[:1] == (kind.__name__,) :]  # a union's errors name the member
        return _names_at(fields.get(str(steps[0])), steps[1:]) if steps else list(fields)
    inside = location[1:] if get_origin(kind) in (dict, tuple) else location
    return [name for part in get_args(kind) for name in _names_at(part, inside)]
