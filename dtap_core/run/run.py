"""The public interface to affinity propagation, one iteration at a time."""

from collections.abc import Callable, Collection
from contextlib import suppress
from copy import copy
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from dtap_core.arrays import Floats, InputData, Ints, RandomSeed
from dtap_core.backends.statistics import RULES
from dtap_core.cancellation import CancellationToken
from dtap_core.path.suggestion import Suggestion
from dtap_core.point_mapping import resolve_merge_duplicates
from dtap_core.problem import Problem, RepresentativeProblem
from dtap_core.refinement.count_cache import CountCache
from dtap_core.refinement.labels import (
    Clustering,
    compute_medoids,
    find_nearest_exemplars,
    label_rows,
    remove_duplicate_exemplars,
)
from dtap_core.refinement.polish import polish_exemplars
from dtap_core.run.count_target import CountTarget, resolve_count_target
from dtap_core.run.damping_controller import DampingController, RunStatus
from dtap_core.run.inspection import RunInspection, find_points
from dtap_core.run.memory_guard import check_refinement_memory
from dtap_core.run.reduction import reduce_problem
from dtap_core.run.solver import Solver
from dtap_core.run.step import Step
from dtap_core.similarity.factory import Affinity
from dtap_core.validation import (
    check_count,
    is_auto,
    resolve_seed,
    validate_parameter,
)


class Run(RunInspection):
    """A run of affinity propagation that can be stepped, adjusted and inspected.

    `preference`, `n_clusters`, `damping` and `noise` can be assigned between iterations, also after
    the run has ended, which lets it continue. The methods that return similarities, messages and
    traces are safe to call while another thread advances the run.

    Parameters
    ----------
    X : array-like, sparse matrix, sequence or Problem
        The data. A `Problem` overrides the parameters from `affinity` to `n_jobs`.
    preference, preference_quantile, damping, noise, schedule, convergence_iter, max_iter
        As for `AffinityPropagation`.
    n_clusters, random_state, affinity, algorithm, merge_duplicates, leaf_size, n_jobs
        As for `AffinityPropagation`.
    n_representatives : int, "auto" or None
        As for `AffinityPropagation`, except that the default is all rows.
    cancellation : CancellationToken or None
        Checked while the constructor computes the preference path for `n_clusters`.
    count_cache : CountCache or None
        Shares that part of the path with other runs and paths of the same `X` and `affinity`.
    record : bool
        Whether to log the 28 bytes per point and iteration from which messages and traces are
        reconstructed.
    sample_weight : array-like of shape (n_samples,) or None
        The weight of each row.
    rules : collection of {"exclusion", "inclusion", "extrinsic"}
        The tree's enabled prune rules. They change the work, never the messages.

    Attributes
    ----------
    X, affinity
        As given, for plots. `X` is None if it was a `Problem`.
    problem : Problem
        The prepared data.
    message_problem : Problem
        The points among which messages pass: those of `problem`, or their representatives.
    suggestion : Suggestion or None
        The preference path's suggestion, if `n_clusters` asked for it and there is one.
    """

    def __init__(
        self,
        X: InputData | Problem,
        *,
        preference: ArrayLike | None = None,
        preference_quantile: float | None = None,
        n_clusters: int | str | None = None,
        n_representatives: int | str | None = None,
        damping: float | str = "auto",
        noise: float | str = "auto",
        schedule: str = "classic",
        convergence_iter: int | str = "auto",
        max_iter: int | str = "auto",
        random_state: RandomSeed = 0,
        record: bool = True,
        cancellation: CancellationToken | None = None,
        count_cache: CountCache | None = None,
        affinity: Affinity = "euclidean",
        algorithm: str = "auto",
        sample_weight: ArrayLike | None = None,
        merge_duplicates: bool | str = "auto",
        leaf_size: int | str = "auto",
        rules: Collection[str] = RULES,
        n_jobs: int | None = None,
    ) -> None:
        if preference is not None and preference_quantile is not None:
            raise ValueError(
                "Pass preference or preference_quantile, not both; got a preference and "
                f"preference_quantile={preference_quantile!r}."
            )
        for name, value in (("n_clusters", n_clusters), ("n_representatives", n_representatives)):
            if value is not None:
                validate_parameter(name, value)
        self._controller = DampingController(
            schedule=schedule,
            damping=damping,
            noise=noise,
            convergence_iter=convergence_iter,
            max_iter=max_iter,
        )
        seed = resolve_seed(random_state)
        self.X, self.affinity = None if isinstance(X, Problem) else X, affinity
        if not isinstance(X, Problem):
            X = Problem(
                X,
                affinity=affinity,
                algorithm=algorithm,
                sample_weight=sample_weight,
                merge_duplicates=resolve_merge_duplicates(merge_duplicates, damping, schedule),
                leaf_size=leaf_size,
                rules=rules,
                n_jobs=n_jobs,
            )
        self.problem: Problem = X
        check_refinement_memory(X.n_points)

        self.suggestion: Suggestion | None = None
        self._target: CountTarget | None = None
        self._count_cache = count_cache
        if n_clusters is not None:
            self._target, self.suggestion = resolve_count_target(
                X, n_clusters, preference, cancellation, count_cache
            )
        if self._target is not None:
            preference = self._target.preference
        elif preference_quantile is not None:
            preference = X.compute_quantile(preference_quantile)
        by_row = self._resolve_preference(preference)

        if is_auto(n_representatives) and not is_auto(damping):
            n_representatives = None  # the textbook algorithm
        self.message_problem = reduce_problem(X, n_representatives, by_row, self.n_clusters)
        self._solver = Solver(
            self.message_problem, self._controller, by_row, record=record, seed=seed
        )

    def __repr__(self) -> str:
        return (
            f"<Run: {self.problem.n_rows:,} rows as {self.n_points:,} points, iteration "
            f"{self.iteration}, {len(self.exemplars):,} exemplars, {self.status}>"
        )

    # Settings

    @property
    def preference(self) -> float | Floats:
        """The preference. Assigning None selects the default; any assignment clears the target."""
        return copy(self._solver.preferences.by_row)

    @preference.setter
    def preference(self, value: ArrayLike | None) -> None:
        self._solver.set_preference(self._resolve_preference(value))
        self._target = None

    def _resolve_preference(self, preference: ArrayLike | None) -> float | Floats:
        if preference is not None:
            return self.problem.read_preference(preference)
        if self._controller.is_damping_automatic:
            return self.problem.compute_default_preference()
        return self.problem.compute_quantile(0.5)

    @property
    def n_clusters(self) -> int | None:
        """The count on which `finish` ends, if any. Assigning one also sets `preference`."""
        return None if self._target is None else self._target.n_clusters

    @n_clusters.setter
    def n_clusters(self, value: int) -> None:
        count = check_count("n_clusters", value)
        target, _ = resolve_count_target(
            self.problem, count, self.preference, cache=self._count_cache
        )
        assert target is not None
        self.preference = target.preference
        self._target = target

    @property
    def path_exemplars(self) -> Ints | None:
        """The rows that the preference path has for `n_clusters`, ascending; None without one."""
        if (target := self._target) is None:
            return None
        row_of_point = self.problem.compute_point_preferences(target.preference)[1]
        return np.sort(row_of_point[target.path_exemplars])

    @property
    def n_representatives(self) -> int | None:
        """The number of representatives among which messages pass, or None for all rows."""
        return None if self.message_problem is self.problem else self.n_points

    @property
    def damping(self) -> float:
        """The damping of the next iteration. Assign a number or "auto"."""
        return self._controller.damping

    @damping.setter
    def damping(self, value: float | str) -> None:
        self._controller.set_damping(value)

    @property
    def noise(self) -> float:
        """The noise of the next iteration. Assign a number or "auto"."""
        return self._controller.noise

    @noise.setter
    def noise(self, value: float | str) -> None:
        self._controller.set_noise(value)

    @property
    def schedule(self) -> str:
        """The damping schedule: "classic" or "rho"."""
        return self._controller.schedule

    @property
    def convergence_iter(self) -> int:
        """The number of iterations with unchanged exemplars that means convergence."""
        return self._controller.convergence_iter

    @property
    def max_iter(self) -> int:
        """The iteration at which `status` becomes "exhausted"."""
        return self._controller.max_iter

    @property
    def algorithm(self) -> str:
        """The backend in use: "tree" or "neighbors"."""
        return self.message_problem.backend.name

    # State

    @property
    def iteration(self) -> int:
        """The number of iterations so far."""
        return self._controller.iteration

    @property
    def status(self) -> RunStatus:
        """One of "starting", "settling", "oscillating", or a final status (see `done`)."""
        return self._solver.status

    @property
    def converged(self) -> bool:
        """Whether `status` is "converged"."""
        return self.status == "converged"

    @property
    def done(self) -> bool:
        """Whether `status` is "converged", "exhausted" or "out_of_memory"."""
        return self.status in ("converged", "exhausted", "out_of_memory")

    @property
    def advice(self) -> str:
        """Why the run ended without converging, and which parameters to change."""
        return self._solver.advice

    @property
    def n_points(self) -> int:
        """The number of points that pass messages: distinct rows, or representatives."""
        return self.message_problem.n_points

    @property
    def exemplars(self) -> Ints:
        """The rows whose evidence is positive, ascending."""
        return np.sort(self._row_of_point[self._solver.engine.exemplars])

    @property
    def memory_bytes(self) -> int:
        """The size of the engine's arrays, without X and the log."""
        return self._solver.engine.nbytes

    # Iteration and results

    def advance(self) -> None:
        """Run one iteration without building a `Step`. Running out of memory only sets `status`."""
        with suppress(MemoryError):
            self._solver.run_iteration(collect_statistics=False)

    def step(self) -> Step:
        """Run one iteration.

        Returns
        -------
        Step
            The state after the iteration.

        Raises
        ------
        MemoryError
            If memory runs out. `finish` still gives the result so far.
        """
        pruning = self._solver.run_iteration(collect_statistics=True).pruning
        assert pruning is not None
        return self._build_step(self._solver.engine, pruning, self._solver.records[-1])

    def advance_until_done(
        self,
        *,
        cancellation: CancellationToken | None = None,
        after_iteration: Callable[[Run], object] | None = None,
        after_step: Callable[[Step], object] | None = None,
    ) -> None:
        """Iterate until `done` is true. Running out of memory only sets `status`.

        Parameters
        ----------
        cancellation : CancellationToken or None
            Checked before each iteration or, without callbacks, each batch of short ones.
        after_iteration : callable or None
            Called with this run after each iteration. It may assign settings.
        after_step : callable or None
            Called with each iteration's `Step`, before `after_iteration`. Steps are built only if
            this is given.

        Raises
        ------
        concurrent.futures.CancelledError
            If `cancellation` is cancelled. The run can be resumed or finished.
        """
        while not self.done:
            if cancellation is not None:
                cancellation.raise_if_cancelled()
            if after_step is None and after_iteration is None:
                with suppress(MemoryError):
                    self._solver.run_batch()
            elif after_step is None:
                self.advance()
            else:
                try:
                    step = self.step()
                except MemoryError:
                    if self.status != "out_of_memory":
                        raise
                else:
                    after_step(step)
            if after_iteration is not None:
                after_iteration(self)

    def finish(self, polish: bool = True) -> Clustering:
        """Compute a clustering from the current messages, which are not changed.

        Each exemplar is replaced by the medoid of its cluster among all rows, as in scikit-learn.
        If that does not give `n_clusters`, local search ends on it even without `polish`.

        Parameters
        ----------
        polish : bool
            Whether to then add, drop and swap exemplars until no move raises the net similarity.

        Returns
        -------
        Clustering
        """
        problem, by_row, target = self.problem, self._solver.preferences.by_row, self._target
        preferences = problem.compute_point_preferences(by_row)[0]
        exemplars = self._solver.select_exemplars()
        if isinstance(self.message_problem, RepresentativeProblem):
            exemplars = self.message_problem.source_points[exemplars]
        exemplars = remove_duplicate_exemplars(problem, preferences, exemplars)
        if polish and target is None:
            try:
                exemplars = polish_exemplars(problem, preferences, exemplars)
            except MemoryError:  # reported by `status`; the medoids are still a valid result
                self._solver.stop_for_memory()
                polish = False
        if not polish:
            exemplars = compute_medoids(problem, preferences, exemplars)
        exemplars = remove_duplicate_exemplars(problem, preferences, exemplars)
        if target is not None and (polish or len(exemplars) != target.n_clusters):
            exemplars = target.finish_exemplars(exemplars)
        lists = problem.get_stored_lists()
        assign_points = partial(find_nearest_exemplars, problem, exemplars=exemplars, lists=lists)
        return label_rows(problem, by_row, exemplars, assign_points)

    def assign(self, exemplars: ArrayLike) -> Clustering:
        """Assign each row to its most similar exemplar, at the current preference.

        Parameters
        ----------
        exemplars : array-like of int
            At least one row index.

        Returns
        -------
        Clustering
        """
        points = np.unique(find_points(self.problem, "exemplars", exemplars))
        if len(points) == 0:
            raise ValueError(f"exemplars must contain at least one row; got {exemplars!r}.")
        return label_rows(self.problem, self._solver.preferences.by_row, points)
