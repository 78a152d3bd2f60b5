"""The estimator against scikit-learn and against published results."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn import cluster, datasets
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import pairwise_distances
from sklearn.utils.estimator_checks import parametrize_with_checks

from dtap_core import AffinityPropagation, affinity_propagation
from tests.core.textbook import compute_squared_similarity, generate_blobs

# These two shuffle the rows and expect the same cluster numbers, but clusters are numbered in row
# order, as scikit-learn's are. test_weights_count_as_repeats checks the property itself.
EXPECTED_FAILURES = {
    f"check_sample_weight_equivalence_on_{kind}_data": "clusters are numbered in row order"
    for kind in ("dense", "sparse")
}


@parametrize_with_checks(
    [AffinityPropagation()], expected_failed_checks=lambda _: EXPECTED_FAILURES
)
def test_passes_sklearn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("algorithm", ["tree", "neighbors"])
@pytest.mark.parametrize(
    ("n", "d", "damping", "preference"),
    [
        (120, 2, 0.5, None),
        (400, 2, 0.9, None),
        (300, 3, 0.7, -200),
        (250, 16, 0.9, None),
        (500, 1, 0.9, -50),
    ],
)
def test_matches_sklearn(algorithm, n, d, damping, preference):
    X = generate_blobs(n, d, seed=n)
    settings = {
        "damping": damping,
        "preference": preference,
        "convergence_iter": 15,
        "max_iter": 500,
    }
    expected, other_seed = (
        cluster.AffinityPropagation(random_state=s, **settings).fit(X) for s in (0, 1)
    )
    assert expected.n_iter_ == other_seed.n_iter_, "scikit-learn must not depend on its seed"
    actual = AffinityPropagation(polish=False, algorithm=algorithm, **settings).fit(X)
    assert_array_equal(actual.cluster_centers_indices_, expected.cluster_centers_indices_)
    assert_array_equal(actual.labels_, expected.labels_)
    assert_array_equal(actual.cluster_centers_, expected.cluster_centers_)
    assert_array_equal(actual.predict(X + 0.1), expected.predict(X + 0.1))
    assert actual.n_iter_ == expected.n_iter_


def test_published_iris_results():
    X = datasets.load_iris().data
    settings = {"damping": 0.9, "convergence_iter": 100, "max_iter": 1000, "polish": False}
    low_preference = AffinityPropagation(preference=-50.2, **settings).fit(X)
    assert low_preference.cluster_centers_indices_.tolist() == [7, 55, 112]
    assert low_preference.net_similarity_ == pytest.approx(-235.04)
    high_preference = AffinityPropagation(preference=-5.57, **settings).fit(X)
    assert high_preference.net_similarity_ == pytest.approx(-79.38)


def test_sklearn_demo_exemplars():
    centers = [[1, 1], [-1, -1], [1, -1]]
    X, _ = datasets.make_blobs(300, centers=centers, cluster_std=0.5, random_state=0)
    model = AffinityPropagation(preference=-50, damping=0.5, polish=False).fit(X)
    assert model.cluster_centers_indices_.tolist() == [160, 250, 272]


def test_function_form_takes_a_matrix():
    S = compute_squared_similarity(generate_blobs(150))
    settings = {"damping": 0.8, "convergence_iter": 15, "return_n_iter": True, "random_state": 0}
    actual = affinity_propagation(S, polish=False, **settings)
    for actual_value, expected_value in zip(
        actual, cluster.affinity_propagation(S, **settings), strict=True
    ):
        assert_array_equal(actual_value, expected_value)


def test_reaching_max_iter_warns_and_returns_a_clustering():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model = AffinityPropagation(max_iter=2).fit(generate_blobs(200))
    assert not model.converged_ and model.n_iter_ == 2 and model.labels_.min() == 0


def test_weights_count_as_repeats():
    X, weights = generate_blobs(80), np.random.default_rng(0).integers(0, 4, 80)
    weighted = AffinityPropagation().fit(X, sample_weight=weights)
    repeated = AffinityPropagation().fit(X.repeat(weights, axis=0))
    assert weighted.preference_ == pytest.approx(repeated.preference_)
    assert weighted.net_similarity_ == pytest.approx(repeated.net_similarity_)
    assert_array_equal(weighted.labels_, repeated.predict(X))


def test_fit_prints_nothing_and_pickles_small(capsys):
    with warnings.catch_warnings(action="error"):
        model = AffinityPropagation().fit(generate_blobs(3000))
    assert len(pickle.dumps(model)) < 40_000
    assert capsys.readouterr() == ("", "")


def test_verbose_shows_progress(capsys):
    AffinityPropagation(verbose=True).fit(generate_blobs(100))
    assert "exemplars, converged" in capsys.readouterr().err


@pytest.mark.parametrize("preference", [[-50], np.full((1, 1), -50), np.full((100, 1), -50)])
def test_preference_takes_the_shapes_that_sklearn_takes(preference):
    X = generate_blobs(100)
    assert_array_equal(
        AffinityPropagation(preference=preference).fit_predict(X),
        AffinityPropagation(preference=-50).fit_predict(X),
    )


def test_predict_follows_assigned_cluster_centers():
    model = AffinityPropagation().fit(generate_blobs(100))
    model.cluster_centers_ = np.array([[0.0, 0.0], [100.0, 0.0]])
    assert model.predict([[90, 0], [1, 1]]).tolist() == [1, 0]


def test_a_refit_on_strings_removes_the_feature_names():
    model = AffinityPropagation().fit(pd.DataFrame(generate_blobs(20), columns=["x", "y"]))
    model.set_params(affinity="levenshtein").fit(["cat", "cot", "horse"])
    assert not hasattr(model, "feature_names_in_") and not hasattr(model, "n_features_in_")


def test_a_refit_on_an_array_replaces_the_feature_names_and_count():
    model = AffinityPropagation().fit(pd.DataFrame(generate_blobs(20), columns=["x", "y"]))
    for feature_count in (3, 4):
        model.fit(np.random.default_rng(0).random((20, feature_count)))
        assert not hasattr(model, "feature_names_in_") and model.n_features_in_ == feature_count


def test_a_boolean_metric_does_not_warn():
    X = np.random.default_rng(0).random((60, 12)) < 0.4
    with warnings.catch_warnings(action="error"):
        model = AffinityPropagation(affinity="jaccard").fit(X)
    S = -pairwise_distances(X, metric="jaccard")
    assert model.preference_ == pytest.approx(np.median(S))


@pytest.mark.parametrize("column_count", [20, 400])
def test_an_empty_sparse_row_gets_no_cluster_and_one_warning(column_count):
    X = np.random.default_rng(0).random((60, column_count))
    X[X < 0.6] = X[7] = 0
    with pytest.warns(UserWarning, match="starting at row 7") as caught_warnings:
        model = AffinityPropagation(affinity="cosine").fit(sparse.csr_array(X))
    expected = AffinityPropagation(affinity="cosine").fit_predict(np.delete(X, 7, axis=0))
    assert len(caught_warnings) == 1
    assert_array_equal(model.labels_, np.insert(expected, 7, -1))
    assert model.predict(sparse.csr_array(X))[7] == -1
