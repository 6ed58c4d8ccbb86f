"""Covariates: known properties of the samples, whose effects are removed within each group."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from edgewise.data.dataset import Dataset, centred, per_sample
from edgewise.data.ranks import average_ranks, scores_of_ranks
from edgewise.runtime.errors import EdgewiseError, listing
from edgewise.runtime.typing import Floats, Ints
from edgewise.thresholds import LEAST_FOR_CURVES


def sample_columns(given: Any, data: Dataset, setting: str) -> pd.DataFrame:
    """A table with a row for each sample, from values or from the names of annotations."""
    if given is None or (isinstance(given, list | tuple) and not given):
        return pd.DataFrame(index=range(len(data.values)))
    if names := column_names(given, len(data.values)):
        known = pd.DataFrame() if data.annotations is None else data.annotations
        if absent := [name for name in names if name not in known]:
            raise EdgewiseError(
                f"{setting} names {listing(absent)}, which the data have no column for. Pass its "
                "values, one for each sample."
            )
        table = known[names]
    else:
        given = _stacked(given, data)
        rows = pd.DataFrame(index=data.samples) if hasattr(given, "iloc") else None
        table = per_sample(pd.DataFrame(given).infer_objects(), rows, len(data.values), setting)
        if isinstance(table.columns, pd.RangeIndex):
            table = table.rename(columns=lambda index: f"{setting} {index + 1}")
    for name, column in table.items():
        unknown = (column.isna() | column.isin([np.inf, -np.inf])).to_numpy()
        if unknown.any():
            raise EdgewiseError(
                f"{str(name)!r} is missing or infinite for sample {listing(data.samples[unknown])}."
                " Fill it in, or leave those samples out."
            )
    return table.reset_index(drop=True)


def column_names(given: Any, n_samples: int) -> list[str]:
    """The names in a setting that names columns; nothing for one that holds their values."""
    if isinstance(given, str):
        return [given]
    listed = isinstance(given, list | tuple | pd.Index) and len(given) != n_samples
    return list(given) if listed and all(isinstance(name, str) for name in given) else []


def _stacked(given: Any, data: Dataset) -> Any:
    """Values that are given group by group, as the tables were, in one piece."""
    if isinstance(given, Mapping) and set(given) == set(data.groups):
        given = [given[group] for group in data.groups]
    if not isinstance(given, list | tuple) or [np.ndim(g) > 0 for g in given] != [True] * len(
        data.groups
    ):
        return given
    parts = [
        per_sample(part, pd.DataFrame(index=data.samples[rows]), len(rows), "a group's values")
        for part, rows in zip(given, data.members, strict=True)
    ]
    stacked = pd.concat(map(pd.DataFrame, parts)).iloc[np.concatenate(data.members).argsort()]
    return stacked.set_axis(data.samples)


def is_numeric(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)


def design_matrix(covariates: pd.DataFrame, data: Dataset) -> Floats:
    """(samples, columns): indicators of each category, and smooth functions of each number."""
    columns = [np.empty((len(covariates), 0))]
    for name, column in covariates.items():
        if column.nunique() > 1 and all(column.iloc[rows].nunique() == 1 for rows in data.members):
            raise EdgewiseError(
                f"{str(name)!r} is constant within each group, so its effect and the group's "
                "cannot be separated. Leave it out; any difference found may then be due to either."
            )
        if is_numeric(column):
            columns.append(curves(column.to_numpy(np.float64), data.n_samples.min()))
        else:
            columns.append(pd.get_dummies(column, dtype=np.float64).to_numpy())
    return np.hstack(columns)


def curves(values: Floats, group_size: int) -> Floats:
    """Columns that span a number's effect, which taking normal scores bends."""
    linear = centred(values[:, None], scale=True)
    if group_size < LEAST_FOR_CURVES:
        return linear
    scores = scores_of_ranks(average_ranks(linear), np.array([len(values)]))
    return np.hstack([linear, scores, scores**2])


def orthonormal_basis(design: Floats) -> Floats:
    """Columns that span those of `design`, less their means."""
    vectors, lengths, _ = np.linalg.svd(design - design.mean(axis=0), full_matrices=False)
    return vectors[:, lengths > 1e-8 * np.sqrt(len(design))]


def residualize(data: Dataset, design: Floats) -> tuple[Dataset, Ints]:
    """Regress `design` out within each group. Also returns the degrees of freedom that took."""
    spent = np.zeros(len(data.members), np.int64)
    if not design.size:
        return data, spent
    residuals = np.full_like(data.values, np.nan)
    for k, rows in enumerate(data.members):
        basis = orthonormal_basis(design[rows])
        for span in data.blocks(rows):
            values = data.values[rows, span]
            values -= values.mean(axis=0)
            before = np.square(values).sum(axis=0)
            values -= basis @ (basis.T @ values)
            # What the covariates explain wholly is constant, not noise the size of rounding.
            residuals[rows, span] = values * (np.square(values).sum(axis=0) > 1e-16 * before)
        spent[k] = basis.shape[1]
    return replace(data, values=residuals), spent
