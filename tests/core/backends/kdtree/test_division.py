"""The division of a kd-tree into the parts that threads take."""

import numpy as np
import pytest

from dtap_core.backends.kdtree.index import build_kdtree_index
from dtap_core.backends.kdtree.tree import get_leaf_mask


@pytest.mark.parametrize(
    ("point_count", "leaf_size"),
    [(1, 1), (13, 5), (800, 800), (1000, 32), (1001, 7), (9000, 32), (31_000, 32), (61_000, 64)],
)
def test_parts_cover_the_tree_once_with_nearly_equal_leaf_counts(point_count, leaf_size):
    X = np.random.default_rng(point_count).lognormal(size=(point_count, 2))
    index = build_kdtree_index(X, np.ones(point_count), leaf_size)

    assert sorted(np.concatenate(index.parts)) == list(range(len(index.tree.points)))
    node_lists = [*index.nodes_by_part, index.upper_nodes]
    assert sorted(np.concatenate(node_lists)) == list(range(len(index.tree.nodes)))
    assert all((np.diff(nodes) < 0).all() for nodes in node_lists)
    assert index.point_of_slot[index.slot_of_point].tolist() == list(range(point_count))
    leaf_counts = [get_leaf_mask(index.tree)[nodes].sum() for nodes in index.nodes_by_part]
    assert max(leaf_counts) - min(leaf_counts) <= 1 + max(leaf_counts) // 32
