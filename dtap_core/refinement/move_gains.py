"""The gain of each point's best move, from a scan of all pairs that stores nothing.

With a few large clusters nearly every pair is a link, and a graph of them all is slow to build. The
scan finds the few points that such a graph needs. With v_ij = w_i·S_ij and S_jj = 0,

    gain of adding j          = preference_j + Σ_e kept_ej
    gain of replacing e by j  = gain of adding j − kept_ej + dropped_ej

    kept_ej    = Σ max(0, v_ij − term_i)            over the members i of e, other than e
    dropped_ej = Σ max(v_ij, second_i) − term_i     over the members i of e, and e itself
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from dtap_core._numba.jit import CachedDispatcher, kernel
from dtap_core._numba.simd import (
    LANE_COUNT,
    allocate_aligned,
    broadcast_scalar,
    load,
    maximum,
    reduce_sum,
)
from dtap_core.arrays import Floats, Ints, concatenate_ranges
from dtap_core.refinement.solution import Solution, count_members
from dtap_core.refinement.spaces.base import SearchSpace
from dtap_core.similarity.metrics import Metric
from dtap_core.similarity.point_kernels import (
    UNROLLED_ROW_COUNT,
    compute_similarity_block,
    pack_groups,
)
from dtap_core.similarity.points import PointSimilarity

PAIRS_PER_LINK = 40  # a graph takes as long for one link as the scan for this many pairs
PAIRS_PER_TASK = 2**21
RELATIVE_MARGIN = 1e-9  # of the sum of all terms; far above the rounding error of a gain


class _Members(NamedTuple):
    """The points in order of cluster, with each cluster padded to whole groups by weight 0."""

    points: Floats  # (groups, dimensions, lanes)
    weights: Floats  # (groups, lanes), like the next two
    kept_terms: Floats  # term_i, or +∞ for an exemplar
    seconds: Floats
    first_groups: Ints  # by cluster, and then the number of groups
    term_totals: Floats  # by cluster


def is_scan_faster(space: SearchSpace, link_count: int) -> bool:
    """Return whether `find_improving_points` applies, and is faster than a graph of this size."""
    similarity = space.points.similarity
    if not isinstance(similarity, PointSimilarity):
        return False
    return PAIRS_PER_LINK * link_count > space.n**2 * (1 + similarity.X.shape[1] / LANE_COUNT)


def find_improving_points(space: SearchSpace, solution: Solution, points: Ints) -> Ints:
    """Return those of `points` that gain, or nearly gain, by an add or by a swap."""
    gains = compute_best_gains(space, solution, points)
    return points[gains > -RELATIVE_MARGIN * np.abs(solution.terms).sum()]


def compute_best_gains(space: SearchSpace, solution: Solution, points: Ints) -> Floats:
    """Return the gain of the best add or swap of each of `points`, which are not exemplars."""
    similarity, _, preferences = space.points
    assert isinstance(similarity, PointSimilarity)
    scan_chunk = partial(_scan_chunk, similarity, _group_members(space, solution, similarity.X))
    chunks = np.array_split(points, 1 + len(points) * space.n // PAIRS_PER_TASK)
    return preferences[points] + np.concatenate(space.threads.map_items(scan_chunk, chunks))


def _group_members(space: SearchSpace, solution: Solution, X: Floats) -> _Members:
    labels, sizes, weights = (
        solution.ranking.clusters[0],
        count_members(solution),
        space.points.weights,
    )
    first_groups = np.append(0, np.cumsum(-(-sizes // LANE_COUNT)))
    point_of_slot = np.full(first_groups[-1] * LANE_COUNT, -1)
    point_of_slot[concatenate_ranges(first_groups[:-1] * LANE_COUNT, sizes)] = np.argsort(labels)

    def to_groups(by_point: Floats) -> Floats:
        return np.append(by_point, 0.0)[point_of_slot].reshape(-1, LANE_COUNT)

    kept_terms = solution.terms.copy()
    kept_terms[solution.exemplars] = np.inf
    return _Members(
        points=pack_groups(X[point_of_slot]),
        weights=to_groups(weights),
        kept_terms=to_groups(kept_terms),
        seconds=to_groups(weights * solution.ranking.values[1]),
        first_groups=first_groups,
        term_totals=np.bincount(labels, solution.terms).astype(float),
    )


def _scan_chunk(similarity: PointSimilarity, members: _Members, points: Ints) -> Floats:
    scratch, gains = (
        allocate_aligned(UNROLLED_ROW_COUNT, *members.weights.shape),
        np.empty(len(points)),
    )
    _scan_members(similarity.X[points], similarity.metric, members, scratch, gains)
    return gains


@kernel
def scan_members(
    X: Floats, metric: Metric, members: _Members, scratch: Floats, out: Floats
) -> None:
    """Write the best gain of each row of `X`, without its preference, to `out`."""
    for j in range(len(X)):
        row = j % len(scratch)
        if row == 0:
            compute_similarity_block(X[j : j + len(scratch)], members.points, metric, scratch)
        add_gain = max_swap_change = 0.0
        for e in range(len(members.term_totals)):
            kept = dropped = broadcast_scalar(0.0)
            for g in range(members.first_groups[e], members.first_groups[e + 1]):
                value = load(members.weights, g) * load(scratch, (row, g))
                kept += maximum(value - load(members.kept_terms, g), 0.0)
                dropped += maximum(value, load(members.seconds, g))
            kept_total = reduce_sum(kept)
            add_gain += kept_total
            swap_change = reduce_sum(dropped) - members.term_totals[e] - kept_total
            max_swap_change = max(max_swap_change, swap_change)
        out[j] = add_gain + max_swap_change


_scan_members = CachedDispatcher(scan_members)
