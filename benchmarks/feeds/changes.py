"""Kinds of change to a hospital's feeds. Each takes a `Trial`, and gives the changed hospital."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.feeds.hospitals import DAY, Hospital

HOUR = DAY / 24


class Trial(NamedTuple):
    hospital: Hospital
    morning: pd.Timestamp
    since: pd.Timestamp
    mapped: dict[str, pd.Series]  # by source, the records of each code that the map reads
    random: np.random.Generator

    def edit(self, source, change, chosen=lambda rows: True, since=None):
        """Rows that are timed after `since`, and are `chosen`, give way to their `change`."""
        table = self.hospital[source]
        chosen = (
            table["admitted" if source == "stays" else "time"] > (since or self.since)
        ) & chosen(table)
        changed = pd.concat([table[~chosen], change(table[chosen])])
        return self._replace(hospital=self.hospital.changed(**{source: changed}))

    def lose(self, source, chosen=lambda rows: True, since=None):
        return self.edit(source, lambda rows: rows[:0], chosen, since)

    def everywhere(self, how):
        for source in self.hospital.settings["events"]:
            self = how(self, source) if "time" in self.hospital[source] else self
        return self

    def some(self, share):
        return lambda rows: self.random.random(len(rows)) < share

    def some_stays(self, share):
        stays = self.hospital["stays"]["stay"]
        chosen = stays[self.random.random(len(stays)) < share]
        return lambda rows: rows["stay"].isin(chosen)

    def code(self, source, rank=0):
        """One of its commonest codes that the map reads."""
        codes = self.mapped[self.hospital.names[source]].index
        return lambda rows: rows["code"] == codes[min(rank, len(codes) - 1)]

    @property
    def ward(self):
        return self.hospital["stays"]["ward"].mode()[0]

    def on_the_ward(self, rows):
        """By the ward that the patient is on that morning."""
        wards = self.hospital["stays"][["stay", "ward"]]
        if "transfers" in self.hospital.tables:
            moves = self.hospital["transfers"].sort_values("time")
            wards = pd.concat([wards, moves[moves["time"] <= self.morning]])
        wards = wards.drop_duplicates("stay", keep="last")
        return rows["stay"].isin(wards["stay"][wards["ward"] == self.ward])

    def shift(self, source, hours, *roles):
        def later(rows):
            columns = rows.columns.intersection(roles or ["time", "recorded", "stop"])
            return rows.assign(**{role: rows[role] + hours * HOUR for role in columns})

        return self.edit(source, later)

    def scale(self, source, factor, chosen=lambda rows: True):
        def scaled(rows):
            numbers = (pd.to_numeric(rows["value"], errors="coerce") * factor).round(1)
            return rows.assign(value=numbers.astype("str").fillna(rows["value"]))

        return self.edit(source, scaled, chosen)


def _renamed(column):
    return lambda rows: rows.assign(**{column: "X" + rows[column].str[::-1]})


def _says(rows):
    """Where the findings are: in the values, or else in the codes."""
    return "value" if "value" in rows else "code"


def _commonest_for_all(rows):
    if "value" not in rows:
        return rows.assign(code=rows["code"].mode()[0])
    return rows.assign(value=rows.groupby("code")["value"].transform(lambda v: v.mode().max()))


def _reversed_answers(rows):
    def flipped(cells):
        ranked = cells.value_counts().index
        return cells.map(dict(zip(ranked, ranked[::-1], strict=True)))

    if "value" not in rows:
        return rows.assign(code=flipped(rows["code"]))
    return rows.assign(value=rows.groupby("code")["value"].transform(flipped))


def _no_discharges(trial):
    stays = trial.hospital["stays"]
    stays = stays.assign(discharged=stays["discharged"].where(stays["discharged"] < trial.since))
    return trial._replace(hospital=trial.hospital.changed(stays=stays))


def _renamed_ward(trial):
    tables = {
        name: table.replace({"ward": {trial.ward: "New Wing"}})
        for name, table in trial.hospital.tables.items()
        if "ward" in table
    }
    return trial._replace(hospital=trial.hospital.changed(**tables))


def _some_go_silent(trial):
    chosen = trial.some_stays(0.02)
    return trial.everywhere(lambda t, source: t.lose(source, chosen, t.morning - 3 * DAY))


def _other_status(trial):
    [column] = trial.hospital.settings["events"][trial.hospital.names["drugs"]].get(
        "keep", ["code"]
    )
    return trial.edit("drugs", _renamed(column), trial.code("drugs"))


_ALWAYS = pd.Timestamp("1990")
WRITTEN_FIRST = {
    "assessments stop": lambda t: t.lose("chart"),
    "drugs stop": lambda t: t.lose("drugs"),
    "tests stop": lambda t: t.lose("tests"),
    "assessments stop in the evening": lambda t: t.lose("chart", since=t.morning - 14 * HOUR),
    "drugs stop at midday": lambda t: t.lose("drugs", since=t.morning - 19 * HOUR),
    "half of the assessments are lost": lambda t: t.lose("chart", t.some(0.5)),
    "half of the drugs are lost": lambda t: t.lose("drugs", t.some(0.5)),
    "half of the patients lose their assessments": lambda t: t.lose("chart", t.some_stays(0.5)),
    "one patient in 50 has no records": _some_go_silent,
    "a ward's assessments stop": lambda t: t.lose("chart", t.on_the_ward),
    "a ward's drugs stop": lambda t: t.lose("drugs", t.on_the_ward),
    "a ward sends nothing": lambda t: t.everywhere(lambda t, s: t.lose(s, t.on_the_ward)),
    "a ward halves its charting": lambda t: t.lose(
        "chart", lambda r: t.on_the_ward(r) & t.some(0.5)(r)
    ),
    "a ward drops one item": lambda t: t.lose(
        "chart", lambda r: t.on_the_ward(r) & t.code("chart")(r)
    ),
    "an item stops": lambda t: t.lose("chart", t.code("chart")),
    "an item gets a new code": lambda t: t.edit("chart", _renamed("code"), t.code("chart", 1)),
    "all items get new codes": lambda t: t.edit("chart", _renamed("code")),
    "a drug gets a new name": lambda t: t.edit("drugs", _renamed("code"), t.code("drugs", 1)),
    "half of a drug's doses get a new name": lambda t: t.edit(
        "drugs", _renamed("code"), lambda r: t.code("drugs")(r) & t.some_stays(0.5)(r)
    ),
    "a drug gets a new status": _other_status,
    "answers are reworded": lambda t: t.edit(
        "chart", lambda r: _renamed(_says(r))(r), t.code("chart", 1)
    ),
    "answers are filled in by default": lambda t: t.edit("chart", _commonest_for_all),
    "answers are reversed": lambda t: t.edit("chart", _reversed_answers),
    "results are empty": lambda t: t.edit("tests", lambda rows: rows.assign(value=None)),
    "results are in a larger unit": lambda t: t.scale("tests", 1 / 18),
    "results are in a smaller unit": lambda t: t.scale("tests", 10),
    "one ward's results are in another unit": lambda t: t.scale("tests", 1 / 18, t.on_the_ward),
    "times are nine hours early": lambda t: t.shift("chart", -9),
    "times are five hours late": lambda t: t.shift("chart", 5),
    "assessments are saved twelve hours late": lambda t: t.shift("chart", 12, "recorded"),
    "every assessment is sent twice": lambda t: t.edit("chart", lambda r: pd.concat([r, r])),
    "admissions stop": lambda t: t.lose("stays"),
    "discharges stop": _no_discharges,
    "a ward is missing from the stays": lambda t: t.lose("stays", t.on_the_ward, _ALWAYS),
    "a few stays are missing": lambda t: t.lose("stays", t.some(0.05), _ALWAYS),
    "a ward is renamed": _renamed_ward,
}


def _moves_stop(trial):
    """A hospital with no table of transfers has its wards emptied instead."""
    if "transfers" in trial.hospital.tables:
        return trial.lose("transfers")
    return trial.edit("stays", lambda rows: rows.assign(ward=None))


def _ages_lost(rows):
    return rows.assign(**dict.fromkeys(rows.columns.intersection(["age", "born"])))


def _only_day_shift(rows):
    return ~rows["time"].dt.hour.between(7, 18)


def _as_dates(rows):
    return rows.assign(
        **{r: rows[r].dt.normalize() for r in rows.columns.intersection(["time", "recorded"])}
    )


def _closed_early(trial):
    stays = trial.hospital["stays"]
    is_closed = trial.on_the_ward(stays) & (stays["admitted"] < trial.morning - 2 * DAY)
    discharged = stays["discharged"].mask(
        is_closed & ~(stays["discharged"] < trial.morning), trial.morning - DAY
    )
    return trial._replace(
        hospital=trial.hospital.changed(stays=stays.assign(discharged=discharged))
    )


def _two_codes_swapped(trial):
    first, second = trial.mapped[trial.hospital.names["chart"]].index[[0, 3]]
    return trial.edit("chart", lambda rows: rows.replace({"code": {first: second, second: first}}))


def _of_other_patients(trial):
    def shuffled(rows):
        stays = rows["stay"].unique()
        return rows.assign(stay=rows["stay"].map(dict(zip(stays, np.roll(stays, 7), strict=True))))

    return trial.edit("chart", shuffled)


# These were written once the test was finished. docs/operations.md gives their first result.
WRITTEN_AFTERWARDS = {
    "transfers stop": _moves_stop,
    "new patients have no age": lambda t: t.edit("stays", _ages_lost),
    "the night's assessments are lost": lambda t: t.lose("chart", _only_day_shift),
    "drugs have only a date": lambda t: t.edit("drugs", _as_dates),
    "a ward's stays are closed too early": _closed_early,
    "two codes are swapped": _two_codes_swapped,
    "assessments go to other patients": _of_other_patients,
    "a third of stays get new ids in the drug feed": lambda t: t.edit(
        "drugs", _renamed("stay"), t.some_stays(0.33)
    ),
    "a fifth of the assessments are lost": lambda t: t.lose("chart", t.some(0.2)),
    "results are a third higher": lambda t: t.scale("tests", 1.33),
    "drugs are dated a day late": lambda t: t.shift("drugs", 24),
    "one ward's answers are filled in by default": lambda t: t.edit(
        "chart", _commonest_for_all, t.on_the_ward
    ),
}
KINDS = WRITTEN_FIRST | WRITTEN_AFTERWARDS
