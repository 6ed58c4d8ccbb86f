"""Sequencing counts, and the depth to which each sample was sequenced."""

import numpy as np

from edgewise.runtime.typing import Floats

# With fewer variables depth cannot be told from their links; with smaller values these are more
# likely ratings or genotypes.
_LEAST_VARIABLES, _LEAST_PEAK = 15, 11


def look_like_counts(values: Floats) -> bool:
    """Whether a table holds whole numbers from zero up, skewed as counts are across variables."""
    if values.shape[1] < _LEAST_VARIABLES or np.nansum(values[0] % 1):
        return False
    if np.nanmin(values) < 0 or np.nanmax(values) < _LEAST_PEAK:
        return False
    return not np.nansum(values % 1)


def library_sizes(counts: Floats) -> Floats:
    """Each sample's depth, relative to the mean: a weighted mean of counts over their averages.

    The plain total would follow a few abundant variables and pass their noise on to all. Weighing
    each variable by its steadiness passes on the least.
    """
    seen = ~np.isnan(counts)
    counts = np.where(seen, counts, 0)
    means = counts.sum(axis=0) / np.maximum(seen.sum(axis=0), 1)
    relative, weights = counts / np.where(means > 0, means, 1), means / (1 + means)
    for _ in range(3):
        sizes = (relative @ weights) / np.maximum(seen @ weights, 1e-300)
        sizes = np.where(sizes > 0, sizes, 1)  # An empty sample stays empty.
        spread = np.square((relative - sizes[:, None]) * seen).sum(axis=0)
        weights = np.divide(seen.sum(axis=0), spread, out=0 * spread, where=spread * means > 0)
        if not weights.any():
            break
        # Capped, or the steadiest variable would end up as the only one.
        weights = np.minimum(weights, np.quantile(weights[weights > 0], 0.8))
    return sizes
