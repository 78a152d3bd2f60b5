"""Type aliases for arrays and inputs, and index arithmetic."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from scipy.sparse import sparray, spmatrix

type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]
type Int32s = NDArray[np.int32]
type Float32s = NDArray[np.float32]
type Bools = NDArray[np.bool_]

# X: a table or matrix of numbers, or one object (such as a string) per row.
type InputData = ArrayLike | sparray | spmatrix | Sequence[object]
type RandomSeed = int | np.random.Generator | np.random.RandomState | None


def concatenate_ranges(starts: Ints, lengths: Ints) -> Ints:
    """Return the concatenation of `range(start, start + length)` for each start and length."""
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())


def invert_permutation(order: Ints) -> Ints:
    """Return the position in `order` of each of its elements 0, 1, …"""
    positions = np.empty(len(order), np.int64)
    positions[order] = np.arange(len(order))
    return positions


def argsort_indices(indices: Ints) -> Ints:
    """Return the stable `argsort` of up to 2³² values below 2³¹, through the faster `sort`."""
    return np.sort(indices << 32 | np.arange(len(indices))) & (2**32 - 1)
