"""The dual-tree traversal. It is independent of the messages: each pass supplies its rules.

The query subtree is visited in preorder. Each query node has a *frontier*: the reference nodes that
no rule has pruned for it. A node refines its parent's frontier, and a leaf's frontier goes to the
base case. The frontiers of the current path are consecutive in one array:

    frontiers   | reference root | query root | its child | ... | q |
    level               0               1           2

The frontier of a level is `frontiers[frontier_starts[level] : frontier_starts[level + 1]]`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from dtap_core._numba.jit import inline
from dtap_core._numba.simd import allocate_aligned, load
from dtap_core.arrays import Ints
from dtap_core.backends.kdtree.decision_log import (
    BaseCaseCounts,
    DecisionLog,
    count_base_case,
    count_decision,
    create_decision_log,
    is_traced,
    trace_decision,
)
from dtap_core.backends.kdtree.specialization import specialize_by_tree
from dtap_core.backends.kdtree.tree import (
    DEPTH,
    KDTree,
    get_depth,
    get_left_child,
    get_right_child,
    get_subtree_end,
    is_leaf,
)
from dtap_core.backends.statistics import COMPUTED, SPLIT

MAX_QUERY_LEAVES = 16  # per traversal, so that the query subtree stays in the CPU cache


class TraversalState(NamedTuple):
    """The scratch buffers and the log of one part."""

    frontiers: Ints
    frontier_starts: Ints  # by level
    stack: Ints  # the reference nodes that are yet to be scored
    log: DecisionLog
    is_logged: bool


def create_traversal_state(tree: KDTree) -> TraversalState:
    """Allocate the buffers for traversals of `tree`."""
    leaf_count, depth_count = len(tree.nodes) // 2 + 1, int(tree.nodes[:, DEPTH].max()) + 1
    return TraversalState(
        frontiers=np.empty(MAX_QUERY_LEAVES * leaf_count + 1, np.int64),
        frontier_starts=allocate_aligned(MAX_QUERY_LEAVES + 2).view(np.int64),
        stack=allocate_aligned(depth_count + 1).view(np.int64),
        log=create_decision_log(tree),
        is_logged=True,
    )


def create_traversal(
    score_node_pair: Callable[..., int],
    run_base_case: Callable[..., BaseCaseCounts],
    describe_node_pair: Callable[..., tuple[float, ...]],
) -> Callable[..., None]:
    """Specialize the traversal for the rules of one pass.

    Parameters
    ----------
    score_node_pair : callable (tree, rules, q, t)
        Prunes the pair if it can. Returns the `PruneDecision` (`SPLIT` if no rule applies).
    run_base_case : callable (tree, rules, q, reference_leaves)
        Processes the query leaf `q` against all the reference leaves that were not pruned.
    describe_node_pair : callable (tree, rules, q, t, decision)
        Returns the two sides of the deciding inequality, then its terms, for a trace.

    Returns
    -------
    callable (tree, rules, root, state, is_logged)
        Traverses the query subtree `root` against the whole tree, from inside a kernel.
    """

    @inline
    def record_decision(
        tree: KDTree, rules: Any, q: int, t: int, decision: int, log: DecisionLog
    ) -> None:
        count_decision(log, tree, q, t, decision)
        if is_traced(log, tree, q):
            trace_decision(log, q, t, decision, describe_node_pair(tree, rules, q, t, decision))

    @inline
    def refine_frontier(
        tree: KDTree, rules: Any, q: int, level: int, state: TraversalState, is_logged: Any
    ) -> None:
        """Compute the frontier of query node `q`, at `level`, from that of its parent."""
        frontiers, starts, stack = state.frontiers, state.frontier_starts, state.stack
        is_query_leaf, end = is_leaf(tree, q), starts[level]
        for position in range(starts[level - 1], starts[level]):
            stack[0], stack_size = frontiers[position], 1
            while stack_size > 0:
                stack_size -= 1
                t = stack[stack_size]
                decision = score_node_pair(tree, rules, q, t)

                if decision != SPLIT:
                    # Case 1: a rule pruned the pair.
                    pass
                elif is_query_leaf and is_leaf(tree, t):
                    # Case 2: two leaves. Keep t for the base case.
                    frontiers[end], end = t, end + 1
                    decision = COMPUTED
                elif not is_query_leaf and (is_leaf(tree, t) or not _is_larger(tree, t, q)):
                    # Case 3: split the query node. Keep t for q's children.
                    frontiers[end], end = t, end + 1
                else:
                    # Case 4: split the reference node. Score its left child next.
                    stack[stack_size] = get_right_child(tree, t)
                    stack[stack_size + 1] = get_left_child(t)
                    stack_size += 2

                if is_logged:
                    record_decision(tree, rules, q, t, decision, state.log)
        starts[level + 1] = end

    @inline
    def traverse_subtree(
        tree: KDTree, rules: Any, root: int, state: TraversalState, is_logged: Any
    ) -> None:
        frontiers, starts = state.frontiers, state.frontier_starts
        frontiers[0], starts[1] = 0, 1
        for q in range(root, get_subtree_end(tree, root)):
            level = get_depth(tree, q) - get_depth(tree, root) + 1
            refine_frontier(tree, rules, q, level, state, is_logged)
            if is_leaf(tree, q):
                reference_leaves = frontiers[starts[level] : starts[level + 1]]
                counts = run_base_case(tree, rules, q, reference_leaves)
                if is_logged:
                    count_base_case(state.log, tree, q, reference_leaves, counts)

    return specialize_by_tree(traverse_subtree)


@inline
def _is_larger(tree: KDTree, node: int, other_node: int) -> bool:
    return load(tree.diameters, node) > load(tree.diameters, other_node)
