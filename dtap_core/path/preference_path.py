"""The preference path: a clustering for every preference and for every count."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from dtap_core.arrays import Floats, InputData, Ints
from dtap_core.cancellation import CancellationToken
from dtap_core.path.envelope import Envelope, Plateau, compute_envelope
from dtap_core.path.silhouette import SilhouetteScorer
from dtap_core.path.suggestion import Suggestion, suggest_cluster_count
from dtap_core.point_mapping import resolve_merge_duplicates
from dtap_core.problem import Problem
from dtap_core.refinement.count_cache import CountCache
from dtap_core.refinement.counts import CountSolver
from dtap_core.refinement.labels import Clustering, label_rows
from dtap_core.validation import check_count, check_number

_PROBLEM_SETTINGS = ("affinity", "algorithm", "sample_weight", "leaf_size", "rules", "n_jobs")
_MESSAGE_SETTINGS = (
    *("damping", "noise", "schedule", "convergence_iter", "max_iter", "random_state"),
    *("preference_quantile", "n_representatives", "polish"),
)


class PreferencePath:
    """The best clustering that local search finds at each preference. It passes no messages.

    Create one with `compute_preference_path`. Several threads may read it. With per-row
    preferences, "preference" means their median.

    Attributes
    ----------
    cluster_counts : ndarray of int
        The counts that are best at some preference, ascending.
    preference_intervals : ndarray of shape (len(cluster_counts), 2)
        The preferences at which each is best. The first starts at −∞ and the last ends at +∞.
    preferences : ndarray of shape (len(cluster_counts),)
        The middle of each interval, in log price.
    mean_errors : ndarray of shape (len(cluster_counts),)
        The mean of the top similarity minus each row's similarity to its exemplar.
    computed_counts : ndarray of int
        The counts that were compared: all up to 32, and then steps of at most 12.5%.
    min_count, max_count : int
        The range of counts: from 1, unless links are forbidden, to one for each distinct row.
    top : float
        The *price* of a preference is `top` − preference. It is positive, so it suits a log axis.
    plateaus : list of Plateau
        The finite intervals, by ascending count, without mean cluster sizes below 3.
    suggestion : Suggestion or None
        The natural count, or None if there are no plateaus.
    """

    def __init__(
        self, solver: CountSolver, envelope: Envelope, row_offsets: float | Floats
    ) -> None:
        self._solver, self._problem, self._row_offsets = solver, solver.problem, row_offsets
        self._row_of_point = self._problem.compute_point_preferences(row_offsets)[1]
        self._silhouettes: dict[int, float] = {}
        self.cluster_counts: Ints = envelope.counts
        self.preference_intervals: Floats = envelope.intervals
        self.preferences: Floats = envelope.list_middle_preferences()
        self.mean_errors: Floats = np.array(
            [solver.get_mean_error(count) for count in envelope.counts.tolist()]
        )
        self.computed_counts: Ints = envelope.computed_counts
        self.min_count: int = solver.min_count
        self.max_count: int = solver.max_count
        self.top: float = envelope.top
        self.plateaus: list[Plateau] = envelope.list_plateaus(self._problem.n_rows)
        self.suggestion: Suggestion | None = suggest_cluster_count(solver)

    @property
    def is_complete(self) -> bool:
        """Whether `computed_counts` reach `max_count`, which `max_clusters` can prevent."""
        return bool(self.computed_counts[-1] == self.max_count)

    def __repr__(self) -> str:
        suggested_count = self.suggestion and self.suggestion.n_clusters
        return (
            f"PreferencePath({len(self.cluster_counts)} counts from {self.min_count:,} to "
            f"{self.computed_counts[-1]:,}, suggested={suggested_count})"
        )

    def get_cluster_count(self, preference: float) -> int:
        """Return the count that is best at `preference`; at the end of an interval, the lower."""
        preference = check_number("preference", preference, -np.inf, np.inf)
        return int(
            self.cluster_counts[np.searchsorted(self.preference_intervals[:, 1], preference)]
        )

    def get_preference(self, n_clusters: int) -> float:
        """Return the middle of the interval of `n_clusters`.

        For a count that is not in `cluster_counts`, interpolate between its neighbors.
        """
        log_prices = np.log(self.top - self.preferences)
        position = np.searchsorted(self.cluster_counts, check_count("n_clusters", n_clusters))
        if position < len(log_prices) and self.cluster_counts[position] == n_clusters:
            return float(self.preferences[position])
        return float(self.top - np.exp(np.interp(n_clusters, self.cluster_counts, log_prices)))

    def get_exemplars(
        self, *, preference: float | None = None, n_clusters: int | None = None
    ) -> Ints:
        """Return the sorted exemplar rows of `get_clustering`, without computing labels."""
        points = self._solver.get_exemplars(self._resolve_count(preference, n_clusters))
        return np.sort(self._row_of_point[points])

    def get_clustering(
        self, *, preference: float | None = None, n_clusters: int | None = None
    ) -> Clustering:
        """Return the clustering at a preference, or with a count. Pass exactly one of them.

        Parameters
        ----------
        preference : float
        n_clusters : int
            Any count from `min_count` to `max_count`. One that is not in `computed_counts` is
            computed now.

        Returns
        -------
        Clustering
            Its net similarity is at `preference`, or at `get_preference(n_clusters)`.
        """
        count = self._resolve_count(preference, n_clusters)
        points = self._solver.get_exemplars(count)
        value = self.get_preference(count) if preference is None else preference
        assign_points = partial(self._solver.assign_points, count)
        return label_rows(self._problem, value + self._row_offsets, points, assign_points)

    def get_silhouette(self, n_clusters: int) -> float:
        """Return the mean silhouette; NaN for one cluster, or if any link is forbidden."""
        if n_clusters not in self._silhouettes:
            points = self._solver.get_exemplars(self._resolve_count(None, n_clusters))
            self._silhouettes[n_clusters] = self._silhouette_scorer.score_exemplars(points)
        return self._silhouettes[n_clusters]

    @cached_property
    def _silhouette_scorer(self) -> SilhouetteScorer:
        return SilhouetteScorer(self._problem)

    def _resolve_count(self, preference: float | None, n_clusters: int | None) -> int:
        if preference is not None and n_clusters is None:
            return self.get_cluster_count(preference)
        if preference is None and n_clusters is not None:
            return check_count("n_clusters", n_clusters)
        raise ValueError(
            "Pass exactly one of preference and n_clusters; "
            f"got preference={preference!r} and n_clusters={n_clusters!r}."
        )


def compute_preference_path(
    X: InputData | Problem,
    *,
    max_clusters: int | None = None,
    cancellation: CancellationToken | None = None,
    on_progress: Callable[[float], object] | None = None,
    count_cache: CountCache | None = None,
    **settings: Any,
) -> PreferencePath:
    """Compute clusterings from one cluster to one for each distinct row, by local search.

    Parameters
    ----------
    X : array-like, sparse matrix, sequence or Problem
        The data, as for `Run`.
    max_clusters : int or None
        The highest count to compare. On large data, the high counts take most of the time.
    cancellation : CancellationToken or None
        Checked several times for each count.
    on_progress : callable or None
        Called with the fraction that is done, from any thread but never concurrently.
    count_cache : CountCache or None
        Shares the counts with runs and other paths of the same `X` and `affinity`.
    **settings
        Keyword arguments of `Run`, such as `affinity` and `sample_weight`. Those of message passing
        have no effect. Per-row values in `preference` keep their differences, and −∞ bars a row.

    Returns
    -------
    PreferencePath

    Raises
    ------
    concurrent.futures.CancelledError
        If `cancellation` is cancelled.
    """
    known_names = {*_PROBLEM_SETTINGS, *_MESSAGE_SETTINGS, "preference", "merge_duplicates"}
    if unknown_names := settings.keys() - known_names:
        raise TypeError(f"compute_preference_path got unexpected settings {sorted(unknown_names)}.")
    if max_clusters is not None:
        check_count("max_clusters", max_clusters)
    if not isinstance(X, Problem):
        merge_duplicates = resolve_merge_duplicates(
            settings.get("merge_duplicates", "auto"),
            settings.get("damping", "auto"),
            settings.get("schedule", "classic"),
        )
        problem_settings = {name: settings[name] for name in _PROBLEM_SETTINGS if name in settings}
        X = Problem(X, merge_duplicates=merge_duplicates, **problem_settings)
    row_offsets = X.compute_row_offsets(settings.get("preference"))
    solver = CountSolver(X, X.compute_point_preferences(row_offsets)[0], cancellation, count_cache)
    max_count = min(max_clusters or solver.max_count, solver.max_count)
    path = PreferencePath(solver, compute_envelope(solver, max_count, on_progress), row_offsets)
    solver.cancellation = None  # counts that are computed later must not fail
    return path
