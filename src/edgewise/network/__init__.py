"""The network type that every estimator returns, with its measures, comparison and export."""

from edgewise.network.comparison import Overlap, compare, overlap_p_value
from edgewise.network.graph import Network
from edgewise.network.measures import Measures, measure

__all__ = ["Measures", "Network", "Overlap", "compare", "measure", "overlap_p_value"]
