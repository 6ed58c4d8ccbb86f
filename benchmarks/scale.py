"""Large fits, in scans and in memory. Each runs in a process of its own, data included."""

import edgewise as ew
from benchmarks.harness import (
    best_time,
    duration,
    header,
    in_new_process,
    peak_gigabytes,
    real_data,
    row,
    scan_seconds,
)  # fmt: skip


def run(quick: bool) -> None:
    header("Data", "Job", "Edges", "Threads", "Time", "Scans", "Peak memory")
    cases = [(20_000, 0.3), ("prostate", 0.44)] + ([] if quick else [(100_000, 0.3)])
    for source, alpha in cases:
        for n_threads in (2,) if source == 100_000 else (1, 2):
            if cells := in_new_process(_fit, source, alpha, n_threads):
                row(*cells)


def _fit(source: int | str, alpha: float, n_threads: int) -> tuple | None:
    if isinstance(source, int):
        simulation = ew.simulate.tree(source, 200, 3, rng=source)
        source, data = f"tree, p = {source:,}", (simulation.X, simulation.y)
    elif (data := real_data(source)) is None:
        return None
    jewel = ew.Jewel(alpha, n_jobs=n_threads)
    jewel.fit(data[0].iloc[:, :3500], data[1])  # Loads the kernels.
    seconds, fit = best_time(lambda: jewel.fit(*data), seconds=5, most=3)
    peak, scans = peak_gigabytes(), seconds / scan_seconds(*data[0].shape, n_threads)
    return (
        source, f"Jewel({alpha})", f"{fit.network_.n_edges:,}", n_threads, duration(seconds),
        f"{scans:.2f}", f"{peak:.2f} GB",
    )  # fmt: skip
