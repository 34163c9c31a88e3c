"""The kinds of value that describe a source in a site file: paths, addresses, encodings, zones."""

import codecs
import os
import re
from datetime import date
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated
from urllib.parse import quote
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator, SecretStr, ValidationInfo

from fallrisk.errors import InputError

CLOCK = r"(\d\d?)(?::(\d\d)(?::00)?)?"
DATE = r"\d{4}-\d\d-\d\d"


def listed(written: object) -> object:
    return [written] if isinstance(written, str) else written


def _beside_the_site_file(path: Path, info: ValidationInfo) -> Path:
    if any("**" in part and part != "**" for part in path.parts):
        raise ValueError("write one * for any part of a name, and /**/ for any folders")
    # A name such as `~old.csv` starts with no user's folder.
    path = Path(os.path.expanduser(path))  # noqa: PTH111
    return Path((info.context or {}).get("folder", "")) / path


def _dashed(written: object) -> object:
    if isinstance(written, str) and not re.fullmatch(DATE, written):
        raise ValueError("write a date like 2015-03-31")
    return written


def _is_an_encoding(name: str) -> str:
    try:
        codecs.lookup(name)
    except (LookupError, ValueError):
        raise ValueError("name an encoding like utf-8, cp949 or cp1252") from None
    return name


def _is_a_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        near = get_close_matches(name, available_timezones(), n=1, cutoff=0.75)
        hint = f" Did you mean {near[0]!r}?" if near else ""
        raise ValueError(f"name a time zone like Asia/Seoul or UTC.{hint}") from None
    return name


def _has_no_password(address: SecretStr) -> SecretStr:
    if holds_a_password(address.get_secret_value()):
        raise ValueError(
            "keep the password out of this file. Put it in an environment variable, and name that "
            "in its place, as in postgresql://reader:${EHR_PASSWORD}@host/records"
        )
    return address


Address = Annotated[SecretStr, AfterValidator(_has_no_password)]
Day = Annotated[date, BeforeValidator(_dashed)]
Encoding = Annotated[str, AfterValidator(_is_an_encoding)]
Names = Annotated[tuple[str, ...], BeforeValidator(listed)]
SitePath = Annotated[Path, AfterValidator(_beside_the_site_file)]
Zone = Annotated[str, AfterValidator(_is_a_zone)]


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
