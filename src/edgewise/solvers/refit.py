"""The precision matrix of greatest likelihood on a given graph.

It is the limit of the lasso on the graph's edges as the penalty vanishes. Approaching it in steps
keeps every iterate positive definite, even where a variable has more neighbours than samples.
"""

from collections.abc import Sequence

import numpy as np

from edgewise.runtime.typing import Floats, Ints
from edgewise.solvers.likelihood import Likelihood, LikelihoodSolver, Precisions
from edgewise.solvers.likelihood_kernels import FORBIDDEN
from edgewise.solvers.working_set import NoMinimum

_VANISHING = (1e-2, 1e-4, 1e-6, 1e-8)
# Without a maximum, entries grow as fast as the penalty falls: a hundredfold at each step.
_RUNAWAY = 10


def refit(
    correlations: Floats, first: Ints, second: Ints, alphas: Sequence[float] = _VANISHING
) -> Precisions:
    """Fit one group, meeting the correlations of the edges to within twice the last alpha."""
    weights = np.full(correlations.shape, FORBIDDEN)
    weights[first, second] = weights[second, first] = 1.0
    solver = LikelihoodSolver(Likelihood(correlations[None], np.ones(1)), tol=1.0)
    fits: list[Precisions] = []
    for alpha in alphas:
        fits.append(solver.solve(alpha, 0.0, weights))
        runaway = len(fits) > 2 and (fits[-1].diagonal > _RUNAWAY * fits[-2].diagonal).any()
        if runaway or fits[-1].violation > 1:
            raise NoMinimum(proven=False)
    return fits[-1]
