"""The best exemplars that local search finds for a given cluster count.

The search for a count starts from the result for its *parent*: the count without its lowest set
bit, or half of a power of two. So 100 starts from 96, which starts from 64, 32 and so on. One count
therefore takes O(log K) steps, and has the same result whichever other counts are computed.

With coordinates, the counts above 16 are annealed: see `Octave`.
"""

import math
import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from dtap_core._numba.thread_pool import ThreadPool
from dtap_core.arrays import Floats, Ints, concatenate_ranges
from dtap_core.cancellation import CancellationToken
from dtap_core.problem import Problem
from dtap_core.refinement.count_cache import CountCache, CountResults
from dtap_core.refinement.distances import estimate_peak_similarity
from dtap_core.refinement.effort import CENTERING, COARSE, DOUBLING, STEP, Effort
from dtap_core.refinement.graph_search import GraphSearch, find_candidate_links
from dtap_core.refinement.labels import find_nearest_exemplars, remove_duplicate_exemplars
from dtap_core.refinement.local_search import LocalSearch
from dtap_core.refinement.octave import Octave, get_base_count, get_parent_count
from dtap_core.refinement.sampling import select_candidates
from dtap_core.refinement.solution import Solution, evaluate_exemplars, is_better, link_all_points
from dtap_core.refinement.spaces.base import PointSet, SearchSpace
from dtap_core.refinement.spaces.link_kernels import Links
from dtap_core.refinement.spaces.matrices import BlockSpace, LinkSpace
from dtap_core.refinement.spaces.selection import create_space
from dtap_core.refinement.spaces.tree import TreeSpace
from dtap_core.similarity.points import PointSimilarity

MAX_STORED_CLUSTER_SIZE = 16  # smaller clusters are searched on stored links
MAX_EXHAUSTED_POINTS = 2_000
MIN_THREADED_POINTS = 200  # with fewer, the searches mostly hold the GIL
MAX_UNANNEALED_COUNT = 16  # a power of two; with few clusters, restarts matter more


class CountSolution(NamedTuple):
    """The result for one count.

    Attributes
    ----------
    exemplars : ndarray of int
        Sorted points.
    fit : float
        The net similarity of the points at the base preferences.
    preference : float
        An estimate of what must be added to the base preferences for this count to be the best.
    """

    exemplars: Ints
    fit: float
    preference: float


class CountSolver:
    """Finds and caches the exemplars for any cluster count. Several threads may call it.

    Parameters
    ----------
    problem : Problem
        Its backend is not used.
    base_preferences : ndarray of shape (n_points,), optional
        The points' preferences up to a common constant; −∞ bars a point. By default, those of a
        preference of 0 for every row.
    cancellation : CancellationToken or None
        Checked before each round of local search.
    cache : CountCache or None
        Shares the results with other solvers of the same data.

    Attributes
    ----------
    problem, base_preferences, cancellation
    max_count : int
        The number of distinct points that are not barred.
    peak : float
        The similarity at distance 0.
    top : float
        The preference at which a typical exemplar is free. The *price* is `top` − preference.
    """

    def __init__(
        self,
        problem: Problem,
        base_preferences: Floats | None = None,
        cancellation: CancellationToken | None = None,
        cache: CountCache | None = None,
    ) -> None:
        if base_preferences is None:
            base_preferences = problem.compute_point_preferences(0.0)[0]
        self.problem, self.base_preferences = problem, base_preferences
        self.cancellation = cancellation
        allowed = np.flatnonzero(base_preferences > -np.inf)
        allowed = remove_duplicate_exemplars(problem, base_preferences, allowed)
        self.max_count = len(allowed)
        preferences = np.full(problem.n_points, -np.inf)
        preferences[allowed] = base_preferences[allowed]
        points = PointSet(problem.similarity, problem.weights, preferences)
        self._space = create_space(points, problem.threads)
        self.peak = estimate_peak_similarity(problem.similarity)
        self.top = float(np.median((self.peak * problem.weights - preferences)[allowed]))
        self._results = cache.get_results(problem, base_preferences) if cache else CountResults()
        # Above this power of two, computing dense blocks for every count would take too long.
        self._stored_count = 1 << (problem.n_points // MAX_STORED_CLUSTER_SIZE).bit_length()

    @property
    def min_count(self) -> int:
        """The lowest count that was found: 1, unless links are forbidden."""
        if self._results.min_count is None:
            self._results.min_count = self._find_min_count()
        return self._results.min_count

    def _find_min_count(self) -> int:
        start = np.array([self._space.points.preferences.argmax()])
        solution = self._run_search(self._space, link_all_points(self._space, start), 1, STEP)
        while len(solution.exemplars) > 1:
            count = len(solution.exemplars)
            solution = self._run_search(self._space, solution, 1, COARSE)
            if len(solution.exemplars) == count:
                break
        self._store_solution(solution)
        return len(solution.exemplars)

    def compute_counts(
        self, counts: Sequence[int], on_progress: Callable[[float], object] | None = None
    ) -> None:
        """Compute `counts` on the problem's threads, reporting the fraction that is done."""
        # An octave starts from the previous power of two, so those come first, one at a time.
        groups = [
            sorted(group, key=lambda count: count.bit_count() > 1)
            for _, group in groupby(sorted(counts), get_base_count)
        ]
        done_counts: set[int] = set()
        doubling_lock, progress_lock = threading.Lock(), threading.Lock()

        def compute_group(group: Sequence[int]) -> None:
            octaves: list[Octave] = []
            for count in group:
                with doubling_lock if count.bit_count() == 1 else nullcontext():
                    self._ensure_count(count, octaves)
                with progress_lock:
                    done_counts.add(count)
                    if on_progress is not None:
                        on_progress(len(done_counts) / len(counts))

        is_small = self.problem.n_points < MIN_THREADED_POINTS
        (ThreadPool(1) if is_small else self.problem.threads).run_each(compute_group, groups)

    def get_exemplars(self, count: int) -> Ints:
        """Return the sorted exemplar points for `count`, which are computed on first use."""
        self._ensure_count(count)
        return self._space.to_source(self._results.exemplars[count])

    def get_fit(self, count: int) -> float:
        """Return the net similarity of `get_exemplars(count)` at the base preferences."""
        self._ensure_count(count)
        return self._results.fits[count]

    def get_mean_error(self, count: int) -> float:
        """Return the weighted mean of `peak` minus each point's similarity to its exemplar."""
        self._ensure_count(count)
        return self._results.mean_errors[count]

    def assign_points(self, count: int, preferences: Floats) -> tuple[Ints, Floats]:
        """Return `find_nearest_exemplars` for `get_exemplars(count)`, from the tree if any."""
        space, problem, exemplars = self._space, self.problem, self.get_exemplars(count)
        if not isinstance(space, TreeSpace):
            return find_nearest_exemplars(problem, preferences, exemplars)
        ranked_points = self._results.exemplars[count]
        clusters, values = space.rank_exemplars(ranked_points)
        nearest, terms = np.empty(space.n, np.int64), np.empty(space.n)
        nearest[space.source_points] = space.source_points[ranked_points][clusters[0]]
        terms[space.source_points] = space.points.weights * values[0]
        # The tree would break ties in its own order of the points.
        if len(tied_points := space.source_points[values[0] == values[1]]):
            nearest[tied_points] = problem.find_top_two(tied_points, exemplars).best
        terms[exemplars] = preferences[exemplars]
        return nearest, terms

    def solve_count(self, count: int) -> CountSolution:
        """Return the exemplars for `count`, and a preference at which that count is the best.

        Raises
        ------
        ValueError
            If `count` is above `max_count` or below `min_count`.
        """
        return CountSolution(
            exemplars=self.get_exemplars(count),
            fit=self.get_fit(count),
            preference=self._estimate_preference(count),
        )

    def finish_count(self, count: int, exemplars: Ints) -> Ints:
        """Return exactly `count` exemplar points, starting from those of message passing.

        The result is never worse than `get_exemplars(count)`.
        """
        self._ensure_count(count)
        space = self._space
        best = evaluate_exemplars(space, self._results.exemplars[count])
        start = space.from_source(exemplars)
        start = start[space.points.preferences[start] > -np.inf]
        if count / 2 <= len(start) <= 2 * count:
            solution = self._run_search(space, link_all_points(space, start), count, STEP)
            if len(solution.exemplars) == count and is_better(solution.terms, best.terms):
                best = solution
        search = LocalSearch(space, best, count, self.cancellation)
        search.improve_thoroughly()
        if space.n <= MAX_EXHAUSTED_POINTS:
            search.exhaust_moves()
        return space.to_source(search.solution.exemplars)

    def _ensure_count(self, count: int, octaves: list[Octave] | None = None) -> None:
        if count > self.max_count:
            raise ValueError(
                f"n_clusters={count} is more than the {self.max_count} distinct rows that could "
                f"be exemplars (n_samples={self.problem.n_rows})."
            )
        if count < self.min_count:
            raise ValueError(
                f"n_clusters={count} cannot be reached: with so many links forbidden, the "
                f"fewest clusters found were {self.min_count}."
            )
        if count not in self._results.exemplars:
            self._store_solution(self._find_solution(count, [] if octaves is None else octaves))

    def _find_solution(self, count: int, octaves: list[Octave]) -> Solution:
        if (solution := self._anneal_count(count, octaves)) is not None:
            return solution
        parent = max(get_parent_count(count), self.min_count)
        self._ensure_count(parent, octaves)
        space = self._get_space(count)
        start = evaluate_exemplars(space, self._results.exemplars[parent])
        effort = DOUBLING if count.bit_count() == 1 else STEP
        return self._run_search(space, start, count, effort)

    def _anneal_count(self, count: int, octaves: list[Octave]) -> Solution | None:
        """Return the result of annealing, if it applies. `octaves` caches the last one used."""
        space = self._space
        has_coordinates = isinstance(space.points.similarity, PointSimilarity)
        if count <= MAX_UNANNEALED_COUNT or not has_coordinates:
            return None
        base_count = get_base_count(count)
        if not octaves or octaves[0].base_count != base_count:
            octaves.clear()
            self._ensure_count(base_count)
            octaves.append(Octave(space, self._results.exemplars[base_count]))
        if (exemplars := octaves[0].find_exemplars(count)) is None:
            return None
        search = LocalSearch(space, evaluate_exemplars(space, exemplars), count, self.cancellation)
        search.center_exemplars(CENTERING)
        return search.solution

    def _run_search(
        self, space: SearchSpace, start: Solution, count: int, effort: Effort
    ) -> Solution:
        search = LocalSearch(space, start, count, self.cancellation)
        search.improve_solution(effort)
        return search.solution

    def _store_solution(self, solution: Solution) -> None:
        count, weights = len(solution.exemplars), self._space.points.weights
        errors = self.peak * weights - solution.terms
        errors[solution.exemplars] = 0.0
        self._results.fits[count] = float(solution.terms.sum())
        self._results.mean_errors[count] = float(errors.sum() / weights.sum())
        self._results.exemplars[count] = solution.exemplars  # last: other threads test for it

    def _get_space(self, count: int) -> SearchSpace:
        is_stored = (
            isinstance(self._space, BlockSpace) and count > self._stored_count >= self.min_count
        )
        return self._link_space if is_stored else self._space

    @cached_property
    def _link_space(self) -> LinkSpace:
        """The links that matter at `_stored_count`, which include those that matter above it."""
        space = self._space
        solution = evaluate_exemplars(space, self._results.exemplars[self._stored_count])
        others = np.setdiff1d(np.arange(space.n), solution.exemplars)
        links = find_candidate_links(space, solution, others)
        order = np.argsort(np.append(solution.exemplars, others))
        lengths = np.diff(links.starts)[order]
        entries = concatenate_ranges(links.starts[order], lengths)
        starts = np.append(0, np.cumsum(lengths))
        links = Links(starts=starts, rows=links.rows[entries], values=links.values[entries])
        return LinkSpace(space.points, links, space.threads)

    def _estimate_preference(self, count: int) -> float:
        """Return a preference between those at which the best add and the best drop break even."""
        space = self._get_space(count)
        solution = evaluate_exemplars(space, self._results.exemplars[count])
        others = select_candidates(space, solution, 8 * count + 16, 0.0, np.random.default_rng(0))
        search = GraphSearch(space, solution, others, is_conservative=True)
        high = -search.compute_gains(of_drops=False)[1].max(initial=-np.inf)
        low = search.compute_gains(of_drops=True)[1].max()
        return compute_middle_preference(float(low), float(high), self.top)


def compute_middle_preference(low: float, high: float, top: float) -> float:
    """Return the middle of an interval, in log price. Either end may be infinite."""
    if low == -np.inf and high == np.inf:
        return top - 1.0
    if low == -np.inf:
        return high - 3 * (abs(top - high) or 1.0)
    if high == np.inf:
        return (low + top) / 2 if low < top else low + (abs(low) or 1.0)
    if max(low, high) >= top:
        return (low + high) / 2
    return top - math.sqrt(top - low) * math.sqrt(top - high)
