import numpy as np
import pytest
from joblib import parallel_config
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, silhouette_score

from dtap_core import AffinityPropagation, plateaus, suggest_preference, sweep
from dtap_core.backends.kdtree import index as kdtree_index
from tests.core.textbook import generate_blobs
from tests.core.tuning.kinds import COMPLETE_KINDS, KINDS, make_example


def summarize_results(results):
    return sorted((r.preference, r.n_clusters, r.net_similarity, r.n_iter) for r in results)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_each_result_matches_the_estimator(kind):
    X, affinity, S = make_example(kind, 50)
    results = list(sweep(X, n_values=8, affinity=affinity))
    assert 5 <= len(results) <= 8
    assert len({result.n_clusters for result in results}) >= 3
    for result in results:
        model = AffinityPropagation(preference=result.preference, affinity=affinity).fit(X)
        assert result.price > 0
        assert (result.n_iter, result.converged) == (model.n_iter_, model.converged_)
        assert result.net_similarity == pytest.approx(model.net_similarity_)
        assert result.n_clusters == len(model.cluster_centers_indices_)

        exemplars, labels = result.clustering.exemplars, result.clustering.labels
        errors = S.max() - S
        np.fill_diagonal(errors, 0)
        assert result.mean_error == pytest.approx(errors[range(50), exemplars[labels]].mean())
        if kind not in COMPLETE_KINDS or result.n_clusters == 1:
            assert np.isnan(result.silhouette)
        elif result.n_clusters < 50:
            distances = errors ** (0.5 if affinity in ("euclidean", "geographic") else 1)
            expected = silhouette_score(distances, labels, metric="precomputed")
            assert result.silhouette == pytest.approx(expected)


@pytest.mark.parametrize("settings", [{}, {"n_representatives": None}, {"damping": 0.9}])
def test_large_clusters_match_the_estimator(settings):
    X = generate_blobs(2100)
    (result,) = sweep(X, [-3e4], **settings)
    model = AffinityPropagation(preference=-3e4, **settings).fit(X)
    assert (model.n_representatives_ is None) == bool(settings)
    assert (result.n_iter, result.net_similarity) == (model.n_iter_, model.net_similarity_)


def test_silhouette_counts_weights_as_repeats():
    X, repeats = generate_blobs(60), np.random.default_rng(0).integers(0, 4, 60)
    (result,) = sweep(X, [-40], sample_weight=repeats)
    expected = silhouette_score(X.repeat(repeats, 0), result.clustering.labels.repeat(repeats))
    assert result.silhouette == pytest.approx(expected)


def test_a_sampled_silhouette_is_close():
    X = generate_blobs(3000)
    (result,) = sweep(X, [-30])
    assert result.silhouette == pytest.approx(
        silhouette_score(X, result.clustering.labels), abs=0.02
    )


def test_builds_one_tree_and_yields_before_the_end(monkeypatch):
    build_calls, build_tree = [], kdtree_index.build_tree
    monkeypatch.setattr(
        kdtree_index, "build_tree", lambda *args: build_calls.append(1) or build_tree(*args)
    )
    results = sweep(generate_blobs(200), n_values=10)
    assert next(results).converged
    assert len(list(results)) == 9
    assert build_calls == [1]


def test_refines_only_where_the_count_changes():
    results = list(sweep(generate_blobs(200), n_values=20, n_jobs=1))
    grid = sorted(results[:12], key=lambda result: result.preference)
    assert len(results) == 20
    for refinement in results[12:]:
        index = np.searchsorted([result.preference for result in grid], refinement.preference)
        assert grid[index - 1].n_clusters != grid[index].n_clusters


@pytest.mark.parametrize("kind", ["tree", "manhattan"])
@pytest.mark.slow
def test_threads_and_processes_give_equal_results(kind):
    X, affinity, _ = make_example(kind, 150)
    sequential = summarize_results(sweep(X, n_values=6, affinity=affinity, n_jobs=1))
    assert summarize_results(sweep(X, n_values=6, affinity=affinity, n_jobs=3)) == sequential
    with parallel_config(backend="loky", n_jobs=2):
        assert summarize_results(sweep(X, n_values=6, affinity=affinity)) == sequential


def test_per_row_preferences_move_together():
    X, row_preferences = generate_blobs(60), np.linspace(-30, -10, 60)
    (result,) = sweep(X, [-50], preference=row_preferences)
    expected = AffinityPropagation(preference=row_preferences - 30).fit(X).net_similarity_
    assert result.net_similarity == pytest.approx(expected)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"n_values": 0}, "n_values"),
        ({"preferences": [np.nan]}, "preferences"),
        ({"preference": -5}, "varies the preference"),
        ({"damping": 2}, "damping"),
    ],
)
def test_invalid_settings_raise_before_iteration(settings, cause):
    with pytest.raises(ValueError, match=cause):
        sweep(generate_blobs(20), **settings)


@pytest.mark.parametrize("X", [[[1.0]], [[1.0]] * 4, [[0.0], [1.0]]])
def test_no_suggestion_for_tiny_inputs(X):
    results = list(sweep(X))
    assert min(result.n_clusters for result in results) == 1
    assert suggest_preference(results) is None


@pytest.mark.parametrize(
    ("count", "d"), [(2, 2), (3, 1), (4, 2), (7, 3), (12, 2), (20, 2), (5, 20)]
)
@pytest.mark.slow
def test_suggests_the_true_count_of_separate_blobs(count, d):
    rng, centers = np.random.default_rng(count), np.zeros((1, d))
    while len(centers) < count:
        if cdist(centers, candidate := rng.uniform(-50, 50, (1, d))).min() > 8:
            centers = np.vstack([centers, candidate])
    X, true_labels = make_blobs(rng.integers(25, 70, count), centers=centers, random_state=0)
    suggestion = suggest_preference(sweep(X))
    assert (suggestion.n_clusters, suggestion.clear) == (count, True)
    labels = AffinityPropagation(preference=suggestion.preference).fit_predict(X)
    assert adjusted_rand_score(true_labels, labels) > 0.99


@pytest.mark.slow
def test_prefers_clusters_to_groups_of_clusters():
    X, _ = make_blobs(240, centers=[[0, 0], [9, 0], [900, 0], [900, 9]], random_state=0)
    results = list(sweep(X))
    widths = {plateau.n_clusters: plateau.width for plateau in plateaus(results)}
    assert widths[2] > widths[4]
    assert suggest_preference(results).n_clusters == 4


@pytest.mark.parametrize("distribution", ["uniform", "normal"])
@pytest.mark.slow
def test_does_not_claim_clusters_where_there_are_none(distribution):
    X = getattr(np.random.default_rng(0), distribution)(size=(400, 2))
    assert not suggest_preference(sweep(X)).clear


@pytest.mark.parametrize("shift", [-1e6, 1e6])
@pytest.mark.slow
def test_a_constant_added_to_a_matrix_changes_no_suggestion(shift):
    X, _ = make_blobs(90, centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
    suggestion = suggest_preference(sweep(shift - cdist(X, X) ** 2, affinity="precomputed"))
    assert (suggestion.n_clusters, suggestion.clear) == (3, True)


def test_range_extends_past_tied_nearest_neighbors():
    results = sweep(["a", "a", "b", "", "ab"], affinity="levenshtein")
    assert {1, 4} <= {result.n_clusters for result in results}
