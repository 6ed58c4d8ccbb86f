"""From the table as given to a study that can be tested, with a note of every step."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from edgewise.analysis.forecast import require_room
from edgewise.data.counts import could_be_counts, library_sizes, look_like_counts
from edgewise.data.covariates import curves, design_matrix, is_numeric, residualize
from edgewise.data.dataset import Dataset
from edgewise.data.floors import with_common_floor
from edgewise.data.ranks import normal_scores
from edgewise.inference.factors import Removal, remove_factors
from edgewise.inference.imputation import draw_gaps, fill_from_design
from edgewise.inference.study import Study
from edgewise.runtime.errors import EdgewiseError, counted, listing
from edgewise.runtime.threads import spans
from edgewise.runtime.typing import Bools, Floats, Ints
from edgewise.thresholds import (
    EXCESS_KURTOSIS,
    HEAVY_TIES,
    KURTOSIS_PANEL,
    LEAST_TESTED,
    LEAST_VARYING,
)


def prepare(
    data: Dataset,
    covariates: pd.DataFrame,
    *,
    ranked: bool,
    counts: bool | Literal["auto"],
    factors: int | Literal["auto"],
    rng: np.random.Generator,
    n_threads: int,
) -> Study:
    data.require_size(LEAST_TESTED, "a test of a correlation")
    require_room(data, n_threads)
    data.require_finite(allow_missing=True)
    data, gaps, tied = _set_aside(with_common_floor(data))
    design = design_matrix(covariates, data)
    if covariates.size:
        kinds = [
            f"{n} ({'numeric' if is_numeric(c) else 'categories'})" for n, c in covariates.items()
        ]
        data = data.noting(f"The effects of {', '.join(kinds)} were removed within each group.")

    if counts == "auto":
        counts = data.depth_panel is not None or look_like_counts(data.values)
        if not counts and could_be_counts(data.values):
            data = data.noting(
                "The values are whole numbers, but show no sequencing depth. If they are counts, "
                "give the library size as a covariate, or it will make links."
            )
    if counts:
        data, depth = _per_depth(data, rng)
        design = np.hstack([design, depth])
    if ranked:
        data = normal_scores(data, n_threads=n_threads)
        data = data.noting("Each variable was replaced by its normal scores within each group.")
    else:
        data = data.centred(scale=True)
    data = _name_twins(data)

    filled = fill_from_design(data, gaps, design) if gaps.any() else data
    residuals = _residuals(filled, design)
    del filled  # Each copy is as large as the table.
    if all(_count_nonzero_columns(residuals, rows) < 2 for rows in data.members):
        raise EdgewiseError(
            "The covariates explain the variables entirely, so nothing is left to link. Leave them "
            "out."
        )
    removal = remove_factors(residuals, None if factors == "auto" else factors)
    if removal.n_shared or removal.n_own.any():
        removal.values[np.isnan(residuals.values)] = np.nan
        data = replace(data, values=removal.values).noting(_describe(removal, data))
        residuals = data
    robust = counts or tied or _spread_varies(residuals)
    del removal, residuals
    if robust:
        data = data.noting("Values are tied or unevenly spread, so tests use robust variances.")
    study = Study(data, design, None, ranked, robust, n_threads)
    return _impute(study, gaps, rng) if gaps.any() else study


def _describe(removal: Removal, data: Dataset) -> str:
    n_factors = removal.n_shared + int(removal.n_own.sum())
    sentence = (
        f"Removed {counted(n_factors, 'hidden factor')} that moved many variables at once, with "
        f"{removal.fraction:.0%} of the variance."
    )
    by_group = zip(data.groups, removal.n_own, strict=True)
    if own := [f"{count} in {group}" for group, count in by_group if count]:
        sentence += f" Found in one group only: {', '.join(own)}."
    return sentence


def _set_aside(data: Dataset) -> tuple[Dataset, Bools, bool]:
    """Blank the variables that a group cannot use. Also returns the gaps, and if ties are heavy."""
    values, gaps, tied = data.values, np.isnan(data.values), False
    for group, rows in zip(data.groups, data.members, strict=True):
        tallies = [_ties(values[rows, span]) for span in data.blocks(rows)]
        n_seen, n_lowest, n_usual = np.hstack(tallies)
        enough, n_others = n_seen >= LEAST_TESTED, n_seen - n_usual
        needed = np.clip(n_seen / 3, LEAST_TESTED, LEAST_VARYING)
        usable = enough & (n_others >= np.minimum(needed, n_usual))
        reasons = {
            "not measured": n_seen == 0,
            f"set aside for having under {LEAST_TESTED} values": (n_seen > 0) & ~enough,
            "set aside as constant": enough & (n_others == 0),
            "set aside as nearly constant": enough & (n_others > 0) & ~usable,
        }
        for reason, which in reasons.items():
            if which.any():
                names = listing(data.variables[which])
                data = data.noting(
                    f"In {group}, {counted(which.sum(), 'variable')} {reason}: {names}."
                )
        if usable.sum() < 2:
            raise EdgewiseError(
                f"Group {str(group)!r} has {counted(usable.sum(), 'variable')} varying over "
                "enough samples to test, and a network needs two. Leave the group out."
            )
        if not usable.all():
            values = values.copy() if values is data.values else values
            values[np.ix_(rows, ~usable)] = np.nan
        gaps[rows] &= usable
        tied |= bool((usable & (n_lowest > 2 + HEAVY_TIES * n_seen)).any())
    return replace(data, values=values), gaps, tied


def _ties(cells: Floats) -> Ints:
    """(3, columns): how many values there are, how many are the lowest, and how many the median."""
    ordered, seen = np.sort(cells, axis=0), ~np.isnan(cells)
    medians = np.take_along_axis(ordered, seen.sum(axis=0, keepdims=True) // 2, axis=0)
    return np.sum([seen, cells == ordered[0], cells == medians], axis=1)


def _per_depth(data: Dataset, rng: np.random.Generator) -> tuple[Dataset, Floats]:
    """Counts over their sample's depth, and the columns that span what is left of its effect."""
    if np.nanmin(data.values) < 0:
        raise EdgewiseError("The table has negative values, so it does not hold counts.")
    sizes = np.ones(len(data.values))
    panel = data.values if data.depth_panel is None else data.depth_panel
    for rows in data.members:
        sizes[rows] = library_sizes(panel[rows], rng)
    data = replace(data, values=data.values / sizes[:, None]).noting(
        "The values were taken for sequencing counts, and corrected for library sizes that vary "
        f"{sizes.max() / sizes.min():.1f}-fold."
    )
    return data, curves(np.log(sizes), data.n_samples.min())


def _residuals(data: Dataset, design: Floats) -> Dataset:
    residuals, spent = residualize(data, design)
    for group, size, used in zip(data.groups, data.n_samples, spent, strict=True):
        if size - used < LEAST_TESTED:
            raise EdgewiseError(
                f"Covariates, clusters and depth take {used} of the {size} samples "
                f"of group {str(group)!r}, and a test needs {LEAST_TESTED} more. Remove fewer."
            )
    return residuals


def _count_nonzero_columns(data: Dataset, rows: Ints) -> int:
    blocks = (np.abs(data.values[rows, span]) > 0 for span in data.blocks(rows))
    return sum(int(block.any(axis=0).sum()) for block in blocks)


def _name_twins(data: Dataset) -> Dataset:
    """Note variables that are copies of each other, up to their units and sign."""
    direction = np.sin(np.arange(len(data.values)) ** 2 + 1.0)
    prints = np.abs(
        sum(
            direction[rows] @ np.nan_to_num(data.values[rows])
            for rows in spans(len(direction), 1000)
        )
    )
    order = np.argsort(prints, kind="stable")
    same = np.flatnonzero((np.diff(prints[order]) < 1e-11) & (prints[order[1:]] > 1e-9))
    if not len(same):
        return data
    names = data.variables[order]
    twins = listing(f"{names[index]} = {names[index + 1]}" for index in same)
    return data.noting(f"Some variables are twins, whose links cannot be told apart: {twins}.")


def _spread_varies(data: Dataset) -> bool:
    """Whether some samples are noisier than others in all variables at once."""
    some = replace(data, values=data.values[:, :: 1 + len(data.variables) // KURTOSIS_PANEL])
    values, excess = some.standardized(), []
    for rows in data.members:
        cells = values[rows]
        if p := np.count_nonzero(cells.any(axis=0)):
            # The mean of x_i^2 x_j^2 over pairs, which for normal data is that of 1 + 2 r_ij^2.
            normal = 1 + 2 * np.square(cells.T @ cells / len(rows) / p).sum() - 2 / len(rows)
            found = np.square(np.einsum("sj,sj->s", cells, cells) / p).mean()
            excess += [found / normal] * len(rows)
    return bool(excess and np.mean(excess) > EXCESS_KURTOSIS)


def _impute(study: Study, gaps: Bools, rng: np.random.Generator) -> Study:
    data = study.data.noting(
        f"{gaps.sum():,} cells ({gaps.mean():.1%}) are missing. No sample was dropped: a pair is "
        "tested on the samples that hold both, with its neighbours' gaps filled by random draws."
    )
    expected = replace(study, data=fill_from_design(data, gaps, study.design))
    return replace(study, data=draw_gaps(expected, gaps, rng), observed=~gaps)
