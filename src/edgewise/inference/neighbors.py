"""The neighbours that a pair is conditioned on, which depend on the question asked of it."""

import numpy as np

from edgewise.network import Network
from edgewise.runtime.typing import Floats, Ints
from edgewise.solvers.blocks import Incidence
from edgewise.solvers.partial import Given


def ranked_neighbors(graph: Network, importance: Floats | None = None) -> Incidence:
    """Each node's neighbours, from its most important edge down; by default the strongest."""
    importance = np.square(graph.weights).sum(axis=1) if importance is None else importance
    order = np.argsort(-importance, kind="stable")
    return Incidence.of(graph.first[order], graph.second[order], len(graph.variables))


def of_both_ends(graph: Network, first: Ints, second: Ints) -> Given:
    """For estimates: given these, a correlation is the one given all other variables."""
    return Given(ranked_neighbors(graph), _degrees(graph, first, second), alike=True)


def nothing(graph: Network) -> Given:
    """For the plain correlations of the graph's own edges."""
    return in_common(graph)._replace(common=False)


def stronger_than_itself(graph: Network, strength: Floats) -> Given:
    """For the graph's own edges: the stronger edges at the end where fewer outrank it."""
    neighbors, reach = _outranking(graph, strength, strength)
    return Given(neighbors, reach * (reach <= reach[:, ::-1]), alike=False, common=False)


def of_the_quieter_end(graph: Network, first: Ints, second: Ints) -> Given:
    """For links: one end's neighbours suffice to explain away a pair that has no link.

    A hub's neighbours would explain much of the hub itself, and with it its true links.
    """
    degrees = _degrees(graph, first, second)
    return Given(ranked_neighbors(graph), degrees * (degrees <= degrees[:, ::-1]), alike=False)


def in_common(graph: Network) -> Given:
    """For differences of the graph's own edges: the neighbours through which a pair also relates.

    The others only rescale its correlation, at a great cost in power.
    """
    return Given(ranked_neighbors(graph), np.zeros((graph.n_edges, 2), np.int64), alike=True)


def in_common_or_changed(graph: Network, evidence: Floats, clear: float) -> Given:
    """Also the neighbours whose own edge differs clearly, and more than the pair's does.

    Such an edge changes the variance of its ends, and so the correlations of the edges beside it.
    """
    return Given(*_outranking(graph, evidence, np.maximum(evidence, clear)), alike=True)


def _outranking(graph: Network, importance: Floats, bars: Floats) -> tuple[Incidence, Ints]:
    """The neighbours by importance, and how many at each end of each edge are above its bar."""
    neighbors, ranks = ranked_neighbors(graph, importance), np.sort(-importance).searchsorted(-bars)
    # Entries are sorted by node and then by rank, so one search counts them all.
    nodes = np.arange(len(graph.variables)).repeat(np.diff(neighbors.starts))
    keys = nodes * graph.n_edges + neighbors.end // 2
    ends = np.column_stack([graph.first, graph.second])
    reach = keys.searchsorted(ends * graph.n_edges + ranks[:, None]) - neighbors.starts[ends]
    return neighbors, reach


def _degrees(graph: Network, first: Ints, second: Ints) -> Ints:
    return graph.degrees.to_numpy()[np.column_stack([first, second])]
