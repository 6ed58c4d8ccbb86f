"""The hierarchical penalty of Guo et al., alpha w_ij sqrt(|x|_1), as a sequence of lassos.

The square root lies below its tangent, so a lasso weighted by the tangents at the current entries
cannot raise the objective. The tangent at zero is vertical: a pair that leaves never returns.
"""

import copy

import numpy as np

from edgewise.runtime.typing import Floats
from edgewise.solvers.likelihood import Likelihood, LikelihoodSolver, Precisions
from edgewise.solvers.likelihood_kernels import FORBIDDEN

_MOST_ROUNDS = 1000


class HierarchicalSolver:
    """Reweights to a stationary point, from a start that depends on alpha but not on the path.

    The start is the lasso at (alpha^2 h / 2K)^(1/3), where h is an entry's typical curvature. That
    is the penalty's slope at the smallest entry which K groups can hold in common.
    """

    def __init__(self, likelihood: Likelihood, tol: float, n_threads: int = 1) -> None:
        self.likelihood, self._tol = likelihood, tol
        self._lasso = LikelihoodSolver(likelihood, tol / 4, n_threads)
        variances = likelihood.variances[likelihood.measured]
        curvature = likelihood.shares.mean() * np.median(variances if len(variances) else 1) ** 2
        self._start_factor = curvature / (2 * len(likelihood.shares))

    def alpha_max(self, weights: Floats | None) -> float:
        """The smallest alpha at which the start has no penalised edge."""
        return float(np.sqrt(self._lasso.alpha_max(weights) ** 3 / self._start_factor))

    def solve(self, alpha: float, weights: Floats | None = None) -> Precisions:
        """The certificate bounds the breach of stationarity, relative to the start's alpha."""
        unit = float(np.cbrt(alpha**2 * self._start_factor))
        fit = self._lasso.solve(unit, 0.0, weights)
        lasso = copy.copy(self._lasso)
        tangents = np.full(self.likelihood.sample.shape[1:], FORBIDDEN)
        if weights is not None:
            tangents[weights == 0] = 0.0
        history: list[float] = []
        while True:
            pairs = fit.first, fit.second
            costs = alpha * (1.0 if weights is None else weights[pairs])
            roots = np.sqrt(np.abs(fit.entries).sum(axis=1))
            history.append(float(self.likelihood.shares @ fit.losses + 2 * np.sum(costs * roots)))
            slopes = costs / (2 * roots * unit)
            used = tangents[pairs] if len(history) > 1 else costs / alpha
            drift = np.abs(slopes - used).max(initial=0.0)
            violation = float(fit.violation + np.sqrt(len(fit.losses)) * drift)
            reached = fit._replace(
                objective=history[-1], violation=violation, history=tuple(history)
            )
            if violation <= self._tol or len(history) == _MOST_ROUNDS:
                return reached
            tangents[tangents > 0] = FORBIDDEN
            tangents[pairs] = tangents[pairs[::-1]] = slopes
            fit = lasso.solve(unit, 0.0, tangents)
            if fit.violation > self._tol:  # An unsolved round might raise the objective.
                return reached
