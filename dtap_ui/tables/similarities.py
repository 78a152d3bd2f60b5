"""Tables of precomputed distances or similarities: a square matrix or an edge list."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import scipy  # imports its submodules, which are slow, on first use

from dtap_ui.data.formatting import format_count
from dtap_ui.tables.columns import Column
from dtap_ui.tables.roles import ColumnRole
from dtap_ui.tables.table import Table, TableError

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_SOURCE_AND_TARGET_WORDS = (
    *(("source", "target"), ("from", "to"), ("src", "dst"), ("origin", "destination")),
    *(("source", "destination"), ("src", "dest"), ("origin", "dest"), ("query", "subject")),
)
_ENDPOINT_WORDS = {"id", "node", "name", "vertex"}
_VALUE_WORDS = {"weight", "similarity", "distance", "score", "bitscore", "value", "cost", "length"}
_MIN_UNNAMED_EDGE_COUNT = 6
_MIRROR_NOTE = "Half of the matrix is empty, so it is taken to be symmetric."


@dataclass(frozen=True)
class Graph:
    """The content of an edge list.

    Attributes
    ----------
    similarities : scipy.sparse.csr_array of shape (n_nodes, n_nodes)
        The values of the edges between different nodes.
    node_names : ndarray of shape (n_nodes,)
        In order of first appearance.
    preferences : ndarray of shape (n_nodes,) or None
        From the edges that join a node to itself.
    notes : list of str
        User-facing reports of skipped edges and assumptions.
    """

    similarities: csr_array
    node_names: np.ndarray
    preferences: np.ndarray | None
    notes: list[str]


def is_edge_list(columns: Sequence[Column]) -> bool:
    """Return whether `columns` could be an edge list, by their names or by their values."""
    edge_columns = get_edge_columns(columns)
    if len(edge_columns) < 3:
        return False
    if not find_named_endpoints(columns):
        return _look_like_endpoints(columns)
    source, target, value = edge_columns
    return source.role != ColumnRole.DATES and bool(
        len(columns) == 3
        or _VALUE_WORDS & set(value.words)
        or set(source.to_strings()) & set(target.to_strings())
    )


def get_edge_columns(columns: Sequence[Column]) -> list[Column]:
    """Return the source, target and value columns of an edge list, as far as they exist."""
    endpoints = find_named_endpoints(columns) or list(columns[:2])
    values = [column for column in columns if column.values is not None and column not in endpoints]
    values.sort(key=lambda column: (not _VALUE_WORDS & set(column.words), column.words == ["id"]))
    return endpoints + values[:1]


def find_named_endpoints(columns: Sequence[Column]) -> list[Column]:
    """Return the columns with names such as "from" and "to"; or [] if there are none."""
    by_name = {
        " ".join(word for word in column.words if word not in _ENDPOINT_WORDS): column
        for column in reversed(columns)
    }
    for source, target in _SOURCE_AND_TARGET_WORDS:
        if source in by_name and target in by_name:
            return [by_name[source], by_name[target]]
    return []


def _look_like_endpoints(columns: Sequence[Column]) -> bool:
    """Return whether the first two columns draw on one set of ids, in mostly distinct pairs."""
    source, target = columns[:2]
    row_count = len(source.cells)
    is_text = source.role == target.role == ColumnRole.TEXT
    if row_count < _MIN_UNNAMED_EDGE_COUNT or not (is_text or _are_node_numbers(columns)):
        return False
    pairs = pd.DataFrame({"source": source.to_strings(), "target": target.to_strings()})
    sources, targets = set(pairs.source), set(pairs.target)
    if not is_text and row_count < 1.5 * len(sources | targets):
        return False
    has_overlap = len(sources & targets) >= max(2, 0.4 * min(len(sources), len(targets)))
    is_between_nodes = (pairs.source != pairs.target).mean() > 0.5
    distinct_fraction = 1 - pairs.duplicated().mean()
    return has_overlap and is_between_nodes and distinct_fraction > (0.5 if is_text else 0.95)


def _are_node_numbers(columns: Sequence[Column]) -> bool:
    """Return whether the first two of three columns number nodes, as in "i k s" triples."""
    source, target = columns[:2]
    if len(columns) != 3 or source.values is None or target.values is None:
        return False
    initials = "".join(source.words + target.words)
    has_node_names = source.words[0] == target.words[0] != "x" or initials in ("ij", "ik", "uv")
    ids = np.unique([source.values, target.values])
    is_dense = ids[0] in (0, 1) and len(ids) > 0.9 * ids[-1]
    return has_node_names and is_dense and not (ids % 1).any()


def is_square_matrix(table: Table) -> bool:
    """Return whether `table` is square and has matching labels, symmetry or a zero diagonal."""
    if table.sparse_matrix is not None:
        return True
    columns = get_matrix_columns(table)
    if not 3 <= len(table) == len(columns) or any(column.values is None for column in columns):
        return False
    if _match_column_order(table, columns) is not None:
        return True
    matrix = _fill_empty_triangle(_stack_values(columns))
    if np.isnan(matrix).mean() > 0.4:
        return False
    return np.allclose(matrix, matrix.T, equal_nan=True) or not matrix.diagonal().any()


def get_matrix_columns(table: Table) -> list[Column]:
    """Return all columns except the row labels."""
    columns = list(table.columns.values())
    if table.sparse_matrix is not None:
        return []
    if len(columns) == len(table) + 1:
        return columns[1:]
    return [c for c in columns if c.role not in (ColumnRole.TEXT, ColumnRole.CATEGORIES)]


def read_matrix(table: Table, columns: Sequence[Column], sign: int) -> tuple[np.ndarray, list[str]]:
    """Convert a square table to a similarity matrix.

    Parameters
    ----------
    table : Table
        The table, with one row for each point.
    columns : sequence of Column
        The matrix columns.
    sign : {-1, 1}
        -1 if the values are distances, 1 if they are similarities.

    Returns
    -------
    matrix : ndarray of shape (n_rows, n_rows)
        Similarities, with a zero diagonal and -inf (a forbidden link) for a missing value.
    notes : list of str
        User-facing reports of assumptions.
    """
    if len(columns) != len(table):
        raise TableError(
            f"A matrix must be square, and this has {format_count(len(table), 'row')} and "
            f"{format_count(len(columns), 'column')} of numbers.",
            "header",
        )
    order = _match_column_order(table, columns)
    raw_matrix = _stack_values(columns if order is None else [columns[index] for index in order])
    matrix = sign * _fill_empty_triangle(raw_matrix)
    notes = []
    if np.isnan(matrix).sum() < np.isnan(raw_matrix).sum():
        notes.append(_MIRROR_NOTE)
    np.fill_diagonal(matrix, 0)
    missing_mask = np.isnan(matrix)
    if missing_mask.any():
        notes.append(
            f"The matrix has {format_count(missing_mask.sum(), 'gap')}: those links are forbidden."
        )
    matrix[missing_mask] = -np.inf
    return matrix, notes


def read_sparse_matrix(matrix: csr_array, sign: int) -> tuple[csr_array, list[str]]:
    """Convert a square sparse matrix as `read_matrix` does. An absent entry forbids the link."""
    entries = matrix.tocoo()
    is_link = (entries.row != entries.col) & ~np.isnan(entries.data)
    rows, columns, values = entries.row[is_link], entries.col[is_link], entries.data[is_link]
    if not len(values):
        raise TableError("The matrix has no entry outside its diagonal.")
    notes = ["Pairs with no entry in the sparse matrix are never linked."]
    if (rows < columns).all() or (rows > columns).all():
        rows, columns, values = np.r_[rows, columns], np.r_[columns, rows], np.tile(values, 2)
        notes.append(_MIRROR_NOTE)
    return scipy.sparse.csr_array((sign * values, (rows, columns)), shape=matrix.shape), notes


def read_edges(table: Table, columns: Sequence[Column], sign: int, directed: bool) -> Graph:
    """Convert an edge list to a sparse similarity matrix.

    Parameters
    ----------
    table : Table
        The table, with one row for each edge.
    columns : sequence of Column
        The source, target and value columns.
    sign : {-1, 1}
        -1 if the values are distances, 1 if they are similarities.
    directed : bool
        If False, an edge also applies in reverse unless its reverse is listed.

    Returns
    -------
    Graph
    """
    source, target, value = columns
    values = _stack_values([value])[:, 0]
    endpoint_names = np.column_stack([source.to_strings(), target.to_strings()])
    endpoint_names[endpoint_names == ""] = None
    codes, node_names = pd.factorize(endpoint_names.ravel())
    endpoints = codes.reshape(-1, 2)
    complete_mask = (endpoints >= 0).all(axis=1) & ~np.isnan(values)
    notes = []
    if not complete_mask.all():
        notes.append(
            f"Skipped {format_count((~complete_mask).sum(), 'edge')} with a gap (first on line "
            f"{table.lines[complete_mask.argmin()]:,})."
        )
    edges = pd.DataFrame(
        {"source": endpoints[:, 0], "target": endpoints[:, 1], "value": sign * values}
    )
    edges = edges[complete_mask]
    best_edges = edges.sort_values("value", ascending=False, kind="stable")
    best_edges = best_edges.drop_duplicates(["source", "target"]).sort_index()
    if len(repeats := edges.index.difference(best_edges.index)):
        notes.append(
            f"Skipped {format_count(len(repeats), 'edge')} of a repeated pair (first on line "
            f"{table.lines[repeats[0]]:,}). The best value of each pair counts."
        )
    is_loop = best_edges.source == best_edges.target
    edges, loops = best_edges[~is_loop], best_edges[is_loop]
    if edges.empty:
        raise TableError("The list has no edge that joins two different nodes.")
    if not directed:
        reverse_edges = edges.rename(columns={"source": "target", "target": "source"})
        edges = pd.concat([edges, reverse_edges]).drop_duplicates(["source", "target"])
    matrix = scipy.sparse.csr_array(
        (edges.value, (edges.source, edges.target)), shape=(len(node_names), len(node_names))
    )
    preferences, loop_notes = _read_loops(loops, edges, len(node_names))
    return Graph(matrix, np.asarray(node_names, dtype=object), preferences, notes + loop_notes)


def _read_loops(
    loops: pd.DataFrame, edges: pd.DataFrame, node_count: int
) -> tuple[np.ndarray | None, list[str]]:
    """Return the preferences that the edges from a node to itself give, and a report."""
    if loops.empty:
        return None, []
    subject = f"{format_count(len(loops), 'edge')} from a node to itself"
    best_values = edges.groupby("source").value.max().reindex(loops.source).to_numpy()
    # An alignment's score with itself can be slightly below its score with a close relative.
    if not (loops.value.to_numpy() < best_values - 0.1 * np.abs(best_values)).any():
        return None, [f"Skipped {subject}: such edges only restate the top similarity."]
    preferences = np.full(node_count, edges.value.median())
    preferences[loops.source] = loops.value
    remainder = " The other nodes get the median similarity." if len(loops) < node_count else ""
    return preferences, [f"Read {subject} as preferences.{remainder}"]


def _stack_values(columns: Sequence[Column]) -> np.ndarray:
    return np.column_stack([column.values for column in columns if column.values is not None])


def _match_column_order(table: Table, columns: Sequence[Column]) -> np.ndarray | None:
    """Return the column index of each row label; None unless they are a permutation."""
    labels = next(iter(table.columns.values())).to_strings()
    order = pd.Index([column.name for column in columns]).get_indexer(labels)
    return order if (np.sort(order) == np.arange(len(columns))).all() else None


def _fill_empty_triangle(matrix: np.ndarray) -> np.ndarray:
    """Fill one triangle of `matrix` from the other if it is entirely missing."""
    missing_mask = np.isnan(matrix)
    upper = np.triu(np.ones_like(missing_mask), 1)
    return (
        np.where(missing_mask, matrix.T, matrix)
        if missing_mask[upper].all() or missing_mask[upper.T].all()
        else matrix
    )
