"""How far to shrink each effect, when the scales of the prior are themselves uncertain.

An effect's standard deviation is the product of two unknown scales, its kind's and its subject's,
unless it is one of the few large ones. The scales are summed out on a grid, by expectation
propagation: each effect is judged on what the data say of it once the others are allowed for.
"""

import numpy as np
import pandas as pd
from scipy.linalg import cholesky, lapack
from scipy.special import softmax

from fallrisk.arrays import Floats, Ints
from fallrisk.bn.learning.weight_prior import WeightPrior

# The logarithms of the scales.
_OF_KINDS, _OF_SUBJECTS = np.arange(-3, 3.1, 0.5), np.arange(-1, 1.1, 0.5)
# The standard deviations of their priors: for an effect with a subject, and for one without.
_LEEWAY_OF_BOTH, _LEEWAY_OF_KIND_ALONE = (0.3, 0.5), (0.8, 0.01)
_EVENTS_FOR_SCALES = 3


class Shrinkage:
    """Each effect's `variance` is that of the normal prior which would shrink it just as far."""

    def __init__(self, prior: WeightPrior) -> None:
        self.variance = np.ones(len(prior.effects))
        self._free = np.flatnonzero([effect.kind is not None for effect in prior.effects])
        free = [effect for effect in prior.effects if effect.kind is not None]
        self._kind = pd.factorize(pd.Series([effect.kind for effect in free], dtype=object))[0]
        self._subject = pd.factorize(
            pd.Series([e.subject or n for n, e in enumerate(free)], dtype=object)
        )[0]
        # By effect, kind's scale, subject's scale, and whether it is large.
        usual = np.exp(2 * np.add.outer(_OF_KINDS, _OF_SUBJECTS))[..., np.newaxis]
        extra = np.reshape([(0, effect.large**2) for effect in free], (-1, 1, 1, 2))
        self._variances = usual + extra
        chances = np.reshape([(1 - effect.chance, effect.chance) for effect in free], (-1, 1, 1, 2))
        self._log_chances = np.log(np.maximum(chances, 1e-300))
        # A learned prior has known effects, whose covariance allows for few events already.
        self._starts_afresh = bool(free) and all(e.kind is not None for e in prior.effects[1:])
        self._is_uncommon = np.array([self._starts_afresh and e.is_uncommon for e in free], bool)
        leeway = np.reshape(
            [_LEEWAY_OF_BOTH if e.subject else _LEEWAY_OF_KIND_ALONE for e in free], (-1, 2)
        )
        self._kinds_prior = -((_OF_KINDS / leeway[:, :1]) ** 2) / 2
        self._subjects_prior = -((_OF_SUBJECTS / leeway[:, 1:]) ** 2) / 2
        # What each effect says of its two scales, as log likelihoods.
        self._of_kind = np.zeros((len(free), len(_OF_KINDS)))
        self._of_subject = np.zeros((len(free), len(_OF_SUBJECTS)))
        self._unexplained = np.zeros(len(prior.effects))

    def update(self, information: Floats, pull: Floats, rounds: int) -> None:
        """Given a normal likelihood of the effects: its precision, and that times its mean."""
        for _ in range(rounds if len(self._free) else 0):
            root = self.posterior_root(information)
            spread, mean = (root**2).sum(axis=1)[self._free], (root @ (root.T @ pull))[self._free]
            # Take each effect's own prior out of its posterior.
            precision = np.maximum(1 / spread - 1 / self.variance[self._free], 0)
            signal = mean / spread
            given = self._variances / (1 + self._variances * precision.reshape(-1, 1, 1, 1))
            fit = (signal.reshape(-1, 1, 1, 1) ** 2 * given + np.log(given / self._variances)) / 2
            chances = self._chances(fit + self._log_chances)
            expected = (chances * given).sum(axis=(1, 2, 3))
            matching = expected / np.maximum(1 - expected * precision, 1e-12)
            # Half a step, since all effects move at once.
            self.variance[self._free] = np.sqrt(self.variance[self._free] * matching)
            # Its mean is `signal * given`, which differs from one scale to another.
            doubt = (chances * (given - expected.reshape(-1, 1, 1, 1)) ** 2).sum(axis=(1, 2, 3))
            # Few cases cannot rule out that an uncommon finding is one of the large ones.
            if_large = given[:, 0, 0, 1] - expected
            self._unexplained[self._free] = np.maximum(
                signal**2 * doubt, if_large * self._is_uncommon
            )

    def posterior_root(self, information: Floats) -> Floats:
        """A matrix that, times its transpose, is the effects' covariance at these variances."""
        lower = cholesky(information + np.diag(1 / self.variance), lower=True)
        root: Floats = lapack.dtrtri(lower, lower=1)[0].T
        return root

    def covariance(self, root: Floats, events: float) -> Floats:
        """The effects' posterior covariance, with what the uncertainty of the scales adds."""
        given_scales = root @ root.T
        carried = given_scales * np.sqrt(self._unexplained) / np.diag(given_scales)
        # Few events leave the scales so unsure that the tails are longer than a normal's.
        tails = _EVENTS_FOR_SCALES / max(events, _EVENTS_FOR_SCALES) * self._starts_afresh
        covariance: Floats = (1 + tails) * given_scales + carried @ carried.T
        return covariance

    def _chances(self, log_likelihood: Floats) -> Floats:
        """Each effect's posterior over the grid, given what the other effects say of its scales."""
        kinds = _others(self._of_kind, self._kind) + self._kinds_prior
        subjects = _others(self._of_subject, self._subject) + self._subjects_prior
        kinds = (kinds - _log_sum(kinds, 1)[:, np.newaxis])[:, :, np.newaxis]
        subjects = (subjects - _log_sum(subjects, 1)[:, np.newaxis])[:, np.newaxis]
        either = np.logaddexp(log_likelihood[..., 0], log_likelihood[..., 1])
        self._of_kind = (self._of_kind + _log_sum(either + subjects, 2)) / 2
        self._of_subject = (self._of_subject + _log_sum(either + kinds, 1)) / 2
        joint = log_likelihood + (kinds + subjects)[..., np.newaxis]
        chances: Floats = softmax(joint, axis=(1, 2, 3))
        return chances


def _log_sum(logs: Floats, axis: int) -> Floats:
    """SciPy's `logsumexp`, whose checks take several times as long as these small sums."""
    largest = logs.max(axis=axis, keepdims=True)
    total: Floats = np.log(np.exp(logs - largest).sum(axis=axis)) + largest.squeeze(axis)
    return total


def _others(messages: Floats, group: Ints) -> Floats:
    """For each row, the sum of the other rows in its group."""
    totals = np.zeros((group.max() + 1, messages.shape[1]))
    np.add.at(totals, group, messages)
    others: Floats = totals[group] - messages
    return others
