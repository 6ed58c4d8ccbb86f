"""Results back into the AnnData object that they came from."""

import json
from typing import Any

import numpy as np

from edgewise.analysis.result import Result
from edgewise.network.graph import symmetric_matrix
from edgewise.runtime.errors import EdgewiseError, listing


def annotate(adata: Any, result: Result, *, key: str = "edgewise") -> None:
    """Add a result to `adata`, in place, in forms that `write_h5ad` can save.

    ``.uns[key]`` gets the tables `edges` and `nodes`, and the record of the run as JSON. ``.varp``
    gets a sparse symmetric matrix ``<key>_<column>`` for each column of weights in `edges`.
    """
    if not adata.var_names.is_unique:
        raise EdgewiseError("var_names repeat. Call var_names_make_unique() before the analysis.")
    ends = result.edges[["source", "target"]].to_numpy().ravel().astype(str)
    places = adata.var_names.get_indexer(ends)
    if (places < 0).any():
        absent = listing(np.unique(ends[places < 0]))
        raise EdgewiseError(f"The result has variables that var_names lack: {absent}.")
    first, second = np.sort(places.reshape(-1, 2)).T

    groups = result.run["data"]["samples"]
    columns = [
        kind + end for kind in ("pcor", "weight") for end in ("", *(f"_{g}" for g in groups))
    ]
    for column in result.edges.columns.intersection(columns):
        weights = result.edges[column].to_numpy(np.float64)
        matrix = symmetric_matrix(first, second, weights, adata.n_vars)
        matrix.eliminate_zeros()
        adata.varp[_storable(f"{key}_{column}")] = matrix
    adata.uns[key] = {"run": json.dumps(result.run)}
    for name, table in (("edges", result.edges), ("nodes", result.nodes)):
        text = {column: object for column in table if table[column].dtype.kind == "O"}
        plain = table.astype(text).fillna(dict.fromkeys(text, ""))
        adata.uns[key][name] = plain.rename(columns=_storable)


def _storable(name: str) -> str:
    """A slash would start a new level in HDF5."""
    return name.replace("/", "_")
