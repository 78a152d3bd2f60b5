"""Slides: swaps that move an exemplar towards the centroid of its cluster.

Each slide shifts the cluster's boundary and so marks its neighbors as dirty, which in large
clusters continues for dozens of rounds. A round is cheap because a group considers only its
candidate clusters: those that its points ranked first or second at the start. This can only
underestimate the net similarity, so the total gain is never overestimated.

All distances are squared.
"""

from typing import NamedTuple

import numpy as np

from dtap_core._numba.jit import inline, kernel
from dtap_core._numba.simd import (
    LANE_COUNT,
    Lanes,
    broadcast_scalar,
    count_trailing_zeros,
    extract_lane,
    load,
    minimum,
    reduce_min,
    reduce_sum,
    store,
    to_bitmask,
    where,
)
from dtap_core.arrays import Bools, Floats, Int32s, Ints
from dtap_core.backends.kdtree.tree import compute_point_distances, split_slot
from dtap_core.similarity.metrics import Metric

ROUNDING_TOLERANCE = 1e-11


class CandidateClusters(NamedTuple):
    """The clusters that each group may join, as adjacency lists in both directions."""

    clusters: Ints  # group g's are clusters[cluster_starts[g] : cluster_starts[g + 1]]
    cluster_starts: Ints
    groups: Ints  # cluster c's are groups[group_starts[c] : group_starts[c + 1]]
    group_starts: Ints


class SlideState(NamedTuple):
    """The inputs, outputs and scratch buffers of `slide_dirty_clusters`."""

    points: Floats  # (groups, dimensions, lanes)
    weights: Floats  # (groups, lanes)
    preferences: Floats  # (groups, lanes)
    candidates: CandidateClusters
    exemplar_slots: Ints  # by cluster; updated in place
    dirty_mask: Bools  # by cluster; updated in place
    distances: Floats  # scratch, (groups, lanes): to the current cluster's exemplar
    alternative_distances: Floats  # scratch, (groups, lanes): to the nearest other exemplar
    centroid: Floats  # scratch, (dimensions, lanes)


def build_candidate_clusters(ranked_clusters: Int32s, cluster_count: int) -> CandidateClusters:
    """Build the adjacency lists between groups and clusters from `Ranking.clusters`."""
    group_count = -(-ranked_clusters.shape[1] // LANE_COUNT)
    capacity = 2 * ranked_clusters.shape[1]
    candidates = CandidateClusters(
        clusters=np.empty(capacity, np.int64),
        cluster_starts=np.zeros(group_count + 1, np.int64),
        groups=np.empty(capacity, np.int64),
        group_starts=np.zeros(cluster_count + 1, np.int64),
    )
    _fill_adjacency_lists(ranked_clusters, np.full(cluster_count, -1), candidates)
    return candidates


@kernel
def _fill_adjacency_lists(
    ranked_clusters: Int32s, last_groups: Ints, out: CandidateClusters
) -> None:
    count = 0
    for i in range(ranked_clusters.shape[1]):
        g = i // LANE_COUNT
        for rank in range(2):
            cluster = ranked_clusters[rank, i]
            if cluster >= 0 and last_groups[cluster] != g:
                last_groups[cluster], out.clusters[count] = g, cluster
                out.group_starts[cluster] += 1
                count += 1
        out.cluster_starts[g + 1] = count
    # Transpose by a counting sort.
    for k in range(1, len(out.group_starts)):
        out.group_starts[k] += out.group_starts[k - 1]
    for g in range(len(out.cluster_starts) - 2, -1, -1):
        for member_cluster in out.clusters[out.cluster_starts[g] : out.cluster_starts[g + 1]]:
            out.group_starts[member_cluster] -= 1
            out.groups[out.group_starts[member_cluster]] = g


@inline
def _compute_distances(state: SlideState, g: int, slot: int) -> Lanes:
    return compute_point_distances(state.points, g, slot, Metric.SQUARED_EUCLIDEAN)


@inline
def _update_centroid(state: SlideState, cluster: int, groups: Ints) -> float:
    """Compute `centroid` and the scratch values of `groups`; return the cost of the members."""
    clusters, cluster_starts = state.candidates.clusters, state.candidates.cluster_starts
    dimension_count = state.points.shape[1]
    total_weights = costs = broadcast_scalar(0.0)
    for k in range(dimension_count):
        store(state.centroid, k, 0.0)
    for g in groups:
        min_distances = broadcast_scalar(np.inf)
        for other in clusters[cluster_starts[g] : cluster_starts[g + 1]]:
            if other != cluster:
                distances = _compute_distances(state, g, state.exemplar_slots[other])
                min_distances = minimum(min_distances, distances)
        distances = _compute_distances(state, g, state.exemplar_slots[cluster])
        store(state.alternative_distances, g, min_distances)
        store(state.distances, g, distances)
        weights = where(min_distances > distances, load(state.weights, g), 0.0)
        total_weights, costs = total_weights + weights, costs + weights * distances
        for k in range(dimension_count):
            store(state.centroid, k, load(state.centroid, k) + weights * load(state.points, (g, k)))
    for k in range(dimension_count):
        store(state.centroid, k, reduce_sum(load(state.centroid, k)) / reduce_sum(total_weights))
    return reduce_sum(costs)


@inline
def _find_central_member(state: SlideState, groups: Ints) -> int:
    """Return the slot of the member that is nearest to the centroid, or −1 if there is none."""
    min_distances, nearest_groups = broadcast_scalar(np.inf), broadcast_scalar(-1.0)
    for g in groups:
        is_member = load(state.alternative_distances, g) > load(state.distances, g)
        distances = where(is_member, where(load(state.weights, g) > 0, 0.0, np.inf), np.inf)
        distances = where(load(state.preferences, g) > -np.inf, distances, np.inf)
        for k in range(state.points.shape[1]):
            difference = load(state.points, (g, k)) - load(state.centroid, k)
            distances += difference * difference
        nearest_groups = where(min_distances > distances, g, nearest_groups)
        min_distances = minimum(distances, min_distances)
    lane = count_trailing_zeros(to_bitmask(min_distances == reduce_min(min_distances)))
    return max(-1, int(extract_lane(nearest_groups, lane)) * LANE_COUNT + lane)


@inline
def _compute_gain(state: SlideState, groups: Ints, old_slot: int, slot: int) -> float:
    """Return the gain of moving the exemplar from `old_slot` to `slot`."""
    gains = broadcast_scalar(0.0)
    for g in groups:
        alternatives = load(state.alternative_distances, g)
        old_distances = minimum(load(state.distances, g), alternatives)
        new_distances = minimum(_compute_distances(state, g, slot), alternatives)
        gains += load(state.weights, g) * (old_distances - new_distances)
    preference = load(state.preferences, split_slot(slot))
    return preference - load(state.preferences, split_slot(old_slot)) + reduce_sum(gains)


@kernel
def slide_dirty_clusters(state: SlideState, tolerance: float) -> None:
    """Move each dirty cluster's exemplar to its central member, if that gains.

    Only a gain above `tolerance` times the cluster's cost marks clusters as dirty.
    """
    clusters, cluster_starts = state.candidates.clusters, state.candidates.cluster_starts
    group_starts = state.candidates.group_starts
    for cluster in range(len(state.exemplar_slots)):
        if not state.dirty_mask[cluster]:
            continue
        state.dirty_mask[cluster] = False
        groups = state.candidates.groups[group_starts[cluster] : group_starts[cluster + 1]]
        cost = _update_centroid(state, cluster, groups)
        old_slot, slot = state.exemplar_slots[cluster], _find_central_member(state, groups)
        if slot < 0 or slot == old_slot:
            continue
        gain = _compute_gain(state, groups, old_slot, slot)
        if gain > ROUNDING_TOLERANCE * cost:
            state.exemplar_slots[cluster] = slot
        if gain > tolerance * cost:
            for g in groups:
                for other in clusters[cluster_starts[g] : cluster_starts[g + 1]]:
                    state.dirty_mask[other] = True
