"""The cosine between sparse rows, such as TF-IDF vectors, through an inverted index."""

from typing import Self, override

import numpy as np

from dtap_core.arrays import Floats, Ints
from dtap_core.similarity.base import TopTwo
from dtap_core.similarity.inverted_index import InvertedIndex
from dtap_core.similarity.items import Items, ItemSimilarity
from dtap_core.similarity.ranking import RankedEntries
from dtap_core.similarity.sparse_products import (
    CompressedRows,
    LargestProducts,
    add_products,
    allocate_products,
    compress_rows,
    compute_dot_products,
    select_largest_products,
    sum_cluster_products,
)

MAX_UNINDEXED_PAIRS = 2000  # a smaller block is computed sooner than its inverted index


class SparseCosineSimilarity(ItemSimilarity):
    """S_ij = x_i·x_j, for sparse rows of length 1 or 0.

    Parameters
    ----------
    items : csr_array of shape (n_rows, n_features)
        Rows of length 1 or 0, with sorted indices.
    """

    is_symmetric = True
    list_scale = 0.25  # extending a list is cheap

    @classmethod
    def from_directions(cls, X: Items) -> Self:
        """Scale each row of `X` to length 1. A row of zeros becomes one of `empty_rows`."""
        from sklearn.preprocessing import normalize

        X = normalize(X, norm="max")  # so that the squares neither overflow nor underflow
        X = normalize(X, copy=False).sorted_indices()
        X.eliminate_zeros()
        return cls(X)

    @override
    def _set_items(self, items: Items) -> None:
        super()._set_items(items)
        self._rows = compress_rows(items)
        self.empty_rows = np.flatnonzero(np.diff(items.indptr) == 0)
        self._search: InvertedIndex | None = None
        self._latest_subset: tuple[Ints, CompressedRows] | None = None

    @property
    @override
    def search(self) -> InvertedIndex:
        self._search = self._search or InvertedIndex(
            self._rows, compress_rows(self.items.T.tocsr())
        )
        return self._search

    def _get_inverted_index(self, columns: Ints | slice) -> CompressedRows:
        """Return the positions in `columns` that have each feature; for a slice, all rows."""
        if isinstance(columns, slice):
            return self.search.postings
        subset = self._latest_subset  # consecutive blocks usually have the same columns
        if subset is None or not np.array_equal(subset[0], columns):
            subset = columns.copy(), compress_rows(self.items[columns].T.tocsr())
            self._latest_subset = subset
        return subset[1]

    @override
    def compare_items(self, row_items: Items, column_items: Items) -> Floats:
        return np.asarray((row_items @ column_items.T).toarray())

    @override
    def compute_block(self, rows: Ints, columns: Ints | slice = slice(None)) -> Floats:
        if isinstance(columns, slice):
            first_column = columns.start or 0
            block = np.zeros((len(rows), self.n - first_column))
        elif len(rows) * len(columns) <= MAX_UNINDEXED_PAIRS:
            values = self.sample_pairs(np.repeat(rows, len(columns)), np.tile(columns, len(rows)))
            return values.reshape(len(rows), len(columns))
        else:
            first_column, block = 0, np.zeros((len(rows), len(columns)))
        index = self._get_inverted_index(columns)
        add_products(self._rows, np.array(rows, np.int64), index, first_column, block)
        return block

    @override
    def sample_pairs(self, rows: Ints, columns: Ints) -> Floats:
        values = np.empty(len(rows))
        compute_dot_products(
            self._rows, np.array(rows, np.int64), np.array(columns, np.int64), values
        )
        return values

    @override
    def compute_self_similarity(self, rows: Ints) -> Floats:
        return self.sample_pairs(rows, rows)

    def rank_columns(
        self, rows: Ints, columns: Ints, count: int, self_similarity: float
    ) -> LargestProducts:
        """Return the `count` most similar of the distinct `columns`, by position, for each row."""
        own_columns = np.full(self.n, len(columns))
        own_columns[columns] = np.arange(len(columns))
        shape = len(rows), count
        out = LargestProducts(columns=np.full(shape, -1), values=np.full(shape, -np.inf))
        postings, products = self._get_inverted_index(columns), allocate_products(len(columns) + 1)
        select_largest_products(
            self._rows,
            postings,
            np.array(rows, np.int64),
            own_columns,
            self_similarity,
            products,
            out,
        )
        return out

    @override
    def find_top_two(self, rows: Ints, columns: Ints) -> TopTwo:
        positions, values = self.rank_columns(rows, columns, 2, self_similarity=-np.inf)
        best, runner_up = np.append(columns, -1)[positions].T.copy()
        first, second = values.T.copy()
        return TopTwo(best=best, first=first, runner_up=runner_up, second=second)

    @property
    @override
    def list_block_size(self) -> int:
        return self.search.chunk_rows * self.n

    @override
    def list_neighbors(self, rows: Ints, required_floor: Floats) -> RankedEntries:
        return self.search.list_neighbors(rows, required_floor, self.initial_list_length)

    @override
    def compute_cluster_totals(self, labels: Ints, weights: Floats) -> Floats:
        totals, feature_sums = np.empty(self.n), np.zeros(self.items.shape[1])
        labels = labels.astype(np.int64)
        sum_cluster_products(self._rows, np.argsort(labels), labels, weights, feature_sums, totals)
        return totals

    def bound_nonzero_fraction(self, weights: Floats) -> float:
        """Return an upper bound on the weighted fraction of pairs whose similarity is not 0."""
        starts, features, _ = self._rows
        feature_weights = np.bincount(features, np.repeat(weights / weights.sum(), np.diff(starts)))
        return float(np.square(feature_weights).sum())
