"""The labelled table of samples by variables, in groups."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from edgewise.runtime.errors import EdgewiseError, listing
from edgewise.runtime.typing import Floats, Ints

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
            centred = self.values[rows] - self.values[rows[0]]
            centred -= centred.mean(axis=0)
            scales = centred.std(axis=0) if scale else 1
            values[rows] = centred / np.where(scales == 0, 1, scales)
        return replace(self, values=values)

    def pooled(self) -> "Dataset":
        """One group of all the samples, after standardising each group on its own."""
        members = [np.concatenate(self.members)]
        return replace(self.centred(scale=True), groups=[SINGLE_GROUP], members=members)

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
                    f"Group {str(group)!r} has {len(rows)} sample{'s' * (len(rows) != 1)}; "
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


def as_dataset(X: Any, y: Any = None) -> Dataset:
    """Take one table with group labels `y`, or a list or dict of tables aligned by column name."""
    tables = named_tables(X)
    if y is not None and (tables is not None or isinstance(X, Dataset)):
        raise EdgewiseError("These data already come in groups; pass no group labels with them.")
    if isinstance(X, Dataset):
        return X
    if tables is not None:
        return _from_tables(tables)
    values, variables, samples = numeric_table(X)
    return Dataset(values, variables, samples, *_grouped(y, X, len(values)))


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
    return tables


def numeric_table(table: Any) -> tuple[Floats, pd.Index, pd.Index]:
    """The numbers, column names and row names of one table."""
    if sparse.issparse(table):
        table = table.toarray()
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
    if not variables.is_unique:
        repeated = listing(variables[variables.duplicated()].unique())
        raise EdgewiseError(f"Variable names must differ, but these repeat: {repeated}.")
    if cells.dtype.kind == "c":
        raise EdgewiseError("Complex data not supported: the table must hold real numbers.")
    if cells.dtype.kind not in "biuf":
        cells = _parse_numbers(pd.DataFrame(cells, samples, variables))
    return np.ascontiguousarray(cells, dtype=np.float64), variables, samples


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
            f"{np.count_nonzero(codes < 0)} sample(s) have no group, the first in row "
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
        raise EdgewiseError("The groups have no variable name in common. Check their headers.")
    return variables


def _from_tables(tables: dict[Hashable, Any]) -> Dataset:
    parts = {group: numeric_table(table) for group, table in tables.items()}
    named = all(isinstance(table, pd.DataFrame) for table in tables.values())
    variables = align_columns({group: part[1] for group, part in parts.items()}, named)
    stops = np.cumsum([len(part[0]) for part in parts.values()])
    members = np.split(np.arange(stops[-1]), stops[:-1])
    values = np.empty((stops[-1], len(variables)))
    for stop, (cells, names, _) in zip(stops, parts.values(), strict=True):
        rows = values[stop - len(cells) : stop]
        if names.equals(variables):
            rows[:] = cells
        else:
            rows[:] = np.nan
            rows[:, variables.get_indexer(names)] = cells
    first, *others = (part[2] for part in parts.values())
    return Dataset(values, variables, first.append(others), list(tables), members)
