"""Order statistics of values that each have a count, in linear time (Hoare's quickselect)."""

import numpy as np

from dtap_core._numba.jit import inline, kernel
from dtap_core._numba.simd import (
    LANE_COUNT,
    broadcast_scalar,
    load_masked,
    reduce_sum,
    where,
)
from dtap_core.arrays import Floats


@inline
def _sum_counts(values: Floats, counts: Floats, pivot: float) -> tuple[float, float, float]:
    """Return the total counts of the values below, at and above `pivot`."""
    below = equal = above = broadcast_scalar(0.0)
    for k in range(0, len(values), LANE_COUNT):
        lane_values = load_masked(values, k, len(values) - k)
        lane_counts = load_masked(counts, k, len(values) - k)
        below += where(pivot > lane_values, lane_counts, 0.0)
        equal += where(lane_values == pivot, lane_counts, 0.0)
        above += where(lane_values > pivot, lane_counts, 0.0)
    return reduce_sum(below), reduce_sum(equal), reduce_sum(above)


@inline
def _compact_partition(values: Floats, counts: Floats, pivot: float, sign: float) -> int:
    """Move the entries above `pivot` to the front, or those below for `sign` −1. Count them."""
    length = np.uint64(0)
    for k in range(len(values)):  # without a branch, which would be unpredictable
        value, count = values[k], counts[k]
        values[length], counts[length] = value, count
        length += np.uint64((sign * value > sign * pivot) & (count > 0))
    return int(np.int64(length))


@kernel
def select_ranks(entries: Floats, rank: float) -> tuple[float, float]:
    """Return the values of the ranks `rank` and `rank` + 1, from 0, or else the largest value.

    `entries` is overwritten. Its rows are the values and their counts, whose sum is positive.
    """
    length, successor, random_state = entries.shape[1], np.nan, 1
    while True:
        values, counts = entries[0][:length], entries[1][:length]
        random_state = random_state * 48271 % 2147483647
        pivot = values[random_state % length]
        below, equal, above = _sum_counts(values, counts, pivot)
        if below > 0 and (rank < below or equal + above == 0):
            # Before the values above the pivot are discarded, keep the smallest of them.
            successor = pivot if equal > 0 else _find_successor(values, counts, pivot, successor)
            length = _compact_partition(values, counts, pivot, -1.0)
        elif above > 0 and (rank >= below + equal or equal == 0):
            rank -= below + equal
            length = _compact_partition(values, counts, pivot, 1.0)
        elif rank + 1 < below + equal:
            return pivot, pivot
        else:
            successor = _find_successor(values, counts, pivot, successor)
            return pivot, pivot if np.isnan(successor) else successor


@inline
def _find_successor(values: Floats, counts: Floats, pivot: float, successor: float) -> float:
    """Return the smallest counted value above `pivot`, or `successor` if there is none."""
    for k in range(len(values)):
        if values[k] > pivot and counts[k] > 0 and not values[k] >= successor:
            successor = values[k]
    return successor
