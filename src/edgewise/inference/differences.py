"""Does a link differ? Evidence from the groups, judged against the same from shuffled labels."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from edgewise.data.shuffles import shuffle
from edgewise.inference.evidence import difference_evidence, link_evidence, q_values
from edgewise.inference.neighbors import in_common, in_common_or_changed
from edgewise.inference.study import Study
from edgewise.runtime.tasks import resample
from edgewise.runtime.typing import Bools, Floats, Ints, Seed
from edgewise.solvers.partial import Given, PartialCorrelations

# A variable's evidence is the sum of its pairs' above this, which is a nominal p-value of 0.05.
_NOTABLE = 3.0
# Shuffles need this many variables that all their groups measure, if that many can be had.
_LEAST_SHARED = 50
_VALUES_AT_ONCE = 50_000_000
# Evidence of a change that is clear enough to allow for in the edges beside it.
_CLEAR = 12.0


class Calibrated(NamedTuple):
    """Evidence beside what shuffles made of it."""

    evidence: Floats
    expected: Floats  #: how many tests of a shuffle reach each value
    p_values: Floats
    q_values: Floats


class DifferenceTests(NamedTuple):
    pair_keys: Ints  #: first * p + second, as a network's
    pairs: Calibrated
    variables: Calibrated  #: of all p variables, with NaN for those that cannot be compared
    overall_p_value: float


class _Evidence(NamedTuple):
    first: Ints
    second: Ints
    pairs: Floats
    variables: Floats


def find_differences(
    study: Study, strata: Ints | None, *, n_shuffles: int, rng: Seed,
    on_pace: Callable[[float], None],
) -> DifferenceTests | None:  # fmt: skip
    """Test the pairs of the screening fit, each variable, and the whole. None if nothing can be."""
    measured = study.statistics.moments.measured
    comparable = measured.sum(axis=0) >= 2
    groups, shared = shufflable(measured)
    if shared.sum() < 2:
        on_pace(0.0)
        return None
    discount = np.log(comparable.sum() / 2) / 2
    observed = _weigh(study.comparable, discount)
    # A copy without the fits made so far, which a cluster would otherwise be sent.
    source = replace(study.restricted(groups, shared))
    at_once = shuffles_at_once(source.data.values.size, study.n_threads)
    threads_each = study.n_threads // at_once

    def by_chance(_: int, stream: np.random.Generator) -> tuple[Any, ...]:
        members = shuffle(source.data.members, stream, strata)
        null = _weigh(source.regrouped(members, threads_each), discount, stream)
        return (
            _reaching(null.pairs, observed.pairs), _reaching(null.variables, observed.variables),
            len(null.pairs), null.variables.sum(),
        )  # fmt: skip

    pairs, variables = np.zeros(len(observed.pairs)), np.zeros(len(observed.variables))
    sizes, totals = [], []
    for on_pairs, on_variables, size, total in resample(
        by_chance, n_shuffles, rng=rng, n_jobs=at_once, description="Shuffling the groups",
        kept_as="shuffles", on_pace=on_pace,
    ):  # fmt: skip
        pairs, variables = pairs + on_pairs, variables + on_variables
        sizes.append(int(size))
        totals.append(total)

    # Shuffles of part of the data stand for the whole, in proportion to the tests they make.
    whole = len(groups) == len(measured) and shared.sum() == comparable.sum()
    scale = 1.0 if whole else max(len(observed.pairs) / max(sum(sizes) / n_shuffles, 1), 1.0)
    as_large = np.count_nonzero(scale * np.array(totals) >= observed.variables.sum())
    by_variable = np.full((4, len(comparable)), np.nan)
    by_variable[:, comparable] = _calibrate(
        observed.variables, variables, n_shuffles * shared.sum(), n_shuffles, scale
    )
    places = comparable.nonzero()[0]
    return DifferenceTests(
        places[observed.first] * len(comparable) + places[observed.second],
        _calibrate(observed.pairs, pairs, sum(sizes), n_shuffles, scale), Calibrated(*by_variable),
        (1 + as_large) / (1 + n_shuffles),
    )  # fmt: skip


def shuffles_at_once(n_values: int, n_threads: int) -> int:
    """Each shuffle holds its own copy of the data, so large ones share the threads instead."""
    return int(np.clip(_VALUES_AT_ONCE // n_values, 1, n_threads))


def _weigh(study: Study, discount: float, stream: np.random.Generator | None = None) -> _Evidence:
    """The evidence that each pair of the screening fit differs.

    A pair can differ only if it is linked somewhere, and few pairs are. So it counts for no more
    than its evidence of a link, less a `discount` for the odds against any one pair having one.
    Shuffled groups all share one error of the factors, so a `stream` draws each its own.
    """
    graph, p = study.screen, len(study.data.variables)
    first, second = graph.first, graph.second
    errors = np.zeros(graph.weights.shape)
    if stream is not None:
        errors = stream.normal(0, study.blur, errors.shape)

    def correlate(pairs: Ints | slice, given: Given) -> PartialCorrelations:
        given = given._replace(reach=given.reach[pairs])
        found = study.correlations(first[pairs], second[pairs], given)
        return found._replace(values=found.values + errors[pairs] * (1 - found.values**2))

    correlations = correlate(slice(None), in_common(graph))
    of_link, of_difference = link_evidence(correlations), difference_evidence(correlations)
    wider = in_common_or_changed(graph, of_difference, _CLEAR)
    beside = np.flatnonzero(wider.reach.any(axis=1))
    of_difference[beside] = difference_evidence(correlate(beside, wider))
    evidence = np.minimum(of_difference, np.maximum(of_link - discount, 1e-3 * of_difference))
    compared = graph.pair_measured.sum(axis=1) >= 2
    first, second, evidence = first[compared], second[compared], evidence[compared]
    notable = np.maximum(evidence - _NOTABLE, 0)
    by_variable = np.bincount(first, notable, p) + np.bincount(second, notable, p)
    return _Evidence(first, second, evidence, by_variable.astype(float))


def _reaching(null: Floats, observed: Floats) -> Ints:
    """How many of `null` are at least each of `observed`, up to rounding."""
    return len(null) - np.sort(null).searchsorted(observed * (1 - 1e-6))


def _calibrate(
    evidence: Floats, reached: Floats, n_null: int, n_shuffles: int, scale: float
) -> Calibrated:
    # Counting one more than was seen keeps every p-value above zero.
    expected = scale * (1 + reached) / n_shuffles
    p_values = (1 + reached) / (1 + n_null)
    q = np.maximum(q_values(evidence, expected), p_values)
    return Calibrated(evidence, expected, p_values, q)


def shufflable(measured: Bools) -> tuple[Ints, Bools]:
    """Groups that can exchange samples, and the variables that all of them measure.

    These are all the groups unless they share too few variables; then the odd ones are left out.
    """
    groups = np.arange(len(measured))
    wanted = min(_LEAST_SHARED, max((measured.sum(axis=0) >= 2).sum() / 2, 2))
    while len(groups) > 2 and measured[groups].all(axis=0).sum() < wanted:
        overlaps = measured[groups] @ measured[groups].sum(axis=0) - measured[groups].sum(axis=1)
        groups = np.delete(groups, overlaps.argmin())
    return groups, np.all(measured[groups], axis=0) & (len(groups) > 1)
