"""Complete runs that share one `Problem`."""

import time
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from dtap_core.arrays import Floats, InputData, Ints
from dtap_core.point_mapping import resolve_merge_duplicates
from dtap_core.problem import Problem
from dtap_core.refinement.labels import Clustering
from dtap_core.run.run import Run
from dtap_core.similarity.factory import Affinity
from dtap_core.validation import validate_parameter

_PROBLEM_PARAMETERS = ("algorithm", "sample_weight", "leaf_size", "rules", "n_jobs")


@dataclass(frozen=True, kw_only=True)
class Trial:
    """The result of one complete run.

    Attributes
    ----------
    clustering : Clustering
        The result.
    preference : float or ndarray of shape (n_samples,)
        The preference of the run.
    n_iter : int
        The number of iterations.
    converged : bool
        Whether the run converged.
    advice : str
        `Run.advice`, or "" if the run converged.
    damping, noise : float
        The final values.
    seconds : float
        The wall-clock time, with refinement.
    """

    clustering: Clustering
    preference: float | Floats
    n_iter: int
    converged: bool
    advice: str
    damping: float
    noise: float
    seconds: float


@dataclass(frozen=True, kw_only=True)
class TrialRunner:
    """Runs affinity propagation repeatedly on one `Problem`, whose index is built once.

    Create one with `from_data`.

    Attributes
    ----------
    problem : Problem
        The prepared data.
    run_settings : dict
        The keyword arguments of `Run` that `problem` does not determine.
    polish : bool
        Passed to `Run.finish`.
    """

    problem: Problem
    run_settings: dict[str, Any]
    polish: bool

    @classmethod
    def from_data(
        cls,
        X: InputData,
        *,
        affinity: Affinity = "euclidean",
        polish: bool = True,
        **settings: Any,
    ) -> Self:
        """Create a runner whose runs equal `Run(X, affinity=affinity, **settings)`.

        Parameters
        ----------
        X : array-like, sparse matrix or sequence
            The data.
        affinity, polish
            See the class's attributes.
        **settings
            Any other keyword arguments of `Run`, except `record`.

        Returns
        -------
        TrialRunner
        """
        validate_parameter("polish", polish)
        problem_settings = {
            name: settings.pop(name) for name in _PROBLEM_PARAMETERS if name in settings
        }
        merge_duplicates = resolve_merge_duplicates(
            settings.pop("merge_duplicates", "auto"),
            settings.get("damping", "auto"),
            settings.get("schedule", "classic"),
        )
        problem = Problem(
            X, affinity=affinity, merge_duplicates=merge_duplicates, **problem_settings
        )
        return cls(
            problem=problem,
            run_settings=settings,
            polish=polish,
        )

    def create_run(self, **overrides: Any) -> Run:
        """Create an unrecorded run at iteration 0.

        Parameters
        ----------
        **overrides
            Replacements for `run_settings`. A `preference` also replaces `preference_quantile`.

        Returns
        -------
        Run
        """
        if "preference" in overrides:
            overrides["preference_quantile"] = None
        return Run(self.problem, record=False, **(self.run_settings | overrides))

    def run_trial(self, **overrides: Any) -> Trial:
        """Create a run, advance it until it is done, and finish it.

        Parameters
        ----------
        **overrides
            As for `create_run`.

        Returns
        -------
        Trial
        """
        start_time = time.perf_counter()
        run = self.create_run(**overrides)
        run.advance_until_done()
        clustering = run.finish(self.polish)
        return Trial(
            clustering=clustering,
            preference=run.preference,
            n_iter=run.iteration,
            converged=run.converged,
            advice="" if run.converged else run.advice,
            damping=run.damping,
            noise=run.noise,
            seconds=time.perf_counter() - start_time,
        )


def compute_break_even_preference(
    left: tuple[float, Clustering], right: tuple[float, Clustering]
) -> float:
    """Return the preference at which two clusterings have equal net similarity.

    Each argument is a preference and the clustering found there. Net similarity is linear in the
    preference, with the cluster count as its slope. If any count between the two is optimal at
    some preference, it is optimal at this one.
    """

    def compute_intercept(preference: float, clustering: Clustering) -> float:
        return clustering.net_similarity - len(clustering.exemplars) * preference

    slope_difference = len(right[1].exemplars) - len(left[1].exemplars)
    return (compute_intercept(*left) - compute_intercept(*right)) / slope_difference


def get_exemplar_points(problem: Problem, exemplar_rows: ArrayLike) -> Ints:
    """Return the sorted points of `exemplar_rows`."""
    return np.unique(problem.point_of_row[np.asarray(exemplar_rows)])
