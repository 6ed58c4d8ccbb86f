"""Least-squares partial correlations of many pairs, each given a few neighbours."""

from typing import NamedTuple

import numpy as np

from edgewise.runtime.jit import inlined, kernel, unsigned
from edgewise.runtime.threads import for_each, spans
from edgewise.runtime.typing import Bools, Floats, Ints
from edgewise.solvers.blocks import Incidence
from edgewise.solvers.moments import Moments, gram_matrices

_MOST_GIVEN = 60
# A variance below this is rounding: the variable is a copy, or a sum, of others.
_NOTHING_LEFT = 1e-9


class Samples(NamedTuple):
    """Standardised data, laid out as in `Moments`, with what a test needs to know of them."""

    rows: Floats
    bounds: Ints
    gram: Floats  #: empty unless it is affordable and no cell is missing
    observed: Bools  #: like `rows`; empty if no cell is missing
    measured: Bools  #: (K, p)
    sizes: Ints  #: (K,) samples
    freedom: Ints  #: (K,) samples, less the mean and the covariates that were removed
    robust: bool  #: whether to allow for samples of unequal spread

    @classmethod
    def of(
        cls, moments: Moments, sizes: Ints, observed: list[Bools] | None, robust: bool
    ) -> "Samples":
        """`moments.n_samples` counts the mean but no covariates; `observed` is (n_k, p) a group."""
        mask, gram = np.zeros(moments.rows.shape if observed else (0, 0), bool), moments.gram
        for start, cells in zip(moments.bounds, observed or [], strict=False):
            mask[:, start : start + len(cells)] = cells.T
        if observed:
            gram = np.empty((moments.n_groups, 0, 0))
        elif not moments.has_gram and moments.n_variables < 600:
            gram = gram_matrices(moments.rows, moments.bounds, 1)
        freedom = moments.n_samples - 1
        return cls(
            moments.rows, moments.bounds, gram, mask, moments.measured, sizes, freedom, robust
        )


class PartialCorrelations(NamedTuple):
    values: Floats  #: (pairs, K); NaN where the pair was not measured, or in too few samples
    #: (pairs, K) Fisher's transform of a value has variance 1 / information; zero where it is NaN
    information: Floats


def partial_correlations(
    samples: Samples, first: Ints, second: Ints, neighbors: Incidence, *, from_busier: int | None,
    n_threads: int,
) -> PartialCorrelations:  # fmt: skip
    """Correlate each pair after regressing both on their `neighbors`, listed strongest first.

    Given `from_busier`, only that many are taken from the node that has more, and each group
    uses all that it can. Otherwise every group uses the same ones, so that groups can be compared.
    """
    values = np.full((len(first), len(samples.sizes)), np.nan)
    information = np.zeros_like(values)
    limit = -1 if from_busier is None else from_busier

    def fill(span: slice) -> None:
        _fill(samples, first[span], second[span], neighbors, limit, values[span], information[span])

    for_each(fill, spans(len(first), 10**6 // (samples.bounds[-1] + 500) + 1), n_threads)
    return PartialCorrelations(values, information)


@kernel
def _fill(
    samples: Samples, first: Ints, second: Ints, neighbors: Incidence, from_busier: int,
    values: Floats, information: Floats,
) -> None:  # fmt: skip
    listed, given = np.empty(2 * _MOST_GIVEN, np.int64), np.empty(_MOST_GIVEN + 2, np.int64)
    factor, loadings = np.empty((_MOST_GIVEN + 1, _MOST_GIVEN + 1)), np.empty((2, _MOST_GIVEN + 1))
    weights, residuals = np.ones(samples.bounds[-1]), np.empty((2, samples.bounds[-1]))
    freedom = np.zeros(len(samples.sizes), np.int64)
    for pair in range(len(first)):
        i, j = first[pair], second[pair]
        least = _count_freedom(samples, i, j, weights, freedom)
        n_listed = _list_neighbors(samples, neighbors, i, j, from_busier, listed)
        for k in range(len(freedom)):
            if freedom[k] < 3:
                continue
            most = min(((least if from_busier < 0 else freedom[k]) - 2) // 2, _MOST_GIVEN)
            n_given, correlation = _eliminate(
                samples, k, i, j, listed[:n_listed], most, weights, given, factor, loadings
            )
            if np.isnan(correlation):
                continue
            inflation = 1.0
            if samples.robust:
                _residuals(samples, k, i, j, given[:n_given], factor, loadings, residuals)
                inflation = _inflation(samples, k, weights, residuals, correlation)
            values[pair, k] = correlation
            information[pair, k] = (freedom[k] - n_given - 2) / inflation


@inlined
def _count_freedom(samples: Samples, i: int, j: int, weights: Floats, freedom: Ints) -> int:
    """Mark the samples that hold both variables, and count each group's degrees of freedom."""
    least = 2**62
    for k in range(len(freedom)):
        freedom[k] = samples.freedom[k] * (samples.measured[k, i] & samples.measured[k, j])
        if samples.observed.size and freedom[k]:
            freedom[k] -= samples.sizes[k]
            for s in range(samples.bounds[k], samples.bounds[k + 1]):
                both = samples.observed[i, s] & samples.observed[j, s]
                weights[s] = both
                freedom[k] += both
        if freedom[k] >= 3:
            least = min(least, freedom[k])
    return least


@inlined
def _list_neighbors(
    samples: Samples, neighbors: Incidence, i: int, j: int, from_busier: int, listed: Ints
) -> int:
    """List the neighbours of both nodes, taking from each in turn, and return how many."""
    starts, measured, count = neighbors.starts, samples.measured, 0
    degree_i, degree_j = starts[i + 1] - starts[i], starts[j + 1] - starts[j]
    if from_busier >= 0 and degree_i != degree_j:
        degree_i = min(degree_i, from_busier) if degree_i > degree_j else degree_i
        degree_j = min(degree_j, from_busier) if starts[i + 1] - starts[i] < degree_j else degree_j
    for rank in range(min(max(degree_i, degree_j), _MOST_GIVEN)):
        turn = count
        for node, degree in (i, degree_i), (j, degree_j):
            if rank >= degree:
                continue
            other = neighbors.neighbor[starts[node] + rank]
            usable = other != i and other != j
            for earlier in range(count):
                usable &= listed[earlier] != other
            for k in range(len(measured) if from_busier < 0 else 0):
                usable &= measured[k, other] or not (measured[k, i] and measured[k, j])
            listed[count] = other
            count += usable
        # The stronger edge goes first, so that a cut does not depend on the order of the columns.
        if count == turn + 2 and neighbors.end[starts[j] + rank] < neighbors.end[starts[i] + rank]:
            listed[turn], listed[turn + 1] = listed[turn + 1], listed[turn]
    return count


@inlined
def _inner(samples: Samples, k: int, one: int, other: int, weights: Floats) -> float:
    if samples.gram.size:
        return samples.gram[k, one, other]
    total = 0.0
    for s in range(unsigned(samples.bounds[k]), unsigned(samples.bounds[k + 1])):
        total += samples.rows[one, s] * samples.rows[other, s] * weights[s]
    return total


@inlined
def _eliminate(
    samples: Samples, k: int, i: int, j: int, listed: Ints, most: int, weights: Floats, given: Ints,
    factor: Floats, loadings: Floats,
) -> tuple[int, float]:  # fmt: skip
    """Regress i and j on one listed variable after another, growing a Cholesky factor.

    Returns how many were used, which are put in `given`, and the correlation that is left.
    """
    variance_i, variance_j = _inner(samples, k, i, i, weights), _inner(samples, k, j, j, weights)
    covariance, count = _inner(samples, k, i, j, weights), 0
    for other in listed:
        if count >= most:
            break
        pivot = _inner(samples, k, other, other, weights)
        on_i, on_j = _inner(samples, k, other, i, weights), _inner(samples, k, other, j, weights)
        for a in range(count):
            entry = _inner(samples, k, other, given[a], weights)
            for b in range(a):
                entry -= factor[a, b] * factor[count, b]
            entry *= factor[a, a]
            factor[count, a] = entry
            pivot -= entry**2
            on_i, on_j = on_i - entry * loadings[0, a], on_j - entry * loadings[1, a]
        scale = 1 / np.sqrt(pivot)
        on_i, on_j = on_i * scale, on_j * scale
        # A twin of i or j would leave nothing to correlate.
        if (
            pivot > _NOTHING_LEFT
            and min(variance_i - on_i**2, variance_j - on_j**2) > _NOTHING_LEFT
        ):
            given[count], factor[count, count] = other, scale  # The diagonal is kept inverted.
            loadings[0, count], loadings[1, count] = on_i, on_j
            variance_i, variance_j = variance_i - on_i**2, variance_j - on_j**2
            covariance, count = covariance - on_i * on_j, count + 1
    if min(variance_i, variance_j) <= _NOTHING_LEFT:
        return count, np.nan
    return count, max(-1.0, min(covariance / np.sqrt(variance_i * variance_j), 1.0))


@inlined
def _residuals(
    samples: Samples, k: int, i: int, j: int, given: Ints, factor: Floats, loadings: Floats,
    residuals: Floats,
) -> None:  # fmt: skip
    cells = range(unsigned(samples.bounds[k]), unsigned(samples.bounds[k + 1]))
    for s in cells:
        residuals[0, s], residuals[1, s] = samples.rows[i, s], samples.rows[j, s]
    for a in range(len(given) - 1, -1, -1):
        slope_i, slope_j = loadings[0, a] * factor[a, a], loadings[1, a] * factor[a, a]
        for b in range(a):
            loadings[0, b] -= factor[a, b] * slope_i
            loadings[1, b] -= factor[a, b] * slope_j
        other = given[a]
        for s in cells:
            residuals[0, s] -= slope_i * samples.rows[other, s]
            residuals[1, s] -= slope_j * samples.rows[other, s]


@inlined
def _inflation(
    samples: Samples, k: int, weights: Floats, residuals: Floats, correlation: float
) -> float:
    """How much more the product of two residuals varies than it would if they were normal."""
    squares_i = squares_j = products = count = 0.0
    start = unsigned(samples.bounds[k])
    for s in range(start, start + unsigned(samples.sizes[k])):
        square_i, square_j = weights[s] * residuals[0, s] ** 2, weights[s] * residuals[1, s] ** 2
        squares_i, squares_j = squares_i + square_i, squares_j + square_j
        products, count = products + square_i * square_j, count + weights[s]
    return max(count * products / (squares_i * squares_j * (1 + 2 * correlation**2)), 1.0)
