"""Random networks with the degrees of a given one. An edge is the key first * p + second."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from edgewise.runtime.typing import Bools, Ints

# Between draws each edge moves about this often, which takes more sweeps in a dense network.
_MOVES, _MOST_SWEEPS = 5, 100
_PILOT_SWEEPS, _DISCARDED_DRAWS = 20, 3


def rewirings(
    keys: Ints, p: int, allowed: Callable[[Ints], Bools], rng: np.random.Generator
) -> Iterator[Ints]:
    """An endless chain of networks with the degrees of `keys`, on the `allowed` pairs."""
    keys = keys.copy()

    def move(n_sweeps: int) -> int:
        return sum(_sweep(keys, p, allowed, rng) for _ in range(n_sweeps))

    moved = move(_PILOT_SWEEPS) / _PILOT_SWEEPS
    n_sweeps = min(math.ceil(_MOVES * len(keys) / max(moved, 1e-9)), _MOST_SWEEPS)
    move(_DISCARDED_DRAWS * n_sweeps)
    while True:
        move(n_sweeps)
        yield keys.copy()


def _sweep(keys: Ints, p: int, allowed: Callable[[Ints], Bools], rng: np.random.Generator) -> int:
    """Pair the edges at random, turn a-b and c-d into a-d and c-b, and count the edges moved.

    A swap is made only if its old and new edges appear in no other. The same pairing would then
    undo the sweep, so that the chain favours no network over another.
    """
    rng.shuffle(keys)
    old = keys[: len(keys) // 2 * 2].reshape(2, -1)
    ends = np.array(np.divmod(old, p))
    kept, traded = np.where(rng.random(old.shape) < 0.5, ends, ends[::-1])
    low, high = np.minimum(kept, traded[::-1]), np.maximum(kept, traded[::-1])
    new = low * p + high
    _, places, counts = np.unique(np.r_[new.ravel(), keys], return_inverse=True, return_counts=True)
    alone = (counts[places[: 2 * new.size]] == 1).reshape(4, -1).all(axis=0)
    valid = alone & ((low < high) & allowed(new)).all(axis=0)
    old[:, valid] = new[:, valid]
    return 2 * int(valid.sum())
