"""A quantile of all N² similarities, including the diagonal, without storing them."""

from typing import override

import numpy as np

from dtap_core._numba.jit import CachedDispatcher
from dtap_core._numba.simd import LANE_COUNT, allocate_aligned
from dtap_core._numba.thread_pool import ThreadPool
from dtap_core.arrays import Floats, Ints
from dtap_core.similarity.base import BLOCK_SIZE, MIN_CHUNK_ROWS, Similarity, iter_row_chunks
from dtap_core.similarity.bracket_kernels import (
    ABOVE,
    FINITE,
    BracketFilter,
    WeightedPoints,
    filter_block,
    filter_point_pairs,
)
from dtap_core.similarity.matrices import SparseMatrixSimilarity
from dtap_core.similarity.point_kernels import UNROLLED_ROW_COUNT
from dtap_core.similarity.points import PointSimilarity
from dtap_core.similarity.quickselect import select_ranks
from dtap_core.similarity.screening import DistanceScreen
from dtap_core.similarity.sparse_cosine import SparseCosineSimilarity

MAX_EXACT_ROWS = 20_000
SAMPLE_SIZE = 2**21  # pairs sampled above MAX_EXACT_ROWS

_filter_point_pairs = CachedDispatcher(filter_point_pairs)


def compute_similarity_quantile(
    similarity: Similarity, q: float, weights: Floats, threads: ThreadPool
) -> float:
    """Compute a quantile of the user's similarities, ignoring forbidden links.

    Parameters
    ----------
    similarity : Similarity
    q : float
        The quantile, from 0 to 1.
    weights : ndarray of shape (similarity.n,)
        A weight counts as that many repetitions of its row.
    threads : ThreadPool

    Returns
    -------
    float
        Exact for a sparse matrix or up to `MAX_EXACT_ROWS` rows, otherwise from a seeded sample.
    """
    if not (weights == np.round(weights)).all():
        weights = weights * (1e6 / weights.sum())  # enough repetitions to make ranks continuous
    if isinstance(similarity, SparseMatrixSimilarity):
        rows, columns, values = similarity.entries
        value = _select_quantile(np.array([values, weights[rows] * weights[columns]], float), q)
    elif isinstance(similarity, SparseCosineSimilarity) and (
        similarity.bound_nonzero_fraction(weights) < min(q, 1 - q) - 2 / weights.sum() ** 2
    ):
        value = 0.0  # too few pairs differ from 0 to reach either rank around the quantile
    elif similarity.n > MAX_EXACT_ROWS:
        sample = _sample_similarities(similarity, weights, SAMPLE_SIZE)
        value = float(np.quantile(sample, q)) if len(sample) else 0.0
    else:
        value = _compute_exact_quantile(similarity, q, weights, threads)
    return value + similarity.offset


def compute_default_preference(
    similarity: Similarity, weights: Floats, threads: ThreadPool
) -> float:
    """Compute the median similarity or, if that is also the highest, the median of the lower ones.

    At the highest similarity, which is the median where most rows repeat, every distinct row would
    be a cluster. The parameters are those of `compute_similarity_quantile`.
    """
    median = compute_similarity_quantile(similarity, 0.5, weights, threads)
    if isinstance(similarity, SparseMatrixSimilarity):
        return median
    tolerance = 1e-12 * abs(median)  # duplicates' cosines differ by rounding
    sample = np.arange(0, similarity.n, 1 + similarity.n // 16)
    if (
        similarity.compute_block(sample, sample).max() + similarity.offset > median + tolerance
        or compute_similarity_quantile(similarity, 1.0, weights, threads) > median + tolerance
        or compute_similarity_quantile(similarity, 0.0, weights, threads) >= median - tolerance
    ):
        return median
    lower = _TruncatedSimilarity(similarity, median - tolerance - similarity.offset)
    return compute_similarity_quantile(lower, 0.5, weights, threads)


class _TruncatedSimilarity(Similarity):
    """The entries of `source` that are below `ceiling`, with −∞ for the others."""

    def __init__(self, source: Similarity, ceiling: float) -> None:
        self._source, self._ceiling = source, ceiling
        self.n, self.offset, self.is_symmetric = source.n, source.offset, source.is_symmetric

    @override
    def compute_block(self, rows: Ints, columns: Ints | slice = slice(None)) -> Floats:
        block = self._source.compute_block(rows, columns)
        return np.where(block < self._ceiling, block, -np.inf)

    @override
    def select_rows(self, rows: Ints) -> Similarity:
        return _TruncatedSimilarity(self._source.select_rows(rows), self._ceiling)


def _sample_similarities(similarity: Similarity, weights: Floats, size: int) -> Floats:
    generator = np.random.default_rng(0)
    if np.ptp(weights):
        # Draw uniformly from a list that has each point in proportion to its weight.
        ends = (np.cumsum(weights) * (size / weights.sum()) + generator.random()).astype(np.int64)
        points = np.repeat(np.arange(similarity.n, dtype=np.int32), np.diff(ends, prepend=0))
        rows, columns = points[generator.integers(len(points), size=(2, size))].astype(np.int64)
    else:
        rows, columns = generator.integers(similarity.n, size=(2, size))
    values = similarity.sample_pairs(rows, columns)
    return values[values > -np.inf]


def _compute_exact_quantile(
    similarity: Similarity, q: float, weights: Floats, threads: ThreadPool
) -> float:
    """Bracket the quantile with a sample, then store only the values inside the bracket."""
    n = similarity.n
    if n * n <= BLOCK_SIZE // 8:
        values = similarity.compute_block(np.arange(n))
        is_finite = values > -np.inf
        counts = np.outer(weights, weights)
        return _select_quantile(np.array([values[is_finite], counts[is_finite]]), q)

    sample = np.sort(_sample_similarities(similarity, weights, int(n ** (4 / 3) / 2)))
    padded_sample = np.concatenate([[-np.inf], sample, [np.inf]])
    rank_margin = 1.5 * np.sqrt(len(sample)) + 2  # three standard deviations of a rank
    while True:
        ranks = np.clip(q * len(sample) + np.array([-rank_margin, rank_margin]), 0, len(sample) + 1)
        low, high = padded_sample[ranks.astype(int)]
        value = _select_quantile(_count_values(similarity, weights, (low, high), threads), q)
        if np.isfinite(value):
            return value
        rank_margin *= 4  # the quantile is outside the bracket


def _count_values(
    similarity: Similarity, weights: Floats, bracket: tuple[float, float], threads: ThreadPool
) -> Floats:
    """Return a row of values and a row of counts, with the values outside `bracket` as −∞ or +∞."""
    n, (low, high) = similarity.n, bracket
    screen = similarity.search if isinstance(similarity.search, DistanceScreen) else None

    def filter_chunk(rows: Ints) -> tuple[Floats, Floats]:
        if screen is None and isinstance(similarity, PointSimilarity):
            return _filter_points(similarity, rows, weights, bracket)
        first_column, column_weights = 0, weights
        if similarity.is_symmetric:  # read only the upper triangle, and count it twice
            first_column, column_weights = int(rows[0]), 2 * weights
            column_weights[:first_column], column_weights[rows] = 0.0, weights[rows]
        if screen is not None:
            return _filter_screened(screen, rows, weights[rows], column_weights, bracket)
        block = similarity.compute_block(rows, slice(first_column, None))
        return _filter_values(block, weights[rows], column_weights[first_column:], bracket)

    if screen is not None:
        block_size = screen.chunk_rows * n
    elif isinstance(similarity, PointSimilarity):  # no block is stored, so chunks can be large
        block_size = min(max((n // 4 + MIN_CHUNK_ROWS) * n, 16 * BLOCK_SIZE), 32 * BLOCK_SIZE)
    else:
        block_size = 4 * BLOCK_SIZE
    chunks = list(iter_row_chunks(np.arange(n), n, block_size))
    chunk_totals, chunk_entries = zip(*threads.map_items(filter_chunk, chunks), strict=True)
    finite, at_low, at_high, above = np.sum(chunk_totals, axis=0)
    inside = sum(entries[1].sum() for entries in chunk_entries)
    below = max(finite - (at_low + at_high + above) - inside, 0.0) * (low > -np.inf)
    ends = np.array([(-np.inf, low, high, np.inf), (below, at_low, at_high, above)])
    return np.concatenate([*chunk_entries, ends], axis=1)


def _filter_values(
    block: Floats, row_weights: Floats, column_weights: Floats, bracket: tuple[float, float]
) -> tuple[Floats, Floats]:
    """Return the `totals` and the `out` of `filter_block`."""
    result = BracketFilter(bracket=bracket, totals=np.zeros(4), out=np.empty((2, block.size)))
    count = filter_block(block, row_weights, column_weights, result)
    return result.totals, result.out[:, :count].copy()


def _filter_points(
    similarity: PointSimilarity, rows: Ints, weights: Floats, bracket: tuple[float, float]
) -> tuple[Floats, Floats]:
    """Return `_filter_values` for the pairs whose lower index is in the consecutive `rows`."""
    points = WeightedPoints(similarity.X, similarity.groups, similarity.metric, weights)
    start, stop = int(rows[0]), int(rows[-1]) + 1
    block = allocate_aligned(UNROLLED_ROW_COUNT, len(points.groups), LANE_COUNT, allocate=np.empty)
    scratch = block, block.reshape(UNROLLED_ROW_COUNT, -1)
    out = np.empty((2, BLOCK_SIZE // 4 + block.size))
    result, parts = BracketFilter(bracket=bracket, totals=np.zeros(4), out=out), []
    result.totals[FINITE] = weights[start:].sum() ** 2 - weights[stop:].sum() ** 2
    while start < stop:
        count, start = _filter_point_pairs(points, (start, stop), scratch, result)
        parts.append(out[:, :count].copy())
    return result.totals, np.concatenate(parts, axis=1)


def _filter_screened(
    screen: DistanceScreen,
    rows: Ints,
    row_weights: Floats,
    column_weights: Floats,
    bracket: tuple[float, float],
) -> tuple[Floats, Floats]:
    """Return `_filter_values` for `rows`, computing only the entries in or near `bracket`."""
    entries, totals_above = screen.find_bracketed_entries(rows, bracket, column_weights)
    pair_weights = row_weights[entries.rows] * column_weights[entries.columns]
    totals, inside = _filter_values(entries.values[None], np.ones(1), pair_weights, bracket)
    totals[FINITE] = row_weights.sum() * column_weights.sum()
    totals[ABOVE] += row_weights @ totals_above
    return totals, inside


def _select_quantile(entries: Floats, q: float) -> float:
    """Return `numpy.quantile` of `entries[0]` repeated by `entries[1]`. Overwrite `entries`."""
    if (total := entries[1].sum()) == 0:
        return 0.0
    rank, fraction = divmod(float(q * (total - 1)), 1.0)
    lower, upper = select_ranks(entries, rank)
    return float(lower + fraction * (upper - lower)) if fraction else lower
