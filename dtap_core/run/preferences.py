"""The user's preference, and the perturbed copy that message passing uses to break ties."""

import numpy as np

from dtap_core.arrays import Floats, Ints
from dtap_core.limits import MAX_ABS_PREFERENCE
from dtap_core.problem import Problem

MAX_RELATIVE_JITTER = 1e-12


class Preferences:
    """One preference setting, in each of the forms that a run needs.

    Attributes
    ----------
    by_row : float or ndarray of shape (n_rows,)
        The validated preference, which is −∞ for a barred row.
    by_point : ndarray of shape (n_points,)
        The preference of each point of the messages' problem.
    perturbed : ndarray of shape (n_points,)
        `by_point` made finite, with jitter and any hysteresis. Only the messages use these.
    is_barred : ndarray of shape (n_points,)
        Whether the point may not be an exemplar.
    row_of_point : ndarray of shape (n_points,)
        The representative row of each point.
    """

    def __init__(self, problem: Problem, by_row: float | Floats, seed: int) -> None:
        self.by_row = by_row
        self.by_point, self.row_of_point = problem.compute_point_preferences(self.by_row)
        self.is_barred = self.by_point == -np.inf
        self._finite = self.by_point
        if self.is_barred.any():
            lowest = self.by_point[~self.is_barred].min() - 1e3 * problem.estimate_cost()
            self._finite = np.maximum(self.by_point, 2 * min(lowest, 0.0))
        self._rng = np.random.default_rng(seed)
        jitter = self._rng.uniform(-MAX_RELATIVE_JITTER, MAX_RELATIVE_JITTER, problem.n_points)
        # Relative jitter cannot move a preference of 0, which may tie with similarities of 0.
        self.perturbed = self._jittered = self._finite * (1 + jitter) + 1e-250 * np.abs(jitter)

    def remove_hysteresis(self) -> bool:
        """Undo `apply_hysteresis`, and return whether there was any."""
        had_hysteresis, self.perturbed = self.perturbed is not self._jittered, self._jittered
        return had_hysteresis

    def apply_hysteresis(self, points: Ints, evidence: Floats, strength: float) -> None:
        """Bias the preferences of `points` in the direction of their `evidence`.

        On lattices, equally good exemplars can otherwise replace one another indefinitely, at any
        damping. The bias is random, from half of `strength` to `strength`.
        """
        bias = min(strength, MAX_ABS_PREFERENCE) * self._rng.uniform(0.5, 1, len(points))
        self.perturbed = self.perturbed.copy()  # the iteration log references the old array
        self.perturbed[points] = self._finite[points] + np.sign(evidence[points]) * bias
