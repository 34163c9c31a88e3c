"""The real labels of MIMIC-IV and eICU, in a tuning half and a held-out half."""

import hashlib

import pandas as pd

from benchmarks.common import SHARED
from fallrisk.tables.cells import normalize_text

MOST_VALUES = 30


def short_hash(text):
    return hashlib.sha256(normalize_text(text).encode()).hexdigest()[:8]


def _table(name):
    return pd.read_csv(SHARED / "data" / f"{name}.csv.gz", dtype=str, keep_default_na=False)


def _drugs():
    names = pd.concat(
        [
            _table("mimic4/hosp/emar")["medication"],
            _table("mimic4/hosp/prescriptions")["drug"],
            _table("eicu/medication")["drugname"],
        ]
    )
    # A drug's strengths and forms stay in one half.
    family = names.str.extract(r"([A-Za-z]{4,})", expand=False)
    return pd.DataFrame({"kind": "drugs", "label": names, "value": "", "family": family}).dropna()


def _charted(labels, values):
    """An item with a few worded values counts once for each. Any other counts once."""
    table = pd.DataFrame({"label": labels, "value": values.fillna("")}).drop_duplicates()
    worded = table["value"].str.contains("[A-Za-z]").groupby(table["label"]).transform("any")
    few = table.groupby("label")["value"].transform("size") <= MOST_VALUES
    table["value"] = table["value"].where(worded & few, "")
    return table.assign(kind="nursing", family=table["label"])


def _mimic_charts():
    parts = sorted((SHARED / "data/mimic4_meds/data").glob("*/*.parquet"))
    events = pd.concat(pd.read_parquet(part, columns=["code", "text_value"]) for part in parts)
    events["itemid"] = events["code"].str.extract(r"^LAB//(\d+)//", expand=False)
    items = _table("mimic4/icu/d_items")
    # The other items are infusions, fluids and procedures.
    charted = items[items["linksto"] == "chartevents"].merge(events.drop_duplicates(), on="itemid")
    return _charted(charted["label"], charted["text_value"])


def _eicu_charts():
    rows = pd.concat([_table("eicu/nurseAssessment"), _table("eicu/nurseCare")])
    plans = _table("eicu/carePlanGeneral")
    paths = rows["cellattributepath"].str.split("|").str[-3:].str.join("|")
    return pd.concat(
        [
            _charted(paths, rows["cellattributevalue"]),
            _charted(plans["cplgroup"], plans["cplitemvalue"]),
        ]
    )


def _eicu_diagnoses():
    history = _table("eicu/pastHistory")["pasthistorypath"].str.split("/").str[4:].str.join("|")
    paths = pd.concat([_table("eicu/diagnosis")["diagnosisstring"], history])
    # A disease's kinds stay in one half.
    family = paths.str.split("|").str[:3].str.join("|")
    return pd.DataFrame({"kind": "diagnoses", "label": paths, "value": "", "family": family})


def real_labels():
    """Each distinct label, or label and value, with its `id` and its `half`."""
    table = pd.concat([_drugs(), _mimic_charts(), _eicu_charts(), _eicu_diagnoses()])
    table = table[table["label"] != ""]
    table["id"] = (table["label"] + "=" + table["value"]).map(short_hash)
    odd = table["family"].map(lambda family: int(short_hash(family), 16) % 2)
    table["half"] = odd.map({0: "tuning", 1: "held_out"})
    return table.drop_duplicates("id").sort_values(["kind", "label", "value"], ignore_index=True)
