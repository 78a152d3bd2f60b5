"""Both passes on sorted lists. Each stops reading a row at the bound that prunes the tree.

`lists`, `rows` and `short_lists` are the arguments of a `ListScan`.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtap_core._numba.addressing import gather, prefetch
from dtap_core._numba.jit import inline, kernel
from dtap_core._numba.simd import (
    LANE_COUNT,
    count_trailing_zeros,
    load,
    load_lanes,
    store,
    to_bitmask,
)
from dtap_core.arrays import Floats, Int32s, Ints
from dtap_core.backends.neighbor_lists.lists import NeighborLists, ShortLists
from dtap_core.backends.statistics import StopReason
from dtap_core.messages.alpha import (
    POOL_FULL,
    AlphaState,
    compute_margin,
    evaluate_candidate,
    index_tracked_columns,
    initialize_top_two,
    may_enter_top_two,
    refresh_if_tracked,
    update_responsibilities,
)
from dtap_core.messages.state import NO_LINK
from dtap_core.messages.tracked import START, check_tracked_layout, prefetch_entry

PREFETCH_DISTANCE = 12  # rows, which take about as long as a read from main memory


class ScanLog(NamedTuple):
    """The work of one pass. The parts share the arrays that are indexed by row."""

    read_counts: Int32s  # by row
    stop_reasons: NDArray[np.int8]  # by row
    result_counts: Ints  # how often `evaluate_candidate` returned each result


class AlphaBounds(NamedTuple):
    """The maxima over all columns that end the α scan of a row."""

    max_availability_bound: float
    max_rho_mean: float
    may_prune: bool


class RhoTerms(NamedTuple):
    """The coefficients of the terms max(0, γ·w_i·value + a_i)."""

    weights: Floats
    a: Floats
    gamma: float


@inline
def _get_later_row(rows: Ints, position: int) -> int:
    """Return the row to prefetch for. Lists are not contiguous, so the processor cannot."""
    return int(rows[min(position + PREFETCH_DISTANCE, len(rows) - 1)])


@inline
def _prefetch_list(lists: NeighborLists, i: int) -> None:
    """Prefetch the first 16 entries of row `i`'s list."""
    start = lists.start[i]
    for offset in range(0, 24, LANE_COUNT):
        prefetch(lists.values, start + offset)
    prefetch(lists.columns, start)
    prefetch(lists.columns, start + 15)


@inline
def _prefetch_messages(state: AlphaState, i: int) -> None:
    """Prefetch the first tracked pairs of row `i`, and its position in the history."""
    history, start = state.history, state.tracked.lists[i, START]
    prefetch_entry(state.tracked, start)
    prefetch_entry(state.tracked, start + 3)
    prefetch(history.a, i * history.a.shape[1] + history.position)


@inline
def _require_floor(short_lists: ShortLists, i: int, floor: float) -> None:
    count = short_lists.row_count[0]
    short_lists.rows[count], short_lists.required_floors[count] = i, floor
    short_lists.row_count[0] = count + 1


@inline
def _log_scan(log: ScanLog, lists: NeighborLists, i: int, cursor: int, is_bounded: bool) -> None:
    """Record that row `i` was read up to `cursor`, and whether the pass's bound stopped it."""
    log.read_counts[i] = min(cursor, lists.stop[i]) - lists.start[i]
    if not lists.is_sorted:
        reason = StopReason.RECOMPUTED
    elif is_bounded:
        reason = StopReason.BOUND
    else:
        reason = StopReason.LIST_END if lists.floor[i] > -np.inf else StopReason.ROW_END
    log.stop_reasons[i] = reason.value


@kernel
def scan_alpha(
    lists: NeighborLists,
    rows: Ints,
    short_lists: ShortLists,
    state: AlphaState,
    column_bounds: AlphaBounds,
    log: ScanLog,
) -> int:
    """Run the α pass for `rows`.

    Return `len(rows)`, or the position in `rows` at which the pool of tracked pairs was full.
    """
    max_bound, max_rho_mean, may_prune = column_bounds
    slope = state.current.slope
    check_tracked_layout(state.tracked)
    for position, i in enumerate(rows):
        _prefetch_list(lists, _get_later_row(rows, position))
        _prefetch_messages(state, _get_later_row(rows, position))
        initialize_top_two(state, i)
        index_tracked_columns(state, i)
        weight, second, a_mean = state.rows.weight[i], state.rows.second[i], state.rows.a_mean[i]
        start, stop = lists.start[i], lists.stop[i]
        cursor = start
        while cursor < stop:
            # Extrinsic: even with the maximum bounds, no later column can enter the top two.
            shifted_second, similarity = second + a_mean, weight * load(lists.values, cursor)
            margin = compute_margin(
                max_bound, max_rho_mean, similarity, slope, second, shifted_second
            )
            if lists.is_sorted and margin <= 0:
                break
            # Test the next eight columns, each with its own bounds.
            similarities = weight * load_lanes(lists.values, cursor)
            bounds = gather(state.columns.availability_bound, lists.columns, cursor)
            rho_means = gather(state.columns.rho_mean, lists.columns, cursor)
            margins = compute_margin(bounds, rho_means, similarities, slope, second, shifted_second)
            candidate_mask = to_bitmask(margins > 0 if may_prune else similarities > -np.inf)
            while candidate_mask:
                entry = cursor + count_trailing_zeros(candidate_mask)
                candidate_mask &= candidate_mask - 1
                j: Any = np.int64(lists.columns[entry])
                similarity = weight * lists.values[entry]
                if (
                    entry < stop
                    and not refresh_if_tracked(state, i, j)
                    and (may_enter_top_two(state, i, j, similarity) or not may_prune)
                ):
                    result = evaluate_candidate(state, i, j, similarity)
                    if result == POOL_FULL:
                        return position
                    log.result_counts[result] += 1
                    second = state.rows.second[i]
            cursor += LANE_COUNT

        # If an omitted column could enter the top two, require the floor at which the margin is 0.
        max_omitted, shifted_second = weight * lists.floor[i], second + a_mean
        margin = compute_margin(max_bound, max_rho_mean, max_omitted, slope, second, shifted_second)
        if max_omitted > NO_LINK and margin > 0:
            floor = max(second - max_bound, (shifted_second - max_rho_mean) / max(slope, 1e-100))
            _require_floor(short_lists, i, floor / weight if second > NO_LINK else np.inf)
            continue
        _log_scan(log, lists, i, cursor, cursor < stop)
        update_responsibilities(state, i)
    return len(rows)


@kernel
def scan_rho(
    lists: NeighborLists,
    rows: Ints,
    short_lists: ShortLists,
    terms: RhoTerms,
    support: Floats,
    log: ScanLog,
) -> None:
    """Add max(0, γ·S_ij + a_i) to `support[j]`, for each i in `rows` and every j ≠ i."""
    for position, i in enumerate(rows):
        _prefetch_list(lists, _get_later_row(rows, position))
        scale, a = terms.gamma * terms.weights[i], terms.a[i]
        if scale * lists.floor[i] + a > 0:  # an omitted column could contribute
            _require_floor(short_lists, i, -a / scale)
            continue
        cursor, stop, is_bounded = lists.start[i], lists.stop[i], False
        while cursor < stop:
            j, term = lists.columns[np.uint64(cursor)], scale * load(lists.values, cursor) + a
            cursor += 1
            if term > 0:
                store(support, j, load(support, j) + term)
            elif lists.is_sorted:  # Exclusion: every later term is zero too.
                is_bounded = True
                break
        _log_scan(log, lists, i, cursor, is_bounded)
