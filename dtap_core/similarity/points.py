"""Similarities that are minus a distance between coordinates, which the kd-tree can search."""

from functools import cached_property
from typing import Self, override

import numpy as np

from dtap_core._numba.enums import cache_enum_type
from dtap_core._numba.simd import LANE_COUNT, allocate_aligned
from dtap_core.arrays import Floats, Ints
from dtap_core.limits import MAX_ABS_VALUE
from dtap_core.similarity.base import Similarity, TopTwo, find_first_equal_rows
from dtap_core.similarity.metrics import EARTH_RADIUS_KM, Metric
from dtap_core.similarity.point_kernels import (
    compute_similarity_block,
    compute_similarity_pairs,
    find_two_nearest,
    pack_groups,
)
from dtap_core.similarity.ranking import (
    RankedEntries,
)
from dtap_core.similarity.screening import DistanceScreen, create_distance_screen

MIN_SCREENED_COLUMNS = 64  # `find_top_two` computes most of fewer columns exactly anyway
# The Minkowski norm that orders neighbors as each metric does, where it is not 2.
_NORM_ORDERS = {Metric.MANHATTAN: 1.0, Metric.CHEBYSHEV: np.inf}

cache_enum_type(Metric)


class PointSimilarity(Similarity):
    """S_ij = −distance(x_i, x_j).

    Parameters
    ----------
    X : ndarray of shape (n, dimensions)
        The coordinates.
    metric : Metric
        The distance. Use `EuclideanSimilarity` for the squared Euclidean distance.
    """

    is_symmetric = True
    list_budget = 3 * 2**28

    def __init__(self, X: Floats, metric: Metric) -> None:
        self.X, self.n, self.metric = np.ascontiguousarray(X), len(X), metric

    def _replace_points(self, X: Floats) -> Self:
        """Return the same kind of similarity among the points `X`."""
        return type(self)(X, self.metric)

    @cached_property
    def groups(self) -> Floats:
        """`X` in SIMD layout."""
        return pack_groups(self.X)

    @override
    def compute_block(self, rows: Ints, columns: Ints | slice = slice(None)) -> Floats:
        if isinstance(columns, slice):
            start = columns.start or 0
            groups = self.groups[start // LANE_COUNT :]
            first_lane, column_count = start % LANE_COUNT, self.n - start
        else:
            groups = pack_groups(self.X[columns])
            first_lane, column_count = 0, len(columns)
        out = allocate_aligned(len(rows), len(groups), LANE_COUNT, allocate=np.empty)
        compute_similarity_block(self.X[rows], groups, self.metric, out)
        padded_block = out.reshape(len(rows), len(groups) * LANE_COUNT)
        return np.ascontiguousarray(padded_block[:, first_lane : first_lane + column_count])

    @override
    def select_rows(self, rows: Ints) -> Self:
        return self._replace_points(self.X[rows])

    @override
    def concatenate(self, other: Self) -> Self:
        return self._replace_points(np.concatenate([self.X, other.X]))

    @override
    def find_first_duplicates(self) -> Ints:
        return find_first_equal_rows(self.X)

    @override
    def sample_pairs(self, rows: Ints, columns: Ints) -> Floats:
        return self.compute_pairs(rows, columns)

    def compute_pairs(self, rows: Ints, columns: Ints) -> Floats:
        """Return `S[rows[k], columns[k]]` for each k."""
        values = np.empty(len(rows))
        rows, columns = (np.ascontiguousarray(indices, np.int64) for indices in (rows, columns))
        compute_similarity_pairs(self.X, rows, columns, self.metric, values)
        return values

    @override
    def find_top_two(self, rows: Ints, columns: Ints) -> TopTwo:
        if len(columns) < 500 * self.X.shape[1] ** 2 or len(rows) < 1000:
            return self._scan_top_two(rows, columns)
        return self._query_top_two(rows, columns)

    def _scan_top_two(self, rows: Ints, columns: Ints) -> TopTwo:
        group = allocate_aligned(self.X.shape[1] + 1, LANE_COUNT, allocate=np.empty)
        out = np.empty((4, -(-len(rows) // LANE_COUNT), LANE_COUNT))
        rows, column_points = np.ascontiguousarray(rows, np.int64), self.X.take(columns, axis=0)
        find_two_nearest(self.X, rows, column_points, columns, self.metric, group, out)
        best, first, runner_up, second = out.reshape(4, -1)[:, : len(rows)]
        return TopTwo(
            best=best.astype(np.int64),
            first=first,
            runner_up=runner_up.astype(np.int64),
            second=second,
        )

    def _query_top_two(self, rows: Ints, columns: Ints) -> TopTwo:
        from scipy.spatial import KDTree  # slow to import, and only large inputs need it

        norm_order = _NORM_ORDERS.get(self.metric, 2.0)
        nearest = columns[KDTree(self.X[columns]).query(self.X[rows], k=3, p=norm_order)[1]]
        # Skip the row itself, by shifting the neighbors from its position on.
        is_shifted = np.cumsum(nearest == rows[:, None], axis=1) > 0
        best, runner_up = np.where(is_shifted[:, :2], nearest[:, 1:], nearest[:, :2]).T.copy()
        return TopTwo(
            best=best,
            first=self.compute_pairs(rows, best),
            runner_up=runner_up,
            second=self.compute_pairs(rows, runner_up),
        )


class EuclideanSimilarity(PointSimilarity):
    """S_ij = −|x_i − x_j|², to which cosine, correlation and geographic reduce.

    Parameters
    ----------
    X : ndarray of shape (n, dimensions)
        The coordinates.
    offset : float, default=0.0
        The user's similarity minus S.
    is_normalized : bool, default=False
        Whether the rows were scaled to one length, so that duplicates may differ by rounding.
    """

    def __init__(self, X: Floats, offset: float = 0.0, is_normalized: bool = False) -> None:
        super().__init__(X, Metric.SQUARED_EUCLIDEAN)
        self.offset, self.is_normalized = offset, is_normalized

    @classmethod
    def from_coordinates(cls, X: Floats) -> Self:
        """Use the rows of `X` as they are, unless their squared distances would underflow."""
        check_extent(X)
        return cls(X)

    @classmethod
    def from_directions(cls, X: Floats, offset: float = 1.0) -> Self:
        """Represent the cosine of the rows of `X`: for unit vectors, cos = 1 − |u − v|²/2."""
        magnitudes = np.abs(X).max(axis=1, keepdims=True)
        is_empty = magnitudes == 0
        X = X / np.where(is_empty, 1.0, magnitudes)  # the squares neither overflow nor underflow
        X /= np.where(is_empty, 1.0, np.sqrt(2 * (X * X).sum(axis=1, keepdims=True)))
        similarity = cls(X, offset, is_normalized=True)
        similarity.empty_rows = np.flatnonzero(is_empty)
        return similarity

    @classmethod
    def from_profiles(cls, X: Floats) -> Self:
        """Represent the correlation of the rows of `X` minus 1, by the cosine of centered rows."""
        if (is_constant := np.ptp(X, axis=1) == 0).any():
            raise ValueError(f"Row {is_constant.argmax()} is constant, so it has no correlation.")
        return cls.from_directions(X - X.mean(axis=1, keepdims=True), offset=0.0)

    @classmethod
    def from_degrees(cls, X: Floats) -> Self:
        """Represent the squared chord in km² between rows of latitude and longitude."""
        return cls(convert_degrees(X))

    @override
    def _replace_points(self, X: Floats) -> Self:
        return type(self)(X, self.offset, self.is_normalized)

    @override
    def find_first_duplicates(self) -> Ints:
        # Parallel rows differ in their last bits after normalization.
        return find_first_equal_rows(np.round(self.X * 2**30) if self.is_normalized else self.X)

    @cached_property
    @override
    def search(self) -> DistanceScreen | None:
        return create_distance_screen(self.X)

    @override
    def find_top_two(self, rows: Ints, columns: Ints) -> TopTwo:
        if len(columns) < MIN_SCREENED_COLUMNS or self.search is None:
            return super().find_top_two(rows, columns)
        return self.search.find_top_two(rows, columns)

    @property
    @override
    def list_block_size(self) -> int:
        return super().list_block_size if self.search is None else self.search.chunk_rows * self.n

    @override
    def list_neighbors(self, rows: Ints, required_floor: Floats) -> RankedEntries:
        if self.search is None:
            return super().list_neighbors(rows, required_floor)
        return self.search.list_neighbors(rows, required_floor, self.initial_list_length // 2)

    @override
    def compute_cluster_totals(self, labels: Ints, weights: Floats) -> Floats:
        # Σ_i w_i·|x_i − x_j|² is the cluster's scatter plus its weight times |x_j − centroid|².
        origin_points = np.empty(labels.max() + 1, np.int64)  # any member of each cluster
        origin_points[labels] = np.arange(self.n)
        cluster_weights, squared_distances = np.bincount(labels, weights)[labels], np.zeros(self.n)
        for column in self.X.T:
            offsets = column - column[origin_points[labels]]  # precise far from the origin too
            centroids = np.bincount(labels, weights * offsets)[labels] / cluster_weights
            squared_distances += (offsets - centroids) ** 2
        scatter = np.bincount(labels, weights * squared_distances)[labels]
        return -(scatter + cluster_weights * squared_distances)


def convert_degrees(X: Floats) -> Floats:
    """Convert rows of latitude and longitude to Earth-centered coordinates in kilometers."""
    if X.shape[1] != 2:
        raise ValueError(
            "affinity 'geographic' or 'great_circle' needs two columns, latitude and longitude; "
            f"got {X.shape[1]}."
        )
    for column, name, limit in ((0, "latitude", 90), (1, "longitude", 360)):
        if (is_out_of_range := np.abs(X[:, column]) > limit).any():
            row = is_out_of_range.argmax()
            raise ValueError(
                f"Row {row} has {name} {X[row, column]:g}, outside −{limit} to {limit}. "
                "The columns must be latitude, then longitude, in degrees."
            )
    # Equivalent coordinates (180 and −180, or any longitude at a pole) must give one point.
    latitude, longitude = np.radians(X[:, 0]), np.radians((X[:, 1] + 180) % 360 - 180)
    radius = np.where(np.abs(X[:, 0]) == 90, 0.0, np.cos(latitude))
    unit_vectors = (radius * np.cos(longitude), radius * np.sin(longitude), np.sin(latitude))
    return EARTH_RADIUS_KM * np.column_stack(unit_vectors)


def check_extent(X: Floats) -> None:
    """Raise ValueError if the squared distances between the rows of `X` would underflow."""
    if np.abs(X[-1] - X[0]).max() >= 1 / MAX_ABS_VALUE:
        return  # two rows usually suffice, and `ptp` is slow on few columns
    if 0 < (extent := np.ptp(X, axis=0).max()) < 1 / MAX_ABS_VALUE:
        raise ValueError(
            f"The rows of X differ by at most {extent:g}, so their squared distances would "
            "underflow. Rescale X."
        )
