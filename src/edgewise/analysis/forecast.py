"""The memory and the time that an analysis will take."""

import logging
from collections.abc import Callable

import numpy as np

from edgewise.data.dataset import Dataset
from edgewise.data.limits import require_memory
from edgewise.inference.differences import shuffles_at_once
from edgewise.inference.study import Study
from edgewise.runtime.jit import running_time

# Python with its libraries and kernels loaded.
_BASE_BYTES = 3.5e8
# The fit with hub weights, in screening fits: 3 on simulated data, and up to 9 on real.
_FIT_COST = 5


def working_bytes(data: Dataset, n_threads: int) -> float:
    """The peak beside the table itself. Complete, tall data are held as small Gram matrices."""
    n, p = data.values.shape
    tall = data.n_samples.mean() > max(p, 300) and np.isfinite(data.values[:1000]).all()
    first, each_more = (34, 24) if tall else (80, 50)  # Measured, in bytes a value.
    return n * p * (first + each_more * (shuffles_at_once(n * p, n_threads) - 1))


def require_room(data: Dataset, n_threads: int) -> None:
    n, p = data.values.shape
    require_memory(
        working_bytes(data, n_threads),
        f"Analysing {n:,} samples of {p:,} variables",
        "Take fewer with --most-variable, --variables or --groups, or subsample.",
    )


def forecaster(study: Study) -> Callable[[float], None]:
    """Time the screening fit. Returns what logs a forecast, given the seconds left in shuffles."""
    data, pilot = study.data, study.comparable
    pilot.statistics  # noqa: B018 (Made off the clock, as the later fits share it.)
    screening = running_time(lambda: pilot.screen)
    fitting = _FIT_COST * screening * (len(data.variables) / len(pilot.data.variables)) ** 2
    gigabytes = (_BASE_BYTES + data.values.nbytes + working_bytes(data, study.n_threads)) / 1e9

    def announce(shuffling: float) -> None:
        seconds = shuffling + fitting
        span = f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:.0f} min"
        logging.getLogger("edgewise").log(
            logging.INFO if seconds > 5 else logging.DEBUG,
            f"Expect about {span} more, and {gigabytes:.1f} GB of memory.",
            extra={"seconds": seconds, "gigabytes": gigabytes},
        )

    return announce
