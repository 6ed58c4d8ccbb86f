"""The working-set loop that every sparse estimator shares.

The loss is minimised over a short list of blocks, and a scan then looks for others that should
join. Between scans each node carries a *bound* such that, for every block outside the list,

    level <= (bound[first] + bound[second]) / 2.

(Under a directed penalty, level <= bound[first].) A scan sets the bounds, and movement of the
coefficients raises them. Only nodes whose bound has passed alpha are scanned again; when there are
none, the solution is optimal over all pairs.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from edgewise.runtime.typing import Bools, Floats
from edgewise.solvers.blocks import Blocks
from edgewise.solvers.penalty import Penalty
from edgewise.solvers.scan import Gradient, Scanner

# Blocks above this share of alpha are taken in early. The gap is room for drift between scans.
_NEAR = 0.93
# Blocks at zero stay in the working set above this share of alpha.
_KEEP = 0.97
# After a scan that finds levels this far above alpha another will follow, so a rough descent does.
_FAR, _ROUGH_TOL = 1.3, 0.02
# The blocks that a scan may add for each node, beyond the mean degree so far.
_CAPACITY = 24
_MOST_ROUNDS = 500


class Descent(NamedTuple):
    """The outcome of minimising over a working set."""

    violation: float  #: the largest breach of optimality in it, relative to the penalty
    #: (p,) a block's gradient has moved by at most the sum of its nodes' drifts
    drift: Floats


class Loss(Protocol):
    """A smooth convex loss, with whatever state tracks the current coefficients."""

    def descend(self, blocks: Blocks, alpha: float, tol: float) -> Descent:
        """Minimise loss and penalty over `blocks`, updating their `coef` and `level`."""

    def gradient(self, blocks: Blocks, stale: Bools) -> Gradient:
        """The gradient at the current coefficients, for at least the pairs that touch `stale`."""


@dataclass
class WorkingSet:
    """Solves one problem for any sequence of alphas, each from where the last one ended."""

    loss: Loss
    penalty: Penalty
    tol: float
    n_threads: int = 1

    def __post_init__(self) -> None:
        self.blocks = Blocks.unpenalized(self.penalty)
        self._bounds = np.full(len(self.penalty.weights.nodes), np.inf)
        self._scanner = Scanner(self.penalty, self.n_threads)

    def alpha_max(self) -> float:
        """The smallest alpha at which every penalised block is zero. Call it before `solve`."""
        self._descend(1.0, min(self.tol, 1e-10))
        self._rescan(self._bounds > 0, 0.0, 4)
        self._descend(1.0, np.inf)  # Moves nothing, and gives the levels in double precision.
        return float(self.blocks.level[self.blocks.weight > 0].max(initial=0.0))

    def solve(self, alpha: float) -> float:
        """Minimise at `alpha`. Returns the largest breach of optimality over all pairs."""
        rough = False
        for _ in range(_MOST_ROUNDS):
            tol = max(self.tol, _ROUGH_TOL) if rough else self.tol
            violation = self._descend(alpha, tol)
            stale = self._bounds > alpha
            if not stale.any():
                if not rough:
                    return violation
                rough = False
                continue
            degree = 2 * np.count_nonzero(self.blocks.nonzero) / len(stale)
            highest = self._rescan(stale, alpha, _CAPACITY + int(degree))
            if highest <= alpha and not rough:
                return violation
            rough = highest > _FAR * alpha
        violation = self._descend(alpha, self.tol)
        return max(violation, self._bounds.max() / alpha - 1)

    def _descend(self, alpha: float, tol: float) -> float:
        if not len(self.blocks.first):
            return 0.0
        violation, drift = self.loss.descend(self.blocks, alpha, tol)
        self._bounds += (1 if self.penalty.directed else 2) * drift * self.penalty.sensitivity
        return violation

    def _rescan(self, stale: Bools, alpha: float, capacity: int) -> float:
        """Renew the blocks at zero. Returns a bound on the levels of those that were not held."""
        blocks = self.blocks
        gradient = self.loss.gradient(blocks, stale)
        scanned = np.zeros(len(stale), bool)
        scanned[gradient.rows] = True
        # A block may leave only if this scan covers it; otherwise no bound would.
        covered = scanned[blocks.first]
        if not self.penalty.directed:
            covered |= scanned[blocks.second]
        blocks = blocks.where(~covered | (blocks.level > _KEEP * alpha) | (blocks.weight == 0))
        found, ceilings = self._scanner.scan(gradient, blocks, _NEAR * alpha, capacity)
        unscanned = self._bounds if self.penalty.directed else np.maximum(self._bounds, ceilings)
        self._bounds = np.where(scanned, ceilings, unscanned)
        self.blocks = blocks.joined(found)
        return max(found.level.max(initial=0.0), self._bounds.max())
