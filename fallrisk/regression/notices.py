"""What fitting and validating a regression may have to report, and its wording."""

from fallrisk.notices import Kind


class RowNote(Kind):
    LEFT_OUT = "Left out {count} of {total:,} rows: {reason}."
    FILLED = "Took {count} blanks in {source} as {value}."
    REPEATED_PATIENTS = (
        "The {total:,} rows are of {count} patients. The holdout, leave-one-out and the "
        "validation intervals keep a patient's rows together. The posterior, DIC, and the "
        "likelihood-ratio and Hosmer-Lemeshow tests take rows as independent, and may be too sure."
    )


class FitNote(Kind):
    REDUNDANT = "Not fitted, being constant or determined by the other terms: {names}."
    SEPARATION = (
        "Separation in {names}: they pick out patients who all had the same outcome, so their "
        "maximum-likelihood estimates are infinite. A normal prior with SD {sd} keeps them finite: "
        "do not rely on their size."
    )
    ONE_SIDED = (
        "{source} has {which} events in its {count} rows, so the size of its odds ratio comes from "
        "the prior."
    )
    FEW_EVENTS = (
        "The rarer outcome has {count} rows for {coefficients} coefficients, under {least} each. "
        "Expect risks that are too extreme in new patients."
    )
    MAIN_EFFECT = (
        "The odds ratio of {source}, {at_zero:.3g}, holds where {other} is 0. At its mean of "
        "{mean:.4g} it is {at_mean:.3g} ({lower:.3g} to {upper:.3g})."
    )


class HoldoutNote(Kind):
    NONE = "Nothing is held out or validated."
    LATEST = "Held out {count} of {total:,} rows: those of the latest patients by {source}."
    GROUPS = (
        "Held out {count} of {total:,} rows: those of {drawn:,} of the {groups:,} groups in "
        "{source}, drawn at random."
    )
    MOVED = "Rows moved to development, to be with their patient's others: {count}."
    INCOMPLETE = (
        "Validation leaves out {count} of {total:,} rows: {unknown:,} with no outcome, and any "
        "that lacks a forecast."
    )
    FEW_EVENTS = (
        "The rarer outcome has {count} validation rows, so {consequence}. An AUC within 0.05 takes "
        "about {needed}."
    )
