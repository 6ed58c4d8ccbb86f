"""Shortest paths, and the centralities made of them, in time linear in the graph's size.

Each round searches from one new source in every component at once. A component with no more
variables than there are rounds is searched from all of them, so its figures are exact.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import spsolve_triangular

from edgewise.runtime.typing import Floats, Ints

# Rounds go on until this many variables and edge ends have been visited.
_VISITS, _LEAST_ROUNDS = 2_000_000, 64


class Distances(NamedTuple):
    betweenness: Floats
    closeness: Floats
    mean_path: float  #: over the pairs that a path joins
    diameter: int
    n_sources: int | None  #: sampled in each large component; None if all is exact


def shortest_paths(
    adjacency: sparse.csr_array, components: Ints, rng: np.random.Generator
) -> Distances:
    """Centralities are scaled as NetworkX scales them."""
    p, sizes = len(components), np.bincount(components)
    if not adjacency.nnz:
        return Distances(np.zeros(p), np.zeros(p), 0.0, 0, None)
    n_rounds = int(min(sizes.max(), max(_VISITS // (p + adjacency.nnz), _LEAST_ROUNDS)))
    order = np.lexsort((rng.random(p), components))
    turn = np.empty(p, np.int64)
    turn[order] = np.arange(p) - (sizes.cumsum() - sizes)[components[order]]

    (tails, heads), (through, length, furthest) = adjacency.nonzero(), np.zeros((3, p))
    for current in range(n_rounds):
        distance = _search(adjacency, np.flatnonzero(turn == current))
        through += _dependencies(tails, heads, distance)
        length += distance.clip(min=0)
        furthest = np.maximum(furthest, distance)
    # A search from the most remote variable tightens the bound, and makes it exact on a tree.
    diameter = max(furthest.max(), _search(adjacency, furthest.argmax(0, keepdims=True)).max())

    others = sizes[components] - 1
    n_seen = np.minimum(others + 1, n_rounds) - (turn < n_rounds)
    through, length = np.array([through, length]) * others / np.maximum(n_seen, 1)
    return Distances(
        betweenness=through / max((p - 1) * (p - 2), 1),
        closeness=others**2 / np.maximum(length, 1) / (p - 1),
        mean_path=float(length.sum() / others.sum()),
        diameter=int(diameter),
        n_sources=n_rounds if n_rounds < sizes.max() else None,
    )


def _search(adjacency: sparse.csr_array, sources: Ints) -> Floats:
    """Steps from the source in each variable's component; -1 where there is none."""
    steps = dijkstra(adjacency, indices=sources, unweighted=True, min_only=True)
    return np.where(np.isfinite(steps), steps, -1)


def _dependencies(tails: Ints, heads: Ints, distance: Floats) -> Floats:
    """How many shortest paths from its source pass through each variable, with ties shared.

    These are the two sweeps of Brandes's algorithm. In order of distance, each is triangular.
    """
    p, onward = len(distance), distance[heads] == distance[tails] + 1
    order, rank = np.argsort(distance, kind="stable"), np.empty(p, np.int32)
    rank[order] = np.arange(p)
    steps = sparse.csr_array(
        (np.ones(onward.sum()), (rank[heads[onward]], rank[tails[onward]])), shape=(p, p)
    )
    sweep = sparse.eye_array(p, format="csr") - steps
    n_paths = spsolve_triangular(sweep, (distance[order] <= 0).astype(float), unit_diagonal=True)
    shares = spsolve_triangular(sweep.T, 1 / n_paths, lower=False, unit_diagonal=True)
    return np.where(distance > 0, (n_paths * (shares - 1 / n_paths))[rank], 0)
