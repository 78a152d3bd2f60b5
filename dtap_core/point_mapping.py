"""Which point represents each of the user's rows."""

from typing import NamedTuple

import numpy as np

from dtap_core.arrays import Floats, Ints
from dtap_core.similarity.base import Similarity
from dtap_core.validation import is_auto, validate_parameter

MIN_MERGED_PAIRS = 10**6


class PointMapping(NamedTuple):
    """The points of a set of rows. `Problem` describes the fields."""

    point_of_row: Ints
    weights: Floats
    similarity: Similarity
    may_have_duplicates: bool


def resolve_merge_duplicates(
    merge_duplicates: bool | str, damping: float | str, schedule: str
) -> bool | str:
    """Convert the estimator's `merge_duplicates` to that of `Problem`.

    Merging changes the messages, so "auto" avoids it for the textbook algorithm: a fixed `damping`
    under the classic schedule. Hundreds of copies of a row are merged even then, because their
    messages tie, so that none is pruned and the run oscillates.
    """
    validate_parameter("merge_duplicates", merge_duplicates)
    if is_auto(merge_duplicates):
        return True if is_auto(damping) or schedule != "classic" else "if_many"
    return bool(merge_duplicates)


def map_rows_to_points(
    similarity: Similarity, row_weights: Floats, merge_duplicates: bool | str
) -> PointMapping:
    """Drop the rows of weight zero, and merge equal rows as `Problem`'s `merge_duplicates` says."""
    rows = first_rows = np.arange(similarity.n)
    may_have_duplicates = True
    if merge_duplicates:
        first_duplicates = similarity.find_first_duplicates()
        if (first_duplicates == rows).all():
            may_have_duplicates = False
        elif merge_duplicates != "if_many" or _count_pairs(first_duplicates) >= MIN_MERGED_PAIRS:
            first_rows, may_have_duplicates = first_duplicates, False
    if first_rows is rows and row_weights.all():
        return PointMapping(rows, row_weights.copy(), similarity, may_have_duplicates)

    weighted_rows = np.flatnonzero(row_weights)
    is_point = np.zeros(len(rows), bool)
    is_point[first_rows[weighted_rows]] = True
    point_of_row = np.where(is_point, np.cumsum(is_point) - 1, -1)[first_rows]
    weights = np.bincount(point_of_row[weighted_rows], row_weights[weighted_rows])
    return PointMapping(
        point_of_row=point_of_row,
        weights=weights.astype(float),
        similarity=similarity.select_rows(np.flatnonzero(is_point)),
        may_have_duplicates=may_have_duplicates,
    )


def _count_pairs(labels: Ints) -> int:
    """Return the number of ordered pairs of different rows that have the same label."""
    return int((np.bincount(labels) ** 2).sum()) - len(labels)
