"""A preference path that ends at `max_clusters`."""

import numpy as np
import pytest

from dtap_core import compute_preference_path
from tests.core.textbook import generate_blobs

X = generate_blobs(300, 2)


def test_limited_path_is_the_start_of_the_complete_path():
    limited, complete = (compute_preference_path(X, max_clusters=count) for count in (64, 10**6))
    assert (limited.is_complete, complete.is_complete) == (False, True)
    assert (limited.computed_counts[-1], limited.max_count) == (64, len(X))
    assert limited.suggestion == complete.suggestion
    assert max(plateau.n_clusters for plateau in limited.plateaus) < 64
    np.testing.assert_array_equal(
        limited.get_exemplars(n_clusters=40), complete.get_exemplars(n_clusters=40)
    )


def test_max_clusters_must_be_positive():
    with pytest.raises(ValueError, match="max_clusters"):
        compute_preference_path(X, max_clusters=0)
