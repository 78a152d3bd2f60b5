"""The kd-tree backend: the scratch buffers, and the kernel calls for each part."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from numbers import Integral

import numpy as np

from dtap_core._numba.jit import CachedDispatcher
from dtap_core._numba.phases import create_progress
from dtap_core._numba.simd import LANE_COUNT, allocate_aligned
from dtap_core._numba.thread_pool import ThreadPool
from dtap_core.arrays import Floats, Int32s, Ints
from dtap_core.backends.base import Backend, BatchLimits, PassWork
from dtap_core.backends.index import MIN_THREADED_COST
from dtap_core.backends.kdtree.alpha_rules import (
    ALPHA_TERMS,
    MINIMA_FIELD_COUNT,
    AlphaRules,
    run_alpha_traversals,
    summarize_columns,
)
from dtap_core.backends.kdtree.batch import (
    MAX_PART_COUNT,
    Batch,
    BatchPart,
    get_pass_addresses,
    run_batch,
)
from dtap_core.backends.kdtree.decision_log import DecisionLog, create_decision_log, merge_traces
from dtap_core.backends.kdtree.index import KDTreeIndex, estimate_pass_cost
from dtap_core.backends.kdtree.rho_rules import (
    MOMENT,
    RHO_TERMS,
    RhoRules,
    run_rho_traversals,
    summarize_rows,
)
from dtap_core.backends.kdtree.traversal import TraversalState, create_traversal_state
from dtap_core.backends.kdtree.tree import list_nodes_bottom_up
from dtap_core.backends.statistics import BASE_CASE_PAIRS, COMPUTED, RULES, PassTrace, TreeView
from dtap_core.messages.alpha import REPLAYED
from dtap_core.messages.parts import MessageState
from dtap_core.messages.rho import ColumnUpdate
from dtap_core.similarity.metrics import Metric

_run_alpha_traversals = CachedDispatcher(run_alpha_traversals)
_run_batch = CachedDispatcher(run_batch)
_run_rho_traversals = CachedDispatcher(run_rho_traversals)
_summarize_columns = CachedDispatcher(summarize_columns)
_summarize_rows = CachedDispatcher(summarize_rows)


@dataclass(frozen=True, kw_only=True)
class _PartBuffers:
    """The scratch buffers that only one part writes."""

    traversal: TraversalState
    slots: Ints  # `AlphaRules.candidates`, then `RhoRules.boundary_rows`
    result_counts: Ints
    entry_offsets: Int32s
    lane_moments: Floats


class KDTreeBackend(Backend):
    """Both passes as dual-tree traversals, for S_ij = −w_i·distance(x_i, x_j).

    Parameters
    ----------
    index : KDTreeIndex
        The tree, which other backends may share.
    rules : collection of str, default=RULES
        The enabled prune rules. They affect the work, never the messages.
    """

    name = "tree"
    is_clone_cheap = True
    stores_similarities = False
    index: KDTreeIndex

    def __init__(self, index: KDTreeIndex, rules: Collection[str] = RULES) -> None:
        self.index = index
        self.has_inclusion = index.tree.metric == Metric.SQUARED_EUCLIDEAN
        self.can_run_batch = len(index.parts) <= MAX_PART_COUNT
        self._rules, self._nodes = rules, list_nodes_bottom_up(index.tree)

        node_count, slot_count = len(index.tree.nodes), len(index.point_of_slot)
        dimension = index.X.shape[1]
        self._max_availability_bounds, self._max_rho_means = np.empty((2, node_count))
        # The parts share these buffers, but write to disjoint query nodes.
        self._row_minima = np.empty((node_count, MINIMA_FIELD_COUNT))
        self._summaries, self._included = np.empty((2, node_count, MOMENT + dimension))
        self._radii = allocate_aligned(*index.group_shape)
        self._part_buffers = [
            _PartBuffers(
                traversal=create_traversal_state(index.tree),
                slots=np.empty(slot_count, np.int64),
                result_counts=allocate_aligned(2).view(np.int64),
                entry_offsets=np.zeros(slot_count, np.int32),
                lane_moments=allocate_aligned(dimension, LANE_COUNT),
            )
            for _ in index.parts
        ]
        self._latest_logs: list[DecisionLog] = [part.traversal.log for part in self._part_buffers]
        self._latest_terms: tuple[str, ...] = ()

    @property
    def nbytes(self) -> int:
        tree = self.index.tree
        index_arrays = (tree.nodes, tree.boxes, tree.points, tree.diameters, self.index.weights)
        buffers = (self._row_minima, self._summaries, self._included, self._radii)
        return sum(array.nbytes for array in (*index_arrays, *buffers))

    def clone(self) -> KDTreeBackend:
        return KDTreeBackend(self.index, self._rules)

    def run_alpha_pass(self, messages: MessageState, thread_pool: ThreadPool) -> int:
        tree, self._latest_terms = self.index.tree, ALPHA_TERMS
        _summarize_columns(tree, self._create_alpha_rules(messages, 0), self._nodes)

        def run_part(part: int) -> None:
            roots, traversal = self.index.query_roots[part], self._reset_traversal(part)
            self._part_buffers[part].result_counts[REPLAYED] = 0
            position = -1
            while True:
                rules = self._create_alpha_rules(messages, part)
                position = _run_alpha_traversals(tree, rules, roots, traversal, position)
                if position == len(roots):
                    return
                messages.grow_pool(part)

        self._run_parts(run_part, thread_pool)
        return sum(buffers.result_counts.item(REPLAYED) for buffers in self._part_buffers)

    def run_rho_pass(
        self, a: Floats, gamma: float, supports: Floats, thread_pool: ThreadPool
    ) -> None:
        index, self._latest_terms = self.index, RHO_TERMS
        parts = range(len(self._part_buffers))
        rules_by_part = [self._create_rho_rules(gamma, supports, part) for part in parts]
        _summarize_rows(index.tree, rules_by_part[0], a, self._nodes)

        def run_part(part: int) -> None:
            roots, traversal = index.query_roots[part], self._reset_traversal(part)
            _run_rho_traversals(index.tree, rules_by_part[part], roots, traversal)

        self._run_parts(run_part, thread_pool)

    def run_batch(
        self,
        messages: MessageState,
        update: ColumnUpdate,
        limits: BatchLimits,
        thread_pool: ThreadPool,
    ) -> Ints:
        index, part_count = self.index, len(self._part_buffers)
        counts = np.zeros((limits.max_length, part_count, 2), np.int64)
        resume_positions, completed_count = np.array([-1] * part_count), np.zeros(1, np.int64)
        stable_count = np.array([limits.stable_count])
        while True:
            parts = [self._create_batch_part(messages, part) for part in range(part_count)]
            _summarize_columns(index.tree, parts[0].alpha, self._nodes)
            batch = Batch(
                addresses=get_pass_addresses(index.tree, parts[0]),
                tree=index.tree,
                part_count=part_count,
                upper_nodes=index.upper_nodes,
                column_update=update,
                progress=create_progress(part_count),
                resume_positions=resume_positions,
                is_pool_full=np.zeros(part_count, bool),
                counts=counts,
                completed_count=completed_count,
                stable_count=stable_count,
                max_stable_count=limits.max_stable_count,
            )
            run_thread = partial(_run_batch, batch, (parts[0], parts[-1]))
            self._run_parts(run_thread, thread_pool, limits.max_length)
            if not (full_parts := batch.is_pool_full.nonzero()[0].tolist()):
                return np.asarray(counts[: completed_count[0]].sum(axis=1))
            for part in full_parts:
                messages.grow_pool(part)

    def _run_parts(
        self, run_part: Callable[[int], None], thread_pool: ThreadPool, iteration_count: int = 1
    ) -> None:
        is_short = estimate_pass_cost(self.index.X) * iteration_count < MIN_THREADED_COST
        threads = ThreadPool(1) if is_short else thread_pool
        threads.run_each(run_part, range(len(self.index.parts)))

    def _create_alpha_rules(self, messages: MessageState, part: int) -> AlphaRules:
        buffers = self._part_buffers[part]
        return AlphaRules(
            state=messages.select_part(part, buffers.entry_offsets),
            dormant=messages.dormant_by_part[part],
            max_availability_bounds=self._max_availability_bounds,
            max_rho_means=self._max_rho_means,
            row_minima=self._row_minima,
            candidates=buffers.slots,
            result_counts=buffers.result_counts,
            may_prune="extrinsic" in self._rules,
        )

    def _create_rho_rules(self, gamma: float, supports: Floats, part: int) -> RhoRules:
        buffers = self._part_buffers[part]
        return RhoRules(
            weights=self.index.weights,
            radii=self._radii,
            gamma=gamma,
            summaries=self._summaries,
            included=self._included,
            # The parts own disjoint columns here, so they all write to one row of `supports`.
            support=supports[0].reshape(self.index.group_shape),
            may_exclude="exclusion" in self._rules,
            may_include="inclusion" in self._rules and self.has_inclusion,
            boundary_rows=buffers.slots,
            lane_moments=buffers.lane_moments,
        )

    def _create_batch_part(self, messages: MessageState, part: int) -> BatchPart:
        return BatchPart(
            alpha=self._create_alpha_rules(messages, part),
            rho=self._create_rho_rules(messages.current.gamma, messages.supports, part),
            roots=self.index.query_roots[part],
            nodes=self.index.nodes_by_part[part],
            traversal=self._part_buffers[part].traversal._replace(is_logged=False),
        )

    def _reset_traversal(self, part: int) -> TraversalState:
        """Return the traversal state of `part`, with an empty log."""
        traversal = self._part_buffers[part].traversal
        traversal.log.counts.fill(0)
        if self.traced_node is not None:
            log = create_decision_log(self.index.tree, self.traced_node)
            traversal = traversal._replace(log=log)
        self._latest_logs[part] = traversal.log
        return traversal

    def get_work(self) -> PassWork:
        counts = sum(
            (log.counts for log in self._latest_logs[1:]), self._latest_logs[0].counts.copy()
        )
        computed_count = int(counts[BASE_CASE_PAIRS, COMPUTED].sum())
        return PassWork(counts=counts, similarities_computed=computed_count, list_reads=None)

    def get_tree_view(self, row_of_point: Ints) -> TreeView:
        return self.index.to_view(row_of_point)

    def check_traceable(self, query_node: int) -> None:
        node_count = len(self.index.tree.nodes)
        if not isinstance(query_node, Integral) or not 0 <= query_node < node_count:
            raise ValueError(
                f"query_node must be an integer from 0 to {node_count - 1}; got {query_node!r}."
            )

    def get_trace(self) -> PassTrace:
        return merge_traces(self._latest_logs, self._latest_terms)
