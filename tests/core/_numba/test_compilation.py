"""`compile_kernels` compiles every signature that a fit can use."""

import subprocess
import sys

import pytest

from dtap_core import compile_kernels

COUNT_COMPILATIONS_SCRIPT = """
import numpy as np
from numba.core import event
from scipy.sparse import random_array
from dtap_core import AffinityPropagation, upper_bound

rng = np.random.default_rng(0)
with event.install_recorder("numba:compile") as recorder:
    for n, d in ((1, 1), (9, 1), (6000, 2), (500, 30)):
        X = rng.random((n, d))
        X.flags.writeable = False
        for settings in ({}, {"schedule": "rho"}, {"affinity": "manhattan"}):
            AffinityPropagation(**settings).fit(X).predict(X)
    documents = random_array((300, 400), density=0.05, rng=0)
    AffinityPropagation(affinity="cosine").fit(documents).predict(documents)
    upper_bound(rng.random((300, 2)))
print(len(recorder.buffer))
"""


@pytest.mark.slow
def test_new_process_compiles_nothing_after_compile_kernels():
    compile_kernels()
    command = [sys.executable, "-c", COUNT_COMPILATIONS_SCRIPT]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "0\n"
