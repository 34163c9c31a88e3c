"""Filling a template. Whatever a user wrote is escaped, and a page loads nothing from outside."""

from importlib.metadata import version
from pathlib import Path

import jinja2
import pandas as pd

from fallrisk.errors import InputError
from fallrisk.tables import write_text


def is_page(path: Path) -> bool:
    return path.suffix.lower() in (".html", ".htm")


def write_page(template: str, path: Path, *, private: bool = False, **content: object) -> None:
    if not is_page(path):
        raise InputError(f"{path}: this is a web page, so end its name in .html.")
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("fallrisk.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["as"] = _formatted
    page = environment.get_template(template).render(content, version=version("fallrisk"))
    write_text(path, page, private=private)


def _formatted(value: float | str | None, style: str) -> str:
    return "n/a" if pd.isna(value) else format(value, style)
