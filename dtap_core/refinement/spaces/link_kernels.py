"""Sparse columns of S, each point's best exemplars, and the conversions between them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dtap_core._numba.jit import kernel
from dtap_core.arrays import Floats, Int32s, Ints, argsort_indices
from dtap_core.similarity.base import SparseEntries

RANKED_COUNT = 3


class Links(NamedTuple):
    """Entries of S by column: those of column c are `starts[c] : starts[c + 1]`."""

    starts: Ints
    rows: Int32s
    values: Floats


class Ranking(NamedTuple):
    """Each point's best exemplars, in descending order of similarity."""

    clusters: Int32s  # (RANKED_COUNT, points): positions among the exemplars, or −1 for none
    values: Floats  # (RANKED_COUNT + 1, points): their similarities and the next one, or −∞


def allocate_links(column_count: int, capacity: int) -> Links:
    """Return empty columns with space for `capacity` entries."""
    return Links(
        starts=np.zeros(column_count + 1, np.int64),
        rows=np.empty(capacity, np.int32),
        values=np.empty(capacity),
    )


def concatenate_links(parts: Sequence[Links]) -> Links:
    """Return a copy of the columns of all `parts`, without their spare capacity."""
    offsets = np.cumsum([0] + [part.starts[-1] for part in parts])
    starts = [part.starts[:-1] + offsets[k] for k, part in enumerate(parts)]
    return Links(
        starts=np.concatenate([*starts, offsets[-1:]]),
        rows=np.concatenate([part.rows[: part.starts[-1]] for part in parts]),
        values=np.concatenate([part.values[: part.starts[-1]] for part in parts]),
    )


def group_by_column(
    entries: SparseEntries, column_count: int, *, is_diagonal_first: bool = False
) -> Links:
    """Return `entries` as columns with ascending rows, or with S_jj = +∞ before those."""
    keys = (entries.rows + 1) * (entries.values < np.inf) if is_diagonal_first else entries.rows
    links = allocate_links(column_count, len(entries.values))
    links.starts[:] = np.cumsum(np.bincount(entries.columns, minlength=column_count + 1))
    _scatter_entries(entries, argsort_indices(keys), links)
    return links


@kernel
def _scatter_entries(entries: SparseEntries, order: Ints, out: Links) -> None:
    """Copy `entries[order]` to `out`, decrementing `starts` from each column's end to its start."""
    for index in order[::-1]:
        column = entries.columns[index]
        k = out.starts[column] = out.starts[column] - 1
        out.rows[k], out.values[k] = entries.rows[index], entries.values[index]


def sort_by_cluster(ranking: Ranking) -> Ints:
    """Return an order of the points in which neighbors mostly have the same ranked exemplars."""
    # NumPy's stable sort is a radix sort for 16-bit keys.
    keys = (ranking.clusters + 1).astype(np.min_scalar_type(ranking.clusters.max() + 1))
    return np.lexsort(keys[::-1])


def convert_to_links(ranking: Ranking, exemplar_count: int) -> Links:
    """Return the entries of `ranking`, with one column for each exemplar."""
    links = allocate_links(exemplar_count, ranking.clusters.size)
    _group_by_cluster(ranking, links)
    return links


@kernel
def _group_by_cluster(ranking: Ranking, out: Links) -> None:
    """Counting sort: `starts` is first each column's end, and is decremented to its start."""
    for i in range(ranking.clusters.shape[1]):
        for rank in range(RANKED_COUNT):
            if ranking.clusters[rank, i] >= 0:
                out.starts[ranking.clusters[rank, i]] += 1
    for column in range(1, len(out.starts)):
        out.starts[column] += out.starts[column - 1]
    for i in range(ranking.clusters.shape[1] - 1, -1, -1):
        for rank in range(RANKED_COUNT):
            cluster = ranking.clusters[rank, i]
            if cluster >= 0:
                out.starts[cluster] -= 1
                k = out.starts[cluster]
                out.rows[k], out.values[k] = i, ranking.values[rank, i]


@kernel
def insert_links(links: Links, first_cluster: int, ranking: Ranking) -> None:
    """Update `ranking` with `links`, whose columns are the clusters from `first_cluster` on."""
    clusters, values = ranking
    for column in range(len(links.starts) - 1):
        for k in range(links.starts[column], links.starts[column + 1]):
            i, value, rank = links.rows[k], links.values[k], RANKED_COUNT
            if value <= values[rank, i]:
                continue
            while rank > 0 and value > values[rank - 1, i]:
                values[rank, i] = values[rank - 1, i]
                if rank < RANKED_COUNT:
                    clusters[rank, i] = clusters[rank - 1, i]
                rank -= 1
            values[rank, i] = value
            if rank < RANKED_COUNT:
                clusters[rank, i] = first_cluster + column


@kernel
def filter_block(block: Floats, floor: Floats, out: Links) -> None:
    """Write each `block[c, i] > floor[i]` to column c of `out`, which must have a spare entry."""
    count = np.uint64(0)
    for column in range(len(block)):
        for i in range(len(floor)):
            value = block[np.uint64(column), np.uint64(i)]
            out.rows[count], out.values[count] = i, value
            count += np.uint64(value > floor[np.uint64(i)])
        out.starts[column + 1] = count


@kernel
def filter_links(links: Links, columns: Ints, floor: Floats, out: Links) -> None:
    """Copy the entries of `columns` that exceed `floor` to `out`, which must have a spare entry."""
    count = np.uint64(0)
    for position, column in enumerate(columns):
        for k in range(np.uint64(links.starts[column]), np.uint64(links.starts[column + 1])):
            out.rows[count], out.values[count] = links.rows[k], links.values[k]
            count += np.uint64(links.values[k] > floor[np.uint32(links.rows[k])])
        out.starts[position + 1] = count
