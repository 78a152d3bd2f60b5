"""The nearest exemplar of rows that were not clustered: new rows, and rows with a gap."""

from typing import Any

import numpy as np
import scipy  # imports its submodules, which are slow, on first use

from dtap_ui.data.distances import compute_pair_distances

_MINKOWSKI_POWERS = {
    "euclidean": 2,
    "sqeuclidean": 2,
    "l2": 2,
    "chebyshev": np.inf,
} | dict.fromkeys(("manhattan", "cityblock", "l1"), 1)
_GEOGRAPHIC_AFFINITIES = ("geographic", "great_circle")
_BLOCK_SIZE = 4_000_000
# A matrix product rounds differently in another batch, so distances this close count as a tie.
_TIE_TOLERANCE = 1e-12


def find_nearest_exemplars(X: Any, exemplar_X: Any, affinity: str) -> tuple[np.ndarray, np.ndarray]:
    """Find each row's nearest exemplar on the columns that the row has.

    Parameters
    ----------
    X, exemplar_X : ndarray or sparse array
        The rows and the exemplars, in the form of `Dataset.X`. A gap in `X` is NaN or "".
    affinity : str
        The similarity.

    Returns
    -------
    labels : ndarray of shape (n_rows,)
        Indices into `exemplar_X`, or −1 for a row that has nothing to compare. A row's label does
        not depend on the other rows.
    distances : ndarray of shape (n_rows,)
        As from `compute_pair_distances`, or NaN for label −1.
    """
    labels, distances = np.full(X.shape[0], -1), np.full(X.shape[0], np.nan)
    for rows, columns in _group_by_gaps(X):
        queries, references = X[rows], exemplar_X
        if columns is not None:
            queries, references = queries[:, columns], references[:, columns]
        is_comparable = _find_comparable_rows(queries, affinity)
        candidates = np.flatnonzero(_find_comparable_rows(references, affinity))
        if is_comparable.any() and len(candidates):
            rows, queries = rows[is_comparable], queries[is_comparable]
            nearest = _search_nearest(queries, references[candidates], affinity)
            labels[rows] = candidates[nearest]
            distances[rows] = measure_distances(queries, references[candidates], nearest, affinity)
    return labels, distances


def measure_distances(X: Any, exemplar_X: Any, labels: np.ndarray, affinity: str) -> np.ndarray:
    """Return the distance from each row of `X` to the row of `exemplar_X` that `labels` gives."""
    if isinstance(X, np.ndarray):
        stacked = np.concatenate([exemplar_X, X])
    else:
        stacked = scipy.sparse.vstack([exemplar_X, X], format="csr")
    rows = exemplar_X.shape[0] + np.arange(X.shape[0])
    return compute_pair_distances(stacked, rows, labels, affinity)


def _group_by_gaps(X: Any) -> list[tuple[np.ndarray, np.ndarray | None]]:
    """Return the rows with each pattern of gaps, and a mask of their columns (None for all)."""
    if not isinstance(X, np.ndarray) or X.dtype == object:
        return [(np.arange(X.shape[0]), None)]
    gap_mask = np.isnan(X)
    is_incomplete = gap_mask.any(axis=1)
    incomplete_rows = np.flatnonzero(is_incomplete)
    rows_by_pattern: dict[bytes, list[int]] = {}
    for row, pattern in zip(incomplete_rows, np.packbits(gap_mask[is_incomplete], 1), strict=True):
        rows_by_pattern.setdefault(pattern.tobytes(), []).append(int(row))
    return [
        (np.flatnonzero(~is_incomplete), None),
        *((np.array(rows), ~gap_mask[rows[0]]) for rows in rows_by_pattern.values()),
    ]


def _find_comparable_rows(X: Any, affinity: str) -> np.ndarray:
    """Return a mask of the rows for which `affinity` is defined."""
    if affinity == "levenshtein":
        return X != ""
    if X.shape[1] < (2 if affinity in _GEOGRAPHIC_AFFINITIES else 1):
        return np.zeros(X.shape[0], dtype=bool)
    if affinity == "cosine":
        return abs(X).sum(axis=1) > 0
    return np.ptp(X, axis=1) > 0 if affinity == "correlation" else np.ones(X.shape[0], dtype=bool)


def _search_nearest(queries: Any, references: Any, affinity: str) -> np.ndarray:
    from scipy.spatial import KDTree  # Each library imports slowly, and few runs need it.

    if affinity in _GEOGRAPHIC_AFFINITIES:
        return KDTree(_to_unit_vectors(references)).query(_to_unit_vectors(queries))[1]
    if affinity in _MINKOWSKI_POWERS:
        return KDTree(references).query(queries, p=_MINKOWSKI_POWERS[affinity])[1]
    if affinity == "levenshtein":
        from rapidfuzz.distance import Levenshtein
        from rapidfuzz.process import cdist

        def compute_block(block: Any) -> np.ndarray:
            return cdist(block, references, scorer=Levenshtein.distance, workers=-1)
    else:
        from sklearn.metrics import pairwise_distances

        def compute_block(block: Any) -> np.ndarray:
            return pairwise_distances(block, references, metric=affinity)

    step = max(1, _BLOCK_SIZE // references.shape[0])
    blocks = (compute_block(queries[i : i + step]) for i in range(0, queries.shape[0], step))
    return np.concatenate(
        [(b <= b.min(axis=1, keepdims=True) + _TIE_TOLERANCE).argmax(axis=1) for b in blocks]
    )


def _to_unit_vectors(degrees: np.ndarray) -> np.ndarray:
    latitude, longitude = np.radians(degrees).T
    radius = np.cos(latitude)
    return np.column_stack(
        [radius * np.cos(longitude), radius * np.sin(longitude), np.sin(latitude)]
    )
