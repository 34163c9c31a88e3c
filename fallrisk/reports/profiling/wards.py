"""The page of ward cards."""

from collections.abc import Sequence
from pathlib import Path

from fallrisk.errors import listing
from fallrisk.profiling import Cards, WardCounts
from fallrisk.reports.profiling.cards import Section, write_profile_page
from fallrisk.reports.profiling.small_counts import withhold

_ABOUT = (
    "Every fall counts, a patient's second too. An injurious fall is one with minor injury or "
    "worse. Expected falls allow for who a ward's patients are, but not for its precautions or "
    "drugs: a ratio of 1.2 is a fifth more falls than such patients have on the average ward. The "
    "rates per 1,000 days make no such allowance."
)
_ACCOUNT = [
    ("site", "Site", ""),
    ("fate", "Used, or why not", ""),
    ("days", "Patient-days", ",.0f"),
    ("events", "Falls", ",.0f"),
]


def write_ward_page(
    path: Path, counts: WardCounts, cards: Sequence[Cards], min_patients: int
) -> None:
    account = withhold(counts.account.rename(columns={"falls": "events"}), min_patients)
    write_profile_page(
        path,
        f"Ward cards: {listing(counts.table['site'].unique())}",
        cards,
        sentences=[_ABOUT],
        sections=[Section("What was counted", table=account, columns=_ACCOUNT)],
        notes=counts.notes,
        min_patients=min_patients,
    )
