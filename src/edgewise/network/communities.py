"""Modules: sets of variables with more links among themselves than chance would give."""

from itertools import chain

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

from edgewise.network.louvain import louvain
from edgewise.runtime.typing import Ints

# Girvan and Newman's method takes time in the cube of the graph's size.
_MOST_EDGES_TO_CUT = 80


def find_modules(adjacency: sparse.csr_array, rng: np.random.Generator) -> tuple[Ints, float, str]:
    """Each variable's module, from 1 for the largest; the modularity; and the method's name."""
    if adjacency.nnz <= 2 * _MOST_EDGES_TO_CUT:
        labels, method = _cut_by_betweenness(adjacency), "edge betweenness"
    else:
        labels, method = louvain(adjacency, rng), "Louvain"
    labels = pd.factorize(labels)[0]
    ranks = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))
    return ranks[labels] + 1, _modularity(adjacency, labels), method


def _modularity(adjacency: sparse.csr_array, labels: Ints) -> float:
    tails, heads = labels[np.array(adjacency.nonzero())]
    return float(np.mean(tails == heads) - np.square(np.bincount(tails) / len(tails)).sum())


def _cut_by_betweenness(adjacency: sparse.csr_array) -> Ints:
    """Remove the most central edge again and again, and keep the split of highest modularity."""
    graph = nx.from_scipy_sparse_array(adjacency)
    splits = chain([list(nx.connected_components(graph))], nx.community.girvan_newman(graph))
    best = max(splits, key=lambda parts: nx.community.modularity(graph, parts))
    labels = np.empty(len(graph), np.int64)
    for number, members in enumerate(best):
        labels[list(members)] = number
    return labels
