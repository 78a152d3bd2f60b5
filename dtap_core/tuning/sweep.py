"""Clustering one data set at many preferences."""

import math
from collections.abc import Generator, Iterable
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from joblib.parallel import get_active_backend

from dtap_core.arrays import Floats, InputData
from dtap_core.limits import MAX_ABS_PREFERENCE
from dtap_core.path.envelope import Envelope, compute_envelope
from dtap_core.path.silhouette import SilhouetteScorer
from dtap_core.problem import Problem
from dtap_core.refinement.counts import CountSolver
from dtap_core.refinement.distances import estimate_peak_similarity
from dtap_core.refinement.labels import compute_mean_error
from dtap_core.tuning.plateaus import SweepResult, plateaus
from dtap_core.tuning.trial import (
    Trial,
    TrialRunner,
    compute_break_even_preference,
    get_exemplar_points,
)
from dtap_core.validation import check_count, check_number

GRID_FRACTION = 0.6  # of `n_values`; the rest are refinements
REFINEMENT_ROUNDS = 3
MIN_GAP, MAX_GAP = 0.08, 4.0  # in log price
MAX_COUNT_FRACTION = 0.7  # of the distinct rows, at the end of the grid
MAX_CONCURRENT_POINTS = 20_000  # a larger run saturates every core by itself


class _Axis(NamedTuple):
    """A scalar that shifts every row's preference."""

    top: float
    row_offsets: float | Floats

    def to_preference(self, value: float) -> float | Floats:
        return value + self.row_offsets

    def to_price(self, value: float) -> float:
        return self.top - value


def sweep(
    X: InputData,
    preferences: Iterable[float] | None = None,
    *,
    n_values: int = 30,
    polish: bool = True,
    **settings: Any,
) -> Generator[SweepResult]:
    """Cluster X at many preferences.

    The runs use joblib: threads, unless the results are read inside a `parallel_config` that names
    another backend.

    Parameters
    ----------
    X : array-like, sparse matrix or sequence
        The data, as for `AffinityPropagation.fit`.
    preferences : iterable of float or None
        The preferences to run. None selects them: first evenly in log price, from one cluster to
        clusters of about two points, and then where the count changes.
    n_values : int
        The maximum number of preferences to select.
    polish : bool
        As for `AffinityPropagation`.
    **settings
        Keyword arguments of `Run`, with the defaults of `AffinityPropagation`. Per-row values in
        `preference` are shifted together, so that their median is the swept value.

    Yields
    ------
    SweepResult
        In order of completion.
    """
    check_count("n_values", n_values)
    row_preferences = settings.get("preference")
    for name in ("preference", "preference_quantile"):
        if np.isscalar(settings.get(name)):
            raise ValueError(
                f"A sweep varies the preference; got {name}={settings[name]!r}. "
                "Pass the values to run as preferences=[…]."
            )
    settings.setdefault("n_representatives", "auto")
    runner = TrialRunner.from_data(X, polish=polish, **settings)
    row_offsets = runner.problem.compute_row_offsets(row_preferences)
    solver = CountSolver(runner.problem, runner.problem.compute_point_preferences(row_offsets)[0])
    runner.create_run(preference=solver.top - 1 + row_offsets)  # validate before the first `next`
    if preferences is None:
        envelope = compute_envelope(solver, solver.max_count)
        values = _build_grid(envelope, n_values)
        return _iter_results(runner, _Axis(envelope.top, row_offsets), values, n_values)
    limit = MAX_ABS_PREFERENCE
    values = [
        check_number(f"preferences[{index}]", value, -limit, limit)
        for index, value in enumerate(preferences)
    ]
    return _iter_results(runner, _Axis(solver.top, row_offsets), values, len(values))


def _iter_results(
    runner: TrialRunner, axis: _Axis, values: list[float], n_values: int
) -> Generator[SweepResult]:
    """Run `values`, and then refinements until there are `n_values` results or no gap is left."""
    problem, worker_count = runner.problem, _count_workers(runner.problem)
    silhouette = SilhouetteScorer(problem)
    peak = estimate_peak_similarity(problem.similarity)
    values_per_round = math.ceil((n_values - len(values)) / REFINEMENT_ROUNDS)
    results: list[SweepResult] = []
    # Kernels write to their array arguments, which joblib would otherwise memory-map read-only.
    with Parallel(
        worker_count, prefer="threads", return_as="generator_unordered", max_nbytes=None
    ) as parallel:
        while values:
            tasks = (
                delayed(_run_task)(runner, axis, value, is_concurrent=worker_count != 1)
                for value in values
            )
            for value, trial in parallel(tasks):
                clustering = trial.clustering
                exemplars = get_exemplar_points(problem, clustering.exemplars)
                result = SweepResult(
                    preference=value,
                    price=axis.to_price(value),
                    n_clusters=len(exemplars),
                    net_similarity=clustering.net_similarity,
                    mean_error=compute_mean_error(problem, exemplars, peak),
                    silhouette=silhouette.score_exemplars(exemplars),
                    clustering=clustering,
                    n_iter=trial.n_iter,
                    converged=trial.converged,
                    seconds=trial.seconds,
                )
                results.append(result)
                yield result
            capacity = min(values_per_round, n_values - len(results))
            values = _rank_refinements(results, axis)[:capacity] if capacity else []


def _count_workers(problem: Problem) -> int:
    joblib_backend, configured_count = get_active_backend(prefer="threads")
    if not getattr(joblib_backend, "uses_threads", False):
        return configured_count or -1
    # Each concurrent run needs a clone of the backend.
    is_concurrent = problem.backend.is_clone_cheap and problem.n_points <= MAX_CONCURRENT_POINTS
    return problem.threads.thread_count if is_concurrent else 1


def _run_task(
    runner: TrialRunner, axis: _Axis, value: float, *, is_concurrent: bool
) -> tuple[float, Trial]:
    if is_concurrent:  # share the data and the index, but not the scratch buffers
        runner = replace(runner, problem=runner.problem.clone())
    return value, runner.run_trial(preference=axis.to_preference(value))


def _build_grid(envelope: Envelope, n_values: int) -> list[float]:
    """Return values evenly spaced in log price, ordered from a coarse subgrid to the full grid.

    A very wide plateau, such as one far row causes, counts as `MAX_GAP` wide.
    """
    break_evens = envelope.intervals[:-1, 1]
    if len(break_evens) == 0:
        return [envelope.top - 1.0]
    last = np.searchsorted(envelope.counts, MAX_COUNT_FRACTION * envelope.counts[-1])
    log_prices = np.log(envelope.top - break_evens[: max(1, last)])
    log_prices = np.concatenate([log_prices[:1] + 0.5, log_prices, log_prices[-1:] - 0.1])
    positions = np.append(0.0, np.cumsum(np.minimum(-np.diff(log_prices), MAX_GAP)))
    grid = np.linspace(0, positions[-1], math.ceil(GRID_FRACTION * n_values))
    values = np.unique(envelope.top - np.exp(np.interp(grid, positions, log_prices)))[::-1].tolist()
    return values[::4] + values[2::4] + values[1::2]


def _rank_refinements(results: list[SweepResult], axis: _Axis) -> list[float]:
    """Return a value in each gap across which the count increases, by descending priority."""
    ordered = sorted(results, key=lambda result: result.preference)
    log_widths = {plateau.n_clusters: math.log(plateau.width) for plateau in plateaus(results)}
    candidates = []
    for left, right in pairwise(ordered):
        gap = math.log(left.price / right.price)
        count_increase = right.n_clusters - left.n_clusters
        if count_increase <= 0 or gap < MIN_GAP:
            continue
        break_even = compute_break_even_preference(
            (left.preference, left.clustering), (right.preference, right.clustering)
        )
        margin = math.exp(gap / 4)
        price = min(max(axis.to_price(break_even), right.price * margin), left.price / margin)
        # Prefer gaps with a small increase, which may contain a plateau, and gaps next to a known
        # plateau, which may extend into them.
        log_width = max(log_widths.get(left.n_clusters, 0.0), log_widths.get(right.n_clusters, 0.0))
        priority = min(gap, MAX_GAP) * (0.5 + min(log_width, 1.0)) / count_increase**0.35
        candidates.append((priority, axis.top - price))
    return [value for _, value in sorted(candidates, reverse=True)]
