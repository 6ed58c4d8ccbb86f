"""Louvain's method, in whole numbers.

NetworkX's takes tens of seconds on a chain of 8,000 variables, longer than the fit that found it.
"""

import numpy as np
from scipy import sparse

from edgewise.runtime.jit import kernel
from edgewise.runtime.typing import Ints

_MOST_SWEEPS = 50


def louvain(adjacency: sparse.csr_array, rng: np.random.Generator) -> Ints:
    """Each node's module: move nodes between modules, merge each module into a node, and repeat."""
    graph, labels = adjacency.astype(np.int64), np.arange(adjacency.shape[0])
    while True:
        size = graph.shape[0]
        starts, neighbors = graph.indptr.astype(np.int64), graph.indices.astype(np.int64)
        moved = _move(starts, neighbors, graph.data, graph.sum(axis=1), rng.permutation(size))
        kept, modules = np.unique(moved, return_inverse=True)
        if len(kept) == size:
            return labels
        members = sparse.csr_array((np.ones(size, np.int64), (np.arange(size), modules)))
        graph, labels = (members.T @ graph @ members).tocsr(), modules[labels]


@kernel
def _move(starts: Ints, neighbors: Ints, weights: Ints, degrees: Ints, order: Ints) -> Ints:
    """From one module a node, move each to where it adds most modularity, until none moves."""
    modules, volumes, total = np.arange(len(order)), degrees.copy(), degrees.sum()
    ties = np.zeros_like(degrees)  # from the node in hand to each module
    for _ in range(_MOST_SWEEPS):
        settled = True
        for node in order:
            for entry in range(starts[node], starts[node + 1]):
                if neighbors[entry] != node:
                    ties[modules[neighbors[entry]]] += weights[entry]
            best = modules[node]
            volumes[best] -= degrees[node]
            most = total * ties[best] - degrees[node] * volumes[best]
            for entry in range(starts[node], starts[node + 1]):
                module = modules[neighbors[entry]]
                gain = total * ties[module] - degrees[node] * volumes[module]
                ties[module] = 0
                if gain > most:
                    best, most, settled = module, gain, False
            modules[node] = best
            volumes[best] += degrees[node]
        if settled:
            break
    return modules
