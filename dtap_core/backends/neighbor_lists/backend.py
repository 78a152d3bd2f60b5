"""The neighbour-list backend: the cached lists, and the kernel calls for each part."""

from collections.abc import Collection
from functools import partial

import numpy as np

from dtap_core._numba.jit import CachedDispatcher
from dtap_core._numba.simd import allocate_aligned
from dtap_core._numba.thread_pool import ThreadPool
from dtap_core.arrays import Floats, Ints
from dtap_core.backends.base import Backend, PassWork
from dtap_core.backends.neighbor_lists.index import NeighborListIndex
from dtap_core.backends.neighbor_lists.lists import (
    ListScan,
    NeighborLists,
    ShortLists,
    create_list_stores,
)
from dtap_core.backends.neighbor_lists.queries import StoredLists
from dtap_core.backends.neighbor_lists.scans import (
    AlphaBounds,
    RhoTerms,
    ScanLog,
    scan_alpha,
    scan_rho,
)
from dtap_core.backends.statistics import (
    BASE_CASE_PAIRS,
    COMPUTED,
    EXCLUDED,
    RULES,
    ListReads,
    PruneDecision,
    StopReason,
)
from dtap_core.messages.alpha import REPLAYED
from dtap_core.messages.parts import MessageState

MAX_REPORTED_POINTS = 2000  # in a `ListReads`, because a caller may keep one for each iteration

_scan_alpha = CachedDispatcher(scan_alpha)
_scan_rho = CachedDispatcher(scan_rho)


class NeighborListBackend(Backend):
    """Both passes as scans of each row's most similar columns, for any similarity.

    Parameters
    ----------
    index : NeighborListIndex
        The similarity and the parts, which other backends may share.
    rules : collection of str, default=RULES
        The enabled prune rules. A pass without its rule computes and reads every row in full.

    Attributes
    ----------
    stores : list of NeighborListStore
        The lists of each part. They are extended on demand, and kept from run to run.
    """

    name = "neighbors"
    is_clone_cheap = False
    stores_similarities = True
    index: NeighborListIndex

    def __init__(self, index: NeighborListIndex, rules: Collection[str] = RULES) -> None:
        self.index, self._rules, n = index, rules, index.similarity.n
        self.stores = create_list_stores(index.similarity, index.parts)
        self._entry_offsets = [np.zeros(n, np.int32) for _ in index.parts]
        self._read_counts, self._stop_reasons = np.zeros(n, np.int32), np.zeros(n, np.int8)
        self._logs = [
            ScanLog(
                read_counts=self._read_counts,
                stop_reasons=self._stop_reasons,
                result_counts=allocate_aligned(2).view(np.int64),
            )
            for _ in index.parts
        ]
        self._reported_points = (
            np.linspace(0, n - 1, min(n, MAX_REPORTED_POINTS)).round().astype(np.int64)
        )
        self._begin_pass()

    @property
    def nbytes(self) -> int:
        return sum(store.nbytes for store in self.stores)

    def clone(self) -> NeighborListBackend:
        return NeighborListBackend(self.index, self._rules)

    def run_alpha_pass(self, messages: MessageState, thread_pool: ThreadPool) -> int:
        self._begin_pass()
        run_part = partial(self._run_alpha_part, messages, self._compute_bounds(messages))
        thread_pool.run_each(run_part, range(len(self.stores)))
        return sum(log.result_counts.item(REPLAYED) for log in self._logs)

    def run_rho_pass(
        self, a: Floats, gamma: float, supports: Floats, thread_pool: ThreadPool
    ) -> None:
        self._begin_pass()
        run_part = partial(self._run_rho_part, a, gamma, supports)
        thread_pool.run_each(run_part, range(len(self.stores)))

    def run_both_passes(self, messages: MessageState, thread_pool: ThreadPool) -> None:
        bounds, a, gamma = self._compute_bounds(messages), messages.rows.a, messages.current.gamma

        def run_part(part: int) -> None:  # a part's ρ pass reads only its own rows of `a`
            self._run_alpha_part(messages, bounds, part)
            self._run_rho_part(a, gamma, messages.supports, part)

        thread_pool.run_each(run_part, range(len(self.stores)))

    def _compute_bounds(self, messages: MessageState) -> AlphaBounds:
        return AlphaBounds(
            max_availability_bound=float(messages.columns.availability_bound.max()),
            max_rho_mean=float(messages.columns.rho_mean.max()),
            may_prune="extrinsic" in self._rules,
        )

    def _run_alpha_part(self, messages: MessageState, bounds: AlphaBounds, part: int) -> None:
        log = self._logs[part]

        def scan_lists(lists: NeighborLists, rows: Ints, short_lists: ShortLists) -> None:
            start = 0
            while True:
                state = messages.select_part(part, self._entry_offsets[part])
                start += _scan_alpha(lists, rows[start:], short_lists, state, bounds, log)
                if start == len(rows):
                    return
                messages.grow_pool(part)

        log.result_counts[REPLAYED] = 0
        self._scan_part(part, scan_lists, "extrinsic")

    def _run_rho_part(self, a: Floats, gamma: float, supports: Floats, part: int) -> None:
        terms = RhoTerms(weights=self.index.weights, a=a, gamma=gamma)

        def scan_lists(lists: NeighborLists, rows: Ints, short_lists: ShortLists) -> None:
            _scan_rho(lists, rows, short_lists, terms, supports[part], self._logs[part])

        self._scan_part(part, scan_lists, "exclusion")

    def _scan_part(self, part: int, scan: ListScan, rule: str) -> None:
        if rule in self._rules:
            self.stores[part].scan_rows(scan)
        else:
            self.stores[part].stream_rows(scan, self.index.parts[part])

    def get_stored_lists(self) -> StoredLists:
        lists = (store.lists for store in self.stores)
        return StoredLists(self.index.similarity, list(zip(lists, self.index.parts, strict=True)))

    def _begin_pass(self) -> None:
        """Save the values from which `get_work` measures the next pass."""
        self._previous_floors = self.stores[0].lists.floor[self._reported_points]
        self._previous_similarity_count = self._count_similarities()

    def _count_similarities(self) -> int:
        return sum(store.similarity_count for store in self.stores)

    def get_work(self) -> PassWork:
        counts = np.zeros((3, len(PruneDecision), 1), np.int64)
        counts[BASE_CASE_PAIRS, COMPUTED] = read_count = self._read_counts.sum(dtype=np.int64)
        counts[BASE_CASE_PAIRS, EXCLUDED] = self.index.similarity.n**2 - read_count
        return PassWork(
            counts=counts,
            similarities_computed=self._count_similarities() - self._previous_similarity_count,
            list_reads=self._build_list_reads(),
        )

    def _build_list_reads(self) -> ListReads:
        points, lists = self._reported_points, self.stores[0].lists
        row_counts = np.bincount(self._stop_reasons, minlength=len(StopReason))
        read_counts = self._read_counts[points]
        stored_lengths = (lists.stop[points] - lists.start[points]).astype(np.int32)
        return ListReads(
            points=points,
            read_counts=read_counts,
            list_lengths=np.maximum(stored_lengths, read_counts),  # a streamed row is read in full
            stop_reasons=self._stop_reasons[points],
            was_extended=lists.floor[points] < self._previous_floors,
            row_counts_by_reason=dict(zip(StopReason, row_counts.tolist(), strict=True)),
        )
