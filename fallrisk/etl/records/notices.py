"""What reading records' values may have to report, and its wording."""

from fallrisk.notices import Kind


class AnswerNote(Kind):
    NOT_UNDERSTOOD = (
        "{source}: records whose value is not understood, which can leave a concept unknown; "
        "`fallrisk suggest` lists them: {count}."
    )
    UNCONVERTED = (
        "{source}: numbers not used, as their unit cannot be converted; add map lines in that "
        "unit, or `other_units`: {count}."
    )
    UNSTATED_UNIT = (
        "{source}: numbers not used, as their units vary and none is stated; give the concept a "
        "`unit`, or end its map lines' ranges with one: {count}."
    )
    UNCLEAR_FALLS = (
        "{source}: fall reports whose answer is not understood, which leave their windows "
        "without a label; list the answers that mean a fall, as in `keep: {{value: [...]}}`: "
        "{count}."
    )
