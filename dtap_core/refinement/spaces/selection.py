"""The choice of a search space."""

import numpy as np

from dtap_core._numba.thread_pool import ThreadPool
from dtap_core.refinement.spaces.base import PointSet, SearchSpace
from dtap_core.refinement.spaces.matrices import BlockSpace, LinkSpace, RowMajorSpace
from dtap_core.refinement.spaces.searched import EntrySearchSpace, SparseCosineSpace
from dtap_core.refinement.spaces.tree import TreeSpace
from dtap_core.similarity.matrices import DenseMatrixSimilarity, SparseMatrixSimilarity
from dtap_core.similarity.points import PointSimilarity
from dtap_core.similarity.sparse_cosine import SparseCosineSimilarity

MAX_TREE_DIMENSIONS = 20
MIN_TREE_POINTS = 200
MIN_ROW_MAJOR_POINTS = 1_000


def create_space(points: PointSet, threads: ThreadPool) -> SearchSpace:
    """Return the fastest space for `points`."""
    match similarity := points.similarity:
        case PointSimilarity(X=X) if len(X) >= MIN_TREE_POINTS and len(X.T) <= MAX_TREE_DIMENSIONS:
            return TreeSpace(points, threads)
        case DenseMatrixSimilarity(S=S) if len(S) >= MIN_ROW_MAJOR_POINTS and S.flags.c_contiguous:
            return RowMajorSpace(points, similarity, threads)
        case SparseMatrixSimilarity(n=n):
            entries = similarity.find_entries_above(np.arange(n), np.full(n, -np.inf))
            return LinkSpace.from_entries(points, entries, threads)
        case SparseCosineSimilarity():
            return SparseCosineSpace(points, similarity, threads)
    if (search := similarity.search) is not None:
        return EntrySearchSpace(points, search, threads)
    return BlockSpace(points, threads)
