"""From the tables of Python libraries to a `Dataset`."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from edgewise.data.dataset import (
    Dataset,
    annotations_of,
    dense,
    name_cell,
    split_by_label,
    ungrouped,
    with_annotations,
)
from edgewise.data.limits import require_room_for_table
from edgewise.data.names import as_list, heads_labels, near_matches, require
from edgewise.runtime.errors import EdgewiseError, listing
from edgewise.runtime.typing import Floats


def as_dataset(
    X: Any, y: Any = None, *, keep: Iterable[str] = (), layer: str | None = None
) -> Dataset:
    """Take one table with group labels `y`, or a list or dict of tables aligned by column name.

    A table is an array, a sparse matrix, a pandas or Polars DataFrame, or an AnnData object, of
    which `layer` names the matrix. `y` may name a column of the DataFrame or of `.obs`. That
    column, those in `keep` and any others of text or ids then become annotations.
    """
    X = _from_polars(X)
    tables = named_tables(X)
    if y is not None and (tables is not None or isinstance(X, Dataset)):
        raise EdgewiseError("These data already come in groups; pass no group labels with them.")
    if layer is not None and not is_anndata(X):
        raise EdgewiseError("Only AnnData has layers; pass no layer with these data.")
    if isinstance(X, Dataset):
        return X
    if tables is not None:
        if not (labels := as_list(keep)):
            return _from_tables(tables)
        parts = {
            g: with_annotations(_from_mixed_frame(t, labels), labels) for g, t in tables.items()
        }
        data = _from_tables(
            {
                g: pd.DataFrame(part.values, part.samples, part.variables)
                for g, part in parts.items()
            }
        )
        return replace(data, annotations=pd.concat(map(annotations_of, parts.values())))
    labels = [y, *as_list(keep)] if isinstance(y, str) else as_list(keep)
    if is_anndata(X):
        data = from_anndata(X, layer)
        data = replace(data, values=dense(data.values))
        _require_distinct(data.variables)
    elif labels:
        data = _from_mixed_frame(X, labels)
    else:
        values, variables, samples = numeric_table(X)
        require_samples(values, "The table")
        return Dataset(values, variables, samples, *split_by_label(y, X, len(values)))
    data = with_annotations(data, labels)
    return data.grouped_by(annotations_of(data)[y] if isinstance(y, str) else y)


def is_anndata(X: Any) -> bool:
    return type(X).__name__ == "AnnData"


def from_anndata(adata: Any, layer: str | None) -> Dataset:
    """One group, with the values as they are stored: select from them, then apply `dense`."""
    layers = [name for name in adata.layers if name is not None]
    if layer is not None:
        layer = layers[require([layer], layers, "layer")[0]]
    values = adata.X if layer is None else adata.layers[layer]
    if values is None:
        raise EdgewiseError(f"These data have no X. Name a layer: {listing(layers)}.")
    if adata.isbacked and layer is None:
        values = values[:]
    values = sparse.csr_array(values) if sparse.issparse(values) else np.asarray(values)
    source = "X" if layer is None else f"the layer {layer!r}"
    data = ungrouped(values, adata.var_names, adata.obs.copy())
    return data.noting(f"The values are those of {source}.")


def require_samples(values: Floats, subject: str) -> None:
    """Refuse a covariance or correlation matrix in the place of samples."""
    if values.shape[0] != values.shape[1] or len(values) < 3 or (values == values[0, 0]).all():
        return
    pairs = zip(values, values.T, strict=True)
    if all(np.allclose(row, column, rtol=1e-4, atol=0, equal_nan=True) for row, column in pairs):
        raise EdgewiseError(
            f"{subject} is square and symmetric, like a covariance or correlation matrix. Give the "
            "samples themselves, or pass the matrix to an estimator's `fit_covariance` in Python."
        )


def named_tables(X: Any) -> dict[Hashable, Any] | None:
    """A dict or a list of tables as a dict; None for a single table."""
    if isinstance(X, Mapping) and not sparse.issparse(X):
        tables = dict(X)
    elif isinstance(X, list | tuple) and (not X or np.ndim(X[0]) == 2):
        tables = dict(enumerate(X))
    else:
        return None
    if not tables:
        raise EdgewiseError("There are no tables. Pass one for each group.")
    return {group: _from_polars(table) for group, table in tables.items()}


def numeric_table(table: Any) -> tuple[Floats, pd.Index, pd.Index]:
    """The numbers, column names and row names of one table."""
    table = table.to_df() if is_anndata(table) else _from_polars(table)
    if sparse.issparse(table):
        table = table.toarray() if table.dtype.kind == "c" else dense(table)
    labelled = isinstance(table, pd.DataFrame)
    try:
        cells = table.to_numpy() if labelled else np.asarray(table)
    except ValueError as error:
        raise EdgewiseError("The rows of the table differ in length.") from error
    if cells.ndim != 2:
        raise EdgewiseError(
            f"Expected a table of samples by variables; got {cells.ndim} dimension(s). "
            "Reshape your data to one row a sample."
        )
    variables = table.columns if labelled else pd.RangeIndex(cells.shape[1])
    samples = table.index if labelled else pd.RangeIndex(len(cells))
    _require_distinct(variables)
    if cells.dtype.kind == "c":
        raise EdgewiseError("Complex data not supported: the table must hold real numbers.")
    if cells.dtype.kind not in "biuf":
        cells = _parse_numbers(pd.DataFrame(cells, samples, variables))
    return dense(cells), variables, samples


def _from_polars(table: Any) -> Any:
    is_polars = type(table).__module__.startswith("polars.dataframe")
    return table.to_pandas() if is_polars else table


def _from_mixed_frame(table: Any, labels: list[str]) -> Dataset:
    if not isinstance(table, pd.DataFrame):
        raise EdgewiseError(
            f"{listing(labels)} would name a column, but the table has no column names. Pass a "
            "DataFrame, or the values themselves."
        )
    _require_distinct(table.columns)
    asked = table.columns[require(labels, table.columns, "column")]
    others = [
        name
        for name, dtype in table.dtypes.drop(asked).items()
        if (dtype.kind != "f" and heads_labels(name))
        or (dtype.kind not in "biuf" and not _holds_numbers(table[name]))
    ]
    annotations = table.loc[:, table.columns.isin([*asked, *others])]
    values, variables, _ = numeric_table(table.drop(columns=annotations.columns))
    notes = [f"Columns of labels are not variables: {listing(others)}."] if others else []
    return ungrouped(values, variables, annotations).noting(*notes)


def _holds_numbers(column: pd.Series) -> bool:
    return pd.to_numeric(column.astype(str), errors="coerce").notna().any()


def _require_distinct(variables: pd.Index) -> None:
    if not variables.is_unique:
        repeated = listing(variables[variables.duplicated()].unique())
        raise EdgewiseError(f"Variable names must differ, but these repeat: {repeated}.")


def _parse_numbers(table: pd.DataFrame) -> Floats:
    values = np.empty(table.shape)
    for index, (name, column) in enumerate(table.items()):
        numbers = pd.to_numeric(column.astype(object), errors="coerce")
        for sample, text in column[(numbers.isna() & column.notna()).to_numpy()].items():
            raise EdgewiseError(
                f"{name_cell(name, sample)} is {str(text)!r}, which is not a number. Correct the "
                "cell, or leave the column out if it is a label."
            )
        values[:, index] = numbers.to_numpy(np.float64, na_value=np.nan)
    return values


def align_columns(columns: Mapping[Hashable, pd.Index], named: bool) -> pd.Index:
    """The union of the groups' variables, in order of first appearance."""
    variables, *others = columns.values()
    if not named and any(len(other) != len(variables) for other in others):
        widths = ", ".join(f"{group}: {len(names)}" for group, names in columns.items())
        raise EdgewiseError(
            f"The tables differ in their number of columns ({widths}) and have no names to align "
            "them by. Pass DataFrames."
        )
    if all(other.equals(variables) for other in others):
        return variables
    variables = variables.append(others).unique()
    if len(variables) == sum(map(len, columns.values())):
        advice = "Check their headers.", *_near_match_notes(variables)
        raise EdgewiseError(f"The groups have no variable name in common. {' '.join(advice)}")
    return variables


def _near_match_notes(variables: pd.Index) -> list[str]:
    alike = [" / ".join(names) for names in near_matches(variables)]
    note = (
        "Names that differ between tables only in case or punctuation are kept apart; spell them "
        f"alike if they are one variable: {listing(alike)}."
    )
    return [note] if alike else []


def _from_tables(tables: dict[Hashable, Any]) -> Dataset:
    parts = {group: numeric_table(table) for group, table in tables.items()}
    named = all(isinstance(table, pd.DataFrame) for table in tables.values())
    variables = align_columns({group: part[1] for group, part in parts.items()}, named)
    stops = np.cumsum([len(part[0]) for part in parts.values()])
    members = np.split(np.arange(stops[-1]), stops[:-1])
    require_room_for_table(stops[-1], len(variables))
    values = np.empty((stops[-1], len(variables)))
    for stop, (cells, names, _) in zip(stops, parts.values(), strict=True):
        rows = values[stop - len(cells) : stop]
        if names.equals(variables):
            rows[:] = cells
        else:
            rows[:] = np.nan
            rows[:, variables.get_indexer(names)] = cells
    first, *others = (part[2] for part in parts.values())
    data = Dataset(values, variables, first.append(others), list(tables), members)
    if all(len(names) == len(variables) for _, names, _ in parts.values()):
        return data
    everywhere = np.logical_and.reduce([variables.isin(part[1]) for part in parts.values()])
    return data.noting(
        f"{np.count_nonzero(~everywhere):,} of {len(variables):,} variables are not in every table,"
        f" and count as not measured where they are absent: {listing(variables[~everywhere])}.",
        *_near_match_notes(variables[~everywhere]),
    )
