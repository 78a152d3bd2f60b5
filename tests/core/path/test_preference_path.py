"""The preference path, against dense matrices and brute force."""

from concurrent.futures import CancelledError

import numpy as np
import pytest

from dtap_core import AffinityPropagation, CancellationToken, Run, compute_preference_path
from tests.core.textbook import compute_net_similarity, generate_blobs
from tests.core.tuning.kinds import COMPLETE_KINDS, KINDS, make_example, solve_by_brute_force


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_each_count_is_best_in_its_interval(kind):
    X, affinity, S = make_example(kind, 60)
    path = compute_preference_path(X, affinity=affinity)
    assert path.cluster_counts[-1] == 60
    assert path.cluster_counts[0] == 1 or kind not in COMPLETE_KINDS
    exemplar_sets = [path.get_exemplars(n_clusters=count) for count in path.computed_counts]
    assert [len(exemplars) for exemplars in exemplar_sets] == path.computed_counts.tolist()
    for preference, (low, high) in zip(path.preferences, path.preference_intervals, strict=True):
        assert low <= preference <= high
        assert preference < path.top
        best = max(compute_net_similarity(S, preference, e) for e in exemplar_sets)
        assert path.get_clustering(preference=preference).net_similarity == pytest.approx(best)


@pytest.mark.parametrize("kind", ["tree", "cosine", "strings", "matrix"])
def test_small_paths_are_near_the_optimum(kind):
    X, affinity, S = make_example(kind, 8)
    path = compute_preference_path(X, affinity=affinity)
    for preference in path.preferences:
        optimum = solve_by_brute_force(S, preference)[0]
        actual = path.get_clustering(preference=preference).net_similarity
        assert actual == pytest.approx(optimum, rel=0.02)


@pytest.mark.slow
@pytest.mark.parametrize("d", [2, 30])
def test_a_target_count_is_never_worse_than_the_path(d):
    X = generate_blobs(700, d)
    path = compute_preference_path(X)
    for count in (4, 37, 351):
        model = AffinityPropagation(n_clusters=count).fit(X)
        clustering = path.get_clustering(n_clusters=count)
        assert len(clustering.exemplars) == len(model.cluster_centers_) == count
        path_error = ((X - X[clustering.exemplars][clustering.labels]) ** 2).sum()
        assert ((X - model.cluster_centers_[model.labels_]) ** 2).sum() <= path_error * (1 + 1e-12)


@pytest.mark.parametrize("damping", ["auto", 0.8])
@pytest.mark.parametrize(("values", "distinct_count"), [([1.0], 1), ([0.0, 1, 5, 7], 4)])
def test_the_path_ends_at_the_distinct_rows(values, distinct_count, damping):
    path = compute_preference_path(np.repeat(values, 3)[:, None], damping=damping)
    labels = path.get_clustering(preference=path.preferences[-1]).labels
    assert labels.tolist() == np.repeat(range(distinct_count), 3).tolist()


def test_barred_rows_are_never_exemplars():
    path = compute_preference_path(
        generate_blobs(60), preference=np.where(np.arange(60) < 20, -1.0, -np.inf)
    )
    assert path.max_count == 20
    assert all(path.get_exemplars(n_clusters=count).max() < 20 for count in range(1, 21))


def test_progress_rises_to_one():
    fractions = []
    compute_preference_path(generate_blobs(50), on_progress=fractions.append)
    assert fractions == sorted(fractions) and fractions[-1] == 1


def test_cancellation_ends_the_computation():
    token = CancellationToken()
    with pytest.raises(CancelledError):
        compute_preference_path(
            generate_blobs(50), cancellation=token, on_progress=lambda _: token.cancel()
        )


def test_invalid_arguments_are_named():
    with pytest.raises(TypeError, match="afinity"):
        compute_preference_path([[0.0]], afinity="cosine")
    path = compute_preference_path([[0.0], [1.0]])
    with pytest.raises(ValueError, match="exactly one"):
        path.get_clustering()
    with pytest.raises(ValueError, match="more than the 2 distinct rows"):
        path.get_clustering(n_clusters=3)


@pytest.mark.parametrize("decimals", [1, 8])
def test_labels_equal_those_of_a_run_despite_ties_and_zero_weights(decimals):
    rng = np.random.default_rng(0)
    X, weights = (10 * rng.normal(size=(600, 2)).round(decimals)), rng.integers(0, 3, 600)
    path = compute_preference_path(X, sample_weight=weights)
    for count in (1, 7, 100, path.max_count):
        actual = path.get_clustering(n_clusters=count)
        run = Run(X, sample_weight=weights, preference=path.get_preference(count))
        expected = run.assign(actual.exemplars)
        np.testing.assert_array_equal(actual.labels, expected.labels)
        assert actual.net_similarity == pytest.approx(expected.net_similarity)
