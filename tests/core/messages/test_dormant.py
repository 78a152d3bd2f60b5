"""Dormant pairs change the work of an iteration, never its messages."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from dtap_core import Run
from dtap_core.messages.tracked import DORMANT_START, START, STOP
from tests.core.textbook import FreyDueck, compute_squared_similarity, generate_blobs


def list_dormant_pairs(run):
    """Return the (group, column) of each dormant entry, and of each other entry."""
    pairs = set(), set()
    for pool in run._solver.engine._tracked_by_part:
        for g in pool.groups:
            bounds = pool.lists[g, [DORMANT_START, START, STOP]]
            for kind, start, stop in zip(pairs, bounds[:-1], bounds[1:], strict=True):
                kind.update((g, j) for j in pool.entry_metadata[start:stop, 0])
    return pairs


@pytest.mark.parametrize("seed", range(12))
def test_suspended_and_resumed_pairs_match_frey_dueck(seed):
    rng = np.random.default_rng(seed)
    X = generate_blobs(120, d=int(rng.integers(1, 4)), seed=seed)
    weights = rng.uniform(0.5, 3, len(X)) if seed % 2 else None
    oracle = FreyDueck(compute_squared_similarity(X, weights))
    scale = -np.median(oracle.S)
    run = Run(X, damping=0.9, sample_weight=weights, algorithm="tree", noise=0.3 * (seed % 3))
    dormant, resumed_count, previous_rho = set(), 0, np.zeros(len(X))
    for iteration in range(200):
        if iteration % 40 == 0:  # other exemplars need the dormant columns again
            run.preference = -scale * 10 ** rng.uniform(-2, 0.5, len(X))
        run.damping = 0.0 if iteration == 150 else rng.uniform(0.5, 0.95)
        step = run.step()
        # With noise, and once rounding errors have grown, only the engine knows the damped ρ.
        oracle.step(run.preference, run.damping, step.rho)
        is_noiseless = oracle.rho * previous_rho >= 0
        assert_allclose(step.rho[is_noiseless], oracle.rho[is_noiseless], atol=1e-8 * scale, rtol=0)
        assert_allclose(step.alpha, -oracle.first, atol=1e-8 * scale, rtol=0)
        assert_allclose(step.alpha_second, -oracle.second, atol=1e-8 * scale, rtol=0)
        previous_dormant, (dormant, active) = dormant, list_dormant_pairs(run)
        assert not dormant & active
        resumed_count, previous_rho = resumed_count + len(previous_dormant & active), step.rho
    assert resumed_count > 10


def test_most_pairs_become_dormant_and_then_expire():
    run = Run(generate_blobs(400), damping=0.8, noise=0, algorithm="tree", record=False)
    for _ in range(80):
        run.step()
    dormant, active = list_dormant_pairs(run)
    assert len(dormant) > 2 * len(active)
    for _ in range(240):
        run.step()
    assert not list_dormant_pairs(run)[0]
