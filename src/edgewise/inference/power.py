"""The smallest effects that a study of this size would find four times out of five."""

import numpy as np
from scipy import special

from edgewise.runtime.typing import Ints

_POWER = 0.8


def detectable_link(n_samples: Ints, level: float) -> float:
    """The partial correlation, of one size in all groups, that passes a p-value of `level`."""
    n_groups = len(n_samples)
    shift = special.chndtrinc(special.chdtri(n_groups, level), n_groups, 1 - _POWER)
    return float(np.tanh(np.sqrt(shift / np.maximum(n_samples - 3, 1).sum())))


def detectable_difference(n_samples: Ints, level: float) -> float:
    """The partial correlation in the smallest group, against none in the others, that does so."""
    information, freedom = np.maximum(n_samples - 3, 1), len(n_samples) - 1
    shift = special.chndtrinc(special.chdtri(freedom, level), freedom, 1 - _POWER)
    variance = 1 / information.min() + 1 / (information.sum() - information.min())
    return float(np.tanh(np.sqrt(shift * variance)))
