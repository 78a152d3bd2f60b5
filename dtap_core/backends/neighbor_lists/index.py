"""The immutable part of the neighbour-list backend: the similarity, and the division into parts."""

from dataclasses import dataclass

import numpy as np

from dtap_core.arrays import Floats
from dtap_core.backends.index import BackendIndex, choose_part_count
from dtap_core.similarity.base import Similarity

STRIPES_PER_PART = 8  # of consecutive points, which the processor prefetches


@dataclass(frozen=True, eq=False, kw_only=True)
class NeighborListIndex(BackendIndex):
    """A `BackendIndex` in which each point is its own slot and group.

    The lists themselves grow during a run, so they belong to the backend.

    Attributes
    ----------
    similarity : Similarity
        The unweighted S, from which the lists are computed.
    """

    similarity: Similarity


def build_list_index(similarity: Similarity, weights: Floats) -> NeighborListIndex:
    """Distribute the points of `similarity`, whose weights are `weights`, over the parts."""
    points, part_count = np.arange(similarity.n), choose_part_count(2 * similarity.n)
    # Round-robin assignment balances the load when the points are sorted.
    part_of_point = points * (STRIPES_PER_PART * part_count) // similarity.n % part_count
    return NeighborListIndex(
        point_of_slot=points,
        slot_of_point=points,
        weights=weights,
        parts=[np.flatnonzero(part_of_point == part) for part in range(part_count)],
        similarity=similarity,
    )
