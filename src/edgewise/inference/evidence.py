"""From each group's correlations to evidence, measured as minus the logarithm of a p-value."""

import numpy as np
from scipy import special

from edgewise.runtime.typing import Floats
from edgewise.solvers.partial import PartialCorrelations

_NEARLY_ONE = 1 - 1e-12


def fisher(correlations: PartialCorrelations) -> Floats:
    """Fisher's transform of the values, with zeros where there is none."""
    return np.arctanh(np.nan_to_num(correlations.values).clip(-_NEARLY_ONE, _NEARLY_ONE))


def link_evidence(correlations: PartialCorrelations, dependence: Floats | None = None) -> Floats:
    """Against zero correlation in every group: a sum of squared normal deviates.

    `dependence` (pairs, K, K) is the correlation of the deviates, if groups share subjects.
    """
    values, information = correlations
    values = np.nan_to_num(values).clip(-_NEARLY_ONE, _NEARLY_ONE)
    # Wallace's normal deviate for Student's t, on information + 1 degrees of freedom.
    deviates = np.sign(values) * np.sqrt(-(information + 0.5) * np.log1p(-(values**2)))
    whitened = deviates
    if dependence is not None:
        whitened = np.linalg.solve(dependence, deviates[..., None])[..., 0]
    return _chi_square((deviates * whitened).sum(axis=1), (information > 0).sum(axis=1))


def difference_evidence(correlations: PartialCorrelations) -> Floats:
    """Against one correlation in all groups, were the data normal: Cochran's Q."""
    transformed, information = fisher(correlations), correlations.information
    mean = (transformed * information).sum(axis=1) / np.maximum(information.sum(axis=1), 1e-300)
    spread = (information * (transformed - mean[:, None]) ** 2).sum(axis=1)
    return _chi_square(spread, (information > 0).sum(axis=1) - 1)


def intervals(correlations: PartialCorrelations) -> tuple[Floats, Floats]:
    """The ends of each 95% interval."""
    information = np.where(correlations.information > 0, correlations.information, np.nan)
    transformed, margin = fisher(correlations), special.ndtri(0.975) / np.sqrt(information)
    return np.tanh(transformed - margin), np.tanh(transformed + margin)


def q_values(evidence: Floats, expected: Floats, *, wary: bool = False) -> Floats:
    """The least false discovery rate at which each test is called.

    `expected` is, for each test, how many true nulls should have at least its evidence.
    If `wary`, the rate of R calls is raised by a share 1 / R, since one or two are what pure noise
    gives.
    """
    order = np.argsort(evidence)
    as_strong = len(evidence) - evidence[order].searchsorted(evidence[order])
    rates = np.empty(len(evidence))
    rates[order] = np.minimum.accumulate(expected[order] / as_strong * (1 + wary / as_strong))
    return np.minimum(rates, 1)


def _chi_square(statistic: Floats, freedom: np.ndarray) -> Floats:
    """Minus the logarithm of the tail probability; zero where there is nothing to test."""
    tail = special.chdtrc(np.maximum(freedom, 1), np.maximum(statistic, 0))
    # Past the smallest number the evidence still grows, so that strong pairs keep their order.
    evidence = -np.log(np.maximum(tail, 1e-300)) + np.where(tail < 1e-300, statistic * 1e-3, 0)
    return np.where(freedom > 0, evidence, 0.0)
