"""Polishing: local search at the preferences of a run."""

import numpy as np

from dtap_core.arrays import Floats, Ints
from dtap_core.problem import Problem
from dtap_core.refinement.labels import compute_medoids
from dtap_core.refinement.local_search import LocalSearch
from dtap_core.refinement.solution import Solution, evaluate_exemplars, is_better, link_all_points
from dtap_core.refinement.spaces.base import PointSet, SearchSpace
from dtap_core.refinement.spaces.selection import create_space

MAX_ENUMERATED_POINTS = 12
MAX_EXHAUSTED_POINTS = 5_000


def polish_exemplars(problem: Problem, preferences: Floats, exemplars: Ints) -> Ints:
    """Improve exemplars by add, drop and swap moves.

    Up to 5,000 points no single move improves the result, and up to 12 it is optimal.

    Parameters
    ----------
    problem : Problem
    preferences : ndarray of shape (n_points,)
        −∞ bars a point from being an exemplar.
    exemplars : ndarray of int
        Sorted points.

    Returns
    -------
    ndarray of int
        The improved exemplars, sorted.
    """
    exemplars = exemplars[preferences[exemplars] > -np.inf]
    if len(exemplars) == 0:
        exemplars = np.array([preferences.argmax()])
    space = create_space(
        PointSet(problem.similarity, problem.weights, preferences), problem.threads
    )
    space.stored_lists = problem.get_stored_lists()
    solution = link_all_points(space, space.from_source(exemplars))
    if is_exhausted := space.n <= MAX_EXHAUSTED_POINTS:
        # The medoid step selects among equally good members as scikit-learn does.
        medoids = compute_medoids(problem, preferences, space.to_source(solution.exemplars))
        solution = evaluate_exemplars(space, space.from_source(medoids))
    search = LocalSearch(space, solution)
    search.improve_thoroughly()
    if is_exhausted:
        search.exhaust_moves()
    solution = search.solution
    if space.n <= MAX_ENUMERATED_POINTS:
        solution = _enumerate_exemplar_sets(space, solution)
    return space.to_source(_separate_unrelated_points(space, solution))


def _enumerate_exemplar_sets(space: SearchSpace, incumbent: Solution) -> Solution:
    """Return the best of all exemplar sets. In a tie, return `incumbent`."""
    n, (similarity, weights, preferences) = space.n, space.points
    S = weights[:, None] * similarity.compute_block(np.arange(n))
    terms = np.full((1, n), -np.inf)  # row k is for the set that contains j if bit j of k is set
    for j in range(n):
        terms = np.concatenate([terms, np.maximum(terms, S[:, j])])
    is_exemplar = (np.arange(2**n)[:, None] >> np.arange(n) & 1).astype(bool)
    terms = np.where(is_exemplar, preferences, terms)
    best = terms.sum(axis=1).argmax()
    if is_better(terms[best], incumbent.terms):
        return evaluate_exemplars(space, np.flatnonzero(is_exemplar[best]))
    return incumbent


def _separate_unrelated_points(space: SearchSpace, solution: Solution) -> Ints:
    """Return the exemplars and the points that would join theirs at similarity 0 for no gain.

    Zero means "unrelated" only if other similarities are positive. Among negative distances it
    means "equal", and such points share a cluster.
    """
    similarity, _, preferences = space.points
    values = solution.ranking.values[0] + similarity.offset
    points = np.flatnonzero((values == 0) & (preferences >= solution.terms))
    if len(points) and ((values > 0) & (values < np.inf)).any():
        return np.union1d(solution.exemplars, points)
    return solution.exemplars
