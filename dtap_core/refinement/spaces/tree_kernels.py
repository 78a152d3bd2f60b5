"""The kd-tree searches of local search. Points are numbered by slot."""

from typing import NamedTuple

import numpy as np

from dtap_core._numba.jit import inline, kernel
from dtap_core._numba.simd import (
    LANE_COUNT,
    count_trailing_zeros,
    extract_lane,
    load,
    maximum,
    reduce_min,
    store,
    to_bitmask,
)
from dtap_core.arrays import Floats, Ints
from dtap_core.backends.kdtree.specialization import specialize_by_tree
from dtap_core.backends.kdtree.tree import (
    LOWER,
    UPPER,
    KDTree,
    compute_box_distances,
    compute_point_distances,
    get_groups,
    get_left_child,
    get_right_child,
    get_subtree_end,
    is_leaf,
)
from dtap_core.refinement.spaces.link_kernels import Links, Ranking
from dtap_core.refinement.spaces.rank_kernels import (
    create_nearest,
    get_last_distances,
    insert_exemplar,
    store_nearest,
)
from dtap_core.similarity.metrics import accumulate_axis, finish_distance


@inline
def _compute_distance_to_box(tree: KDTree, slot: int, node: int) -> float:
    total = 0.0
    for axis in range(tree.points.shape[1]):
        x = load(tree.points, (slot // LANE_COUNT, axis, slot % LANE_COUNT))
        lower, upper = load(tree.boxes, (node, axis, LOWER)), load(tree.boxes, (node, axis, UPPER))
        total = accumulate_axis(tree.metric, total, maximum(maximum(lower - x, x - upper), 0.0))
    return finish_distance(tree.metric, total)


@inline
def find_next_leaf(tree: KDTree, max_radii: Floats, j: int, node: int) -> int:
    """Return the first leaf from `node` on whose radii may reach slot `j`, or the node count."""
    while node < len(tree.nodes):
        # Prune: j is farther from the node's box than any of the node's radii.
        if load(max_radii, node) <= _compute_distance_to_box(tree, j, node):
            node = get_subtree_end(tree, node)
        elif is_leaf(tree, node):
            break
        else:
            node = get_left_child(node)
    return node


class LinkQuery(NamedTuple):
    """The arguments of `search_links`."""

    radii: Floats  # (groups, lanes)
    max_radii: Floats  # by node: the maximum of `radii`
    columns: Ints
    column_points: Floats  # the coordinates of `columns`, in groups
    leaves: Ints  # scratch, (leaves, 2): a leaf, and a bitmask of the columns that it may reach


@inline
def _find_leaves(tree: KDTree, query: LinkQuery, column_group: int) -> int:
    """Fill `query.leaves` for one group of columns, and return the number of leaves."""
    node = leaf_count = 0
    while node < len(tree.nodes):
        distances = compute_box_distances(
            query.column_points, column_group, tree.boxes, node, tree.metric
        )
        # Prune: every column is farther from the node's box than any of the node's radii.
        column_mask = to_bitmask(load(query.max_radii, node) > distances)
        if column_mask and is_leaf(tree, node):
            query.leaves[leaf_count, 0], query.leaves[leaf_count, 1] = node, column_mask
            leaf_count += 1
        node = node + 1 if column_mask else get_subtree_end(tree, node)
    return leaf_count


@inline
def _append_links(tree: KDTree, radii: Floats, leaf: int, j: int, out: Links, count: int) -> int:
    for g in get_groups(tree, leaf):
        distances = compute_point_distances(tree.points, g, j, tree.metric)
        mask = to_bitmask(load(radii, g) > distances)
        while mask:
            lane, mask = count_trailing_zeros(mask), mask & (mask - 1)
            i = g * LANE_COUNT + lane
            out.rows[np.uint64(count)] = i
            store(out.values, count, -extract_lane(distances, lane))
            count += i != j
    return count


@inline
def _search_columns(tree: KDTree, query: LinkQuery, start: int, out: Links) -> None:
    count = leaf_count = 0
    for position in range(start, len(query.columns)):
        if count + query.radii.size > len(out.rows):
            return
        j, lane = query.columns[position], position % LANE_COUNT
        if lane == 0 or position == start:
            leaf_count = _find_leaves(tree, query, position // LANE_COUNT)
        out.rows[count], out.values[count] = j, np.inf
        count += 1
        for k in range(leaf_count):
            if query.leaves[k, 1] >> lane & 1:
                count = _append_links(tree, query.radii, query.leaves[k, 0], j, out, count)
        out.starts[position - start + 1] = count


_search_specialized = specialize_by_tree(_search_columns)


@kernel
def search_links(tree: KDTree, query: LinkQuery, start: int, out: Links) -> None:
    """Find, for each j in `query.columns[start:]`, the points i that have j within their radius.

    The empty `out` receives as many columns as certainly fit. Each has at least one entry, S_jj.
    """
    _search_specialized(tree, query, start, out)


@inline
def _find_nearest_leaf(tree: KDTree, g: int, exemplar_tree: KDTree) -> int:
    """Descend `exemplar_tree` towards group `g`."""
    node, boxes = 0, exemplar_tree.boxes
    while not is_leaf(exemplar_tree, node):
        left, right = get_left_child(node), get_right_child(exemplar_tree, node)
        left_distance = reduce_min(compute_box_distances(tree.points, g, boxes, left, tree.metric))
        distance = reduce_min(compute_box_distances(tree.points, g, boxes, right, tree.metric))
        node = left if left_distance <= distance else right
    return node


@kernel
def rank_groups(
    tree: KDTree, groups: Ints, exemplar_tree: KDTree, exemplar_table: Ints, out: Ranking
) -> None:
    """Rank the exemplars for the points of `groups`.

    Parameters
    ----------
    tree : KDTree
    groups : ndarray of int
    exemplar_tree : KDTree
        A tree of the exemplars, with one group in each leaf.
    exemplar_table : ndarray of shape (exemplars, 2)
        The cluster and the slot in `tree` of each slot of `exemplar_tree`.
    out : Ranking
    """
    boxes = exemplar_tree.boxes
    for g in groups:
        nearest = create_nearest()
        # Visit the nearest leaf first, for a tight bound, and then the other nodes in preorder.
        node = nearest_leaf = _find_nearest_leaf(tree, g, exemplar_tree)
        next_node = 0
        while node < len(exemplar_tree.nodes):
            box_distances = compute_box_distances(tree.points, g, boxes, node, tree.metric)
            if not to_bitmask(get_last_distances(nearest) > box_distances):
                next_node = get_subtree_end(exemplar_tree, node) if next_node else 0
            elif is_leaf(exemplar_tree, node):
                start = get_groups(exemplar_tree, node).start * LANE_COUNT
                for k in range(start, min(start + LANE_COUNT, len(exemplar_table))):
                    cluster, j = exemplar_table[k, 0], exemplar_table[k, 1]
                    d = compute_point_distances(tree.points, g, j, tree.metric)
                    nearest = insert_exemplar(nearest, g, cluster, j, d)
            node = next_node + (next_node == nearest_leaf)
            next_node = node + 1
        store_nearest(nearest, g, out)
