"""What a comparison of units assumed or left out, and its wording."""

from fallrisk.notices import Kind


class TableNote(Kind):
    SPELLINGS = "Names that differ only in letter case or spacing are taken as one unit: {units:5}."
    NOT_A_TOTAL = (
        "{unit} is taken as a unit, since its counts are less than the others' sum. If it is a "
        "total, delete it."
    )
    EMPTY_ROWS = "Skipped {count} empty rows."
    ROWS_LEFT_OUT = "Left out {count} of {total:,} rows: {reason}."
    UNITS_LEFT_OUT = (
        "Left out {count} of {total:,} units, and their {rows:,} rows: {reason} ({units:5})."
    )
    ADDED = "Some units have several rows, which are added up: {count} rows make {sums:,}."
    ADDED_IN_PART = ADDED + " Rows with an empty cell are left out ({partial:,})."
    PERIOD_ORDER = (
        "Periods are taken in the table's order: {periods}. If that is not the order of time, "
        "write them like 2026-Q1 or 2026-03."
    )
    NOT_ASSESSABLE = "Not assessable: {units:5} ({count} in all), as {reason}."


class ComparisonNote(Kind):
    ONE_OUTCOME = "The {prior} prior needs both outcomes to occur, so the default is used."
    FEW_FOR_MOMENTS = "The {prior} prior needs {count} units, so full Bayes is used."
    NO_MOMENT_PRIOR = "No {prior} prior has these units' variance, so full Bayes is used."
    IMPROPER = "The flat prior has no answer for a unit with no events, or nothing else."
    NO_PEERS = "A unit without peers is not compared. Give a target or a benchmark."
    ALL_THE_SAME = "Every outcome was the same, so there is nothing to compare units by."
    NO_VARIATION = "No between-unit variation was detected beyond chance, so do not rank them."
    IN_GROUPS = "{groups:8}: {notice}"
    FAULTLESS = "Faultless units that only the prior would flag are not flagged ({count})."
    MEETS_TARGET = (
        "The change rule flags units whose observed value meets the target ({count}): at their "
        "volume, even a small chance of missing it is worth acting on."
    )
    NO_FIXED_EFFECT = (
        "No finite fixed effect exists for {units:5} ({count} in all), as when all of a unit's "
        "patients had the same outcome. The other measures hold."
    )
    FEW_UNITS = (
        "With only {count} units, the variation between them is poorly estimated, and the shrunken "
        "intervals may be too narrow."
    )
    OVER_ONE = "For {count} later patients, the standard forecast is over 1, and is not capped."
    ZERO = (
        "For {count} later patients, the standard forecast is 0, as their unit had no earlier "
        "event."
    )


class WardNote(Kind):
    STANDARD = (
        "Expected falls are those of the same patients in the average care of {whose}. They allow "
        "for: {factors}."
    )
    PART_QUARTERS = "{source}: The figures cover only {parts}."
    NO_TRANSFERS = "{source}: There are no `transfers`, so each stay counts wholly for one ward."
    LONG_OPEN_STAYS = (
        "{source}: {days:,.0f} patient-days are past day {limit} of stays with no discharge. If "
        "those patients have left, their wards' rates are too low."
    )
    CHARTED_BY_EXCEPTION = (
        "{source}: {concept} is charted almost only when abnormal on {wards}, so a blank there is "
        "read as normal."
    )
    SPARSE_CHARTING = (
        "{source}: much less of the case mix is charted on {wards}. If normal findings go "
        "unrecorded there, too many falls are expected, and the ratio is too low."
    )
    SOME_UNRATED = (
        "Some falls have no injury level (`unknown_injury`), and do not count as injurious."
    )
    MOST_UNRATED = (
        "{source}: most falls have no injury level, so injurious falls are left blank for {wards}."
    )
