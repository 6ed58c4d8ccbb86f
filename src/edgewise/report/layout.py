"""Where to draw each variable. Time and memory are quadratic, so it is for the part shown."""

import numpy as np
from scipy.sparse.csgraph import connected_components, shortest_path
from scipy.spatial.distance import cdist

from edgewise.network.graph import symmetric_matrix
from edgewise.runtime.typing import Floats, Ints

_STEPS = 150
# Between components, where a lone edge has length 1.
_GAP = 1.2
_ASPECT = 1.25


def lay_out(ends: Ints, size: int) -> Floats:
    """(size, 2) positions: each component on its own, packed in rows from the largest down."""
    if not size:
        return np.empty((0, 2))
    adjacency = symmetric_matrix(ends[:, 0], ends[:, 1], np.ones(len(ends)), size).toarray()
    # Edges between busy variables are longer, which opens up the crowded middle.
    degrees = adjacency.sum(axis=0)
    lengths = adjacency * np.sqrt((degrees[:, None] + degrees) / 2)
    components = connected_components(adjacency, directed=False)[1]
    members = [np.flatnonzero(components == k) for k in range(components.max() + 1)]
    members.sort(key=len, reverse=True)
    shapes = [_spread(shortest_path(lengths[np.ix_(m, m)])) for m in members]
    corners = _pack(np.array([shape.max(axis=0) + _GAP for shape in shapes]))
    points = np.empty((size, 2))
    for rows, shape, corner in zip(members, shapes, corners, strict=True):
        points[rows] = shape + corner
    return points * [1, -1]


def _spread(distances: Floats) -> Floats:
    """Points whose distances match those along the graph, by stress majorisation."""
    n = len(distances)
    if n <= 2:
        return np.array([[0, 0], [0.8, 0.45]])[:n]
    centring = np.eye(n) - 1 / n
    values, vectors = np.linalg.eigh(-centring @ distances**2 @ centring / 2)
    # Classical scaling puts the leaves of one hub on one spot, and jitter parts them.
    points = vectors[:, -2:] * np.sqrt(np.abs(values[-2:]))
    points += np.random.default_rng(0).normal(scale=0.1, size=(n, 2))
    inverse = np.divide(1, distances, out=np.zeros((n, n)), where=distances > 0)
    solve = np.linalg.inv(_laplacian(inverse**2) + 1 / n)
    for _ in range(_STEPS):
        points = solve @ (_laplacian(inverse / (cdist(points, points) + 1e-9)) @ points)
    points = points @ np.linalg.svd(points, full_matrices=False)[2].T
    return points - points.min(axis=0)


def _laplacian(weights: Floats) -> Floats:
    return np.diag(weights.sum(axis=1)) - weights


def _pack(boxes: Floats) -> Floats:
    """The corner of each box, put at the highest place under those before it."""
    cell = _GAP / 3
    widths = np.ceil(boxes[:, 0] / cell).astype(int)
    wanted = np.sqrt(1.2 * _ASPECT * boxes.prod(axis=1).sum()) / cell
    skyline, corners = np.zeros(max(widths.max(), int(wanted))), []
    for width, height in zip(widths, boxes[:, 1], strict=True):
        levels = np.lib.stride_tricks.sliding_window_view(skyline, width).max(axis=1)
        left = levels.argmin()
        corners.append((left * cell, levels[left]))
        skyline[left : left + width] = levels[left] + height
    return np.array(corners)
