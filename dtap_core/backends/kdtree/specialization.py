"""Compiling a search once for each common kind of tree, from one source."""

from collections.abc import Callable
from typing import Any

from dtap_core._numba.addressing import replace_shape
from dtap_core._numba.jit import inline
from dtap_core._numba.simd import LANE_COUNT
from dtap_core.backends.kdtree.tree import NODE_FIELD_COUNT, KDTree
from dtap_core.similarity.metrics import Metric


@inline
def _substitute_constants(tree: KDTree, dimension: int, metric: Metric) -> KDTree:
    """Return `tree`, given its own `dimension` and `metric` as values that may be constants."""
    return KDTree(
        nodes=replace_shape(tree.nodes, (len(tree.nodes), NODE_FIELD_COUNT)),
        boxes=replace_shape(tree.boxes, (len(tree.boxes), dimension, 2)),
        points=replace_shape(tree.points, (len(tree.points), dimension, LANE_COUNT)),
        diameters=tree.diameters,
        metric=metric,
    )


def specialize_by_tree(search: Callable[..., None]) -> Callable[..., None]:
    """Return an inline function that calls the inline function `search(tree, *arguments)`.

    Each branch gets its own copy of `search`, in which the compiler unrolls the loops over a
    constant number of axes and removes the tests of a constant metric.
    """

    @inline
    def run_search(tree: KDTree, *arguments: Any) -> None:
        dimension, squared = tree.points.shape[1], Metric.SQUARED_EUCLIDEAN
        if tree.metric != squared:
            search(_substitute_constants(tree, dimension, tree.metric), *arguments)
        elif dimension == 2:
            search(_substitute_constants(tree, 2, squared), *arguments)
        elif dimension == 3:
            search(_substitute_constants(tree, 3, squared), *arguments)
        else:
            search(_substitute_constants(tree, dimension, squared), *arguments)

    return run_search
