"""The ρ pass on the tree: Σ_{i≠j} max(0, γ·S_ij + a_i) for every column j.

With S_ij = −w_i·d for the distance d, a term is w_i·γ·max(0, r_i − d), where r_i = a_i / (γ·w_i):
row i supports the columns in a ball of radius r_i. Query nodes hold columns, and reference nodes
hold rows. Radii and distances are in the tree's metric, which is usually squared Euclidean.

In that metric only, a sum of terms that are not clipped is a quadratic in the column's position y:

    Σ_i w_i·(r_i − ‖x_i − y‖²) = CONSTANT + 2·MOMENT·y − MASS·‖y‖²

with MASS = Σ w_i and MOMENT = Σ w_i·x_i. Positions are relative to the lower corner of the node
that stores the quadratic, so that data far from the origin loses no precision.
"""

from typing import NamedTuple

import numpy as np

from dtap_core._numba.addressing import store_lane_indices
from dtap_core._numba.jit import inline, kernel
from dtap_core._numba.simd import (
    LANE_COUNT,
    Lanes,
    broadcast_scalar,
    count_set_bits,
    load,
    maximum,
    minimum,
    reduce_max,
    reduce_min,
    reduce_sum,
    store,
    to_bitmask,
    where,
)
from dtap_core.arrays import Floats, Ints
from dtap_core.backends.kdtree.decision_log import BaseCaseCounts
from dtap_core.backends.kdtree.traversal import TraversalState, create_traversal
from dtap_core.backends.kdtree.tree import (
    LOWER,
    UPPER,
    KDTree,
    compute_distance_bounds,
    compute_point_distances,
    get_groups,
    get_left_child,
    get_right_child,
    get_subtree_end,
    is_leaf,
    split_slot,
)
from dtap_core.backends.statistics import EXCLUDED, INCLUDED, SPLIT
from dtap_core.similarity.metrics import Metric, accumulate_axis, finish_distance

# Fields of `summaries` and `included`. MOMENT is the first of one field per dimension.
MAX_RADIUS, MIN_RADIUS, CONSTANT, MASS, MOMENT = range(5)
# The values that `describe_node_pair` returns after the two sides.
RHO_TERMS = ("min_distance", "max_distance", "min_radius", "max_radius", "gamma")


class RhoRules(NamedTuple):
    """The data of the ρ pass for one part."""

    weights: Floats  # by row; 0 for padding
    radii: Floats  # by row; −∞ for padding
    gamma: float
    summaries: Floats  # by reference node: the extreme radii and the quadratic of its rows
    included: Floats  # by query node: the quadratic of all the rows included so far
    support: Floats  # by column: the result
    may_exclude: bool
    may_include: bool  # requires the squared Euclidean metric
    boundary_rows: Ints  # scratch: the rows whose spheres intersect the current query leaf
    lane_moments: Floats  # scratch: (dimensions, lanes)


@inline
def _add_quadratic(
    boxes: Floats, source: Floats, source_node: int, target: Floats, target_node: int
) -> None:
    """Add the quadratic `source[source_node]` to `target[target_node]`, translating its origin."""
    constant, mass = load(source, (source_node, CONSTANT)), load(source, (source_node, MASS))
    for axis in range(boxes.shape[1]):
        shift = load(boxes, (target_node, axis, LOWER)) - load(boxes, (source_node, axis, LOWER))
        moment, target_index = (
            load(source, (source_node, MOMENT + axis)),
            (target_node, MOMENT + axis),
        )
        constant += shift * (2.0 * moment - mass * shift)
        store(target, target_index, load(target, target_index) + moment - mass * shift)
    store(target, (target_node, CONSTANT), load(target, (target_node, CONSTANT)) + constant)
    store(target, (target_node, MASS), load(target, (target_node, MASS)) + mass)


@inline
def _summarize_leaf(tree: KDTree, rules: RhoRules, a: Floats, leaf: int) -> None:
    summaries, groups = rules.summaries, get_groups(tree, leaf)
    max_radius, min_radius = broadcast_scalar(-np.inf), broadcast_scalar(np.inf)
    constant = mass = broadcast_scalar(0.0)
    for g in groups:
        weight = load(rules.weights, g)
        radius = where(weight > 0, load(a, g) / (rules.gamma * weight), -np.inf)
        store(rules.radii, g, radius)
        max_radius = maximum(max_radius, radius)
        min_radius = minimum(min_radius, where(weight > 0, radius, np.inf))
        constant += weight * maximum(radius, 0.0)
        mass += weight
    for axis in range(tree.points.shape[1]):
        moment = broadcast_scalar(0.0)
        for g in groups:
            x = load(tree.points, (g, axis)) - load(tree.boxes, (leaf, axis, LOWER))
            moment += load(rules.weights, g) * x
            constant = constant - load(rules.weights, g) * x * x
        summaries[leaf, MOMENT + axis] = reduce_sum(moment)
    summaries[leaf, MAX_RADIUS] = reduce_max(max_radius)
    summaries[leaf, MIN_RADIUS] = reduce_min(min_radius)
    summaries[leaf, CONSTANT], summaries[leaf, MASS] = reduce_sum(constant), reduce_sum(mass)


@kernel
def summarize_rows(tree: KDTree, rules: RhoRules, a: Floats, nodes: Ints) -> None:
    """Compute `radii` and `summaries` from `a`, and clear `included`, for descending `nodes`."""
    summaries = rules.summaries
    for node in nodes:
        for field in range(summaries.shape[1]):
            summaries[node, field] = rules.included[node, field] = 0.0
        if is_leaf(tree, node):
            _summarize_leaf(tree, rules, a, node)
            continue
        left, right = get_left_child(node), get_right_child(tree, node)
        summaries[node, MAX_RADIUS] = max(summaries[left, MAX_RADIUS], summaries[right, MAX_RADIUS])
        summaries[node, MIN_RADIUS] = min(summaries[left, MIN_RADIUS], summaries[right, MIN_RADIUS])
        _add_quadratic(tree.boxes, summaries, left, summaries, node)
        _add_quadratic(tree.boxes, summaries, right, summaries, node)


@inline
def score_node_pair(tree: KDTree, rules: RhoRules, q: int, t: int) -> int:
    """Apply the exclusion and inclusion rules to the columns of `q` and the rows of `t`."""
    min_distance, max_distance = compute_distance_bounds(tree.boxes, q, t, tree.metric)
    max_radius = load(rules.summaries, (t, MAX_RADIUS))
    min_radius = load(rules.summaries, (t, MIN_RADIUS))
    # Exclusion: no ball of t intersects q's box, so every term is zero.
    if max_radius <= min_distance and rules.may_exclude:
        return EXCLUDED
    # Inclusion: every ball of t contains q's box, so no term is clipped and the sum is a quadratic.
    if min_radius >= max_distance and rules.may_include:
        _add_quadratic(tree.boxes, rules.summaries, t, rules.included, q)
        return INCLUDED
    return SPLIT


@inline
def describe_node_pair(
    tree: KDTree, rules: RhoRules, q: int, t: int, decision: int
) -> tuple[float, ...]:
    """Return the two sides of the rule that decided the pair, then `RHO_TERMS`."""
    min_distance, max_distance = compute_distance_bounds(tree.boxes, q, t, tree.metric)
    min_radius, max_radius = rules.summaries[t, MIN_RADIUS], rules.summaries[t, MAX_RADIUS]
    left, right = (min_radius, max_distance) if decision == INCLUDED else (max_radius, min_distance)
    gamma = rules.gamma
    return gamma * left, gamma * right, min_distance, max_distance, min_radius, max_radius, gamma


@inline
def _prune_rows(tree: KDTree, rules: RhoRules, q: int, reference_leaves: Ints) -> BaseCaseCounts:
    """Apply both rules to each row against the query leaf `q`.

    Write the rows that remain to be computed to `rules.boundary_rows`.
    """
    points, moments = tree.points, rules.lane_moments
    row_count = included_count = 0
    constant = mass = broadcast_scalar(0.0)
    for axis in range(points.shape[1]):
        store(moments, axis, 0.0)
    for leaf in reference_leaves:
        for h in get_groups(tree, leaf):
            radius, weight = load(rules.radii, h), load(rules.weights, h)
            min_total = max_distance = broadcast_scalar(0.0)
            for axis in range(points.shape[1]):
                below = load(tree.boxes, (q, axis, LOWER)) - load(points, (h, axis))
                above = load(points, (h, axis)) - load(tree.boxes, (q, axis, UPPER))
                gap, span = maximum(maximum(below, above), 0.0), minimum(below, above)
                min_total = accumulate_axis(tree.metric, min_total, gap)
                max_distance += span * span

            # Exclusion: keep only the rows whose balls intersect q's box.
            min_distance = finish_distance(tree.metric, min_total)
            lane_mask = to_bitmask(radius > min_distance if rules.may_exclude else weight > 0)

            # Inclusion: move the rows whose balls contain q's box to its quadratic.
            is_included = radius >= max_distance
            included_mask = to_bitmask(is_included)
            if rules.may_include and included_mask:
                weight = where(is_included, weight, 0.0)
                corner_term = load(rules.radii, h)  # r_i − d at the lower corner
                for axis in range(points.shape[1]):
                    x = load(points, (h, axis)) - load(tree.boxes, (q, axis, LOWER))
                    store(moments, axis, load(moments, axis) + weight * x)
                    corner_term = corner_term - x * x
                constant += weight * maximum(corner_term, 0.0)
                mass += weight
                lane_mask &= ~included_mask
                included_count += count_set_bits(included_mask)

            store_lane_indices(rules.boundary_rows, row_count, h * LANE_COUNT, lane_mask)
            row_count += count_set_bits(lane_mask)
    rules.included[q, CONSTANT] += reduce_sum(constant)
    rules.included[q, MASS] += reduce_sum(mass)
    for axis in range(points.shape[1]):
        rules.included[q, MOMENT + axis] += reduce_sum(load(moments, axis))
    return BaseCaseCounts(included=included_count, computed=row_count)


@inline
def _compute_terms(
    tree: KDTree, groups: tuple[int, int], i: int, radius: float
) -> tuple[Lanes, Lanes]:
    """Return r_i − d for row `i` and the columns of two groups, which share loads of the row."""
    points, (g0, g1) = tree.points, groups
    if tree.metric != Metric.SQUARED_EUCLIDEAN:
        return (
            radius - compute_point_distances(points, g0, i, tree.metric),
            radius - compute_point_distances(points, g1, i, tree.metric),
        )
    h, lane = split_slot(i)
    term0 = term1 = broadcast_scalar(radius)
    for axis in range(points.shape[1]):
        x = load(points, (h, axis, lane))
        delta0, delta1 = load(points, (g0, axis)) - x, load(points, (g1, axis)) - x
        term0, term1 = term0 - delta0 * delta0, term1 - delta1 * delta1
    return term0, term1


@inline
def _add_terms(tree: KDTree, rules: RhoRules, groups: range, rows: Ints) -> None:
    """Add Σ w_i·γ·max(0, r_i − d) over `rows` to the columns of `groups`."""
    for g in range(groups.start, groups.stop, 2):
        group_pair = g, min(g + 1, groups.stop - 1)
        sum0 = sum1 = broadcast_scalar(0.0)
        for i in rows:
            radius, weight = load(rules.radii, split_slot(i)), load(rules.weights, split_slot(i))
            term0, term1 = _compute_terms(tree, group_pair, i, radius)
            sum0, sum1 = sum0 + weight * maximum(term0, 0.0), sum1 + weight * maximum(term1, 0.0)
        for offset, sums in enumerate((sum0, sum1)):
            if g + offset < groups.stop:
                support = load(rules.support, g + offset)
                store(rules.support, g + offset, support + rules.gamma * sums)


@inline
def run_base_case(tree: KDTree, rules: RhoRules, q: int, reference_leaves: Ints) -> BaseCaseCounts:
    """Add the terms of the rows in `reference_leaves` to the columns of the query leaf `q`."""
    counts = _prune_rows(tree, rules, q, reference_leaves)
    _add_terms(tree, rules, get_groups(tree, q), rules.boundary_rows[: counts.computed])
    return counts


@inline
def _evaluate_quadratics(tree: KDTree, rules: RhoRules, root: int) -> None:
    """Push the included quadratics down the subtree of `root`, and evaluate them at its columns."""
    included = rules.included
    for q in range(root, get_subtree_end(tree, root)):
        if not is_leaf(tree, q):
            _add_quadratic(tree.boxes, included, q, included, get_left_child(q))
            _add_quadratic(tree.boxes, included, q, included, get_right_child(tree, q))
            continue
        for g in get_groups(tree, q):
            # The traversal also summed the term i = j, so subtract it.
            diagonal_term = load(rules.weights, g) * maximum(load(rules.radii, g), 0.0)
            value = included[q, CONSTANT] - diagonal_term
            for axis in range(tree.points.shape[1]):
                y = load(tree.points, (g, axis)) - load(tree.boxes, (q, axis, LOWER))
                value += y * (2.0 * included[q, MOMENT + axis] - included[q, MASS] * y)
            store(rules.support, g, load(rules.support, g) + rules.gamma * value)


_traverse_subtree = create_traversal(score_node_pair, run_base_case, describe_node_pair)


@kernel
def run_rho_traversals(
    tree: KDTree, rules: RhoRules, roots: Ints, traversal: TraversalState
) -> None:
    """Run the ρ pass for the columns in the query subtrees `roots`, after `summarize_rows`."""
    assert rules.weights.shape[1] == rules.radii.shape[1] == LANE_COUNT  # simplifies addresses
    for root in roots:
        _traverse_subtree(tree, rules, root, traversal, traversal.is_logged)
        _evaluate_quadratics(tree, rules, root)
