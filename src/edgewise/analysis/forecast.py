"""The memory and the time that an analysis will take."""

import logging

import numpy as np

from edgewise.data.dataset import Dataset
from edgewise.data.limits import require_memory
from edgewise.inference.differences import shufflable, shuffles_at_once
from edgewise.inference.study import Study
from edgewise.runtime.jit import running_time

# Python with its libraries and kernels loaded.
_BASE_BYTES = 3.5e8
# The fit with hub weights, in screening fits.
_FIT_COST = 7


def working_bytes(data: Dataset, n_threads: int) -> float:
    """The peak beside the table itself. Complete, tall data are held as small Gram matrices."""
    n, p = data.values.shape
    tall = data.n_samples.mean() > max(p, 300) and np.isfinite(data.values[:1000]).all()
    first, each_more = (28, 24) if tall else (80, 50)  # Measured, in bytes a value.
    return n * p * (first + each_more * (shuffles_at_once(n * p, n_threads) - 1))


def require_room(data: Dataset, n_threads: int) -> None:
    n, p = data.values.shape
    require_memory(
        working_bytes(data, n_threads),
        f"Analysing {n:,} samples of {p:,} variables",
        "Take fewer with --most-variable, --variables or --groups, or subsample.",
    )


def announce(study: Study, n_shuffles: int) -> None:
    """Log a forecast, from the time of the screening fit, which all later steps resemble."""
    screening, measured = running_time(lambda: study.screen), study.summary.moments.measured

    data, n_threads = study.data, study.n_threads
    sample = data.with_variables(measured.cumsum(axis=1)[0] <= 1 + len(data.variables) // 50)
    pilot = Study(sample, study.design, ranked=study.ranked)
    ranking = running_time(lambda: pilot.regrouped(data.members, 1))
    ranking *= len(data.variables) / len(sample.variables)

    shared = shufflable(measured)[1].mean()
    # Small fits gain little from threads of their own, but their shuffles run side by side.
    side_by_side = shuffles_at_once(data.values.size, n_threads) if screening < 0.1 else 1
    shuffle = screening * shared**2 / side_by_side + ranking * shared / n_threads
    wide = len(data.variables) > data.n_samples.mean()
    seconds = screening * (_FIT_COST if wide else 1) + n_shuffles * shuffle
    gigabytes = (_BASE_BYTES + data.values.nbytes + working_bytes(data, n_threads)) / 1e9
    span = f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:.0f} min"
    logging.getLogger("edgewise").log(
        logging.INFO if seconds > 5 else logging.DEBUG,
        f"Expect about {span} more on this machine, and {gigabytes:.1f} GB of memory.",
        extra={"seconds": seconds, "gigabytes": gigabytes},
    )
