"""The kinds of value that a site file's settings take."""

import codecs
import os
import re
from datetime import date
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator, SecretStr, ValidationInfo

from fallrisk.etl.sources.address import holds_a_password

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
