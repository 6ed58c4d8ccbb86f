"""The error rates and the power of `analyze`, at its defaults, on simulated and real data."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import stats

import edgewise as ew
from benchmarks.harness import header, real_data, row

FDR = 0.1
#: Daily work uses the seeds from zero, and the published table these.
FIRST_SEED = 12_000

simulate = ew.simulate
analyze = partial(ew.analyze, fdr=FDR, n_jobs=1)
mild = partial(simulate.scale_free, 300, 150, power=0.5)

LINK_SCENARIOS = {
    "power 0.5": partial(simulate.scale_free, power=0.5),
    "power 1": partial(simulate.scale_free, power=1),
    "power 1.5": partial(simulate.scale_free, power=1.5),
    "no factor": mild,
    "factor": lambda rng: mild(rng=rng).with_factor(rng + 1),
    "missing": lambda rng: mild(rng=rng).with_missing(0.1, rng + 1),
    "heavy-tailed": lambda rng: mild(rng=rng).with_margins(stats.t(3)),
    "strong chain": partial(simulate.strong, shape="chain"),
    "strong stars": partial(simulate.strong, shape="stars"),
}
DIFFERENCE_SCENARIOS = {
    f"n = {n[0]} and {n[1]}{', strong shared edges' if chain else ''}": partial(
        simulate.changed_edges, n=n, strong_chain=chain
    )
    for chain in (0, 50)
    for n in [(200, 200), (100, 300)]
}


def run(quick: bool) -> None:
    seeds = range(4) if quick else range(FIRST_SEED, FIRST_SEED + 20)
    for section in links, differences, real:
        section(seeds)
        print()


def links(seeds: range) -> None:
    header(
        "Scenario", "Path-best F1", "F1 selected", "over path-best", "F1 significant",
        "over path-best", "False share", "Recall", "Coverage",
    )  # fmt: skip
    for name, make in LINK_SCENARIOS.items():
        mean = _mean(partial(_link_scores, make, name.startswith("power")), seeds)
        figures = (
            mean["best"], mean["selected"], mean["selected"] / mean["best"], mean["significant"],
            mean["significant"] / mean["best"], mean["false"], mean["recall"], mean["coverage"],
        )  # fmt: skip
        row(name, *("" if np.isnan(figure) else f"{figure:.2f}" for figure in figures))
    runs = range(seeds.start, seeds.start + 5 * len(seeds))
    print(f"\nPure noise: no link in {_mean(_noise, runs)['empty']:.0%} of {len(runs)} runs.")


def differences(seeds: range) -> None:
    header("Changed edges", "False share", "F1", "Coverage")
    for name, make in DIFFERENCE_SCENARIOS.items():
        row(name, *(f"{figure:.2f}" for figure in _mean(partial(_difference_scores, make), seeds)))


def real(seeds: range) -> None:
    tables = {name: real_data(name) for name in ("brca", "prostate", "aml", "scrna_counts")}
    if any(table is None for table in tables.values()):
        return
    (brca, subtype), (prostate, state), (aml, kind), (cells, line) = tables.values()
    prostate = _most_variable(prostate, 300, state == "tumor")
    cells = cells[line == line.min()]
    populations = {
        "brca LumA": brca[subtype == "LumA"],
        "prostate tumours, 300 genes": prostate[state == "tumor"],
        "aml cancer": aml[kind == "cancer"],
        "one cell line, 150 genes": _most_variable(cells, 150),
    }
    header("Real data", "Measure", "Value")
    splits = range(seeds.start, seeds.start + 15 * len(seeds))
    for name, table in populations.items():
        share = _mean(partial(_random_split, table), splits)["any"]
        row(name, f"any difference in {len(splits)} random splits", f"{share:.1%}")
    for name, data in {"brca": (brca, subtype), "prostate, 300 genes": (prostate, state)}.items():
        mean = _mean(partial(_independent_halves, *data), seeds)
        value = f"{mean['across']:.1%} of {mean['links']:.0f}"
        row(name, "links across independent halves", value)
    mean = _mean(partial(_beside_a_null_block, brca, subtype), seeds)
    value = f"{mean['false']:.1%} of {mean['found']:.0f}"
    row("brca, LumA and Basal beside a random split", "differences that touch the split", value)
    two = subtype.isin(["LumA", "Basal"])
    found = _mean(
        lambda seed: {"n": len(_differing(analyze(brca[two], subtype[two], rng=seed)))}, seeds
    )
    row("brca, LumA against Basal", "differences", f"{found['n']:.0f}")


def _mean(job: Callable[[int], dict], seeds: range) -> pd.Series:
    return pd.DataFrame(Parallel(-1)(map(delayed(job), seeds))).mean()


def _links_only(X: pd.DataFrame, y: pd.Series, seed: int) -> pd.DataFrame:
    """Links do not depend on the shuffles, so one will do."""
    return analyze(X, y, n_shuffles=1, rng=seed).edges


def _differing(result: ew.Result) -> pd.DataFrame:
    return result.edges[result.edges["q_difference"] <= FDR]


def _link_scores(make: Callable, with_path: bool, seed: int) -> dict:
    data, best = make(rng=seed), np.nan
    edges = _links_only(data.X, data.y, seed)
    if with_path:
        path = ew.Jewel(n_jobs=1).path(data.X, data.y, np.geomspace(0.6, 0.12, 30))
        best = simulate.curve(path, data.truth)["f1"].max()
    linked = simulate.score(edges[edges["q_value"] <= FDR], data.truth)
    return {
        "best": best, "selected": simulate.score(edges[edges["selected"]], data.truth).f1,
        "significant": linked.f1, "false": linked.false_share, "recall": linked.recall,
        "coverage": _coverage(edges, data.truth),
    }  # fmt: skip


def _difference_scores(make: Callable, seed: int) -> dict:
    data = make(rng=seed)
    result = analyze(data.X, data.y, rng=seed)
    scored = simulate.score(_differing(result), data.differences)
    return {
        "false": scored.false_share,
        "f1": scored.f1,
        "coverage": _coverage(result.edges, data.truth),
    }


def _coverage(edges: pd.DataFrame, truth: ew.Network) -> float:
    """The share of the intervals of true edges in the table that hold the true value."""
    both = edges.merge(truth.edges, on=["source", "target"])
    inside = [
        both[f"weight_{g}"].between(both[f"low_{g}"], both[f"high_{g}"]) for g in truth.groups
    ]
    return pd.concat(inside).mean()


def _noise(seed: int) -> dict:
    values = np.random.default_rng(seed).normal(size=(300, 300))
    return {"empty": not (_links_only(values, np.arange(300) % 3, seed)["q_value"] <= FDR).any()}


def _most_variable(table: pd.DataFrame, count: int, rows: pd.Series | None = None) -> pd.DataFrame:
    return table[(table if rows is None else table[rows]).var().nlargest(count).index]


def _random_split(table: pd.DataFrame, seed: int) -> dict:
    """Even seeds split in half, and odd seeds one to four."""
    labels = np.random.default_rng(seed).permutation(len(table)) < len(table) // (
        5 if seed % 2 else 2
    )
    return {"any": len(_differing(analyze(table, labels, rng=seed))) > 0}


def _independent_halves(table: pd.DataFrame, groups: pd.Series, seed: int) -> dict:
    rng, values = np.random.default_rng(seed), table.to_numpy(copy=True)
    moved = rng.permutation(table.shape[1]) < table.shape[1] // 2
    for rows in groups.groupby(groups).indices.values():
        values[np.ix_(rows, moved)] = values[np.ix_(rng.permutation(rows), moved)]
    edges = _links_only(values, groups.to_numpy(), seed)
    edges = edges[edges["q_value"] <= FDR]
    across = moved[edges["source"]] != moved[edges["target"]]
    return {"across": across.sum() / max(len(edges), 1), "links": len(edges)}


def _beside_a_null_block(table: pd.DataFrame, groups: pd.Series, seed: int) -> dict:
    rng = np.random.default_rng(seed)
    luminal, basal = (table[groups == name].to_numpy() for name in ("LumA", "Basal"))
    differing = np.vstack([rng.permutation(luminal)[:95], basal])
    values = np.hstack([differing, rng.permutation(luminal)[:190]])
    found = _differing(analyze(values, np.arange(190) < 95, rng=seed))
    touching = found[["source", "target"]].max(axis=1) >= table.shape[1]
    return {"false": touching.sum() / max(len(found), 1), "found": len(found)}
