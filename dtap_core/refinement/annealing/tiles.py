"""Sparse columns of costs in SIMD layout, and the kernels that compute them.

A *cost* is a row's weight times its distance to a candidate, in units of the mean cluster cost. A
*tile* holds one candidate's costs for one group of rows.
"""

from typing import NamedTuple

import numpy as np

from dtap_core._numba.jit import inline, kernel
from dtap_core._numba.simd import LANE_COUNT, Lanes, extract_lane, load, minimum, to_bitmask
from dtap_core.arrays import Float32s, Floats, Int32s, Ints
from dtap_core.backends.kdtree.tree import KDTree, compute_point_distances, get_groups
from dtap_core.refinement.spaces.tree_kernels import find_next_leaf
from dtap_core.similarity.metrics import Metric
from dtap_core.similarity.point_kernels import compute_similarity_block

MAX_COST = 1e3  # keeps float32 finite, and the sums precise beside a far row


class Columns(NamedTuple):
    """The tiles of each candidate. A tile is stored if a distance is within its row's radius."""

    slots: Ints  # by candidate: its own row
    prices: Floats  # by candidate: the cost of making it an exemplar
    starts: Ints  # by candidate: its tiles are `starts[c] : stops[c]`
    stops: Ints
    groups: Int32s  # by tile
    costs: Float32s  # (tiles, lanes)
    weights: Floats  # (groups, lanes); 0 for padding
    radii: Floats  # (groups, lanes)


@inline
def get_tiles(columns: Columns, c: int) -> range:
    """Return the indices of the tiles of candidate `c`."""
    return range(np.uint64(columns.starts[c]), np.uint64(columns.stops[c]))


@inline
def _append_tile(columns: Columns, tile: int, g: int, distances: Lanes) -> int:
    """Store the tile at index `tile` if it is needed; return the next free index."""
    if not to_bitmask(load(columns.radii, g) >= distances):
        return tile
    costs = minimum(load(columns.weights, g) * distances, MAX_COST)
    for lane in range(LANE_COUNT):
        columns.costs[np.uint64(tile), lane] = extract_lane(costs, lane)
    columns.groups[np.uint64(tile)] = g
    return tile + 1


@kernel
def scan_tiles(
    groups: Floats, X: Floats, candidates: Ints, metric: Metric, block: Floats, columns: Columns
) -> None:
    """Store the tiles of consecutive `candidates`, whose coordinates are `X`, from all distances.

    `columns` must have space for every tile, and `block` is scratch for a few whole columns.
    """
    tile = candidates[0] * len(groups)
    for position, c in enumerate(candidates):
        block_row = position % len(block)
        if block_row == 0:
            compute_similarity_block(X[position : position + len(block)], groups, metric, block)
        columns.starts[c] = tile
        for g in range(len(groups)):
            tile = _append_tile(columns, tile, g, 0.0 - load(block, (block_row, g)))
        columns.stops[c] = tile


@kernel
def search_tiles(tree: KDTree, max_radii: Floats, columns: Columns) -> int:
    """Store the tiles of the candidates, with the groups of `tree`; return how many fit."""
    tile = 0
    for c, slot in enumerate(columns.slots):
        if tile + len(tree.points) > len(columns.groups):
            return c
        columns.starts[c], node = tile, find_next_leaf(tree, max_radii, slot, 0)
        while node < len(tree.nodes):
            for g in get_groups(tree, node):
                distances = compute_point_distances(tree.points, g, slot, tree.metric)
                tile = _append_tile(columns, tile, g, distances)
            node = find_next_leaf(tree, max_radii, slot, node + 1)
        columns.stops[c] = tile
    return len(columns.slots)


@kernel
def count_group_tiles(columns: Columns, out: Ints) -> None:
    """Add each group's number of tiles to `out`."""
    for c in range(len(columns.slots)):
        for tile in get_tiles(columns, c):
            out[np.uint32(columns.groups[tile])] += 1
