"""Other arrangements of a few clusters under squared distances, from Lloyd's k-means (1982).

Centroids move freely, so they leave a poor start in which exemplars would stay. The points nearest
to them are then likely exemplars.
"""

from typing import NamedTuple

import numpy as np

from dtap_core._numba.jit import inline, kernel
from dtap_core._numba.simd import (
    LANE_COUNT,
    allocate_aligned,
    broadcast_scalar,
    count_trailing_zeros,
    extract_lane,
    load,
    maximum,
    reduce_sum,
    store,
    to_bitmask,
    where,
)
from dtap_core.arrays import Floats, Ints
from dtap_core.refinement.sampling import sample_space
from dtap_core.refinement.solution import Solution, estimate_errors
from dtap_core.refinement.spaces.base import SearchSpace
from dtap_core.refinement.spaces.packing import pack_values
from dtap_core.similarity.metrics import Metric
from dtap_core.similarity.point_kernels import compute_similarity_block
from dtap_core.similarity.points import EuclideanSimilarity

SAMPLE_SIZE = 2_000
CENTRAL_POINT_COUNT = 20
TRIALS_PER_ARRANGEMENT = 6
MAX_SAMPLE_ITERATIONS = 30
MAX_FULL_ITERATIONS = 5
TOLERANCE = 1e-4  # of the cost: an iteration that gains less is the last
DISTINCT_COST_RATIO = 1.001  # arrangements with closer costs are taken to be the same
MAX_COST_RATIO = 1.05


class Lloyd(NamedTuple):
    """The input, the output and the scratch buffers of `_iterate_centroids`."""

    points: Floats  # (groups, dimensions, lanes)
    weights: Floats  # (groups, lanes)
    centroids: Floats  # (clusters, dimensions); updated in place
    similarities: Floats  # (clusters, groups, lanes): to the centroids before their last update
    sums: Floats  # (clusters, dimensions + 1, lanes): weighted coordinates, and then weights


def find_arrangements(
    space: SearchSpace, solution: Solution, max_count: int, rng: np.random.Generator
) -> list[Ints]:
    """Return the best distinct arrangements that k-means finds from variations of `solution`.

    Returns
    -------
    list of ndarray of shape (clusters, at most 20)
        For each of at most `max_count` arrangements, the points nearest to each centroid, in order.
    """
    sample, start = space, solution
    if space.n > 2 * SAMPLE_SIZE:
        sample, start, _ = sample_space(space, solution, SAMPLE_SIZE, rng)
    starts = _draw_starts(sample, start, TRIALS_PER_ARRANGEMENT * max_count, rng)
    costs = np.empty(len(starts))

    def run_trials(trials: Ints) -> None:
        lloyd = _create_lloyd(sample, len(start.exemplars))
        for trial in trials:
            state = lloyd._replace(centroids=starts[trial])
            costs[trial] = _iterate_centroids(state, MAX_SAMPLE_ITERATIONS)

    task_count = space.threads.count_tasks(max_count)
    space.threads.run_each(run_trials, np.array_split(np.arange(len(starts)), task_count))
    selected: list[int] = []
    for trial in np.argsort(costs, kind="stable").tolist():
        is_distinct = not selected or costs[trial] > DISTINCT_COST_RATIO * costs[selected[-1]]
        if is_distinct and costs[trial] <= MAX_COST_RATIO * costs.min():
            selected.append(trial)
    return [_find_central_points(space, starts[trial]) for trial in selected[:max_count]]


def _get_similarity(space: SearchSpace) -> EuclideanSimilarity:
    assert isinstance(space.points.similarity, EuclideanSimilarity)
    return space.points.similarity


def _draw_starts(
    space: SearchSpace, solution: Solution, count: int, rng: np.random.Generator
) -> Floats:
    """Return `count` sets of centroids, each with some exemplars replaced by distant points."""
    cluster_count, errors = len(solution.exemplars), estimate_errors(space, solution)
    cumulative_errors = np.cumsum(errors)
    shape = count, cluster_count
    distant_points = np.searchsorted(cumulative_errors, rng.random(shape) * cumulative_errors[-1])
    replaced_counts = 1 + np.arange(count) % cluster_count
    is_replaced = rng.random(shape).argsort(axis=1) < replaced_counts[:, None]
    return _get_similarity(space).X[np.where(is_replaced, distant_points, solution.exemplars)]


def _create_lloyd(space: SearchSpace, cluster_count: int) -> Lloyd:
    points = _get_similarity(space).groups
    group_count, dimension_count, _ = points.shape
    return Lloyd(
        points=points,
        weights=pack_values(space.points.weights, 0.0),
        centroids=np.empty((cluster_count, dimension_count)),
        similarities=allocate_aligned(cluster_count, group_count, LANE_COUNT, allocate=np.empty),
        sums=allocate_aligned(cluster_count, dimension_count + 1, LANE_COUNT),
    )


def _find_central_points(space: SearchSpace, centroids: Floats) -> Ints:
    """Adjust `centroids` to all points, and return the allowed points nearest to each."""
    lloyd = _create_lloyd(space, len(centroids))._replace(centroids=centroids)
    _iterate_centroids(lloyd, MAX_FULL_ITERATIONS)
    allowed = np.flatnonzero(space.points.preferences > -np.inf)
    distances = -lloyd.similarities.reshape(len(centroids), -1)[:, allowed]
    depth = min(CENTRAL_POINT_COUNT, len(allowed))
    limits = np.partition(distances, depth - 1)[:, depth - 1]
    nearest = []
    for row, limit in zip(distances, limits, strict=True):
        positions = np.flatnonzero(row <= limit)
        nearest.append(positions[np.argsort(row[positions], kind="stable")[:depth]])
    return allowed[np.array(nearest)]


@kernel
def _iterate_centroids(lloyd: Lloyd, max_iteration_count: int) -> float:
    """Move each centroid to the mean of its points, repeatedly; return the last cost."""
    cost, dimension_count = np.inf, lloyd.points.shape[1]
    for _ in range(max_iteration_count):
        previous_cost, cost = cost, _accumulate_clusters(lloyd)
        for cluster in range(len(lloyd.centroids)):
            weight = reduce_sum(load(lloyd.sums, (cluster, dimension_count)))
            for axis in range(dimension_count if weight > 0 else 0):
                total = reduce_sum(load(lloyd.sums, (cluster, axis)))
                lloyd.centroids[cluster, axis] = total / weight
        if previous_cost - cost <= TOLERANCE * cost:
            break
    return cost


@inline
def _accumulate_clusters(lloyd: Lloyd) -> float:
    """Assign the points to their nearest centroids, and fill `sums`; return the cost."""
    points, sums, dimension_count = lloyd.points, lloyd.sums, lloyd.points.shape[1]
    compute_similarity_block(lloyd.centroids, points, Metric.SQUARED_EUCLIDEAN, lloyd.similarities)
    for cluster in range(len(sums)):
        for field in range(dimension_count + 1):
            store(sums, (cluster, field), 0.0)
    costs = broadcast_scalar(0.0)
    for g in range(len(points)):
        best, nearest = load(lloyd.similarities, (0, g)), broadcast_scalar(0.0)
        for cluster in range(1, len(sums)):
            values = load(lloyd.similarities, (cluster, g))
            best, nearest = maximum(best, values), where(values > best, cluster, nearest)
        costs = costs - load(lloyd.weights, g) * best
        remaining_mask = 2**LANE_COUNT - 1
        while remaining_mask:
            cluster = int(extract_lane(nearest, count_trailing_zeros(remaining_mask)))
            remaining_mask &= ~to_bitmask(nearest == cluster)
            weights = where(nearest == cluster, load(lloyd.weights, g), 0.0)
            for axis in range(dimension_count):
                total = load(sums, (cluster, axis)) + weights * load(points, (g, axis))
                store(sums, (cluster, axis), total)
            total = load(sums, (cluster, dimension_count)) + weights
            store(sums, (cluster, dimension_count), total)
    return reduce_sum(costs)
