"""What learning and querying a network may have to report, and its wording."""

from fallrisk.notices import Kind


class CaseNote(Kind):
    NO_COLUMN = "No column, so blank in every case: {nodes:60}."
    EMPTY_ROWS = "Empty rows skipped: {count}."
    DOUBTFUL_STATES = (
        "In {source!r}, these are taken as states: {states}. Empty the cells that mean missing."
    )
    JOINED_SPELLINGS = "In {source!r}, spellings of one state were joined: {states}."
    BANDED = "Read as numbers, and put into bands that the model keeps: {nodes:60}."
    TELLING_BLANKS = (
        "A blank goes with the outcome in these columns, so it is evidence: {nodes:60}."
    )
    LATENT = "Never observed in training, so no evidence: {nodes}."


class ModelNote(Kind):
    PRIOR_LACKS_STATES = "The prior lacks some of their states, so is not used: {nodes}."
    UNCONNECTED = "No arcs join these to the outcome, so they cannot affect the risk: {nodes:60}."
    UNOBSERVED = "Never observed, so their tables are not established by local data: {nodes:60}."
    EM_NOT_CONVERGED = "EM had not converged after {passes} passes."
    WEIGHTS_NOT_CONVERGED = "The weights of {source!r} did not converge."
    NO_OUTCOMES = (
        "No case said whether {source!r} happened, so its node comes from the prior. Its risks "
        "rest on no local outcome."
    )
    SHARED = "Made for sharing: no cell shows fewer than {least} patients."
    WEIGHTS_WITHHELD = "Too few patients for their weights to be shared: {nodes:60}."
