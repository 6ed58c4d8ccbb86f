"""Which columns of a table hold measurements, and which hold labels."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from edgewise.data.names import fold, heads_ids, heads_labels, locate, tidy
from edgewise.data.reading import numbers
from edgewise.data.reading.layout import Table, require_header
from edgewise.data.reading.options import Options
from edgewise.runtime.errors import EdgewiseError, listing
from edgewise.runtime.typing import Bools, Floats

#: What featureCounts and its kin write beside each gene.
_LOCUS = re.compile("chr|chrom|chromosome|start|end|strand|(gene|effective)?length")
SUMMARY = re.compile("(grand)?totals?|sum|mean|average|median")


@dataclass(frozen=True, eq=False)
class Matrix:
    """The numbers of a table as they lie in the file, with text for its rows and columns."""

    values: Floats
    row_labels: pd.DataFrame
    column_labels: pd.DataFrame  #: indexed by the header
    #: The columns of `row_labels` that could name the rows, the likeliest first.
    keys: list[str]
    notes: tuple[str, ...] = ()
    #: The file's format, if that puts the samples in columns.
    format: str | None = None

    @property
    def row_names(self) -> pd.Index:
        if self.keys:
            return pd.Index(self.row_labels[self.keys[0]].tolist())
        return pd.RangeIndex(1, len(self.values) + 1).astype(str)


def split(table: Table, options: Options, n_labels: int | None = None) -> Matrix:
    """Part the numbers from the labels, which are the first `n_labels` columns if that is known."""
    header, body = table.header, table.body
    parsed = np.array([dtype.kind in "iuf" for dtype in body.dtypes])
    values = np.empty(body.shape, order="F")
    values[:, parsed] = body.loc[:, parsed].to_numpy(np.float64, na_value=np.nan)
    words: dict[int, Bools] = {}
    for j in np.flatnonzero(~parsed).tolist():
        cells = body[j].to_numpy(object, na_value="")
        values[:, j], words[j] = numbers.parse(cells, table.decimal, options.missing)

    # Empty rows and columns are spacing, and a row of totals is no observation.
    used = ~np.isnan(values).all(axis=1)
    for j in words:
        used |= (body[j].notna() & body[j].ne("")).to_numpy(bool)
    totals = _totals(values, body.loc[:, ~parsed], used)
    used[list(totals)] = False
    if not used.any():
        raise EdgewiseError("There is a header, but no rows of data.")
    if not used.all():
        values, body = values[used], body[used]
        words = {j: mask[used] for j, mask in words.items()}
    spacers = {j for j, name in enumerate(header) if not name and not any(_text(body[j]))}

    if n_labels is None:
        labels = _label_columns(header, body, values, words, options)
    else:
        labels = set(range(n_labels))
    measured = [j for j in range(len(header)) if j not in labels and j not in spacers]
    if not measured:
        raise EdgewiseError(
            f"No column holds measurements; the columns are {listing(header)}. If they were "
            "divided wrongly, name the --separator."
        )
    if n_labels is None and max(locate(options.labels, header), default=-1) < 0:
        require_header(table, measured)

    described = sorted(labels - spacers)
    texts = {header[j] or f"column {j + 1}": _text(body[j]) for j in described[::-1]}
    row_labels = pd.DataFrame(dict(reversed(texts.items())), range(len(values)), dtype=object)
    for name in options.labels:
        if len({tuple(_text(body[j])) for j, other in enumerate(header) if other == name}) > 1:
            raise EdgewiseError(f"Several columns are headed {name!r}. Rename all but one.")
    captions = {
        next((row[j] for j in described if row[j]), f"row {i}"): [tidy(row[j]) for j in measured]
        for i, row in enumerate(table.captions, 1)
    }
    column_labels = pd.DataFrame(captions, [header[j] for j in measured], dtype=object)
    keys = list(row_labels)[:1] if n_labels else _keys(row_labels, options)
    notes = [f"Skipped the summary row {name!r}." for name in totals.values()]
    matrix = Matrix(values[:, measured], row_labels, column_labels, keys, (*table.notes, *notes))
    for j in (j for j in measured if j in words and words[j].any()):
        row = int(np.argmax(words[j]))
        raise _stray(tidy(body[j].iloc[row]), matrix.row_names[row], header[j])
    return matrix


def counts_rows(cells: pd.Series) -> bool:
    """Whether a column only numbers the rows, from 0 or 1."""
    steps = np.diff(pd.to_numeric(cells, errors="coerce").to_numpy(np.float64))
    return cells.iloc[0] in ("0", "1", "0.0", "1.0") and bool((steps == 1).all())


def _label_columns(
    header: list[str], body: pd.DataFrame, values: Floats, words: dict[int, Bools], options: Options
) -> set[int]:
    labels = set(locate(options.labels, header)) - {-1}
    labels |= {j for j, mask in words.items() if _is_text(body[j][mask], values[:, j])}
    folded = list(map(fold, header))
    if {"start", "end"} <= set(folded) or (folded[0].startswith("gene") and "length" in folded):
        labels |= {j for j, name in enumerate(folded) if _LOCUS.fullmatch(name)}
    labels |= {j for j, name in enumerate(header[:1]) if heads_ids(name)}

    # A few rows rule out most columns, which spares a wide table the rest.
    for j in np.flatnonzero(~_fractional(values[:20]).any(axis=0)).tolist():
        column = values[:, j]
        if j in labels or _fractional(column).any():
            continue
        steps = np.diff(column)
        counting = len(steps) > 2 and column[0] in (0, 1) and (steps == 1).all()
        ordered_ids = j == 0 and len(steps) > 8 and (steps > 0).all()
        padded = j in words and any(re.fullmatch(r"0\d+", cell) for cell in _text(body[j]))
        serial = counting and (len(steps) > 8 or j in (0, len(header) - 1))
        if serial or ordered_ids or padded or heads_labels(header[j]):
            labels.add(j)
    return labels


def _fractional(values: Floats) -> Bools:
    return values > np.floor(values)


def _is_text(words: pd.Series, values: Floats) -> bool:
    """Whether a column holds labels, as against measurements with words among them."""
    texts = _text(words)
    plain = [text for text in texts if not numbers.NUMBER_LIKE.fullmatch(text)]
    n_numbers = np.count_nonzero(~np.isnan(values)) + len(texts) - len(plain)
    # A few words that recur among numbers are codes, such as ND.
    return len(plain) > n_numbers and (n_numbers == 0 or len(set(plain)) > 3)


def _text(cells: pd.Series) -> list[str]:
    return [tidy(cell) for cell in cells.to_numpy(object, na_value="")]


def _keys(labels: pd.DataFrame, options: Options) -> list[str]:
    asked = {labels.columns[j] for j in locate(options.labels, labels) if j >= 0}
    keys = [
        name
        for name, cells in labels.items()
        if cells.nunique() == len(cells) or (2 * cells.nunique() > len(cells) and name not in asked)
    ]
    keys.sort(key=lambda name: (name in asked, not (heads_ids(name) or name == "column 1")))
    # Row numbers would pair with any other list of them, so they are the last resort.
    return [name for name in keys if not counts_rows(labels[name])] or keys


def _totals(values: Floats, texts: pd.DataFrame, used: Bools) -> dict[int, str]:
    """The last rows, where they sum up the others."""
    found = {}
    for row in np.flatnonzero(used)[:1:-1].tolist():
        cells = _text(texts.iloc[row])
        name = next((cell for cell in cells if SUMMARY.fullmatch(fold(cell))), None)
        given = np.flatnonzero(np.isfinite(values[row]) & (values[row] != 0))[-20:]
        with np.errstate(invalid="ignore"):
            sums = np.nansum(values[:row, given], axis=0)
        adds_up = len(given) > 2 and np.allclose(sums, values[row, given], rtol=1e-6, atol=0)
        if name is None and not adds_up:
            break
        found[row] = name or next(iter(cells), "")
    return found


def _stray(cell: str, row: str, column: str) -> EdgewiseError:
    subject = f"The cell {cell!r} in row {row!r}, column {column!r}"
    if numbers.AMBIGUOUS.fullmatch(cell):
        return EdgewiseError(numbers.ambiguity(subject))
    return EdgewiseError(
        f"{subject} is not a number. Correct it, declare it a missing value with --missing, or "
        "leave the column out with --ignore."
    )
