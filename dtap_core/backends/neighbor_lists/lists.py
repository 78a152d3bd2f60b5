"""Each row's most similar columns in descending order, extended when a scan reaches the end."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dtap_core._numba.simd import LANE_COUNT
from dtap_core.arrays import Floats, Int32s, Ints, concatenate_ranges
from dtap_core.similarity.base import Similarity, iter_row_chunks

ENTRY_BYTES = 12


class NeighborLists(NamedTuple):
    """Row i's entries are `start[i]:stop[i]`, and no omitted value exceeds `floor[i]`."""

    start: Ints
    stop: Ints
    floor: Floats
    columns: Int32s  # like `values`, has eight spare entries so that a SIMD load can overrun a list
    values: Floats  # S_ij / w_i
    is_sorted: bool


class ShortLists(NamedTuple):
    """The rows whose lists end too early for a scan, and the floors that those must reach."""

    rows: Ints
    required_floors: Floats
    row_count: Ints  # (1,)


# scan(lists, rows, short_lists) processes each of `rows` whose list is long enough, and appends
# the others to `short_lists`. NumPy would release the GIL to search for them, which is slow.
type ListScan = Callable[[NeighborLists, Ints, ShortLists], object]


def _allocate_short_lists(capacity: int) -> ShortLists:
    return ShortLists(np.empty(capacity, np.int64), np.empty(capacity), np.zeros(1, np.int64))


class NeighborListStore:
    """The lists of one part, within the part's fraction of `similarity.list_budget`.

    A row that exceeds the budget is *streamed*: computed in full, unsorted, for each scan.

    Parameters
    ----------
    similarity : Similarity
        The source of the lists.
    empty_lists : NeighborLists
        Lists without entries. The parts share its `start`, `stop` and `floor`.
    rows : ndarray of int
        The rows of this part.

    Attributes
    ----------
    similarity_count : int
        The number of similarities computed so far.
    """

    def __init__(self, similarity: Similarity, empty_lists: NeighborLists, rows: Ints) -> None:
        self._similarity, self._lists, self._rows = similarity, empty_lists, rows
        self._max_entry_count = similarity.list_budget // ENTRY_BYTES * len(rows) // similarity.n
        self._pool_end = self.similarity_count = 0
        self._live_entry_count = 0  # excludes the entries of lists that were replaced
        self._streamed_rows = np.empty(0, np.int64)

    @property
    def nbytes(self) -> int:
        """The size of the entries written to the pool."""
        return ENTRY_BYTES * self._pool_end

    @property
    def lists(self) -> NeighborLists:
        """The current lists. Their `start`, `stop` and `floor` cover the rows of every part."""
        return self._lists

    def scan_rows(self, scan: ListScan) -> None:
        """Call `scan`, extending lists as it requires, until it has processed every row."""
        rows = self._exclude_streamed(self._rows)
        while len(rows):
            short_lists = _allocate_short_lists(len(rows))
            scan(self._lists, rows, short_lists)
            if (count := short_lists.row_count[0]) == 0:
                break
            self._extend_lists(short_lists.rows[:count], short_lists.required_floors[:count])
            rows = self._exclude_streamed(short_lists.rows[:count])
        if len(self._streamed_rows):
            self.stream_rows(scan, np.sort(self._streamed_rows))

    def _exclude_streamed(self, rows: Ints) -> Ints:
        return rows[~np.isin(rows, self._streamed_rows)] if len(self._streamed_rows) else rows

    def stream_rows(self, scan: ListScan, rows: Ints) -> None:
        """Call `scan` on the complete, unsorted `rows`. The stored lists do not change."""
        n = self._similarity.n
        lists = _create_empty_lists(n)._replace(is_sorted=False)
        self.similarity_count += len(rows) * n
        for chunk in iter_row_chunks(rows, n):
            block = self._similarity.compute_block(chunk)
            block[np.arange(len(chunk)), chunk] = -np.inf
            if len(lists.columns) - LANE_COUNT < block.size:
                lists = _replace_pool(lists, block.size)
                lists.columns[: block.size] = np.tile(np.arange(n), len(chunk))
            lists.values[: block.size] = block.ravel()
            lists.start[chunk] = np.arange(len(chunk)) * n
            lists.stop[chunk], lists.floor[chunk] = lists.start[chunk] + n, -np.inf
            scan(lists, chunk, _allocate_short_lists(len(chunk)))

    def _extend_lists(self, rows: Ints, required_floors: Floats) -> None:
        similarity = self._similarity
        start, stop, floor = self._lists.start, self._lists.stop, self._lists.floor
        # Always go below the old floor, so that rounding cannot cause an infinite loop.
        required_floors = np.minimum(required_floors, np.nextafter(floor[rows], -np.inf))
        self._live_entry_count -= int((stop[rows] - start[rows]).sum())
        stop[rows], floor[rows] = start[rows], np.inf
        block_size = similarity.list_block_size
        for positions in iter_row_chunks(np.arange(len(rows)), similarity.row_cost, block_size):
            chunk, remaining_rows = rows[positions], rows[positions[0] :]
            lengths, columns, values, floors = similarity.list_neighbors(
                chunk, required_floors[positions]
            )
            self.similarity_count += len(chunk) * similarity.row_cost
            if self._live_entry_count + len(values) > 0.8 * self._max_entry_count:
                self._streamed_rows = np.append(self._streamed_rows, remaining_rows)
                return
            if self._pool_end + len(values) > len(self._lists.values) - LANE_COUNT:
                self._repack_pool(len(values) * len(remaining_rows) // len(chunk))
            self._append_lists(chunk, lengths, columns, values)
            floor[chunk] = floors
            self._live_entry_count += len(values)

    def _repack_pool(self, expected_entry_count: int) -> None:
        """Copy the live lists to a new pool, sized for `expected_entry_count` more entries."""
        old_lists = self._lists
        capacity = min(6 * (self._live_entry_count + expected_entry_count), self._max_entry_count)
        self._lists, self._pool_end = _replace_pool(old_lists, capacity), 0
        for chunk in iter_row_chunks(self._rows, self._live_entry_count // len(self._rows)):
            lengths = old_lists.stop[chunk] - old_lists.start[chunk]
            entries = concatenate_ranges(old_lists.start[chunk], lengths)
            self._append_lists(
                chunk, lengths, old_lists.columns[entries], old_lists.values[entries]
            )

    def _append_lists(
        self, rows: Ints, lengths: Ints, columns: Ints | Int32s, values: Floats
    ) -> None:
        """Write the concatenated lists of `rows` to the end of the pool."""
        lists, entries = self._lists, slice(self._pool_end, self._pool_end + len(values))
        lists.columns[entries], lists.values[entries] = columns, values
        lists.stop[rows] = self._pool_end + np.cumsum(lengths)
        lists.start[rows] = lists.stop[rows] - lengths
        self._pool_end = entries.stop


def create_list_stores(similarity: Similarity, parts: list[Ints]) -> list[NeighborListStore]:
    """Create one store of empty lists for each of `parts`."""
    empty_lists = _create_empty_lists(similarity.n)
    return [NeighborListStore(similarity, empty_lists, rows) for rows in parts]


def _create_empty_lists(row_count: int) -> NeighborLists:
    return NeighborLists(
        start=np.zeros(row_count, np.int64),
        stop=np.zeros(row_count, np.int64),
        floor=np.full(row_count, np.inf),
        columns=np.zeros(LANE_COUNT, np.int32),
        values=np.zeros(LANE_COUNT),
        is_sorted=True,
    )


def _replace_pool(lists: NeighborLists, capacity: int) -> NeighborLists:
    size = capacity + LANE_COUNT
    return lists._replace(columns=np.zeros(size, np.int32), values=np.zeros(size))
