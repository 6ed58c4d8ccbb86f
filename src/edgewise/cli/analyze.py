"""`edgewise analyze` and `edgewise demo`."""

from pathlib import Path

import edgewise as ew
from edgewise.cli.options import Group, Jobs, Out, Overwrite, Seed, Tables
from edgewise.cli.output import produce


def analyze(
    tables: Tables,
    out: Out,
    group: Group = None,
    seed: Seed = 0,
    n_jobs: Jobs = -1,
    overwrite: Overwrite = False,
) -> None:
    """Find the network, with nothing to tune."""
    from edgewise.data.reading import read

    def job() -> ew.Result:
        return ew.analyze(read(tables, group=group), rng=seed, n_jobs=n_jobs)

    produce(job, tables, out, overwrite)


def demo(out: Out = Path("edgewise-demo"), seed: Seed = 0, overwrite: Overwrite = False) -> None:
    """Analyse simulated data whose true network is known."""

    def job() -> ew.Result:
        data = ew.simulate.tree(p=60, n=150, n_groups=3, flips=4, rng=seed)
        result = ew.analyze(data.X, data.y, rng=seed)
        links = ew.simulate.score(result.edges, data.truth)
        result.run["findings"].append(
            f"The data are simulated: {links.tp} of the {data.truth.n_edges} true links were "
            f"found, with {links.fp} false."
        )
        return result

    produce(job, [], out, overwrite)
