"""Records that reach the model with no concept's states between: numbers, and unmapped codes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk.arrays import Floats, Ints
from fallrisk.concept_maps import NumericConcept
from fallrisk.etl.records.code_mapping import CodedValues, Codes
from fallrisk.etl.records.event_rows import Timing
from fallrisk.tables import normalize_text, number

# A longer value is free text, so only its code is kept.
_LONGEST_ANSWER = 40


class Measurement(NamedTuple):
    """What is observed: a numeric concept, an unmapped code, or such a code with one answer."""

    name: str
    label: str
    source: str
    system: str = ""
    code: str = ""  # as it is written, if it is unmapped


@dataclass(frozen=True, eq=False, kw_only=True)
class Observations(Timing):
    row: Ints  # within their part of the source
    measurement: Ints  # as a position in that part's list
    value: Floats  # NaN for a record that is not a number


class Observed(NamedTuple):
    measurements: list[Measurement]
    observations: Observations


def of_concept(
    source: str, name: str, concept: NumericConcept, timing: Timing, row: Ints, value: Floats
) -> Observed:
    observations = Observations(
        row=row, measurement=np.zeros_like(row), value=value.astype(float), **vars(timing.take(row))
    )
    return Observed([Measurement(name, concept.label, source)], observations)


def of_unmapped_codes(
    source: str, coded: CodedValues, codes: Codes, labels: pd.Categorical, timing: Timing, row: Ints
) -> Observed:
    texts = coded.value.categories.tolist()
    cell, negated = coded.value.codes[row], coded.negated[row]
    amounts = np.array([*map(number, texts), np.nan])
    is_answer = np.isnan(amounts) & [*(len(text) <= _LONGEST_ANSWER for text in texts), False]
    answer = np.where(is_answer[cell], cell.astype(int) + 1, 0)
    # Each distinct code, answer and negation is one measurement.
    measurement, keys = pd.factorize(
        (codes.of_row[row].astype(int) * (len(texts) + 1) + answer) * 2 + negated
    )
    # A label that differs between rows may be about the patient, and not about the code.
    label = pd.Series(labels.codes[row]).groupby(measurement).agg(["min", "max"])
    shared = np.where(label["min"] == label["max"], label["min"], -1)
    names, answers, words = codes.code.tolist(), ["", *texts], [*labels.categories, ""]
    measurements = []
    for key, its_label in zip(keys.tolist(), shared.tolist(), strict=True):
        code, its_answer = divmod(key // 2, len(answers))
        system, written = codes.systems[codes.system[code]], names[code]
        said = f" = {answers[its_answer]}" * bool(its_answer) + ", negated" * (key % 2)
        name = normalize_text(f"{source}: {system} {written}{said}")
        measurements.append(
            Measurement(name, (words[its_label] or written) + said, source, system, written)
        )
    value = np.where(negated, np.nan, amounts[cell])
    return Observed(
        measurements,
        Observations(row=row, measurement=measurement, value=value, **vars(timing.take(row))),
    )
