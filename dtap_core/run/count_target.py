"""A target cluster count: the preference at which messages pass, and the step that ends on it."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from dtap_core.arrays import Floats, Ints
from dtap_core.cancellation import CancellationToken
from dtap_core.path.suggestion import Suggestion, suggest_cluster_count
from dtap_core.problem import Problem
from dtap_core.refinement.count_cache import CountCache
from dtap_core.refinement.counts import CountSolver
from dtap_core.validation import is_auto, is_suggested


@dataclass(frozen=True, kw_only=True)
class CountTarget:
    """A cluster count, with the part of the preference path that leads to it.

    Attributes
    ----------
    n_clusters : int
    preference : float or ndarray of shape (n_rows,)
        The preference at which the path has `n_clusters`.
    path_exemplars : ndarray of shape (n_clusters,)
        The path's exemplar points.
    solver : CountSolver
    """

    n_clusters: int
    preference: float | Floats
    path_exemplars: Ints
    solver: CountSolver

    def finish_exemplars(self, exemplars: Ints) -> Ints:
        """Return exactly `n_clusters` points: the better of the path's and `exemplars` resized."""
        return self.solver.finish_count(self.n_clusters, exemplars)


def resolve_count_target(
    problem: Problem,
    n_clusters: int | str,
    preference: ArrayLike | None,
    cancellation: CancellationToken | None = None,
    cache: CountCache | None = None,
) -> tuple[CountTarget | None, Suggestion | None]:
    """Compute as much of the preference path as `n_clusters` needs.

    Parameters
    ----------
    problem : Problem
        All rows.
    n_clusters : int, "auto" or "auto_if_clear"
    preference : float, array-like of shape (n_rows,) or None
        Per-row preferences keep their differences. A scalar has no effect.
    cancellation : CancellationToken or None
        Checked only during this call.
    cache : CountCache or None

    Returns
    -------
    target : CountTarget or None
        None if there is no suggestion, or if "auto_if_clear" rejects it.
    suggestion : Suggestion or None
        None if `n_clusters` is a number.
    """
    row_offsets = problem.compute_row_offsets(preference)
    base_preferences = problem.compute_point_preferences(row_offsets)[0]
    solver = CountSolver(problem, base_preferences, cancellation, cache)
    suggestion = None
    if is_suggested(n_clusters):
        suggestion = suggest_cluster_count(solver)
        if suggestion is None or not (suggestion.clear or is_auto(n_clusters)):
            return None, suggestion
        n_clusters = suggestion.n_clusters
    solution = solver.solve_count(int(n_clusters))
    solver.cancellation = None  # a cancelled run can still be finished
    target = CountTarget(
        n_clusters=int(n_clusters),
        preference=solution.preference + row_offsets,
        path_exemplars=solution.exemplars,
        solver=solver,
    )
    return target, suggestion
