"""The results of evaluating one site or several: tables with no patient in them, safe to send."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pydantic

from fallrisk.errors import InputError
from fallrisk.etl.site import OutcomeName
from fallrisk.tables import read_text

FORMAT, VERSION = "fallrisk results", 1
MOST_MEGABYTES = 500

_MODEL, _INTERVAL = "model kind origin", "estimate lower upper"
# Each table's columns of text and of numbers, after `site`. docs/validation.md explains them.
TABLES = {
    "sites": (
        "version first_day last_day scoring_hour stride length cohort sources tool fall_node "
        "threshold_rule outcome_name outcome_plural outcome_article",
        "stays patients windows labelled_windows with_fall falls concepts threshold folds "
        "resamples min_patients patients_in_several_folds",
    ),
    "measures": (f"{_MODEL} measure undefined", _INTERVAL),
    "differences": (f"{_MODEL} against measure", _INTERVAL),
    "ranking": (_MODEL, "false_positive_rate sensitivity precision"),
    "calibration": (_MODEL, f"windows with_fall forecast {_INTERVAL}"),
    "smooth_calibration": (_MODEL, f"forecast {_INTERVAL}"),
    "decisions": (_MODEL, f"threshold alerting_everyone {_INTERVAL}"),
    "subgroups": (
        "factor level model kind undefined",
        "windows with_fall auroc auroc_lower auroc_upper observed_over_expected "
        "observed_over_expected_lower observed_over_expected_upper",
    ),
    "learning": ("origin", f"local_falls {_INTERVAL}"),
    "published": (
        "step",
        "auroc auroc_lower auroc_upper log_loss constant_log_loss observed_over_expected "
        "calibration_slope spherical_payoff error_rate",
    ),
    "cohort": ("characteristic kind", "n value sd"),
    "account": ("kind source fate", "rows"),
    "concepts": ("concept label group", "known"),
    "inputs": ("kind label code statistics", ""),
    "sensitivity": ("group", "entropy_percent variance_percent"),
    "checks": ("severity topic text", ""),
    "notes": ("note", ""),
    "failures": ("reason", ""),
}

_OPTIONAL = "inputs", "learning", "published", "checks", "notes"

Rows = Iterable[Mapping[str, object]]


class _File(pydantic.BaseModel):
    format: str
    version: int
    tables: dict[str, list[dict[str, str | float | None]]]


class Study(Mapping[str, pd.DataFrame]):
    """Tables by name, such as `study["measures"]`. Each has a column `site`."""

    def __init__(self, tables: Mapping[str, Rows | pd.DataFrame]) -> None:
        self._tables = {name: _table(name, tables.get(name, [])) for name in TABLES}
        sites = self._tables["sites"]["site"]
        if sites.duplicated().any():
            raise InputError(
                f"Two of the sites are named {sites[sites.duplicated()].iloc[0]!r}. Leave one out, "
                "or give each its own `name`."
            )
        failures = self._tables["failures"]  # a site may since have sent its results
        self._tables["failures"] = failures[~failures["site"].isin(sites)]

    @classmethod
    def merged(cls, studies: Iterable[Self]) -> Self:
        parts = list(studies)
        return cls({name: pd.concat([part[name] for part in parts]) for name in TABLES})

    @classmethod
    def read(cls, path: str | Path) -> Self:
        """From a `results.json`, or the folder that holds one."""
        path = Path(path) / "results.json" if Path(path).is_dir() else Path(path)
        text = read_text(path, most_megabytes=MOST_MEGABYTES)
        with suppress(ValueError):
            file = _File.model_validate_json(text)
            study = cls(file.tables)
            if (file.format, file.version) == (FORMAT, VERSION) and study._is_whole():
                return study
        raise InputError(
            f"{path}: not whole results of `fallrisk evaluate` in format {VERSION}. Copy it again, "
            "or upgrade fallrisk."
        )

    def _is_whole(self) -> bool:
        sites = set(self["sites"]["site"])
        named = {name: set(table["site"]) for name, table in self.items()}
        del named["failures"]
        complete = all(
            found == sites or (name in _OPTIONAL and found <= sites)
            for name, found in named.items()
        )
        # Reading the outcome's name also checks it.
        return bool(sites and complete and self["sites"].notna().all(axis=None) and self.outcome)

    @property
    def estimates(self) -> pd.DataFrame:
        """A row for each site and model, and a column for each measure."""
        by_key = self["measures"].set_index(["site", "model", "measure"])["estimate"]
        return by_key.unstack(sort=False)

    @property
    def outcome(self) -> OutcomeName:
        """What the sites call their outcome, or a neutral word if they differ."""
        written = self["sites"][["outcome_name", "outcome_plural", "outcome_article"]].to_numpy()
        names = [
            OutcomeName(name=name, plural=plural, article=article) if name else OutcomeName()
            for name, plural, article in written
        ]
        return names[0] if len({one.name for one in names}) == 1 else OutcomeName(name="event")

    def at(self, site: str) -> "Study":
        return Study({name: table[table["site"] == site] for name, table in self.items()})

    def by_site(self) -> Iterator["Study"]:
        """Each site's results in turn, without searching every table for each."""
        by_site = {name: table.groupby("site").indices for name, table in self.items()}
        for site in self["sites"]["site"]:
            rows = {name: np.asarray(by_site[name].get(site, []), int) for name in self}
            yield Study({name: self[name].take(rows[name]) for name in self})

    def records(self) -> dict[str, Rows]:
        plain = {name: t.astype(object).where(t.notna(), None) for name, t in self.items()}
        return {
            name: [dict(zip(map(str, t), row, strict=True)) for row in t.to_numpy()]
            for name, t in plain.items()
        }

    def to_json(self) -> str:
        content = {"format": FORMAT, "version": VERSION, "tables": self.records()}
        return json.dumps(content, ensure_ascii=False, allow_nan=False) + "\n"

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self._tables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)


def _table(name: str, rows: Rows | pd.DataFrame) -> pd.DataFrame:
    text, numbers = ["site", *TABLES[name][0].split()], TABLES[name][1].split()
    given = rows if isinstance(rows, pd.DataFrame) else list(rows)
    table = pd.DataFrame(given, columns=text + numbers).reset_index(drop=True)
    table[text] = table[text].astype("str").fillna("")
    return table.astype(dict.fromkeys(numbers, float))
