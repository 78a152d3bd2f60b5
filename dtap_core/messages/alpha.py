"""The α pass for one group of rows: find the top two of A_ij + S_ij, then update R.

Every backend searches a group `g` with the same steps:

    initialize_top_two(state, g)
    index_tracked_columns(state, g)
    for each column j that the backend cannot prune:
        if may_enter_top_two(state, g, j, S) and not refresh_if_tracked(state, g, j):
            evaluate_candidate(state, g, j, S)
    update_responsibilities(state, g)

Indices are cast to `np.uint64` in inner loops so that numba emits no negative-index handling.
"""

from typing import NamedTuple

import numpy as np

from dtap_core._numba.jit import inline
from dtap_core._numba.simd import (
    Lanes,
    load,
    maximum,
    minimum,
    reduce_sum,
    store,
    to_bitmask,
    where,
)
from dtap_core.arrays import Floats, Int32s
from dtap_core.messages.history import HistoryView, compute_availability, replay_availability
from dtap_core.messages.state import NO_LINK, ColumnState, IterationState, RowState, damp
from dtap_core.messages.tracked import (
    AVAILABILITY,
    CAPACITY_END,
    COLUMN,
    CORRECTION,
    LAST_BEST,
    LAST_NEEDED,
    LAST_UPDATED,
    SIMILARITY,
    START,
    STOP,
    TrackedPairs,
    copy_entry,
    move_list,
    prefetch_entry,
)

EVICTION_LENGTH = 64  # a longer list evicts an entry, if it can, before it grows
REPLAYED, POOL_FULL = range(2)  # the results of `evaluate_candidate`


class AlphaState(NamedTuple):
    """Everything that the α pass reads and writes for one part."""

    rows: RowState
    columns: ColumnState
    history: HistoryView
    current: IterationState
    tracked: TrackedPairs
    support: Floats  # by column: this part's change to Σ_i max(0, R_ij) that is due to c
    entry_offsets: Int32s  # scratch, by column: its offset in the current group's tracked list


@inline
def compute_margin(
    availability_bound: Lanes,
    rho_mean: Lanes,
    similarity: Lanes,
    slope: float,
    second: Lanes,
    shifted_second: Lanes,
) -> Lanes:
    """Return an upper bound on A_ij + S_ij − second_i. `shifted_second` is second_i + ā_i.

    A_ij is a damped sum of terms min(0, ρ_j − max(0, R_ij)). Each is at most min(0, ρ_j), and also
    at most ρ_j − (γ·S_ij + a_i), so

        A_ij + S_ij ≤ min(u_j + S_ij, ρ̄_j + slope·S_ij − ā_i).

    Both bounds increase with S_ij, so they also apply to whole nodes.
    """
    return minimum(
        availability_bound + similarity - second, rho_mean + slope * similarity - shifted_second
    )


@inline
def may_enter_top_two(state: AlphaState, g: int, j: int, similarity: Lanes) -> bool:
    """Return whether column `j` has a positive margin for any row of group `g`."""
    second = load(state.rows.second, g)
    shifted_second = second + load(state.rows.a_mean, g)
    bound, rho_mean = load(state.columns.availability_bound, j), load(state.columns.rho_mean, j)
    slope = state.current.slope
    margin = compute_margin(bound, rho_mean, similarity, slope, second, shifted_second)
    return bool(to_bitmask(margin > 0))


@inline
def _merge_top_two(
    first: Lanes, second: Lanes, best: Lanes, value: Lanes, j: int
) -> tuple[Lanes, Lanes, Lanes]:
    """Return `first`, `second` and `best` after including `value` from column `j`."""
    new_second = maximum(second, minimum(first, value))
    return maximum(first, value), new_second, where(value > first, j, best)


@inline
def include_in_top_two(rows: RowState, g: int, j: int, value: Lanes) -> None:
    """Merge `value`, which is A_ij + S_ij, into the stored top two of group `g`."""
    first, second, best = _merge_top_two(
        load(rows.first, g), load(rows.second, g), load(rows.best, g), value, j
    )
    store(rows.first, g, first)
    store(rows.second, g, second)
    store(rows.best, g, best)


@inline
def initialize_top_two(state: AlphaState, g: int) -> None:
    """Update the tracked A_ij of group `g`, and take the top two of them and the diagonal."""
    rows, tracked, current = state.rows, state.tracked, state.current
    values = tracked.entry_values
    # A search restarts after POOL_FULL. Damping 1 then prevents a second update of A_ij.
    is_outdated = tracked.lists[g, LAST_UPDATED] < current.iteration
    damping = current.previous_damping if is_outdated else 1.0
    tracked.lists[g, LAST_UPDATED] = current.iteration

    a, best = load(rows.a, g), load(rows.slot, g)
    first = load(rows.self_availability, g) + load(rows.preference, g)
    second = where(best >= 0, NO_LINK, -NO_LINK)  # no column exceeds a padding lane's `second`
    # Lists are not contiguous, so the processor cannot predict the next group's.
    distance = tracked.lists[min(g + 1, len(tracked.lists) - 1), START] - tracked.lists[g, START]
    for entry in range(tracked.lists[g, START], tracked.lists[g, STOP]):
        prefetch_entry(tracked, entry + distance)
        j = tracked.entry_metadata[np.uint64(entry), COLUMN]
        similarity = load(values, (entry, SIMILARITY))
        # R_ij = γ·S_ij + a_i + c_ij
        responsibility = current.previous_gamma * similarity + a + load(values, (entry, CORRECTION))
        # A_ij ← damp(A_ij, min(0, ρ_j − max(0, R_ij)))
        undamped = compute_availability(load(state.columns.rho, j), responsibility)
        availability = damp(load(values, (entry, AVAILABILITY)), undamped, damping)
        store(values, (entry, AVAILABILITY), availability)
        first, second, best = _merge_top_two(first, second, best, availability + similarity, j)
    store(rows.first, g, first)
    store(rows.second, g, second)
    store(rows.best, g, best)


@inline
def index_tracked_columns(state: AlphaState, g: int) -> None:
    """Fill `entry_offsets` for group `g`, so that `refresh_if_tracked` takes constant time."""
    lists = state.tracked.lists
    for offset in range(lists[g, STOP] - lists[g, START]):
        j = state.tracked.entry_metadata[np.uint64(lists[g, START] + offset), COLUMN]
        state.entry_offsets[np.uint64(j)] = offset


@inline
def refresh_if_tracked(state: AlphaState, g: int, j: int) -> bool:
    """Return whether column `j` is tracked for group `g`; if so, update its `LAST_NEEDED`."""
    lists, metadata = state.tracked.lists, state.tracked.entry_metadata
    entry = lists[g, START] + state.entry_offsets[np.uint64(j)]  # stale if j is not tracked
    if entry < lists[g, STOP] and metadata[np.uint64(entry), COLUMN] == j:
        metadata[np.uint64(entry), LAST_NEEDED] = state.current.iteration
        return True
    return False


@inline
def _allocate_entry(state: AlphaState, g: int) -> int:
    """Return an entry of group `g`'s list for a new column, or −1 if the pool is full."""
    tracked, current = state.tracked, state.current
    lists, values = tracked.lists, tracked.entry_values
    if lists[g, STOP] == lists[g, CAPACITY_END]:
        # If replays are cheap or the list is long, evict an entry outside every row's top two.
        if current.max_idle_iterations == 0 or lists[g, STOP] - lists[g, START] > EVICTION_LENGTH:
            for entry in range(lists[g, STOP] - 1, lists[g, START] - 1, -1):
                value = load(values, (entry, AVAILABILITY)) + load(values, (entry, SIMILARITY))
                is_replayable = tracked.entry_metadata[entry, LAST_BEST] < current.oldest_iteration
                if is_replayable and not to_bitmask(value >= load(state.rows.second, g)):
                    return entry
        if not move_list(tracked, g, tracked):
            return -1
    lists[g, STOP] += 1
    return int(lists[g, STOP] - 1)


@inline
def evaluate_candidate(state: AlphaState, g: int, j: int, similarity: Lanes) -> int:
    """Replay A_ij for the untracked column `j`, track it, and merge it into group `g`'s top two."""
    rows, tracked = state.rows, state.tracked
    entry = _allocate_entry(state, g)
    if entry < 0:
        return POOL_FULL

    # Mask the diagonal, whose messages are stored separately, and the padding lanes.
    slot = load(rows.slot, g)
    similarity = where(slot == j, -np.inf, where(slot >= 0, similarity, -np.inf))
    availability = replay_availability(state.history, state.history.a, g, j, similarity)
    tracked.entry_metadata[entry, COLUMN] = j
    tracked.entry_metadata[entry, LAST_BEST] = 0
    tracked.entry_metadata[entry, LAST_NEEDED] = state.current.iteration
    store(tracked.entry_values, (entry, SIMILARITY), similarity)
    store(tracked.entry_values, (entry, AVAILABILITY), availability)
    store(tracked.entry_values, (entry, CORRECTION), 0.0)
    include_in_top_two(rows, g, j, availability + similarity)
    return REPLAYED


@inline
def compute_support_change(uncorrected: Lanes, correction: Lanes) -> float:
    """Return how much c_ij adds to Σ_i max(0, R_ij), given `uncorrected` = γ·S_ij + a_i.

    The ρ pass sums max(0, R_ij − c_ij), which is min(c_ij, max(0, R_ij)) too little.
    """
    return float(reduce_sum(minimum(correction, maximum(uncorrected + correction, 0.0))))


@inline
def update_responsibilities(state: AlphaState, g: int) -> None:
    """Apply R_ij ← damp(R_ij, S_ij − first_i), with second_i for first_i in the best column."""
    rows, tracked, current = state.rows, state.tracked, state.current
    first, second, best = load(rows.first, g), load(rows.second, g), load(rows.best, g)
    damping = current.damping

    # a_i ← damp(a_i, −first_i)
    a = damp(load(rows.a, g), 0.0 - first, damping)
    store(rows.a, g, a)
    store(state.history.a, (g, state.history.position), a)
    store(rows.a_mean, g, damp(load(rows.a_mean, g), a, damping))
    # R_ii ← damp(R_ii, S_ii − max_{k≠i} (A_ik + S_ik))
    undamped = load(rows.preference, g) - where(best == load(rows.slot, g), second, first)
    store(rows.self_responsibility, g, damp(load(rows.self_responsibility, g), undamped, damping))

    metadata, values, stop = tracked.entry_metadata, tracked.entry_values, tracked.lists[g, STOP]
    for signed_entry in range(stop - 1, tracked.lists[g, START] - 1, -1):
        entry = np.uint64(signed_entry)
        j, similarity = metadata[entry, COLUMN], load(values, (entry, SIMILARITY))
        if to_bitmask(load(values, (entry, AVAILABILITY)) + similarity >= second):
            metadata[entry, LAST_NEEDED] = current.iteration
            if to_bitmask(best == j):
                metadata[entry, LAST_BEST] = current.iteration

        if metadata[entry, LAST_BEST] >= current.oldest_iteration:
            # c_ij ← damp(c_ij, [j = best_i]·(first_i − second_i))
            gap = where(best == j, first - second, 0.0)
            correction = damp(load(values, (entry, CORRECTION)), gap, damping)
            store(values, (entry, CORRECTION), correction)
            change = compute_support_change(current.gamma * similarity + a, correction)
            store(state.support, j, load(state.support, j) + change)
        elif metadata[entry, LAST_NEEDED] + current.max_idle_iterations < current.iteration:
            # The entry is replayable and idle: overwrite it with the last one.
            stop -= 1
            copy_entry(tracked, stop, tracked, signed_entry)
        else:
            store(values, (entry, CORRECTION), 0.0)
    tracked.lists[g, STOP] = stop
