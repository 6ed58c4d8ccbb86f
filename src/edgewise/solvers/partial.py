"""Least-squares partial correlations of many pairs, each given a few neighbours."""

from typing import NamedTuple

import numpy as np

from edgewise.runtime.jit import inlined, kernel, unsigned
from edgewise.runtime.threads import for_each, spans
from edgewise.runtime.typing import Array, Bools, Floats, Ints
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


class Given(NamedTuple):
    """What each pair is conditioned on: common neighbours, and the first few of each end's."""

    neighbors: Incidence  #: of pairs that are in order of importance
    reach: Ints  #: (pairs, 2) how many neighbours are taken from each end
    #: Whether all groups use the same variables, as a comparison needs, or each all that it can.
    alike: bool
    common: bool = True  #: whether common neighbours are taken even if they are out of reach


def partial_correlations(
    samples: Samples, first: Ints, second: Ints, given: Given, n_threads: int = 1
) -> PartialCorrelations:
    """Correlate each pair after regressing both its variables on those `given`.

    At most half of a group's degrees of freedom are spent on that.
    """
    values = np.full((len(first), len(samples.sizes)), np.nan)
    information = np.zeros_like(values)

    def fill(span: slice) -> None:
        part = given._replace(reach=given.reach[span])
        _fill(samples, first[span], second[span], part, values[span], information[span])

    for_each(fill, spans(len(first), 10**6 // (int(samples.bounds[-1]) + 500) + 1), n_threads)
    return PartialCorrelations(values, information)


@kernel
def _fill(
    samples: Samples, first: Ints, second: Ints, given: Given, values: Floats, information: Floats
) -> None:
    marks = np.zeros(samples.measured.shape[1], np.int8)
    listed, used = np.empty(2 * _MOST_GIVEN, np.int64), np.empty(_MOST_GIVEN + 2, np.int64)
    factor, loadings = np.empty((_MOST_GIVEN + 1, _MOST_GIVEN + 1)), np.empty((2, _MOST_GIVEN + 1))
    weights, residuals = np.ones(samples.bounds[-1]), np.empty((2, samples.bounds[-1]))
    freedom = np.zeros(len(samples.sizes), np.int64)
    for pair in range(len(first)):
        i, j = first[pair], second[pair]
        least = _count_freedom(samples, i, j, weights, freedom)
        n_listed = _list_given(samples.measured, given, pair, i, j, marks, listed)
        for k in range(len(freedom)):
            if freedom[k] < 3:
                continue
            most = min(((least if given.alike else freedom[k]) - 2) // 2, _MOST_GIVEN)
            n_given, correlation = _eliminate(
                samples, k, i, j, listed[:n_listed], most, weights, used, factor, loadings
            )
            if np.isnan(correlation):
                continue
            inflation = 1.0
            if samples.robust:
                _residuals(samples, k, i, j, used[:n_given], factor, loadings, residuals)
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
def _list_given(
    measured: Bools, given: Given, pair: int, i: int, j: int, marks: Array, listed: Ints
) -> int:
    """List the common neighbours and then the others, each by importance. Returns how many."""
    starts, neighbor, end = given.neighbors
    for node in i, j:
        for entry in range(starts[node], starts[node + 1]):
            marks[neighbor[entry]] += 1
    marks[i] = marks[j] = count = 0
    for common in range(given.common, -1, -1):
        one, other = starts[i], starts[j]
        one_stop = starts[i + 1] if common else one + given.reach[pair, 0]
        other_stop = starts[j + 1] if common else other + given.reach[pair, 1]
        while (one < one_stop or other < other_stop) and count < len(listed):
            if other == other_stop or (one < one_stop and end[one] < end[other]):
                node, one = neighbor[one], one + 1
            else:
                node, other = neighbor[other], other + 1
            if marks[node] > common:
                marks[node], listed[count], usable = 0, node, True
                for k in range(len(measured) if given.alike else 0):
                    usable &= measured[k, node] or not (measured[k, i] and measured[k, j])
                count += usable
    for node in i, j:
        for entry in range(starts[node], starts[node + 1]):
            marks[neighbor[entry]] = 0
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
    samples: Samples, k: int, i: int, j: int, listed: Ints, most: int, weights: Floats, used: Ints,
    factor: Floats, loadings: Floats,
) -> tuple[int, float]:  # fmt: skip
    """Regress i and j on one listed variable after another, growing a Cholesky factor.

    Returns how many were used, which are put in `used`, and the correlation that is left.
    """
    variance_i, variance_j = _inner(samples, k, i, i, weights), _inner(samples, k, j, j, weights)
    covariance, count = _inner(samples, k, i, j, weights), 0
    for other in listed:
        if count >= most:
            break
        pivot = _inner(samples, k, other, other, weights)
        on_i, on_j = _inner(samples, k, other, i, weights), _inner(samples, k, other, j, weights)
        for a in range(count):
            entry = _inner(samples, k, other, used[a], weights)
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
            used[count], factor[count, count] = other, scale  # The diagonal is kept inverted.
            loadings[0, count], loadings[1, count] = on_i, on_j
            variance_i, variance_j = variance_i - on_i**2, variance_j - on_j**2
            covariance, count = covariance - on_i * on_j, count + 1
    if min(variance_i, variance_j) <= _NOTHING_LEFT:
        return count, np.nan
    return count, max(-1.0, min(covariance / np.sqrt(variance_i * variance_j), 1.0))


@inlined
def _residuals(
    samples: Samples, k: int, i: int, j: int, used: Ints, factor: Floats, loadings: Floats,
    residuals: Floats,
) -> None:  # fmt: skip
    cells = range(unsigned(samples.bounds[k]), unsigned(samples.bounds[k + 1]))
    for s in cells:
        residuals[0, s], residuals[1, s] = samples.rows[i, s], samples.rows[j, s]
    for a in range(len(used) - 1, -1, -1):
        slope_i, slope_j = loadings[0, a] * factor[a, a], loadings[1, a] * factor[a, a]
        for b in range(a):
            loadings[0, b] -= factor[a, b] * slope_i
            loadings[1, b] -= factor[a, b] * slope_j
        other = used[a]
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
    # Normal residuals give 1 + 2 r^2. Allowing only half of that excess keeps the far tail honest.
    return max(count * products / (squares_i * squares_j * (1 + correlation**2)), 1.0)
