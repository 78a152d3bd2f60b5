"""Selection of damping and noise, oscillation detection, and the termination test."""

import math
from collections.abc import Callable
from functools import partial
from typing import Literal

from dtap_core.backends.base import BatchLimits
from dtap_core.messages.rho import count_stable_iterations
from dtap_core.validation import is_auto, validate_parameter

type RunStatus = Literal[
    "starting", "settling", "oscillating", "converged", "exhausted", "out_of_memory"
]

# Damping 0.9 without noise finds the best exemplars, but converges slowly on large clusters and on
# thousands of clusters at once. Noise at a lower damping is faster in both cases. It also
# suits representatives, whose exemplars the polish moves anyway.
MAX_NOISELESS_POINTS = 20_000
MAX_NOISELESS_CLUSTER_SIZE = 1_000
MAX_NOISELESS_CLUSTER_COUNT, MIN_COUNTED_POINTS = 1_000, 5_000
SMALL_CLUSTER_SIZE = 50
# The dampings to try in order while the exemplars keep changing. A limit cycle at one damping
# seldom persists at the next. Without noise, only a higher damping helps.
RETRY_DAMPINGS = (0.7, 0.6, 0.8, 0.5, 0.9, 0.75, 0.95)
LOW_NOISE_RETRY_DAMPINGS = (0.95, 0.97, 0.98, 0.99)
MAX_OSCILLATION_PAUSE = 3  # exemplars that are equal for more iterations have stopped changing
HYSTERESIS_PER_RETRY = 0.1  # for each retry after the first, as a fraction of the median |R_jj|
# Among many clusters, a few marginal exemplars change long after the others have settled, each
# setting off the next. This *tail* takes most of the iterations, and gains about 0.01%.
MIN_TAIL_EXEMPLARS, MAX_TAIL_CHANGE_FRACTION, TAIL_WINDOW_LENGTH = 500, 0.01, 5
# A strong bias ends it sooner, but suits only noisy runs with small clusters: at a high damping it
# changes exemplars itself, and among large clusters the polish cannot make up the loss.
TAIL_HYSTERESIS, STRONG_TAIL_HYSTERESIS = 0.3, 2.0


class DampingController:
    """Resolves the "auto" settings of a run, and derives its status from the exemplar changes.

    Explicit settings are never changed. Each `_fixed_*` field is None where the setting is "auto".

    Attributes
    ----------
    schedule : {"classic", "rho"}
        Whether `damping` applies to R and A, or to ρ.
    damping, noise : float
        The values for the next iteration.
    convergence_iter, max_iter : int
        The current termination limits.
    """

    def __init__(
        self,
        *,
        schedule: str,
        damping: float | str,
        noise: float | str,
        convergence_iter: int | str,
        max_iter: int | str,
    ) -> None:
        validate_parameter("schedule", schedule)
        self.schedule = schedule
        self._fixed_convergence_iter = _parse_setting("convergence_iter", convergence_iter, int)
        self._fixed_max_iter = _parse_setting("max_iter", max_iter, int)
        self._max_iter_origin = 0  # the iteration from which a fixed `max_iter` counts
        self._fixed_noise: float | None = None
        self._point_count, self._is_reduced = 1, False
        self._estimate_cluster_size: Callable[[], float] = partial(float, 1)
        self._change_counts: list[int] = []  # per iteration: exemplars added or removed
        self._exemplar_count = 0
        self.set_damping(damping)
        self.set_noise(noise)

    def set_damping(self, damping: float | str) -> None:
        """Fix the damping, or make it automatic, and restart the convergence test."""
        self._fixed_damping = _parse_setting("damping", damping, float)
        self._restart_control()

    def set_noise(self, noise: float | str) -> None:
        """Fix the noise, or make it automatic, and restart the convergence test."""
        self._fixed_noise = _parse_setting("noise", noise, float)
        self._restart_control()

    def set_problem_size(
        self, point_count: int, estimate_cluster_size: Callable[[], float], *, is_reduced: bool
    ) -> None:
        """Restart for a new preference. The estimate is only computed if a setting needs it.

        `is_reduced` means that the points are representatives.
        """
        self._is_reduced = is_reduced
        self._point_count, self._estimate_cluster_size = point_count, estimate_cluster_size
        self._restart_control()

    def _restart_control(self) -> None:
        if self._fixed_max_iter and self.iteration >= self._max_iter_origin + self._fixed_max_iter:
            self._max_iter_origin = self.iteration  # an exhausted run continues after a change
        self._start_iteration = self._last_retry_iteration = self.iteration
        self._stable_iterations = self._retry_count = 0
        self._tail_hysteresis = 0.0
        self._apply_settings(*self._choose_initial_settings())

    def _choose_initial_settings(self) -> tuple[float, float]:
        """Return the damping and the noise to start with."""
        if self._fixed_damping is not None:
            return self._fixed_damping, 0.0 if self.schedule == "classic" else 1.0
        if self._has_low_noise:
            # With m points per cluster, runs do not oscillate while 1 − λ ≤ 0.5/√m.
            stable_damping = 1 - 0.5 / math.sqrt(self._estimate_cluster_size())
            return round(min(max(stable_damping, 0.9), 0.98), 3), 0.0
        if self._is_reduced or self.schedule == "rho" or self._has_many_points_or_clusters():
            return 0.7 if self._estimate_cluster_size() < SMALL_CLUSTER_SIZE else 0.8, 1.0
        has_large_clusters = (
            self._point_count > MAX_NOISELESS_CLUSTER_SIZE
            and self._estimate_cluster_size() > MAX_NOISELESS_CLUSTER_SIZE
        )
        return 0.9, 1.0 if has_large_clusters else 0.0

    def _has_many_points_or_clusters(self) -> bool:
        return self._point_count > MAX_NOISELESS_POINTS or (
            self._point_count > MIN_COUNTED_POINTS
            and self._point_count > MAX_NOISELESS_CLUSTER_COUNT * self._estimate_cluster_size()
        )

    def _apply_settings(self, damping: float, noise: float) -> None:
        self.damping = damping
        self.noise = noise if self._fixed_noise is None else self._fixed_noise
        # A message responds over about 1/(1 − λ) iterations, so a constant `convergence_iter`
        # would end a heavily damped run while its messages are still moving.
        time_constant = 1 / (1 - damping)
        self.convergence_iter = self._fixed_convergence_iter or max(15, round(3 * time_constant))
        self._window_length = max(15, round(4 * time_constant))
        budget = 3000 if self._fixed_damping is None else max(200, round(100 * time_constant))
        self.max_iter = self._start_iteration + budget + (self._fixed_convergence_iter or 0)
        if self._fixed_max_iter:
            self.max_iter = self._max_iter_origin + self._fixed_max_iter

    @property
    def is_damping_automatic(self) -> bool:
        """Whether `damping` is "auto"."""
        return self._fixed_damping is None

    @property
    def _has_low_noise(self) -> bool:
        return self._fixed_noise is not None and self._fixed_noise < 0.5

    @property
    def hysteresis(self) -> float:
        """The preference bias towards each point's latest state, relative to the median |R_jj|.

        It is 0 until the tail, or until retries with other dampings have failed. It is always 0 if
        the noise is fixed.
        """
        if self._fixed_noise is not None:
            return 0.0
        return HYSTERESIS_PER_RETRY * max(0, self._retry_count - 1) + self._tail_hysteresis

    @property
    def is_in_tail(self) -> bool:
        """Whether nearly all of many exemplars have settled, so that `hysteresis` applies."""
        return self._tail_hysteresis > 0

    def _choose_tail_hysteresis(self) -> float:
        is_strong = (
            self.noise > 0
            and not self._is_reduced
            and self._estimate_cluster_size() < SMALL_CLUSTER_SIZE
        )
        return STRONG_TAIL_HYSTERESIS if is_strong else TAIL_HYSTERESIS

    @property
    def iteration(self) -> int:
        """The number of iterations recorded."""
        return len(self._change_counts)

    def record_iteration(self, exemplar_count: int, change_count: int) -> None:
        """Record an iteration's result, and choose the settings of the next iteration."""
        self._change_counts.append(change_count)
        self._exemplar_count = exemplar_count
        self._stable_iterations = count_stable_iterations(self._stable_iterations, change_count)
        if not self.is_in_tail and self._has_reached_tail():
            self._tail_hysteresis = self._choose_tail_hysteresis()
        may_retry = self.iteration >= self._earliest_retry_iteration
        if may_retry and self._is_stalled() and not self._has_converged():
            dampings = LOW_NOISE_RETRY_DAMPINGS if self._has_low_noise else RETRY_DAMPINGS
            self._apply_settings(dampings[self._retry_count % len(dampings)], noise=1.0)
            self._retry_count += 1
            self._last_retry_iteration = self.iteration

    def get_batch_limits(self) -> BatchLimits:
        """Return the limits within which iterations have the current settings, whatever results.

        The run cannot end, and `hysteresis` cannot apply, before the last of them.
        """
        end = min(self.max_iter, self._earliest_retry_iteration, self._earliest_tail_iteration)
        max_length = 1 if self.hysteresis else max(1, int(end) - self.iteration)
        return BatchLimits(
            max_length=max_length,
            # Without exemplars a run cannot converge, and the first exemplar restarts the count.
            stable_count=self._stable_iterations if self._exemplar_count else -max_length,
            max_stable_count=self.convergence_iter,
        )

    @property
    def _earliest_retry_iteration(self) -> float:
        if self._fixed_damping is not None:
            return math.inf
        # The initial settings get twice as long, to cover the initial surge of exemplars.
        interval = max(self._window_length, 25) * (2 if self._retry_count else 4)
        return self._last_retry_iteration + interval

    @property
    def _earliest_tail_iteration(self) -> float:
        is_automatic = self._fixed_damping is None and self._fixed_noise is None
        return self._start_iteration + 2 * self._window_length if is_automatic else math.inf

    def _has_reached_tail(self) -> bool:
        if self._exemplar_count < MIN_TAIL_EXEMPLARS:
            return False
        change_rate = sum(self._change_counts[-TAIL_WINDOW_LENGTH:]) / TAIL_WINDOW_LENGTH
        return (
            self.iteration >= self._earliest_tail_iteration
            and 0 < change_rate <= MAX_TAIL_CHANGE_FRACTION * self._exemplar_count
        )

    def _is_stalled(self) -> bool:
        """Return whether the latest window had nearly as many changes as the one before."""
        length = self._window_length
        previous_changes = sum(self._change_counts[-2 * length : -length])
        recent_changes = sum(self._change_counts[-length:])
        is_idle = recent_changes == 0 and self._exemplar_count == 0
        return recent_changes > 0.6 * previous_changes or is_idle

    def _has_converged(self) -> bool:
        """Apply scikit-learn's convergence test."""
        return (
            self._exemplar_count > 0
            and self._stable_iterations >= self.convergence_iter
            and self.iteration > self.convergence_iter
        )

    def _is_oscillating(self) -> bool:
        length = self._window_length
        is_too_early = self.iteration - self._start_iteration < 2 * length
        if is_too_early or self._stable_iterations > length // 2:
            return False
        recent_changes = sum(self._change_counts[-length:])
        return recent_changes > max(4, self._exemplar_count / 4) and self._is_stalled()

    @property
    def status(self) -> RunStatus:
        """The status after the latest iteration."""
        if self._has_converged():
            return "converged"
        if self.iteration >= self.max_iter:
            return "exhausted"
        if self._stable_iterations <= MAX_OSCILLATION_PAUSE and self._is_oscillating():
            return "oscillating"
        return "settling" if self._exemplar_count else "starting"

    @property
    def advice(self) -> str:
        """The parameters to change if the run has not converged."""
        if self._fixed_damping is not None and self._is_oscillating():
            return "It was oscillating: raise damping or noise, or use damping='auto'."
        if self._fixed_max_iter:
            return "Raise max_iter, or use max_iter='auto'."
        return "Raise max_iter or noise, or try another damping or random_state."


def _parse_setting[T: (int, float)](name: str, value: T | str, number_type: type[T]) -> T | None:
    """Return the validated `value` as a number, or None if it is "auto"."""
    validate_parameter(name, value)
    return None if is_auto(value) else number_type(value)
