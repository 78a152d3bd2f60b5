"""The choice between passing messages among all points and among representatives."""

import math

from dtap_core.arrays import Floats
from dtap_core.problem import Problem
from dtap_core.similarity.points import PointSimilarity
from dtap_core.validation import is_auto

MIN_REPRESENTATIVES = 300
REPRESENTATIVES_PER_CLUSTER = 30
# The path has already placed a target count's exemplars, so the messages need less detail.
REPRESENTATIVES_PER_TARGET_CLUSTER = 10
MIN_REDUCTION_FACTOR = 2
MAX_UNREDUCED_POINTS = 2_000  # a run on this many is fast at any cluster size
# Up to this many points, a preference is slow only if it gives much larger clusters than the median
# does. Those have a few times √N points.
MAX_MODERATE_POINTS = 50_000
LARGE_CLUSTER_FACTOR = 8
# In many dimensions a pair costs more, and representatives lose less, so smaller clusters count.
MIN_WIDE_DIMENSIONS, MIN_WIDE_POINTS, WIDE_CLUSTER_FACTOR = 16, 5_000, 1.5


def reduce_problem(
    problem: Problem,
    n_representatives: int | str | None,
    preference: float | Floats,
    target_count: int | None,
) -> Problem:
    """Return the problem on which messages pass: `problem` itself, or its representatives.

    `preference` is by row, and `target_count` is the cluster count if it is known.
    """
    if n_representatives is None:
        return problem
    preferences = problem.compute_point_preferences(preference)[0]
    if is_auto(n_representatives):
        n_representatives = _choose_representative_count(problem, preferences, target_count)
    if int(n_representatives) >= problem.n_points:
        return problem
    return problem.select_representatives(int(n_representatives), preferences)


def _choose_representative_count(
    problem: Problem, preferences: Floats, target_count: int | None
) -> int:
    """Resolve "auto" from sizes alone. Return `problem.n_points` if all points are as fast."""
    n = problem.n_points
    is_sparse = problem.similarity.row_cost < n  # an iteration then costs only the stored links
    if n <= MAX_UNREDUCED_POINTS or is_sparse:
        return n
    if target_count is not None:
        count = REPRESENTATIVES_PER_TARGET_CLUSTER * target_count
    else:
        cluster_size = problem.estimate_cluster_size(preferences)
        if n <= MAX_MODERATE_POINTS and cluster_size < _compute_large_cluster_size(problem):
            return n
        count = REPRESENTATIVES_PER_CLUSTER * math.ceil(n / cluster_size)
    count = max(count, MIN_REPRESENTATIVES)
    return count if MIN_REDUCTION_FACTOR * count <= n else n


def _compute_large_cluster_size(problem: Problem) -> float:
    """Return the cluster size from which a problem of moderate size gains from representatives."""
    similarity = problem.similarity
    is_wide = (
        isinstance(similarity, PointSimilarity)
        and similarity.X.shape[1] >= MIN_WIDE_DIMENSIONS
        and problem.n_points > MIN_WIDE_POINTS
    )
    return (WIDE_CLUSTER_FACTOR if is_wide else LARGE_CLUSTER_FACTOR) * math.sqrt(problem.n_points)
