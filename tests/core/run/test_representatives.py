"""Messages among representatives, with the result on all rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from dtap_core import AffinityPropagation, Problem, Run
from tests.core.textbook import compute_net_similarity, compute_squared_similarity, generate_blobs

X = generate_blobs(1200)


def test_cells_partition_the_weight_and_are_represented_by_their_medoids():
    weights = np.random.default_rng(0).integers(0, 4, len(X))
    reduced = Problem(X, sample_weight=weights).select_representatives(100)
    rows = reduced.compute_point_preferences(0.0)[1]
    assert reduced.n_points == 100
    assert_array_equal(reduced.point_of_row < 0, weights == 0)
    S = compute_squared_similarity(X, weights)
    for point, row in enumerate(rows):
        members = np.flatnonzero(reduced.point_of_row == point)
        assert reduced.weights[point] == weights[members].sum()
        assert_allclose(S[members, row].sum(), S[np.ix_(members, members)].sum(axis=0).max())


@pytest.mark.parametrize("affinity", ["euclidean", "manhattan"])
def test_small_far_groups_have_representatives_of_their_own(affinity):
    rng = np.random.default_rng(0)
    angles = np.arange(12) * np.pi / 6
    centers = (
        np.column_stack([np.cos(angles), np.sin(angles)]) * np.geomspace(300, 1e20, 12)[:, None]
    )
    far_rows = np.repeat(centers, 2, axis=0) + rng.normal(size=(24, 2))
    data = np.vstack([far_rows, rng.normal(size=(30_000, 2))])
    representatives = Run(data, affinity=affinity, n_representatives=300).representatives
    assert_array_equal(representatives[:24] // 2, np.arange(24) // 2)
    assert representatives[24:].min() >= 24


def test_the_result_is_scored_on_all_rows_and_is_as_good():
    model = AffinityPropagation(preference=-2000, n_representatives=150).fit(X)
    reference = AffinityPropagation(preference=-2000, n_representatives=None).fit(X)
    assert (model.n_representatives_, reference.n_representatives_) == (150, None)
    expected = compute_net_similarity(
        compute_squared_similarity(X), -2000, model.cluster_centers_indices_
    )
    assert model.net_similarity_ == pytest.approx(expected)
    assert model.net_similarity_ >= 1.003 * reference.net_similarity_
    assert_array_equal(model.predict(X), model.labels_)


def test_steps_show_each_row_its_representative_and_assign_uses_all_rows():
    run = Run(X, n_representatives=150)
    steps = []
    run.advance_until_done(after_step=steps.append)
    assert run.n_points == len(np.unique(run.representatives)) == 150
    assert_array_equal(steps[-1].rho, steps[-1].rho[run.representatives])
    assert np.isin(run.exemplars, run.representatives).all()
    expected_labels = compute_squared_similarity(X)[:, run.exemplars].argmax(axis=1)
    assert_array_equal(run.assign(run.exemplars).labels, expected_labels)


def test_representatives_keep_the_order_of_the_count_in_high_dimensions():
    data = np.random.default_rng(0).normal(size=(2500, 64))
    run = Run(data, n_clusters=30, n_representatives=300)
    run.advance_until_done()
    assert 15 <= len(run.exemplars) <= 90


def test_a_constant_added_to_a_matrix_changes_nothing():
    S = compute_squared_similarity(X[:500])
    runs = [Run(S + shift, affinity="precomputed", n_representatives=100) for shift in (0, 1000)]
    for run in runs:
        run.advance_until_done()
    assert_array_equal(runs[0].exemplars, runs[1].exemplars)


def test_rows_without_links_represent_themselves():
    S = sparse.diags_array([-1.0, -1.0], offsets=[-1, 1], shape=(200, 200)).tocsr()
    model = AffinityPropagation(affinity="precomputed", preference=-5, n_representatives=20).fit(S)
    exemplars = model.cluster_centers_indices_[model.labels_]
    assert model.n_representatives_ > 20 and np.abs(exemplars - np.arange(200)).max() == 1


@pytest.mark.parametrize(
    ("row_count", "settings", "is_reduced"),
    [
        (5_000, {}, False),
        (5_000, {"preference": -1e6}, True),
        (5_000, {"preference": -1e6, "damping": 0.9}, False),
        (5_000, {"n_clusters": 5}, True),
        (1_500, {"n_clusters": 5}, False),
        (60_000, {}, True),
        (60_000, {"preference": -0.01}, False),
    ],
)
def test_automatic_use_follows_the_sizes(row_count, settings, is_reduced):
    run = Run(generate_blobs(row_count), n_representatives="auto", record=False, **settings)
    assert (run.n_representatives is not None) == is_reduced


def test_a_run_uses_all_rows_by_default():
    assert Run(generate_blobs(5_000), preference=-1e6).n_representatives is None


def test_the_thread_count_does_not_change_the_representatives():
    data = generate_blobs(30_000)
    one, two = (Run(data, n_representatives=500, n_jobs=n_jobs) for n_jobs in (1, 2))
    assert_array_equal(one.representatives, two.representatives)


def test_large_clusters_in_many_dimensions_get_representatives_at_the_median():
    rng = np.random.default_rng(0)
    data = 6 * rng.normal(size=(20, 32))[rng.integers(20, size=6000)] + rng.normal(size=(6000, 32))
    model = AffinityPropagation().fit(data)
    reference = AffinityPropagation(n_representatives=None).fit(data)
    assert model.n_representatives_ <= len(data) / 2
    assert model.net_similarity_ >= 1.003 * reference.net_similarity_
    assert Run(data[:5000], n_representatives="auto").n_representatives is None
