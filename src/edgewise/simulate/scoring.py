"""How well an estimated network matches the true one."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from edgewise.network import Network
from edgewise.network.coercion import as_network
from edgewise.runtime.errors import EdgewiseError, listing


@dataclass(frozen=True)
class Score:
    """Counts of pairs, and the rates made from them. A rate with nothing to count is zero."""

    tp: int
    fp: int
    tn: int
    fn: int

    @property
    def precision(self) -> float:
        """The share of found edges that are true."""
        return self.tp / max(self.tp + self.fp, 1)

    @property
    def recall(self) -> float:
        """The share of true edges that were found: the true positive rate."""
        return self.tp / max(self.tp + self.fn, 1)

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall."""
        return 2 * self.tp / max(2 * self.tp + self.fp + self.fn, 1)

    @property
    def false_share(self) -> float:
        """The share of found edges that are false."""
        return self.fp / max(self.tp + self.fp, 1)

    @property
    def false_positive_rate(self) -> float:
        """The share of unlinked pairs that were taken for edges."""
        return self.fp / max(self.fp + self.tn, 1)


def score(estimate: Any, truth: Network) -> Score:
    """Compare the edges of a result, a fit, a network or a table of edges with the truth.

    Variables are matched by name. An edge counts if any group holds it; to score one group, pass
    ``estimate.group(label)`` and ``truth.group(label)``.
    """
    names = pd.Index(as_network(estimate, truth.variables).pairs.to_numpy(object).T.ravel())
    places, p = truth.variables.get_indexer(names), len(truth.variables)
    if (places < 0).any():
        raise EdgewiseError(f"The truth has no variable {listing(names[places < 0].unique())}.")
    first, second = np.sort(places.reshape(2, -1), axis=0)
    found = np.unique(first * p + second)
    tp = int(np.isin(found, truth.pair_keys).sum())
    fp, fn = len(found) - tp, truth.n_edges - tp
    return Score(tp, fp, p * (p - 1) // 2 - tp - fp - fn, fn)


def curve(path: Iterable[Any], truth: Network) -> pd.DataFrame:
    """The score of each fitted estimator on a path.

    `recall` against `false_positive_rate` is the ROC curve, and `precision` against `recall` the
    precision-recall curve.
    """
    rates = ("precision", "recall", "f1", "false_positive_rate")
    return pd.DataFrame(
        {"alpha": fit.alpha_} | asdict(scored) | {rate: getattr(scored, rate) for rate in rates}
        for fit in path
        for scored in [score(fit, truth)]
    )
