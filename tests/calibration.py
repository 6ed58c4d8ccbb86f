"""What the tests of error rates share."""

import numpy as np

import edgewise as ew

#: Of 60 runs with nothing to find, a rate of 0.1 passes this count with a chance of 1.5%, and a
#: rate of 0.3 with a chance of 97%.
N_RUNS = 60
MOST_ALARMS = 11


def analyze(X, y=None, **settings):
    """With few permutations and one thread, which is quick on small tables."""
    return ew.analyze(X, y, **{"n_shuffles": 39, "n_jobs": 1} | settings)


def links(result):
    return result.edges[result.edges["linked"]]


def differences(result):
    return result.edges[result.edges["q_difference"] <= 0.1]


def assert_seldom_any(make, *kinds):
    """`make` analyses data drawn from a generator, in which none of `kinds` is to be found."""
    results = [make(np.random.default_rng(seed)) for seed in range(N_RUNS)]
    for kind in kinds:
        assert sum(len(kind(result)) > 0 for result in results) <= MOST_ALARMS, kind.__name__
