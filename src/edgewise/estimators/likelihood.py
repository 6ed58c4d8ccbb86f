"""The model and the solution behind `GraphicalLasso` and `JointGraphicalLasso`."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from edgewise.data.dataset import Dataset
from edgewise.data.summaries import Summary
from edgewise.estimators.model import Model, NoMinimumError, Solution
from edgewise.estimators.path import Walk
from edgewise.network import Network
from edgewise.network.graph import symmetric_matrix
from edgewise.runtime.progress import track
from edgewise.runtime.typing import Floats, Ints
from edgewise.solvers.hierarchical import HierarchicalSolver
from edgewise.solvers.likelihood import Likelihood, LikelihoodSolver, Precisions
from edgewise.solvers.likelihood_kernels import FORBIDDEN
from edgewise.solvers.penalty import Weights
from edgewise.solvers.refit import refit
from edgewise.solvers.working_set import NoMinimum

# EBIC's refits keep this much penalty, so that they exist on any graph.
_REFIT_ALPHA = 0.005
# "auto" looks this many factors of ten down at most. It stops once the graph has this many times
# the edges of the best so far, and this many more.
_MOST_DECADES = 4
_OVERSHOOT, _SPARE_EDGES = 1.5, 10


@dataclass(frozen=True, eq=False)
class LikelihoodSolution(Solution):
    alpha_joint: float
    fit: Precisions
    standardized: bool

    @cached_property
    def precisions(self) -> list[sparse.csr_array]:
        return [precision_matrix(self.fit, k) for k in range(len(self.origin.groups))]

    @cached_property
    def covariances(self) -> list[Floats]:
        inverses = (np.linalg.inv(precision.toarray()) for precision in self.precisions)
        return [(inverse + inverse.T) / 2 for inverse in inverses]

    @cached_property
    def network(self) -> Network:
        fit, origin, scales = self.fit, self.origin, np.sqrt(self.fit.diagonal.T)
        weights = 0.0 - fit.entries / (scales[fit.first] * scales[fit.second])
        return Network(
            origin.variables, origin.groups, fit.first, fit.second, weights, fit.entries != 0,
            origin.scales > 0,
        )  # fmt: skip

    def criterion_terms(self) -> tuple[float, Ints, Ints]:
        n_samples = self.origin.n_samples
        return float(n_samples @ self.fit.losses), self.network.present.sum(axis=0), n_samples

    def held_out_loss(self, data: Dataset) -> float:
        """Minus the mean log density of the samples."""
        origin, total = self.origin, 0.0
        for k, precision in enumerate(self.precisions):
            samples = origin.standardized(data, k) * (1 if self.standardized else origin.scales[k])
            constant = np.count_nonzero(origin.scales[k]) * np.log(2 * np.pi)
            total += np.vdot(samples @ precision, samples)
            total += len(samples) * (constant - self.fit.log_determinants[k])
        return float(total / (2 * data.n_samples.sum()))


class LikelihoodModel(Model):
    """A convex penalty, whose joint part is `alpha_joint`, or else `joint_ratio` times alpha."""

    def __init__(
        self, summary: Summary, likelihood: Likelihood, weights: Weights, *, standardized: bool,
        tol: float, n_threads: int, alpha_joint: float = 0.0, joint_ratio: float = 0.0,
        hierarchical: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(summary)
        self._likelihood, self._weights = likelihood, _dense(weights)
        self._standardized, self._joint, self._ratio = standardized, alpha_joint, joint_ratio
        solver = HierarchicalSolver if hierarchical else LikelihoodSolver
        self._solver = solver(likelihood, tol, n_threads)

    def alpha_max(self) -> float:
        with _explained():
            if isinstance(self._solver, HierarchicalSolver):
                return self._solver.alpha_max(self._weights)
            return self._solver.alpha_max(self._weights, self._joint, self._ratio)

    def solve(self, alpha: float) -> LikelihoodSolution:
        joint = self._joint or self._ratio * alpha
        with _explained():
            if isinstance(self._solver, HierarchicalSolver):
                fit = self._solver.solve(alpha, self._weights)
            else:
                fit = self._solver.solve(alpha, joint, self._weights)
        return LikelihoodSolution(
            self.origin, alpha, fit.objective, fit.violation, joint, fit, self._standardized
        )

    def solve_auto(self, n_alphas: int, max_degree: float, gamma: float) -> Solution:
        """The solution on the path whose graph has the lowest EBIC once it is refitted."""
        walk, values = Walk(self, max_degree), []
        steps = np.logspace(0, -_MOST_DECADES, _MOST_DECADES * (n_alphas - 1) + 1)
        for alpha in track((self.alpha_max() or 1.0) * steps, "Choosing alpha"):
            if not walk.step(float(alpha)):
                break
            network = walk.solutions[-1].network
            values.append(self.refitted_ebic(network, gamma))
            best = walk.solutions[np.argmin(values)]
            if network.n_edges > _OVERSHOOT * best.network.n_edges + _SPARE_EDGES:
                break
        if not values:
            raise NoMinimumError(walk.stop_reason)
        return best

    def refitted_ebic(self, network: Network, gamma: float) -> float:
        """EBIC without the shrinkage, less that of the empty graph.

        Every entry is a parameter, but an edge is one choice: of a pair and a set of groups.
        """
        n_choices = len(network.variables) ** 2 * (2 ** len(network.groups) - 1)
        total = 2 * gamma * math.log(n_choices) * network.n_edges
        for k, n_samples in enumerate(self.origin.n_samples):
            held = network.present[:, k]
            ends = np.array([network.first[held], network.second[held]])
            nodes, ends = np.unique(ends, return_inverse=True)
            if len(nodes):
                sample = self._likelihood.sample[k][np.ix_(nodes, nodes)]
                scales = np.sqrt(sample.diagonal())
                fit = refit(sample / np.outer(scales, scales), ends[0], ends[1], [_REFIT_ALPHA])
                total += n_samples * (fit.losses[0] - len(nodes)) + np.log(n_samples) * held.sum()
        return float(total)


def precision_matrix(fit: Precisions, k: int) -> sparse.csr_array:
    held, nodes = fit.entries[:, k] != 0, np.arange(fit.diagonal.shape[1])
    first, second = np.r_[fit.first[held], nodes], np.r_[fit.second[held], nodes]
    return symmetric_matrix(first, second, np.r_[fit.entries[held, k], fit.diagonal[k]], len(nodes))


def _dense(weights: Weights) -> Floats | None:
    """The p x p weights; None if all are 1."""
    if not len(weights.keys) and (weights.nodes == 1).all():
        return None
    dense, listed = np.outer(weights.nodes, weights.nodes), weights.listed
    dense[listed] = dense[listed[::-1]] = np.minimum(weights.of(*listed), FORBIDDEN)
    np.fill_diagonal(dense, 1.0)
    return dense


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except NoMinimum:
        raise NoMinimumError(
            "No positive definite minimum was reached: some variables are collinear, and the "
            "penalty between them is zero or nearly so. Raise alpha, or leave fewer pairs "
            "unpenalised."
        ) from None
