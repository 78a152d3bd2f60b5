"""Searches of the lists that a run has left, with which local search avoids recomputing S."""

from functools import partial

import numpy as np

from dtap_core._numba.jit import kernel
from dtap_core._numba.thread_pool import ThreadPool
from dtap_core.arrays import Floats, Ints
from dtap_core.backends.neighbor_lists.lists import NeighborLists
from dtap_core.similarity.base import Similarity, SparseEntries, collect_entries, iter_row_chunks
from dtap_core.similarity.sparse_products import LargestProducts, insert_product


class StoredLists:
    """A read-only view of a backend's lists, which is valid until its next pass.

    Parameters
    ----------
    similarity : Similarity
        The source of the lists.
    parts : list of (NeighborLists, ndarray of int)
        The lists and the rows of each part.

    Attributes
    ----------
    floor : ndarray of shape (points,)
        No entry that a row's list omits exceeds this value.
    """

    def __init__(self, similarity: Similarity, parts: list[tuple[NeighborLists, Ints]]) -> None:
        self._similarity, self._parts, self.floor = similarity, parts, parts[0][0].floor

    def _index_columns(self, columns: Ints) -> Ints:
        """Return each point's position in the distinct `columns`, or −1."""
        positions = np.full(self._similarity.n, -1)
        positions[columns] = np.arange(len(columns))
        return positions

    def find_entries(self, columns: Ints, floor: Floats, threads: ThreadPool) -> SparseEntries:
        """Return every S_ij > `floor[i]` for j in `columns`, and S_jj as +∞, in any order.

        A column is given as its position in `columns`. A row whose list ends above its `floor` is
        computed in full.
        """
        similarity, positions = self._similarity, self._index_columns(columns)
        is_short, floor = self.floor > floor, np.array(floor)

        def read_lists(lists: NeighborLists, rows: Ints) -> SparseEntries:
            fill_buffer = partial(_select_listed_entries, lists, rows, floor, positions)
            return collect_entries(fill_buffer, 0, len(rows), similarity.n)

        def compute_rows(rows: Ints) -> SparseEntries:
            lengths, listed_columns, values, _ = similarity.list_neighbors(rows, floor[rows])
            entries = SparseEntries(np.repeat(rows, lengths), positions[listed_columns], values)
            is_selected = (entries.columns >= 0) & (values > floor[entries.rows])
            return SparseEntries._make(field[is_selected] for field in entries)

        chunks = iter_row_chunks(np.flatnonzero(is_short), similarity.n, similarity.list_block_size)
        tasks = [partial(compute_rows, chunk) for chunk in chunks]
        tasks += [partial(read_lists, lists, rows[~is_short[rows]]) for lists, rows in self._parts]
        diagonal = SparseEntries(columns, positions[columns], np.full(len(columns), np.inf))
        results = threads.map_items(lambda task: task(), tasks)
        return SparseEntries(*map(np.concatenate, zip(diagonal, *results, strict=True)))

    def rank_columns(self, columns: Ints, count: int, threads: ThreadPool) -> LargestProducts:
        """Return each row's `count` best listed `columns`, by position, with S_ii as +∞.

        A row's result is that of all `columns` if its last value exceeds its `floor`.
        """
        positions, shape = self._index_columns(columns), (self._similarity.n, count)
        out = LargestProducts(columns=np.full(shape, -1), values=np.full(shape, -np.inf))
        out.columns[columns, 0], out.values[columns, 0] = positions[columns], np.inf
        threads.run_each(lambda part: _rank_listed_entries(*part, positions, out), self._parts)
        return out


@kernel
def _select_listed_entries(
    lists: NeighborLists, rows: Ints, floor: Floats, positions: Ints, start: int, out: SparseEntries
) -> tuple[int, int]:
    """Fill `out` for `find_entries`, as `collect_entries` requires."""
    count = 0
    for step in range(start, len(rows)):
        i = rows[step]
        if count + lists.stop[i] - lists.start[i] > len(out.values):
            return count, step
        for entry in range(np.uint64(lists.start[i]), np.uint64(lists.stop[i])):
            value, position = lists.values[entry], positions[np.uint32(lists.columns[entry])]
            if value <= floor[i]:
                break
            out.rows[count], out.columns[count], out.values[count] = i, position, value
            count += position >= 0
    return count, len(rows)


@kernel
def _rank_listed_entries(
    lists: NeighborLists, rows: Ints, positions: Ints, out: LargestProducts
) -> None:
    """Insert the listed entries of `rows` into `out`, for the columns that have a position."""
    for i in rows:
        columns, values = out.columns[i], out.values[i]
        for entry in range(np.uint64(lists.start[i]), np.uint64(lists.stop[i])):
            value, position = lists.values[entry], positions[np.uint32(lists.columns[entry])]
            if value < values[-1]:
                break
            if position >= 0:
                insert_product(columns, values, position, value)
