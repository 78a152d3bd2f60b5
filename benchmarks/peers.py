"""Time complete fits against scikit-learn, and naffprop and R's apcluster if installed."""

import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from sklearn import cluster

from benchmarks.inputs import generate_blobs, load_bundled_sample, read_numeric_columns, sample_rows
from benchmarks.reporting import format_duration, print_table, time_alternately, time_function
from dtap_core import AffinityPropagation
from dtap_core.arrays import Floats

SETTINGS: dict[str, Any] = {
    "damping": 0.9,
    "max_iter": 200,
    "convergence_iter": 15,
    "random_state": 0,
}
MAX_APCLUSTER_ROWS = 3000  # at 10,000 it had not finished after six minutes


def _iter_inputs(letter_path: Path | None) -> Iterator[tuple[str, Floats]]:
    for row_count in (100, 300, 1000, 3000, 10_000):
        yield "blobs", generate_blobs(row_count)
    yield "blobs", generate_blobs(3000, 3)
    yield "cities", load_bundled_sample("cities", 3000)
    yield "blobs", generate_blobs(5000, 16)
    if letter_path:
        yield "letter", sample_rows(read_numeric_columns(letter_path), 5000)
    yield "digits", load_bundled_sample("digits", 1797)
    yield "precomputed", -cdist(generate_blobs(3000), generate_blobs(3000), "sqeuclidean")


def time_scikit_learn(X: Floats) -> float:
    """Return the median seconds of a scikit-learn fit with `SETTINGS`."""
    with warnings.catch_warnings(action="ignore"):
        return time_function(partial(cluster.AffinityPropagation(**SETTINGS).fit, X))[0]


def _time_naffprop(X: Floats, affinity: str, preference: float) -> float | None:
    if not find_spec("naffprop"):
        return None
    estimator = import_module("naffprop").AffinityPropagation
    # naffprop's median excludes the diagonal, so it receives DTAP's, computed outside the timing.
    return time_function(
        lambda: estimator(affinity=affinity, preference=preference, **SETTINGS).fit(X)
    )[0]


def _time_apcluster(X: Floats, affinity: str) -> float | None:
    if not shutil.which("Rscript") or len(X) > MAX_APCLUSTER_ROWS:
        return None
    with tempfile.TemporaryDirectory() as directory:
        X.tofile(data_path := Path(directory) / "x.bin")
        script = Path(__file__).with_name("apcluster.R")
        command = ["Rscript", str(script), str(data_path), *map(str, X.shape), affinity]
        process = subprocess.run(command, capture_output=True, text=True, check=False)
    return None if process.returncode else float(process.stdout)


def report_peers(letter_path: Path | None) -> dict[int, float]:
    """Print the comparison table.

    Parameters
    ----------
    letter_path : Path or None
        UCI's letter recognition data as CSV, for one more row.

    Returns
    -------
    dict of int to float
        scikit-learn's fit time in seconds on the two-dimensional blobs, by row count.
    """
    sklearn_seconds_by_size = {}

    def compare_fits(name: str, X: Floats) -> tuple[object, ...]:
        affinity = "precomputed" if name == "precomputed" else "euclidean"
        model = AffinityPropagation(affinity=affinity, noise=0, polish=False, **SETTINGS)
        sklearn_model = cluster.AffinityPropagation(affinity=affinity, **SETTINGS)
        dtap_seconds, sklearn_seconds = time_alternately(
            partial(model.fit, X), partial(sklearn_model.fit, X)
        )
        if name == "blobs" and X.shape[1] == 2:
            sklearn_seconds_by_size[len(X)] = sklearn_seconds
        other_seconds = (
            _time_naffprop(X, affinity, float(model.preference_)),
            _time_apcluster(X, affinity),
        )
        has_same_exemplars = np.array_equal(
            model.cluster_centers_indices_, sklearn_model.cluster_centers_indices_
        )
        return (
            f"{len(X):,} × {X.shape[1]:,} {name}",
            format_duration(dtap_seconds),
            format_duration(sklearn_seconds),
            *(
                f"{seconds / dtap_seconds:.3g}×" if seconds else "not run"
                for seconds in (sklearn_seconds, *other_seconds)
            ),
            f"{model.n_iter_}, {sklearn_model.n_iter_}",
            "yes" if has_same_exemplars else "no",
        )

    header = ("Input", "DTAP", "scikit-learn", "Against scikit-learn", "naffprop", "apcluster")
    with warnings.catch_warnings(action="ignore"):
        rows = (compare_fits(*named_input) for named_input in _iter_inputs(letter_path))
        print_table("Beside its peers", (*header, "Iterations", "Same exemplars"), rows)
    return sklearn_seconds_by_size
