"""Site files, and wards whose true hazard is known. Every effect here is an assumption."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import yaml

from fallrisk.profiling import compare_wards
from fallrisk.workflows.profiling import ward_counts

MAP = """source,code,value,concept,state
notes,CONFUSED,,confusion,yes
notes,CLEAR,,confusion,no
notes,FELL,,fall_history,yes
notes,NEVER_FELL,,fall_history,no
notes,ALARM,,bed_alarm,yes
notes,SEDATIVE,,benzodiazepine,yes
"""
OPENS = pd.Timestamp("2015-01-01")


def write_site(folder, settings=None, **tables):
    """Each table's columns are named for their roles."""
    folder.mkdir(exist_ok=True)
    sources = {}
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
        sources[name] = {"file": f"{name}.csv", "columns": {role: role for role in table}}
    settings = dict(settings or {})
    complete = {"from": "2015-01-01", "until": "2015-12-31"} | settings.pop("complete", {})
    site = {
        "name": folder.name,
        "time_zone": "UTC",
        "falls": {"complete": complete, "reports": {"falls": sources.pop("falls")}},
    }
    if "notes" in sources:
        (folder / "map.csv").write_text(MAP)
        site |= {"events": {"notes": sources.pop("notes")}, "maps": "map.csv"}
    (folder / "site.yaml").write_text(yaml.safe_dump(site | sources | settings))
    return folder


class Ward(NamedTuple):
    hours: float = 144  # the mean stay
    frail: float = 0.25  # the share who are confused, and the share who are over 80
    harm: float = 1  # the hazard, against the same patients' in average care
    charting: float = 0.7  # the chance that a day has an assessment
    alarms: float = 0.1  # the share with a bed alarm, and the share with a sedative
    charts_normal: bool = True


WARDS = {
    "ordinary": Ward(),
    "high turnover": Ward(hours=16),
    "long stay": Ward(hours=480),
    "frail": Ward(frail=0.6),
    "fit": Ward(frail=0.05),
    "frail, high turnover": Ward(hours=16, frail=0.6),
    "charts daily": Ward(charting=1),
    "charts seldom": Ward(charting=0.2),
    "charts only the abnormal": Ward(charts_normal=False),
    "many precautions": Ward(alarms=0.9),
    "worse": Ward(harm=1.5),
}


def draw_ward(name, ward, days, hazard, random):
    """A ward's tables, and the falls that its patients would have in average care."""
    count = round(days * 24 / ward.hours)
    length = np.minimum(random.gamma(2, ward.hours / 48, count), 60) + 1 / 1440
    admitted = random.uniform(0, 300, count)
    confused, old = random.random((2, count)) < ward.frail
    # What no record holds makes some patients fall again and again.
    rate = hazard * 3.0**confused * 1.8**old * random.gamma(1, 1, count)
    first_day = np.minimum(length, 1)
    exposure = length + first_day  # the first day is twice as dangerous
    who = np.repeat(np.arange(count), random.poisson(ward.harm * rate * exposure))
    along = random.uniform(0, exposure[who])
    fell = np.where(along < 2 * first_day[who], along / 2, along - first_day[who])

    ids = name + pd.Series(np.arange(count)).astype(str).to_numpy()

    def at(stay, day):
        return OPENS + pd.to_timedelta(np.rint((admitted[stay] + day) * 86400), "s")

    def notes(stay, day, code):
        return pd.DataFrame({"stay": ids[stay], "time": at(stay, day), "code": code})

    everyone = np.arange(count)
    daily = np.repeat(everyone, np.ceil(length).astype(int))
    day = pd.Series(daily).groupby(daily).cumcount().to_numpy() + first_day[daily] / 10
    charted = random.random(len(daily)) < ward.charting
    charted &= confused[daily] | ward.charts_normal
    guarded = (random.random(count) < ward.alarms)[daily]
    stays = {"stay": ids, "patient": ids, "ward": name, "age": np.where(old, 85, 60)}
    stays |= {"admitted": at(everyone, 0), "discharged": at(everyone, length)}
    records = [
        notes(daily, day, np.where(confused[daily], "CONFUSED", "CLEAR"))[charted],
        *(notes(daily, day, code)[guarded] for code in ("ALARM", "SEDATIVE")),
        notes(everyone, 0, "NEVER_FELL"),
        notes(who, fell, "FELL"),
    ]
    falls = pd.DataFrame({"stay": ids[who], "time": at(who, fell)})
    falls["injury"] = random.choice(["none", "minor"], len(who), p=[0.75, 0.25])
    tables = {"stays": pd.DataFrame(stays), "notes": pd.concat(records), "falls": falls}
    return tables, rate @ exposure


def simulate(folder, wards, days, hazard, seed, settings=None):
    """Writes a site. Returns each ward's falls in average care."""
    random = np.random.default_rng(seed)
    drawn = {name: draw_ward(name, ward, days, hazard, random) for name, ward in wards.items()}
    kinds = "stays", "notes", "falls"
    write_site(folder, settings, **{k: pd.concat(t[k] for t, _ in drawn.values()) for k in kinds})
    return pd.Series({name: falls for name, (_, falls) in drawn.items()})


def compared(folder, wards, days, hazard, seed):
    """By ward: O/E, the truth on the same standard, and what a crude rate would say."""
    due = simulate(folder, wards, days, hazard, seed)
    counts = ward_counts(folder).table
    sums = counts.groupby("ward")[["days", "falls", "expected_falls"]].sum()
    verdicts = compare_wards(counts)["ratio_overall"].units.set_index("unit")["verdict"]
    harm = pd.Series({name: ward.harm for name, ward in wards.items()})
    ratios = {
        "true": harm * due.sum() / (harm @ due),
        "found": sums["falls"] / sums["expected_falls"],
        # With the falls that were due in place of those that were drawn, only the bias is left.
        "without chance": harm * due / (harm @ due) / sums["expected_falls"] * sums["falls"].sum(),
        "crude": harm * due / (harm @ due) / sums["days"] * sums["days"].sum(),
        "flagged": verdicts.isin(["better", "worse"]).rename(index=str),
    }
    return pd.DataFrame(ratios).loc[list(wards)]


if __name__ == "__main__":
    from pathlib import Path
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as scratch:
        runs = pd.concat(compared(Path(scratch), WARDS, 10_000, 0.0015, seed) for seed in range(40))
    print(runs.groupby(level=0, sort=False).agg(["mean", "std"]).round(2).to_string())
