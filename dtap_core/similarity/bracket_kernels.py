"""Kernels that separate the similarities inside a bracket from those that need only be counted.

Each writes the values strictly inside `bracket` and their weights to `out`, and returns their
count. The other values, which may be mostly ties with a bound, only add their weights to `totals`.
"""

from typing import NamedTuple

import numpy as np

from dtap_core._numba.jit import inline, kernel
from dtap_core._numba.simd import (
    LANE_COUNT,
    MASK_BITS,
    broadcast_scalar,
    count_trailing_zeros,
    load,
    load_lanes,
    load_masked,
    reduce_sum,
    to_bitmask,
    where,
)
from dtap_core.arrays import Floats
from dtap_core.similarity.metrics import Metric
from dtap_core.similarity.point_kernels import compute_similarity_block

FINITE, AT_LOW, AT_HIGH, ABOVE = range(4)  # the fields of `totals`


class BracketFilter(NamedTuple):
    """A bracket, and the arrays for the results."""

    bracket: tuple[float, float]
    totals: Floats
    out: Floats  # (2, capacity)


@inline
def _sum_weights_above(row: Floats, weights: Floats, threshold: float) -> float:
    sums = broadcast_scalar(0.0)
    for j in range(0, len(row), LANE_COUNT):
        values = load_masked(row, j, len(row) - j)
        sums += where(values > threshold, load_masked(weights, j, len(row) - j), 0.0)
    return float(reduce_sum(sums))


@inline
def _count_ties(
    row: Floats, row_weight: float, column_weights: Floats, value: float, totals: Floats
) -> None:
    """Add the weights of `row` to `totals`, for a bracket that contains only `value`."""
    above = equal = broadcast_scalar(0.0)
    for j in range(0, len(row), LANE_COUNT):
        values = load_masked(row, j, len(row) - j)
        weights = load_masked(column_weights, j, len(row) - j)
        above += where(values > value, weights, 0.0)
        equal += where(values == value, weights, 0.0)
    totals[ABOVE] += row_weight * reduce_sum(above)
    totals[AT_HIGH] += row_weight * reduce_sum(equal)


@inline
def _filter_row(
    row: Floats, row_weight: float, column_weights: Floats, result: BracketFilter, count: int
) -> int:
    """Filter one row, except for `totals[FINITE]`. `count` values are in `out` already."""
    (low, high), totals, out = result
    low = max(low, -1.7e308)
    if low == high:  # the bracket is one value, such as the 0 of sparse rows
        _count_ties(row, row_weight, column_weights, high, totals)
        return count
    above, at_low, at_high = broadcast_scalar(0.0), 0.0, 0.0
    # Few values are inside the bracket, so one mask covers several vectors.
    for start in range(0, len(row), MASK_BITS):
        inside_mask, length = np.uint64(0), len(row) - start
        for offset in range(0, MASK_BITS, LANE_COUNT):
            j = start + offset
            if length >= MASK_BITS:
                values, weights = load_lanes(row, j), load_lanes(column_weights, j)
            elif offset < length:
                values = load_masked(row, j, length - offset)
                weights = load_masked(column_weights, j, length - offset)
            else:
                break
            above += where(values > high, weights, 0.0)
            lane_mask = to_bitmask(where(values > high, -np.inf, values) >= low)
            inside_mask |= np.uint64(lane_mask) << np.uint64(offset)
        while inside_mask:
            j = start + count_trailing_zeros(np.int64(inside_mask))
            inside_mask &= inside_mask - np.uint64(1)
            if j >= len(row):
                break
            value, weight = load(row, j), load(column_weights, j)
            if value == high:
                at_high += weight
            elif value == low:
                at_low += weight
            else:
                out[0, np.uint64(count)], out[1, np.uint64(count)] = value, row_weight * weight
                count += 1
    totals[AT_LOW] += row_weight * at_low
    totals[AT_HIGH] += row_weight * at_high
    totals[ABOVE] += row_weight * reduce_sum(above)
    return count


@kernel
def filter_block(
    block: Floats, row_weights: Floats, column_weights: Floats, result: BracketFilter
) -> int:
    """Filter the entries of `block`."""
    count = 0
    for i in range(len(block)):
        count = _filter_row(block[i], row_weights[i], column_weights, result, count)
        finite_weight = _sum_weights_above(block[i], column_weights, -np.inf)
        result.totals[FINITE] += row_weights[i] * finite_weight
    return count


class WeightedPoints(NamedTuple):
    """Coordinates in both layouts, their metric and their weights."""

    X: Floats
    groups: Floats
    metric: Metric
    weights: Floats


@kernel
def filter_point_pairs(
    points: WeightedPoints,
    row_range: tuple[int, int],
    scratch: tuple[Floats, Floats],
    result: BracketFilter,
) -> tuple[int, int]:
    """Filter S_ij and S_ji for i in `row_range` and j ≥ i, except for `totals[FINITE]`.

    Also return the first row that was not filtered, because `out` might have overflowed.

    The rows are computed a few at a time into `scratch`, so that they stay in the CPU cache. It is
    two views of one buffer: (rows, groups, lanes) and (rows, columns).
    """
    X, groups, metric, weights = points
    (first_row, end_row), (grouped_block, block) = row_range, scratch
    count = 0
    for start in range(first_row, end_row, len(block)):
        if count + block.size > result.out.shape[1]:
            return count, start
        stop, first_group = min(start + len(block), end_row), start // LANE_COUNT
        compute_similarity_block(X[start:stop], groups[first_group:], metric, grouped_block)
        first_column = first_group * LANE_COUNT
        for i in range(start, stop):
            row = block[i - start][i - first_column : len(X) - first_column]
            count = _filter_row(row[:1], weights[i], weights[i:], result, count)
            count = _filter_row(row[1:], 2 * weights[i], weights[i + 1 :], result, count)
    return count, end_row
