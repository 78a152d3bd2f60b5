"""The results of local search for each cluster count, which runs and paths can share."""

import hashlib
from dataclasses import dataclass, field

import numpy as np

from dtap_core.arrays import Floats, Ints
from dtap_core.problem import Problem


@dataclass
class CountResults:
    """What `CountSolver` has computed for one problem. Each dict is keyed by the count."""

    min_count: int | None = None
    exemplars: dict[int, Ints] = field(default_factory=dict)  # numbered as in the search space
    fits: dict[int, float] = field(default_factory=dict)
    mean_errors: dict[int, float] = field(default_factory=dict)


class CountCache:
    """Lets runs and preference paths of one data set compute each cluster count only once.

    Pass the same instance as `count_cache` to `Run` and to `compute_preference_path`, from any
    thread. It changes no result. All its users must have the same `X` and `affinity`, which is not
    checked. Their other settings may differ.
    """

    def __init__(self) -> None:
        self._results_by_digest: dict[bytes, CountResults] = {}

    def get_results(self, problem: Problem, base_preferences: Floats) -> CountResults:
        """Return the shared results for the points and weights of `problem`."""
        digest = hashlib.sha256()
        for array in (problem.point_of_row, problem.weights, base_preferences):
            digest.update(np.ascontiguousarray(array).data)
        return self._results_by_digest.setdefault(digest.digest(), CountResults())
