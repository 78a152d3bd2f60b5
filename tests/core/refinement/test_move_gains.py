"""The scan of move gains, against the net similarity of every move."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from dtap_core import Problem
from dtap_core.refinement.local_search import LocalSearch
from dtap_core.refinement.move_gains import compute_best_gains
from dtap_core.refinement.solution import evaluate_exemplars
from dtap_core.refinement.spaces.base import PointSet
from dtap_core.refinement.spaces.selection import create_space
from tests.core.textbook import compute_best_move_gain, compute_net_similarity, generate_blobs


def create_problem(seed):
    """Return a space, its weighted S, its preferences and random exemplars."""
    rng = np.random.default_rng(seed)
    point_count, metric = rng.integers(10, 260), ["sqeuclidean", "cityblock"][seed % 2]
    problem = Problem(generate_blobs(point_count, 1 + seed % 3, seed=seed), affinity=metric)
    weights = rng.uniform(0.3, 3, point_count)
    preferences = -(10 ** rng.uniform(0, 3)) * rng.uniform(0.5, 1.5, point_count)
    space = create_space(PointSet(problem.similarity, weights, preferences), problem.threads)
    similarity, weights, preferences = space.points
    S = -weights[:, None] * cdist(similarity.X, similarity.X, metric)
    return space, S, preferences, np.sort(rng.permutation(point_count)[: 1 + seed % 5])


@pytest.mark.parametrize("seed", range(15))
def test_gains_are_those_of_the_best_add_or_swap(seed):
    space, S, preferences, exemplars = create_problem(seed)
    points = np.setdiff1d(np.arange(space.n), exemplars)
    kept_sets = [exemplars, *(exemplars[exemplars != e] for e in exemplars)]
    expected = [
        max(compute_net_similarity(S, preferences, np.append(kept, j)) for kept in kept_sets)
        for j in points
    ]
    gains = compute_best_gains(space, evaluate_exemplars(space, exemplars), points)
    assert_allclose(compute_net_similarity(S, preferences, exemplars) + gains, expected, rtol=1e-12)


@pytest.mark.parametrize("seed", range(15))
def test_exhaustive_search_from_random_exemplars_leaves_no_move(seed):
    space, S, preferences, exemplars = create_problem(seed)
    search = LocalSearch(space, evaluate_exemplars(space, exemplars))
    search.exhaust_moves()
    assert compute_best_move_gain(S, preferences, search.solution.exemplars) < 1e-6
