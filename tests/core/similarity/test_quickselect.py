"""Weighted order statistics, against a sorted array of the repeated values."""

import numpy as np
import pytest

from dtap_core.similarity.quickselect import select_ranks


@pytest.mark.parametrize("seed", range(60))
def test_ranks_are_those_of_the_repeated_values(seed):
    rng = np.random.default_rng(seed)
    length = int(rng.integers(1, 70))
    choices = [-np.inf, np.inf, 0.0, -0.0, *rng.normal(size=rng.choice([1, 5, 200]))]
    values, counts = rng.choice(choices, length), rng.integers(0, rng.choice([2, 5]), length)
    counts[rng.integers(length)] += 1
    repeated = np.sort(np.repeat(values, counts))
    for rank in range(len(repeated) + 2):
        expected = repeated[np.minimum([rank, rank + 1], len(repeated) - 1)]
        assert select_ranks(np.array([values, counts]), float(rank)) == tuple(expected)
