"""Tables from files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from edgewise.data.dataset import Dataset, as_dataset
from edgewise.runtime.errors import EdgewiseError, listing


def read(paths: Sequence[Path], *, group: str | None = None, keep: Sequence[str] = ()) -> Dataset:
    """Read CSV files with a header and one row a sample.

    Groups come from the column `group`, or else each file is one. The columns in `keep` become
    annotations. A first column of text holds the sample names.
    """
    labels = [*([group] if group else []), *keep]
    tables = {path.name: _read_table(path, labels) for path in paths}
    table = pd.concat(tables.values())
    if group is None and len(paths) > 1:
        data = as_dataset(
            {name.split(".")[0]: t.drop(columns=labels) for name, t in tables.items()}
        )
    else:
        data = as_dataset(table.drop(columns=labels), table[group] if group else None)
    return replace(data, annotations=table[labels])


def _read_table(path: Path, labels: list[str]) -> pd.DataFrame:
    try:
        table = pd.read_csv(path, converters=dict.fromkeys(labels, str))
    except (OSError, ValueError) as error:
        raise EdgewiseError(f"Cannot read {path}: {error}") from error
    if absent := [label for label in labels if label not in table]:
        raise EdgewiseError(f"{path} has no column {listing(absent)}; it has {listing(table)}.")
    first = table.columns[0]
    if first not in labels and pd.to_numeric(table[first], errors="coerce").isna().all():
        return table.set_index(first)
    return table
