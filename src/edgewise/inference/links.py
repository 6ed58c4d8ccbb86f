"""Is there a link? A test of each candidate pair, corrected for all the pairs there are."""

from typing import NamedTuple

import numpy as np

from edgewise.data.covariates import residualize
from edgewise.inference.evidence import link_evidence, q_values
from edgewise.inference.neighbors import nothing, of_the_quieter_end, stronger_than_itself
from edgewise.inference.study import Study
from edgewise.network import Network
from edgewise.network.comparison import count_pairs
from edgewise.runtime.typing import Floats, Ints
from edgewise.solvers.partial import Given
from edgewise.solvers.penalty import Weights

# An edge is an echo if stronger ones leave less than this share of its evidence, and less than
# that of a p-value of 0.001.
_SHARE_LEFT, _ENOUGH_LEFT = 0.25, 7.0


class LinkTests(NamedTuple):
    p_values: Floats
    q_values: Floats
    n_pairs: int  #: that some group measures, and the prior allows


def find_links(
    study: Study, first: Ints, second: Ints, graph: Network, subjects: Ints | None
) -> LinkTests:
    """Test the pairs given their neighbours in `graph`, with Benjamini and Hochberg's correction.

    Pairs that are not listed count as tested and not significant, so choosing the candidates
    from the same data cannot lower a q-value.
    """
    graph = _without_echoes(study, graph)
    correlations = study.correlations(first, second, of_the_quieter_end(graph, first, second))
    dependence = None
    if subjects is not None:
        across = _correlations_across_groups(study, subjects)
        usable = correlations.information > 0
        dependence = across[first] * across[second] * usable[:, :, None] * usable[:, None, :]
        # Shrunk a little, so that even identical repeats can be inverted.
        dependence = np.where(np.eye(usable.shape[1], dtype=bool), 1, 0.99 * dependence)
    evidence = link_evidence(correlations, dependence)
    p_values, n_pairs = np.maximum(np.exp(-evidence), 1e-300), _n_tests(graph, study.allowed)
    return LinkTests(p_values, q_values(evidence, n_pairs * p_values, wary=True), n_pairs)


def _without_echoes(study: Study, graph: Network) -> Network:
    """The graph less the edges that more strongly correlated ones explain.

    The leaves of a strong hub enter the fit as each other's neighbours. Given all of those, their
    true links to the hub would vanish.
    """

    def evidence(given: Given) -> Floats:
        return link_evidence(study.correlations(graph.first, graph.second, given))

    plain = evidence(nothing(graph))
    left = evidence(stronger_than_itself(graph, plain))
    return graph.where(left > np.minimum(_SHARE_LEFT * plain, _ENOUGH_LEFT))


def _n_tests(graph: Network, allowed: Weights | None) -> int:
    """The pairs that could have been candidates, and at least one."""
    count, measured = count_pairs(graph.measured, graph.measured), graph.measured
    if allowed is not None:
        first, second = allowed.listed
        real = (first != second) & (measured[:, first] & measured[:, second]).any(axis=0)
        free = np.isfinite(allowed.values[real])
        count = int(free.sum() if allowed.only_listed else count - (~free).sum())
    return max(count, 1)


def _correlations_across_groups(study: Study, subjects: Ints) -> Floats:
    """(p, K, K): how each variable correlates with itself in the same subjects' other samples."""
    data = residualize(study.data, study.design)[0].centred(scale=True)
    totals = np.zeros((len(data.variables), len(data.groups), subjects.max() + 1))
    for k, rows in enumerate(data.members):
        np.add.at(totals[:, k].T, subjects[rows], np.nan_to_num(data.values[rows]))
    totals /= np.maximum(np.linalg.norm(totals, axis=2, keepdims=True), 1e-300)
    return totals @ totals.transpose(0, 2, 1)
