"""Kernels for the dot products of sparse rows, in time proportional to their shared features.

*Postings* are the transpose of some rows: for each feature, those that have it. Rows that share no
feature are *unrelated*: their product is 0, and it is never computed.
"""

from typing import NamedTuple

import numpy as np

from dtap_core._numba.addressing import prefetch
from dtap_core._numba.jit import inline, kernel
from dtap_core._numba.simd import LANE_COUNT
from dtap_core.arrays import Bools, Floats, Int32s, Ints
from dtap_core.similarity.items import Items

PREFETCH_DISTANCE = 8  # rows


class CompressedRows(NamedTuple):
    """A CSR matrix for kernels: row i's entries are `starts[i] : starts[i + 1]`, by column."""

    starts: Ints
    columns: Int32s
    values: Floats


def compress_rows(X: Items) -> CompressedRows:
    """Convert the `csr_array` X."""
    return CompressedRows(
        starts=X.indptr.astype(np.int64),
        columns=X.indices.astype(np.int32),
        values=X.data.astype(float),
    )


class RowProducts(NamedTuple):
    """Scratch buffers for one row of S. Between rows, `sums` and `is_related` are zero."""

    sums: Floats  # by column
    is_related: Bools  # by column
    related_columns: Int32s


def allocate_products(column_count: int) -> RowProducts:
    """Return the buffers for rows of `column_count` columns."""
    return RowProducts(
        sums=np.zeros(column_count),
        is_related=np.zeros(column_count, bool),
        related_columns=np.empty(column_count + 1, np.int32),
    )


@inline
def _prefetch_row(X: CompressedRows, i: int) -> None:
    start = X.starts[i]
    prefetch(X.columns, start)
    prefetch(X.values, start)
    prefetch(X.values, start + LANE_COUNT)


@inline
def multiply_row(
    X: CompressedRows, postings: CompressedRows, i: int, own_column: int, products: RowProducts
) -> int:
    """Fill `products` for row `i`, and return the number of related columns.

    The first of them is `own_column`.
    """
    sums, is_related, related_columns = products
    for entry in range(X.starts[i], X.starts[i + 1]):  # so that the cache misses overlap
        _prefetch_row(postings, X.columns[entry])
    related_columns[0], is_related[own_column], count = own_column, True, np.uint64(1)
    for entry in range(X.starts[i], X.starts[i + 1]):
        feature, value = X.columns[entry], X.values[entry]
        for k in range(
            np.uint64(postings.starts[feature]), np.uint64(postings.starts[feature + 1])
        ):
            j = related_columns[count] = np.uint32(postings.columns[k])
            count += np.uint64(not is_related[j])
            is_related[j] = True
            sums[j] += value * postings.values[k]
    return int(np.int64(count))


@inline
def clear_products(products: RowProducts, related_columns: Int32s) -> None:
    """Reset the `related_columns` of `products` to zero."""
    for j in related_columns:
        products.sums[np.uint32(j)], products.is_related[np.uint32(j)] = 0.0, False


class LargestProducts(NamedTuple):
    """Each row's largest products, descending. In a tie, the lower column comes first."""

    columns: Ints  # (rows, count), or −1 for none
    values: Floats  # (rows, count), or −∞


@inline
def insert_product(columns: Ints, values: Floats, j: int, value: float) -> None:
    """Insert `value` from column `j` into one row of `LargestProducts`, if it is among them."""
    rank = last_rank = len(values)
    while rank > 0 and (
        value > values[rank - 1] or (value == values[rank - 1] and j < columns[rank - 1])
    ):
        rank -= 1
        if rank + 1 < last_rank:
            columns[rank + 1], values[rank + 1] = columns[rank], values[rank]
    if rank < last_rank:
        columns[rank], values[rank] = j, value


@kernel
def select_largest_products(
    X: CompressedRows,
    postings: CompressedRows,
    rows: Ints,
    own_columns: Ints,
    own_value: float,
    products: RowProducts,
    out: LargestProducts,
) -> None:
    """Fill the empty `out` for `rows`. The product with a row's own column counts as `own_value`.

    `products` has one more column than `postings`: the own column of a row that has no other.
    """
    column_count, last_rank = len(products.sums) - 1, out.values.shape[1] - 1
    for position, i in enumerate(rows):
        columns, values, own_column = out.columns[position], out.values[position], own_columns[i]
        related_count = multiply_row(X, postings, i, own_column, products)
        if own_column < column_count:
            insert_product(columns, values, own_column, own_value)
        for j in products.related_columns[1:related_count]:
            if products.sums[np.uint32(j)] >= values[np.uint64(last_rank)]:
                insert_product(columns, values, j, products.sums[j])
        for j in range(column_count):
            if values[last_rank] > 0 or (values[last_rank] == 0 and columns[last_rank] < j):
                break
            if not products.is_related[j]:
                insert_product(columns, values, j, 0.0)
        clear_products(products, products.related_columns[:related_count])


@kernel
def sum_cluster_products(
    X: CompressedRows, order: Ints, labels: Ints, weights: Floats, sums: Floats, out: Floats
) -> None:
    """Write Σ_i w_i·x_i·x_j over the other members i of its cluster to `out[j]`.

    That is the product of x_j with the weighted sum of the cluster. `order` sorts `labels`, and
    `sums` is scratch: a zero for each feature.
    """
    start = stop = 0
    while start < len(order):
        while stop < len(order) and labels[order[stop]] == labels[order[start]]:
            stop += 1
        for position in range(start, stop):
            i = order[position]
            _prefetch_row(X, order[min(position + PREFETCH_DISTANCE, len(order) - 1)])
            for entry in range(X.starts[i], X.starts[i + 1]):
                sums[X.columns[entry]] += weights[i] * X.values[entry]
        for j in order[start:stop]:
            out[j] = 0.0
            for entry in range(X.starts[j], X.starts[j + 1]):
                out[j] += (sums[X.columns[entry]] - weights[j] * X.values[entry]) * X.values[entry]
        for i in order[start:stop]:
            for entry in range(X.starts[i], X.starts[i + 1]):
                sums[X.columns[entry]] = 0.0
        start = stop


@kernel
def add_products(
    X: CompressedRows, rows: Ints, index: CompressedRows, first_column: int, out: Floats
) -> None:
    """Add x_i·x_j to `out`, for each i in `rows` and each j in `index` from `first_column` on."""
    for position, i in enumerate(rows):
        for entry in range(X.starts[i], X.starts[i + 1]):
            feature, value = X.columns[entry], X.values[entry]
            for posting in range(index.starts[feature + 1] - 1, index.starts[feature] - 1, -1):
                offset = index.columns[np.uint64(posting)] - first_column
                if offset < 0:
                    break
                out[position, np.uint64(offset)] += value * index.values[np.uint64(posting)]


@kernel
def compute_dot_products(X: CompressedRows, rows: Ints, columns: Ints, out: Floats) -> None:
    """Write x_i·x_j to `out[k]`, for i = `rows[k]` and j = `columns[k]`, by merging the rows."""
    for k in range(len(out)):
        left, right, total = X.starts[rows[k]], X.starts[columns[k]], 0.0
        while left < X.starts[rows[k] + 1] and right < X.starts[columns[k] + 1]:
            left_feature, right_feature = X.columns[left], X.columns[right]
            if left_feature == right_feature:
                total += X.values[left] * X.values[right]
            left += left_feature <= right_feature
            right += right_feature <= left_feature
        out[k] = total
