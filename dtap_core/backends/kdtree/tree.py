"""A kd-tree in flat arrays: its node accessors and its distance bounds.

`dtap_core.backends.index` defines slot, group and lane.
"""

from typing import Any, NamedTuple

import numpy as np

from dtap_core._numba.jit import inline, kernel
from dtap_core._numba.simd import (
    LANE_COUNT,
    Lanes,
    broadcast_scalar,
    load,
    load_lanes,
    maximum,
    reduce_max,
)
from dtap_core.arrays import Bools, Floats, Ints
from dtap_core.similarity.metrics import Metric, accumulate_axis, finish_distance

# Fields of `nodes`. Kernels read them through the accessors below.
NODE_FIELD_COUNT = 6
FIRST_GROUP, END_GROUP, POINT_COUNT, RIGHT_CHILD, SUBTREE_END, DEPTH = range(NODE_FIELD_COUNT)
LOWER, UPPER = range(2)


class KDTree(NamedTuple):
    """The nodes in preorder: the root is node 0, and each subtree is a contiguous range."""

    nodes: Ints  # (nodes, 6)
    boxes: Floats  # (nodes, dimensions, 2): the LOWER and UPPER corner of each bounding box
    points: Floats  # (groups, dimensions, lanes); a padding slot repeats a point of its leaf
    diameters: Floats  # (nodes,): the squared diagonal of each box
    metric: Metric


# The accessors index with `np.uint64` so that numba emits no negative-index handling.


@inline
def is_leaf(tree: KDTree, node: int) -> bool:
    """Return whether `node` has no children."""
    return tree.nodes[np.uint64(node), RIGHT_CHILD] == 0


@inline
def get_left_child(node: int) -> int:
    """Return the left child of the internal `node`."""
    return node + 1


@inline
def get_right_child(tree: KDTree, node: int) -> int:
    """Return the right child of the internal `node`."""
    return tree.nodes[np.uint64(node), RIGHT_CHILD]


@inline
def get_subtree_end(tree: KDTree, node: int) -> int:
    """Return the first node after the subtree of `node`."""
    return tree.nodes[np.uint64(node), SUBTREE_END]


@inline
def get_groups(tree: KDTree, node: int) -> range:
    """Return the groups that hold the points of `node`."""
    return range(tree.nodes[np.uint64(node), FIRST_GROUP], tree.nodes[np.uint64(node), END_GROUP])


@inline
def get_point_count(tree: KDTree, node: int) -> int:
    """Return the number of points in `node`, excluding padding."""
    return tree.nodes[np.uint64(node), POINT_COUNT]


@inline
def get_depth(tree: KDTree, node: int) -> int:
    """Return the depth of `node`, which is 0 at the root."""
    return tree.nodes[np.uint64(node), DEPTH]


def list_nodes_bottom_up(tree: KDTree) -> Ints:
    """Return all nodes in descending order, in which children come before their parent."""
    return np.arange(len(tree.nodes) - 1, -1, -1)


def get_leaf_mask(tree: KDTree) -> Bools:
    """Return `is_leaf` for every node."""
    return tree.nodes[:, RIGHT_CHILD] == 0


@inline
def compute_distance_bounds(boxes: Floats, q: int, t: int, metric: Metric) -> tuple[float, float]:
    """Return the minimum and the maximum distance between the boxes of nodes `q` and `t`."""
    min_total = max_total = 0.0
    for axis in range(boxes.shape[1]):
        gap_above = load(boxes, (t, axis, LOWER)) - load(boxes, (q, axis, UPPER))
        gap_below = load(boxes, (q, axis, LOWER)) - load(boxes, (t, axis, UPPER))
        gap, span = maximum(maximum(gap_above, gap_below), 0.0), maximum(-gap_above, -gap_below)
        min_total = accumulate_axis(metric, min_total, gap)
        max_total = accumulate_axis(metric, max_total, span)
    return finish_distance(metric, min_total), finish_distance(metric, max_total)


@inline
def compute_box_distances(
    points: Floats, g: int, boxes: Floats, node: int, metric: Metric
) -> Lanes:
    """Return the distances from the points of group `g` to the box of `node`."""
    totals = broadcast_scalar(0.0)
    for axis in range(points.shape[1]):
        x = load(points, (g, axis))
        lower, upper = load(boxes, (node, axis, LOWER)), load(boxes, (node, axis, UPPER))
        totals = accumulate_axis(metric, totals, maximum(maximum(lower - x, x - upper), 0.0))
    return finish_distance(metric, totals)


@inline
def split_slot(slot: int) -> tuple[Any, Any]:
    """Return the group and the lane of `slot`."""
    return np.uint64(slot) // np.uint64(LANE_COUNT), np.uint64(slot) % np.uint64(LANE_COUNT)


@inline
def compute_point_distances(points: Floats, g: int, slot: int, metric: Metric) -> Lanes:
    """Return the distances from the points of group `g` to the point in `slot`."""
    h, lane = split_slot(slot)
    totals = broadcast_scalar(0.0)
    for axis in range(points.shape[1]):
        difference = load(points, (g, axis)) - load(points, (h, axis, lane))
        totals = accumulate_axis(metric, totals, difference)
    return finish_distance(metric, totals)


@kernel
def fill_node_maxima(tree: KDTree, by_slot: Floats, maxima: Floats, nodes: Ints) -> None:
    """Write the maximum of `by_slot` over the slots of each of `nodes`, descending, to `maxima`."""
    for node in nodes:
        if is_leaf(tree, node):
            lane_maxima = broadcast_scalar(-np.inf)
            for g in get_groups(tree, node):
                lane_maxima = maximum(lane_maxima, load_lanes(by_slot, g * LANE_COUNT))
            maxima[node] = reduce_max(lane_maxima)
        else:
            left, right = get_left_child(node), get_right_child(tree, node)
            maxima[node] = maximum(load(maxima, left), load(maxima, right))
