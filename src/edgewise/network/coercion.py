"""The network in whatever holds one: a result, a fitted estimator or a table of edges."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from edgewise.data.dataset import SINGLE_GROUP
from edgewise.network.graph import Network
from edgewise.runtime.errors import EdgewiseError, listing
from edgewise.runtime.typing import Ints


def as_network(source: Any) -> Network:
    if isinstance(source, pd.DataFrame):
        return _from_table(source)
    network = getattr(source, "network", None) or getattr(source, "network_", source)
    if not isinstance(network, Network):
        raise EdgewiseError(
            "Expected a result, a fitted estimator, a Network, or a table with `source` and "
            f"`target`; got {type(source).__name__}."
        )
    return network


def positions(variables: pd.Index, names: Iterable[Hashable]) -> Ints:
    """Where each of `names` is among `variables`, without repeats."""
    wanted = pd.Index([names] if isinstance(names, str) else list(names)).unique()
    places = variables.get_indexer(wanted)
    if (places < 0).any():
        raise EdgewiseError(
            f"There is no variable {listing(wanted[places < 0])}; there are {listing(variables)}."
        )
    return places


def _from_table(table: pd.DataFrame) -> Network:
    """The variables are those that the table names. Directions, repeats and loops are dropped."""
    if not {"source", "target"} <= set(table):
        raise EdgewiseError(
            f"A table of edges needs the columns `source` and `target`; it has {listing(table)}."
        )
    codes, variables = pd.factorize(pd.concat([table["source"], table["target"]]))
    if (codes < 0).any():
        row = table.index[codes.argmin() % len(table)]
        raise EdgewiseError(f"Row {row} of the edges lacks a source or a target. Remove it.")
    (low, high), p = np.sort(codes.reshape(2, -1), axis=0), len(variables)
    first, second = np.divmod(np.unique((low * p + high)[low < high]), max(p, 1))
    ones = np.ones((len(first), 1))
    return Network(
        pd.Index(variables), [SINGLE_GROUP], first, second, ones, ones > 0, np.ones((1, p), bool)
    )
