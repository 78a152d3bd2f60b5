"""A batch of consecutive iterations in one kernel call.

Up to some thousands of points, returning to Python and waking a thread for each pass would take as
long as the pass. Here the threads stay in the kernel, and each iteration is two phases:

    phase   each part, for its subtrees                 then one thread, for the nodes above them
    α       α traversals, summaries of the rows         summaries
    ρ       ρ traversals, the columns, their maxima     maxima, and the history's coefficients

The messages are exactly those of the separate passes.
"""

from typing import NamedTuple

from dtap_core._numba.addressing import replace_field
from dtap_core._numba.jit import inline, kernel
from dtap_core._numba.linking import call_kernel, get_kernel_address
from dtap_core._numba.phases import (
    END_PHASE,
    claim_task,
    complete_task,
    start_phase,
    wait_for_phase,
)
from dtap_core._numba.simd import LANE_COUNT
from dtap_core.arrays import Bools, Ints
from dtap_core.backends.kdtree.alpha_rules import (
    AlphaRules,
    run_alpha_traversals,
    summarize_columns,
)
from dtap_core.backends.kdtree.rho_rules import RhoRules, run_rho_traversals, summarize_rows
from dtap_core.backends.kdtree.traversal import TraversalState
from dtap_core.backends.kdtree.tree import KDTree, get_groups
from dtap_core.messages.history import record_iteration
from dtap_core.messages.rho import ColumnUpdate, count_stable_iterations, update_columns
from dtap_core.messages.state import advance_state

MAX_PART_COUNT = 2
# An idle thread polls for about two iterations. Its partner has then probably lost its CPU.
POLLS_PER_GROUP = 8_000


class BatchPart(NamedTuple):
    """The arguments of one part's tasks."""

    alpha: AlphaRules
    rho: RhoRules
    roots: Ints
    nodes: Ints  # those in the subtrees of `roots`, descending
    traversal: TraversalState


class PassAddresses(NamedTuple):
    """Where the machine code of each pass is."""

    alpha: int
    rho: int


def get_pass_addresses(tree: KDTree, part: BatchPart) -> PassAddresses:
    """Compile or load both passes, and return their addresses."""
    roots, traversal = part.roots, part.traversal
    return PassAddresses(
        alpha=get_kernel_address(run_alpha_traversals, tree, part.alpha, roots, traversal, -1),
        rho=get_kernel_address(run_rho_traversals, tree, part.rho, roots, traversal),
    )


class Batch(NamedTuple):
    """The arguments that the parts share."""

    addresses: PassAddresses
    tree: KDTree
    part_count: int
    upper_nodes: Ints  # those above the parts' subtrees, descending
    column_update: ColumnUpdate
    progress: Ints  # see `dtap_core._numba.phases`
    resume_positions: Ints  # by part: the argument and the result of `run_alpha_traversals`
    is_pool_full: Bools  # by part
    counts: Ints  # (iterations, parts, 2): the results of `update_columns`
    completed_count: Ints  # (1,): the number of iterations that have ended
    stable_count: Ints  # (1,): see `BatchLimits`
    max_stable_count: int


@inline
def _advance_part(part: BatchPart, iteration_count: int) -> BatchPart:
    """Return `part` with the scalars of `iteration_count` iterations later."""
    state = part.alpha.state
    current, position = state.current, state.history.position + iteration_count
    current = advance_state(current, current.damping, current.oldest_iteration, iteration_count)
    state = replace_field(state, "history", replace_field(state.history, "position", position))
    alpha = replace_field(part.alpha, "state", replace_field(state, "current", current))
    rho = replace_field(part.rho, "gamma", current.gamma)
    return BatchPart(alpha, rho, part.roots, part.nodes, part.traversal)


@inline
def _run_alpha_task(batch: Batch, part: BatchPart, part_index: int) -> None:
    tree, positions = batch.tree, batch.resume_positions
    arguments = tree, part.alpha, part.roots, part.traversal, positions[part_index]
    positions[part_index] = call_kernel(run_alpha_traversals, batch.addresses.alpha, arguments)
    batch.is_pool_full[part_index] = positions[part_index] < len(part.roots)
    summarize_rows(tree, part.rho, part.alpha.state.rows.a, part.nodes)


@inline
def _finish_alpha_phase(batch: Batch, part: BatchPart) -> bool:
    """Return whether the batch continues, which it cannot if a pool of tracked pairs is full."""
    for part_index in range(batch.part_count):
        if batch.is_pool_full[part_index]:
            return False
    for part_index in range(batch.part_count):
        batch.resume_positions[part_index] = -1
    summarize_rows(batch.tree, part.rho, part.alpha.state.rows.a, batch.upper_nodes)
    return True


@inline
def _run_rho_task(batch: Batch, part: BatchPart, counts: Ints) -> None:
    tree, state = batch.tree, part.alpha.state
    arguments = tree, part.rho, part.roots, part.traversal
    call_kernel(run_rho_traversals, batch.addresses.rho, arguments)
    for root in part.roots:
        groups = get_groups(tree, root)
        slots = groups.start * LANE_COUNT, groups.stop * LANE_COUNT
        exemplar_count, change_count = update_columns(
            batch.column_update, state.current.iteration, state.history.position, slots
        )
        counts[0] += exemplar_count
        counts[1] += change_count
    summarize_columns(tree, part.alpha, part.nodes)


@inline
def _finish_rho_phase(batch: Batch, part: BatchPart) -> bool:
    """Return whether the batch continues."""
    history, current = part.alpha.state.history, part.alpha.state.current
    summarize_columns(batch.tree, part.alpha, batch.upper_nodes)
    record_iteration(
        history.coefficients, history.gamma, history.damping, history.position, current
    )
    change_count = 0
    for part_index in range(batch.part_count):
        change_count += batch.counts[batch.completed_count[0], part_index, 1]
    stable_count = count_stable_iterations(batch.stable_count[0], change_count)
    batch.stable_count[0] = stable_count
    batch.completed_count[0] += 1
    return batch.completed_count[0] < len(batch.counts) and stable_count < batch.max_stable_count


@kernel
def run_batch(batch: Batch, parts: tuple[BatchPart, BatchPart], thread_index: int) -> None:
    """Take part in `batch`. Any number of threads may call this, and one is enough.

    `parts` has a fixed length, so that this is compiled once; only `batch.part_count` are used.
    If a pool is full, all calls return early. Grow it, and call again with a new `progress`.
    """
    max_poll_count = POLLS_PER_GROUP * len(batch.tree.points)
    phase = wait_for_phase(batch.progress, 0, max_poll_count)
    while phase != END_PHASE:
        is_alpha_phase = phase % 2 == 1
        for offset in range(batch.part_count):
            # A part stays with one thread if it can, and so in the cache of one CPU.
            part_index = (thread_index + offset) % batch.part_count
            if not claim_task(batch.progress, phase, part_index):
                continue
            iteration_index = batch.completed_count[0]
            part = _advance_part(parts[part_index], iteration_index)
            if is_alpha_phase:
                _run_alpha_task(batch, part, part_index)
            else:
                _run_rho_task(batch, part, batch.counts[iteration_index, part_index])

            if complete_task(batch.progress, phase, batch.part_count):
                if is_alpha_phase:
                    is_continuing = _finish_alpha_phase(batch, part)
                else:
                    is_continuing = _finish_rho_phase(batch, part)
                start_phase(batch.progress, phase + 1 if is_continuing else END_PHASE)
        phase = wait_for_phase(batch.progress, phase, max_poll_count)
