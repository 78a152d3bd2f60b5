"""Building the columns of a set of candidates: by a tree search, or from dense blocks."""

import numpy as np

from dtap_core._numba.simd import LANE_COUNT, allocate_aligned
from dtap_core.arrays import Ints, invert_permutation
from dtap_core.refinement.annealing.tiles import Columns, scan_tiles, search_tiles
from dtap_core.refinement.solution import Solution
from dtap_core.refinement.spaces.base import SearchSpace
from dtap_core.refinement.spaces.link_kernels import sort_by_cluster
from dtap_core.refinement.spaces.packing import pack_values
from dtap_core.refinement.spaces.tree import TreeSpace
from dtap_core.similarity.point_kernels import pack_groups
from dtap_core.similarity.points import PointSimilarity

MAX_DENSE_PAIRS = 50_000_000  # of a candidate and a row
MAX_DENSE_COORDINATES = 64 * MAX_DENSE_PAIRS
CANDIDATES_PER_BLOCK = 4
MIN_COLUMN_TILES = 4  # a column of the tree has about this many, plus the mean cluster size
MAX_TILE_COUNT = 2**24  # at 36 bytes each


def count_dense_candidates(space: SearchSpace) -> int:
    """Return the number of whole columns that a search can afford; 0 without coordinates."""
    similarity = space.points.similarity
    if not isinstance(similarity, PointSimilarity):
        return 0
    return min(MAX_DENSE_PAIRS // space.n, MAX_DENSE_COORDINATES // similarity.X.size)


def build_columns(space: SearchSpace, solution: Solution, points: Ints) -> Columns | None:
    """Return the tiles of `points` down to each row's fourth exemplar, or None if too costly."""
    is_affordable = len(points) <= count_dense_candidates(space)
    if isinstance(space, TreeSpace) and (space.has_compact_groups or not is_affordable):
        return _search_columns(space, solution, points)
    return _scan_columns(space, solution, points) if is_affordable else None


def _search_columns(space: TreeSpace, solution: Solution, points: Ints) -> Columns | None:
    order, spare_count = np.arange(space.n), len(space.tree.points)
    tile_count = len(points) * (MIN_COLUMN_TILES + space.n / len(solution.exemplars))
    while True:
        capacity = min(int(tile_count), MAX_TILE_COUNT) + spare_count
        columns = _allocate_columns(space, solution, points, order, capacity)
        done_count = search_tiles(space.tree, space.compute_node_maxima(columns.radii), columns)
        if done_count == len(points):
            return columns
        tile_count = 1.25 * capacity * len(points) / done_count
        if capacity >= MAX_TILE_COUNT:
            return None


def _scan_columns(space: SearchSpace, solution: Solution, points: Ints) -> Columns:
    similarity = space.points.similarity
    assert isinstance(similarity, PointSimilarity)
    order = sort_by_cluster(solution.ranking)
    groups = pack_groups(similarity.X[order])
    columns = _allocate_columns(space, solution, points, order, len(points) * len(groups))

    def fill_columns(candidates: Ints) -> None:
        block = allocate_aligned(CANDIDATES_PER_BLOCK, len(groups), LANE_COUNT)
        X = similarity.X[points[candidates]]
        scan_tiles(groups, X, candidates, similarity.metric, block, columns)

    task_count = space.threads.count_tasks(len(points))
    space.threads.run_each(fill_columns, np.array_split(np.arange(len(points)), task_count))
    return columns


def _allocate_columns(
    space: SearchSpace, solution: Solution, points: Ints, order: Ints, capacity: int
) -> Columns:
    """Return columns without tiles, for the rows in `order`. Unused capacity commits no memory."""
    _, weights, preferences = space.points
    costs = -weights * np.minimum(solution.ranking.values[0], 0.0)
    unit = costs.sum() / len(solution.exemplars) or 1.0
    slots = invert_permutation(order)
    return Columns(
        slots=slots[points],
        prices=(preferences[points].max() - preferences[points]) / unit,
        starts=np.empty(len(points), np.int64),
        stops=np.empty(len(points), np.int64),
        groups=np.empty(capacity, np.int32),
        costs=np.empty((capacity, LANE_COUNT), np.float32),
        weights=pack_values(weights[order] / unit, 0.0),
        radii=pack_values(-solution.ranking.values[-1][order], -1.0),
    )
