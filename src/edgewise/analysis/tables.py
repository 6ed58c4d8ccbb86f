"""The tables of edges and of variables that `analyze` returns."""

import numpy as np
import pandas as pd

from edgewise.inference.differences import DifferenceTests
from edgewise.inference.evidence import fisher, intervals
from edgewise.inference.links import LinkTests
from edgewise.network import Network
from edgewise.runtime.typing import Bools, Floats, Ints
from edgewise.solvers.partial import PartialCorrelations


def edge_table(
    keys: Ints, fit: Network, correlations: PartialCorrelations, links: LinkTests,
    differences: DifferenceTests | None, reference: int | None, fdr: float,
) -> pd.DataFrame:  # fmt: skip
    """A row for each of the sorted pairs `keys`, in their order."""
    p, groups = len(fit.variables), np.array([str(group) for group in fit.groups])
    low, high = intervals(correlations)
    columns = {"source": fit.variables[keys // p], "target": fit.variables[keys % p]}
    for k, group in enumerate(groups):
        columns[f"pcor_{group}"] = correlations.values[:, k]
        columns |= {f"low_{group}": low[:, k], f"high_{group}": high[:, k]}

    usable = correlations.information > 0
    compared = usable.sum(axis=1) >= 2
    p_difference, q_difference = np.ones((2, len(keys)))
    if differences is not None:
        places = keys.searchsorted(differences.pair_keys)
        p_difference[places] = differences.pairs.p_values
        q_difference[places] = differences.pairs.q_values
    p_difference[~compared] = q_difference[~compared] = np.nan

    differs, linked = q_difference <= fdr, links.q_values <= fdr
    everywhere = np.all((low > 0) | ~usable, axis=1) | np.all((high < 0) | ~usable, axis=1)
    if len(groups) == 1:
        status = np.where(linked, "linked", "undecided")
    else:
        verdicts = {"not measured": ~compared, "differs": differs, "shared": linked & everywhere}
        status = np.select(list(verdicts.values()), list(verdicts), "undecided")
    outlier, change = _standing_out(correlations, usable, reference)
    return pd.DataFrame(
        columns
        | {
            "selected": np.isin(keys, fit.pair_keys),
            "p_value": links.p_values,
            "q_value": links.q_values,
            "p_difference": p_difference,
            "q_difference": q_difference,
            "status": status,
            "stands_out": pd.Series(groups[outlier]).where(differs),
            "difference": np.where(differs, change, np.nan),
        }
    )


def significant(edges: pd.DataFrame, fdr: float) -> Bools:
    """The rows that make up the network."""
    return ((edges["q_value"] <= fdr) | (edges["q_difference"] <= fdr)).to_numpy()


def node_table(
    variables: pd.Index, edges: pd.DataFrame, differences: DifferenceTests | None, fdr: float
) -> pd.DataFrame:
    def count(rows: pd.DataFrame) -> Ints:
        ends = variables.get_indexer(pd.concat([rows["source"], rows["target"]]))
        return np.bincount(ends, minlength=len(variables))

    return pd.DataFrame(
        {
            "variable": variables,
            "degree": count(edges[significant(edges, fdr)]),
            "n_differences": count(edges[edges["q_difference"] <= fdr]),
            "p_difference": differences.variables.p_values if differences else np.nan,
            "q_difference": differences.variables.q_values if differences else np.nan,
        }
    )


def _standing_out(
    correlations: PartialCorrelations, usable: Bools, reference: int | None
) -> tuple[Ints, Floats]:
    """The group furthest from the reference, or else from the others; and by how much."""
    transformed, information = fisher(correlations), correlations.information
    weighted = transformed * information
    others = information.sum(axis=1, keepdims=True) - information
    baseline = (weighted.sum(axis=1, keepdims=True) - weighted) / np.maximum(others, 1e-300)
    if reference is not None:
        known = usable[:, [reference]]
        baseline = np.where(known, transformed[:, [reference]], baseline)
        others = np.where(known, information[:, [reference]], others)
    change = np.tanh(transformed) - np.tanh(baseline)
    distance = change**2 * information * others / (information + others + 1e-300)
    # Two groups are equally far from each other; the one with the stronger link is named.
    outlier = (distance * (1 + 1e-6 * np.abs(transformed))).argmax(axis=1)
    return outlier, change[np.arange(len(outlier)), outlier]
