"""Batches of iterations give exactly the messages and the decisions of single iterations."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from dtap_core import Run
from dtap_core.messages.parts import MessageState
from dtap_core.messages.tracked import create_tracked_pairs
from dtap_core.run import iteration
from dtap_core.run.damping_controller import DampingController
from dtap_core.run.iteration import Engine
from tests.core.textbook import FreyDueck, compute_squared_similarity, generate_blobs


def get_state(run):
    engine = run._solver.engine
    messages = [engine.first, engine.second, engine.best, engine.rho, engine.evidence]
    return np.array(messages), (run.iteration, run.status, run.damping, run.noise)


def run_singly(X, **settings):
    run = Run(X, record=False, n_jobs=1, **settings)
    while not run.done:
        run.step()
    return get_state(run)


def run_in_batches(X, **settings):
    run = Run(X, record=False, **settings)
    run.advance_until_done()
    return get_state(run)


def assert_same_state(actual, expected):
    assert actual[1] == expected[1]
    assert_array_equal(actual[0], expected[0])


def test_batches_follow_the_textbook(monkeypatch):
    X = generate_blobs(750)
    run = Run(X, preference=-300, damping=0.9, max_iter=40, convergence_iter=50, record=False)
    monkeypatch.delattr(Engine, "iterate")
    run.advance_until_done()
    oracle = FreyDueck(compute_squared_similarity(X))
    for _ in range(40):
        oracle.step(-300, 0.9)
    assert len(run.problem.index.parts) == 2
    assert_allclose(run._solver.engine.evidence, oracle.evidence, atol=1e-6)


@pytest.mark.parametrize("n_jobs", [1, 2, 5])
@pytest.mark.parametrize(
    ("point_count", "settings"),
    [
        (5, {}),
        (200, {"damping": 0.5}),
        (900, {}),
        (900, {"damping": 0.9, "noise": 0}),
        (900, {"damping": 0.7, "noise": 1, "random_state": 2**32 - 1}),
        (900, {"damping": 0.5, "max_iter": 23}),
        (900, {"damping": 0, "max_iter": 20}),
        (900, {"schedule": "rho"}),
        (900, {"affinity": "manhattan", "convergence_iter": 3}),
        (900, {"sample_weight": np.arange(900) % 7 + 0.5, "leaf_size": 11}),
        (2500, {"preference_quantile": 0.999}),  # enough exemplars for a tail
    ],
)
def test_batches_equal_single_iterations(point_count, settings, n_jobs):
    X = generate_blobs(point_count)
    assert_same_state(run_in_batches(X, n_jobs=n_jobs, **settings), run_singly(X, **settings))


def test_batches_equal_single_iterations_through_retries():
    X = np.indices((30, 30)).reshape(2, -1).T.astype(float)
    expected = run_singly(X, preference=-6)
    assert expected[1][2] != 0.9  # the controller has changed the damping
    assert_same_state(run_in_batches(X, preference=-6), expected)


def test_batch_resumes_after_a_pool_is_full(monkeypatch):
    X, grown_parts, grow_pool = generate_blobs(900), [], MessageState.grow_pool
    settings = {"damping": 0.9, "max_iter": 40}
    expected = run_singly(X, **settings)

    def record_growth(messages, part):
        grown_parts.append(part)
        grow_pool(messages, part)

    def create_full_pools(*arguments):
        pools = create_tracked_pairs(*arguments)
        for pool in pools:
            pool.pool_end[0] = len(pool.entry_metadata)
        return pools

    monkeypatch.setattr(MessageState, "grow_pool", record_growth)
    monkeypatch.setattr(iteration, "create_tracked_pairs", create_full_pools)
    assert_same_state(run_in_batches(X, n_jobs=2, **settings), expected)
    assert set(grown_parts) == {0, 1}


def test_concurrent_runs_complete_with_more_threads_than_cpus():
    X = generate_blobs(800)
    expected = run_singly(X, damping=0.8)
    with ThreadPoolExecutor(12) as executor:
        futures = [executor.submit(run_in_batches, X, damping=0.8, n_jobs=13) for _ in range(36)]
    for future in futures:
        assert_same_state(future.result(), expected)


@pytest.mark.parametrize("seed", range(40))
def test_controller_changes_nothing_within_its_batch_limits(seed):
    rng = np.random.default_rng(seed)
    controller = DampingController(
        schedule="classic",
        damping=["auto", 0.6][seed % 2],
        noise=["auto", 0.0][seed // 2 % 2],
        convergence_iter=["auto", 1, 4][seed % 3],
        max_iter=int(rng.integers(1, 500)),
    )
    change_probability = rng.choice([0.05, 0.3, 0.9])
    exemplar_count = remaining_count = 0
    while controller.status not in ("converged", "exhausted"):
        settings = controller.damping, controller.noise, controller.hysteresis
        if remaining_count == 0:
            remaining_count, stable_count, max_stable_count = controller.get_batch_limits()
            committed_settings = settings
        assert settings == committed_settings
        new_count = exemplar_count
        if rng.random() < change_probability:
            new_count = int(rng.choice([0, 3, 900, 901], p=[0.05, 0.05, 0.45, 0.45]))
        controller.record_iteration(new_count, abs(new_count - exemplar_count))
        stable_count = stable_count + 1 if new_count == exemplar_count else 1
        remaining_count = remaining_count - 1 if stable_count < max_stable_count else 0
        exemplar_count = new_count
    assert remaining_count == 0
