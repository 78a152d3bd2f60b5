"""Runs that do not fit in memory."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from dtap_core import AffinityPropagation, Run
from dtap_core.run import memory_guard
from tests.core.textbook import generate_blobs

ROOT = Path(__file__).parents[3]


def test_oversized_run_raises_with_advice(monkeypatch):
    monkeypatch.setattr(memory_guard, "get_free_memory", lambda: 10**7)
    with pytest.raises(MemoryError, match="schedule='rho'"):
        Run(generate_blobs(50_000))
    with pytest.raises(MemoryError, match=r"100,000 points .* sample"):
        Run(generate_blobs(100_000), n_representatives=300)


@pytest.mark.parametrize("after_step", [None, id], ids=["advance", "step"])
def test_low_memory_stops_the_run_with_a_result(monkeypatch, after_step):
    run = Run(generate_blobs(25_000), damping=0.99)
    monkeypatch.setattr(memory_guard, "get_free_memory", lambda: 10**7)
    run.advance_until_done(after_step=after_step)
    assert run.status == "out_of_memory" and "n_representatives" in run.advice
    assert run.finish(polish=False).labels.min() == 0


def test_memory_error_in_polish_keeps_the_unpolished_result(monkeypatch):
    def raise_memory_error(*_):
        raise MemoryError

    X = np.random.default_rng(0).random((200, 2))
    unpolished = AffinityPropagation(polish=False).fit(X)
    monkeypatch.setattr("dtap_core.run.run.polish_exemplars", raise_memory_error)
    with pytest.warns(ConvergenceWarning, match="ran out of memory"):
        np.testing.assert_array_equal(AffinityPropagation().fit(X).labels_, unpolished.labels_)


MEMORY_LIMIT_SCRIPT = """
import resource, warnings, numpy, psutil
from dtap_core import AffinityPropagation, compile_kernels
compile_kernels()
X = numpy.random.default_rng(0).uniform(size=(1_000_000, 2))
AffinityPropagation().fit(X[:5000])
limit = psutil.Process().memory_info().vms + 500 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
try:
    AffinityPropagation(n_representatives=None).fit(X)
except MemoryError as error:
    print(error)
with warnings.catch_warnings(record=True) as caught:
    model = AffinityPropagation(damping=0.9999, preference=-1e-4).fit(X[:30_000])
print(model.converged_, model.labels_.min(), caught[0].message)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the limit")
@pytest.mark.slow
def test_real_address_space_limit():
    process = subprocess.run(
        [sys.executable, "-c", MEMORY_LIMIT_SCRIPT], capture_output=True, text=True, cwd=ROOT
    )
    error_message, warning_message = process.stdout.splitlines() or pytest.fail(process.stderr)
    assert "1,000,000 points need at least" in error_message
    assert warning_message.startswith("False 0 Affinity propagation ran out of memory")


@pytest.mark.parametrize("point_count", [10_000, 100_000, 1_000_000])
def test_guard_stops_while_refinement_still_fits(monkeypatch, point_count):
    """Memory shrinks by 400 bytes a point in each iteration: 25 times the history's growth."""
    free_bytes = 100_000 * point_count
    monkeypatch.setattr(memory_guard, "get_free_memory", lambda: free_bytes)
    guard, iteration = memory_guard.MemoryGuard(point_count, "classic", record=False), 1
    while free_bytes > 0 and not guard.should_stop(iteration):
        free_bytes, iteration = free_bytes - 400 * point_count, iteration + 1
    assert 400 * point_count <= free_bytes < 1000 * point_count
