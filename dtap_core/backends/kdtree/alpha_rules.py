"""The α pass on the tree: the top two of A_ij + S_ij for every row i.

Query nodes hold rows, and reference nodes hold columns. The same bound, `compute_margin`, is tested
at three scales: node against node, query leaf against column, and row against column. Distances are
in the tree's metric, so that S_ij = −w_i·distance.
"""

from typing import Any, NamedTuple

import numpy as np

from dtap_core._numba.addressing import store_lane_indices
from dtap_core._numba.jit import inline, kernel
from dtap_core._numba.simd import (
    LANE_COUNT,
    MASK_BITS,
    Lanes,
    broadcast_scalar,
    count_set_bits,
    count_trailing_zeros,
    load,
    load_lanes,
    minimum,
    reduce_min,
    to_bitmask,
    where,
)
from dtap_core.arrays import Floats, Ints
from dtap_core.backends.kdtree.decision_log import BaseCaseCounts
from dtap_core.backends.kdtree.traversal import TraversalState, create_traversal
from dtap_core.backends.kdtree.tree import (
    KDTree,
    compute_box_distances,
    compute_distance_bounds,
    compute_point_distances,
    fill_node_maxima,
    get_groups,
    get_left_child,
    get_right_child,
    get_subtree_end,
    is_leaf,
)
from dtap_core.backends.statistics import EXCLUDED, SPLIT
from dtap_core.messages.alpha import (
    POOL_FULL,
    REPLAYED,
    AlphaState,
    compute_margin,
    evaluate_candidate,
    index_tracked_columns,
    initialize_top_two,
    may_enter_top_two,
    refresh_if_tracked,
    update_responsibilities,
)
from dtap_core.messages.dormant import (
    DormantPairs,
    decay_dormant_support,
    resume_if_dormant,
    update_dormant_pairs,
)
from dtap_core.messages.state import NO_LINK, RowState
from dtap_core.messages.tracked import check_tracked_layout

# Fields of `row_minima`: second_i, second_i + ā_i, w_i and second_i / w_i.
MINIMA_FIELD_COUNT = 4
SECOND, SHIFTED_SECOND, WEIGHT, UNWEIGHTED_SECOND = range(MINIMA_FIELD_COUNT)
BATCH_SIZE = 128  # candidates evaluated between updates of the query leaf's minima
ALPHA_TERMS = (  # the values that `describe_node_pair` returns after the two sides
    *("min_distance", "similarity", "availability_bound", "rho_mean"),
    *("slope", "second", "shifted_second", "unweighted_second"),
)


class AlphaRules(NamedTuple):
    """The data of the α pass for one part."""

    state: AlphaState
    dormant: DormantPairs
    max_availability_bounds: Floats  # by reference node
    max_rho_means: Floats  # by reference node
    row_minima: Floats  # by query node: the minimum of each field over its rows
    candidates: Ints  # scratch: the columns that the current query leaf cannot prune
    result_counts: Ints  # how often `evaluate_candidate` returned each result
    may_prune: bool


@kernel
def summarize_columns(tree: KDTree, rules: AlphaRules, nodes: Ints) -> None:
    """Compute the maxima of u and of ρ̄ for `nodes`, which are in descending order."""
    columns = rules.state.columns
    fill_node_maxima(tree, columns.availability_bound, rules.max_availability_bounds, nodes)
    fill_node_maxima(tree, columns.rho_mean, rules.max_rho_means, nodes)


@inline
def _update_row_minima(tree: KDTree, root: int, rows: RowState, minima: Floats) -> None:
    """Recompute `minima` for the subtree of `root`, bottom up."""
    for node in range(get_subtree_end(tree, root) - 1, root - 1, -1):
        if not is_leaf(tree, node):
            left, right = get_left_child(node), get_right_child(tree, node)
            for field in range(MINIMA_FIELD_COUNT):
                minima[node, field] = min(minima[left, field], minima[right, field])
            continue
        min_second = min_shifted = min_weight = min_unweighted = broadcast_scalar(np.inf)
        for g in get_groups(tree, node):
            second, weight = load(rows.second, g), load(rows.weight, g)
            min_second = minimum(min_second, second)
            min_shifted = minimum(min_shifted, second + load(rows.a_mean, g))
            min_weight = minimum(min_weight, where(load(rows.slot, g) >= 0, weight, np.inf))
            min_unweighted = minimum(min_unweighted, second / weight)
        minima[node, SECOND] = reduce_min(min_second)
        minima[node, SHIFTED_SECOND] = reduce_min(min_shifted)
        minima[node, WEIGHT] = reduce_min(min_weight)
        minima[node, UNWEIGHTED_SECOND] = reduce_min(min_unweighted)


@inline
def _compute_node_margin(
    rules: AlphaRules, q: int, availability_bound: Lanes, rho_mean: Lanes, min_distance: Lanes
) -> Lanes:
    """Bound `compute_margin` over the rows of `q`, for columns at least `min_distance` away."""
    minima, slope = rules.row_minima, rules.state.current.slope
    second, shifted_second = load(minima, (q, SECOND)), load(minima, (q, SHIFTED_SECOND))
    min_weight = load(minima, (q, WEIGHT))
    similarity = -min_weight * min_distance
    margin = compute_margin(availability_bound, rho_mean, similarity, slope, second, shifted_second)
    # That combines the minimum weight with the minimum `second`, which is loose if the weights vary
    # widely. But A ≤ 0, so a column in the top two must also satisfy −distance > second_i / w_i.
    return minimum(margin, -min_weight * (min_distance + load(minima, (q, UNWEIGHTED_SECOND))))


@inline
def score_node_pair(tree: KDTree, rules: AlphaRules, q: int, t: int) -> int:
    """Apply the extrinsic rule to the rows of `q` and the columns of `t`."""
    min_distance, _ = compute_distance_bounds(tree.boxes, q, t, tree.metric)
    bound, rho_mean = load(rules.max_availability_bounds, t), load(rules.max_rho_means, t)
    margin = _compute_node_margin(rules, q, bound, rho_mean, min_distance)
    # Extrinsic: the upper bound on A_ij + S_ij over t does not exceed any `second` in q.
    return EXCLUDED if margin <= 0 and rules.may_prune else SPLIT


@inline
def describe_node_pair(
    tree: KDTree, rules: AlphaRules, q: int, t: int, _decision: int
) -> tuple[float, ...]:
    """Return the two sides of the extrinsic rule, then `ALPHA_TERMS`."""
    min_distance, _ = compute_distance_bounds(tree.boxes, q, t, tree.metric)
    bound, rho_mean = load(rules.max_availability_bounds, t), load(rules.max_rho_means, t)
    minima, margin = (
        rules.row_minima[q],
        _compute_node_margin(rules, q, bound, rho_mean, min_distance),
    )
    return (
        minima[SECOND] + margin,
        minima[SECOND],
        min_distance,
        -minima[WEIGHT] * min_distance,
        bound,
        rho_mean,
        rules.state.current.slope,
        minima[SECOND],
        minima[SHIFTED_SECOND],
        minima[UNWEIGHTED_SECOND],
    )


@inline
def _compute_similarity(tree: KDTree, rows: RowState, g: int, j: int) -> Lanes:
    """Return S_ij = −w_i·distance for the rows i of group `g`."""
    distances = compute_point_distances(tree.points, g, j, tree.metric)
    return (0.0 - load(rows.weight, g)) * distances


@inline
def _compute_candidate_mask(tree: KDTree, rules: AlphaRules, g: int, candidates: Ints) -> Any:
    """Return a bitmask of the `candidates` that the bound cannot prune for group `g`."""
    if not rules.may_prune:
        return ~np.uint64(0) >> np.uint64(MASK_BITS - len(candidates))
    mask = np.uint64(0)
    for bit, j in enumerate(candidates):  # without branches or stores
        similarity = _compute_similarity(tree, rules.state.rows, g, j)
        mask |= np.uint64(may_enter_top_two(rules.state, g, j, similarity)) << np.uint64(bit)
    return mask


@inline
def _evaluate_candidates(tree: KDTree, rules: AlphaRules, q: int, candidate_count: int) -> None:
    """Test the bound for each row of `q` and each candidate, and evaluate those that pass."""
    state = rules.state
    for g in get_groups(tree, q):
        is_indexed = False
        for start in range(0, candidate_count, MASK_BITS):
            candidates = rules.candidates[start : min(start + MASK_BITS, candidate_count)]
            candidate_mask = _compute_candidate_mask(tree, rules, g, candidates)
            if candidate_mask and not is_indexed:
                index_tracked_columns(state, g)
                is_indexed = True
            while candidate_mask:
                j = candidates[count_trailing_zeros(candidate_mask)]
                candidate_mask &= candidate_mask - np.uint64(1)
                if not refresh_if_tracked(state, g, j):
                    similarity = _compute_similarity(tree, state.rows, g, j)
                    # Test again, because `second` may have increased.
                    if rules.may_prune and not may_enter_top_two(state, g, j, similarity):
                        continue
                    if resume_if_dormant(state, rules.dormant, g, j):
                        rules.result_counts[REPLAYED] += 1
                    else:
                        rules.result_counts[evaluate_candidate(state, g, j, similarity)] += 1


@inline
def run_base_case(
    tree: KDTree, rules: AlphaRules, q: int, reference_leaves: Ints
) -> BaseCaseCounts:
    """Test the bound for each column against the query leaf `q`, and evaluate the rest."""
    columns, leaf_count = rules.state.columns, len(reference_leaves)
    # Starting at q itself raises its `second` early, which tightens the bound for the other leaves.
    first_position = 0
    for leaf in reference_leaves:
        first_position += leaf < q
    candidate_count = computed_count = 0
    for offset in range(leaf_count):
        leaf = reference_leaves[first_position + offset - leaf_count]  # cyclic, by negative indices
        for h in get_groups(tree, leaf):
            bounds = load_lanes(columns.availability_bound, h * LANE_COUNT)
            rho_means = load_lanes(columns.rho_mean, h * LANE_COUNT)
            distances = compute_box_distances(tree.points, h, tree.boxes, q, tree.metric)
            margins = _compute_node_margin(rules, q, bounds, rho_means, distances)
            # Extrinsic, column against leaf. Without the rule, only padding is skipped.
            lane_mask = to_bitmask(margins > 0 if rules.may_prune else bounds > NO_LINK)
            store_lane_indices(rules.candidates, candidate_count, h * LANE_COUNT, lane_mask)
            candidate_count += count_set_bits(lane_mask)
        if candidate_count >= BATCH_SIZE or offset == leaf_count - 1:
            _evaluate_candidates(tree, rules, q, candidate_count)
            _update_row_minima(tree, q, rules.state.rows, rules.row_minima)
            candidate_count, computed_count = 0, computed_count + candidate_count
    return BaseCaseCounts(included=0, computed=computed_count)


@inline
def _evaluate_adjacent_columns(tree: KDTree, rules: AlphaRules, g: int) -> None:
    """Give group `g` an initial `second`, from its own columns and one of each adjacent group."""
    state, bounds = rules.state, rules.state.columns.availability_bound
    index_tracked_columns(state, g)
    for offset in range(LANE_COUNT + 2):
        j = g * LANE_COUNT + (offset if offset <= LANE_COUNT else -LANE_COUNT)
        if 0 <= j < len(bounds) and bounds[j] > NO_LINK and not refresh_if_tracked(state, g, j):
            similarity = _compute_similarity(tree, state.rows, g, j)
            rules.result_counts[evaluate_candidate(state, g, j, similarity)] += 1


_traverse_subtree = create_traversal(score_node_pair, run_base_case, describe_node_pair)


@kernel
def run_alpha_traversals(
    tree: KDTree, rules: AlphaRules, roots: Ints, traversal: TraversalState, resume_position: int
) -> int:
    """Run the α pass for the rows in the query subtrees `roots`, after `summarize_columns`.

    Return `len(roots)`, or the position in `roots` at which the pool of tracked pairs was full.
    In that case grow the pool, and call again with that `resume_position`, which is initially −1.
    """
    check_tracked_layout(rules.state.tracked)
    if resume_position < 0:
        decay_dormant_support(rules.state, rules.dormant)
    for position in range(max(resume_position, 0), len(roots)):
        root = roots[position]
        for g in get_groups(tree, root):
            initialize_top_two(rules.state, g)
            if rules.state.current.iteration == 1:
                _evaluate_adjacent_columns(tree, rules, g)
        _update_row_minima(tree, root, rules.state.rows, rules.row_minima)
        is_first_attempt = position != resume_position  # a repeated traversal is not logged again
        _traverse_subtree(tree, rules, root, traversal, traversal.is_logged and is_first_attempt)
        if rules.result_counts[POOL_FULL]:
            rules.result_counts[POOL_FULL] = 0
            return position
        for g in get_groups(tree, root):
            update_responsibilities(rules.state, g)
            update_dormant_pairs(rules.state, rules.dormant, g)
    return len(roots)
