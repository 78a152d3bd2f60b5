"""Operations on points that are grouped by an array of non-negative labels."""

import numpy as np

from dtap_core.arrays import Floats, Ints


def split_by_label(labels: Ints) -> list[Ints]:
    """Return the ascending indices of each label that occurs, in order of label."""
    ranks = (np.cumsum(np.bincount(labels) > 0) - 1)[labels]
    # NumPy sorts 16-bit integers in linear time.
    order = np.argsort(ranks.astype(np.min_scalar_type(ranks.max())), kind="stable")
    return np.split(order, np.cumsum(np.bincount(ranks))[:-1])


def find_cluster_maxima(scores: Floats, clusters: Ints) -> Ints:
    """Return the first point with the highest score in each cluster, in order of cluster."""
    maxima = np.full(clusters.max() + 1, -np.inf)
    np.maximum.at(maxima, clusters, scores)
    points = np.flatnonzero(scores == maxima[clusters])
    first_points = np.full(len(maxima), len(clusters))
    np.minimum.at(first_points, clusters[points], points)
    return first_points[first_points < len(clusters)]
