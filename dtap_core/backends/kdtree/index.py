"""The immutable part of the kd-tree backend: the tree, and its division into parts."""

import math
from dataclasses import dataclass

import numpy as np

from dtap_core._numba.simd import LANE_COUNT, allocate_aligned
from dtap_core.arrays import Floats, Ints, invert_permutation
from dtap_core.backends.index import BackendIndex, choose_part_count
from dtap_core.backends.kdtree.construction import build_tree
from dtap_core.backends.kdtree.traversal import MAX_QUERY_LEAVES
from dtap_core.backends.kdtree.tree import (
    DEPTH,
    END_GROUP,
    FIRST_GROUP,
    LOWER,
    POINT_COUNT,
    RIGHT_CHILD,
    SUBTREE_END,
    UPPER,
    KDTree,
    get_leaf_mask,
)
from dtap_core.backends.statistics import TreeView
from dtap_core.similarity.metrics import Metric

# In a long stripe, few columns are shared with another thread's cache. Many stripes balance the
# load when the density varies.
MAX_STRIPE_LEAVES = 64
MIN_DIVIDED_COST = 700  # below `MIN_THREADED_COST`, because a batch wakes a thread only once


@dataclass(frozen=True, eq=False, kw_only=True)
class KDTreeIndex(BackendIndex):
    """A `BackendIndex` whose slots are in the order of a kd-tree.

    Attributes
    ----------
    tree : KDTree
        The query tree and the reference tree of both passes.
    X : ndarray of shape (points, dimensions)
        The coordinates, by point.
    query_roots : list of ndarray
        For each part, the nodes from which its traversals start.
    nodes_by_part : list of ndarray
        For each part, the nodes in the subtrees of those roots, descending.
    upper_nodes : ndarray
        The other nodes, descending.
    """

    tree: KDTree
    X: Floats
    query_roots: list[Ints]
    nodes_by_part: list[Ints]
    upper_nodes: Ints

    def to_view(self, row_of_point: Ints) -> TreeView:
        """Return a copy of the tree without padding, with point p shown as `row_of_point[p]`."""
        nodes, has_point = self.tree.nodes, self.point_of_slot >= 0
        start = (np.cumsum(has_point) - 1)[nodes[:, FIRST_GROUP] * LANE_COUNT]
        leaf_mask = get_leaf_mask(self.tree)
        return TreeView(
            order=row_of_point[self.point_of_slot[has_point]],
            start=start,
            stop=start + nodes[:, POINT_COUNT],
            left=np.where(leaf_mask, -1, np.arange(len(nodes)) + 1),
            right=np.where(leaf_mask, -1, nodes[:, RIGHT_CHILD]),
            depth=nodes[:, DEPTH].copy(),
            lower=self.tree.boxes[..., LOWER].copy(),
            upper=self.tree.boxes[..., UPPER].copy(),
        )


def build_kdtree_index(
    X: Floats, weights: Floats, leaf_size: int, metric: Metric = Metric.SQUARED_EUCLIDEAN
) -> KDTreeIndex:
    """Build the tree, and distribute its query subtrees over the parts.

    Parameters
    ----------
    X : ndarray of shape (points, dimensions)
        The coordinates.
    weights : ndarray of shape (points,)
        The positive weight of each point.
    leaf_size : int
        The maximum number of points in a leaf.
    metric : Metric, default=SQUARED_EUCLIDEAN
        The distance between points.

    Returns
    -------
    KDTreeIndex
    """
    tree, point_of_slot = build_tree(X, leaf_size, metric)
    # The −1 of a padding slot only overwrites the last position, which is no point's.
    slot_of_point = invert_permutation(point_of_slot)[: len(X)]
    slot_weights = allocate_aligned(len(point_of_slot))
    slot_weights[slot_of_point] = weights

    nodes = tree.nodes.tolist()
    part_count = choose_part_count(estimate_pass_cost(X), MIN_DIVIDED_COST)
    roots_by_part, upper_nodes = _divide_tree(nodes, part_count)

    def list_groups(part_roots: list[int]) -> Ints:
        ranges = ((nodes[root][FIRST_GROUP], nodes[root][END_GROUP]) for root in part_roots)
        return np.concatenate([np.arange(start, stop) for start, stop in ranges])

    def list_nodes(part_roots: list[int]) -> Ints:
        subtrees = (range(root, nodes[root][SUBTREE_END]) for root in part_roots)
        return np.array([node for subtree in subtrees for node in subtree][::-1])

    return KDTreeIndex(
        point_of_slot=point_of_slot,
        slot_of_point=slot_of_point,
        weights=slot_weights.reshape(-1, LANE_COUNT),
        parts=list(map(list_groups, roots_by_part)),
        tree=tree,
        X=X,
        query_roots=list(map(np.array, roots_by_part)),
        nodes_by_part=list(map(list_nodes, roots_by_part)),
        upper_nodes=np.array(upper_nodes[::-1], np.int64),
    )


def estimate_pass_cost(X: Floats) -> float:
    """Return the number of two-dimensional points on which a pass costs as much as on `X`."""
    return X.size / 2


def _divide_tree(nodes: list[list[int]], part_count: int) -> tuple[list[list[int]], list[int]]:
    """Return the query roots of at most `part_count` parts, and the nodes above those roots.

    The leaves are cut into equal *stripes*, which go to the parts in turn. The query roots are the
    maximal subtrees that are within one stripe and have at most `MAX_QUERY_LEAVES` leaves.
    """
    leaf_count = len(nodes) // 2 + 1
    stripe_count = 1
    if part_count > 1:
        stripe_count = part_count * math.ceil(leaf_count / (part_count * MAX_STRIPE_LEAVES))
    roots_by_part: list[list[int]] = [[] for _ in range(part_count)]
    upper_nodes, node, first_leaf = [], 0, 0
    while node < len(nodes):
        end_leaf = first_leaf + (nodes[node][SUBTREE_END] - node) // 2 + 1
        stripe = first_leaf * stripe_count // leaf_count
        last_stripe = (end_leaf - 1) * stripe_count // leaf_count
        if stripe == last_stripe and end_leaf - first_leaf <= MAX_QUERY_LEAVES:
            roots_by_part[stripe % part_count].append(node)
            node, first_leaf = nodes[node][SUBTREE_END], end_leaf
        else:
            upper_nodes.append(node)
            node += 1
    return [roots for roots in roots_by_part if roots], upper_nodes
