"""The small-count rule: what may leave a site shows nothing that rests on only a few patients."""

from typing import Any

MIN_PATIENTS = 5
# In the place of their names. A ward with so few patients may be a stray cell, such as a name.
RARE_WARDS = "(wards with few patients)"


def is_small_count(count: Any, min_patients: int = MIN_PATIENTS) -> Any:
    """For one count or an array of them. Zero points to nobody, so it is not small."""
    return (count > 0) & (count < min_patients)


def is_shareable(patients: Any, min_patients: int = MIN_PATIENTS) -> Any:
    """Whether enough patients have a text or a cell for it to identify none of them."""
    return patients >= min_patients
