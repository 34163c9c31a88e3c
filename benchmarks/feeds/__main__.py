"""`python -m benchmarks.feeds [BEDS ...]`: changes that are marked, and clean mornings that are."""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import fallrisk
from benchmarks.common import SHARED, generator, report
from benchmarks.feeds.changes import HOUR, KINDS, Trial
from benchmarks.feeds.hospitals import DAY, DAYS_TESTED, DAYS_TRAINED, hospital
from fallrisk import bn
from fallrisk.concept_maps import Miss
from fallrisk.scoring.census import take_census
from fallrisk.scoring.notices import Caution
from fallrisk.scoring.requested_time import instant_of
from fallrisk.training import metadata_of

MOVED = 0.3
OF_ONE_PATIENT = (
    *(Caution.NO_RECORDS, Caution.NO_RECORDS_IN_A_SOURCE),
    *(Caution.OWN_ROW_UNREADABLE, Caution.NOT_UNDERSTOOD),
)


def census_of(folder, model, first, last):
    site = fallrisk.load_site(folder)
    times = [instant_of(site, time.to_pydatetime()) for time in (first, last)]
    census = take_census(site, metadata_of(model), *times)
    return census, (census.windows.table["time"].dt.tz_localize(None) >= first).to_numpy()


def morning_list(folder, model, morning):
    """By stay, its risk and whether it is marked or listed without a score."""
    census, today = census_of(folder, model, morning, morning)
    inputs = fallrisk.model_inputs(model, census.trusted)[today]
    marked = np.any([today < 0, *census.cautions.values()], axis=0)[today]
    scored = bn.predict(model, inputs)[["risk"]].assign(stay=inputs["stay"], marked=marked)
    unscored = census.unscored[["stay"]].drop_duplicates().assign(marked=True)
    listed = pd.concat([scored, unscored]).astype({"stay": "str"})
    return listed.drop_duplicates("stay").set_index("stay")


def clean_mornings(folder, model, first, last):
    census, tested = census_of(folder, model, first, last)
    singly, widely = (
        np.any(
            [
                tested < 0,
                *(r for c, r in census.cautions.items() if (c.kind in OF_ONE_PATIENT) == one),
            ],
            axis=0,
        )
        for one in (True, False)
    )
    by_morning = pd.Series(widely).groupby(census.windows.table["time"]).any()[1:]
    return {
        "mornings": len(by_morning),
        "with a caution": by_morning.sum(),
        "patients marked singly": singly[tested].mean(),
    }


def missed_changes(whole, model, folder, kinds=KINDS):
    """Each kind begins 1, 3 or 10 days before one of three mornings."""
    site, random = fallrisk.load_site(whole.write(folder)), np.random.default_rng(0)
    for turn, day in enumerate(DAYS_TRAINED + np.array([30, 68, 106])):
        morning = whole.start + day * DAY + 7 * HOUR
        extract = whole.between(morning - 14 * DAY, morning + 2 * HOUR)
        clean = morning_list(extract.write(folder), model, morning).dropna(subset="risk")
        mapped = {name: _mapped_codes(site, name, extract[name]) for name in whole.names.values()}
        for name, kind in list(kinds.items())[turn::3]:
            days = int(random.choice([1, 3, 10]))
            changed = kind(Trial(extract, morning, morning - days * DAY, mapped, random)).hospital
            try:
                now = morning_list(changed.write(folder), model, morning).reindex(clean.index)
            except fallrisk.InputError:
                yield {"change": name, "days": days, "affected": np.nan, "missed": 0}
                continue
            affected = ~(abs(now["risk"] / clean["risk"] - 1) <= MOVED)
            missed = affected & ~now["marked"].eq(True)
            yield {"change": name, "days": days, "affected": affected.sum(), "missed": missed.sum()}


def _mapped_codes(site, source, records):
    read = site.source_map(source).read
    counts = records["code"].value_counts()
    return counts[[read(code) not in (Miss.CODE, Miss.IGNORED) for code in counts.index]]


def trained(whole, folder):
    until = (whole.start + DAYS_TRAINED * DAY).date().isoformat()
    return fallrisk.train(whole.write(folder, period={"until": until}))


def sepsis(folder):
    """Real records with made-up dates. Each model is trained on the first half of the year."""
    for name in "ab":
        records = pd.read_csv(SHARED / "data" / "sepsis" / f"hospital_{name}.csv.gz")
        generator("make_sepsis_sites").write_site(records, name, folder / name)
        site = fallrisk.load_site(folder / name)
        period = site.settings.period.model_copy(
            update={"until": pd.Timestamp("2015-06-30").date()}
        )
        model = fallrisk.train(
            replace(site, settings=site.settings.model_copy(update={"period": period}))
        )
        span = pd.to_datetime(["2015-07-01 07:00", "2015-12-26 07:00"])
        yield {"hospital": f"sepsis {name}"} | clean_mornings(folder / name, model, *span)


if __name__ == "__main__":
    clean, changes = [], []
    for beds in map(int, sys.argv[1:] or (40, 150, 1_000)):
        for which in "third", "a", "b":
            with tempfile.TemporaryDirectory() as scratch:
                whole, folder = hospital(which, beds, Path(scratch)), Path(scratch) / "site"
                model, own = trained(whole, folder), {"hospital": which, "beds": beds}
                first = whole.start + (DAYS_TRAINED + 1) * DAY + 7 * HOUR
                span = first, first + (DAYS_TESTED - 1) * DAY
                clean.append(own | clean_mornings(whole.write(folder), model, *span))
                changes += [own | row for row in missed_changes(whole, model, folder)]
    with tempfile.TemporaryDirectory() as scratch:
        report([*clean, *sepsis(Path(scratch))])
    table = pd.DataFrame(changes)
    report(table[table["missed"] > 0])
    report(
        table.assign(marked=table["missed"] == 0, harmless=table["affected"] == 0)
        .groupby(["beds", "hospital"], as_index=False)
        .agg(kinds=("change", "size"), all_marked=("marked", "sum"), harmless=("harmless", "sum"))
    )
