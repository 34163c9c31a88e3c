import numpy as np
import pandas as pd
import pytest
import yaml

import fallrisk

DAY, HOUR = pd.Timedelta(days=1), pd.Timedelta(hours=1)
MAP = (
    "source,code,concept\nnotes,DIZZY,dizziness\nnotes,CONFUSED,confusion\n"
    "notes,WEAK,weakness\nnotes,MORSE,morse\n"
)


class Hospital:
    """3,000 stays of six days, 120 of them with a fall.

    DIZZY is charted on most days at random. CONFUSED is a true risk factor, with four times the
    risk. Each note is saved 20 minutes after its time.
    """

    def __init__(self, folder):
        self.folder, self.rng = folder, np.random.default_rng(0)
        admitted = pd.Timestamp("2015-01-01") + self.hours(0, 24 * 360, 3000)
        ids = [f"MRN{n:05}" for n in range(3000)]
        self.stays = pd.DataFrame({"stay": ids, "patient": ids, "admitted": admitted})
        self.stays["discharged"] = self.stays["admitted"] + 6 * DAY
        self.stays["born"] = "1950-01-01"
        confused = self.stays.index < 300
        fallers = self.stays.iloc[[*range(37), *range(300, 383)]]
        self.falls = fallers[["stay"]].assign(time=fallers["admitted"] + self.hours(0, 143, 120))
        self.notes = pd.DataFrame()
        for day in range(6):
            for code, who in ("DIZZY", self.rng.random(3000) < 0.7), ("CONFUSED", confused):
                time = self.stays["admitted"] + day * DAY + self.hours(0, 23, 3000)
                self.add(code, self.stays.assign(time=time)[who])

    def hours(self, least, most, count):
        return pd.to_timedelta(self.rng.integers(least * 60, most * 60, count), "min")

    def add(self, code, rows, value="", **times):
        new = rows[["stay", "time"]].assign(code=code, value=value)
        new = new.assign(**{"recorded": new["time"] + HOUR / 3} | times)
        self.notes = pd.concat([self.notes, new], ignore_index=True)

    def before_falls(self, count, least=1, most=4):
        some = self.falls.sample(count, random_state=0)
        return some.assign(time=some["time"] - self.hours(least, most, count))

    def write(self, drop=(), files=1, notes=None, **changes):
        def table(name, rows):
            rows.to_csv(self.folder / f"{name}.csv", index=False)
            return {"file": f"{name}.csv", "columns": {c: c for c in rows if c not in drop}}

        for n in range(files):
            events = table(f"notes{n}", self.notes[n::files]) | {"file": "notes*.csv"}
        (self.folder / "map.csv").write_text(MAP)
        complete = {"from": "2015-01-01", "until": "2015-12-31"}
        site = {
            "name": "Test",
            "time_zone": "UTC",
            "stays": table("stays", self.stays),
            "events": {"notes": events | (notes or {})},
            "falls": {"complete": complete, "reports": {"falls": table("falls", self.falls)}},
            "maps": "map.csv",
        } | changes
        path = self.folder / "site.yaml"
        path.write_text(yaml.safe_dump({key: value for key, value in site.items() if value}))
        return path

    def check(self, **settings):
        return fallrisk.check(self.write(**settings))


@pytest.fixture
def hospital(tmp_path):
    return Hospital(tmp_path)
