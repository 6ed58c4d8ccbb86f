"""The penalty on a pair of variables: its parts, and its weight.

A pair (i, j) has C coefficients, its *components*. In a node-wise model these are, for each group,
the coefficient of j in the regression of i, and then for each group the reverse. (A *directed*
penalty has only the first half, and treats (j, i) as another pair.) The coefficients
are a sum of *parts*, each of which covers some components and costs

    alpha * w_ij * factor[part] * sqrt(components of the part that are measured) * its norm.

One part of one pair is a *block*: the unit that is zero or not, and that the solvers update.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from edgewise.runtime.typing import Bools, Floats, Ints


@dataclass(frozen=True)
class Weights:
    """w_ij = nodes[i] * nodes[j] * the pair's listed value, which is 1 where none is listed.

    A listed 0 leaves the pair unpenalised, and infinity forbids it.
    """

    nodes: Floats  #: (p,) positive
    keys: Ints = field(default_factory=lambda: np.empty(0, np.int64))  #: i * p + j, i <= j, sorted
    values: Floats = field(default_factory=lambda: np.empty(0))
    only_listed: bool = False  #: whether the pairs that are not listed are forbidden

    def of(self, first: Ints, second: Ints) -> Floats:
        """The weights of the pairs (first, second), in either order."""
        weights = self.nodes[first] * self.nodes[second]
        unlisted = np.inf if self.only_listed else 1.0
        if not len(self.keys):
            return weights * unlisted
        keys = np.minimum(first, second) * len(self.nodes) + np.maximum(first, second)
        places = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return weights * np.where(self.keys[places] == keys, self.values[places], unlisted)

    def allowed_or_not(self) -> "Weights":
        """These weights with all but the forbidden ones set to 1."""
        values = np.where(self.values == np.inf, np.inf, 1.0)
        return replace(self, nodes=np.ones_like(self.nodes), values=values)

    @cached_property
    def listed(self) -> tuple[Ints, Ints]:
        return np.divmod(self.keys, len(self.nodes))

    @cached_property
    def lightest(self) -> Floats:
        """(p,): for each node, a lower bound on the positive weights of its pairs."""
        lightest = self.nodes * self.nodes.min()
        if len(self.keys):
            weights = np.where(self.values > 0, self.of(*self.listed), np.inf)
            for end in self.listed:
                np.minimum.at(lightest, end, weights)
        return lightest


@dataclass(frozen=True)
class Penalty:
    """The parts into which every pair's coefficients are split, and what each costs."""

    members: Bools  #: (parts, C) the components of each part
    factors: Floats  #: (parts,)
    measured: Bools  #: (C, p) a component exists where it measures both variables
    weights: Weights
    directed: bool = False
    diagonal: bool = False  #: whether a variable also pairs with itself

    @classmethod
    def joint(cls, subsets: Bools, factors: Floats, measured: Bools, weights: Weights) -> "Penalty":
        """One part for each subset of groups (parts, K), over both directions of the pair."""
        members = np.concatenate([subsets, subsets], axis=1)
        return cls(members, factors, np.concatenate([measured, measured]), weights)

    @classmethod
    def lasso(cls, measured: Bools, weights: Weights) -> "Penalty":
        """Every coefficient of a single group on its own."""
        return cls(np.ones((1, 1), bool), np.ones(1), measured, weights, directed=True)

    @classmethod
    def entrywise(cls, measured: Bools, weights: Weights) -> "Penalty":
        """Every entry of one symmetric matrix on its own, the diagonal included."""
        return cls(np.ones((1, 1), bool), np.ones(1), measured[None], weights, diagonal=True)

    @cached_property
    def complete(self) -> bool:
        """Whether every group measures every variable."""
        return bool(self.measured.all())

    @cached_property
    def full_units(self) -> Floats:
        """(parts,): `units` of a pair that every group measures."""
        return self.factors * np.sqrt(self.members.sum(axis=1))

    @cached_property
    def sensitivity(self) -> Floats:
        """(p,): a bound on 1 / (unit * weight) over each node's penalised blocks."""
        least = self.full_units.min() if self.complete else self.factors.min()
        return 1 / (least * self.weights.lightest)

    def units(self, first: Ints, second: Ints, part: Ints) -> Floats:
        """The penalty on each block's norm at alpha = 1 and weight 1; zero if it has no data."""
        if self.complete:
            return self.full_units[part]
        present = self.members[part].T & self.measured[:, first] & self.measured[:, second]
        return self.factors[part] * np.sqrt(present.sum(axis=0))
