"""Turn one hospital of the PhysioNet Challenge 2019 into the tables that its site file reads.

python examples/sepsis/convert.py training_setA examples/sepsis/a/data
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

HOUR = pd.Timedelta(hours=1)
# The release has no dates. An evening start puts the 07:00 predictions at hours 12 and 36.
FIRST_START, DAYS = pd.Timestamp("2000-01-01 19:00"), 360
HOURS_OF_WARNING = 6  # by which SepsisLabel precedes the onset
MOST_HOURS = 60  # beyond this, merely having a record all but shows sepsis
NOT_CHARTED = ["Age", "Gender", "Unit1", "Unit2", "HospAdmTime", "ICULOS", "SepsisLabel"]


def read_hours(source: Path) -> pd.DataFrame:
    """A row for each hour, indexed by record, from a folder of .psv files or one joined table."""
    if source.is_file():
        return pd.read_csv(source, index_col="patient").rename_axis("record")
    files = {path.stem: pd.read_csv(path, sep="|") for path in sorted(source.glob("*.psv"))}
    if not files:
        raise SystemExit(f"{source}: give a folder of .psv files, or a joined table.")
    return pd.concat(files, names=["record", "row"]).droplevel("row")


def stays_of(hours: pd.DataFrame) -> pd.DataFrame:
    records = hours.sort_values("ICULOS").groupby("record")
    first = records.first()
    onset = hours.query("SepsisLabel == 1").groupby("record")["ICULOS"].min() + HOURS_OF_WARNING
    onset = onset.reindex(first.index)
    length = onset.fillna(records["ICULOS"].max()).clip(upper=MOST_HOURS)
    start = FIRST_START + pd.Series(np.arange(len(first)) % DAYS, first.index) * 24 * HOUR
    unit = pd.Series("not given", first.index)
    stays = pd.DataFrame(
        {
            "start": start,
            "end": start + length * HOUR,
            "onset": start + onset.where(onset <= MOST_HOURS) * HOUR,
            "age": first["Age"],
            "gender": first["Gender"].astype("Int64"),
            "unit": unit.mask(first["Unit1"] == 1, "MICU").mask(first["Unit2"] == 1, "SICU"),
            "HospAdmTime": first["HospAdmTime"],
        }
    )
    # If the label is on from the start, the onset could have been at any time before.
    return stays[first["SepsisLabel"] == 0]


def chart_of(hours: pd.DataFrame, stays: pd.DataFrame) -> pd.DataFrame:
    hours = hours.join(stays[["start", "end"]], how="inner")
    hours["time"] = hours["start"] + hours["ICULOS"] * HOUR
    hourly = hours[hours["time"] <= hours["end"]].drop(columns=[*NOT_CHARTED, "start", "end"])
    on_arrival = stays[["start", "HospAdmTime"]].rename(columns={"start": "time"})
    parts = (wide.melt("time", ignore_index=False).dropna() for wide in (on_arrival, hourly))
    return pd.concat(parts).reset_index()


def convert(source: Path, out: Path) -> None:
    hours = read_hours(source)
    stays = stays_of(hours)
    out.mkdir(parents=True, exist_ok=True)
    stays.drop(columns=["onset", "HospAdmTime"]).to_csv(out / "stays.csv")
    stays["onset"].dropna().to_csv(out / "onsets.csv")
    chart_of(hours, stays).to_parquet(out / "chart.parquet", index=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="a folder of .psv files, or a joined table")
    parser.add_argument("out", type=Path, help="the folder to write")
    convert(**vars(parser.parse_args()))
