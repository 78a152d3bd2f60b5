"""Distances from points to their exemplars, in the data's own units."""

from typing import Any

import numpy as np

import dtap_core
from dtap_ui.data.dataset import Dataset
from dtap_ui.data.formatting import format_number
from dtap_ui.data.projection import compute_max_similarity

_UNITS = {
    "geographic": "km",
    "great_circle": "km",
    "levenshtein": "edits",
    "cosine": "(1 − cosine)",
    "correlation": "(1 − correlation)",
}
_SINGULARS = {"edits": "edit", "standard deviations": "standard deviation"}
_ABBREVIATIONS = {"standard deviations": "SD"}


def compute_pair_distances(
    X: Any, rows: np.ndarray, columns: np.ndarray, affinity: str
) -> np.ndarray:
    """Compute the distance from `X[rows[k]]` to `X[columns[k]]`, for each k.

    Parameters
    ----------
    X : ndarray, sparse array or sequence of str
        Data in the form of `Dataset.X`.
    rows, columns : ndarray of int, shape (n_pairs,)
        Row indices of `X`.
    affinity : str
        The similarity. A squared distance is converted to the distance, a chord to the
        great-circle distance in km, a cosine to 1 − cosine, and any other value is negated.

    Returns
    -------
    ndarray of shape (n_pairs,)
    """
    costs = 0.0 - dtap_core.compute_pair_similarities(X, rows, columns, affinity)
    match affinity:
        case "euclidean" | "sqeuclidean":
            return np.sqrt(costs.clip(min=0))
        case "geographic":
            diameter = 2 * dtap_core.EARTH_RADIUS_KM
            half_angles = np.arcsin((np.sqrt(costs) / diameter).clip(max=1))
            return diameter * half_angles
        case "cosine":
            return (1 + costs).clip(min=0)
    return costs


def compute_exemplar_distances(
    dataset: Dataset, labels: np.ndarray, exemplars: np.ndarray
) -> np.ndarray:
    """Compute each point's distance to its exemplar: 0 for an exemplar, NaN for label −1.

    For a matrix with positive similarities, it is the shortfall from the highest one.
    """
    distances = np.full(len(labels), np.nan)
    points = np.flatnonzero(labels >= 0)
    distances[points] = compute_pair_distances(
        dataset.X, points, exemplars[labels[points]], dataset.affinity
    )
    if dataset.affinity == "precomputed":
        distances += max(compute_max_similarity(dataset), 0)
    distances[exemplars] = 0
    return distances


def average_distances(dataset: Dataset, distances: np.ndarray) -> float:
    """Return the weighted mean of the points' `distances`, ignoring NaN."""
    return float(np.ma.average(np.ma.masked_invalid(distances), weights=dataset.weights))


def get_distance_unit(dataset: Dataset) -> str:
    """Return the unit of the distances of `dataset`, or "" if the data states none."""
    return _UNITS.get(dataset.affinity, dataset.distance_unit)


def format_distance(dataset: Dataset, value: float, *, abbreviate: bool = False) -> str:
    """Format a distance with its unit, as in "182 km", "1 edit" or, abbreviated, "0.5 SD"."""
    number, unit = format_number(value, 3), get_distance_unit(dataset)
    if abbreviate and unit in _ABBREVIATIONS:
        unit = _ABBREVIATIONS[unit]
    elif number == "1":
        unit = _SINGULARS.get(unit, unit)
    return f"{number} {unit}".rstrip()
