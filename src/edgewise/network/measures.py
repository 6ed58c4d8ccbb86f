"""The shape of a network, as a whole and around each variable."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from edgewise.network.coercion import as_network, positions
from edgewise.network.communities import find_modules
from edgewise.network.distances import shortest_paths
from edgewise.runtime.errors import check_count
from edgewise.runtime.tasks import generator
from edgewise.runtime.typing import Bools, Floats, Ints, Seed

_SAMPLED = ("betweenness", "closeness", "mean_path", "diameter")
_LEAST_HUB_DEGREE = 3
# Each step of PageRank shrinks its error by the damping factor.
_DAMPING, _PAGERANK_STEPS = 0.85, 150


class Measures(NamedTuple):
    #: Figures for the whole. Under `estimated` are the names of any that come from a sample.
    overall: dict[str, Any]
    #: One row a variable.
    nodes: pd.DataFrame


def measure(
    network: Any, variables: Iterable[Hashable] | None = None, *, rng: Seed = 0
) -> Measures:
    """Degrees, components, paths, clustering, centralities, hubs and modules.

    Every edge counts as one step, whatever its weight and sign.

    Parameters
    ----------
    network : Result, fitted estimator, Network, or table of `source` and `target`
        For one group, pass ``result.network.group(label)``.
    variables : names, optional
        Measure the network of these variables and the edges among them.
    rng : int or Generator
        Seeds Louvain's method, and the sources that are sampled in a large component.
    """
    network, stream = as_network(network), generator(rng)
    names, adjacency = network.variables, network.adjacency()
    if variables is not None:
        chosen = positions(names, variables)
        names, adjacency = names[chosen], adjacency[chosen][:, chosen]
    p = check_count("The number of variables", len(names), 1)
    # SciPy's graph routines take 32-bit indices.
    indices = adjacency.indices.astype(np.int32), adjacency.indptr.astype(np.int32)
    adjacency = sparse.csr_array((adjacency.data, *indices), shape=(p, p))

    degrees = np.diff(adjacency.indptr).astype(np.int64)
    components = connected_components(adjacency, directed=False)[1]
    sizes, paths = np.bincount(components), shortest_paths(adjacency, components, stream)
    triangles, wedges = _triangles(adjacency, degrees), degrees * (degrees - 1) / 2
    modules, pagerank, modularity, method = np.zeros(p, np.int64), np.zeros(p), 0.0, "none"
    if len(linked := np.flatnonzero(degrees)):
        core = adjacency[linked][:, linked]
        modules[linked], modularity, method = find_modules(core, stream)
        pagerank[linked] = _pagerank(core, degrees[linked])
    nodes = pd.DataFrame(
        {
            "variable": names,
            "degree": degrees,
            "hub": _hubs(degrees),
            "module": modules,
            "component_size": sizes[components],
            "clustering": triangles / np.maximum(wedges, 1),
            "betweenness": paths.betweenness,
            "closeness": paths.closeness,
            "pagerank": pagerank,
        }
    )
    overall = {
        "variables": p,
        "edges": adjacency.nnz // 2,
        "density": adjacency.nnz / max(p * (p - 1), 1),
        "mean_degree": adjacency.nnz / p,
        "isolated": int((sizes == 1).sum()),
        "components": int((sizes > 1).sum()),
        "largest_component": int(sizes.max()),
        "mean_path": paths.mean_path,
        "diameter": paths.diameter,
        "mean_clustering": float(nodes["clustering"].mean()),
        "transitivity": float(triangles.sum() / max(wedges.sum(), 1)),
        "modules": int(modules.max()),
        "modularity": modularity,
        "module_method": method,
        "estimated": list(_SAMPLED) if paths.n_sources else [],
        "sampled_sources": paths.n_sources,
    }
    return Measures(overall, nodes)


def _triangles(adjacency: sparse.csr_array, degrees: Ints) -> Floats:
    """How many each variable is in. Edges point to the busier end, so a hub costs no square."""
    order = np.argsort(degrees, kind="stable")
    upward = sparse.triu(adjacency[order][:, order], format="csr")
    outer, upper = (upward @ upward) * upward, (upward.T @ upward) * upward
    return (outer.sum(axis=1) + outer.sum(axis=0) + upper.sum(axis=1))[np.argsort(order)]


def _pagerank(adjacency: sparse.csr_array, degrees: Ints) -> Floats:
    rank = even = np.full(len(degrees), 1 / len(degrees))
    for _ in range(_PAGERANK_STEPS):
        rank = _DAMPING * (adjacency @ (rank / degrees)) + (1 - _DAMPING) * even
    return rank


def _hubs(degrees: Ints) -> Bools:
    """Degrees over two standard deviations above the mean of the linked variables."""
    linked = degrees[degrees > 0] if degrees.any() else degrees
    return (degrees > linked.mean() + 2 * linked.std()) & (degrees >= _LEAST_HUB_DEGREE)
