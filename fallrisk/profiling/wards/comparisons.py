"""Which wards are compared with which, and over what time."""

import pandas as pd

from fallrisk.profiling.cards.report_cards import Cards, Options, rate_cards, ratio_cards

# A quarter's first few days would otherwise take the place of the last full one.
LEAST_SHARE_OF_QUARTER = 0.5


def compare_wards(counts: pd.DataFrame) -> dict[str, Cards]:
    """Cards from `WardCounts.table`: all wards over all quarters, then each site's by quarter.

    Sites' records seldom end in the same quarter, so only the first compares one with another.
    """
    is_alone = counts["site"].nunique() == 1
    counts = counts.assign(
        unit=counts["ward"] if is_alone else counts["site"] + ": " + counts["ward"]
    )
    overall = counts.groupby("unit", as_index=False)[["falls", "expected_falls"]].sum()
    fullest = counts.groupby("site")["share_of_quarter"].transform("max")
    quarters = counts[counts["share_of_quarter"] >= fullest.clip(upper=LEAST_SHARE_OF_QUARTER)]

    def ratios(table: pd.DataFrame, options: Options) -> Cards:
        return ratio_cards(table, unit="unit", events="falls", expected="expected_falls", **options)

    def rates(events: str, options: Options) -> Cards:
        return rate_cards(quarters, unit="unit", events=events, days="days", **options)

    def quarterly(name: str) -> Options:
        return {"name": name, "period": "quarter", "group": None if is_alone else "site"}

    cards = {
        "ratio_overall": ratios(overall, {"name": "Falls against expected, all quarters"}),
        "ratio": ratios(quarters, quarterly("Falls against expected")),
        "falls": rates("falls", quarterly("Falls")),
    }
    if quarters["injurious_falls"].notna().any():
        cards["injurious_falls"] = rates("injurious_falls", quarterly("Injurious falls"))
    return cards
