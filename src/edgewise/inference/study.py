"""Prepared data, and the steps that the observed groups and every shuffle go through alike."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from edgewise.data.covariates import residualize
from edgewise.data.dataset import Dataset
from edgewise.data.ranks import normal_scores
from edgewise.data.statistics import Statistics
from edgewise.estimators.false_edges import FalseEdges
from edgewise.estimators.nodewise import NodewiseModel
from edgewise.network import Network
from edgewise.runtime.typing import Array, Bools, Floats, Ints
from edgewise.solvers.moments import Moments
from edgewise.solvers.partial import Given, PartialCorrelations, Samples, partial_correlations
from edgewise.solvers.penalty import Penalty, Weights

# The screening fit lets in this many false edges a variable. Only its graph is used, so a rough
# solution serves.
_SCREEN_FALSE_EDGES, _SCREEN_TOL = 0.5, 1e-2
# In groups this large, ranking a shuffle again would barely change its normal scores.
_FINELY_RANKED = 5000


@dataclass(frozen=True, eq=False)
class Study:
    """Complete data on a common scale, with all that must be allowed for in a test."""

    data: Dataset
    design: Floats  #: (samples, columns) covariates and hidden factors, still to be removed
    observed: Bools | None = None  #: the cells that were not imputed; None if all
    ranked: bool = True  #: whether values are normal scores within each group
    robust: bool = False  #: whether tests allow for samples of unequal spread
    n_threads: int = 1
    #: The weights of the screening fit: 1, or infinite for pairs that the user rules out.
    allowed: Weights | None = None
    #: The error that removing estimated factors leaves in a correlation, however many samples.
    blur: float = 0.0

    def regrouped(self, members: list[Ints], n_threads: int) -> "Study":
        """The study as it would be with other groups."""
        data = self.data.regrouped(members)
        if self.ranked and data.n_samples.min() < _FINELY_RANKED:
            data = normal_scores(data, n_threads=n_threads)
        return replace(self, data=data, n_threads=n_threads)

    @property
    def comparable(self) -> "Study":
        """The study less the variables that one group alone measures, if that leaves a pair."""
        return self._trimmed or self

    @cached_property
    def _trimmed(self) -> "Study | None":
        several = self.statistics.moments.measured.sum(axis=0) >= 2
        if not 2 <= several.sum() < len(several):
            return None
        return self.restricted(np.arange(len(self.data.groups)), several)

    def restricted(self, groups: Ints, variables: Bools) -> "Study":
        """Some groups and variables only."""
        if len(groups) == len(self.data.groups) and variables.all():
            return self
        data = self.data.with_groups(groups).with_variables(variables)
        observed = None if self.observed is None else self.observed[:, variables]
        allowed = self.allowed and self.allowed.among(variables)
        return replace(self, data=data, observed=observed, allowed=allowed)

    @cached_property
    def statistics(self) -> Statistics:
        """The moments of the residuals, with sample sizes that allow for the `blur`."""
        moments = self._moments
        worth = np.rint(_blurred(moments.n_samples, self.blur)).astype(np.int64)
        return Statistics(self.data.variables, self.data.groups, replace(moments, n_samples=worth))

    @cached_property
    def screen(self) -> Network:
        """A generous joint fit, whose alpha depends on the sample sizes alone."""
        model, alpha = self._screening()
        return model.solve(alpha).network

    def with_closest(self, graph: Network) -> Network:
        """`graph` and each variable's closest correlate.

        The joint penalty prefers links between equals, and so can miss those to a strong hub.
        """
        model, alpha = self._screening()
        closest = model.closest_pairs(alpha)
        return graph.joined(closest.where(~np.isin(closest.pair_keys, graph.pair_keys)))

    def _screening(self) -> tuple[NodewiseModel, float]:
        moments, p = self.statistics.moments, len(self.data.variables)
        everyone, weights = (
            np.ones((1, moments.n_groups), bool),
            self.allowed or Weights(np.ones(p)),
        )
        penalty = Penalty.joint(everyone, np.ones(1), moments.measured, weights)
        alpha = FalseEdges(penalty, moments.n_samples).alpha_for(_SCREEN_FALSE_EDGES * p)
        return NodewiseModel(self.statistics, penalty, _SCREEN_TOL, self.n_threads), alpha

    def correlations(self, first: Ints, second: Ints, given: Given) -> PartialCorrelations:
        """Each group's partial correlations of some pairs."""
        found = partial_correlations(self._samples, first, second, given, self.n_threads)
        return found._replace(information=_blurred(found.information, self.blur))

    @cached_property
    def _moments(self) -> Moments:
        """Their sample sizes are less the covariates removed."""
        data, spent = residualize(self.data, self.design)
        keep_rows = self.robust or self.observed is not None
        moments = Moments.from_samples(data.values, data.members, self.n_threads, keep_rows)
        return replace(moments, n_samples=np.maximum(moments.n_samples - spent, 2))

    @cached_property
    def _samples(self) -> Samples:
        members, observed = self.data.members, self.observed
        masks = None if observed is None else [observed[rows] for rows in members]
        return Samples.of(self._moments, self.data.n_samples, masks, self.robust)


def _blurred(information: Array, blur: float) -> Floats:
    """What so many samples are worth, once an error of this size is added to theirs."""
    return information / (1 + information * blur**2)
