"""Layout detection: remove and report the non-data rows of a grid, and validate row widths."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dtap_ui.data.formatting import format_count
from dtap_ui.tables.numbers import (
    find_missing_cells,
    is_missing,
    is_number,
    match_cells,
    parse_numbers,
)
from dtap_ui.tables.reading.grid import Grid, find_blank_cells
from dtap_ui.tables.reading.header import find_table_start
from dtap_ui.tables.reading.triangle import expand_triangle
from dtap_ui.tables.table import TableError, format_excerpt

_HORIZONTAL_RULE = re.compile(r"```\w*|[-=+|: ]*[-=]{3}[-=+|: ]*")
# A database client ends its output with this, which parses as a negative number with a unit.
_ROW_COUNT = re.compile(r"\s*\(?\d+ rows?\)?\s*")
_COMMENT_START = r"\s*(?:#|%|//).*"
_TOTAL_LABEL = r"(?i)\s*(grand |sub-?)?(totals?|sum|summe|gesamt|somme|totale|totaal)\W*"
_MEAN_LABEL = r"(?i)\s*(mean|average)\W*"
_MAX_TOTAL_ROWS = 50
_MAX_FOOTER_ROWS = 10


class TableLayout:
    """The header and the data rows of a grid.

    Parameters
    ----------
    grid, header_line
        As for `find_table_start`.

    Attributes
    ----------
    names : list of str or None
        Column names, aligned with the columns of `body`; None if there is no header.
    body : Grid
        The data rows.
    width : int
        Number of columns.
    is_triangular : bool
        Whether the rows were those of a triangular matrix, which `body` has as a square.
    notes : list of str
        User-facing reports of skipped rows and assumptions.
    """

    def __init__(self, grid: Grid, header_line: int | None) -> None:
        self.notes: list[str] = []
        self.names: list[str] | None = None
        if not len(grid):
            raise TableError("The file is empty.")
        self.body = grid
        for find_rows, reason in (
            (_find_horizontal_rules, "as a rule"),
            (_find_comments, "as a comment"),
            (_find_size_line, "as the table's size"),
        ):
            self._drop_rows(find_rows(self.body) & (self.body.lines != header_line), reason)
        self.is_triangular = self._expand_triangle()
        if self.is_triangular:
            self.width = int(self.body.lengths[0])
            return
        self._split_header(header_line)
        self._drop_footer()
        self._drop_totals()
        self.width = self._resolve_width()

    def _expand_triangle(self) -> bool:
        """Make `body` square if it is a triangular matrix, with or without a header."""
        grid = self.body
        header = grid.get_row(0)
        has_header = not any(map(is_number, header)) and sum(map(bool, header)) > 1
        square = expand_triangle(grid[1:] if has_header else grid)
        if square is None:
            return False
        self.body = square
        if has_header:
            names = [name for name in header if name.strip()]
            if len(names) >= len(square):
                self.names = [""] * int(square.lengths[0] - len(square)) + names[-len(square) :]
            else:
                self._report_skipped(grid[:1], "above the data")
        return True

    def _split_header(self, header_line: int | None) -> None:
        grid = self.body
        start = find_table_start(grid, header_line)
        self.body = grid[start.body_index :]
        self.names = None if start.header_index is None else grid.get_row(start.header_index)
        if start.header_index is None:
            self._report_skipped(grid[: start.body_index], "above the data")
            if header_line is None:
                self.notes.append(f"Found no header: line {self.body.lines[0]} is read as data.")
        else:
            self._report_skipped(grid[: start.header_index], "above the header")
            self._report_skipped(
                grid[start.header_index + 1 : start.body_index], "as units under the header"
            )
            if header_line is None and sum(map(is_number, grid.get_row(start.header_index))) > 1:
                line = grid.lines[start.header_index]
                self.notes.append(f"The numbers on line {line} are read as the columns' names.")
            elif (
                header_line is None
                and grid.lengths.max() == 1
                and not is_number(grid.get_row(-1)[0])
            ):
                self.notes.append(f"Line {grid.lines[start.header_index]} is read as the header.")
            self._drop_repeated_headers(grid.get_row(start.header_index))
        if not len(self.body):
            raise TableError("The file has a header but no rows of data.", "header")

    def _report_skipped(self, rows: Grid, reason: str) -> None:
        if len(rows):
            excerpt = format_excerpt(
                " ".join(cell.strip() for cell in rows.get_row(0) if cell.strip())
            )
            suffix = f" and {len(rows) - 1:,} more" if len(rows) > 1 else ""
            self.notes.append(f"Skipped line {rows.lines[0]:,} ({excerpt}){suffix} {reason}.")

    def _drop_rows(self, mask: np.ndarray, reason: str) -> None:
        if mask.any() and not mask.all():
            self._report_skipped(self.body[mask], reason)
            self.body = self.body[~mask]

    def _drop_repeated_headers(self, header: list[str]) -> None:
        if len(header) < 2 or any(map(is_number, header)):
            return
        header_mask = self.body.lengths == len(header)
        for index, name in enumerate(header):
            if header_mask.any():
                header_mask[header_mask] = pc.equal(
                    self.body[header_mask].get_column(index), name
                ).to_numpy(False)
        self._drop_rows(header_mask, "as the header again")

    def _drop_footer(self) -> None:
        end = len(self.body)
        while end > max(2, len(self.body) - _MAX_FOOTER_ROWS) and self._is_footnote(end - 1):
            end -= 1
        self._drop_rows(np.arange(len(self.body)) >= end, "as a note below the data")

    def _drop_totals(self) -> None:
        """Drop labelled rows that aggregate all preceding rows, or all since the last subtotal."""
        body = self.body
        label_mask = np.logical_or.reduce(
            [match_cells(body.get_column(i), _TOTAL_LABEL) for i in range(3)]
        )
        # "Average" is also a rating, so it labels an aggregate only in the last two rows.
        label_mask[-2:] |= match_cells(body[-2:].get_column(0), _MEAN_LABEL)
        total_mask = np.zeros(len(body), dtype=bool)
        start = 0
        for index in (
            np.flatnonzero(label_mask).tolist() if label_mask.sum() <= _MAX_TOTAL_ROWS else ()
        ):
            preceding_rows = np.flatnonzero(~label_mask[:index])
            groups = (
                body[rows]
                for rows in (preceding_rows[preceding_rows >= start], preceding_rows)
                if len(rows) > 1
            )
            total_mask[index] = any(
                _is_aggregate_row(body.get_row(index), group) for group in groups
            )
            start = index
        self._drop_rows(total_mask, "as totals")
        if len(unverified_lines := body.lines[label_mask & ~total_mask]):
            self.notes.append(
                f"Line {unverified_lines[0]:,} is labelled as a total but is not known to "
                "add up, so it is "
                f"read as data ({format_count(len(unverified_lines), 'such line')})."
            )

    def _is_footnote(self, index: int) -> bool:
        """Return whether row `index` is one text cell where data has a number or more fields."""
        first_cell, *other_cells = self.body.get_row(index)
        if any(map(str.strip, other_cells)) or is_missing(first_cell):
            return False
        if is_number(first_cell):
            return _ROW_COUNT.fullmatch(first_cell) is not None
        return is_number(self.body.get_row(0)[0]) or (
            " " in first_cell and not other_cells and self.body.lengths[0] > 1
        )

    def _resolve_width(self) -> int:
        """Align `names` with `body` and return the column count; reject values beyond it."""
        body = self.body
        modal_width = int(np.bincount(body.lengths).argmax())
        if self.names is not None:
            if self.names[0] == "#" and len(self.names) == modal_width + 1:
                del self.names[0]  # as numpy.savetxt writes it
            elif len(self.names) == modal_width - 1 and _has_row_names(body, modal_width):
                self.names.insert(0, "")  # as R writes it
                self.notes.append("The header lacks one name, so each row starts with a row name.")
            self.names[0] = self.names[0].removeprefix("# ")
        width = modal_width if self.names is None else len(self.names)
        for index in range(width, body.lengths.max()):
            longer_rows = body[body.lengths > index]
            overflowing_rows = longer_rows[~find_blank_cells(longer_rows.get_column(index))]
            if len(overflowing_rows):
                raise TableError(
                    f"Line {overflowing_rows.lines[0]:,} has {overflowing_rows.lengths[0]} "
                    "fields, but the table has "
                    f"{format_count(width, 'column')}. Put quotation marks around a value that "
                    "contains the separator, or name another separator.",
                    "separator",
                )
        named_positions = [index + 1 for index, name in enumerate(self.names or []) if name.strip()]
        short_lines = body.lines[body.lengths < max(named_positions, default=width)]
        if len(short_lines):
            self.notes.append(
                f"{format_count(len(short_lines), 'row')} had too few fields "
                f"(first on line {short_lines[0]:,}). "
                "The last columns were taken to be empty there."
            )
        return width


def _find_horizontal_rules(grid: Grid) -> np.ndarray:
    """Return a mask of the code fences and horizontal rules of a Markdown or plain-text table."""
    rule_mask = np.zeros(len(grid), dtype=bool)
    for index in {*range(min(4, len(grid))), *range(max(0, len(grid) - 2), len(grid))}:
        row = grid.get_row(index)
        is_rule = _HORIZONTAL_RULE.fullmatch("".join(row).strip())
        rule_mask[index] = is_rule and not any(cell.strip() == "-" for cell in row)
    return rule_mask


def _find_comments(grid: Grid) -> np.ndarray:
    """Return a mask of the rows that start with #, % or //, but are neither data nor the header."""
    marked_mask = match_cells(grid.get_column(0), _COMMENT_START)
    if not marked_mask.any() or marked_mask.all():
        return np.zeros(len(grid), dtype=bool)
    other_rows, marked_rows = grid[~marked_mask], grid[marked_mask]
    width = int(np.bincount(other_rows.lengths).argmax())
    full_rows = other_rows[other_rows.lengths == width]
    reference_row = full_rows.get_row(len(full_rows) // 2)
    data_mask = marked_rows.lengths == width
    if width > 1:  # a spreadsheet pads a comment with empty cells
        is_prose = match_cells(marked_rows.get_column(0), r"\s*(?:##|//|[#%]\s).*")
        data_mask &= ~(is_prose & find_blank_cells(marked_rows.get_column(1)))
    for index in [i for i, cell in enumerate(reference_row) if is_number(cell)][:10]:
        cells = marked_rows.get_column(index)
        data_mask &= find_missing_cells(cells) | match_cells(cells, r"[^\pL#]*[0-9].*")
    comment_mask = marked_mask.copy()
    comment_mask[marked_mask] = ~data_mask
    # The last leading comment of the right width may be the header, as numpy.savetxt writes it.
    leading_widths = grid.lengths[: marked_mask.argmin()]
    candidates = [
        index
        for index in np.flatnonzero(np.isin(leading_widths, (width, width + 1))).tolist()
        if any(map(str.isalpha, text := "".join(grid.get_row(index)))) and ":" not in text
    ]
    comment_mask[candidates[-1:]] = False
    return comment_mask


def _find_size_line(grid: Grid) -> np.ndarray:
    """Return a mask of a first row that gives the size of the rest, as PHYLIP and word2vec do."""
    cells = " ".join(grid.get_row(0)).split()
    row_count, width = len(grid) - 1, int(grid.lengths[1:].max(initial=0))
    # A triangle with neither labels nor a diagonal has one line fewer than it has points.
    is_matrix_size = cells in ([str(row_count)], [str(row_count + 1)]) and width >= max(
        row_count, 3
    )
    is_vectors_size = cells == [str(row_count), str(width - 1)] and width > 2
    return (np.arange(len(grid)) == 0) & (is_matrix_size or is_vectors_size)


def _has_row_names(body: Grid, width: int) -> bool:
    first_column = body.get_column(0)
    # Row numbers keep their order, but not their values, when rows are filtered out.
    has_row_numbers = match_cells(first_column, r"[0-9]+").all() and bool(
        (np.diff(parse_numbers(first_column, ".")) > 0).all()
    )
    has_labels = has_row_numbers or not is_number(first_column[0].as_py())
    is_unique = len(first_column.unique()) == len(body)
    return (
        has_labels
        and is_unique
        and width > 2
        and not find_blank_cells(body.get_column(width - 1)).all()
    )


def _is_aggregate_row(row: list[str], preceding_rows: Grid) -> bool:
    """Return whether at least half the numbers in `row` aggregate `preceding_rows`."""
    is_mean = any(cell.strip().lower().startswith(("mean", "average")) for cell in row[:3])
    cell_results = []
    for index, cell in enumerate(row):
        if is_number(cell):
            cell_results.append(
                any(
                    _is_aggregate_cell(
                        cell, preceding_rows.get_column(index), decimal_mark, is_mean
                    )
                    for decimal_mark in ".,"
                )
            )
    return any(cell_results) and 2 * sum(cell_results) >= len(cell_results)


def _is_aggregate_cell(cell: str, column: pa.Array, decimal_mark: str, is_mean: bool) -> bool:
    values = parse_numbers(column, decimal_mark)
    values = values[np.isfinite(values)]
    expected = values.sum() / (len(values) or 1 if is_mean else 1)
    return bool(np.isclose(parse_numbers(pa.array([cell]), decimal_mark)[0], expected, rtol=0.005))
