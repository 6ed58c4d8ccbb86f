"""Data with a known truth, and scores against it."""

from edgewise.simulate.scenarios import scale_free, tree
from edgewise.simulate.scoring import Score, curve, score
from edgewise.simulate.simulation import Simulation

__all__ = ["Score", "Simulation", "curve", "scale_free", "score", "tree"]
