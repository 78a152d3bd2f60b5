"""Building the kd-tree."""

import numpy as np

from dtap_core._numba.jit import CachedDispatcher, inline, jitable, kernel
from dtap_core._numba.simd import LANE_COUNT, allocate_aligned
from dtap_core.arrays import Floats, Ints
from dtap_core.backends.kdtree.tree import (
    DEPTH,
    END_GROUP,
    FIRST_GROUP,
    LOWER,
    NODE_FIELD_COUNT,
    POINT_COUNT,
    RIGHT_CHILD,
    SUBTREE_END,
    UPPER,
    KDTree,
    split_slot,
)
from dtap_core.similarity.metrics import Metric


def build_tree(
    X: Floats, leaf_size: int, metric: Metric = Metric.SQUARED_EUCLIDEAN
) -> tuple[KDTree, Ints]:
    """Build a kd-tree in which every leaf but the last has `leaf_size` points.

    Parameters
    ----------
    X : ndarray of shape (points, dimensions)
        The coordinates.
    leaf_size : int
        The maximum number of points in a leaf.
    metric : Metric, default=SQUARED_EUCLIDEAN
        The distance that searches of the tree use. It does not affect the splits.

    Returns
    -------
    tree : KDTree
    point_of_slot : ndarray of shape (slots,)
        The point in each slot, or −1 for padding.
    """
    n, d = X.shape
    node_count, group_count = 2 * -(-n // leaf_size) - 1, _count_groups(n, leaf_size)
    tree = KDTree(
        nodes=np.zeros((node_count, NODE_FIELD_COUNT), np.int64),
        boxes=np.empty((node_count, d, 2)),
        points=allocate_aligned(group_count, d, LANE_COUNT, allocate=np.empty),
        diameters=np.zeros(node_count),
        metric=metric,
    )
    point_of_slot = np.empty(group_count * LANE_COUNT, np.int64)
    _fill_tree(np.array(X, float, order="C"), np.arange(n), leaf_size, tree, point_of_slot)
    return tree, point_of_slot


@jitable
def _count_groups(point_count: int, leaf_size: int) -> int:
    """Return the number of groups in a subtree, each of whose leaves is padded to whole groups."""
    full_leaf_count, remainder = divmod(point_count, leaf_size)
    return full_leaf_count * -(-leaf_size // LANE_COUNT) + -(-remainder // LANE_COUNT)


@CachedDispatcher
@kernel
def _fill_tree(X: Floats, order: Ints, leaf_size: int, tree: KDTree, point_of_slot: Ints) -> None:
    """Fill `tree` in preorder and `point_of_slot`. Permute `X` and `order` into tree order."""
    nodes, boxes = tree.nodes, tree.boxes
    groups_per_leaf = -(-leaf_size // LANE_COUNT)
    nodes[0, POINT_COUNT] = len(X)
    for node in range(len(nodes)):
        first_group, point_count = nodes[node, FIRST_GROUP], nodes[node, POINT_COUNT]
        start = first_group // groups_per_leaf * leaf_size
        stop = start + point_count
        leaf_count = -(-point_count // leaf_size)
        nodes[node, END_GROUP] = first_group + _count_groups(point_count, leaf_size)
        nodes[node, SUBTREE_END] = node + 2 * leaf_count - 1

        split_axis, max_width = 0, -1.0
        for axis in range(X.shape[1]):
            lower, upper = _find_extremes(X, axis, start, stop)
            boxes[node, axis, LOWER], boxes[node, axis, UPPER] = lower, upper
            tree.diameters[node] += (upper - lower) ** 2
            if upper - lower > max_width:
                split_axis, max_width = axis, upper - lower
        if leaf_count == 1:
            _order_leaf(X, order, start, stop)
            _fill_leaf(X[start:stop], order[start:stop], first_group, tree, point_of_slot)
            continue

        # A split near the midpoint keeps the boxes compact on skewed data. Each child gets at least
        # an eighth of the leaves, which keeps the depth logarithmic.
        midpoint, below_count = boxes[node, split_axis, LOWER] + max_width / 2, 0
        for i in range(start, stop):
            below_count += X[i, split_axis] < midpoint
        min_leaf_count = max(1, leaf_count // 8)
        left_leaf_count = max((below_count + leaf_size // 2) // leaf_size, min_leaf_count)
        left_leaf_count = min(left_leaf_count, leaf_count - min_leaf_count)
        left_point_count = left_leaf_count * leaf_size
        _partition_points(X, order, split_axis, start, stop - 1, start + left_point_count)

        left, right = node + 1, node + 2 * left_leaf_count
        nodes[node, RIGHT_CHILD] = right
        nodes[left, FIRST_GROUP], nodes[left, POINT_COUNT] = first_group, left_point_count
        nodes[right, FIRST_GROUP] = first_group + left_leaf_count * groups_per_leaf
        nodes[right, POINT_COUNT] = point_count - left_point_count
        nodes[left, DEPTH] = nodes[right, DEPTH] = nodes[node, DEPTH] + 1


@inline
def _fill_leaf(X: Floats, order: Ints, first_group: int, tree: KDTree, point_of_slot: Ints) -> None:
    """Write a leaf's points to its groups. Padding repeats the coordinates of the last point."""
    for offset in range(-(-len(X) // LANE_COUNT) * LANE_COUNT):
        slot = first_group * LANE_COUNT + offset
        point_of_slot[slot] = order[offset] if offset < len(X) else -1
        g, lane = split_slot(slot)
        for axis in range(X.shape[1]):
            tree.points[g, axis, lane] = X[min(offset, len(X) - 1), axis]


@inline
def _find_extremes(X: Floats, axis: int, start: int, stop: int) -> tuple[float, float]:
    lower = upper = X[start, axis]
    for i in range(start, stop):
        lower, upper = min(lower, X[i, axis]), max(upper, X[i, axis])
    return lower, upper


@inline
def _order_leaf(X: Floats, order: Ints, start: int, stop: int) -> None:
    """Bisect a leaf down to groups, so that a group's rows are close and track the same columns."""
    half = LANE_COUNT
    while 2 * half < stop - start:
        half *= 2
    while half >= LANE_COUNT:
        for low in range(start, stop - half, 2 * half):
            high, split_axis, max_width = min(low + 2 * half, stop), 0, -1.0
            for axis in range(X.shape[1]):
                lower, upper = _find_extremes(X, axis, low, high)
                if upper - lower > max_width:
                    split_axis, max_width = axis, upper - lower
            _partition_points(X, order, split_axis, low, high - 1, low + half)
        half //= 2


@inline
def _partition_points(X: Floats, order: Ints, axis: int, low: int, high: int, split: int) -> None:
    """Quickselect on `low..high`: on `axis`, no point before `split` exceeds a point after it."""
    random_state = 1
    while low < high:
        random_state = random_state * 48271 % 2147483647  # random pivots: sorted input is common
        pivot, i, j = X[low + random_state % (high - low + 1), axis], low, high
        while i <= j:
            while X[i, axis] < pivot:
                i += 1
            while X[j, axis] > pivot:
                j -= 1
            if i <= j:
                order[i], order[j] = order[j], order[i]
                for k in range(X.shape[1]):
                    X[i, k], X[j, k] = X[j, k], X[i, k]
                i, j = i + 1, j - 1
        if j < split:
            low = i
        if split < i:
            high = j
