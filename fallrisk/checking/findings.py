"""What a check has to say."""

from typing import NamedTuple

SERIOUS, WARNING, NOTE = SEVERITIES = ("serious", "warning", "note")
# The chance of any false alarm that one family of tests may have at a site.
FALSE_ALARMS = 0.01
# Text that fewer patients share may identify one of them, so no finding or page shows it.
FEWEST_PATIENTS = 5


class Finding(NamedTuple):
    severity: str
    topic: str
    source: str
    message: str  # what was seen, and what to do
    place: str = ""


def by_share(faulty: int, rows: int) -> str:
    """Every real table has a few faults."""
    return WARNING if faulty >= 0.01 * rows else NOTE
