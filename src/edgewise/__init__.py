"""Which variables are directly linked, which links differ between groups, and how surely."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from edgewise.runtime.errors import EdgewiseError

if TYPE_CHECKING:
    from edgewise import simulate
    from edgewise.analysis import Result, analyze, annotate, load
    from edgewise.data.reading import Dataset, read, read_edges, read_gene_sets
    from edgewise.estimators import (
        Concatenation,
        DifferentialNetwork,
        GraphicalLasso,
        Jewel,
        JointGraphicalLasso,
        NeighborhoodSelection,
        NetworkEstimator,
        NormalScores,
        Path,
        Prior,
        Voting,
        refit_precision,
        skeptic_correlation,
    )
    from edgewise.inference import stability_selection
    from edgewise.network import Network, compare, measure, overlap_p_value
    from edgewise.report import plot, write_report

__version__ = "0.1.0"

__all__ = [
    "Concatenation",
    "Dataset",
    "DifferentialNetwork",
    "EdgewiseError",
    "GraphicalLasso",
    "Jewel",
    "JointGraphicalLasso",
    "NeighborhoodSelection",
    "Network",
    "NetworkEstimator",
    "NormalScores",
    "Path",
    "Prior",
    "Result",
    "Voting",
    "analyze",
    "annotate",
    "compare",
    "load",
    "measure",
    "overlap_p_value",
    "plot",
    "read",
    "read_edges",
    "read_gene_sets",
    "refit_precision",
    "simulate",
    "skeptic_correlation",
    "stability_selection",
    "write_report",
]

# Names are imported on first use, so that `edgewise --help` does not wait for Numba.
_LAYERS = ("data.reading", "network", "estimators", "inference", "analysis", "report")
_SUBPACKAGES = ("simulate",)


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"edgewise.{name}")
    for layer in _LAYERS if name in __all__ else ():
        module = import_module(f"edgewise.{layer}")
        if name in module.__all__:
            globals()[name] = getattr(module, name)
            return globals()[name]
    raise AttributeError(f"module 'edgewise' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
