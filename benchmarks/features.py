"""Time the remaining features, each at a small and a large input size."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.neighbors import kneighbors_graph

import dtap_core
from benchmarks.app_server import DTAP_COMMAND
from benchmarks.inputs import generate_blobs, generate_words, load_bundled_sample
from benchmarks.peers import time_scikit_learn
from benchmarks.reporting import format_duration, print_table, time_alternately, time_function
from dtap_core import AffinityPropagation, Run
from dtap_core.arrays import Floats
from dtap_ui.data.dataset import Dataset
from dtap_ui.export.results import build_clustered_table
from dtap_ui.export.spreadsheet import encode_csv
from dtap_ui.tables import read_table, to_dataset

type Workload = Callable[[], object]
type WorkloadFactory = Callable[[int], Workload]


class FeatureBenchmark(NamedTuple):
    """A table row. `create_workload(row_count)` is untimed, and returns the function to time."""

    name: str
    row_counts: tuple[int, int]
    create_workload: WorkloadFactory


def _bind_fit(
    affinity: Any, create_input: Callable[[int], Any], **settings: Any
) -> WorkloadFactory:
    return lambda row_count: partial(
        AffinityPropagation(affinity=affinity, **settings).fit, create_input(row_count)
    )


def _bind_blobs(function: Callable[[Floats], object]) -> WorkloadFactory:
    return lambda row_count: partial(function, generate_blobs(row_count))


def _compute_run(row_count: int) -> Run:
    run = Run(generate_blobs(row_count))
    run.advance_until_done()
    return run


def _create_linkage_workload(row_count: int) -> Workload:
    exemplars = _compute_run(row_count).exemplars
    return partial(dtap_core.exemplar_linkage, generate_blobs(row_count), exemplars)


def _generate_dense_matrix(row_count: int) -> Floats:
    X = generate_blobs(row_count)
    return -cdist(X, X)


def _generate_sparse_matrix(row_count: int) -> Any:
    return -kneighbors_graph(generate_blobs(row_count), 20, mode="distance")


def _list_library_benchmarks() -> list[FeatureBenchmark]:
    model = AffinityPropagation().fit(generate_blobs(10_000))
    generate_10d = partial(generate_blobs, feature_count=10)
    generate_50d = partial(generate_blobs, feature_count=50)
    load_cities = partial(load_bundled_sample, "cities")
    rows: list[tuple[str, tuple[int, int], WorkloadFactory]] = [
        ("Median", (1000, 20_000), _bind_blobs(dtap_core.median_preference)),
        ("Polish", (1000, 30_000), lambda row_count: _compute_run(row_count).finish),
        ("`predict`", (1000, 1_000_000), _bind_blobs(model.predict)),
        ("Fit, cosine, 50-D", (1000, 20_000), _bind_fit("cosine", generate_50d)),
        ("Fit, geographic", (1000, 30_000), _bind_fit("geographic", load_cities)),
        ("Fit, manhattan, 10-D", (1000, 10_000), _bind_fit("manhattan", generate_10d)),
        ("Fit, correlation, 10-D", (1000, 10_000), _bind_fit("correlation", generate_10d)),
        ("Fit, levenshtein", (1000, 10_000), _bind_fit("levenshtein", generate_words)),
        (
            "Fit, a Python function",
            (200, 1000),
            _bind_fit(lambda a, b: -abs(a[0] - b[0]), generate_blobs),
        ),
        ("Fit, dense matrix", (1000, 10_000), _bind_fit("precomputed", _generate_dense_matrix)),
        (
            "Fit, sparse matrix, 20 links a row",
            (1000, 100_000),
            _bind_fit("precomputed", _generate_sparse_matrix),
        ),
        ("`n_clusters=20`", (1000, 30_000), _bind_fit("euclidean", generate_blobs, n_clusters=20)),
        (
            "`sweep`, 30 values",
            (3000, 10_000),
            _bind_blobs(lambda X: list(dtap_core.sweep(X, n_values=30))),
        ),
        ("`preference_range`", (1000, 100_000), _bind_blobs(dtap_core.preference_range)),
        ("`upper_bound`, with its fit", (1000, 10_000), _bind_blobs(dtap_core.upper_bound)),
        ("`exemplar_linkage`", (1000, 30_000), _create_linkage_workload),
        (
            "Trace of iteration 40",
            (1000, 30_000),
            lambda row_count: partial(_compute_run(row_count).trace, 40),
        ),
        (
            "One row of R",
            (1000, 30_000),
            lambda row_count: partial(_compute_run(row_count).responsibility, [0]),
        ),
    ]
    return [FeatureBenchmark(*row) for row in rows]


def _list_file_benchmarks(directory: Path) -> list[FeatureBenchmark]:
    def write_csv(row_count: int) -> Path:
        path = directory / f"{row_count}.csv"
        table = pd.DataFrame(generate_blobs(row_count).round(5), columns=["x", "y"])
        table.to_csv(path, index=False)
        return path

    def load_dataset(path: Path) -> Dataset:
        return to_dataset(read_table(path))

    def create_load_workload(row_count: int) -> Workload:
        return partial(load_dataset, write_csv(row_count))

    def create_export_workload(row_count: int) -> Workload:
        dataset, labels = load_dataset(write_csv(row_count)), np.arange(row_count) % 20
        return lambda: encode_csv(build_clustered_table(dataset, labels, np.arange(20)))

    def create_command_workload(row_count: int) -> Workload:
        command = [*DTAP_COMMAND, "cluster", str(write_csv(row_count))]
        return partial(subprocess.run, command, check=True, capture_output=True)

    return [
        FeatureBenchmark("Loading a CSV", (1000, 1_000_000), create_load_workload),
        FeatureBenchmark("Exporting the table", (1000, 1_000_000), create_export_workload),
        FeatureBenchmark("`dtap cluster`, start to end", (6, 100_000), create_command_workload),
    ]


def _measure_row(benchmark: FeatureBenchmark) -> list[str]:
    cells = [benchmark.name]
    for row_count in benchmark.row_counts:
        seconds, _ = time_function(benchmark.create_workload(row_count))
        cells.append(f"{format_duration(seconds)} at {row_count:,}")
    return cells


def report_features() -> None:
    """Print the table of features, and the time to compile the kernels into an empty cache."""
    with tempfile.TemporaryDirectory() as directory:
        benchmarks = [*_list_library_benchmarks(), *_list_file_benchmarks(Path(directory))]
        print_table("Other features", ("Feature", "Small", "Large"), map(_measure_row, benchmarks))

        command = [sys.executable, "-c", "import dtap_core; dtap_core.compile_kernels()"]
        environment = os.environ | {"NUMBA_CACHE_DIR": directory}
        compile_seconds, _ = time_function(
            partial(subprocess.run, command, check=True, env=environment)
        )
        import_command = [sys.executable, "-c", "import sklearn.cluster"]
        import_seconds, command_seconds = time_alternately(
            partial(subprocess.run, import_command, check=True), benchmarks[-1].create_workload(6)
        )
    print(f"\nImporting sklearn.cluster in a new process takes {format_duration(import_seconds)},")
    print(f"and `dtap cluster` on six rows, in alternation, {format_duration(command_seconds)}.")
    print(f"Compiling every kernel takes {format_duration(compile_seconds)}.")
    sklearn_seconds = time_scikit_learn(generate_blobs(3000))
    print(f"One scikit-learn fit of the 3,000 takes {format_duration(sklearn_seconds)}.")
