"""The pairs (i, j) whose messages are stored explicitly, in one list per group of rows.

A column is tracked for either of two reasons. If it has been a row's best column, c_ij is nonzero
and A_ij cannot be replayed. If it is a candidate for the top two, updating A_ij in place is cheaper
than replaying it in every iteration. On the tree a list starts with its *dormant* entries, which
`dtap_core.messages.dormant` describes.
"""

from typing import NamedTuple

import numpy as np

from dtap_core._numba.addressing import prefetch
from dtap_core._numba.jit import inline, kernel
from dtap_core._numba.simd import LANE_COUNT, allocate_aligned, load, store
from dtap_core.arrays import Floats, Int32s, Ints

# Fields of `lists`: the entries are DORMANT_START:START if dormant and otherwise START:STOP, and
# STOP:CAPACITY_END is reserved for more.
LIST_FIELD_COUNT = 5
DORMANT_START, START, STOP, CAPACITY_END, LAST_UPDATED = range(LIST_FIELD_COUNT)
# Fields of `entry_metadata`. Each LAST_ field is an iteration number. A dormant entry's LAST_NEEDED
# is the iteration in which it was suspended.
COLUMN, LAST_BEST, LAST_NEEDED = range(3)
# Fields of `entry_values`: S_ij, A_ij and c_ij.
SIMILARITY, AVAILABILITY, CORRECTION = range(3)

SPARE_ENTRIES = 3  # the minimum free capacity of a list after it moves
MIN_COMPACTION_BYTES = 2**24


class TrackedPairs(NamedTuple):
    """The lists of one part's groups, in one pool. A full list moves to the end of the pool."""

    groups: Ints
    lists: Ints  # (all groups, 5), shared by the parts
    entry_metadata: Int32s  # (capacity, 3)
    entry_values: Floats  # (capacity, 3[, lanes])
    pool_end: Ints  # (1,): the first entry that no list has reserved

    @property
    def nbytes(self) -> int:
        """The size of the reserved entries. The rest of the pool is never written."""
        end = self.pool_end[0]
        return self.entry_metadata[:end].nbytes + self.entry_values[:end].nbytes


def create_tracked_pairs(parts: list[Ints], group_shape: tuple[int, ...]) -> list[TrackedPairs]:
    """Create one pool per part, with an empty list for each of its groups."""
    lists, lane_shape = np.zeros((group_shape[0], LIST_FIELD_COUNT), np.int64), group_shape[1:]
    list_capacity = 16 if lane_shape else 6  # for eight rows, or for one
    # Spare capacity saves small runs a repack. Large runs reserve less, because an address-space
    # limit counts unwritten pages too.
    pool_factor = 2 if group_shape[0] > 10_000 else 12 if lane_shape else 6
    pools = []
    for groups in parts:
        starts = list_capacity * np.arange(len(groups))
        lists[groups, DORMANT_START : STOP + 1] = starts[:, None]
        lists[groups, CAPACITY_END] = starts + list_capacity
        reserved_count = list_capacity * len(groups)
        pool = _allocate_pool(groups, lists, lane_shape, pool_factor * reserved_count)
        pool.pool_end[0] = reserved_count
        pools.append(pool)
    return pools


def compact_pool(tracked: TrackedPairs) -> TrackedPairs:
    """Return `tracked`, repacked if its pool is large and mostly unused."""
    if tracked.entry_values.nbytes <= MIN_COMPACTION_BYTES:
        return tracked
    max_reserved_count = 2.5 * _count_entries(tracked) + 2 * SPARE_ENTRIES * len(tracked.groups)
    return repack_pool(tracked) if tracked.pool_end[0] > max_reserved_count else tracked


def repack_pool(tracked: TrackedPairs) -> TrackedPairs:
    """Move the lists to a new pool, which has the capacity for each to move once more."""
    capacity = 4 * _count_entries(tracked) + 3 * SPARE_ENTRIES * len(tracked.groups)
    target = _allocate_pool(tracked.groups, tracked.lists, tracked.entry_values.shape[2:], capacity)
    _move_all_lists(tracked, target)
    return target


def _count_entries(tracked: TrackedPairs) -> int:
    lists = tracked.lists[tracked.groups]
    return int((lists[:, STOP] - lists[:, DORMANT_START]).sum())


def _allocate_pool(
    groups: Ints, lists: Ints, lane_shape: tuple[int, ...], capacity: int
) -> TrackedPairs:
    return TrackedPairs(
        groups=groups,
        lists=lists,
        entry_metadata=np.empty((capacity, 3), np.int32),
        entry_values=allocate_aligned(capacity, 3, *lane_shape, allocate=np.empty),
        pool_end=np.zeros(1, np.int64),
    )


@inline
def check_tracked_layout(tracked: TrackedPairs) -> None:
    """Assert the constant axis lengths, which the compiler then folds into every address."""
    assert tracked.lists.shape[1] == LIST_FIELD_COUNT
    assert tracked.entry_metadata.shape[1] == tracked.entry_values.shape[1] == 3


@inline
def prefetch_entry(tracked: TrackedPairs, entry: int) -> None:
    """Prefetch the metadata and the values of `entry`, which may be out of bounds."""
    values = tracked.entry_values
    prefetch(tracked.entry_metadata, 3 * entry)
    if values.ndim == 3:  # each field is a cache line
        for field in range(3):
            prefetch(values, (3 * entry + field) * LANE_COUNT)
    else:
        prefetch(values, 3 * entry)


@inline
def copy_entry(
    source: TrackedPairs, source_entry: int, target: TrackedPairs, target_entry: int
) -> None:
    """Copy the metadata and the values of one entry."""
    for field in range(3):
        target.entry_metadata[target_entry, field] = source.entry_metadata[source_entry, field]
        value = load(source.entry_values, (source_entry, field))
        store(target.entry_values, (target_entry, field), value)


@inline
def swap_entries(tracked: TrackedPairs, entry: int, other_entry: int) -> None:
    """Exchange the metadata and the values of two entries."""
    metadata, values = tracked.entry_metadata, tracked.entry_values
    left, right = np.uint64(entry), np.uint64(other_entry)
    for field in range(3):
        metadata[left, field], metadata[right, field] = (
            metadata[right, field],
            metadata[left, field],
        )
        value = load(values, (left, field))
        store(values, (left, field), load(values, (right, field)))
        store(values, (right, field), value)


@inline
def move_list(source: TrackedPairs, g: int, target: TrackedPairs) -> bool:
    """Move group `g`'s list to the end of `target`, with more capacity; return whether it fit."""
    old_start, new_start = source.lists[g, DORMANT_START], target.pool_end[0]
    length = source.lists[g, STOP] - old_start
    capacity_end = new_start + length + length // 2 + SPARE_ENTRIES
    if capacity_end > len(target.entry_metadata):
        return False
    for offset in range(length):
        copy_entry(source, old_start + offset, target, new_start + offset)
    for field in (DORMANT_START, START, STOP):
        target.lists[g, field] = source.lists[g, field] + new_start - old_start
    target.lists[g, CAPACITY_END] = target.pool_end[0] = capacity_end
    return True


@kernel
def _move_all_lists(source: TrackedPairs, target: TrackedPairs) -> None:
    for g in source.groups:
        move_list(source, g, target)
