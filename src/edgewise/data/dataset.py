"""The labelled table of samples by variables, in groups."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from edgewise.data.limits import require_room_for_table
from edgewise.data.names import as_list, heads_labels, near_matches, require
from edgewise.runtime.errors import EdgewiseError, counted, listing
from edgewise.runtime.typing import Bools, Floats, Ints

#: The label of the only group, when none is given.
SINGLE_GROUP = "all"


@dataclass(frozen=True, eq=False)
class Dataset:
    """Samples by variables, with a group for each sample.

    `values` may be the caller's own array, and is never written to. NaN is a missing cell; a
    variable that is missing throughout a group is *not measured* there.
    """

    values: Floats
    variables: pd.Index
    samples: pd.Index
    groups: list[Hashable]
    members: list[Ints]  #: each group's rows
    #: Columns that describe the samples and are not variables, row for row with `values`.
    annotations: pd.DataFrame | None = None
    #: Every decision taken about the data so far, a sentence each.
    notes: tuple[str, ...] = ()

    @property
    def n_samples(self) -> Ints:
        return np.array([len(rows) for rows in self.members])

    def regrouped(self, members: Sequence[Ints]) -> "Dataset":
        """The same table with other rows in each group: a fold, a subsample or a shuffle."""
        return replace(self, members=list(members))

    def centred(self, *, scale: bool) -> "Dataset":
        """Each group less its own means and, if `scale`, over its own standard deviations."""
        values = np.zeros_like(self.values)
        for rows in self.members:
            centred = self.values[rows]
            seen = ~np.isnan(centred)
            counts = np.maximum(seen.sum(axis=0), 1)
            centred -= np.fmax.reduce(centred, initial=np.nan)  # Leaves a constant exactly zero.
            centred -= centred.sum(axis=0, where=seen) / counts
            if scale:
                scales = np.sqrt(np.square(centred).sum(axis=0, where=seen) / counts)
                centred /= np.where(scales == 0, 1, scales)
            values[rows] = centred
        return replace(self, values=values)

    def pooled(self) -> "Dataset":
        """One group of all the samples, after standardising each group on its own."""
        members = [np.concatenate(self.members)]
        return replace(self.centred(scale=True), groups=[SINGLE_GROUP], members=members)

    def grouped_by(self, labels: Any) -> "Dataset":
        """The same table in the groups that `labels` give, one for each row."""
        table = pd.DataFrame(index=self.samples)
        groups, members = _grouped(labels, table, len(self.samples))
        return replace(self, groups=groups, members=members)

    def with_samples(self, keep: Bools) -> "Dataset":
        """The rows marked in `keep`, and the groups that still have any."""
        if keep.all():
            return self
        places = np.cumsum(keep) - 1
        members = {
            group: places[rows[keep[rows]]]
            for group, rows in zip(self.groups, self.members, strict=True)
            if keep[rows].any()
        }
        return replace(
            self, values=self.values[keep], samples=self.samples[keep], groups=list(members),
            members=list(members.values()),
            annotations=None if self.annotations is None else self.annotations[keep],
        )  # fmt: skip

    def with_variables(self, keep: Bools) -> "Dataset":
        """The columns marked in `keep`."""
        if keep.all():
            return self
        return replace(self, values=self.values[:, keep], variables=self.variables[keep])

    def noting(self, *notes: str) -> "Dataset":
        return replace(self, notes=(*self.notes, *notes))

    def require_size(self, least: int, reason: str) -> None:
        """Refuse a table of one variable, or a group of fewer than `least` samples."""
        for group, rows in zip(self.groups, self.members, strict=True):
            if len(rows) < least:
                advice = "Leave the group out, or merge it with another."
                if len(self.groups) > len(self.values) / 2 > 1:
                    advice = "Most labels occur once: are they really the groups?"
                raise EdgewiseError(
                    f"Group {str(group)!r} has {counted(len(rows), 'sample')}; "
                    f"{reason} needs at least {least} in every group. {advice}"
                )
        if len(self.variables) < 2:
            raise EdgewiseError(
                f"Found {len(self.variables)} feature(s) (shape={self.values.shape}) while a "
                "minimum of 2 is required: a network needs at least two variables."
            )

    def require_finite(self, *, allow_missing: bool) -> None:
        """Refuse infinities and, unless allowed, gaps in a variable that a group does measure."""
        with np.errstate(all="ignore"):
            if np.isfinite(self.values.sum()):
                return
        for row, column in np.argwhere(np.isinf(self.values))[:1]:
            raise EdgewiseError(
                f"{self._cell(row, column)} is infinite. If it is the logarithm of zero, add an "
                "offset before taking logarithms; otherwise mark it as missing."
            )
        for rows in [] if allow_missing else self.members:
            missing = np.isnan(self.values[rows])
            for row, column in np.argwhere(missing & ~missing.all(axis=0))[:1]:
                raise EdgewiseError(
                    f"{self._cell(rows[row], column)} is missing (NaN). An estimator needs each "
                    "variable complete or wholly absent in a group; `analyze` handles gaps."
                )

    def _cell(self, row: int, column: int) -> str:
        return _cell(self.variables[column], self.samples[row])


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
        return _from_tables(tables)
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
        return Dataset(values, variables, samples, *_grouped(y, X, len(values)))
    data = with_annotations(data, labels)
    return data.grouped_by(annotations_of(data)[y] if isinstance(y, str) else y)


def ungrouped(values: Any, variables: Any, annotations: pd.DataFrame) -> Dataset:
    """One group of the samples that index `annotations`."""
    groups = _grouped(None, None, len(annotations))
    return Dataset(values, pd.Index(variables), annotations.index, *groups, annotations)


def annotations_of(data: Dataset) -> pd.DataFrame:
    return pd.DataFrame(index=data.samples) if data.annotations is None else data.annotations


def with_annotations(data: Dataset, names: Sequence[str]) -> Dataset:
    """Require these annotations, and spell them as they are spelled here."""
    table = annotations_of(data)
    found = table.columns[require(names, table.columns, "column")]
    spelled = table.rename(columns=dict(zip(found, names, strict=True)))
    return replace(data, annotations=spelled)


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


def dense(values: Any) -> Floats:
    """A matrix in the layout of `Dataset.values`, if there is room for it."""
    if sparse.issparse(values) or values.dtype != np.float64 or not values.flags.c_contiguous:
        require_room_for_table(values.shape[0], values.shape[-1])
    if sparse.issparse(values):
        values = values.astype(np.float64).toarray(order="C")
    return np.ascontiguousarray(values, dtype=np.float64)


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


def per_sample(labels: Any, table: Any, n_samples: int, name: str) -> Any:
    """Check that `labels` has an entry for each row of `table`, and put it in the table's order."""
    if len(labels) != n_samples:
        raise EdgewiseError(
            f"The table has {n_samples} samples (rows), but {name} has {len(labels)} entries. "
            "Give one for each sample; if samples are in columns, transpose the table."
        )
    if isinstance(labels, pd.Series | pd.DataFrame) and isinstance(table, pd.DataFrame):
        # Positions count for a bare row number; names must not be paired with the wrong sample.
        own, wanted = labels.index, table.index
        named = not pd.api.types.is_numeric_dtype(wanted)
        if named and own.is_unique and not own.equals(wanted) and wanted.isin(own).all():
            return labels.loc[wanted]
    return labels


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


def _cell(variable: Hashable, sample: Hashable) -> str:
    return f"The value of variable {str(variable)!r} in sample {str(sample)!r}"


def _parse_numbers(table: pd.DataFrame) -> Floats:
    values = np.empty(table.shape)
    for index, (name, column) in enumerate(table.items()):
        numbers = pd.to_numeric(column.astype(object), errors="coerce")
        for sample, text in column[(numbers.isna() & column.notna()).to_numpy()].items():
            raise EdgewiseError(
                f"{_cell(name, sample)} is {str(text)!r}, which is not a number. Correct the "
                "cell, or leave the column out if it is a label."
            )
        values[:, index] = numbers.to_numpy(np.float64, na_value=np.nan)
    return values


def _grouped(y: Any, table: Any, n_samples: int) -> tuple[list[Hashable], list[Ints]]:
    if y is None:
        return [SINGLE_GROUP], [np.arange(n_samples)]
    if not isinstance(y, pd.Series):
        y = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
        y = y[:, 0] if y.shape[1:] == (1,) else y
    if y.ndim != 1:
        raise EdgewiseError("The group labels must be a sequence with one label for each sample.")
    labels = np.asarray(per_sample(y, table, n_samples, "the list of group labels"))
    codes, groups = pd.factorize(labels, sort=True)
    if (codes < 0).any():
        raise EdgewiseError(
            f"There is no group for {counted(int((codes < 0).sum()), 'sample')}, the first in row "
            f"{np.argmax(codes < 0)}. Label them, or leave them out."
        )
    if not n_samples:
        return _grouped(None, table, 0)
    order = np.argsort(codes, kind="stable")
    return groups.tolist(), np.split(order, np.cumsum(np.bincount(codes))[:-1])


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
