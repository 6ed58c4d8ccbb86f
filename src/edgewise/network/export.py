"""Networks for other programs."""

import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import networkx as nx
import pandas as pd

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def to_networkx(nodes: pd.DataFrame, edges: pd.DataFrame) -> nx.Graph:
    """A graph from a table with a `variable` column and one with `source` and `target`.

    The other columns become attributes; empty cells are left out.
    """
    graph = nx.Graph()
    graph.add_nodes_from((row.pop("variable"), row) for row in _records(nodes))
    graph.add_edges_from((row.pop("source"), row.pop("target"), row) for row in _records(edges))
    return graph


def write_graphml(nodes: pd.DataFrame, edges: pd.DataFrame, path: Path) -> None:
    """Write the graph of `to_networkx` as GraphML, which Cytoscape and Gephi open."""
    nx.write_graphml(to_networkx(_for_xml(nodes), _for_xml(edges)), path)


def spelled(text: object) -> str:
    """Spell out the control characters that XML cannot hold."""
    return _NOT_XML.sub(lambda match: ascii(match[0])[1:-1], str(text))


def _records(table: pd.DataFrame) -> list[dict[Hashable, Any]]:
    names, cells = list(table), table.astype(object).where(table.notna(), None)
    return [
        {name: cell for name, cell in zip(names, row, strict=True) if cell is not None}
        for row in cells.to_numpy().tolist()
    ]


def _for_xml(table: pd.DataFrame) -> pd.DataFrame:
    text = table.select_dtypes(exclude=["number", "bool"])
    cleaned = {name: column.map(spelled, na_action="ignore") for name, column in text.items()}
    return table.assign(**cleaned).rename(columns=spelled)
