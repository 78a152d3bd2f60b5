"""Labels from exemplars, and scikit-learn's medoid step.

`preferences` and `exemplars` are indexed by point, and `exemplars` is sorted.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from dtap_core.arrays import Floats, Ints
from dtap_core.backends.neighbor_lists.queries import StoredLists
from dtap_core.grouping import find_cluster_maxima
from dtap_core.problem import Problem


@dataclass(frozen=True)
class Clustering:
    """A clustering of the user's rows, in which `exemplars[labels[i]]` is the exemplar of row i.

    Attributes
    ----------
    exemplars : ndarray of shape (n_clusters,)
        The row indices of the exemplars, in ascending order.
    labels : ndarray of shape (n_rows,)
        The cluster of each row, or −1 if every link to an exemplar is forbidden.
    net_similarity : float
        The exemplars' preferences plus every other row's weighted similarity to its exemplar.
    """

    exemplars: Ints
    labels: Ints
    net_similarity: float


def find_nearest_exemplars(
    problem: Problem, preferences: Floats, exemplars: Ints, lists: StoredLists | None = None
) -> tuple[Ints, Floats]:
    """Assign each point to its most similar exemplar, which `lists` may already contain.

    Returns
    -------
    nearest : ndarray of shape (n_points,)
        Each point's exemplar, or −1 if every link to one is forbidden.
    terms : ndarray of shape (n_points,)
        Each point's term of the net similarity.
    """
    if lists is None:
        nearest, terms, _, _ = problem.find_top_two(np.arange(problem.n_points), exemplars)
    else:
        largest = lists.rank_columns(exemplars, 1, problem.threads)
        positions, values = largest.columns[:, 0], largest.values[:, 0]
        nearest, terms = np.append(exemplars, -1)[positions], problem.weights * values
        if len(unlisted := np.flatnonzero(values <= lists.floor)):
            nearest[unlisted], terms[unlisted], _, _ = problem.find_top_two(unlisted, exemplars)
    nearest[exemplars], terms[exemplars] = exemplars, preferences[exemplars]
    return nearest, terms


def compute_medoids(problem: Problem, preferences: Floats, exemplars: Ints) -> Ints:
    """Replace each exemplar by the best member of its cluster.

    A point with no link to any exemplar becomes an exemplar too.
    """
    nearest, _ = find_nearest_exemplars(problem, preferences, exemplars)
    clusters = np.where(nearest < 0, np.arange(problem.n_points), nearest)
    scores = preferences + problem.similarity.compute_cluster_totals(clusters, problem.weights)
    return np.sort(find_cluster_maxima(scores, clusters))


def remove_duplicate_exemplars(problem: Problem, preferences: Floats, exemplars: Ints) -> Ints:
    """Keep the most preferred of equal exemplars, so that duplicate rows share a cluster."""
    if not (problem.may_have_duplicates and problem.similarity.has_items):
        return np.sort(exemplars)
    exemplars = exemplars[np.argsort(-preferences[exemplars], kind="stable")]
    first_duplicates = problem.similarity.select_rows(exemplars).find_first_duplicates()
    return np.sort(exemplars[first_duplicates == np.arange(len(exemplars))])


def label_rows(
    problem: Problem,
    preference: float | Floats,
    exemplars: Ints,
    assign_points: Callable[[Floats], tuple[Ints, Floats]] | None = None,
) -> Clustering:
    """Build the clustering of the user's rows.

    Parameters
    ----------
    problem : Problem
    preference : float or ndarray of shape (n_rows,)
        The user's preference, by row.
    exemplars : ndarray of int
        Sorted points.
    assign_points : callable or None
        A faster `find_nearest_exemplars` for `exemplars`, which takes the points' preferences.

    Returns
    -------
    Clustering
    """
    preferences, row_of_point = problem.compute_point_preferences(preference)
    assign_points = assign_points or partial(find_nearest_exemplars, problem, exemplars=exemplars)
    nearest, terms = assign_points(preferences)
    exemplar_rows = np.sort(row_of_point[exemplars])
    exemplar_of_row = problem.to_rows(np.append(row_of_point, -1)[nearest], missing=-1)
    if len(zero_weight_rows := np.flatnonzero(problem.point_of_row < 0)):
        top_two = problem.row_similarity.find_top_two(zero_weight_rows, exemplar_rows)
        exemplar_of_row[zero_weight_rows] = top_two.best
    exemplar_of_row[problem.row_similarity.empty_rows] = -1
    label_of_exemplar = np.full(problem.n_rows + 1, -1)  # the extra entry maps −1 to −1
    label_of_exemplar[exemplar_rows] = np.arange(len(exemplar_rows))
    return Clustering(
        exemplars=exemplar_rows,
        labels=label_of_exemplar[exemplar_of_row],
        net_similarity=float(terms.sum() + problem.offset),
    )


def compute_mean_error(problem: Problem, exemplars: Ints, peak: float) -> float:
    """Return the weighted mean of `peak` minus each row's similarity to its exemplar."""
    all_points = np.arange(problem.n_points)
    errors = peak * problem.weights - problem.find_top_two(all_points, exemplars).first
    errors[exemplars] = 0.0
    return float(errors.sum() / problem.weights.sum())
