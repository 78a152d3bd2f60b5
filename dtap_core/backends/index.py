"""The index spaces of the engine, and the immutable part of a backend.

row
    A row of the user's X. Only `Problem`, `Run` and the code above them see these.
point
    What is clustered. Duplicate rows may share one point, and a row of weight zero has none.
slot
    A point's position in the engine's arrays. The kd-tree orders the points by leaf, and pads each
    leaf to a multiple of eight slots. A *padding* slot has no point (−1).
group
    The consecutive slots that one SIMD vector holds: eight on the kd-tree.
lane
    A slot's position in its group: slot = 8·group + lane.

Twelve rows, of which row 3 duplicates row 1 and row 6 has weight zero, in leaves of five points:

    row      0  1  2  3  4  5  6  7  8  9 10 11
    point    0  1  2  1  3  4  -  5  6  7  8  9       Problem.point_of_row

           |         leaf           |         leaf           |
    point  | 7  2  9  0  4 -1 -1 -1 | 3  8  1  6  5 -1 -1 -1 |   point_of_slot
    slot   | 0  1  2  3  4  5  6  7 | 8  9 10 11 12 13 14 15 |
    lane   | 0  1  2  3  4  5  6  7 | 0  1  2  3  4  5  6  7 |
    group  |           0            |           1            |

On neighbour lists there is no padding and no lane axis: point, slot and group are the same number.

Inside `messages` and `backends`, "row" and "column" refer to the matrices S, R and A, which have
one of each per slot. Kernels name a row's slot `i`, a column's slot `j`, a group `g` or `h`, a
query node `q` and a reference node `t`. Vectors over rows are indexed by group, so that `load`
returns all its lanes; vectors over columns are indexed by slot.

A *part* is a set of groups that one thread processes at a time.
"""

from dataclasses import dataclass

import numpy as np

from dtap_core._numba.simd import allocate_aligned
from dtap_core.arrays import Floats, Ints

# A pass on fewer two-dimensional points gains less from a second thread than waking it costs.
MIN_THREADED_COST = 2_000


@dataclass(frozen=True, eq=False, kw_only=True)
class BackendIndex:
    """The layout of one data set. Nothing writes to it, so concurrent runs can share it.

    Attributes
    ----------
    point_of_slot : ndarray of shape (slots,)
        The point in each slot, or −1 for padding.
    slot_of_point : ndarray of shape (points,)
        The slot of each point.
    weights : ndarray of shape (groups, lanes) or (groups,)
        The weight of each slot; 0 for padding.
    parts : list of ndarray
        The groups of each part.
    """

    point_of_slot: Ints
    slot_of_point: Ints
    weights: Floats
    parts: list[Ints]

    @property
    def group_shape(self) -> tuple[int, ...]:
        """The shape of a vector over the matrix rows: (groups, lanes) or (groups,)."""
        return self.weights.shape

    @property
    def group_sizes(self) -> Ints:
        """The number of points in each group."""
        return np.asarray((self.weights > 0).reshape(len(self.weights), -1).sum(axis=1))

    def to_slots(self, by_point: Floats, padding: float = 0.0) -> Floats:
        """Reorder `by_point` by slot, with the value `padding` in the padding slots."""
        by_slot = allocate_aligned(len(self.point_of_slot))
        by_slot[:] = padding
        by_slot[self.slot_of_point] = by_point
        return by_slot

    def to_groups(self, by_point: Floats, padding: float = 0.0) -> Floats:
        """Like `to_slots`, but with the shape `group_shape`."""
        return self.to_slots(by_point, padding).reshape(self.group_shape)

    def to_points(self, by_slot: Floats) -> Floats:
        """Invert `to_slots` or `to_groups`."""
        return by_slot.reshape(-1)[self.slot_of_point]

    def allocate_supports(self) -> Floats:
        """Return zeros of shape (parts, slots), for each part's partial sum of every column."""
        return allocate_aligned(len(self.parts), len(self.point_of_slot))


def choose_part_count(cost: float, min_divided_cost: float = MIN_THREADED_COST) -> int:
    """Return the number of parts for a pass that costs as much as `cost` two-dimensional points.

    It is independent of the thread count, so that sums are always added in the same order.
    """
    if cost < min_divided_cost:
        return 1
    return 2 if cost < 30_000 else 4 if cost < 60_000 else 8
