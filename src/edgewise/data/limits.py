"""Refusing what would not fit in memory, before the system ends the process for it."""

from pathlib import Path

import psutil

from edgewise.runtime.errors import EdgewiseError

#: A container's own limit, under cgroups 2 and 1. psutil sees only the whole machine.
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
#: Below this, asking the system costs more than it can save.
_TRIVIAL_BYTES = 100_000_000

#: The most variables for methods that hold p x p matrices by nature.
DENSE_LIMIT = 10_000


def available_bytes() -> int:
    limits = [path.read_text().strip() for path in map(Path, _CONTAINER_LIMITS) if path.exists()]
    held = psutil.Process().memory_info().rss
    headroom = [int(limit) - held for limit in limits if limit.isdigit()]
    return min([psutil.virtual_memory().available, *headroom])


def require_memory(n_bytes: float, job: str, advice: str) -> None:
    if n_bytes > _TRIVIAL_BYTES and n_bytes > (free := available_bytes()):
        raise EdgewiseError(
            f"{job} needs at least {n_bytes / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is "
            f"free. {advice}"
        )


def require_room_for_table(n_samples: int, n_variables: int) -> None:
    require_memory(
        8 * n_samples * n_variables,
        f"A table of {n_samples:,} samples by {n_variables:,} variables",
        "Take fewer with --most-variable, --variables or --groups (options of `edgewise.read`).",
    )


def require_dense_size(n_variables: int, method: str) -> None:
    if n_variables > DENSE_LIMIT:
        raise EdgewiseError(
            f"{method} holds p x p matrices and takes at most {DENSE_LIMIT:,} variables; there are "
            f"{n_variables:,}. Use fewer."
        )
