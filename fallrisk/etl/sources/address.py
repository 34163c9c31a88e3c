"""A database's address as it is written, with `${NAME}` where the environment holds a secret."""

import os
import re
from urllib.parse import quote

from fallrisk.errors import InputError

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_PASSWORD = re.compile(r"(?i):/+[^/:]+:(?!\$\{\w+\}@|@).*@|(pass(word|wd)?|pwd)(=|%3D)(?!\$\{)")


def holds_a_password(written: str) -> bool:
    return bool(_PASSWORD.search(written))


def expanded(written: str, label: str) -> str:
    """A variable is the whole address, or a part of it that may hold any character."""

    def value(variable: re.Match[str]) -> str:
        if not (found := os.environ.get(variable[1])):
            raise InputError(f"{label}: the environment variable {variable[1]} is not set. Set it.")
        is_part_of_url = "://" in written
        return quote(found, safe="") if is_part_of_url else found

    return _VARIABLE.sub(value, written)
