"""The one runner for resampling: folds, shuffles and subsamples."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np
from joblib import Parallel, delayed

from edgewise.runtime.progress import track
from edgewise.runtime.threads import serial_blas, thread_count
from edgewise.runtime.typing import Seed

Outcome = TypeVar("Outcome")


def resample(
    task: Callable[[int, np.random.Generator], Outcome],
    count: int,
    *,
    rng: Seed,
    n_jobs: int | None,
    description: str,
) -> Iterator[Outcome]:
    """Yield `task(index, stream)` for each index below `count`, in order.

    Each task has a random stream of its own, so the answers do not depend on `n_jobs`. Outcomes
    are yielded as they arrive, for the caller to summarise and drop. Tasks run in threads unless
    `joblib.parallel_config` names another back end.
    """
    streams = np.random.default_rng(rng).spawn(count)
    parallel = Parallel(thread_count(n_jobs), prefer="threads", return_as="generator")
    with serial_blas:
        outcomes = parallel(delayed(serial_blas(task))(*job) for job in enumerate(streams))
        yield from track(outcomes, description, count)
