"""The interface between local search and a similarity.

Similarities in a space are unweighted. A point's similarity to itself is +∞, because an exemplar
always selects itself.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from dtap_core._numba.simd import LANE_COUNT, allocate_aligned
from dtap_core._numba.thread_pool import ThreadPool
from dtap_core.arrays import Floats, Ints, invert_permutation
from dtap_core.backends.neighbor_lists.queries import StoredLists
from dtap_core.grouping import split_by_label
from dtap_core.refinement.spaces.centroids import compute_centroid_costs
from dtap_core.refinement.spaces.link_kernels import (
    RANKED_COUNT,
    Links,
    Ranking,
    group_by_column,
    insert_links,
    sort_by_cluster,
)
from dtap_core.refinement.spaces.packing import pack_values
from dtap_core.refinement.spaces.rank_kernels import scan_exemplars
from dtap_core.refinement.spaces.slide_kernels import (
    SlideState,
    build_candidate_clusters,
    slide_dirty_clusters,
)
from dtap_core.similarity.base import Similarity
from dtap_core.similarity.point_kernels import pack_groups
from dtap_core.similarity.points import EuclideanSimilarity, PointSimilarity

MAX_CENTRALITY_SAMPLE = 64  # members per cluster
POINTS_PER_TASK = 8_000
MAX_SCANNED_COUNT = 128  # for further exemplars, a screened search is faster
MAX_SHORT_LISTS_PER_COLUMN = 0.4  # completing a list costs about as much as two columns
MAX_UNSORTED_COUNT = 6  # sorting so few clusters saves less time than it takes


class PointSet(NamedTuple):
    """The data of a search."""

    similarity: Similarity
    weights: Floats
    preferences: Floats  # −∞ bars a point from being an exemplar

    def select_points(self, points: Ints) -> PointSet:
        """Return the data of `points`, renumbered from 0."""
        return PointSet(
            similarity=self.similarity.select_rows(points),
            weights=self.weights[points],
            preferences=self.preferences[points],
        )


class SearchSpace(ABC):
    """A set of points, numbered for fast similarity queries.

    Attributes
    ----------
    points : PointSet
        The data, in the numbering of this space.
    n : int
        The number of points.
    source_points : ndarray of shape (n,)
        Each point's number in the `PointSet` from which this space was created.
    threads : ThreadPool
    is_sparse : bool
        Whether few links are allowed, so that every point can be a candidate.
    can_slide : bool
        Whether distances are squared, which `slide_exemplars` needs.
    max_candidate_count : int
        The number of columns that a round can afford to compute.
    max_link_count : int
        The size limit of a graph, at 24 bytes for each link.
    stored_lists : StoredLists or None
        Neighbor lists of the source points, which a space may read instead of computing S. They
        change the time of a query, not its result.
    """

    is_sparse = False
    max_candidate_count = 2**62
    max_link_count = 6_000_000
    stored_lists: StoredLists | None = None

    def __init__(self, points: PointSet, source_points: Ints, threads: ThreadPool) -> None:
        self.points, self.source_points, self.threads = points, source_points, threads
        self.n = len(source_points)
        self._task_count = threads.count_tasks(1 + self.n // POINTS_PER_TASK, tasks_per_worker=4)
        self.can_slide = isinstance(points.similarity, EuclideanSimilarity)

    @property
    def is_costly(self) -> bool:
        """Whether a round cannot afford every point as a candidate."""
        return self.max_candidate_count < self.n

    def from_source(self, source_points: Ints) -> Ints:
        """Convert distinct source points to sorted points of this space."""
        mask = np.zeros(self.n, bool)
        mask[source_points] = True
        return np.flatnonzero(mask[self.source_points])

    def to_source(self, points: Ints) -> Ints:
        """Convert points of this space to sorted source points."""
        return np.sort(self.source_points[points])

    @abstractmethod
    def find_links(self, columns: Ints, floor: Floats) -> Links:
        """Return every S_ij > `floor[i]` for j in `columns`, and always S_jj."""

    def _read_stored_links(
        self, columns: Ints, floor: Floats, *, is_diagonal_first: bool = False
    ) -> Links | None:
        """Return `find_links` from `stored_lists`, or None if too many of them are too short."""
        if (lists := self.stored_lists) is None:
            return None
        point_of_source = invert_permutation(self.source_points)
        floor = floor[point_of_source]
        if (lists.floor > floor).sum() > MAX_SHORT_LISTS_PER_COLUMN * len(columns):
            return None
        entries = lists.find_entries(self.source_points[columns], floor, self.threads)
        entries = entries._replace(rows=point_of_source[entries.rows])
        return group_by_column(entries, len(columns), is_diagonal_first=is_diagonal_first)

    def rank_exemplars(self, exemplars: Ints) -> Ranking:
        """Return each point's best `exemplars`. In a tie, the earlier exemplar is ranked first."""
        ranking = Ranking(
            clusters=np.full((RANKED_COUNT, self.n), -1, np.int32),
            values=np.full((RANKED_COUNT + 1, self.n), -np.inf),
        )
        # The floor rises with each chunk, so that later chunks yield few links.
        start, stop = 0, len(exemplars) if self.is_sparse else 16
        if isinstance(similarity := self.points.similarity, PointSimilarity) and not self.is_sparse:
            start = len(exemplars) if similarity.search is None else MAX_SCANNED_COUNT
            stop = 3 * start
            self._scan_exemplars(similarity, exemplars[:start], ranking)
        while start < len(exemplars):
            insert_links(self.find_links(exemplars[start:stop], ranking.values[-1]), start, ranking)
            start, stop = stop, 3 * stop
        return ranking

    def _scan_exemplars(self, similarity: PointSimilarity, exemplars: Ints, out: Ranking) -> None:
        groups, X = similarity.groups, similarity.X[exemplars]

        def scan_task(indices: Ints) -> None:
            scratch = allocate_aligned(len(exemplars), 1, LANE_COUNT)
            scan_exemplars(groups, indices, X, exemplars, similarity.metric, scratch, out)

        self.threads.run_each(scan_task, np.array_split(np.arange(len(groups)), self._task_count))

    def score_centrality(self, labels: Ints, rng: np.random.Generator) -> Floats:
        """Estimate each point's gain as the exemplar of its cluster, up to a constant per cluster.

        The estimate is exact for squared distances, and otherwise from a sample of the members.
        """
        similarity, weights, preferences = self.points
        if isinstance(similarity, EuclideanSimilarity):
            return preferences - compute_centroid_costs(similarity.X, weights, labels)
        scores = np.empty(self.n)
        for members in split_by_label(labels):
            positions = rng.permutation(len(members))[:MAX_CENTRALITY_SAMPLE]
            sample = members[positions]
            block = similarity.compute_block(sample, members)
            # The diagonal is a preference, so substitute the row's mean similarity.
            block[np.arange(len(sample)), positions] = 0.0
            block[np.arange(len(sample)), positions] = block.mean(axis=1)
            sample_weights = weights[sample] * (weights[members].sum() / weights[sample].sum())
            scores[members] = np.einsum("i,ij", sample_weights, block)
        return preferences + scores

    def slide_exemplars(self, exemplars: Ints, ranking: Ranking, tolerance: float) -> Ints:
        """Move exemplars to their centroids while that gains `tolerance` of a cluster's cost."""
        order, groups = self._group_points(ranking)
        state = SlideState(
            points=groups,
            weights=pack_values(self.points.weights[order], 0.0),
            preferences=pack_values(self.points.preferences[order], -np.inf),
            candidates=build_candidate_clusters(ranking.clusters.take(order, 1), len(exemplars)),
            exemplar_slots=invert_permutation(order)[exemplars],
            dirty_mask=np.ones(len(exemplars), bool),
            distances=allocate_aligned(len(groups), LANE_COUNT, allocate=np.empty),
            alternative_distances=allocate_aligned(len(groups), LANE_COUNT, allocate=np.empty),
            centroid=allocate_aligned(groups.shape[1], LANE_COUNT),
        )
        while state.dirty_mask.any():
            slide_dirty_clusters(state, tolerance)
        return np.sort(order[state.exemplar_slots])

    def _group_points(self, ranking: Ranking) -> tuple[Ints, Floats]:
        """Return an order that keeps clusters together, and the coordinates in its SIMD groups."""
        similarity = self.points.similarity
        assert isinstance(similarity, EuclideanSimilarity)
        if ranking.clusters.max() < MAX_UNSORTED_COUNT:
            return np.arange(self.n), similarity.groups
        order = sort_by_cluster(ranking)
        return order, pack_groups(similarity.X[order])
