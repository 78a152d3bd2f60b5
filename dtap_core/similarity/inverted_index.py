"""The large dot products of sparse rows. `sparse_products` defines the terms."""

from typing import override

import numpy as np

from dtap_core._numba.jit import inline, kernel
from dtap_core._numba.simd import maximum, minimum
from dtap_core.arrays import Floats, Ints
from dtap_core.similarity.base import EntrySearch, SparseEntries, collect_entries
from dtap_core.similarity.ranking import RankedEntries, sort_sparse_entries
from dtap_core.similarity.sparse_products import (
    CompressedRows,
    RowProducts,
    allocate_products,
    clear_products,
    multiply_row,
)

BIN_COUNT = 256  # of the histogram of a row's cosines, from which its floor is chosen
LISTED_ZERO_COUNT = 64
MAX_CHUNK_ROWS, MAX_CHUNK_ENTRIES = 512, 2**24


class InvertedIndex(EntrySearch):
    """Searches S_ij = x_i·x_j, for rows of length at most 1.

    Parameters
    ----------
    rows : CompressedRows
        The features of each row.
    postings : CompressedRows
        The transpose: the rows that have each feature.
    """

    def __init__(self, rows: CompressedRows, postings: CompressedRows) -> None:
        self._rows, self.postings, self._n = rows, postings, len(rows.starts) - 1
        self.chunk_rows = min(1 + MAX_CHUNK_ENTRIES // self._n, MAX_CHUNK_ROWS)

    @override
    def find_entries(self, rows: Ints, column_floors: Floats) -> SparseEntries:
        rows, floors, products = np.array(rows), np.array(column_floors), allocate_products(self._n)
        zero_columns = np.flatnonzero(floors < 0)

        def fill_buffer(start: int, out: SparseEntries) -> tuple[int, int]:
            matrices = self._rows, self.postings
            return _select_entries(*matrices, rows, start, floors, zero_columns, products, out)

        return collect_entries(fill_buffer, 0, len(rows), self._n + 1)

    def list_neighbors(self, rows: Ints, required_floor: Floats, extra_count: int) -> RankedEntries:
        """Return each row's largest off-diagonal entries, as `rank_entries` does.

        A list that ends at 0 also has a few unrelated columns. They usually settle the row's top
        two, which saves listing all the others.
        """
        rows, floors, products = (
            np.array(rows),
            np.array(required_floor),
            allocate_products(self._n),
        )
        bin_counts = np.empty(BIN_COUNT + 1, np.int64)

        def fill_buffer(start: int, out: SparseEntries) -> tuple[int, int]:
            matrices = self._rows, self.postings
            return _select_largest(
                *matrices, rows, start, floors, extra_count, bin_counts, products, out
            )

        return sort_sparse_entries(collect_entries(fill_buffer, 0, len(rows), self._n + 1), floors)


@inline
def _append_entry(out: SparseEntries, count: int, row: int, column: int, value: float) -> int:
    index = np.uint64(count)
    out.rows[index], out.columns[index], out.values[index] = row, column, value
    return count + 1


@kernel
def _select_entries(
    X: CompressedRows,
    postings: CompressedRows,
    rows: Ints,
    start: int,
    floors: Floats,
    zero_columns: Ints,
    products: RowProducts,
    out: SparseEntries,
) -> tuple[int, int]:
    """Fill `out` for `find_entries`. `zero_columns` are those whose floor is negative."""
    count = 0
    for position in range(start, len(rows)):
        if count + len(floors) > len(out.values):
            return count, position
        related_count = multiply_row(X, postings, rows[position], rows[position], products)
        related_columns = products.related_columns[:related_count]
        products.sums[rows[position]] = np.inf
        for j in related_columns:
            if products.sums[np.uint32(j)] > floors[np.uint32(j)]:
                count = _append_entry(out, count, position, j, products.sums[j])
        for j in zero_columns:
            if not products.is_related[j]:
                count = _append_entry(out, count, position, j, 0.0)
        clear_products(products, related_columns)
    return count, len(rows)


@inline
def _choose_floor(
    values: Floats, required_floor: float, extra_count: int, bin_counts: Ints
) -> float:
    """Return a floor with twice as many entries above it as `required_floor`, and `extra_count`."""
    if required_floor < 0:
        return -np.inf
    for k in range(len(bin_counts)):
        bin_counts[k] = 0
    missing_count = extra_count
    for value in values:
        bin_counts[np.uint64(np.int64(minimum(maximum(value, 0.0), 1.0) * BIN_COUNT))] += 1
        missing_count += 2 * (value > required_floor)
    for k in range(BIN_COUNT, 0, -1):
        missing_count -= bin_counts[k]
        if missing_count <= 0:
            return min(k / BIN_COUNT, required_floor)
    return 0.0


@kernel
def _select_largest(
    X: CompressedRows,
    postings: CompressedRows,
    rows: Ints,
    start: int,
    floors: Floats,
    extra_count: int,
    bin_counts: Ints,
    products: RowProducts,
    out: SparseEntries,
) -> tuple[int, int]:
    """Fill `out` for `list_neighbors`, and lower `floors` from the required ones to the lists'."""
    count, n = 0, len(products.sums)
    for position in range(start, len(rows)):
        if count + n > len(out.values):
            return count, position
        related_count = multiply_row(X, postings, rows[position], rows[position], products)
        related_columns = products.related_columns[:related_count]
        others, values = related_columns[1:], out.values[count : count + related_count - 1]
        for k, j in enumerate(others):
            values[k] = products.sums[np.uint32(j)]
        floor = _choose_floor(values, floors[position], extra_count, bin_counts)
        for k, j in enumerate(others):  # without a branch, which would be unpredictable
            value = values[k]
            _append_entry(out, count, position, j, value)
            count += value > floor
        for j in range(n if floor < 0 else min(n, LISTED_ZERO_COUNT) if floor == 0 else 0):
            if not products.is_related[j]:
                count = _append_entry(out, count, position, j, 0.0)
        floors[position] = floor
        clear_products(products, related_columns)
    return count, len(rows)
