"""Every type of similarity, against an independently computed matrix."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import haversine_distances

from dtap_core import AffinityPropagation, Problem, Run, median_preference
from dtap_core.similarity import quantile
from tests.core.textbook import FreyDueck, compute_squared_similarity, generate_blobs

rng = np.random.default_rng(0)
X = generate_blobs(160, 4)
LOCATIONS = rng.uniform([-90, -180], [90, 180], (160, 2))
WORDS = ["".join(rng.choice(list("abcé"), size)) for size in rng.integers(6, 14, 160)]
SPARSE_FEATURES = sparse.random_array((160, 600), density=0.05, format="csr", random_state=rng)
ASYMMETRIC_MATRIX = np.where(rng.random((160, 160)) < 0.2, rng.normal(size=(160, 160)), -np.inf)


def compute_edit_distance(a, b):
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        previous, row = row, [i]
        for j, y in enumerate(b, 1):
            row.append(min(previous[j] + 1, row[-1] + 1, previous[j - 1] + (x != y)))
    return row[-1]


def compute_asymmetric_similarity(a, b):
    return -np.abs(a - b).sum() - max(0, a[0] - b[0])


CASES = {
    "cosine": (X, "cosine", lambda: 1 - cdist(X, X, "cosine")),
    "geographic": (
        LOCATIONS,
        "geographic",
        lambda: -((2 * 6371.0088 * np.sin(haversine_distances(np.radians(LOCATIONS)) / 2)) ** 2),
    ),
    "manhattan": (X, "manhattan", lambda: -cdist(X, X, "cityblock")),
    "correlation": (X, "correlation", lambda: -cdist(X, X, "correlation")),
    "seuclidean": (X, "seuclidean", lambda: -cdist(X, X, "seuclidean", V=X.var(axis=0, ddof=1))),
    "callable": (
        X,
        compute_asymmetric_similarity,
        lambda: cdist(X, X, compute_asymmetric_similarity),
    ),
    "strings": (
        WORDS,
        "levenshtein",
        lambda: [[-compute_edit_distance(a, b) for b in WORDS] for a in WORDS],
    ),
    "sparse rows": (
        SPARSE_FEATURES,
        "euclidean",
        lambda: compute_squared_similarity(SPARSE_FEATURES.toarray()),
    ),
    "sparse manhattan": (
        SPARSE_FEATURES,
        "manhattan",
        lambda: -cdist(SPARSE_FEATURES.toarray(), SPARSE_FEATURES.toarray(), "cityblock"),
    ),
    "sparse cosine": (
        SPARSE_FEATURES,
        "cosine",
        lambda: 1 - cdist(SPARSE_FEATURES.toarray(), SPARSE_FEATURES.toarray(), "cosine"),
    ),
    "dense matrix": (ASYMMETRIC_MATRIX, "precomputed", lambda: ASYMMETRIC_MATRIX),
    "sparse matrix": (
        sparse.coo_array(np.nan_to_num(ASYMMETRIC_MATRIX, neginf=0)),
        "precomputed",
        lambda: ASYMMETRIC_MATRIX,
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_messages_median_and_predictions(case):
    data, affinity, compute_expected_matrix = CASES[case]
    S, weights = np.array(compute_expected_matrix(), dtype=float), np.linspace(0.5, 2, 160)
    median = np.median(S[-np.inf < S])
    assert median_preference(data, affinity) == pytest.approx(median)

    preference = median - S[-np.inf < S].std()
    run = Run(data, affinity=affinity, preference=preference, damping=0.8, sample_weight=weights)
    oracle, tolerance = FreyDueck(weights[:, None] * S), 1e-7 * abs(preference)
    # An exemplar of weight w has w − 1 repeats. A matrix may lack their similarity to it.
    missing_diagonal = np.maximum(S.max(axis=1), 0) if case == "sparse matrix" else 0
    repeat_similarities = np.where(S.diagonal() > -np.inf, S.diagonal(), missing_diagonal)
    for _ in range(30):
        step = run.step()
        oracle.step(preference + (weights - 1) * repeat_similarities, 0.8, step.rho)
        assert_allclose(step.rho, oracle.rho, atol=tolerance)
        assert_allclose(step.alpha, -oracle.first, atol=tolerance)
    assert_allclose(run.similarity(), oracle.S, atol=tolerance)
    assert_allclose(run.responsibility(), oracle.R, atol=tolerance)
    assert_allclose(run.availability(), oracle.A, atol=tolerance)

    model = AffinityPropagation(affinity=affinity).fit(data)
    assert model.converged_
    if affinity != "precomputed":
        exemplar_similarities = S[:, model.cluster_centers_indices_]
        assert_allclose(
            exemplar_similarities[np.arange(20), model.predict(data[:20])],
            exemplar_similarities[:20].max(axis=1),
        )


@pytest.mark.parametrize("seed", range(12))
def test_quantiles_match_numpy_with_ties_and_duplicates(seed):
    rng = np.random.default_rng(seed)
    points = np.round(
        generate_blobs(rng.integers(100, 900), rng.integers(1, 5), seed=seed), seed % 3 * 3 - 1
    )
    S, q = compute_squared_similarity(points), rng.choice([0, 0.01, 0.5, 0.5, 0.93, 1])
    for merge in (True, False):
        assert Problem(points, merge_duplicates=merge).compute_quantile(q) == pytest.approx(
            np.quantile(S, q)
        )
    assert Problem(S, affinity="precomputed").compute_quantile(q) == pytest.approx(
        np.quantile(S, q)
    )


def test_a_sampled_median_is_close_and_repeatable(monkeypatch):
    monkeypatch.setattr(quantile, "MAX_EXACT_ROWS", 100)
    points = generate_blobs(1000)
    assert median_preference(points) == median_preference(points)
    assert median_preference(points) == pytest.approx(
        np.median(compute_squared_similarity(points)), rel=0.01
    )


def measure_peak_bytes(function):
    function()
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


@pytest.mark.slow
@pytest.mark.parametrize("preference", [None, -1e5])
def test_a_dense_matrix_is_not_modified_and_bounds_peak_memory(preference):
    S = compute_squared_similarity(generate_blobs(2500))
    S.flags.writeable = False
    model = AffinityPropagation(affinity="precomputed", preference=preference, n_jobs=2)
    assert measure_peak_bytes(lambda: model.fit(S)) < S.nbytes


@pytest.mark.slow
def test_a_sparse_matrix_needs_memory_for_its_entries_only():
    n = 30_000
    chain = sparse.diags_array(list(-rng.uniform(1, 2, (2, n - 1))), offsets=[1, -1])
    model = AffinityPropagation(affinity="precomputed", preference=-5)
    assert measure_peak_bytes(lambda: model.fit(chain)) < 8000 * n
    assert np.abs(model.cluster_centers_indices_[model.labels_] - np.arange(n)).max() == 1


def test_an_unlinked_point_is_a_singleton_and_a_stored_zero_is_a_link():
    S = sparse.coo_array(([0.0, 0.0], ([0, 1], [1, 0])), shape=(3, 3))
    model = AffinityPropagation(affinity="precomputed", preference=-1).fit(S)
    assert_array_equal(model.labels_, [0, 0, 1])
    assert model.net_similarity_ == -2 and model.converged_


@pytest.mark.parametrize("affinity", ["mahalanobis", "seuclidean"])
def test_predict_keeps_the_scale_of_the_fitted_rows(affinity):
    rows = np.column_stack([X, np.ones(len(X))])
    model = AffinityPropagation(affinity=affinity).fit(rows)
    assert [model.predict(rows[k : k + 1])[0] for k in range(9)] == model.labels_[:9].tolist()


@pytest.mark.parametrize("affinity", ["l2", "nan_euclidean", "euclidean"])
def test_distances_are_precise_far_from_the_origin(affinity):
    centered_rows = np.column_stack([np.round(X * 64) / 64, SPARSE_FEATURES.toarray()])
    shifted_rows = centered_rows + 1e9 * (np.arange(centered_rows.shape[1]) < 4)
    data = sparse.csr_array(shifted_rows) if affinity == "euclidean" else shifted_rows
    expected = -cdist(
        centered_rows, centered_rows, "sqeuclidean" if affinity == "euclidean" else "euclidean"
    )
    assert_allclose(Run(data, affinity=affinity, preference=0).similarity(), expected, atol=1e-5)


@pytest.mark.parametrize("matrix_type", [np.array, sparse.csr_array])
def test_the_lowest_float_forbids_a_link(matrix_type):
    infinity_model, sentinel_model = (
        AffinityPropagation(affinity="precomputed").fit(S)
        for S in (ASYMMETRIC_MATRIX, matrix_type(np.nan_to_num(ASYMMETRIC_MATRIX)))
    )
    assert sentinel_model.preference_ == infinity_model.preference_
    assert sentinel_model.net_similarity_ == pytest.approx(infinity_model.net_similarity_)


def test_a_sparse_block_may_repeat_a_column():
    run = Run(CASES["sparse matrix"][0], affinity="precomputed")
    j = np.flatnonzero(ASYMMETRIC_MATRIX[0] > -np.inf)[-1]
    assert run.similarity([0], [j, j]).tolist() == [[ASYMMETRIC_MATRIX[0, j]] * 2]


@pytest.mark.parametrize("seed", range(12))
def test_weighted_quantiles_of_many_points_match_numpy(seed):
    rng = np.random.default_rng(seed)
    point_count, q = rng.integers(130, 900), rng.choice([0, 0.01, 0.5, 0.9, 0.999, 1])
    X = rng.normal(size=(point_count, 1 + seed % 3)).round([0, 1, 12][seed // 4])
    weights = rng.integers(1, 3, point_count)
    affinity = ["sqeuclidean", "cityblock"][seed % 2]
    repeated_X = np.repeat(X, weights, axis=0)
    expected = np.quantile(-cdist(repeated_X, repeated_X, affinity), q)
    problem = Problem(X, affinity=affinity, sample_weight=weights, merge_duplicates=False)
    assert problem.compute_quantile(q) == pytest.approx(expected, rel=1e-12, abs=1e-12)


def test_the_median_of_points_allocates_far_less_than_a_matrix():
    X = generate_blobs(3000)
    expected = np.median(compute_squared_similarity(X))
    assert median_preference(X) == pytest.approx(expected, rel=1e-12)
    problem = Problem(X, n_jobs=2)
    assert measure_peak_bytes(lambda: problem.compute_quantile(0.5)) < 8 * len(X) ** 2 / 8
