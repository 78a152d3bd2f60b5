"""The parsed table, its error type, and the formatting of its text for messages."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa

from dtap_ui.tables.columns import Column, profile_columns
from dtap_ui.tables.roles import ColumnRole

if TYPE_CHECKING:  # slow to import
    from scipy.sparse import csr_array


class TableError(ValueError):
    """Invalid input, with a message that can be displayed to the user.

    Parameters
    ----------
    message : str
        The cause and, where there is one, the remedy.
    option : str, optional
        Name of the option that resolves the error, such as "decimal" or "columns".
    """

    def __init__(self, message: str, option: str | None = None) -> None:
        super().__init__(message)
        self.option = option


@dataclass(frozen=True, eq=False)
class Table:
    """A file's data rows. Cells of a text file or a workbook keep their original text.

    Attributes
    ----------
    name : str
        File name.
    cells : pandas.DataFrame
        Arrow-backed cells, with unique column names.
    lines : ndarray of shape (n_rows,)
        One-based line number of each row in the file, for messages.
    has_header : bool
        Whether the column names come from the file.
    notes : tuple of str
        User-facing reports of what the reader skipped or assumed.
    decimal : str or None
        Decimal mark, if `ReadOptions.decimal` specified it.
    separator : str or None
        Field separator of a text file; None for other formats.
    native_float_columns : frozenset of str
        Workbook columns that store floats natively, so that their decimal mark is ".".
    displayed_cells : pandas.DataFrame or None
        For a workbook, `cells` with their number formats applied.
    declared_roles : mapping
        The roles that a typed format declares, by column name.
    sparse_matrix : scipy.sparse.csr_array or None
        The content of a file that holds a square sparse matrix. `cells` then numbers its rows.
    """

    name: str
    cells: pd.DataFrame
    lines: np.ndarray
    has_header: bool = True
    notes: tuple[str, ...] = ()
    decimal: str | None = None
    separator: str | None = None
    native_float_columns: frozenset[str] = frozenset()
    displayed_cells: pd.DataFrame | None = None
    declared_roles: Mapping[str, ColumnRole] = field(default_factory=dict)
    sparse_matrix: csr_array | None = None

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def columns(self) -> dict[str, Column]:
        """The profile of each column, by name."""
        return profile_columns(self)

    @property
    def output_cells(self) -> pd.DataFrame:
        """The cells as they are exported."""
        return self.cells if self.displayed_cells is None else self.displayed_cells

    def with_header(self, names: Iterable[str]) -> Table:
        """Return the table with its first row as the header, if only that row has all `names`.

        A header above one column of text looks like data until the user names the column.
        """
        if self.has_header or len(self) < 2:
            return self
        header = [str(cell).strip() for cell in self.cells.iloc[0]]
        keys = set(map(normalize_name, names))
        positions = {str(position) for position in range(1, len(header) + 1)}
        if keys <= positions or not keys <= set(map(normalize_name, header)):
            return self
        return replace(
            self,
            cells=self.cells.iloc[1:]
            .reset_index(drop=True)
            .set_axis(deduplicate_names(header), axis=1),
            lines=self.lines[1:],
            has_header=True,
            notes=tuple(note for note in self.notes if not note.startswith("Found no header")),
            displayed_cells=None,
        )

    def find_column(self, name: str) -> Column:
        """Return the column with this name (see `normalize_name`) or one-based position.

        Raises
        ------
        TableError
            If no column matches `name`.
        """
        if name in self.columns:
            return self.columns[name]
        key = normalize_name(name)
        for position, column in enumerate(self.columns.values(), start=1):
            if key in (normalize_name(column.name), str(position)):
                return column
        close_matches = get_close_matches(name, self.columns, n=1)
        hint = (
            f"Did you mean {close_matches[0]!r}?"
            if close_matches
            else f"It has {format_names(self.columns)}."
        )
        raise TableError(f"The table has no column {name!r}. {hint}")

    def describe_cell(self, column_name: str, row_index: int) -> str:
        """Return a cell's quoted text and line number, for a message."""
        cell = str(self.cells[column_name].iloc[row_index])
        return f"{format_excerpt(cell)} on line {self.lines[row_index]:,}"


def normalize_name(name: str) -> str:
    """Return the key by which column names match: without case, and with "_" as a space."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().replace("_", " ").split())


def build_frame(names: Iterable[str], columns: Iterable[pa.Array]) -> pd.DataFrame:
    """Return a frame that shares memory with `columns`, with deduplicated `names`."""
    return pa.table(list(columns), deduplicate_names(names)).to_pandas(types_mapper=pd.ArrowDtype)


def deduplicate_names(names: Iterable[str]) -> list[str]:
    """Put each of `names` on one line, name blank ones by position, and number duplicates."""
    unique_names: dict[str, None] = {}
    for position, raw_name in enumerate(names, start=1):
        name = stem = re.sub(r"\s*[\r\n]\s*", " ", raw_name.strip()) or f"column {position}"
        occurrence = 1
        while name in unique_names:
            occurrence += 1
            name = f"{stem}_{occurrence}"
        unique_names[name] = None
    return list(unique_names)


def format_excerpt(text: str, max_length: int = 40) -> str:
    """Return `text` quoted, truncated to `max_length` characters."""
    return repr(text if len(text) <= max_length else text[:max_length] + "…")


def format_names(names: Iterable[str], max_count: int = 8) -> str:
    """Format `names` as "'a', 'b' and 'c'", truncated to `max_count` items."""
    items = [format_excerpt(name) for name in names]
    if len(items) > max_count:
        items[max_count - 1 :] = [f"{len(items) - max_count + 1:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
