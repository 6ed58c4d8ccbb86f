"""Hidden factors: batches and the like, which move most variables at once."""

from typing import NamedTuple

import numpy as np
from sklearn.utils.extmath import randomized_svd

from edgewise.data.dataset import Dataset
from edgewise.runtime.errors import EdgewiseError
from edgewise.runtime.typing import Floats

_MOST_FACTORS, _VARIABLES_A_FACTOR = 8, 8
# A factor's variance is at least this many times the next component's, and the largest of noise.
_GAP, _ABOVE_NOISE = 1.8, 2.0
# It is spread over at least this many variables; fewer may simply be linked to each other.
_LEAST_SPREAD = 20
# A variable that follows a component this many times as closely as the fifth best is its cause.
_STANDS_OUT = 3.0
# The multiple of the rough size of a removal's error that keeps error rates in simulations.
_LEAN, _PROBES = 1.75, 32


class Factors(NamedTuple):
    scores: Floats  #: (samples, factors)
    shares: Floats  #: of the total variance
    loadings: Floats  #: (factors, variables), of unit length


def hidden_factors(data: Dataset, count: int | None, rng: np.random.Generator) -> Factors:
    """The first `count` principal components or, without a count, those that look like factors.

    They are found in all groups together, so that they do not depend on the labels. A hub also
    makes a leading component, but one that it follows far more closely than any other variable.
    """
    values = data.standardized()
    n, p = values.shape
    if count and count > p / _VARIABLES_A_FACTOR:
        raise EdgewiseError(
            f"Removing {count} factors from {p} variables would make links among them. Remove at "
            f"most {p // _VARIABLES_A_FACTOR}, or name the cause as a covariate."
        )
    most = min(_MOST_FACTORS, data.n_samples.min() // 4, p - 1) if count is None else count
    if not most or (count is None and p < _LEAST_SPREAD) or not values.any():
        return Factors(np.empty((n, 0)), np.empty(0), np.empty((0, p)))
    scores, lengths, loadings = randomized_svd(values, most + 1, n_iter=12, random_state=0)
    scores, variances = scores * np.sqrt(n), lengths**2 / n
    kept = np.arange(min(most, len(variances)))
    if count is None:
        noise = (1 + np.sqrt(p / n)) ** 2
        apart = variances[:-1] > np.maximum(_GAP * variances[1:], _ABOVE_NOISE * noise)
        kept = kept[: np.flatnonzero(apart).max(initial=-1) + 1]
        kept = kept[1 / (loadings[kept] ** 4).sum(axis=1) >= _LEAST_SPREAD]
        kept = kept[~_has_a_hub(values, data, scores[:, kept])]
    scores, loadings, variances = scores[:, kept], loadings[kept], variances[kept]
    # A component holds a little of each variable's own noise, and removing that would tie them
    # together negatively. As much noise again, but independent, cancels it.
    totals = np.einsum("sj,sj->j", values, values) / n
    own = np.maximum(totals - variances @ loadings**2, 0)
    errors = np.sqrt(loadings**2 @ own / np.maximum(variances, 1e-12))
    scores = scores + errors * rng.standard_normal(scores.shape)
    return Factors(scores, variances / totals.sum(), loadings)


def removal_error(factors: Factors, residuals: Dataset, rng: np.random.Generator) -> float:
    """The error that removing the factors leaves in a correlation, however many samples there are.

    A component leans toward the true links. That moves a pair's correlation by about the product
    of its loadings, times the length of a row of the true correlation matrix.
    """
    values, p = residuals.standardized(), len(residuals.variables)
    probes, squares = rng.standard_normal((p, _PROBES)), []
    for rows in residuals.members:
        cells = values[rows]
        squares.append(np.square(cells.T @ (cells @ probes) / len(rows)).mean() - p / len(rows))
    return _LEAN * float(np.sqrt(max(np.mean(squares), 1) * (factors.loadings**4).sum() / p))


def _has_a_hub(values: Floats, data: Dataset, scores: Floats) -> np.ndarray:
    closeness = np.zeros((scores.shape[1], values.shape[1]))
    for rows in data.members:
        # Weighted by the component's strength in the group, since signs may differ among groups.
        for span in data.blocks(rows):
            closeness[:, span] += np.square(scores[rows].T @ values[rows, span]) / len(rows)
    explained = np.minimum(closeness / len(values), 1 - 1e-9)
    ratios = np.sort(explained / (1 - explained), axis=1)
    return ratios[:, -1] > _STANDS_OUT * ratios[:, -5]
