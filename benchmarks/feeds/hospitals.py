"""Synthetic hospitals as tables whose columns are named by role, with a calendar laid over them."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from benchmarks.common import generator
from fallrisk.synthetic import write_hospital

DAY = pd.Timedelta(days=1)
DAYS_TRAINED, DAYS_TESTED = 182, 120
_TIMES = ("admitted", "discharged", "born", "time", "recorded", "stop", "retracted")
# Days of the extract. One break is four days long, and comes after training.
_HOLIDAYS = (17, 52, 95, 96, 131, 170, 205, 238, 239, 240, 241, 276)
# What each hospital calls its assessments, its drugs and a source that is quieter at weekends.
_SOURCES = {
    "third": {"chart": "flowsheet", "drugs": "mar", "tests": "labs"},
    "a": {"chart": "notes", "drugs": "drugs", "tests": "kpcs"},
    "b": {"chart": "flowsheet", "drugs": "orders", "tests": "outcomes"},
}
# The patients in a bed at a scale of one, and the share of stays that the calendar leaves.
_BEDS, _KEPT = {"a": 340, "b": 240}, 0.6


@dataclass(frozen=True)
class Hospital:
    settings: dict
    maps: list[Path]
    tables: dict[str, pd.DataFrame]  # by the name of their source
    names: dict[str, str]
    start: pd.Timestamp

    def __getitem__(self, name):
        return self.tables[self.names.get(name, name)]

    def changed(self, **tables):
        own = {self.names.get(name, name): table for name, table in tables.items()}
        return replace(self, tables=self.tables | own)

    def between(self, first, last):
        """An extract that is taken at `last`, of the stays that were open after `first`."""
        stays = self["stays"]
        stays = stays[(stays["admitted"] <= last) & ~(stays["discharged"] < first)]
        tables = {}
        for name, table in self.tables.items():
            whose = "stay" if "stay" in table else "patient"
            tables[name] = table[table[whose].isin(stays[whose])]
        return replace(self, tables=tables)

    def write(self, folder, **settings):
        folder.mkdir(exist_ok=True)
        for name, table in self.tables.items():
            table.to_parquet(folder / f"{name}.parquet", index=False)
        for path in self.maps:
            shutil.copy(path, folder)
        (folder / "site.yaml").write_text(yaml.safe_dump(self.settings | settings))
        return folder


def hospital(which, beds, folder, seed=0):
    days = DAYS_TRAINED + DAYS_TESTED + 10
    if which == "third":
        # With four times its usual falls the model's weights are larger, so more risks move.
        generator("make_third_hospital").write(folder, round(beds / _KEPT), days, seed, rate=0.014)
    else:
        write_hospital(which, folder, scale=beds / _KEPT / _BEDS[which], seed=seed)
    settings = yaml.load((folder / "site.yaml").read_text(), yaml.BaseLoader)
    described = {name: settings[name] for name in ("stays", "transfers") if name in settings}
    described |= settings["events"] | settings["falls"]["reports"]
    tables = {name: _by_role(folder, name, table, settings) for name, table in described.items()}
    for name in "database", "period", "dates":
        settings.pop(name, None)
    maps = [folder / name for name in np.atleast_1d(settings["maps"])]
    start = tables["stays"]["admitted"].min().normalize()
    whole = Hospital(settings, maps, tables, _SOURCES[which], start)
    return _with_calendar(whole, np.random.default_rng(seed)).between(start, start + days * DAY)


def _by_role(folder, name, described, settings):
    """Reads a table, and rewrites its description to match."""
    if table := described.pop("table", None):
        with closing(sqlite3.connect(folder / settings["database"])) as database:
            cells = pd.read_sql(f"SELECT * FROM {table}", database).astype("str")
    else:
        path = folder / described["file"]
        cells = pd.read_csv(path, sep=";" if "dates" in settings else ",", dtype="str")
    cells = cells.rename(columns={column: role for role, column in described["columns"].items()})
    for role in cells.columns.intersection(_TIMES):
        distinct = pd.Series(cells[role].dropna().unique(), dtype="str")
        if distinct.str.contains("/").any():
            form = "%d/%m/%Y %H:%M" if "dates" in settings else "%m/%d/%Y %I:%M %p"
        else:
            form = "ISO8601"
        times = pd.to_datetime(distinct, format=form).set_axis(distinct)
        cells[role] = times.reindex(cells[role]).to_numpy()
    described |= {
        "file": f"{name}.parquet",
        "columns": {role: role for role in described["columns"]},
    }
    return cells


def _with_calendar(whole, random):
    """Fewer admissions and tests at weekends and on holidays, and drift with the seasons."""

    def calendar(times):
        day = (times - whole.start).dt.days
        return times.dt.day_of_week >= 5, day.isin(_HOLIDAYS), np.sin(2 * np.pi * day / 365)

    def thinned(table, kept):
        return table[random.random(len(table)) < kept]

    stays = whole["stays"]
    weekend, holiday, season = calendar(stays["admitted"])
    age = (
        stays["age"].astype(float)
        if "age" in stays
        else (stays["admitted"] - stays["born"]).dt.days / 365
    )
    # The old, who are frailer, vary the more with the seasons.
    kept = 0.8 * (1 + np.where(age >= 70, 0.25, 0.05) * season)
    stays = thinned(stays, kept * np.select([holiday, weekend], [0.45, 0.6], 1))
    weekend, holiday, _ = calendar(whole["tests"]["time"])
    tests = thinned(whole["tests"], np.where(weekend | holiday, 0.6, 1))
    chart = thinned(whole["chart"], 0.93 + 0.07 * calendar(whole["chart"]["time"])[2])
    return whole.changed(stays=stays, tests=tests, chart=chart)
