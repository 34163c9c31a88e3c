"""A page of what the checks found. It shows no text that only a few patients have."""

from pathlib import Path

from fallrisk.checking import Checks
from fallrisk.privacy import MIN_PATIENTS
from fallrisk.reports.pages import write_page
from fallrisk.tables import shown

MOST_FINDINGS, MOST_UNMAPPED = 200, 25


def write_check_page(checks: Checks, path: str | Path) -> None:
    common = checks.unmapped[checks.unmapped["common"]]
    common = common.assign(value=[shown(value) if value else "" for value in common["value"]])
    sites = [
        {
            "name": name,
            "findings": checks.findings[checks.findings["site"] == name].to_dict("records"),
            "unmapped": common[common["site"] == name].head(MOST_UNMAPPED).to_dict("records"),
        }
        for name in checks.matrix.columns
    ]
    write_page(
        "check.html",
        Path(path),
        sites=sites,
        concepts=checks.matrix.index,
        coverage=checks.coverage.set_index(["concept", "site"]).to_dict("index"),
        most_findings=MOST_FINDINGS,
        fewest_patients=MIN_PATIENTS,
    )
