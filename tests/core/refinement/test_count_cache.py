"""Sharing the counts of local search between runs and paths."""

import numpy as np
import pytest

from dtap_core import CountCache, Run, compute_preference_path
from dtap_core.refinement.counts import CountSolver

RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 2)).round(1)  # with duplicates


@pytest.fixture(scope="module")
def filled_cache():
    cache = CountCache()
    compute_preference_path(X, count_cache=cache)
    return cache


def finish_run(**settings):
    run = Run(X, **settings)
    run.advance_until_done()
    result = run.finish()
    return run.iteration, run.path_exemplars.tolist(), result.labels.tolist(), result.net_similarity


@pytest.mark.parametrize(
    "settings",
    [
        {"n_clusters": 5},
        {"n_clusters": 45},
        {"n_clusters": "auto"},
        {"n_clusters": 20, "damping": 0.9},  # does not merge duplicates
        {"n_clusters": 20, "sample_weight": RNG.integers(0, 4, len(X))},
        {"n_clusters": 20, "preference": RNG.normal(size=len(X))},
    ],
)
def test_cache_changes_no_result(filled_cache, settings):
    assert finish_run(**settings, count_cache=filled_cache) == finish_run(**settings)


def test_cached_counts_are_not_computed_again(filled_cache, monkeypatch):
    monkeypatch.delattr(CountSolver, "_store_solution")
    run = Run(X, n_clusters=20, count_cache=filled_cache)
    run.n_clusters = 30
    path = compute_preference_path(X, count_cache=filled_cache)
    assert run.path_exemplars.tolist() == path.get_exemplars(n_clusters=30).tolist()
