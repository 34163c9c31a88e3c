"""Three models of death in intensive care against APACHE IVa, on the eICU demo's patients.

Usage: python examples/apache/study.py EICU_FOLDER OUT_FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import fallrisk

STAY = "patientunitstayid"
CHRONIC = [
    *("aids", "hepaticfailure", "lymphoma", "metastaticcancer"),
    *("leukemia", "immunosuppression", "cirrhosis"),
]
# Model-labelled, from the words of the admission diagnosis. The first match wins.
DIAGNOSES = {
    "trauma": "trauma|fracture",
    "sepsis": "sepsis",
    "overdose": "overdose|withdrawal|toxicity",
    "metabolic": "diabetic|acid-base|glycemia|renal",
    "respiratory": "pneumo|respiratory|pulmonary|emphysema|asthma|airway|pleural|lung|thoracotomy",
    "neurological": "cva|coma|seizure|cranial|subdural|subarachnoid|encephal|neurolog",
    "digestive": r"\bgi\b|gastro|pancrea|hepatic|colon|chole|esophag|bowel",
    "cardiovascular": "cardi|chf|rhythm|infarction|angina|chest pain|hypertens|valve|vascular"
    "|arter|aneurysm|thromb",
}


def read(folder: Path, name: str, columns: list[str]) -> pd.DataFrame:
    return pd.read_csv(folder / f"{name}.csv.gz", usecols=[STAY, *columns]).set_index(STAY)


def stays(folder: Path) -> pd.DataFrame:
    about = ["uniquepid", "hospitalid", "age", "gender", "apacheadmissiondx", "unitadmitsource"]
    times = ["unitvisitnumber", "hospitaladmitoffset", "unitdischargeoffset"]
    results = ["apacheversion", "acutephysiologyscore", "predictedicumortality"]
    result = read(folder, "apachePatientResult", results)
    table = read(folder, "patient", [*about, *times, "unitdischargestatus"]).join(
        [
            result[result["apacheversion"] == "IVa"],
            read(folder, "apacheApsVar", ["vent", "meds"]),
            read(folder, "apachePredVar", ["diabetes", *CHRONIC]),
        ]
    )
    # The demo hides ages over 89.
    return table.assign(age=pd.to_numeric(table["age"].replace("> 89", "90")))


def eligible(table: pd.DataFrame) -> pd.DataFrame:
    diagnosis = table["apacheadmissiondx"].str
    exclusions = {
        "under 16": table["age"] < 16,
        "stayed under 4 hours": table["unitdischargeoffset"] < 240,
        "readmitted": table["unitvisitnumber"] > 1,
        "transferred in": table["unitadmitsource"].isin(["Other Hospital", "Other ICU", "ICU"]),
        "burns, transplant or bypass": diagnosis.contains("burn|transplant|cabg", case=False),
        "no first-day score": ~(table["acutephysiologyscore"] >= 0),
    }
    kept = pd.Series(True, table.index)
    for reason, excluded in exclusions.items():
        print(f"{(kept & excluded).sum():5} {reason}")
        kept &= ~excluded
    print(f"{kept.sum():5} of {len(table)} stays are eligible")
    return table[kept]


def variables(table: pd.DataFrame) -> pd.DataFrame:
    words = table["apacheadmissiondx"].str
    matches = [words.contains(pattern, case=False) for pattern in DIAGNOSES.values()]
    group = pd.Series(np.select(matches, list(DIAGNOSES), "other"), table.index)
    columns = {
        "patient": table["uniquepid"],
        "hospital": table["hospitalid"],
        "died": table["unitdischargestatus"].map({"Expired": 1, "Alive": 0}),
        "age": table["age"],
        "female": table["gender"].map({"Female": 1, "Male": 0}),
        "ventilated": table["vent"],
        "no_gcs": table["meds"].map({0: 0, 1: 1, -1: 1}),  # sedated, or not recorded
        "aps": table["acutephysiologyscore"],
        "diagnosis": group,
        "trauma": (group == "trauma").astype(int),
        "chronic": table[CHRONIC].max(axis=1),
        "diabetes": table["diabetes"],
        "days_before": -table["hospitaladmitoffset"] / 1440,
        "apache": table["predictedicumortality"].where(lambda risk: risk >= 0),
    }
    return pd.DataFrame(columns)


def study(table: pd.DataFrame) -> fallrisk.regression.Analysis:
    base, diagnosis = "died ~ age + female + ventilated + no_gcs", "C(diagnosis, ref='trauma')"
    return fallrisk.regress(
        table,
        {
            "M1": f"{base} + aps + {diagnosis} + chronic",
            "M2": f"{base} + aps + {diagnosis} + diabetes",
            "M3": f"{base} + diabetes + aps * trauma",
        },
        screen=f"{base} + aps + {diagnosis} + trauma + chronic + diabetes + days_before",
        forced=["age"],
        scores=["apache"],
        holdout=fallrisk.regression.Holdout(groups="hospital", share=0.3),
    )


if __name__ == "__main__":
    analysis = study(variables(eligible(stays(Path(sys.argv[1])))))
    page = fallrisk.write_regression_report(analysis, sys.argv[2])
    print(*analysis.conclusions, f"Wrote {page}.", sep="\n")
