"""The held-out loss along a path, over folds that are stratified by group."""

from collections.abc import Callable, Sequence

import numpy as np

from edgewise.data.dataset import Dataset
from edgewise.data.summaries import LEAST_SAMPLES
from edgewise.estimators.model import Model
from edgewise.estimators.path import Walk
from edgewise.runtime.tasks import resample
from edgewise.runtime.typing import Floats, Seed


def cross_validate(
    build: Callable[[Dataset], Model],
    data: Dataset,
    alphas: Sequence[float],
    *,
    n_folds: int,
    rng: Seed,
    n_jobs: int,
) -> Floats:
    """The mean loss at each alpha; infinite where the path of some fold ended before it.

    A variable that is constant in a training fold counts as not measured in that fold.
    """
    data.require_size(max(n_folds, 2 * LEAST_SAMPLES), f"{n_folds}-fold cross-validation")
    rng = np.random.default_rng(rng)
    shuffled = [rng.permutation(rows) for rows in data.members]

    def losses(fold: int, _: np.random.Generator) -> Floats:
        held_out = slice(fold, None, n_folds)
        training = data.regrouped([np.delete(rows, held_out) for rows in shuffled])
        test = data.regrouped([rows[held_out] for rows in shuffled])
        reached = [fit.held_out_loss(test) for fit in Walk(build(training)).visit(alphas).solutions]
        return np.array(reached + [np.inf] * (len(alphas) - len(reached)))

    folds = resample(losses, n_folds, rng=rng, n_jobs=n_jobs, description="Cross-validating")
    return np.mean(list(folds), axis=0)
