"""Local search on all points, in rounds of bounded cost.

A round selects candidates, searches their graph, and keeps the result if it is better on all
points. There are four kinds:

- `explore_placements` decides how many exemplars each region gets. A few dozen rows per cluster
  suffice.
- `center_exemplars` moves each exemplar to the best member of its cluster, on all rows.
- `restart_exemplars` moves some of a few exemplars to random points, and centers them all, under
  squared distances by k-means.
- `exhaust_moves` tries every point as a candidate, so that no single move can improve the result.

With coordinates, a search for a target count or among few clusters ends with `anneal_solution`.
"""

import math
from dataclasses import replace

import numpy as np

from dtap_core.arrays import Ints
from dtap_core.cancellation import CancellationToken
from dtap_core.refinement.annealing.final import anneal_solution, can_anneal
from dtap_core.refinement.arrangements import find_arrangements
from dtap_core.refinement.effort import ADJACENT, COARSE, FINE, Effort
from dtap_core.refinement.graph_search import GraphSearch
from dtap_core.refinement.move_gains import find_improving_points, is_scan_faster
from dtap_core.refinement.sampling import (
    draw_distant_points,
    list_eligible_points,
    sample_space,
    select_candidates,
)
from dtap_core.refinement.solution import (
    Solution,
    compute_gain,
    count_members,
    estimate_errors,
    evaluate_exemplars,
    is_fully_linked,
)
from dtap_core.refinement.spaces.base import SearchSpace
from dtap_core.refinement.spaces.link_kernels import RANKED_COUNT

MIN_CANDIDATES_PER_CLUSTER = 4
MIN_CANDIDATE_CLUSTERS = 4  # fewer clusters get as many candidates as this many
LINKS_PER_PERTURBATION = 16  # in units of one cluster's links
MAX_PERTURBATIONS_PER_CLUSTER = 6
MIN_SAMPLED_POINTS = 200_000
SAMPLED_ROWS_PER_CLUSTER = 150
MAX_RESTARTED_COUNT = 12
RESTARTS_PER_CLUSTER = 8
MIN_RESTART_POINTS = 5_000  # fewer take no less time
MAX_ARRANGEMENT_POINTS = 12_000  # more take little more time, because trials use a sample


class LocalSearch:
    """A set of exemplars that improves in place.

    Parameters
    ----------
    space : SearchSpace
    solution : Solution
        The start. Every point must have a link to an exemplar.
    target_count : int or None
        The number of exemplars to reach and keep. None lets the preferences decide.
    cancellation : CancellationToken or None
        Checked before each round.

    Attributes
    ----------
    solution : Solution
        The best so far.
    """

    def __init__(
        self,
        space: SearchSpace,
        solution: Solution,
        target_count: int | None = None,
        cancellation: CancellationToken | None = None,
    ) -> None:
        self.solution = solution
        self._space, self._target_count, self._cancellation = space, target_count, cancellation
        self._arrangements: list[Ints] = []
        self._rng = np.random.default_rng(target_count or 0)

    def improve_solution(self, effort: Effort) -> None:
        """Search within `effort`. Only forbidden links make the count miss its target."""
        remaining_rounds = effort.explore_rounds
        while self._get_count_error() and (
            self.explore_placements(effort) or self._resize_safely()
        ):
            remaining_rounds -= 1
        self.center_exemplars(effort)
        self.restart_exemplars(effort)
        for _ in range(remaining_rounds):
            if self.explore_placements(effort):
                self.center_exemplars(effort)

    def improve_thoroughly(self) -> None:
        """Search with the effort for a final result."""
        space, row_count = self._space, SAMPLED_ROWS_PER_CLUSTER * len(self.solution.exemplars)
        if not space.is_sparse and space.n >= max(4 * row_count, MIN_SAMPLED_POINTS):
            self._improve_on_sample(row_count)
        elif self._target_count is not None and can_anneal(space, self._target_count):
            self._anneal_exemplars()
        else:
            self.improve_solution(replace(COARSE, explore_rounds=0) if space.is_costly else COARSE)
            self._try_adjacent_counts()
            self.improve_solution(FINE)
            count = len(self.solution.exemplars)
            if count <= MAX_RESTARTED_COUNT and can_anneal(space, count):
                self._anneal_exemplars()

    def _improve_on_sample(self, row_count: int) -> None:
        """Passes over all points would take most of the time, so only centering makes them."""
        space = self._space
        row_count = max(row_count, MIN_SAMPLED_POINTS // 8)
        sample, start, points = sample_space(space, self.solution, row_count, self._rng)
        search = LocalSearch(sample, start, self._target_count, self._cancellation)
        search.improve_solution(replace(COARSE, explore_rounds=4))
        search._try_adjacent_counts()
        self._accept_centered(np.sort(points[search.solution.exemplars]), COARSE)
        self.center_exemplars(FINE)

    def _try_adjacent_counts(self) -> None:
        """With few clusters, one more or one fewer often gains only after all have moved."""
        if self._target_count is not None or self._space.is_sparse:
            return
        for step in (1, -1):
            while 0 < (count := len(self.solution.exemplars) + step) <= MAX_RESTARTED_COUNT:
                trial = LocalSearch(self._space, self.solution, count, self._cancellation)
                trial.improve_solution(ADJACENT)
                if not self._accept_solution(trial.solution) or trial._get_count_error():
                    break

    def _anneal_exemplars(self) -> None:
        self.restart_exemplars(COARSE)
        space, arrangements = self._space, self._arrangements
        # The second round selects its candidates for the clusters that the first one found.
        for _ in range(1 if arrangements else 2):
            for exemplars in anneal_solution(space, self.solution, arrangements, self._rng):
                self._accept_exemplars(exemplars)
            self.center_exemplars(FINE)

    def explore_placements(self, effort: Effort) -> bool:
        """Resize, relocate and perturb the exemplars; return whether the solution changed."""
        space, solution, count = self._space, self.solution, len(self.solution.exemplars)
        new_count = min(self._target_count or count, 2 * count)
        candidate_count = effort.candidates_per_cluster * max(new_count, MIN_CANDIDATE_CLUSTERS)
        # Each row has links to the candidates of about RANKED_COUNT clusters.
        links_per_row = candidate_count * min(1.0, RANKED_COUNT / count)
        row_count = max(effort.explore_links / links_per_row, effort.rows_per_cluster * new_count)
        if space.is_sparse or space.n < 1.5 * row_count:
            exemplars = self._explore_graph(space, solution, candidate_count, effort)
        else:
            sample, start, points = sample_space(space, solution, int(row_count), self._rng)
            exemplars = np.sort(points[self._explore_graph(sample, start, candidate_count, effort)])
        if self._get_count_error():
            return self._accept_exemplars(exemplars)
        # Estimated links overrate drops once most rows have lost all their ranked exemplars.
        if 2 * len(exemplars) < count and self._drop_safely():
            return True
        return len(exemplars) > 0 and self._accept_centered(exemplars, effort)

    def center_exemplars(self, effort: Effort) -> None:
        """Swap exemplars for central members of their clusters, until that gains little."""
        space, count = self._space, len(self.solution.exemplars)
        if space.is_sparse or count_members(self.solution).max() <= effort.candidates_per_cluster:
            return  # `explore_placements` has every point as a candidate
        for _ in range(effort.center_rounds):
            previous = self.solution
            if space.can_slide:
                exemplars = space.slide_exemplars(
                    previous.exemplars, previous.ranking, effort.tolerance
                )
            else:
                per_cluster = max(effort.candidates_per_cluster // 8, 8 // count, 2)
                search = self._create_search(space, previous, per_cluster * count, 1.0)
                search.apply_improving_moves(keep_count=True)
                exemplars = search.exemplars
            if not self._accept_exemplars(exemplars):
                return
            gain = compute_gain(self.solution.terms, previous.terms)
            if gain < effort.tolerance * estimate_errors(space, self.solution).sum():
                return

    def restart_exemplars(self, effort: Effort) -> None:
        """Try other arrangements of a few large clusters, which no candidate sample resolves."""
        space, count = self._space, len(self.solution.exemplars)
        if not 1 < count <= MAX_RESTARTED_COUNT or space.n <= effort.candidates_per_cluster * count:
            return
        if space.is_sparse or effort.restart_points == 0:
            return
        cost = max(space.n, MIN_RESTART_POINTS)
        if space.can_slide:
            max_count = effort.restart_points // min(cost, MAX_ARRANGEMENT_POINTS)
            self._arrangements = find_arrangements(space, self.solution, max_count, self._rng)
            for central_points in self._arrangements:
                if len(exemplars := np.unique(central_points[:, 0])) == count:
                    self._accept_centered(exemplars, effort)
            return
        for index in range(min(effort.restart_points // cost, RESTARTS_PER_CLUSTER * count)):
            exemplars = self._rng.permutation(self.solution.exemplars)
            points = draw_distant_points(space, self.solution, self._rng)[: 1 + index % 3]
            exemplars[: len(points)] = points[:count]
            self._accept_centered(np.sort(exemplars), effort)

    def _accept_centered(self, exemplars: Ints, effort: Effort) -> bool:
        """Center `exemplars`, so that they compare fairly with the solution; accept if better."""
        if np.array_equal(exemplars, self.solution.exemplars):
            return False
        solution = evaluate_exemplars(self._space, exemplars)
        if is_fully_linked(solution):
            trial = LocalSearch(self._space, solution, len(exemplars), self._cancellation)
            trial.center_exemplars(replace(effort, center_rounds=2))
            solution = trial.solution
        return self._accept_solution(solution)

    def exhaust_moves(self) -> None:
        """Apply moves until no add, drop or swap of any point gains."""
        space, keep_count, has_changed = self._space, self._target_count is not None, True
        while has_changed:
            has_changed = False
            for part in self._divide_candidates():
                others = np.setdiff1d(part, self.solution.exemplars, assume_unique=True)
                search = GraphSearch(space, self.solution, others, is_conservative=True)
                search.apply_improving_moves(keep_count=keep_count)
                if keep_count:
                    search.relocate_exemplars(1)
                has_changed |= self._accept_exemplars(search.exemplars)

    def _divide_candidates(self) -> list[Ints]:
        """Return the candidates of `exhaust_moves`, in parts whose graphs are small enough."""
        space, solution = self._space, self.solution
        points = np.flatnonzero(space.points.preferences > -np.inf)
        if space.is_sparse:
            return [points]
        link_count = min(space.n**2, RANKED_COUNT * int((count_members(solution) ** 2).sum()))
        if self._target_count is None and is_scan_faster(space, link_count):
            points = find_improving_points(space, solution, list_eligible_points(space, solution))
            link_count = link_count * len(points) // space.n
        part_count = 1 + int(link_count / (space.max_link_count / 4))
        return [points[points % part_count == part] for part in range(part_count)]

    def _create_search(
        self, space: SearchSpace, solution: Solution, candidate_count: int, central_fraction: float
    ) -> GraphSearch:
        cluster_count = len(solution.exemplars)
        max_count = cluster_count * (space.max_link_count // (RANKED_COUNT * space.n))
        max_count = min(max_count, space.max_candidate_count)
        count = min(candidate_count, max(max_count, MIN_CANDIDATES_PER_CLUSTER * cluster_count))
        others = select_candidates(space, solution, count, central_fraction, self._rng)
        return GraphSearch(space, solution, others, is_conservative=space.is_sparse)

    def _explore_graph(
        self, space: SearchSpace, solution: Solution, candidate_count: int, effort: Effort
    ) -> Ints:
        keep_count, count = self._target_count is not None, len(solution.exemplars)
        search = self._create_search(space, solution, candidate_count, 0.25)
        if self._target_count is not None:
            # Estimated links are accurate only while most rows keep one of their exemplars.
            min_count = 0 if space.is_sparse else count * 2 // 3
            count = min(max(self._target_count, min_count), 2 * count)
            search.resize_to(count)
        search.apply_improving_moves(keep_count=keep_count)
        if count <= effort.max_relocation_count:
            search.relocate_exemplars(1 + count // 12)
        budget = effort.perturbation_links * max(1, math.isqrt(self._space.n // 2_500) // 2)
        affordable_count = budget * count // search.link_count
        perturbation_count = min(
            affordable_count // LINKS_PER_PERTURBATION, MAX_PERTURBATIONS_PER_CLUSTER * (count + 2)
        )
        search.perturb_exemplars(perturbation_count, self._rng, keep_count=keep_count)
        if not keep_count:
            search.apply_improving_moves(keep_count=False)
        return search.exemplars

    def _drop_safely(self) -> bool:
        """Drop exemplars for true gains only, until none is left; return whether there was one."""
        initial_solution, has_changed = self.solution, self._target_count is None
        while has_changed:
            no_others = self.solution.exemplars[:0]
            search = GraphSearch(self._space, self.solution, no_others, is_conservative=True)
            search.apply_improving_moves(keep_count=False)
            has_changed = self._accept_exemplars(search.exemplars)
        return self.solution is not initial_solution

    def _resize_safely(self) -> bool:
        """Move towards the target count with true gains only; return whether that was possible."""
        assert self._target_count is not None
        count = len(self.solution.exemplars)
        others = list_eligible_points(self._space, self.solution)
        others = others[: 4 * max(0, self._target_count - count)]
        search = GraphSearch(self._space, self.solution, others, is_conservative=True)
        search.resize_to(self._target_count)
        return self._accept_exemplars(search.exemplars)

    def _get_count_error(self, exemplars: Ints | None = None) -> int:
        count = len(self.solution.exemplars if exemplars is None else exemplars)
        return 0 if self._target_count is None else abs(count - self._target_count)

    def _accept_exemplars(self, exemplars: Ints) -> bool:
        if np.array_equal(exemplars, self.solution.exemplars):
            return False
        return self._accept_solution(evaluate_exemplars(self._space, exemplars))

    def _accept_solution(self, new: Solution) -> bool:
        """Adopt `new` if it is nearer to the target count, or as near and better."""
        if self._cancellation is not None:
            self._cancellation.raise_if_cancelled()
        if not is_fully_linked(new):
            return False
        progress = self._get_count_error() - self._get_count_error(new.exemplars)
        gain = compute_gain(new.terms, self.solution.terms)
        is_free_drop = gain == 0 and len(new.exemplars) < len(self.solution.exemplars)
        if progress > 0 or (progress == 0 and (gain > 0 or is_free_drop)):
            self.solution = new
        return self.solution is new
