"""Pieces of a file that know their line, and the syntax that BIF, NET and DNE share.

That is `text;` and `text { statements }`, with comments. A table stays one piece of text however
long or nested it is, and no pattern backtracks, so the work is linear in the file.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from fallrisk.errors import InputError

MOST_DEPTH = 20
MOST_STATEMENTS = 2**23

C_COMMENT = r"//[^\n]*|/\*.*?(?:\*/|(?P<unclosed>\Z))"
_OPEN_STRING = r'"(?:[^"\\]++|\\.)*+'
_STATEMENT = re.compile(rf'\s*+((?:[^"{{}};]++|{_OPEN_STRING}")*+)(.?)', re.DOTALL)
_FIELD = re.compile(rf'(\w++)\s*+=\s*+((?:[^"=]++|{_OPEN_STRING}")*+)', re.DOTALL)
_INNER_BLOCK = re.compile(r"[\w\s]*+(?:=\s*+\w*+)?")  # `visual V1 {` or `nodefont = font {`
_WORD = re.compile(rf'{_OPEN_STRING}"|[^\s(),"]+', re.DOTALL)


class LineError(InputError):
    """A mistake on a line of the file being read."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(f"line {line}: {message}")


@contextmanager
def on_line(line: int) -> Iterator[None]:
    """Give this line to a mistake that has none yet."""
    try:
        yield
    except LineError:
        raise
    except InputError as error:
        raise LineError(line, str(error)) from None


@contextmanager
def in_file(path: Path) -> Iterator[None]:
    """Start any mistake's message with the file."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}{',' if isinstance(error, LineError) else ':'} {error}") from None


def excerpt(text: str) -> str:
    """The start of a piece of a file, quoted for a message."""
    return repr(" ".join(text[:40].split()) + "..." * (len(text) > 40))


class Statement(NamedTuple):
    text: str
    line: int
    body: Sequence["Statement"] | None = None  # what stands between its braces, if it has any

    def unexpected(self, wanted: str) -> LineError:
        return LineError(
            self.line,
            f"expected {wanted}, but found {excerpt(self.text)}. Mend it, or export the network "
            "again.",
        )


def parse(text: str, comment: str = C_COMMENT) -> list[Statement]:
    """A file's outermost statements."""
    text = without_comments(text, comment)
    outermost: list[Statement] = []
    bodies = [outermost]
    line, counted = 1, 0
    for number, match in enumerate(_STATEMENT.finditer(text)):
        line += text.count("\n", counted, match.start(1))
        counted = match.start(1)
        content, end = match[1].rstrip(), match[2]
        if end == '"':
            raise LineError(line, "a quotation mark is never closed. Close it.")
        if not end and (content or len(bodies) > 1):
            raise LineError(line, "the file stops part way. Copy or export it again.")
        if end == "{":
            body: list[Statement] = []
            bodies[-1].append(Statement(content, line, body))
            bodies.append(body)
        elif content:
            bodies[-1].append(Statement(content, line))
        if end == "}":
            bodies.pop()
        if not bodies:
            raise LineError(line, "a closing brace has no opening one. Remove it.")
        if len(bodies) > MOST_DEPTH or number > MOST_STATEMENTS:
            raise LineError(
                line, f"a file may nest {MOST_DEPTH} deep and have {MOST_STATEMENTS:,} statements."
            )
    return outermost


def without_comments(text: str, comment: str) -> str:
    """The text with every line where it was, and quoted text untouched."""

    def blanked(match: re.Match[str]) -> str:
        if match["unclosed"] is not None:
            line = text.count("\n", 0, match.start()) + 1
            raise LineError(line, "a comment is never closed. End it with */.")
        return match[0] if match[0][0] == '"' else " " + "\n" * match[0].count("\n")

    return re.sub(rf'{_OPEN_STRING}"?|{comment}', blanked, text, flags=re.DOTALL)


def fields(block: Statement) -> dict[str, Statement]:
    """A block's `name = value;` statements, as values by name. Inner blocks are passed over."""
    found = {}
    for statement in block.body or ():
        if statement.body is not None and _INNER_BLOCK.fullmatch(statement.text):
            continue
        match = _FIELD.fullmatch(statement.text)
        if not match or statement.body is not None:
            raise statement.unexpected("one `name = value;`")
        if match[1] in found:
            raise LineError(statement.line, f"{excerpt(match[1])} is set twice. Keep one.")
        line = statement.line + statement.text.count("\n", 0, match.start(2))
        found[match[1]] = Statement(match[2], line)
    return found


def words(value: Statement | None) -> list[str]:
    """The items of a list, bare or quoted, whatever its commas and parentheses."""
    return [unquoted(word) for word in _WORD.findall(value.text)] if value else []


def unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text
