"""Scores as FHIR R4 RiskAssessment resources."""

import json
import uuid
from typing import Any

from fallrisk.errors import InputError
from fallrisk.etl.site import OutcomeName
from fallrisk.scoring.run import Scores

RISK_PROBABILITY = "http://terminology.hl7.org/CodeSystem/risk-probability"
# Changing this would give every resource that a server already holds a new id.
_ID_NAMESPACE = uuid.UUID("6f1d2c0e-5b7a-4c39-9e84-2a3f7d10b6c5")
_NOTES = {
    "no_score": "No score",
    "caution": "Caution",
    "due": "Due under the site's protocol and not documented",
    "assess_next": "Assess next",
    "basis": "Basis",
}
_UNKNOWN_PATIENT = {"type": "Patient", "display": "The patient of this encounter"}


def risk_assessments(scores: Scores) -> list[dict[str, Any]]:
    """One for each row. A stay and a time always give the same id, so a rerun updates it."""
    if not scores.site:
        raise InputError(
            "A FHIR resource's id needs the site's name, which these scores have lost. Write them "
            "before any merge, or give `site`."
        )
    # A stay that was asked for and not found has no patient, and nothing to say of one.
    rows = scores.table.to_dict("records")
    return [
        _assessment(row, scores.site, scores.outcome)
        for row in rows
        if row["patient"] or row["caution"]
    ]


def _assessment(row: dict[Any, Any], site: str, outcome: OutcomeName) -> dict[str, Any]:
    def reference(kind: str, value: str) -> dict[str, Any]:
        # By identifier, since the hospital's numbers are not a server's ids.
        return {"type": kind, "identifier": {"value": value, "assigner": {"display": site}}}

    key = json.dumps([site, row["stay"], row["time"].tz_convert("UTC").isoformat()])
    resource = {
        "resourceType": "RiskAssessment",
        "id": str(uuid.uuid5(_ID_NAMESPACE, key)),
        "status": "cancelled" if row["no_score"] else "preliminary" if row["caution"] else "final",
        "code": {"text": "Inpatient fall risk" if outcome.is_a_fall else outcome.risk},
        "method": {"text": "fallrisk Bayesian network"},
        "subject": reference("Patient", row["patient"]) if row["patient"] else _UNKNOWN_PATIENT,
        "encounter": reference("Encounter", row["stay"]),
        "occurrenceDateTime": row["time"].isoformat(),
        "prediction": [] if row["no_score"] else [_prediction(row, outcome)],
        "mitigation": row["precautions"],
        "note": [{"text": f"{label}: {row[name]}"} for name, label in _NOTES.items() if row[name]],
    }
    # FHIR allows no empty text or list.
    return {name: value for name, value in resource.items() if value}


def _prediction(row: dict[Any, Any], outcome: OutcomeName) -> dict[str, Any]:
    risk, lower, upper = (float(f"{100 * row[name]:.4g}") for name in ("risk", "lower", "upper"))
    reasons = f" Raised by: {row['reasons']}." if row["reasons"] else ""
    return {
        "outcome": {"text": "Fall" if outcome.is_a_fall else outcome.name},
        "probabilityDecimal": risk,  # a percentage
        "qualitativeRisk": {"coding": [{"system": RISK_PROBABILITY, "code": row["band"]}]},
        "whenPeriod": {"start": row["time"].isoformat(), "end": row["end"].isoformat()},
        "rationale": f"95% credible interval {lower}% to {upper}%.{reasons}",
    }
