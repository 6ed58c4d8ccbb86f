"""Detection limits that scaling has made different in each sample."""

from dataclasses import replace

import numpy as np

from edgewise.data.dataset import Dataset
from edgewise.thresholds import LEAST_AT_FLOOR, LEAST_FLOOR_LEVELS


def with_common_floor(data: Dataset) -> Dataset:
    """Give one value to all the cells that lie at their own sample's floor.

    Arrays are floored and then standardised, and a count of zero becomes log(0.5 / depth). An
    undetected variable then follows its samples' floors, and so copies every other such variable.
    """
    lowest = np.fmin.reduce(data.values, axis=1, keepdims=True)
    at_floor = data.values == lowest
    n_tied = at_floor.sum(axis=1)
    floored = n_tied >= LEAST_AT_FLOOR
    at_floor[~floored] = False
    levels = np.unique(lowest[floored])
    n_own = np.count_nonzero(levels % 1)
    # Copies of one low variable tie too, but always the same ones.
    if (
        n_own < min(len(lowest) / 2, LEAST_FLOOR_LEVELS)
        or at_floor.any(axis=0).sum() == n_tied.max()
    ):
        return data
    return replace(data, values=np.where(at_floor, np.nanmin(lowest), data.values)).noting(
        f"{at_floor.mean():.0%} of the cells lie at a floor that differs from sample to sample, as "
        "a detection limit does after scaling. They were given one lowest value."
    )
