"""The message passing of a run, by point: the engine and what adjusts it between iterations."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from dtap_core.arrays import Floats, Ints
from dtap_core.problem import Problem, RepresentativeProblem
from dtap_core.run.damping_controller import DampingController, RunStatus
from dtap_core.run.iteration import Engine, IterationResult, IterationSettings
from dtap_core.run.iteration_log import IterationLog
from dtap_core.run.memory_guard import MemoryGuard
from dtap_core.run.preferences import Preferences


class IterationRecord(NamedTuple):
    """The settings that one iteration used, and the status after it."""

    iteration: int
    preferences: Preferences
    damping: float
    noise: float
    status: RunStatus


class Solver:
    """Coordinates the engine, damping controller, tie-breaking, log and memory guard of one run.

    It works on the points of `problem`, which may be representatives. `Run` is its public
    interface, and translates to and from the user's rows.
    """

    def __init__(
        self,
        problem: Problem,
        controller: DampingController,
        preference: float | Floats,
        *,
        record: bool,
        seed: int,
    ) -> None:
        self._problem, self._controller, self._seed = problem, controller, seed
        self._memory_guard = MemoryGuard(problem.n_points, controller.schedule, record)
        self._is_out_of_memory = False
        is_damped = controller.schedule == "classic"
        preferences = Preferences(problem, preference, seed)
        problem.expect_preferences(preferences.by_point)
        try:
            self.engine = Engine(problem.backend, problem.threads, is_damped=is_damped, seed=seed)
        except MemoryError:
            message = f"This run does not fit in memory. {self._memory_guard.advice}"
            raise MemoryError(message) from None
        self.log = IterationLog(problem, is_enabled=record, is_damped=is_damped, seed=seed)
        self.records: deque[IterationRecord] = deque(maxlen=None if record else 1)
        self._apply_preferences(preferences)

    def set_preference(self, preference: float | Floats) -> None:
        """Use the validated `preference` from the next iteration, and restart the controller."""
        self._apply_preferences(Preferences(self._problem, preference, self._seed))

    def _apply_preferences(self, preferences: Preferences) -> None:
        problem, self.preferences = self._problem, preferences
        self.engine.set_preference(self.preferences.perturbed)
        self._controller.set_problem_size(
            problem.n_points,
            partial(problem.estimate_cluster_size, self.preferences.by_point),
            is_reduced=isinstance(problem, RepresentativeProblem),
        )

    @property
    def status(self) -> RunStatus:
        return "out_of_memory" if self._is_out_of_memory else self._controller.status

    @property
    def advice(self) -> str:
        if self._is_out_of_memory:
            outcome, remedy = "ran out of memory", self._memory_guard.advice
        else:
            outcome, remedy = "had not converged", self._controller.advice
        return (
            f"Affinity propagation {outcome} after {self._controller.iteration} iterations. The "
            f"clustering is valid, but may not be the best. {remedy}"
        )

    def run_iteration(self, *, collect_statistics: bool) -> IterationResult:
        """Run one iteration. If memory runs out, set `status` and raise MemoryError."""
        iterate = partial(self.engine.iterate, collect_statistics=collect_statistics)
        return self._run_iterations(lambda settings: [iterate(settings)])[0]

    def run_batch(self) -> None:
        """Do what one or more calls of `run_iteration` do, faster, but never beyond the end."""
        limits = self._controller.get_batch_limits()
        if self.log.is_enabled:
            limits = limits._replace(max_length=1)
        self._run_iterations(partial(self.engine.iterate_batch, limits=limits))

    def _run_iterations(
        self, iterate: Callable[[IterationSettings], list[IterationResult]]
    ) -> list[IterationResult]:
        if self._is_out_of_memory:
            raise MemoryError(self._memory_guard.advice)
        engine, controller = self.engine, self._controller
        settings = self._get_iteration_settings()
        damping, noise = controller.damping, controller.noise  # it may now select new values
        if not controller.hysteresis and self.preferences.remove_hysteresis():  # a setting changed
            engine.set_preference(self.preferences.perturbed)
        previous_mask = engine.exemplar_mask if controller.hysteresis else None
        try:
            results = iterate(settings)
            self.log.append_entry(engine, settings, self.preferences.perturbed)
        except MemoryError:  # the tracked pairs can exceed any estimate
            self.stop_for_memory()
            raise MemoryError(self.advice) from None
        if previous_mask is not None and results[0].change_count:
            self._apply_hysteresis(np.flatnonzero(previous_mask != engine.exemplar_mask))
        was_in_tail = controller.is_in_tail
        for result in results:
            controller.record_iteration(result.exemplar_count, result.change_count)
        if controller.is_in_tail and not was_in_tail:
            self._apply_hysteresis(np.arange(self._problem.n_points))
        if self._memory_guard.should_stop(controller.iteration):
            self.stop_for_memory()
        self.records.append(
            IterationRecord(controller.iteration, self.preferences, damping, noise, self.status)
        )
        return results

    def select_exemplars(self) -> Ints:
        """Return the current exemplars or, if there are none, the point with the most evidence."""
        exemplars, is_barred = self.engine.exemplars, self.preferences.is_barred
        if len(exemplars := exemplars[~is_barred[exemplars]]):
            return exemplars
        return np.array([np.where(is_barred, -np.inf, self.engine.evidence).argmax()])

    def _get_iteration_settings(self) -> IterationSettings:
        damping, noise = self._controller.damping, self._controller.noise
        if self._controller.schedule == "classic":
            return IterationSettings(damping=damping, rho_damping=0.0, noise=noise)
        return IterationSettings(damping=0.0, rho_damping=damping, noise=noise)

    def _apply_hysteresis(self, points: Ints) -> None:
        engine, preferences = self.engine, self.preferences
        scale = engine.median_self_responsibility
        if preferences.is_barred.any():  # R_jj of a barred point is arbitrarily low
            scale = np.median(np.abs(preferences.by_point - engine.first)[~preferences.is_barred])
        strength = self._controller.hysteresis * scale
        preferences.apply_hysteresis(points, engine.evidence, strength)
        engine.set_preference(preferences.perturbed)

    def stop_for_memory(self) -> None:
        """Make `status` "out_of_memory", and free the messages' history."""
        self._is_out_of_memory = True
        self.engine.release_memory()  # so that refinement has enough
