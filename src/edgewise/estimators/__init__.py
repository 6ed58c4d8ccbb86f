"""Published methods as scikit-learn estimators, solved exactly."""

from edgewise.estimators.base import NetworkEstimator
from edgewise.estimators.jewel import Jewel
from edgewise.estimators.neighborhood import NeighborhoodSelection
from edgewise.estimators.path import Path
from edgewise.estimators.prior import Prior

__all__ = ["Jewel", "NeighborhoodSelection", "NetworkEstimator", "Path", "Prior"]
