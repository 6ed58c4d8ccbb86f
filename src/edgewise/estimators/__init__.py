"""Published methods as scikit-learn estimators, solved exactly."""

from edgewise.estimators.base import NetworkEstimator
from edgewise.estimators.differential import DifferentialNetwork
from edgewise.estimators.jewel import Jewel
from edgewise.estimators.neighborhood import NeighborhoodSelection
from edgewise.estimators.nonparanormal import NormalScores, skeptic_correlation
from edgewise.estimators.path import Path
from edgewise.estimators.prior import Prior

__all__ = [
    "DifferentialNetwork",
    "Jewel",
    "NeighborhoodSelection",
    "NetworkEstimator",
    "NormalScores",
    "Path",
    "Prior",
    "skeptic_correlation",
]
