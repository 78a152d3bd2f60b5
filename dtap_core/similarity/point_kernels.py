"""Kernels for S_ij = −distance(x_i, x_j).

They use differences, not dot products: exact for integers, and precise far from the origin.
"""

import numpy as np

from dtap_core._numba.jit import inline, kernel
from dtap_core._numba.simd import (
    LANE_COUNT,
    allocate_aligned,
    broadcast_scalar,
    load,
    load_lanes,
    maximum,
    minimum,
    reduce_max,
    reduce_sum,
    store,
    to_bitmask,
    where,
)
from dtap_core.arrays import Floats, Ints
from dtap_core.similarity.metrics import Metric, accumulate_axis, finish_distance

UNROLLED_ROW_COUNT = 4  # the rows that `compute_similarity_block` computes at once


def pack_groups(X: Floats) -> Floats:
    """Return the rows of `X` in SIMD layout, (groups, dimensions, lanes), padded with zeros."""
    full_count, remainder = divmod(len(X), LANE_COUNT)
    groups = allocate_aligned(full_count + (remainder > 0), X.shape[1], LANE_COUNT)
    by_point = groups.transpose(0, 2, 1)
    by_point[:full_count] = X[: full_count * LANE_COUNT].reshape(full_count, LANE_COUNT, X.shape[1])
    by_point[full_count:, :remainder] = X[full_count * LANE_COUNT :]
    return groups


@inline
def _fill_block(X: Floats, groups: Floats, metric: Metric, out: Floats) -> None:
    last = len(X) - 1
    for i0 in range(0, len(X), UNROLLED_ROW_COUNT):  # they share each load of a group
        i1, i2, i3 = min(i0 + 1, last), min(i0 + 2, last), min(i0 + 3, last)
        for g in range(len(groups)):
            total0 = total1 = total2 = total3 = broadcast_scalar(0.0)
            for axis in range(X.shape[1]):
                x = load(groups, (g, axis))
                total0 = accumulate_axis(metric, total0, x - load(X, (i0, axis)))
                total1 = accumulate_axis(metric, total1, x - load(X, (i1, axis)))
                total2 = accumulate_axis(metric, total2, x - load(X, (i2, axis)))
                total3 = accumulate_axis(metric, total3, x - load(X, (i3, axis)))
            store(out, (i0, g), 0.0 - finish_distance(metric, total0))
            store(out, (i1, g), 0.0 - finish_distance(metric, total1))
            store(out, (i2, g), 0.0 - finish_distance(metric, total2))
            store(out, (i3, g), 0.0 - finish_distance(metric, total3))


@kernel
def compute_similarity_block(X: Floats, groups: Floats, metric: Metric, out: Floats) -> None:
    """Write S between the rows of `X` and the points in `groups` to `out[row, group]`."""
    if metric == Metric.SQUARED_EUCLIDEAN:  # the compiler removes the tests of a constant metric
        _fill_block(X, groups, Metric.SQUARED_EUCLIDEAN, out)
    else:
        _fill_block(X, groups, metric, out)


@inline
def compute_pair_distance(X: Floats, i: int, j: int, metric: Metric) -> float:
    """Return the distance between rows `i` and `j` of `X`, with the axes in the lanes."""
    totals, remainder = broadcast_scalar(0.0), X.shape[1] % LANE_COUNT
    end = X.shape[1] - remainder
    for axis in range(0, end, LANE_COUNT):
        differences = load_lanes(X, (i, axis)) - load_lanes(X, (j, axis))
        totals = accumulate_axis(metric, totals, differences)
    total = reduce_max(totals) if metric == Metric.CHEBYSHEV else reduce_sum(totals)
    for axis in range(end, X.shape[1]):
        total = accumulate_axis(metric, total, load(X, (i, axis)) - load(X, (j, axis)))
    return float(finish_distance(metric, total))


@kernel
def compute_similarity_pairs(
    X: Floats, rows: Ints, columns: Ints, metric: Metric, out: Floats
) -> None:
    """Write S between `X[rows[k]]` and `X[columns[k]]` to `out[k]`."""
    for k in range(len(out)):
        out[k] = 0.0 - compute_pair_distance(X, rows[k], columns[k], metric)


@inline
def _gather_group(X: Floats, rows: Ints, group: Floats) -> None:
    """Write the coordinates of the first `rows`, and then their indices, to `group`'s lanes."""
    for lane in range(LANE_COUNT):
        row = rows[min(lane, len(rows) - 1)]
        for axis in range(X.shape[1]):
            group[axis, lane] = X[row, axis]
        group[X.shape[1], lane] = row


@inline
def _scan_columns(
    X: Floats,
    rows: Ints,
    column_points: Floats,
    columns: Ints,
    metric: Metric,
    group: Floats,
    out: Floats,
) -> None:
    for g in range(out.shape[1]):
        _gather_group(X, rows[g * LANE_COUNT :], group)
        best = runner_up = broadcast_scalar(-1.0)
        first = second = broadcast_scalar(-np.inf)
        for position, column in enumerate(columns):
            totals = broadcast_scalar(0.0)
            for axis in range(column_points.shape[1]):
                difference = load(group, axis) - load(column_points, (position, axis))
                totals = accumulate_axis(metric, totals, difference)
            value = 0.0 - finish_distance(metric, totals)
            if to_bitmask(value > second):
                value = where(load(group, X.shape[1]) == column, -np.inf, value)
                runner_up = where(value > first, best, where(value > second, column, runner_up))
                best = where(value > first, column, best)
                first, second = maximum(first, value), maximum(second, minimum(first, value))
        for field, result in enumerate((best, first, runner_up, second)):
            store(out, (field, g), result)


@kernel
def find_two_nearest(
    X: Floats,
    rows: Ints,
    column_points: Floats,
    columns: Ints,
    metric: Metric,
    group: Floats,
    out: Floats,
) -> None:
    """Write the four fields of `TopTwo` to `out`, for `rows`. `group` is scratch."""
    if metric == Metric.SQUARED_EUCLIDEAN:
        _scan_columns(X, rows, column_points, columns, Metric.SQUARED_EUCLIDEAN, group, out)
    else:
        _scan_columns(X, rows, column_points, columns, metric, group, out)
