import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracles import correlated, jewel_breach, pairs
from scipy import stats

import edgewise as ew
from edgewise.data.shuffles import shuffle
from edgewise.inference.evidence import link_evidence, q_values
from edgewise.solvers.blocks import Incidence
from edgewise.solvers.moments import Moments
from edgewise.solvers.partial import Given, PartialCorrelations, Samples, partial_correlations


@pytest.mark.parametrize("n", [30, 400])
@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize(
    ("reach", "conditioned"), [((0, 0), [2]), ((3, 0), [2, 3]), ((3, 3), [2, 3, 4])]
)
def test_partial_correlations_are_those_of_least_squares(n, missing, reach, conditioned):
    (table,) = correlated([n], 6, seed=n, mixing=0.8)
    observed = np.random.default_rng(0).random(table.shape) >= missing
    moments = Moments.from_samples(table, [np.arange(n)], keep_rows=True)
    samples = Samples.of(moments, np.array([n]), [observed] if missing else None, robust=True)
    neighbors = Incidence.of(np.array([0, 0, 1, 0, 1]), np.array([1, 2, 2, 3, 4]), 6)
    found = partial_correlations(
        samples, np.array([0]), np.array([1]), Given(neighbors, np.array([reach]), True)
    )

    rows = (table - table.mean(axis=0))[observed[:, :2].all(axis=1)]
    a, b = (
        rows[:, :2] - rows[:, conditioned] @ np.linalg.lstsq(rows[:, conditioned], rows[:, :2])[0]
    ).T
    correlation = a @ b / np.sqrt((a @ a) * (b @ b))
    inflation = np.mean(a**2 * b**2) / np.mean(a**2) / np.mean(b**2) / (1 + correlation**2)
    assert found.values.item() == pytest.approx(correlation)
    assert found.information.item() == pytest.approx(
        (len(a) - 3 - len(conditioned)) / max(inflation, 1)
    )


@pytest.mark.parametrize("n", [8, 30, 500])
def test_link_evidence_of_one_group_is_students_test(n):
    t = stats.t.isf(np.array([0.2, 1e-2, 1e-4]) / 2, n - 2)
    values = (t / np.sqrt(n - 2 + t**2))[:, None]
    evidence = link_evidence(PartialCorrelations(values, np.full((3, 1), n - 3.0)))
    assert_allclose(np.exp(-evidence), [0.2, 1e-2, 1e-4], rtol=0.2 if n < 10 else 0.02)


@given(st.lists(st.sampled_from([1e-6, 0.003, 0.04, 0.05, 0.5, 1.0]), min_size=1, max_size=12))
def test_q_values_are_benjamini_and_hochbergs(p_values):
    p_values = np.array(p_values)
    found = q_values(-np.log(p_values), len(p_values) * p_values)
    assert_allclose(found, stats.false_discovery_control(p_values))


def test_shuffles_stay_within_pairs_and_move_lone_blocks_whole():
    members = [np.array([0, 1, 2, 6, 7]), np.array([3, 4, 5, 8, 9])]
    blocks, seen = np.array([0, 1, 2, 0, 1, 2, 3, 3, 4, 4]), set()
    for seed in range(200):
        one, other = shuffle(members, np.random.default_rng(seed), blocks)
        assert sorted([*one, *other]) == list(range(10))
        assert sorted(blocks[one]) in ([0, 1, 2, 3, 3], [0, 1, 2, 4, 4])
        seen.add(frozenset(one))
    assert len(seen) == 2**3 * 2


def test_hub_weights_find_more_of_a_hub_and_are_solved_exactly():
    data = ew.simulate.scale_free(500, power=1.5, rng=0)
    plain, hubs = (ew.Jewel(hub_weights=flag).fit(data.X, data.y) for flag in (False, True))
    f1 = [ew.simulate.score(fit.network_, data.truth).f1 for fit in (plain, hubs)]
    assert f1[1] > 1.4 * f1[0]
    assert hubs.node_weights_.idxmin() == data.truth.degrees.idxmax()
    tables = [table for _, table in data.X.groupby(data.y)]
    assert jewel_breach(tables, hubs, np.outer(hubs.node_weights_, hubs.node_weights_)) <= hubs.tol


@pytest.mark.parametrize(
    ("estimator", "truth"),
    [(ew.Jewel(), "truth"), (ew.DifferentialNetwork(0.45), "differences")],
)
def test_stable_edges_are_the_true_ones(estimator, truth):
    data = ew.simulate.tree(20, 300, 2, flips=3, rng=0)
    one, two = (
        ew.stability_selection(estimator, data.X, data.y, n_subsamples=20, n_jobs=n_jobs)
        for n_jobs in (1, 2)
    )
    assert one.equals(two)
    scored = ew.simulate.score(one[one["frequency"] >= 0.8], getattr(data, truth))
    assert scored.recall == 1
    assert scored.false_share < 0.25


def test_stability_selection_of_noise_can_be_empty():
    table = ew.stability_selection(ew.Jewel(5.0), correlated((20, 20), 5, seed=0), n_subsamples=3)
    assert table.empty
    assert list(table) == ["source", "target", "frequency", "frequency_0", "frequency_1"]


def test_stars_stops_where_the_graph_turns_unstable():
    data = ew.simulate.tree(25, 200, rng=0)
    fit = ew.Jewel("stars").fit(data.X, data.y)
    stable = fit.criteria_[fit.criteria_["stars"] <= 0.05]
    assert fit.alpha_ == stable["alpha"].min() > fit.criteria_["alpha"].min()
    assert pairs(fit.network_) >= pairs(data.truth)
