"""The recommended recipe, its result, and saving and loading it."""

from edgewise.analysis.anndata import annotate
from edgewise.analysis.recipe import analyze
from edgewise.analysis.result import Result, load

__all__ = ["Result", "analyze", "annotate", "load"]
