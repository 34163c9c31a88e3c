"""Folds that keep all of a patient's stays together."""

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Floats, Ints
from fallrisk.bn.cases import systematic_sample

# Beyond this many, more windows without a fall add time and next to no information.
_OTHERS_FOR_EACH_FALL = 60


def patient_folds(patient: pd.Series, fell: Bools, folds: int, seed: int) -> Ints:
    """Each window's fold. Patients are dealt at random, fallers first to spread them evenly."""
    position, patients = pd.factorize(patient, sort=True)
    ever_fell = np.bincount(position, fell, len(patients)) > 0
    order = np.lexsort((np.random.default_rng(seed).random(len(patients)), ~ever_fell))
    return (order.argsort() % folds)[position]


def falls_and_a_sample(fell: Bools, chosen: Bools) -> tuple[Ints, Floats]:
    """Every chosen window with a fall and some of the others, weighted to stand for all."""
    falls = np.flatnonzero(chosen & fell)
    others = (chosen & ~fell).astype(float)
    sample, stands_for = systematic_sample(others, _OTHERS_FOR_EACH_FALL * len(falls))
    return np.append(falls, sample), np.append(np.ones(len(falls)), stands_for)


def patients_in_several_folds(patient: pd.Series, fold: Ints) -> int:
    return int((pd.Series(fold, index=patient.index).groupby(patient).nunique() > 1).sum())
