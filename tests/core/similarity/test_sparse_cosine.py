"""The sparse cosine against the dense one."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array, random_array
from sklearn.metrics.pairwise import cosine_similarity

from dtap_core import AffinityPropagation, Run, median_preference
from dtap_core.similarity.factory import create_similarity
from tests.core.textbook import FreyDueck


def generate_documents(density):
    X = random_array((300, 400), density=density, rng=0).toarray()
    X[np.arange(300), np.arange(300)] = -0.5
    return X


@pytest.mark.parametrize(
    "columns", [slice(None), slice(130, None), np.array([7, 2, 7]), np.arange(299, 0, -2)]
)
@pytest.mark.parametrize("scale", [1.0, 1e-200])
def test_blocks_match_the_dense_cosine(columns, scale):
    X, rows = generate_documents(0.05), np.arange(0, 300, 3)
    similarity = create_similarity(csr_array(scale * X), "cosine")
    similarity.compute_block(rows, np.arange(150))  # caches another index
    expected = cosine_similarity(X)[rows][:, columns]
    assert_allclose(similarity.compute_block(rows, columns), expected, atol=1e-14)


@pytest.mark.parametrize("density", [0.01, 0.04, 0.3])
def test_median_is_exact(density):
    X = generate_documents(density)
    expected = np.median(cosine_similarity(X))
    assert median_preference(csr_array(X), "cosine") == pytest.approx(expected, abs=1e-14)


@pytest.mark.parametrize("convert", [np.asarray, csr_array])
def test_rows_of_zeros_are_reported(convert):
    X = generate_documents(0.05)
    X[[4, 9]] = 0
    assert_array_equal(create_similarity(convert(X), "cosine").empty_rows, [4, 9])


@pytest.mark.parametrize("density", [0.001, 0.01, 0.3])
@pytest.mark.parametrize("preference", [-1.0, 0.01, 0.3])
def test_messages_match_the_dense_oracle(density, preference):
    X = generate_documents(density)
    run = Run(csr_array(X), affinity="cosine", preference=preference, damping=0.8)
    oracle = FreyDueck(cosine_similarity(X))
    for _ in range(30):
        oracle.step(preference, 0.8)
        assert_allclose(run.step().rho, oracle.rho, rtol=1e-7, atol=1e-8)


def test_entries_are_those_above_the_column_floors():
    X, rows = generate_documents(0.02), np.arange(0, 300, 2)
    S, floors = cosine_similarity(X), np.resize([-np.inf, -0.1, 0.0, 0.1], 300)
    np.fill_diagonal(S, np.inf)
    entries = create_similarity(csr_array(X), "cosine").search.find_entries(rows, floors)
    block = np.full((150, 300), -np.inf)
    block[entries.rows, entries.columns] = entries.values
    assert len(entries.rows) == (S[rows] > floors).sum()
    assert_allclose(block, np.where(S[rows] > floors, S[rows], -np.inf), atol=1e-14)


def test_cluster_totals_match_the_dense_cosine():
    X, labels, weights = generate_documents(0.05), np.arange(300) % 7, 1.0 + np.arange(300) % 4
    S = cosine_similarity(X) * np.equal.outer(labels, labels) * (1 - np.eye(300))
    totals = create_similarity(csr_array(X), "cosine").compute_cluster_totals(labels, weights)
    assert_allclose(totals, weights @ S, atol=1e-13)


def test_polish_is_as_good_as_on_dense_rows():
    X, model = generate_documents(0.02), AffinityPropagation(affinity="cosine", preference=-0.1)
    expected = model.fit(X).net_similarity_
    assert model.fit(csr_array(X)).net_similarity_ == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("density", [0.0, 0.003, 0.02, 0.3])
@pytest.mark.parametrize("column_count", [1, 3, 40, 300])
@pytest.mark.parametrize("self_similarity", [-np.inf, np.inf])
def test_columns_are_ranked_as_by_a_stable_sort(density, column_count, self_similarity):
    rng = np.random.default_rng(column_count)
    X = generate_documents(density) * rng.choice([-1, 1], (300, 400))
    X[200:] = X[:100]  # ties
    rows, columns = rng.permutation(300)[:200], rng.permutation(300)[:column_count]
    S = cosine_similarity(csr_array(X))
    np.fill_diagonal(S, self_similarity)
    block = np.pad(S[rows][:, columns], ((0, 0), (0, 4)), constant_values=-np.inf)
    order = np.argsort(-block.round(12), axis=1, stable=True)[:, :4]
    expected_values = np.take_along_axis(block, order, axis=1)
    ranked = create_similarity(csr_array(X), "cosine").rank_columns(
        rows, columns, 4, self_similarity
    )
    assert_allclose(ranked.values, expected_values, atol=1e-14)
    assert_array_equal(ranked.columns, np.where(expected_values > -np.inf, order, -1))
