"""The hierarchical penalty of Guo et al., alpha w_ij sqrt(|x|_1), as a sequence of lassos.

The square root lies below its tangent, so a lasso weighted by the tangents at the current entries
cannot raise the objective. The tangent at zero is vertical: a pair that leaves never returns.
Such rounds crawl, so each first tries the tangents that several of them are predicted to reach.
"""

import copy
from typing import NamedTuple

import numpy as np

from edgewise.runtime.typing import Floats
from edgewise.solvers.likelihood import Likelihood, LikelihoodSolver, Precisions
from edgewise.solvers.likelihood_kernels import FORBIDDEN

_MOST_ROUNDS = 500
_LOOK_AHEAD = 8
_ROUNDING = 1e-12


class _Round(NamedTuple):
    lasso: LikelihoodSolver
    fit: Precisions  #: with the objective and the certificate of the square root
    costs: Floats  #: (pairs,) alpha w_ij
    slopes: Floats  #: (pairs,) the lasso's penalty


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
        shares, shape = self.likelihood.shares, self.likelihood.sample.shape[1:]
        prior = np.broadcast_to(1.0 if weights is None else weights, shape)
        barred = np.where(prior, FORBIDDEN, 0.0)

        def judged(lasso: LikelihoodSolver, fit: Precisions, used: Floats) -> _Round:
            costs, used = alpha * prior[fit.first, fit.second], unit * used[fit.first, fit.second]
            sizes = np.abs(fit.entries).sum(axis=1)
            drift = np.abs(_slopes(costs, sizes) - used).max(initial=0.0) / unit
            objective = float(shares @ fit.losses + 2 * costs @ np.sqrt(sizes))
            violation = float(fit.violation + np.sqrt(len(shares)) * drift)
            return _Round(
                lasso, fit._replace(objective=objective, violation=violation), costs, used
            )

        def reweighted(last: _Round, slopes: Floats) -> _Round | None:
            """The next round; None unless it is solved and lowers the objective."""
            tangents, lasso, pairs = barred.copy(), copy.copy(last.lasso), last.fit[:2]
            tangents[pairs] = tangents[pairs[::-1]] = np.minimum(slopes / unit, FORBIDDEN)
            fit = lasso.solve(unit, 0.0, tangents)
            trial = judged(lasso, fit, tangents)
            rise = trial.fit.objective - last.fit.objective
            return trial if fit.violation <= self._tol and rise <= _ROUNDING * shape[0] else None

        last = judged(self._lasso, self._lasso.solve(unit, 0.0, weights), prior)
        history = [last.fit.objective]
        while last.fit.violation > self._tol and len(history) < _MOST_ROUNDS:
            following = reweighted(last, _ahead(last, shares, _LOOK_AHEAD))
            following = following or reweighted(last, _ahead(last, shares, 0))
            if following is None:
                break
            last = following
            history.append(last.fit.objective)
        return last.fit._replace(history=tuple(history))


def _slopes(costs: Floats, sizes: Floats) -> Floats:
    return costs / (2 * np.sqrt(np.maximum(sizes, 1e-300)))


def _ahead(last: _Round, shares: Floats, n_rounds: int) -> Floats:
    """The slopes after `n_rounds` more, if each pair were a quadratic problem on its own."""
    fit, sizes = last.fit, np.abs(last.fit.entries)
    pivots = fit.diagonal[:, fit.first] * fit.diagonal[:, fit.second]
    give = (sizes > 0) * (pivots.T + sizes**2) / shares
    slopes = _slopes(last.costs, sizes.sum(axis=1))
    for _ in range(n_rounds):
        moved = np.maximum(sizes + give * (last.slopes - slopes)[:, None], 0)
        slopes = _slopes(last.costs, moved.sum(axis=1))
    return slopes
