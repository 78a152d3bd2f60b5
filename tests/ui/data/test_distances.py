import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import haversine_distances

from dtap_ui.data.dataset import Dataset
from dtap_ui.data.distances import average_distances, compute_exemplar_distances, format_distance

X = np.random.default_rng(0).uniform(-80, 80, (30, 2))
EXEMPLARS = np.array([0, 1, 2])
LABELS = np.arange(30) % 3


@pytest.mark.parametrize(
    ("affinity", "data", "expected"),
    [
        ("euclidean", X, cdist(X, X)),
        ("manhattan", X, cdist(X, X, "cityblock")),
        ("cosine", X, cdist(X, X, "cosine")),
        ("cosine", sparse.csr_array(X), cdist(X, X, "cosine")),
        ("geographic", X, 6371.0088 * haversine_distances(np.radians(X))),
        ("precomputed", -cdist(X, X), cdist(X, X)),
    ],
)
def test_distances_match_scipy(affinity, data, expected):
    dataset = Dataset(title="", X=data, affinity=affinity)
    distances = compute_exemplar_distances(dataset, LABELS, EXEMPLARS)
    np.testing.assert_allclose(distances, expected[np.arange(30), LABELS], rtol=1e-9, atol=1e-12)


def test_the_mean_distance_is_weighted_and_has_its_unit():
    equator = np.array([[0.0, 0], [0, 1], [0, 90]])
    dataset = Dataset(title="", X=equator, affinity="geographic", weights=np.array([1.0, 3, 5]))
    distances = compute_exemplar_distances(dataset, np.array([0, 0, -1]), np.array([0]))
    text = format_distance(dataset, average_distances(dataset, distances))
    assert text == "83.4 km"  # three quarters of a degree


@pytest.mark.parametrize(
    ("fields", "value", "expected"),
    [
        ({"distance_unit": "standard deviations"}, 1.001, "1 standard deviation"),
        ({"distance_unit": "standard deviations"}, 1.5, "1.5 standard deviations"),
        ({"affinity": "levenshtein"}, 1, "1 edit"),
        ({"distance_unit": "ms"}, 1, "1 ms"),
    ],
)
def test_the_unit_agrees_with_the_displayed_number(fields, value, expected):
    assert format_distance(Dataset(title="", X=X, **fields), value) == expected
