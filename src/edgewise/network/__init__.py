"""The network type that every estimator returns, and its export."""

from edgewise.network.graph import Network

__all__ = ["Network"]
