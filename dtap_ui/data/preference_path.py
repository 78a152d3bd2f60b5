"""The preference path of a dataset, computed once and shared by all pages and sessions."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from threading import Lock
from weakref import WeakKeyDictionary

import dtap_core
from dtap_ui.data.dataset import Dataset

_NICENESS_INCREMENT = 5
# Above this many points the path takes long, so its lowest counts are published first.
MAX_SINGLE_STAGE_POINTS = 50_000
FIRST_STAGE_COUNT = 1024

_cached_paths: WeakKeyDictionary[Dataset, dtap_core.PreferencePath] = WeakKeyDictionary()
_count_caches: WeakKeyDictionary[Dataset, dtap_core.CountCache] = WeakKeyDictionary()
_locks: WeakKeyDictionary[Dataset, Lock] = WeakKeyDictionary()


def get_cached_path(dataset: Dataset) -> dtap_core.PreferencePath | None:
    """Return the path of `dataset` so far, which may not be `is_complete`. This never blocks."""
    return _cached_paths.get(dataset)


def get_count_cache(dataset: Dataset) -> dtap_core.CountCache:
    """Return the cache through which the runs and the path of `dataset` share their counts."""
    return _count_caches.setdefault(dataset, dtap_core.CountCache())


def compute_path(
    dataset: Dataset,
    max_clusters: int | None = None,
    *,
    cancellation: dtap_core.CancellationToken | None = None,
) -> dtap_core.PreferencePath:
    """Compute and cache the path of `dataset`, at least up to `max_clusters`.

    Concurrent callers share one computation.
    """
    with _locks.setdefault(dataset, Lock()):
        path = _cached_paths.get(dataset)
        if path and (path.is_complete or path.computed_counts[-1] >= (max_clusters or math.inf)):
            return path
        path = _cached_paths[dataset] = dtap_core.compute_preference_path(
            dataset.X,
            affinity=dataset.affinity,
            sample_weight=dataset.weights,
            preference=dataset.preferences,
            max_clusters=max_clusters,
            cancellation=cancellation,
            count_cache=get_count_cache(dataset),
        )
        return path


def iter_path(
    dataset: Dataset, *, cancellation: dtap_core.CancellationToken
) -> Iterator[dtap_core.PreferencePath]:
    """Yield the path in stages, as a job function. It lowers the thread's priority."""
    # The path keeps every core busy for long, and pages and runs must not wait behind it. Only
    # Linux has a priority for each thread, which the workers that it starts inherit.
    if sys.platform == "linux":
        with suppress(OSError):
            os.nice(_NICENESS_INCREMENT)
    if dataset.n_points > MAX_SINGLE_STAGE_POINTS:
        yield compute_path(dataset, FIRST_STAGE_COUNT, cancellation=cancellation)
    yield compute_path(dataset, cancellation=cancellation)
