"""The results folder: its files, and writing it whole or not at all."""

import hashlib
import json
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from edgewise import __version__
from edgewise.runtime.errors import EdgewiseError, listing

FORMAT_VERSION = 1
REPORT, FIGURES = "report.html", "figures"
FILES = ("edges.csv", "nodes.csv", "network.graphml", REPORT, "run.json")

# A spreadsheet runs a cell that starts with one of these as a formula, unless a quote precedes it.
_FORMULA = re.compile(r"^(?=['=+\-@\t\r])")


def write(folder: Path, edges: pd.DataFrame, nodes: pd.DataFrame, run: dict[str, Any]) -> None:
    """Write the files that `read` restores a result from."""
    tables = {"edges": edges, "nodes": nodes}
    record = {"format_version": FORMAT_VERSION, "edgewise_version": __version__} | run
    record["columns"] = {
        name: {column: _kind(table[column]) for column in table} for name, table in tables.items()
    }
    record["rows"] = {name: len(table) for name, table in tables.items()}
    for name, table in tables.items():
        write_csv(table, folder / f"{name}.csv")
    write_json(record | {"checksum": _checksum(record)}, folder / "run.json")


def read(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, Any]]:
    if not folder.is_dir():
        raise EdgewiseError(f"There is no folder {folder}. Name the one that holds run.json.")
    try:
        run = json.loads((folder / "run.json").read_text(encoding="utf-8"))
        version, writer = run["format_version"], run["edgewise_version"]
        if version <= FORMAT_VERSION:
            if run.pop("checksum") != _checksum(run):
                raise EdgewiseError("run.json has been edited")
            _, columns, rows = map(run.pop, ("format_version", "columns", "rows"))
            edges, nodes = (_read_csv(folder / f"{n}.csv", columns[n]) for n in ("edges", "nodes"))
            _check_tables(edges, nodes, rows)
            return edges, nodes, run
    except (OSError, ValueError, KeyError, TypeError, OverflowError) as error:
        raise EdgewiseError(
            f"{folder} is not a whole edgewise result: {error}. Restore the folder as it was "
            "written, or run the analysis again."
        ) from error
    raise EdgewiseError(
        f"{folder} has format version {version}, from edgewise {writer}; this is edgewise "
        f"{__version__}, which reads up to version {FORMAT_VERSION}. Upgrade edgewise."
    )


def plain(value: Any) -> Any:
    """`value` in the types that JSON holds; anything else becomes its description."""
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, np.generic):
        return plain(value.item())
    if isinstance(value, float) and not np.isfinite(value):
        return str(value)
    return value if isinstance(value, str | int | float | None) else repr(value)


def write_json(record: dict[str, Any], path: Path) -> None:
    path.write_text(json.dumps(record, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table whose text stays text in a spreadsheet."""
    text = [column for column in table if _kind(table[column]) == "str"]
    guarded = {
        column: table[column].map(lambda cell: _FORMULA.sub("'", str(cell)), na_action="ignore")
        for column in text
    }
    # With this line ending, cells that hold either of its characters are quoted.
    table.assign(**guarded).to_csv(path, index=False, lineterminator="\r\n")


def check_destination(folder: Path, files: tuple[str, ...], *, overwrite: bool) -> None:
    """Refuse a folder that cannot be written, or whose earlier `files` would be lost unasked."""
    try:
        existing = next(path for path in (folder, *folder.resolve().parents) if path.exists())
        if not existing.is_dir():
            raise EdgewiseError(f"Cannot write to {folder}: {existing} is a file.")
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise EdgewiseError(f"Cannot write to {folder}: {error.strerror}.") from error
    earlier = [name for name in files if (folder / name).exists()]
    if earlier and not overwrite:
        raise EdgewiseError(
            f"{folder} already holds {listing(earlier)}. Choose another folder, or replace them "
            "with --overwrite (overwrite=True in Python)."
        )
    if folders := [name for name in earlier if (folder / name).is_dir()]:
        raise EdgewiseError(f"Cannot write to {folder}: {listing(folders)} in it is a folder.")


@contextmanager
def staged(folder: Path, files: tuple[str, ...], *, overwrite: bool) -> Iterator[Path]:
    """Yield a draft folder, whose `files` reach `folder` only once all are written.

    Other files in `folder` are left alone. After a failure it is as it was.
    """
    check_destination(folder, files, overwrite=overwrite)
    folder = folder.resolve()
    try:
        home = folder if folder.exists() else folder.parent
        home.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=".edgewise-", dir=home))
        try:
            (draft := scratch / "draft").mkdir()
            yield draft
            if home == folder:
                _swap(draft, folder, files, scratch)
            else:
                draft.rename(folder)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    except OSError as error:
        raise EdgewiseError(
            f"Cannot write to {folder}: {error.strerror}. Nothing there was changed."
        ) from error


def _swap(draft: Path, folder: Path, files: tuple[str, ...], spare: Path) -> None:
    """Move the earlier files out to `spare` and the new ones in; undo it all if one move fails."""
    moves = [(folder / name, spare / name) for name in files if (folder / name).exists()]
    moves += [(draft / name, folder / name) for name in files if (draft / name).exists()]
    done = []
    try:
        for source, target in moves:
            done.append((source.rename(target), source))
    except BaseException:
        for target, source in reversed(done):
            target.rename(source)
        raise


def _checksum(record: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()


def _check_tables(edges: pd.DataFrame, nodes: pd.DataFrame, rows: dict[str, int]) -> None:
    """Refuse tables that no longer fit together. One that a spreadsheet only saved again does."""
    names, ends = nodes["variable"], edges[["source", "target"]]
    for name, table in ("edges", edges), ("nodes", nodes):
        if len(table) != rows[name]:
            raise EdgewiseError(f"{name}.csv has {len(table):,} rows, and had {rows[name]:,}")
        if table.filter(regex="^(pcor|low|high|p|q)_").abs().gt(1).any(axis=None):
            raise EdgewiseError(f"{name}.csv holds a correlation or a probability above 1")
    if names.isna().any() or not names.is_unique:
        raise EdgewiseError("a name in nodes.csv is empty or repeated")
    if unknown := sorted(map(str, set(ends.to_numpy().ravel()) - set(names))):
        raise EdgewiseError(f"edges.csv names {listing(unknown)}, which nodes.csv lacks")
    pairs = set(map(frozenset, ends.to_numpy().tolist()))
    if sum(len(pair) == 2 for pair in pairs) < len(edges):
        raise EdgewiseError("edges.csv repeats a pair, or links a variable to itself")


def _kind(column: pd.Series) -> str:
    return {"b": "bool", "i": "int64", "u": "int64", "f": "float64"}.get(column.dtype.kind, "str")


def _read_csv(path: Path, kinds: dict[str, str]) -> pd.DataFrame:
    # Numbers are converted from text afterwards, which alone is exact in every pandas.
    numbers = {column: kind for column, kind in kinds.items() if kind in ("float64", "int64")}
    dtypes = kinds | dict.fromkeys(numbers, "str")
    table = pd.read_csv(path, dtype=dtypes, keep_default_na=False, na_values=[""])[list(kinds)]
    table = table.astype(numbers)
    text = [column for column, kind in kinds.items() if kind == "str"]
    return table.assign(**{column: table[column].str.removeprefix("'") for column in text})
