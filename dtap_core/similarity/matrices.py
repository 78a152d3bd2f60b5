"""Precomputed similarity matrices, dense and sparse."""

from typing import Any, override

import numpy as np
from numpy.typing import NDArray

from dtap_core.arrays import Floats, Ints, concatenate_ranges
from dtap_core.limits import FORBIDDEN_THRESHOLD
from dtap_core.similarity.base import Similarity, SparseEntries, TopTwo
from dtap_core.similarity.ranking import RankedEntries


class DenseMatrixSimilarity(Similarity):
    """A dense matrix, which is neither modified nor copied.

    Parameters
    ----------
    S : ndarray of shape (n, n)
        Of any real dtype. A value below `FORBIDDEN_THRESHOLD` is read as −∞.
    """

    has_items = False

    def __init__(self, S: NDArray[Any]) -> None:
        self.S, self.n = S, len(S)
        self._has_sentinels = float(S.min()) < FORBIDDEN_THRESHOLD
        self.list_budget = max(S.nbytes * 3 // 10, 2**21)

    @override
    def compute_block(self, rows: Ints, columns: Ints | slice = slice(None)) -> Floats:
        index = (rows, columns) if isinstance(columns, slice) else np.ix_(rows, columns)
        return self._read_values(index)

    @override
    def select_rows(self, rows: Ints) -> DenseMatrixSimilarity:
        return DenseMatrixSimilarity(self.S[np.ix_(rows, rows)])

    @override
    def compute_self_similarity(self, rows: Ints) -> Floats:
        return np.nan_to_num(self._read_values((rows, rows)), neginf=0.0)

    @override
    def sample_pairs(self, rows: Ints, columns: Ints) -> Floats:
        return self._read_values((rows, columns))

    def read_row_range(self, rows: slice, columns: Ints) -> Floats:
        """Return `compute_block` for consecutive `rows`, several times faster."""
        return self._convert_values(self.S[rows].take(columns, axis=1))

    def _read_values(self, index: tuple[Ints | slice, ...]) -> Floats:
        return self._convert_values(self.S[index])

    def _convert_values(self, copied_entries: NDArray[Any]) -> Floats:
        values = np.ascontiguousarray(copied_entries, dtype=float)
        if self._has_sentinels:
            values[values < FORBIDDEN_THRESHOLD] = -np.inf
        return values


class SparseMatrixSimilarity(Similarity):
    """A sparse matrix, in which a missing entry forbids the link.

    Time and memory are proportional to the number of stored entries.

    Parameters
    ----------
    n : int
        The number of rows, and of columns.
    entries : SparseEntries
        The stored entries, without duplicates.
    """

    has_items = False
    list_budget = 2**62

    def __init__(self, n: int, entries: SparseEntries) -> None:
        self.n, self.entries = n, entries
        rows, columns, values = entries
        order = np.flatnonzero(rows != columns)
        # Complex numbers sort lexicographically. Unlike `lexsort`, that is fast on ordered rows.
        order = order[np.argsort(rows[order] - 1j * values[order], stable=True)]
        # The off-diagonal entries, sorted by row and then by descending value.
        self._links = SparseEntries(rows=rows[order], columns=columns[order], values=values[order])
        self._row_starts = np.searchsorted(self._links.rows, np.arange(n + 1))

    def _select_links(self, rows: Ints, columns: Ints | None = None) -> SparseEntries:
        """Return a block's links, indexed by position in `rows` and in the distinct `columns`."""
        lengths = self._row_starts[rows + 1] - self._row_starts[rows]
        indices = concatenate_ranges(self._row_starts[rows], lengths)
        link_rows = np.repeat(np.arange(len(rows)), lengths)
        link_columns = self._links.columns[indices]
        if columns is not None:
            link_columns = self._map_to_positions(columns)[link_columns]
            is_selected = link_columns >= 0
            link_rows, link_columns = link_rows[is_selected], link_columns[is_selected]
            indices = indices[is_selected]
        values = self._links.values[indices]
        return SparseEntries(rows=link_rows, columns=link_columns, values=values)

    def _map_to_positions(self, points: Ints) -> Ints:
        """Return each point's position in `points`, or −1 if it is absent."""
        positions = np.full(self.n, -1)
        positions[points] = np.arange(len(points))
        return positions

    @property
    @override
    def row_cost(self) -> int:
        return 1 + len(self._links.rows) // self.n

    @override
    def compute_block(self, rows: Ints, columns: Ints | slice = slice(None)) -> Floats:
        distinct_columns, inverse = np.unique(np.arange(self.n)[columns], return_inverse=True)
        links = self._select_links(rows, distinct_columns)
        block = np.full((len(rows), len(distinct_columns)), -np.inf)
        block[links.rows, links.columns] = links.values
        return block.take(inverse, axis=1)

    @override
    def select_rows(self, rows: Ints) -> SparseMatrixSimilarity:
        positions = self._map_to_positions(rows)
        i, j = positions[self.entries.rows], positions[self.entries.columns]
        is_selected = (i >= 0) & (j >= 0)
        entries = SparseEntries(
            rows=i[is_selected], columns=j[is_selected], values=self.entries.values[is_selected]
        )
        return SparseMatrixSimilarity(len(rows), entries)

    @override
    def compute_self_similarity(self, rows: Ints) -> Floats:
        # Without a diagonal entry, a duplicate is at distance 0, and no worse than the best link.
        values = np.zeros(self.n)
        np.maximum.at(values, self._links.rows, self._links.values)
        is_diagonal = self.entries.rows == self.entries.columns
        values[self.entries.rows[is_diagonal]] = self.entries.values[is_diagonal]
        return values[rows]

    @override
    def find_top_two(self, rows: Ints, columns: Ints) -> TopTwo:
        links = self._select_links(rows, columns)
        starts = np.searchsorted(links.rows, np.arange(len(rows) + 1))
        # Index −1 selects the appended sentinel, for a row with too few links.
        link_columns = np.append(columns[links.columns], -1)
        link_values = np.append(links.values, -np.inf)
        first_index = np.where(np.diff(starts) > 0, starts[:-1], -1)
        second_index = np.where(np.diff(starts) > 1, starts[:-1] + 1, -1)
        return TopTwo(
            best=link_columns[first_index],
            first=link_values[first_index],
            runner_up=link_columns[second_index],
            second=link_values[second_index],
        )

    @override
    def find_entries_above(self, columns: Ints, floor: Floats) -> SparseEntries:
        links = self._links
        is_selected = np.isin(links.columns, columns) & (links.values > floor[links.rows])
        return SparseEntries(
            rows=links.rows[is_selected],
            columns=links.columns[is_selected],
            values=links.values[is_selected],
        )

    @override
    def compute_cluster_totals(self, labels: Ints, weights: Floats) -> Floats:
        rows, columns, values = self._links
        is_internal = labels[rows] == labels[columns]
        totals = np.bincount(columns[is_internal], (weights[rows] * values)[is_internal], self.n)
        linked_counts = np.bincount(columns[is_internal], minlength=self.n) + 1
        return np.where(linked_counts == np.bincount(labels)[labels], totals, -np.inf)

    @override
    def list_neighbors(self, rows: Ints, required_floor: Floats) -> RankedEntries:
        links = self._select_links(rows)
        return RankedEntries(
            lengths=np.bincount(links.rows, minlength=len(rows)),
            columns=links.columns,
            values=links.values,
            floors=np.full(len(rows), -np.inf),
        )
