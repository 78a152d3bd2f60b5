"""Compilation of every kernel before its first use."""

import threading

import numpy as np

from dtap_core._numba.cache import is_cache_complete, mark_cache_complete
from dtap_core.arrays import Floats

_kernels_loaded = threading.Event()


def are_kernels_compiled() -> bool:
    """Check whether a fit can start without waiting for the compiler.

    Returns
    -------
    bool
        Whether every kernel is loaded, or is in the disk cache.
    """
    return _kernels_loaded.is_set() or is_cache_complete()


def compile_kernels(*, is_reversed: bool = False) -> None:
    """Compile every kernel, or load it from the disk cache. Any thread may call this.

    Parameters
    ----------
    is_reversed : bool, default=False
        Whether to start from the last kernels. Two processes that start from opposite ends share
        the work, because each loads from the cache what the other has compiled.
    """
    if _kernels_loaded.is_set():
        return
    steps = (_compile_passes, _compile_searches, _compile_local_search)
    for compile_step in reversed(steps) if is_reversed else steps:
        compile_step()
    _kernels_loaded.set()
    mark_cache_complete()


def _generate_points() -> Floats:
    return np.random.default_rng(0).normal(size=(400, 2))


def _compile_passes() -> None:
    # These import numba, which `are_kernels_compiled` must not.
    from dtap_core.refinement.spaces.link_kernels import group_by_column
    from dtap_core.run.run import Run

    for algorithm in ("tree", "neighbors"):
        run = Run(_generate_points(), algorithm=algorithm, damping=0.5, max_iter=2)
        run.step()
        run.advance_until_done()
        if lists := run.problem.get_stored_lists():
            columns, threads = np.arange(2), run.problem.threads
            lists.rank_columns(columns, 1, threads)
            group_by_column(lists.find_entries(columns, lists.floor, threads), len(columns))


def _compile_local_search() -> None:
    from dtap_core.path.preference_path import compute_preference_path
    from dtap_core.run.run import Run

    X = _generate_points()
    Run(X, damping=0.5).finish()
    compute_preference_path(X[:40])  # on blocks and on stored links
    for points in (X, np.hstack([X, X])):  # ranking and tiles, from the tree and from a scan
        Run(points, n_clusters=60, damping=0.5).finish()


def _compile_searches() -> None:
    """Call the kernels that only matrices and wide or sparse rows use, without importing SciPy."""
    from dtap_core.problem import median_preference
    from dtap_core.similarity import sparse_products
    from dtap_core.similarity.inverted_index import InvertedIndex
    from dtap_core.similarity.screening import DistanceScreen

    median_preference(np.eye(200), affinity="precomputed")
    rows, floors = np.arange(2), np.zeros(2)
    identity = sparse_products.CompressedRows(
        starts=np.arange(3), columns=rows.astype(np.int32), values=np.ones(2)
    )
    screen = DistanceScreen(np.eye(2))
    screen.find_top_two(rows, rows)
    for search in (screen, InvertedIndex(identity, identity)):
        search.find_entries(rows, floors)
        search.list_neighbors(rows, floors, 1)
    largest = sparse_products.LargestProducts(np.full((2, 1), -1), np.full((2, 1), -np.inf))
    products, ones = sparse_products.allocate_products(3), np.ones(2)
    sparse_products.select_largest_products(identity, identity, rows, rows, 0.0, products, largest)
    sparse_products.sum_cluster_products(identity, rows, rows, ones, np.zeros(2), np.empty(2))
    sparse_products.add_products(identity, rows, identity, 0, np.zeros((2, 2)))
    sparse_products.compute_dot_products(identity, rows, rows, np.empty(2))
