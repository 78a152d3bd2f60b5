"""Time the tree's other metrics, and cosine fits of embeddings and of TF-IDF vectors."""

import multiprocessing
import resource
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from operator import matmul
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfTransformer

from benchmarks.inputs import generate_blobs
from benchmarks.reporting import format_duration, print_table, time_alternately, time_function
from dtap_core import AffinityPropagation, Run
from dtap_core.arrays import Floats

METRIC_ROW_COUNT, ITERATION_COUNT = 50_000, 40
COSINE_ROW_COUNT, TOPIC_COUNT, TERM_COUNT = 20_000, 150, 40_000


def _time_iteration(X: Floats, affinity: str) -> float:
    run = Run(X, affinity=affinity, damping=0.9, record=False)
    start_time = time.perf_counter()
    for _ in range(ITERATION_COUNT):
        run.advance()
    return (time.perf_counter() - start_time) / ITERATION_COUNT


def _iter_metric_rows() -> Iterator[tuple[str, ...]]:
    for dimension, extra_affinities in ((2, ["great_circle"]), (3, [])):
        X = 4 * generate_blobs(METRIC_ROW_COUNT, dimension)  # as degrees, a continent
        reference_seconds = _time_iteration(X, "euclidean")
        for affinity in ("manhattan", "chebyshev", "l2", *extra_affinities):
            seconds = _time_iteration(X, affinity)
            name = f"{len(X):,} × {dimension} {affinity}"
            yield name, format_duration(seconds), f"{seconds / reference_seconds:.2f}×"


def _generate_embeddings(rng: np.random.Generator, row_count: int = COSINE_ROW_COUNT) -> Floats:
    topics = rng.integers(TOPIC_COUNT, size=row_count)
    return rng.normal(size=(TOPIC_COUNT, 384))[topics] + rng.normal(size=(row_count, 384))


def _generate_diffuse_embeddings(rng: np.random.Generator) -> Floats:
    """Draw one Gaussian with a decaying spectrum, and a mean that makes most cosines positive."""
    return rng.normal(size=(COSINE_ROW_COUNT, 384)) / np.sqrt(np.arange(1, 385)) + 0.08


def _generate_tfidf(rng: np.random.Generator, length: int, stop_word_count: int) -> Any:
    """Draw documents of `length` words: a third from their topic, the others by Zipf's law."""
    frequencies, shape = 1 / (stop_word_count + np.arange(TERM_COUNT)), (COSINE_ROW_COUNT, length)
    terms = rng.choice(TERM_COUNT, shape, p=frequencies / frequencies.sum())
    topics = rng.integers(TOPIC_COUNT, size=(COSINE_ROW_COUNT, 1))
    vocabularies = rng.integers(TERM_COUNT, size=(TOPIC_COUNT, 80))
    terms[:, ::3] = vocabularies[topics, rng.integers(80, size=shape)][:, ::3]
    rows = np.repeat(np.arange(COSINE_ROW_COUNT), length)
    return TfidfTransformer().fit_transform(csr_array((np.ones(len(rows)), (rows, terms.ravel()))))


def _iter_cosine_rows() -> Iterator[tuple[str, ...]]:
    rng = np.random.default_rng(2007)
    inputs = {
        "embeddings × 384": _generate_embeddings(rng),
        "TF-IDF documents of 50 words": _generate_tfidf(rng, 50, 50),
        "TF-IDF titles of 15 words": _generate_tfidf(rng, 15, 300),
        "TF-IDF texts of 30 words": _generate_tfidf(rng, 30, 150),
        "diffuse embeddings × 384": _generate_diffuse_embeddings(rng),
    }
    for name, X in inputs.items():
        seconds, product_seconds = time_alternately(
            partial(AffinityPropagation(affinity="cosine").fit, X), partial(matmul, X, X.T)
        )
        durations = map(format_duration, (seconds, product_seconds))
        yield f"{COSINE_ROW_COUNT:,} {name}", *durations, f"{seconds / product_seconds:.2f}×"


def _measure_large_fit(row_count: int) -> tuple[str, ...]:
    X = _generate_embeddings(np.random.default_rng(2007), row_count)
    seconds = time_function(partial(AffinityPropagation(affinity="cosine").fit, X))[0]
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit / 1e9
    return f"{row_count:,} embeddings × 384", format_duration(seconds), f"{gigabytes:.2f} GB"


def report_large_embeddings(row_count: int = 100_000) -> None:
    """Print the time and the peak memory of one cosine fit, in a process of its own."""
    # A spawned process would inherit this one's peak memory.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as executor:
        row = executor.submit(_measure_large_fit, row_count).result()
    print_table("Large embeddings", ("Input", "Default fit", "Peak memory"), [row])


def report_similarities() -> None:
    """Print the table of metrics and the table of cosine fits."""
    metric_header = ("Input", "An iteration", "Against squared Euclidean")
    print_table("Other metrics on the tree", metric_header, _iter_metric_rows())
    print_table("Cosine", ("Input", "Default fit", "One X @ X.T", "Ratio"), _iter_cosine_rows())
