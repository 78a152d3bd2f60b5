"""Bounds on squared distances, which select the pairs to compute exactly.

Each centered point c_i is rounded to a multiple of a vector of 16-bit integers, with an error of at
most ε·|c_i|. Integer dot products are exact, so the dot product of two rounded points errs by at
most η·|c_i|·|c_j|, where η = 2ε + ε². As 2·|c_i|·|c_j| ≤ |c_i|² + |c_j|²,

    S_ij = 2·c_i·c_j − |c_i|² − |c_j|²  is within  η·(|c_i|² + |c_j|²)  of its rounded value.

In hundreds of dimensions that is ten times faster than exact differences. No result is taken from
a bound: it only proves that a pair is outside the range of interest. Memory is linear in N.
"""

from functools import cached_property, partial
from typing import override

import numpy as np

from dtap_core._numba.simd import LANE_COUNT, allocate_aligned
from dtap_core.arrays import Floats, Ints
from dtap_core.similarity.base import (
    EntrySearch,
    SparseEntries,
    TopTwo,
    collect_entries,
    iter_row_chunks,
)
from dtap_core.similarity.ranking import (
    RankedEntries,
    choose_floors,
    get_sample_stride,
    sort_sparse_entries,
)
from dtap_core.similarity.screening_kernels import (
    GROUPS_PER_PANEL,
    PANEL_WIDTH,
    QuantizedPoints,
    Selection,
    bound_block,
    select_entries,
    select_top_two,
)

MIN_ROWS, MIN_DIMENSIONS, MAX_DIMENSIONS = 1000, 24, 20_000
CODE_LENGTH = 32_767  # the Euclidean length of a code, so that a dot product fits in an int32
ROUNDING_MARGIN = 1e-9  # added to η for the float64 arithmetic
MIN_SQUARED_NORM = 1e-280  # the square of a shorter vector loses precision
CHUNK_ROWS = 256  # rows that share each load of a panel


class DistanceScreen(EntrySearch):
    """Searches S_ij = −|x_i − x_j|² through its bounds.

    Parameters
    ----------
    X : ndarray of shape (n, dimensions)
        The coordinates.
    """

    chunk_rows = CHUNK_ROWS

    def __init__(self, X: Floats) -> None:
        self._X, (n, d) = X, X.shape
        center = np.median(X[:: 1 + n // 256], axis=0)  # an outlier would move the mean
        codes = np.zeros((n, d + d % 2), np.int16)
        squared_norms, steps, squared_errors = np.empty((3, n))
        for rows in iter_row_chunks(np.arange(n), d):
            centered = X[rows] - center
            squared_norms[rows] = np.vecdot(centered, centered) + MIN_SQUARED_NORM
            steps[rows] = np.sqrt(squared_norms[rows]) / CODE_LENGTH
            centered /= steps[rows, None]
            codes[rows, :d] = rounded = np.rint(centered)
            centered -= rounded
            squared_errors[rows] = np.vecdot(centered, centered)
        epsilon = np.sqrt(squared_errors.max()) / CODE_LENGTH
        eta = 2 * epsilon + epsilon**2 + ROUNDING_MARGIN
        self._bound_gap = float(2 * eta / (1 - eta))
        self._points = QuantizedPoints(
            points=np.arange(n),
            codes=codes.view(np.int32),
            scales=np.sqrt(2) * steps,
            norms=(1 - eta) * squared_norms - 2 * MIN_SQUARED_NORM,
        )

    def _select_rows(self, rows: Ints) -> QuantizedPoints:
        return QuantizedPoints._make(field[rows] for field in self._points)

    def _pack_columns(self, columns: Ints) -> QuantizedPoints:
        points, codes, scales, norms = self._select_rows(_pad_to_panels(columns))
        norms[len(columns) :] = np.inf
        by_panel = codes.reshape(-1, PANEL_WIDTH, codes.shape[1]).transpose(0, 2, 1)
        panels = allocate_aligned(codes.size // 2).view(np.int32).reshape(by_panel.shape)
        panels[:] = by_panel
        return QuantizedPoints(points=points, codes=panels, scales=scales, norms=norms)

    @cached_property
    def _all_columns(self) -> QuantizedPoints:
        return self._pack_columns(self._points.points)

    def compute_upper_bounds(self, rows: Ints, columns: Ints) -> Floats:
        """Return a block that is at least `S[rows][:, columns]`, and close to it."""
        panels = self._pack_columns(columns)
        bounds = np.empty((len(panels.codes), len(rows), GROUPS_PER_PANEL, LANE_COUNT))
        bound_block(self._select_rows(rows), panels, bounds)
        return bounds.swapaxes(0, 1).reshape(len(rows), -1)[:, : len(columns)]

    @override
    def find_entries(self, rows: Ints, column_floors: Floats) -> SparseEntries:
        return self._find_entries_above(rows, np.full(len(rows), -np.inf), column_floors, np.inf)

    def list_neighbors(self, rows: Ints, required_floor: Floats, extra_count: int) -> RankedEntries:
        """Return each row's largest off-diagonal entries, as `rank_entries` does."""
        n = len(self._X)
        sample = self.compute_upper_bounds(rows, np.arange(0, n, get_sample_stride(extra_count)))
        floors = choose_floors(sample, required_floor, extra_count)
        entries = self._find_entries_above(rows, floors, np.full(n, -np.inf), -np.inf)
        return sort_sparse_entries(entries, floors)

    def _find_entries_above(
        self, rows: Ints, row_floors: Floats, column_floors: Floats, diagonal: float
    ) -> SparseEntries:
        selection = Selection(
            row_floors=row_floors,
            column_floors=_pad_to_panels(column_floors),
            diagonal=diagonal,
            ceiling=np.inf,
            column_weights=np.empty(0),
            totals_above=np.empty(0),
        )
        entries = self._select_entries(rows, selection, 0)
        # NumPy's stable sort is a radix sort for 16-bit keys.
        order = np.argsort(entries.rows.astype(np.min_scalar_type(len(rows))), kind="stable")
        return SparseEntries._make(field[order] for field in entries)

    def find_bracketed_entries(
        self, rows: Ints, bracket: tuple[float, float], column_weights: Floats
    ) -> tuple[SparseEntries, Floats]:
        """Find the entries of `rows` in the closed interval `bracket`, for a quantile.

        Parameters
        ----------
        rows : ndarray of int
        bracket : (float, float)
        column_weights : ndarray of shape (n,)
            Leading columns of weight zero may be skipped.

        Returns
        -------
        entries : SparseEntries
            Those in `bracket` and some above it, with each row as its position in `rows`.
        totals_above : ndarray of shape (len(rows),)
            The total weight of each row's other columns above `bracket`.
        """
        selection = Selection(
            row_floors=np.full(len(rows), np.nextafter(bracket[0], -np.inf)),
            column_floors=np.full(len(self._all_columns.points), -np.inf),
            diagonal=0.0,
            ceiling=float(bracket[1]) + 8 * MIN_SQUARED_NORM,
            column_weights=_pad_to_panels(column_weights),
            totals_above=np.zeros(len(rows)),
        )
        first_panel = int((column_weights > 0).argmax()) // PANEL_WIDTH
        return self._select_entries(rows, selection, first_panel), selection.totals_above

    def _select_entries(self, rows: Ints, selection: Selection, first_panel: int) -> SparseEntries:
        points, columns = self._select_rows(rows), self._all_columns
        bounds = allocate_aligned(len(rows), GROUPS_PER_PANEL, LANE_COUNT)
        fill_buffer = partial(
            select_entries, self._X, points, columns, self._bound_gap, selection, bounds
        )
        return collect_entries(fill_buffer, first_panel, len(columns.codes), bounds.size)

    def find_top_two(self, rows: Ints, columns: Ints) -> TopTwo:
        """Return the two most similar of `columns` for each row, excluding itself."""
        best, runner_up = np.full((2, len(rows)), -1)
        first, second = np.full((2, len(rows)), -np.inf)
        top_two = TopTwo(best=best, first=first, runner_up=runner_up, second=second)
        panels = self._pack_columns(columns)
        bounds = allocate_aligned(CHUNK_ROWS, GROUPS_PER_PANEL, LANE_COUNT)
        for start in range(0, len(rows), CHUNK_ROWS):
            chunk = slice(start, start + CHUNK_ROWS)
            out = TopTwo._make(field[chunk] for field in top_two)
            select_top_two(self._X, self._select_rows(rows[chunk]), panels, bounds, out)
        return top_two


def _pad_to_panels[Array: (Ints, Floats)](by_column: Array) -> Array:
    return np.concatenate([by_column, np.zeros(-len(by_column) % PANEL_WIDTH, by_column.dtype)])


def create_distance_screen(X: Floats) -> DistanceScreen | None:
    """Return a screen for the rows of `X`, or None where it would not save time."""
    if len(X) < MIN_ROWS or not MIN_DIMENSIONS <= X.shape[1] <= MAX_DIMENSIONS:
        return None
    return DistanceScreen(X)
