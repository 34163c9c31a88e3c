"""Records that reach the model with no concept's states between: numbers, and unmapped codes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk.arrays import Floats, Ints
from fallrisk.concept_maps import NumericConcept, read_amount
from fallrisk.etl.records.code_mapping import CodedValues, Codes, with_units
from fallrisk.etl.records.event_rows import Timing
from fallrisk.tables import Notation, normalize_text

# A longer value is free text, so only its code is kept.
_LONGEST_ANSWER = 40


class Measurement(NamedTuple):
    """What is observed: a numeric concept, or an unmapped code with one answer or in one unit."""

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
    values = with_units(coded)
    cell, negated = values.of_row[row], coded.negated[row]
    amounts, endings = np.full(len(values.text), np.nan), [""] * len(values.text)
    for n in np.flatnonzero(np.bincount(cell)).tolist():
        amounts[n], endings[n] = _read(values.text[n], values.unit[n], coded.notation)
    ending, answers = pd.factorize(np.array(endings, dtype=object))
    # Each distinct code, answer or unit, and negation is one measurement.
    measurement, keys = pd.factorize(
        (codes.of_row[row].astype(int) * len(answers) + ending[cell]) * 2 + negated
    )
    # A label that differs between rows may be about the patient, and not about the code.
    label = pd.Series(labels.codes[row]).groupby(measurement).agg(["min", "max"])
    shared = np.where(label["min"] == label["max"], label["min"], -1)
    names, words = codes.code.tolist(), [*labels.categories, ""]
    measurements = []
    for key, its_label in zip(keys.tolist(), shared.tolist(), strict=True):
        code, its_answer = divmod(key // 2, len(answers))
        system, written = codes.systems[codes.system[code]], names[code]
        said = answers[its_answer] + ", negated" * (key % 2)
        name = normalize_text(f"{source}: {system} {written}{said}")
        measurements.append(
            Measurement(name, (words[its_label] or written) + said, source, system, written)
        )
    value = np.where(negated, np.nan, amounts[cell])
    return Observed(
        measurements,
        Observations(row=row, measurement=measurement, value=value, **vars(timing.take(row))),
    )


def _read(text: str, unit: str, notation: Notation) -> tuple[float, str]:
    """A value's number, and what it adds to its code's name.

    Nothing says which unit an unmapped code is meant in, so each unit is a measurement of its own.
    """
    if (amount := read_amount(normalize_text(text), unit, notation)) is not None:
        return amount.number, f" in {amount.unit}" if amount.unit else ""
    return np.nan, f" = {text}" if 0 < len(text) <= _LONGEST_ANSWER else ""
