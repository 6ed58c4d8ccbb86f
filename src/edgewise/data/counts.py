"""Sequencing counts, and the depth to which each sample was sequenced."""

import numpy as np

from edgewise.runtime.threads import spans
from edgewise.runtime.typing import Floats
from edgewise.thresholds import ABUNDANCE_SPAN, DEPTH_SPAN, LEAST_COUNT_PEAK, LEAST_COUNT_VARIABLES

# Larger numbers are whole only because a float has no digits left for a fraction.
_MOST_PEAK = 2.0**53


def could_be_counts(values: Floats) -> bool:
    """Whether a table holds whole numbers from zero up, and not only small ones."""
    blocks = (values[rows] for rows in spans(len(values), 256))
    if any(((block < 0) | (block > np.floor(block))).any() for block in blocks):
        return False
    return bool(LEAST_COUNT_PEAK <= np.fmax.reduce(values, axis=None, initial=0) < _MOST_PEAK)


def look_like_counts(values: Floats) -> bool:
    """Whether they also bear a mark of sequencing."""
    if values.shape[1] < LEAST_COUNT_VARIABLES or not could_be_counts(values):
        return False
    seen = ~np.isnan(values)
    abundances, depths = (
        values.sum(axis, where=seen)[seen.any(axis)] / seen.sum(axis)[seen.any(axis)]
        for axis in (0, 1)
    )
    shallow, deep = np.quantile(depths, [0.05, 0.95])
    return abundances.max() > ABUNDANCE_SPAN * abundances.min() or deep > DEPTH_SPAN * shallow


def library_sizes(counts: Floats, rng: np.random.Generator) -> Floats:
    """Each sample's depth, relative to the mean: a weighted mean of counts over their averages.

    The plain total would follow a few abundant variables and pass their noise on to all, so each
    variable is weighed by its steadiness. Dividing by the best estimate would still tie the
    variables together negatively; a draw within its uncertainty leaves them independent.
    """
    seen = ~np.isnan(counts)
    relative = np.where(seen, counts, 0)
    means = relative.sum(axis=0) / np.maximum(seen.sum(axis=0), 1)
    relative /= np.where(means > 0, means, 1)
    # Work is done in place, and `einsum` takes `seen` as it is, where `@` would copy it to floats.
    weights, squares = means / (1 + means), np.empty_like(relative)
    for _ in range(4):
        used, totals = weights, np.maximum(np.einsum("sj,j->s", seen, weights), 1e-300)
        sizes = (relative @ used) / totals
        np.square(np.subtract(relative, sizes[:, None], out=squares), out=squares)
        squares *= seen
        squares /= 1 - used / (1.001 * used.sum())
        spread = squares.sum(axis=0)
        weights = np.divide(seen.sum(axis=0), spread, out=0 * spread, where=spread * means > 0)
        if not weights.any():
            break
        # Capped, or the steadiest variable would end up as the only one.
        weights = np.minimum(weights, np.quantile(weights[weights > 0], 0.9))

    sizes = np.maximum(sizes, sizes[sizes > 0].min())  # An empty sample stays empty.
    errors, logs = np.minimum(squares @ used**2 / (totals * sizes) ** 2, 1), np.log(sizes)
    signal = max(logs.var() - errors.mean(), 0)
    trust = signal / np.maximum(signal + errors, 1e-300)
    noise = np.sqrt(trust * errors) * rng.standard_normal(len(sizes))
    return np.exp(trust * (logs - logs.mean()) + noise)
