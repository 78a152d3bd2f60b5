"""Search spaces for any similarity: dense blocks that are computed on demand, or stored links."""

from typing import Any, Self, override

import numpy as np
from numpy.typing import NDArray

from dtap_core._numba.thread_pool import ThreadPool
from dtap_core.arrays import Floats, Ints
from dtap_core.refinement.spaces.base import PointSet, SearchSpace
from dtap_core.refinement.spaces.link_kernels import (
    Links,
    allocate_links,
    concatenate_links,
    filter_block,
    filter_links,
    group_by_column,
)
from dtap_core.similarity.base import Similarity, SparseEntries, iter_row_chunks
from dtap_core.similarity.matrices import DenseMatrixSimilarity
from dtap_core.similarity.points import PointSimilarity

BLOCK_SIZE = 2**17
MAX_CACHED_ENTRIES = 2**24
MATRIX_BUDGET_DIVISOR = 24
# In operations on one coordinate: the budget of a round, and a pair of items without coordinates.
MAX_ROUND_COST = 1_500_000_000
PAIR_COST = 50


def count_affordable_columns(similarity: Similarity) -> int:
    """Return the number of whole columns of `similarity` that one round may compute."""
    pair_cost = similarity.X.shape[1] if isinstance(similarity, PointSimilarity) else PAIR_COST
    return MAX_ROUND_COST // (similarity.n * pair_cost)


class BlockSpace(SearchSpace):
    """Computes whole columns of S, and filters them. Rounds reuse many, so they are cached."""

    def __init__(self, points: PointSet, threads: ThreadPool) -> None:
        super().__init__(points, np.arange(points.similarity.n), threads)
        similarity = points.similarity
        self.max_candidate_count = count_affordable_columns(similarity)
        self._max_cached_entries = MAX_CACHED_ENTRIES
        if not similarity.has_items:  # a search must take less memory than the user's own matrix
            entry_budget = max(self.n**2 // MATRIX_BUDGET_DIVISOR, BLOCK_SIZE)
            self._max_cached_entries = min(entry_budget, MAX_CACHED_ENTRIES)
            self.max_link_count = min(entry_budget, self.max_link_count)
        self._cached_columns: dict[int, Floats] = {}

    @override
    def find_links(self, columns: Ints, floor: Floats) -> Links:
        if stored_links := self._read_stored_links(columns, floor):
            return stored_links
        chunks = list(iter_row_chunks(columns, self.n, BLOCK_SIZE))

        def filter_chunk(chunk: Ints) -> Links:
            block = self._get_columns(chunk)
            links = allocate_links(len(block), int(np.count_nonzero(block > floor)) + 1)
            filter_block(block, floor, links)
            return links

        return concatenate_links(self.threads.map_items(filter_chunk, chunks))

    def _get_columns(self, columns: Ints) -> Floats:
        if len(self._cached_columns) * self.n > self._max_cached_entries:
            self._cached_columns = {}  # not cleared, because another thread may be reading it
        cache = self._cached_columns
        if missing := [column for column in columns.tolist() if column not in cache]:
            block = self._compute_columns(np.array(missing))
            cache.update(zip(missing, block, strict=True))
            if len(missing) == len(columns):
                return block
        return np.array([cache[column] for column in columns.tolist()])

    def _compute_columns(self, columns: Ints) -> Floats:
        """Return the transpose of `S[:, columns]`."""
        similarity = self.points.similarity
        if similarity.is_symmetric:
            block = similarity.compute_block(columns)
        else:
            block = np.ascontiguousarray(similarity.compute_block(self.source_points, columns).T)
        block[np.arange(len(columns)), columns] = np.inf
        return block


class RowMajorSpace(BlockSpace):
    """Reads a large C-contiguous matrix row by row, because a column has one entry per page."""

    def __init__(
        self, points: PointSet, matrix: DenseMatrixSimilarity, threads: ThreadPool
    ) -> None:
        super().__init__(points, threads)
        self._matrix = matrix

    @override
    def find_links(self, columns: Ints, floor: Floats) -> Links:
        positions_by_row = np.full(self.n, -1)
        positions_by_row[columns] = np.arange(len(columns))
        chunks = list(iter_row_chunks(self.source_points, len(columns), BLOCK_SIZE))

        def filter_chunk(chunk: Ints) -> tuple[NDArray[Any], ...]:
            rows = slice(chunk[0], chunk[-1] + 1)
            block = self._matrix.read_row_range(rows, columns)
            diagonal_rows = np.flatnonzero(positions_by_row[rows] >= 0)
            block[diagonal_rows, positions_by_row[rows][diagonal_rows]] = np.inf
            matches = np.flatnonzero(block > floor[rows, None])
            offsets, positions = np.divmod(matches, len(columns))
            return (
                (rows.start + offsets).astype(np.int32),
                positions.astype(np.min_scalar_type(len(columns))),  # for a radix sort
                block.ravel()[matches],
            )

        fields = zip(*self.threads.map_items(filter_chunk, chunks), strict=True)
        rows, positions, values = map(np.concatenate, fields)
        order = np.argsort(positions, kind="stable")
        starts = np.append(0, np.cumsum(np.bincount(positions, minlength=len(columns))))
        return Links(starts=starts, rows=rows[order], values=values[order])


class LinkSpace(SearchSpace):
    """Reads stored links, with one column for each point. Any other link is forbidden."""

    is_sparse = True

    def __init__(self, points: PointSet, links: Links, threads: ThreadPool) -> None:
        super().__init__(points, np.arange(points.similarity.n), threads)
        self._links = links

    @classmethod
    def from_entries(cls, points: PointSet, entries: SparseEntries, threads: ThreadPool) -> Self:
        """Store the off-diagonal `entries`."""
        diagonal = np.arange(points.similarity.n)
        entries = SparseEntries(
            rows=np.append(diagonal, entries.rows),
            columns=np.append(diagonal, entries.columns),
            values=np.append(np.full(len(diagonal), np.inf), entries.values),
        )
        return cls(points, group_by_column(entries, len(diagonal), is_diagonal_first=True), threads)

    @override
    def find_links(self, columns: Ints, floor: Floats) -> Links:
        starts = self._links.starts
        links = allocate_links(len(columns), (starts[columns + 1] - starts[columns]).sum() + 1)
        filter_links(self._links, columns, floor, links)
        return links
