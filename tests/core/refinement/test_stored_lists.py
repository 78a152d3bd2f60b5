"""Neighbor lists answer local search exactly as S does, whatever their lengths."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import cosine_similarity

from dtap_core import Problem, Run
from dtap_core.refinement.labels import find_nearest_exemplars
from dtap_core.refinement.spaces import base
from dtap_core.refinement.spaces.base import PointSet
from dtap_core.refinement.spaces.selection import create_space
from dtap_core.similarity import screening
from tests.core.tuning.kinds import make_example

POINT_COUNT = 230


@pytest.fixture(params=["tree", "wide", "screened", "strings", "matrix", "forbidden", "texts"])
def example(request, monkeypatch):
    """Return a problem with neighbor lists and unequal weights, and its unweighted S."""
    kind, rng = request.param, np.random.default_rng(0)
    if kind == "screened":
        kind = "wide"
        monkeypatch.setattr(screening, "MIN_ROWS", 0)
    if kind == "texts":
        X = sparse.random_array((POINT_COUNT, 400), density=0.012, rng=rng)
        X, affinity = (X + sparse.eye_array(POINT_COUNT, 400)).tocsr(), "cosine"
        S = cosine_similarity(X)
    elif kind == "tree":
        X, affinity = rng.normal(size=(POINT_COUNT, 7)), "euclidean"
        S = -cdist(X, X, "sqeuclidean")
    else:
        X, affinity, S = make_example(kind, POINT_COUNT)
    weights = rng.integers(1, 4, POINT_COUNT)
    problem = Problem(X, affinity=affinity, algorithm="neighbors", sample_weight=weights)
    np.fill_diagonal(S, np.inf)
    return problem, S


@pytest.fixture(params=["empty", "short", "long", "streamed"])
def lists(request, example):
    problem = example[0]
    problem.similarity.list_scale = 0.5
    if request.param == "streamed":
        problem.similarity.list_budget = 30_000
    quantile = 0.9 if request.param == "short" else 0.05
    run = Run(problem, preference_quantile=quantile, damping=0.5)
    for _ in range(0 if request.param == "empty" else 8):
        run.advance()
    return problem.get_stored_lists()


def draw_points(count):
    return np.sort(np.random.default_rng(count).choice(POINT_COUNT, count, replace=False))


@pytest.mark.parametrize("exemplar_count", [2, 40])
def test_space_gives_identical_results_with_lists(example, lists, exemplar_count, monkeypatch):
    monkeypatch.setattr(base, "MAX_SHORT_LISTS_PER_COLUMN", np.inf)
    problem, S = example
    points = PointSet(problem.similarity, problem.weights, np.zeros(POINT_COUNT))
    space, columns = create_space(points, problem.threads), draw_points(100)

    def run_queries():
        ranking = space.rank_exemplars(draw_points(exemplar_count))
        return ranking, space.find_links(columns, ranking.values[2])

    expected_ranking, expected_links = run_queries()
    space.stored_lists = lists
    ranking, links = run_queries()
    for actual, expected in zip(ranking + links, expected_ranking + expected_links, strict=True):
        assert_array_equal(actual, expected)
    S = S[np.ix_(space.source_points, space.source_points)]
    assert_allclose(links.values, S[links.rows, np.repeat(columns, np.diff(links.starts))])


@pytest.mark.parametrize("exemplar_count", [1, 40])
def test_nearest_exemplar_is_the_first_of_the_most_similar(example, lists, exemplar_count):
    (problem, S), exemplars = example, draw_points(exemplar_count)
    nearest, terms = find_nearest_exemplars(problem, np.full(POINT_COUNT, -7.0), exemplars, lists)
    values = S[:, exemplars].max(axis=1)
    expected = np.where(values > -np.inf, exemplars[S[:, exemplars].argmax(axis=1)], -1)
    assert_array_equal(nearest, expected)
    assert_allclose(terms, np.where(values < np.inf, problem.weights * values, -7.0))


def test_finish_computes_few_similarities_that_the_lists_have():
    X, call_count = np.random.default_rng(0).normal(size=(300, 2)), 0

    def compute_similarity(a, b):
        nonlocal call_count
        call_count += 1
        return -float(np.abs(a - b).sum())

    run = Run(X, affinity=compute_similarity)
    run.advance_until_done()
    call_count = 0
    run.finish()
    assert 0 < call_count < len(X) ** 2 / 2
