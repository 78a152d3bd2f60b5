"""The search space for a similarity that finds its large entries without computing the others."""

from typing import override

import numpy as np

from dtap_core._numba.thread_pool import ThreadPool
from dtap_core.arrays import Floats, Ints
from dtap_core.refinement.spaces.base import PointSet, SearchSpace
from dtap_core.refinement.spaces.link_kernels import (
    RANKED_COUNT,
    Links,
    Ranking,
    concatenate_links,
    group_by_column,
)
from dtap_core.refinement.spaces.matrices import count_affordable_columns
from dtap_core.similarity.base import EntrySearch, SparseEntries
from dtap_core.similarity.sparse_cosine import SparseCosineSimilarity

ROWS_PER_TASK = 3_000


class EntrySearchSpace(SearchSpace):
    """Gets each column of a symmetric S as a row from an `EntrySearch`."""

    def __init__(self, points: PointSet, search: EntrySearch, threads: ThreadPool) -> None:
        super().__init__(points, np.arange(points.similarity.n), threads)
        self._search = search
        self.max_candidate_count = count_affordable_columns(points.similarity)

    @override
    def find_links(self, columns: Ints, floor: Floats) -> Links:
        if stored_links := self._read_stored_links(columns, floor):
            return stored_links
        chunks = np.array_split(columns, 1 + len(columns) // self._search.chunk_rows)

        def search_chunk(chunk: Ints) -> Links:
            positions, rows, values = self._search.find_entries(chunk, floor)
            return group_by_column(SparseEntries(rows, positions, values), len(chunk))

        return concatenate_links(self.threads.map_items(search_chunk, chunks))


class SparseCosineSpace(EntrySearchSpace):
    """Also ranks exemplars and scores members directly from the rows' features."""

    def __init__(
        self, points: PointSet, similarity: SparseCosineSimilarity, threads: ThreadPool
    ) -> None:
        super().__init__(points, similarity.search, threads)
        self._similarity = similarity

    @override
    def rank_exemplars(self, exemplars: Ints) -> Ranking:
        count, rows = RANKED_COUNT + 1, self.source_points
        if self.stored_lists is None:
            clusters, values = np.empty((self.n, count), np.int64), np.empty((self.n, count))
        else:
            clusters, values = self.stored_lists.rank_columns(exemplars, count, self.threads)
            rows = np.flatnonzero(values[:, -1] <= self.stored_lists.floor)

        def rank_rows(chunk: Ints) -> None:
            largest = self._similarity.rank_columns(chunk, exemplars, count, self_similarity=np.inf)
            clusters[chunk], values[chunk] = largest

        self.threads.run_each(rank_rows, np.array_split(rows, 1 + len(rows) // ROWS_PER_TASK))
        return Ranking(
            clusters=np.ascontiguousarray(clusters.T[:RANKED_COUNT], np.int32),
            values=np.ascontiguousarray(values.T),
        )

    @override
    def score_centrality(self, labels: Ints, rng: np.random.Generator) -> Floats:
        _, weights, preferences = self.points  # exact, and faster than a sample
        return preferences + self._similarity.compute_cluster_totals(labels, weights)
