"""Networks for other programs."""

import re
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape, quoteattr

import networkx as nx
import pandas as pd

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_GRAPHML_TYPES = {"b": "boolean", "i": "long", "u": "long", "f": "double"}


def to_networkx(nodes: pd.DataFrame, edges: pd.DataFrame) -> nx.Graph:
    """A graph from a table with a `variable` column and one with `source` and `target`.

    The other columns become attributes; empty cells are left out.
    """
    graph = nx.Graph()
    graph.add_nodes_from((row.pop("variable"), row) for row in _records(nodes))
    graph.add_edges_from((row.pop("source"), row.pop("target"), row) for row in _records(edges))
    return graph


def write_graphml(nodes: pd.DataFrame, edges: pd.DataFrame, path: Path) -> None:
    """Write the graph of `to_networkx` as GraphML, which Cytoscape and Gephi open.

    It goes out line by line; NetworkX would first build a tree with an object for every cell.
    """
    node_keys, node_lines = _elements("node", nodes, {"id": "variable"})
    edge_keys, edge_lines = _elements("edge", edges, {"source": "source", "target": "target"})
    with path.open("w", encoding="utf-8") as file:
        file.write('<?xml version="1.0" encoding="utf-8"?>\n')
        file.write('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
        file.writelines([*node_keys, *edge_keys, '<graph edgedefault="undirected">\n'])
        file.writelines(node_lines)
        file.writelines(edge_lines)
        file.write("</graph>\n</graphml>\n")


def spelled(text: object) -> str:
    """Spell out the control characters that XML cannot hold."""
    return _NOT_XML.sub(lambda match: ascii(match[0])[1:-1], str(text))


def _records(table: pd.DataFrame) -> list[dict[Hashable, Any]]:
    names, cells = list(table), table.astype(object).where(table.notna(), None)
    return [
        {name: cell for name, cell in zip(names, row, strict=True) if cell is not None}
        for row in cells.to_numpy().tolist()
    ]


def _elements(
    tag: str, table: pd.DataFrame, identity: dict[str, str]
) -> tuple[list[str], Iterator[str]]:
    """The declaration of each column that is not part of a row's `identity`, and the rows."""
    keys, cells = [], []
    for number, (name, column) in enumerate(table.drop(columns=[*identity.values()]).items()):
        key, kind = f"{tag}{number}", _GRAPHML_TYPES.get(column.dtype.kind, "string")
        keys.append(
            f'<key id="{key}" for="{tag}" attr.name={quoteattr(spelled(name))} '
            f'attr.type="{kind}"/>\n'
        )
        cells.append(_data(key, kind, column))
    openings = [_attributes(attribute, table[name]) for attribute, name in identity.items()]
    return keys, (
        f"<{tag}{''.join(row[: len(identity)])}>{''.join(row[len(identity) :])}</{tag}>\n"
        for row in zip(*openings, *cells, strict=True)
    )


def _attributes(attribute: str, column: pd.Series) -> Iterator[str]:
    return (f" {attribute}={quoteattr(spelled(cell))}" for cell in column.tolist())


def _data(key: str, kind: str, column: pd.Series) -> Iterator[str]:
    for cell, known in zip(column.tolist(), column.notna().tolist(), strict=True):
        text = escape(spelled(cell), {"\r": "&#13;"}) if kind == "string" else str(cell).lower()
        yield f'<data key="{key}">{text}</data>' if known else ""
