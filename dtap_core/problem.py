"""A validated data set, prepared for message passing at any preference."""

from collections.abc import Collection
from copy import copy
from functools import cached_property, partial
from typing import Any, Self, override

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dtap_core._numba.thread_pool import ThreadPool
from dtap_core.arrays import Floats, InputData, Ints
from dtap_core.backends.base import Backend, BackendIndex
from dtap_core.backends.neighbor_lists.queries import StoredLists
from dtap_core.backends.selection import create_backend
from dtap_core.backends.statistics import RULES
from dtap_core.grouping import find_cluster_maxima
from dtap_core.point_mapping import map_rows_to_points
from dtap_core.similarity.base import TopTwo, iter_row_chunks
from dtap_core.similarity.estimates import estimate_cluster_size, estimate_cost
from dtap_core.similarity.factory import Affinity, create_similarity
from dtap_core.similarity.points import PointSimilarity
from dtap_core.similarity.quantile import compute_default_preference, compute_similarity_quantile
from dtap_core.similarity.representatives import Cells, partition_into_cells
from dtap_core.similarity.row_values import exclude_empty_rows, read_preference, read_weights
from dtap_core.validation import check_choice, is_auto, validate_parameter

MAX_SERIAL_PAIRS = 2**22  # `find_top_two` splits more pairs than this among threads


class Problem:
    """The user's *rows*, and the *points* that represent them in the engine.

    A row of weight zero has no point. With `merge_duplicates`, equal rows share one point, which
    has their total weight. Similarities and preferences of points exclude `similarity.offset`.

    Consecutive runs can share a problem, and so its kd-tree or neighbor lists. Each concurrent run
    needs its own `clone`.

    Parameters
    ----------
    X : array-like, sparse matrix or sequence
        Features, items or a precomputed matrix, as `affinity` requires.
    affinity : str or callable, default="euclidean"
        The name of a similarity or of a scikit-learn metric, or a function of two items.
    algorithm : {"auto", "tree", "neighbors"}, default="auto"
        The backend. "tree" requires coordinates.
    sample_weight : array-like of shape (n_rows,) or float, optional
        Multiplies each row's similarities.
    merge_duplicates : bool or "if_many", default=True
        Whether equal rows share one point. "if_many" merges them only from a million equal pairs.
    leaf_size : int or "auto", default="auto"
        The number of points in a leaf of the kd-tree.
    rules : collection of str, default=RULES
        The enabled pruning rules.
    n_jobs : int, optional
        The number of threads. None or −1 uses all cores.

    Attributes
    ----------
    n_rows, n_points : int
    point_of_row : ndarray of shape (n_rows,)
        Each row's point, or −1 for a row of weight zero.
    row_similarity, similarity : Similarity
        The unweighted similarity among rows, and among points.
    row_weights, weights : ndarray
        The weights of rows, and of points.
    may_have_duplicates : bool
        False if the points are known to be distinct.
    threads : ThreadPool
    """

    def __init__(
        self,
        X: InputData,
        *,
        affinity: Affinity = "euclidean",
        algorithm: str = "auto",
        sample_weight: ArrayLike | None = None,
        merge_duplicates: bool | str = True,
        leaf_size: int | str = "auto",
        rules: Collection[str] = RULES,
        n_jobs: int | None = None,
    ) -> None:
        validate_parameter("algorithm", algorithm)
        validate_parameter("leaf_size", leaf_size)
        check_choice("merge_duplicates", merge_duplicates, (True, False, "if_many"))
        for rule in rules:
            check_choice("rules", rule, RULES)
        self._algorithm, self._rules = algorithm, tuple(rules)
        self.threads = ThreadPool(n_jobs)
        self.row_similarity = create_similarity(X, affinity)
        self.n_rows = self.row_similarity.n
        self._leaf_size = leaf_size
        self.row_weights = read_weights(sample_weight, self.n_rows)
        exclude_empty_rows(self.row_weights, self.row_similarity.empty_rows)
        self._expected_preferences: Floats | None = None
        self._latest_size_estimate: tuple[Floats, float] | None = None
        if algorithm == "tree" and not isinstance(self.row_similarity, PointSimilarity):
            raise ValueError(
                "algorithm='tree' needs coordinates: dense X with affinity 'euclidean', 'cosine', "
                "'correlation', 'geographic', 'great_circle', 'manhattan', 'chebyshev' or 'l2'. "
                "Use algorithm='auto'."
            )

        self.point_of_row, self.weights, self.similarity, self.may_have_duplicates = (
            map_rows_to_points(self.row_similarity, self.row_weights, merge_duplicates)
        )
        self.n_points = len(self.weights)

    @cached_property
    def backend(self) -> Backend:
        """The immutable `index` with this problem's scratch buffers; built on first use."""
        estimate_size = None
        if self._expected_preferences is not None:
            estimate_size = partial(self.estimate_cluster_size, self._expected_preferences)
        return create_backend(
            self.similarity,
            self.weights,
            algorithm=self._algorithm,
            leaf_size=_resolve_leaf_size(self._leaf_size, self.n_points),
            rules=self._rules,
            estimate_cluster_size=estimate_size,
        )

    def expect_preferences(self, preferences: Floats) -> None:
        """Select `backend` for the cluster size at these point preferences, unless it is built."""
        self._expected_preferences = preferences

    def get_stored_lists(self) -> StoredLists | None:
        """Return the similarities that `backend` has stored, without building it."""
        return self.backend.get_stored_lists() if "backend" in vars(self) else None

    @property
    def index(self) -> BackendIndex:
        """The backend's immutable index, which all clones share."""
        return self.backend.index

    @property
    def offset(self) -> float:
        """The user's net similarity minus the net similarity of the points."""
        return float(self.row_similarity.offset * self.row_weights.sum())

    def clone(self) -> Self:
        """Return a single-threaded problem for a concurrent run, sharing the data and `index`."""
        clone = copy(self)
        clone.backend, clone.threads = self.backend.clone(), ThreadPool(1)
        return clone

    def select_representatives(
        self, count: int, preferences: Floats | None = None
    ) -> RepresentativeProblem:
        """Merge neighboring points, as duplicates are merged, until `count` remain.

        Parameters
        ----------
        count : int
            Less than `n_points`. Forbidden links can make the result larger.
        preferences : ndarray of shape (n_points,), optional
            Points with higher preferences are more likely to represent their neighbors.

        Returns
        -------
        RepresentativeProblem
        """
        preferences = np.zeros(self.n_points) if preferences is None else preferences
        cells = partition_into_cells(
            self.similarity, self.weights, preferences, count, self.threads
        )
        return RepresentativeProblem(self, cells)

    def compute_default_preference(self) -> float:
        """Return the median similarity or, if most rows repeat, the median of the lower ones."""
        return compute_default_preference(self.similarity, self.weights, self.threads)

    def compute_quantile(self, q: float) -> float:
        """Return quantile `q` of the rows' similarities; 0.5 is scikit-learn's preference."""
        validate_parameter("preference_quantile", q)
        return compute_similarity_quantile(self.similarity, float(q), self.weights, self.threads)

    def read_preference(self, preference: ArrayLike) -> float | Floats:
        """Validate the user's scalar or per-row `preference`; a barred row's becomes −∞."""
        return read_preference(preference, self.row_weights, self.estimate_cost)

    def compute_row_offsets(self, preference: ArrayLike | None) -> float | Floats:
        """Return per-row preferences minus the median of the finite ones; 0 for a scalar."""
        by_row = 0.0 if preference is None else self.read_preference(preference)
        if not isinstance(by_row, np.ndarray):
            return 0.0
        return by_row - np.median(by_row[by_row > -np.inf])

    def estimate_cost(self) -> float:
        """Estimate the magnitude of the net similarity of one cluster, ignoring far rows."""
        return estimate_cost(self.similarity, self.weights)

    def compute_point_preferences(self, preference: float | Floats) -> tuple[Floats, Ints]:
        """Convert the preference of rows to that of points.

        Parameters
        ----------
        preference : float or ndarray of shape (n_rows,)

        Returns
        -------
        preferences : ndarray of shape (n_points,)
            The preference of the representative row, plus its duplicates' similarities to it. A
            weight of w counts as w − 1 duplicates.
        representative_rows : ndarray of shape (n_points,)
            Each point's row with the highest preference.
        """
        by_row = np.full(self.n_rows, preference)
        representative_rows = np.arange(self.n_rows)
        if self.n_points < self.n_rows:
            rows = np.flatnonzero(self.row_weights)
            representative_rows = rows[find_cluster_maxima(by_row[rows], self.point_of_row[rows])]
            by_row = by_row[representative_rows]
        preferences = by_row - self.similarity.offset
        if len(points := np.flatnonzero(self.weights != 1)):
            self_similarities = self.similarity.compute_self_similarity(points)
            preferences[points] += (self.weights[points] - 1) * self_similarities
        return preferences, representative_rows

    def to_rows(self, by_point: NDArray[Any], missing: float = np.nan) -> NDArray[Any]:
        """Expand an array by point to one by row, with `missing` for rows that have no point."""
        if self.n_points == self.n_rows:
            return by_point
        return np.append(by_point, missing)[self.point_of_row]

    def find_top_two(self, points: Ints, exemplars: Ints) -> TopTwo:
        """Return each point's two best of the sorted `exemplars`, with weighted similarities."""
        rank_chunk = partial(self.similarity.find_top_two, columns=exemplars)
        if len(points) * len(exemplars) <= MAX_SERIAL_PAIRS:
            best, first, runner_up, second = rank_chunk(points)
        else:
            chunks = np.array_split(points, min(len(points), 8))
            fields = zip(*self.threads.map_items(rank_chunk, chunks), strict=True)
            best, first, runner_up, second = map(np.concatenate, fields)
        weights = self.weights[points]
        return TopTwo(
            best=best, first=weights * first, runner_up=runner_up, second=weights * second
        )

    def estimate_cluster_size(self, preferences: Floats) -> float:
        """Estimate the number of points at which a cluster's gain equals an exemplar's cost."""
        latest = self._latest_size_estimate  # the steps that set up a run each ask for it
        if latest is None or not np.array_equal(latest[0], preferences):
            size = estimate_cluster_size(self.similarity, self.weights, preferences)
            latest = self._latest_size_estimate = preferences.copy(), size
        return latest[1]

    def compute_support(self, floor: Floats) -> Floats:
        """Return Σ_{i≠j} max(0, w_i·S_ij − floor_i) for every point j, by one ρ pass."""
        return self.backend.compute_support(floor, self.threads)

    def compute_dense_support(self, floor: Floats) -> Floats:
        """Return `compute_support` for a `floor` that many similarities exceed.

        A backend that stores similarities would have to store about half of S, so S is computed
        in blocks instead, unless it is sparse.
        """
        similarity = self.similarity
        if not self.backend.stores_similarities or similarity.row_cost < similarity.n:
            return self.compute_support(floor)
        support = np.zeros(self.n_points)
        for rows in iter_row_chunks(np.arange(self.n_points), self.n_points):
            excess = self.weights[rows, None] * similarity.compute_block(rows) - floor[rows, None]
            excess[np.arange(len(rows)), rows] = 0.0
            support += np.maximum(excess, 0.0, out=excess).sum(axis=0)
        return support


class RepresentativeProblem(Problem):
    """The rows of `source`, in which each cell of neighboring points is one weighted point.

    Attributes
    ----------
    source_points : ndarray of shape (n_points,)
        The point of `source` that represents each cell, ascending.
    """

    def __init__(self, source: Problem, cells: Cells) -> None:
        vars(self).update(vars(source))
        vars(self).pop("backend", None)
        self._source, self.source_points = source, cells.representatives
        self.n_points = len(self.source_points)
        self.point_of_row = source.to_rows(cells.labels, missing=-1)
        self.weights = np.bincount(cells.labels, source.weights).astype(float)
        self.similarity = source.similarity.select_rows(self.source_points)
        self._bonuses, self._latest_size_estimate = cells.bonuses, None

    @override
    def compute_point_preferences(self, preference: float | Floats) -> tuple[Floats, Ints]:
        preferences, rows = self._source.compute_point_preferences(preference)
        return preferences[self.source_points] + self._bonuses, rows[self.source_points]


def _resolve_leaf_size(leaf_size: int | str, point_count: int) -> int:
    if is_auto(leaf_size):  # larger clusters have longer boundaries, which favor larger leaves
        return 32 if point_count < 50_000 else 64 if point_count < 500_000 else 128
    return int(leaf_size)


def median_preference(
    X: InputData, affinity: Affinity = "euclidean", sample_weight: ArrayLike | None = None
) -> float:
    """Compute the median of all N² similarities, which is scikit-learn's default preference.

    Parameters
    ----------
    X : array-like, sparse matrix or sequence
        Features, items or a precomputed matrix, as `affinity` requires.
    affinity : str or callable, default="euclidean"
        As for `AffinityPropagation`.
    sample_weight : array-like of shape (n_rows,), optional
        A weight counts as that many repetitions of its row.

    Returns
    -------
    float
        Exact up to 20,000 rows, and from a seeded sample above that.
    """
    return Problem(X, affinity=affinity, sample_weight=sample_weight).compute_quantile(0.5)
