"""Writing scores for a person or another system."""

import json
from pathlib import Path

import pandas as pd

from fallrisk.errors import InputError
from fallrisk.scoring.fhir import risk_assessments
from fallrisk.tables import write_table, write_text

ENDINGS = (".csv", ".csv.gz", ".tsv", ".parquet", ".xlsx", ".json", ".ndjson", ".html")


def check_scores_path(path: str | Path) -> None:
    """Refuse a name that no scores can be written under, before any work is spent."""
    if not Path(path).name.lower().endswith(ENDINGS):
        raise InputError(f"{path}: end the name in one of {', '.join(ENDINGS)}.")


def write_scores(scores: pd.DataFrame, path: str | Path) -> None:
    """Write a file that only its owner can read, in the format of its extension.

    That is a table, `.json`, `.ndjson` for FHIR RiskAssessment, or `.html` for the ward list.
    """
    check_scores_path(path)
    path = Path(path)
    match path.suffix.lower():
        case ".html":
            from fallrisk.reports.ward_list import write_ward_list  # loads Jinja

            write_ward_list(scores, path)
        case ".ndjson":
            lines = [json.dumps(each, allow_nan=False) + "\n" for each in risk_assessments(scores)]
            write_text(path, "".join(lines), private=True)
        case ".json":
            rows = scores.astype(object).where(scores.notna(), None).to_dict("records")
            text = json.dumps(rows, indent=1, default=pd.Timestamp.isoformat)
            write_text(path, text + "\n", private=True)
        case _:
            write_table(scores, path, private=True)
