"""The search space of points in few dimensions."""

from typing import override

import numpy as np

from dtap_core._numba.jit import CachedDispatcher
from dtap_core._numba.simd import LANE_COUNT
from dtap_core._numba.thread_pool import ThreadPool
from dtap_core.arrays import Floats, Ints
from dtap_core.backends.kdtree.construction import build_tree
from dtap_core.backends.kdtree.tree import fill_node_maxima, list_nodes_bottom_up
from dtap_core.refinement.spaces.base import PointSet, SearchSpace
from dtap_core.refinement.spaces.link_kernels import (
    RANKED_COUNT,
    Links,
    Ranking,
    allocate_links,
    concatenate_links,
)
from dtap_core.refinement.spaces.packing import pack_values
from dtap_core.refinement.spaces.tree_kernels import LinkQuery, rank_groups, search_links
from dtap_core.similarity.point_kernels import pack_groups
from dtap_core.similarity.points import PointSimilarity

LEAF_SIZE = 32  # a multiple of LANE_COUNT, so that only the last group is padded
SCANNED_COUNT_FACTOR = 12  # a scan of this many exemplars, times d², is as fast as a search
MAX_COMPACT_DIMENSIONS = 3  # with more, a group of the tree spans too many clusters

# Numba takes longer to infer the type of a tree than these kernels take on a small one.
_fill_node_maxima = CachedDispatcher(fill_node_maxima)
_rank_groups = CachedDispatcher(rank_groups)
_search_links = CachedDispatcher(search_links)


class TreeSpace(SearchSpace):
    """Numbers the points by their slots in a kd-tree, and prunes both queries.

    Attributes
    ----------
    tree : KDTree
    has_compact_groups : bool
        Whether the points of a group are mostly in the same cluster.
    """

    def __init__(self, points: PointSet, threads: ThreadPool) -> None:
        similarity = points.similarity
        assert isinstance(similarity, PointSimilarity)
        self.tree, point_of_slot = build_tree(similarity.X, LEAF_SIZE, similarity.metric)
        order = point_of_slot[: similarity.n]
        super().__init__(points.select_points(order), order, threads)
        self.has_compact_groups = similarity.X.shape[1] <= MAX_COMPACT_DIMENSIONS

    def compute_node_maxima(self, values: Floats) -> Floats:
        """Return the maximum in each node of `values`, which have the shape (groups, lanes)."""
        maxima = np.empty(len(self.tree.nodes))
        _fill_node_maxima(self.tree, values.ravel(), maxima, list_nodes_bottom_up(self.tree))
        return maxima

    @override
    def find_links(self, columns: Ints, floor: Floats) -> Links:
        if not self.has_compact_groups and (  # otherwise the tree is faster than lists
            stored_links := self._read_stored_links(columns, floor, is_diagonal_first=True)
        ):
            return stored_links
        radii = pack_values(-floor, -np.inf)
        max_radii = self.compute_node_maxima(radii)

        def search_task(columns: Ints) -> list[Links]:
            query = LinkQuery(
                radii=radii,
                max_radii=max_radii,
                columns=columns,
                column_points=pack_groups(self._get_coordinates(columns)),
                leaves=np.empty((len(self.tree.nodes) // 2 + 1, 2), np.int64),
            )
            parts, start = [], 0
            while start < len(columns):
                links = allocate_links(len(columns) - start, 2 * radii.size + 2**18)
                _search_links(self.tree, query, start, links)
                count = int(np.count_nonzero(links.starts))
                parts.append(links._replace(starts=links.starts[: count + 1]))
                start += count
            return parts

        tasks = np.array_split(np.ascontiguousarray(columns, np.int64), self._task_count)
        parts_by_task = self.threads.map_items(search_task, tasks)
        return concatenate_links([part for parts in parts_by_task for part in parts])

    def _get_coordinates(self, points: Ints) -> Floats:
        return self.tree.points[points // LANE_COUNT, :, points % LANE_COUNT]

    @override
    def rank_exemplars(self, exemplars: Ints) -> Ranking:
        if len(exemplars) <= SCANNED_COUNT_FACTOR * self.tree.points.shape[1] ** 2:
            return super().rank_exemplars(exemplars)
        exemplar_tree, cluster_of_slot = build_tree(self._get_coordinates(exemplars), LANE_COUNT)
        clusters = cluster_of_slot[: len(exemplars)]
        table = np.column_stack([clusters, exemplars[clusters]])
        ranking = Ranking(
            clusters=np.empty((RANKED_COUNT, self.n), np.int32),
            values=np.empty((RANKED_COUNT + 1, self.n)),
        )
        self.threads.run_each(
            lambda groups: _rank_groups(self.tree, groups, exemplar_tree, table, ranking),
            np.array_split(np.arange(len(self.tree.points)), self._task_count),
        )
        return ranking

    @override
    def _group_points(self, ranking: Ranking) -> tuple[Ints, Floats]:
        if not self.has_compact_groups:
            return super()._group_points(ranking)
        return np.arange(self.n), self.tree.points
