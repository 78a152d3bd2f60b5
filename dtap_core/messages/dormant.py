"""The tracked pairs that an iteration need not visit, on the tree.

A former best column stays tracked until c_ij has decayed, which takes hundreds of iterations, so
most tracked pairs are far from the top two. Such a pair is *dormant*:

- Its A_ij is not updated. The search treats it as untracked, and resumes it if the bound passes.
- Its c_ij only decays. So does its change to the support, min(c_ij, max(0, R_ij)), while that is
  either all of c_ij or zero. One sum per column therefore decays for all dormant pairs.

The second point holds while a_i/γ stays within a range. A group's dormant pairs are *synchronized*
with the sums when one of its rows leaves that range, or when its list changes.
"""

from typing import NamedTuple

import numpy as np

from dtap_core._numba.jit import inline
from dtap_core._numba.simd import (
    LANE_COUNT,
    Lanes,
    allocate_aligned,
    broadcast_scalar,
    load,
    maximum,
    minimum,
    store,
    to_bitmask,
    where,
)
from dtap_core.arrays import Floats
from dtap_core.messages.alpha import (
    AlphaState,
    compute_support_change,
    include_in_top_two,
    index_tracked_columns,
)
from dtap_core.messages.history import resume_availability
from dtap_core.messages.tracked import (
    AVAILABILITY,
    COLUMN,
    CORRECTION,
    DORMANT_START,
    LAST_BEST,
    LAST_NEEDED,
    SIMILARITY,
    START,
    STOP,
    copy_entry,
    swap_entries,
)

SUSPENSION_INTERVAL = 8  # iterations between checks for idle pairs, and their minimum idle time
MIN_SUSPENSION_DAMPING = 0.6  # below it, a pair expires too soon to repay its suspension
# Fields of `vectors`: a_i at the last synchronization, and the range of a_i/γ.
SYNCHRONIZED_A, MIN_RATIO, MAX_RATIO = range(3)
# Fields of `scalars`: γ and the oldest iteration at that time, and the product of λ since then.
SYNCHRONIZED_GAMMA, SYNCHRONIZED_OLDEST, DECAY = range(3)


class DormantPairs(NamedTuple):
    """What one part knows of its dormant pairs without visiting them."""

    vectors: Floats  # (all groups, 3, lanes), shared by the parts
    scalars: Floats  # (all groups, 3), shared by the parts
    support: Floats  # by column: the share of `AlphaState.support` that is due to dormant pairs


def create_dormant_pairs(part_count: int, group_shape: tuple[int, ...]) -> list[DormantPairs]:
    """Create the state of each part, or of none if a group is a single row."""
    if len(group_shape) == 1:
        return []
    group_count = group_shape[0]
    vectors, scalars = allocate_aligned(group_count, 3, LANE_COUNT), np.zeros((group_count, 3))
    supports = allocate_aligned(part_count, group_count * LANE_COUNT)
    return [DormantPairs(vectors, scalars, support) for support in supports]


def count_dormant_bytes(dormant_by_part: list[DormantPairs]) -> int:
    """Return the size of the arrays, counting those that the parts share once."""
    shared_bytes = sum(part.vectors.nbytes + part.scalars.nbytes for part in dormant_by_part[:1])
    return shared_bytes + sum(part.support.nbytes for part in dormant_by_part)


@inline
def decay_dormant_support(state: AlphaState, dormant: DormantPairs) -> None:
    """Start a part's α pass: decay the sums, and copy them to `state.support`, which is zero."""
    for j in range(np.uint64(len(dormant.support))):
        state.support[j] = dormant.support[j] = state.current.damping * dormant.support[j]


@inline
def _add_support(state: AlphaState, dormant: DormantPairs, j: int, change: float) -> None:
    store(dormant.support, j, load(dormant.support, j) + change)
    store(state.support, j, load(state.support, j) + change)


@inline
def _compute_synchronized_change(
    dormant: DormantPairs, g: int, similarity: Lanes, correction: Lanes
) -> float:
    """Return a dormant pair's change to the support at group `g`'s last synchronization."""
    gamma = load(dormant.scalars, (g, SYNCHRONIZED_GAMMA))
    a = load(dormant.vectors, (g, SYNCHRONIZED_A))
    return compute_support_change(gamma * similarity + a, correction)


@inline
def resume_if_dormant(state: AlphaState, dormant: DormantPairs, g: int, j: int) -> bool:
    """Return whether column `j` is dormant for group `g`; if so, merge it into the top two."""
    tracked, current = state.tracked, state.current
    metadata, values = tracked.entry_metadata, tracked.entry_values
    entry, last_entry = tracked.lists[g, DORMANT_START], tracked.lists[g, START] - 1
    while entry <= last_entry and metadata[np.uint64(entry), COLUMN] != j:
        entry += 1
    if entry > last_entry:
        return False

    similarity, correction = load(values, (entry, SIMILARITY)), load(values, (entry, CORRECTION))
    decay = load(dormant.scalars, (g, DECAY))
    change = _compute_synchronized_change(dormant, g, similarity, correction)
    _add_support(state, dormant, j, -current.damping * decay * change)
    missed_count = current.iteration - max(metadata[entry, LAST_NEEDED], current.oldest_iteration)
    messages = similarity, load(values, (entry, AVAILABILITY)), decay * correction
    availability = resume_availability(state.history, g, j, messages, missed_count)
    store(values, (entry, AVAILABILITY), availability)
    store(values, (entry, CORRECTION), decay * correction)
    metadata[entry, LAST_NEEDED] = current.iteration

    swap_entries(tracked, entry, last_entry)
    tracked.lists[g, START] = last_entry
    index_tracked_columns(state, g)
    include_in_top_two(state.rows, g, j, availability + similarity)
    return True


@inline
def _suspend_idle_entries(state: AlphaState, dormant: DormantPairs, g: int) -> None:
    """Make the idle entries of group `g` dormant. `state.support` already has their change."""
    tracked, current = state.tracked, state.current
    metadata, values = tracked.entry_metadata, tracked.entry_values
    for entry in range(tracked.lists[g, START], tracked.lists[g, STOP]):
        if metadata[np.uint64(entry), LAST_NEEDED] + SUSPENSION_INTERVAL < current.iteration:
            j = metadata[np.uint64(entry), COLUMN]
            uncorrected = current.gamma * load(values, (entry, SIMILARITY)) + load(state.rows.a, g)
            change = compute_support_change(uncorrected, load(values, (entry, CORRECTION)))
            store(dormant.support, j, load(dormant.support, j) + change)
            metadata[np.uint64(entry), LAST_NEEDED] = current.iteration
            swap_entries(tracked, entry, tracked.lists[g, START])
            tracked.lists[g, START] += 1


@inline
def _synchronize_entries(state: AlphaState, dormant: DormantPairs, g: int, stop: int) -> None:
    """Update c_ij and the sums for group `g`'s dormant entries before `stop`, or drop them."""
    tracked, current = state.tracked, state.current
    metadata, values = tracked.entry_metadata, tracked.entry_values
    a, decay = load(state.rows.a, g), load(dormant.scalars, (g, DECAY))
    for entry in range(tracked.lists[g, DORMANT_START], stop):
        j, similarity = metadata[np.uint64(entry), COLUMN], load(values, (entry, SIMILARITY))
        correction = load(values, (entry, CORRECTION))
        change = -decay * _compute_synchronized_change(dormant, g, similarity, correction)
        if metadata[np.uint64(entry), LAST_BEST] >= current.oldest_iteration:
            store(values, (entry, CORRECTION), decay * correction)
            change += compute_support_change(current.gamma * similarity + a, decay * correction)
        else:  # the entry is replayable: overwrite it with the first one
            copy_entry(tracked, tracked.lists[g, DORMANT_START], tracked, entry)
            tracked.lists[g, DORMANT_START] += 1
        _add_support(state, dormant, j, change)


@inline
def _record_synchronization(state: AlphaState, dormant: DormantPairs, g: int) -> None:
    """Store group `g`'s state, and the range of a_i/γ in which all its changes only decay."""
    tracked, gamma, a = state.tracked, state.current.gamma, load(state.rows.a, g)
    min_ratio, max_ratio = broadcast_scalar(-np.inf), broadcast_scalar(np.inf)
    for entry in range(tracked.lists[g, DORMANT_START], tracked.lists[g, START]):
        distance = 0.0 - load(tracked.entry_values, (entry, SIMILARITY))
        correction = load(tracked.entry_values, (entry, CORRECTION))
        # The change is c_ij while a_i/γ ≥ −S_ij, and zero while a_i/γ ≤ −S_ij − c_ij/γ.
        # In between it does not just decay, so the range is empty.
        is_whole, zero_ratio = a >= gamma * distance, distance - correction * (1.0 / gamma)
        lower = where(is_whole, distance, where(a > gamma * zero_ratio, np.inf, -np.inf))
        upper = where(is_whole, np.inf, zero_ratio)
        min_ratio = where(correction > 0, maximum(min_ratio, lower), min_ratio)
        max_ratio = where(correction > 0, minimum(max_ratio, upper), max_ratio)
    store(dormant.vectors, (g, SYNCHRONIZED_A), a)
    store(dormant.vectors, (g, MIN_RATIO), min_ratio)
    store(dormant.vectors, (g, MAX_RATIO), max_ratio)
    store(dormant.scalars, (g, SYNCHRONIZED_GAMMA), gamma)
    store(dormant.scalars, (g, SYNCHRONIZED_OLDEST), state.current.oldest_iteration)
    store(dormant.scalars, (g, DECAY), 1.0)


@inline
def update_dormant_pairs(state: AlphaState, dormant: DormantPairs, g: int) -> None:
    """Advance the dormant pairs of group `g` by an iteration, after `update_responsibilities`."""
    lists, current, a = state.tracked.lists, state.current, load(state.rows.a, g)
    previous_start = lists[g, START]
    if current.iteration % SUSPENSION_INTERVAL == 0 and current.damping >= MIN_SUSPENSION_DAMPING:
        _suspend_idle_entries(state, dormant, g)
    if lists[g, START] == lists[g, DORMANT_START]:
        return
    store(dormant.scalars, (g, DECAY), current.damping * load(dormant.scalars, (g, DECAY)))
    if (
        lists[g, START] > previous_start
        or to_bitmask(current.gamma * load(dormant.vectors, (g, MIN_RATIO)) > a)
        or to_bitmask(a > current.gamma * load(dormant.vectors, (g, MAX_RATIO)))
        or current.oldest_iteration > load(dormant.scalars, (g, SYNCHRONIZED_OLDEST))
    ):
        _synchronize_entries(state, dormant, g, previous_start)
        _record_synchronization(state, dormant, g)
