"""Measure default fits on large inputs, each in its own process to isolate its peak memory."""

import math
import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import plotly.graph_objects as go

from benchmarks.app_driver import launch_chromium
from benchmarks.inputs import generate_blobs, read_numeric_columns
from benchmarks.peers import time_scikit_learn
from benchmarks.reporting import format_duration, print_table, time_function
from dtap_core import Run, compile_kernels
from dtap_core.arrays import Floats

SIZES = (1000, 10_000, 100_000, 1_000_000)


class FitCase(NamedTuple):
    """An input, and the settings that differ from the estimator's defaults."""

    source: int | Path  # a number of generated rows, or a CSV file
    feature_count: int = 2
    n_clusters: int | None = None
    n_representatives: str | None = "auto"


class FitMeasurement(NamedTuple):
    """The time, outcome and peak resident memory of one fit."""

    message_passing_seconds: float  # includes the construction of the run
    polish_seconds: float
    iteration_count: int
    converged: bool
    cluster_count: int
    peak_gigabytes: float
    point_count: int  # among which messages passed
    net_similarity: float

    @property
    def seconds(self) -> float:
        return self.message_passing_seconds + self.polish_seconds


def _measure_median_fit(case: FitCase) -> FitMeasurement:
    if isinstance(case.source, Path):
        X = read_numeric_columns(case.source)
    else:
        X = generate_blobs(case.source, case.feature_count)
    compile_kernels()
    fits: list[FitMeasurement] = []
    time_function(lambda: fits.append(_measure_fit(X, case)))
    return sorted(fits)[len(fits) // 2]


def _measure_fit(X: Floats, case: FitCase) -> FitMeasurement:
    start_time = time.perf_counter()
    run = Run(X, n_clusters=case.n_clusters, n_representatives=case.n_representatives, record=False)
    run.advance_until_done()
    polish_start_time = time.perf_counter()
    clustering = run.finish()
    end_time = time.perf_counter()
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return FitMeasurement(
        message_passing_seconds=polish_start_time - start_time,
        polish_seconds=end_time - polish_start_time,
        iteration_count=run.iteration,
        converged=run.converged,
        cluster_count=len(clustering.exemplars),
        point_count=run.n_points,
        net_similarity=clustering.net_similarity,
        peak_gigabytes=resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit / 1e9,
    )


def _describe_case(case: FitCase) -> str:
    if isinstance(case.source, Path):
        return case.source.stem
    count_text = f", K = {case.n_clusters}" if case.n_clusters else ""
    rows_text = "" if case.n_representatives else ", all rows"
    return f"{case.source:,} × {case.feature_count} blobs{count_text}{rows_text}"


def report_scaling(
    sklearn_seconds: dict[int, float],
    letter_path: Path | None,
    plot_path: Path | None,
    has_ten_million: bool,
) -> None:
    """Print the time and the peak memory of a fit at each of `SIZES`.

    Parameters
    ----------
    sklearn_seconds : dict of int to float
        scikit-learn's fit times by row count. The time at 10,000 rows is the table's unit, T.
    letter_path : Path or None
        UCI's letter recognition data as CSV, for one more row.
    plot_path : Path or None
        Output path of the scaling plot.
    has_ten_million : bool
        Whether to add a fit of ten million rows.
    """
    unit_seconds = sklearn_seconds.get(10_000) or time_scikit_learn(generate_blobs(10_000))
    all_row_cases = [FitCase(row_count, n_representatives=None) for row_count in SIZES[1::2]]
    cases = [FitCase(row_count) for row_count in SIZES + (10_000_000,) * has_ten_million]
    cases += [*all_row_cases, FitCase(100_000, feature_count=10, n_clusters=5)]
    cases += [FitCase(letter_path)] if letter_path else []
    fits = {}

    def measure_case(case: FitCase) -> tuple[object, ...]:
        # A fork server's children do not inherit this process's peak memory.
        with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
            fit = fits[case] = pool.submit(_measure_median_fit, case).result()
        return (
            _describe_case(case),
            format_duration(fit.seconds),
            f"{fit.seconds / unit_seconds:.2g} T",
            f"{fit.peak_gigabytes:.2f} GB",
            f"{fit.point_count:,}",
            f"{fit.iteration_count}{'' if fit.converged else ', not converged'}",
            f"{fit.cluster_count:,}",
            f"{fit.net_similarity:.6g}",
        )

    header = ("Input", "Fit", f"T = {format_duration(unit_seconds)}", "Peak memory")
    outcome_header = ("Points with messages", "Iterations", "Clusters", "Net similarity")
    print_table("Default settings", (*header, *outcome_header), map(measure_case, cases))
    small_seconds, large_seconds = (
        fits[case].message_passing_seconds / fits[case].iteration_count for case in all_row_cases
    )
    print(
        f"\nAn iteration on all rows takes {format_duration(small_seconds)} at 10,000 points "
        f"and {format_duration(large_seconds)} at a million: "
        f"growth as N^{math.log(large_seconds / small_seconds, 100):.2f}."
    )
    if plot_path:
        _save_scaling_plot(
            plot_path,
            {row_count: fits[FitCase(row_count)].seconds for row_count in SIZES},
            sklearn_seconds or {10_000: unit_seconds},
        )


def _save_scaling_plot(
    path: Path, dtap_seconds: dict[int, float], sklearn_seconds: dict[int, float]
) -> None:
    figure = go.Figure()
    series = (
        ("scikit-learn, damping 0.9", sklearn_seconds, "#E69F00"),
        ("DTAP, defaults", dtap_seconds, "#0072B2"),
    )
    for name, seconds, color in series:
        figure.add_scatter(x=list(seconds), y=list(seconds.values()), name=name, line_color=color)
    figure.update_layout(template="plotly_white", width=720, height=400, font_size=14)
    figure.update_layout(legend={"x": 0.02, "y": 0.98}, margin={"t": 10, "r": 20, "b": 55, "l": 70})
    figure.update_xaxes(type="log", title="Points", dtick=1)
    figure.update_yaxes(type="log", title="Seconds for a whole fit", dtick=1)
    with launch_chromium() as browser:
        page = browser.new_page()
        page.set_content(figure.to_html(config={"staticPlot": True}))
        page.locator(".js-plotly-plot").screenshot(path=path)
