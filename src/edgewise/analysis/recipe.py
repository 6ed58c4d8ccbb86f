"""`analyze`: from a table to a network, with nothing to tune."""

from typing import Any

from edgewise.analysis.result import Result
from edgewise.data.dataset import as_dataset
from edgewise.estimators import Jewel


def analyze(X: Any, y: Any = None, *, rng: int = 0, n_jobs: int | None = -1) -> Result:
    """Find which variables are directly linked."""
    data = as_dataset(X, y)
    return Result.of_estimator(Jewel(n_jobs=n_jobs, random_state=rng).fit(data), data)
