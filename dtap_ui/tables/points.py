"""Conversion of a table and a selection to a Dataset, with a description of the choices."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from dtap_ui.data.dataset import Dataset
from dtap_ui.data.formatting import format_count
from dtap_ui.tables.columns import Column
from dtap_ui.tables.encoding import EncodedRows, encode_rows, read_selected_values
from dtap_ui.tables.selection import Selection, group_unused_columns, resolve_selection
from dtap_ui.tables.similarities import read_edges, read_matrix, read_sparse_matrix
from dtap_ui.tables.table import Table, TableError, format_names
from dtap_ui.tables.values import ValueReader

_SIGNS = {"distances": -1, "similarities": 1}
_REQUIRED_COLUMN_COUNTS = {
    "geographic": (2, "Places need two columns: latitude, then longitude."),
    "text": (1, "Text similarity needs one column of text."),
    "embedding": (1, "An embedding is one column with a list of numbers in each cell."),
    "edges": (3, "An edge list needs three columns: the two ends and a value."),
}


def to_dataset(table: Table, selection: Selection | None = None) -> Dataset:
    """Convert a table to the points to cluster.

    The scaling and the vocabulary are fitted to `table`. To label other rows, use
    `dtap_ui.export.saved_model`, which keeps them.

    Parameters
    ----------
    table : Table
        The result of `read_table` or `parse_table`.
    selection : Selection, optional
        The columns and the similarity. Unspecified fields are inferred.

    Returns
    -------
    Dataset
        The rows with no missing value in a selected column. The first line of `description`
        summarizes the selection; each further line reports an assumption or skipped input.

    Raises
    ------
    TableError
        If `selection` does not apply to `table`, or a value is ambiguous.
    """
    selection = resolve_selection(table, selection)
    table = table.with_header(selection.columns or ())
    columns = [table.columns[name] for name in selection.columns or ()]
    _check_selection(table, selection)
    reader = ValueReader(table)
    if selection.kind == "edges":
        dataset = _build_edge_dataset(reader, columns, selection)
    else:
        dataset = _build_row_dataset(reader, columns, selection)
    description = "\n".join([dataset.description, *table.notes, *reader.notes])
    return replace(dataset, description=description)


def _check_selection(table: Table, selection: Selection) -> None:
    column_count = len(selection.columns or ())
    required_count, message = _REQUIRED_COLUMN_COUNTS.get(selection.kind or "", (column_count, ""))
    if table.sparse_matrix is not None and selection.kind != "matrix":
        raise TableError(
            "A square sparse matrix is read as distances or similarities: say which.", "matrix"
        )
    if column_count != required_count:
        raise TableError(message, "columns")
    if not column_count and table.sparse_matrix is None:
        unused_summary = "; ".join(
            f"{format_names(names)}: {reason}"
            for reason, names in group_unused_columns(table, selection).items()
        )
        raise TableError(
            f"No column is chosen, and none holds measurements ({unused_summary}). Choose "
            "columns of numbers or categories, or one column of text.",
            "columns",
        )
    if selection.kind in ("matrix", "edges") and selection.holds not in _SIGNS:
        kind_label = "a square matrix" if selection.kind == "matrix" else "an edge list"
        raise TableError(
            f"This looks like {kind_label}. Choose columns if it is not, or else say whether "
            "it holds distances or similarities.",
            selection.kind,
        )


def _build_row_dataset(reader: ValueReader, columns: list[Column], selection: Selection) -> Dataset:
    table = reader.table
    values = read_selected_values(reader, columns, selection)
    if selection.kind == "matrix":
        reader.gap_masks.clear()  # a gap forbids a link, and excludes no row
    weights = preferences = None
    if selection.weights:
        weights = reader.read_weights(table.columns[selection.weights])
    if selection.preferences:
        preferences = reader.read_preferences(table.columns[selection.preferences])
    is_complete = ~reader.find_incomplete_rows()
    if not is_complete.any():
        raise TableError(
            f"Every row has a gap in {_format_gap_columns(reader)}. Choose other columns.",
            "columns",
        )
    if selection.kind == "matrix":
        encoded = _encode_matrix(reader, columns, selection, is_complete)
    else:
        encoded = encode_rows(reader, columns, values, selection)
    rows = np.flatnonzero(~reader.find_incomplete_rows())
    _report_incomplete_rows(reader, encoded.fields.get("incomplete_rows", ()))

    def get_labels(name: str | None) -> np.ndarray | None:
        return table.columns[name].to_strings()[rows] if name else None

    fields: dict[str, Any] = {"names": get_labels(selection.names), **encoded.fields}
    if selection.kind == "embedding":
        fields["texts"] = fields["names"]
    if weights is not None:
        fields |= _scale_weights(weights[rows], selection)
    uses_all_rows = len(rows) == len(table)
    row_summary = (
        format_count(len(table), "row")
        if uses_all_rows
        else f"{len(rows):,} of {len(table):,} rows"
    )
    weighting = f", weighted by {selection.weights!r}" if selection.weights else ""
    return Dataset(
        title=table.name,
        description=f"{row_summary}, clustered by {encoded.method}{weighting}.",
        preferences=None if preferences is None else preferences[rows],
        classes=get_labels(selection.classes),
        table=table.output_cells,
        rows=None if uses_all_rows else rows,
        **fields,
    )


def _scale_weights(weights: np.ndarray, selection: Selection) -> dict[str, Any]:
    """Return the fields of Dataset. Per-row preferences are in the units of the given weights."""
    if not selection.normalize_weights or selection.preferences:
        return {"weights": weights}
    # Single precision removes the rounding errors by which multiples of the weights would differ.
    normalized = (weights / weights.mean()).astype(np.float32).astype(float)
    return {"weights": normalized, "weight_scale": float(weights.mean())}


def _encode_matrix(
    reader: ValueReader, columns: list[Column], selection: Selection, is_complete: np.ndarray
) -> EncodedRows:
    table, sign = reader.table, _SIGNS[str(selection.holds)]
    if table.sparse_matrix is None:
        X, notes = read_matrix(table, columns, sign)
    else:
        X, notes = read_sparse_matrix(table.sparse_matrix, sign)
    reader.notes += notes
    fields = {
        "X": X if is_complete.all() else X[np.ix_(is_complete, is_complete)],
        "affinity": "precomputed",
    }
    if columns and table.has_header and not selection.names:
        names = np.array([column.name for column in columns], dtype=object)
        has_row_labels = len(table.columns) > len(columns)
        labels = next(iter(table.columns.values())).to_strings() if has_row_labels else names
        fields["names"] = (labels if set(labels) == set(names) else names)[is_complete]
    return EncodedRows(f"a matrix of {selection.holds}", fields)


def _format_gap_columns(reader: ValueReader, row_mask: np.ndarray | bool = True) -> str:
    counts = {name: int((mask & row_mask).sum()) for name, mask in reader.gap_masks.items()}
    names = sorted(filter(counts.get, counts), key=lambda name: -counts[name])
    return format_names(names, max_count=4)


def _report_incomplete_rows(reader: ValueReader, joining_rows: Any) -> None:
    """Report the rows with a gap. Those in `joining_rows` get a cluster after the fit."""
    is_joining = np.isin(np.arange(len(reader.table)), joining_rows)
    for mask, template in (
        (is_joining, "{}: each joins the exemplar that is nearest on the columns it has."),
        (
            reader.find_incomplete_rows() & ~is_joining,
            "No cluster for {}. Such rows stay in the output.",
        ),
    ):
        if mask.any():
            reader.notes.append(
                template.format(
                    f"{format_count(int(mask.sum()), 'row')} with a gap in "
                    f"{_format_gap_columns(reader, mask)} "
                    f"(first on line {reader.table.lines[mask.argmax()]:,})"
                )
            )


def _build_edge_dataset(
    reader: ValueReader, columns: list[Column], selection: Selection
) -> Dataset:
    if selection.weights or selection.preferences or selection.classes:
        raise TableError("An edge list has no row for each point to take weights or classes from.")
    reader.read_numbers(columns[2])
    graph = read_edges(reader.table, columns, _SIGNS[str(selection.holds)], selection.directed)
    reader.notes += graph.notes
    direction = "one way" if selection.directed else "both ways"
    return Dataset(
        title=reader.table.name,
        X=graph.similarities,
        description=(
            f"{format_count(len(graph.node_names), 'node')}, clustered by the {selection.holds} "
            f"in {columns[2].name!r}. Each edge counts {direction}; "
            "pairs with no edge are never linked."
        ),
        affinity="precomputed",
        preferences=graph.preferences,
        names=graph.node_names,
        table=pd.DataFrame({"node": graph.node_names}),
    )
