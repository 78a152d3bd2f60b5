"""Each row's largest entries in a block of S, in descending order."""

from typing import NamedTuple

import numpy as np

from dtap_core._numba.jit import kernel
from dtap_core._numba.simd import (
    LANE_COUNT,
    count_trailing_zeros,
    load,
    load_masked,
    maximum,
    to_bitmask,
)
from dtap_core.arrays import Floats, Int32s, Ints

COLUMN_MASK = 2**25 - 1  # the bits of a sort key that store the column; exceeds MAX_ROWS


class RankedEntries(NamedTuple):
    """One list of entries for each row, in descending order of value.

    Attributes
    ----------
    lengths : ndarray of int
        The length of each row's list.
    columns, values : ndarray
        The concatenated lists.
    floors : ndarray of float
        A row's list contains all its entries above this value, and none below it.
    """

    lengths: Ints
    columns: Int32s | Ints
    values: Floats
    floors: Floats


def rank_entries(block: Floats, required_floor: Floats, extra_count: int) -> RankedEntries:
    """Sort the largest entries of each row.

    Parameters
    ----------
    block : ndarray of shape (rows, N)
        Whole rows of S.
    required_floor : ndarray of shape (rows,)
        A row's list gets about twice as many entries as exceed this value.
    extra_count : int
        The approximate number of entries to list in addition.

    Returns
    -------
    RankedEntries
    """
    sample = block[:, :: get_sample_stride(extra_count)]
    rows = _Rows(starts=np.arange(len(block) + 1) * block.shape[1], values=block.ravel())
    return _sort_rows(rows, choose_floors(sample, required_floor, extra_count))


def get_sample_stride(extra_count: int) -> int:
    """Return the distance between the columns of the sample that `choose_floors` takes."""
    return (1 + extra_count // 8) | 1


def choose_floors(sample: Floats, required_floor: Floats, extra_count: int) -> Floats:
    """Estimate where each list of `rank_entries` ends, from a `sample` of the columns."""
    sample = np.sort(sample, axis=1)
    required_counts = (sample > required_floor[:, None]).sum(axis=1)
    extra_samples = extra_count // get_sample_stride(extra_count)
    ranks = sample.shape[1] - 1 - 2 * required_counts - extra_samples
    return np.where(ranks >= 0, sample[np.arange(len(sample)), np.maximum(ranks, 0)], -np.inf)


def sort_sparse_entries(entries: tuple[Ints, Ints, Floats], floors: Floats) -> RankedEntries:
    """Sort the entries of each row. They are rows, columns and values, in the order of the rows."""
    rows, columns, values = entries
    starts = np.searchsorted(rows, np.arange(len(floors) + 1))
    ranked = _sort_rows(_Rows(starts, values), np.full(len(floors), -np.inf))
    indices = np.repeat(starts[:-1], ranked.lengths) + ranked.columns
    return ranked._replace(columns=columns[indices], floors=floors)


class _Rows(NamedTuple):
    """Rows of any length: row i is `values[starts[i] : starts[i + 1]]`."""

    starts: Ints
    values: Floats


def _sort_rows(rows: _Rows, floors: Floats) -> RankedEntries:
    """Sort the values of each row that exceed its floor. A column is an offset in the row."""
    # Sorting values is several times faster than argsort, so a key's low bits store its column.
    keys = np.empty((len(floors), np.diff(rows.starts).max()))
    lengths = np.empty(len(floors), np.int64)
    max_length = _pack_keys(rows, floors, keys, keys.view(np.int64), lengths)
    keys[:, :max_length].sort(axis=1)
    columns, values = np.empty(lengths.sum(), np.int32), np.empty(lengths.sum())
    _unpack_keys(rows, keys.view(np.int64), lengths, columns, values)
    return RankedEntries(lengths=lengths, columns=columns, values=values, floors=floors)


@kernel
def _pack_keys(rows: _Rows, floors: Floats, keys: Floats, key_bits: Ints, lengths: Ints) -> int:
    """Write a sort key for each entry above its row's floor, and return the longest length.

    `key_bits` is an integer view of `keys`. Shorter rows are padded with +∞.
    """
    max_length = 0
    for i in range(len(lengths)):
        row, length, row_max = rows.values[rows.starts[i] : rows.starts[i + 1]], 0, -np.inf
        for start in range(0, len(row), LANE_COUNT):
            mask = to_bitmask(load_masked(row, start, len(row) - start) > floors[i])
            while mask:
                j, mask = start + count_trailing_zeros(mask), mask & (mask - 1)
                if j < len(row):
                    key_bits[i, np.uint64(length)], row_max = j, maximum(row_max, load(row, j))
                    length += 1
        for k in range(length):
            j = key_bits[i, k]
            keys[i, k] = row_max - load(row, j) + 1e-300  # some sorts mishandle subnormal values
            key_bits[i, k] = key_bits[i, k] & ~COLUMN_MASK | j
        lengths[i], max_length = length, max(max_length, length)
    for i in range(len(lengths)):
        keys[i, lengths[i] : max_length] = np.inf
    return max_length


@kernel
def _unpack_keys(
    rows: _Rows, key_bits: Ints, lengths: Ints, columns: Int32s, values: Floats
) -> None:
    """Write the `columns` and exact `values` that the sorted keys stand for."""
    end = 0
    for i in range(len(lengths)):
        start = end
        for k in range(lengths[i]):
            j, index = key_bits[i, k] & COLUMN_MASK, end
            value = load(rows.values, rows.starts[i] + j)
            # Insertion sort: values that differ only within COLUMN_MASK may be out of order.
            while index > start and values[index - 1] < value:
                columns[index], values[index] = columns[index - 1], values[index - 1]
                index -= 1
            columns[index], values[index] = j, value
            end += 1
