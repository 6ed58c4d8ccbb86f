"""Detection limits that scaling has made different in each sample."""

from dataclasses import replace

import numpy as np

from edgewise.data.dataset import Dataset

# A sample has a floor if this many variables share its lowest value.
_LEAST_TIED = 3
# The steps of a rating scale also differ among samples, but they are whole numbers, or few.
_MANY_LEVELS = 20


def with_common_floor(data: Dataset) -> Dataset:
    """Give one value to all the cells that lie at their own sample's floor.

    Arrays are floored and then standardised, and a count of zero becomes log(0.5 / depth). An
    undetected variable then follows its samples' floors, and so copies every other such variable.
    """
    lowest = np.fmin.reduce(data.values, axis=1, keepdims=True)
    at_floor = data.values == lowest
    n_tied = at_floor.sum(axis=1)
    floored = n_tied >= _LEAST_TIED
    at_floor[~floored] = False
    levels = np.unique(lowest[floored])
    n_own = np.count_nonzero(levels % 1)
    # Copies of one low variable tie too, but always the same ones.
    if n_own < min(len(lowest) / 2, _MANY_LEVELS) or at_floor.any(axis=0).sum() == n_tied.max():
        return data
    return replace(data, values=np.where(at_floor, np.nanmin(lowest), data.values)).noting(
        f"{at_floor.mean():.0%} of the cells lie at a floor that differs from sample to sample, as "
        "a detection limit does after scaling. They were given one lowest value."
    )
