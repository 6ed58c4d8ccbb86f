"""Modules: sets of variables with more links among themselves than chance would give."""

from itertools import chain

import networkx as nx
import numpy as np

from edgewise.runtime.typing import Ints

# Girvan and Newman's method takes time in the cube of the graph's size.
_MOST_EDGES_TO_CUT = 80
# Louvain stops at a level that gains less modularity than this.
_LEAST_GAIN = 1e-4


def find_modules(graph: nx.Graph, size: int, rng: np.random.Generator) -> tuple[Ints, float, str]:
    """The module of each of `size` variables, the modularity, and the name of the method.

    `graph` holds the linked variables, by position. Modules count from 1, the largest first; a
    variable with no link has 0.
    """
    modules = np.zeros(size, np.int64)
    if not graph:
        return modules, 0.0, "none"
    if graph.number_of_edges() <= _MOST_EDGES_TO_CUT:
        cuts = chain([list(nx.connected_components(graph))], nx.community.girvan_newman(graph))
        best = max(cuts, key=lambda parts: nx.community.modularity(graph, parts))
        method = "edge betweenness"
    else:
        seed = int(rng.integers(2**32))
        best = nx.community.louvain_communities(graph, threshold=_LEAST_GAIN, seed=seed)
        method = "Louvain"
    for number, members in enumerate(sorted(best, key=lambda part: (-len(part), min(part))), 1):
        modules[list(members)] = number
    return modules, nx.community.modularity(graph, best), method
