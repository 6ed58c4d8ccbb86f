"""The result of an analysis or of a single fit."""

import hashlib
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from edgewise.analysis import storage
from edgewise.data.dataset import Dataset
from edgewise.estimators import DifferentialNetwork, NetworkEstimator


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Tables of edges and of variables, and the record of how they were made."""

    edges: pd.DataFrame
    nodes: pd.DataFrame
    #: What `run.json` holds: the data's shape and hash, the settings, the decisions and a summary.
    run: dict[str, Any]

    @classmethod
    def of_estimator(cls, estimator: NetworkEstimator, data: Dataset) -> "Result":
        """The network of a fitted estimator, with no tests."""
        network, method = estimator.network_, type(estimator).__name__
        nodes = network.degrees.rename_axis("variable").reset_index()
        findings = [
            f"{method} selected {network.n_edges:,} edges at alpha = {estimator.alpha_:.4g}.",
            *filter(None, [estimator.stop_reason_]),
        ]
        if isinstance(estimator, DifferentialNetwork):
            compared = ", ".join(estimator.comparisons_)
            findings.append(f"Weights are differences of precision matrices: {compared}.")
        run = describe(
            data, method, estimator.get_params(), estimator, findings, {"selected": network.n_edges}
        )
        return cls(network.edges.assign(selected=True), nodes, run)

    @property
    def summary(self) -> str:
        """What was done to the data and what was found, in plain words."""
        return "\n".join(
            [self.run["data"]["description"], *self.run["decisions"], *self.run["findings"]]
        )

    def __repr__(self) -> str:
        return self.summary

    def save(self, folder: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write the results folder, whole or not at all. An earlier one needs `overwrite`."""
        storage.write(Path(folder), self.edges, self.nodes, self.run, overwrite=overwrite)


def load(folder: str | PathLike[str]) -> Result:
    """Restore a result from the folder that `Result.save` or a command wrote."""
    return Result(*storage.read(Path(folder)))


def describe(
    data: Dataset,
    method: str,
    settings: dict[str, Any],
    fitted: NetworkEstimator,
    findings: list[str],
    figures: dict[str, Any],
) -> dict[str, Any]:
    """The record of a run, in the plain types that JSON holds."""
    sizes = dict(zip(map(str, data.groups), data.n_samples.tolist(), strict=True))
    counts = ", ".join(f"{group} {size:,}" for group, size in sizes.items())
    shape = f"{len(data.variables):,} variables in {sum(sizes.values()):,} samples"
    digest = hashlib.sha256(np.ascontiguousarray(data.values).data)
    digest.update(np.concatenate(data.members).data)
    return storage.plain(
        {
            "method": method,
            "settings": settings,
            "data": {
                "description": f"{shape} ({counts})." if len(sizes) > 1 else f"{shape}.",
                "samples": sizes,
                "variables": len(data.variables),
                "sha256": digest.hexdigest(),
            },
            "decisions": data.notes,
            "fit": {
                "alpha": fitted.alpha_,
                "objective": fitted.objective_,
                "kkt_violation": fitted.kkt_violation_,
            },
            "figures": figures,
            "findings": findings,
        }
    )
