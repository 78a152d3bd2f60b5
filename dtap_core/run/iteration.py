"""One iteration of message passing, on any backend."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dtap_core._numba.jit import CachedDispatcher
from dtap_core._numba.simd import allocate_aligned
from dtap_core._numba.thread_pool import ThreadPool
from dtap_core.arrays import Bools, Floats, Ints
from dtap_core.backends.base import Backend, BatchLimits
from dtap_core.backends.index import BackendIndex
from dtap_core.backends.statistics import RULE_DECISIONS, PassStats, Pruning, Trace
from dtap_core.messages.dormant import count_dormant_bytes, create_dormant_pairs
from dtap_core.messages.history import CHUNK_LENGTH, MessageHistory, record_iteration
from dtap_core.messages.parts import MessageState
from dtap_core.messages.rho import ColumnUpdate, DiagonalState, SmoothingParameters, update_columns
from dtap_core.messages.state import (
    INITIAL_STATE,
    NO_LINK,
    ColumnState,
    IterationState,
    RowState,
    advance_state,
)
from dtap_core.messages.tracked import DORMANT_START, STOP, compact_pool, create_tracked_pairs

MAX_BATCH_UPDATES = 2**18  # iterations times slots, because nothing can interrupt a batch

_update_columns = CachedDispatcher(update_columns)
_record_iteration = CachedDispatcher(record_iteration)


class IterationSettings(NamedTuple):
    """The parameters that may change between iterations, apart from the preference."""

    damping: float  # of R and A
    rho_damping: float
    noise: float


class IterationResult(NamedTuple):
    """The summary of one iteration."""

    exemplar_count: int
    change_count: int  # points whose exemplar status changed
    pruning: Pruning | None  # None unless `collect_statistics` was set


class Engine:
    """The messages of one run, and the iteration that updates them.

    Parameters
    ----------
    backend : Backend
        Runs the two passes. No other thread may use it during an iteration.
    thread_pool : ThreadPool
        Runs the parts of each pass. The thread count does not affect the messages.
    is_damped : bool
        False if `IterationSettings.damping` is always 0, so that no history is needed.
    seed : int
        The seed of the noise.
    """

    def __init__(
        self, backend: Backend, thread_pool: ThreadPool, *, is_damped: bool, seed: int
    ) -> None:
        self.backend, self._thread_pool, self._seed = backend, thread_pool, seed
        self._index = index = backend.index
        self._rows, self._columns = _create_rows(index), _create_columns(index)
        self._is_exemplar = np.zeros(len(index.point_of_slot), bool)
        self._history = MessageHistory(index.group_shape, is_damped=is_damped)
        self._tracked_by_part = create_tracked_pairs(index.parts, index.group_shape)
        self._dormant_by_part = create_dormant_pairs(len(index.parts), index.group_shape)
        self._supports = index.allocate_supports()
        self._group_sizes = index.group_sizes
        self._previous = INITIAL_STATE
        self._is_consistent = True

    def set_preference(self, preference: Floats) -> None:
        """Set S_jj from `preference`, which is indexed by point."""
        self._rows.preference.reshape(-1)[self._index.slot_of_point] = preference

    def iterate(
        self, settings: IterationSettings, *, collect_statistics: bool = False
    ) -> IterationResult:
        """Update R, then A.

        Parameters
        ----------
        settings : IterationSettings
            The damping and the noise of this iteration.
        collect_statistics : bool, default=False
            Whether to fill `IterationResult.pruning`.

        Returns
        -------
        IterationResult

        Raises
        ------
        RuntimeError
            If an exception interrupted an earlier iteration, or after `release_memory`.
        """
        if collect_statistics:
            return self._measure_passes(settings, after_pass=lambda: None)
        messages = self._begin_iteration(settings.damping)
        self.backend.run_both_passes(messages, self._thread_pool)
        return self._complete_iteration(messages, settings)

    def iterate_batch(
        self, settings: IterationSettings, limits: BatchLimits
    ) -> list[IterationResult]:
        """Do what one or more calls of `iterate` do, faster. Return the result of each."""
        if not self.backend.can_run_batch:
            return [self.iterate(settings)]
        messages = self._begin_iteration(settings.damping)
        free_position_count = self._history.chunk_length - messages.history.position
        affordable_count = MAX_BATCH_UPDATES // len(self._is_exemplar) + 1
        max_length = min(limits.max_length, free_position_count, affordable_count)
        update = self._create_column_update(messages, settings)
        counts = self.backend.run_batch(
            messages, update, limits._replace(max_length=max_length), self._thread_pool
        )
        self._finish_iterations(messages.current, len(counts))
        return [
            IterationResult(exemplar_count, change_count, pruning=None)
            for exemplar_count, change_count in counts.tolist()
        ]

    def trace_iteration(self, settings: IterationSettings, query_node: int) -> Trace:
        """Run one iteration, and return the decisions for `query_node`."""
        backend, traces = self.backend, []
        backend.traced_node = int(query_node)
        try:
            self._measure_passes(settings, after_pass=lambda: traces.append(backend.get_trace()))
        finally:
            backend.traced_node = None
        return Trace(alpha=traces[0], rho=traces[1])

    def _measure_passes(
        self, settings: IterationSettings, after_pass: Callable[[], None]
    ) -> IterationResult:
        """Run one iteration with separate passes, and collect the statistics of each."""
        backend, messages = self.backend, self._begin_iteration(settings.damping)

        # The α pass: the top two of A_ij + S_ij in each row, and from them R.
        start_time = time.perf_counter()
        replay_count = backend.run_alpha_pass(messages, self._thread_pool)
        alpha = self._build_statistics(("extrinsic",), start_time)
        after_pass()

        # The ρ pass: Σ_i max(0, R_ij) in each column, and from it A.
        start_time, gamma = time.perf_counter(), messages.current.gamma
        backend.run_rho_pass(self._rows.a, gamma, self._supports, self._thread_pool)
        result = self._complete_iteration(messages, settings)
        rho_rules = ("exclusion", "inclusion") if backend.has_inclusion else ("exclusion",)
        rho = self._build_statistics(rho_rules, start_time)
        after_pass()

        alpha = replace(alpha, replays=replay_count, tracked_pairs=self._count_tracked_pairs())
        return result._replace(pruning=Pruning(alpha=alpha, rho=rho))

    def _complete_iteration(
        self, messages: MessageState, settings: IterationSettings
    ) -> IterationResult:
        """Update the columns and the history from the supports that the passes have summed."""
        current, history = messages.current, messages.history
        update = self._create_column_update(messages, settings)
        exemplar_count, change_count = _update_columns(
            update, current.iteration, history.position, (0, len(self._is_exemplar))
        )
        _record_iteration(
            history.coefficients, history.gamma, history.damping, history.position, current
        )
        self._finish_iterations(current, 1)
        return IterationResult(exemplar_count, change_count, pruning=None)

    def _build_statistics(self, rules: tuple[str, ...], start_time: float) -> PassStats:
        """Describe the pass that began at `start_time` and has just ended."""
        seconds = time.perf_counter() - start_time
        return PassStats(
            backend=self.backend.name,
            rules={rule: RULE_DECISIONS[rule] for rule in rules},
            seconds=seconds,
            **self.backend.get_work()._asdict(),
        )

    def _count_tracked_pairs(self) -> int:
        lists = self._tracked_by_part[0].lists
        return int((lists[:, STOP] - lists[:, DORMANT_START]) @ self._group_sizes)

    def _begin_iteration(self, damping: float) -> MessageState:
        if not self._is_consistent:
            raise RuntimeError(
                f"Iteration {self._previous.iteration + 1} was interrupted, so the messages are "
                "inconsistent. Create a new Run."
            )
        self._is_consistent = False
        history = self._history.begin_iteration()
        return MessageState(
            rows=self._rows,
            columns=self._columns,
            history=history,
            current=advance_state(self._previous, damping, self._history.oldest_iteration, 1),
            tracked_by_part=self._tracked_by_part,
            dormant_by_part=self._dormant_by_part,
            supports=self._supports,
        )

    def _create_column_update(
        self, messages: MessageState, settings: IterationSettings
    ) -> ColumnUpdate:
        return ColumnUpdate(
            supports=self._supports,
            diagonal=DiagonalState(
                point=self._index.point_of_slot,
                responsibility=self._rows.self_responsibility.ravel(),
                availability=self._rows.self_availability.ravel(),
                is_exemplar=self._is_exemplar,
            ),
            columns=self._columns,
            rho_history=messages.history.rho,
            smoothing=SmoothingParameters(
                damping=settings.damping,
                rho_damping=settings.rho_damping,
                noise=settings.noise,
                seed=self._seed,
            ),
        )

    def _finish_iterations(self, first: IterationState, count: int) -> None:
        self._history.finish_iterations(count)
        last = advance_state(first, first.damping, first.oldest_iteration, count - 1)
        if last.iteration % max(self._history.chunk_length, CHUNK_LENGTH) == 0:  # ends a batch too
            for part, tracked in enumerate(self._tracked_by_part):  # in turn, for low peak memory
                self._tracked_by_part[part] = compact_pool(tracked)
        self._previous, self._is_consistent = last, True

    def release_memory(self) -> None:
        """Free the history and the tracked pairs. The properties stay valid; `iterate` raises."""
        self._history = MessageHistory(self._index.group_shape, is_damped=False)
        self._tracked_by_part = []
        self._is_consistent = False

    @property
    def exemplars(self) -> Ints:
        """The sorted points whose evidence is positive."""
        return np.sort(self._index.point_of_slot[self._is_exemplar])

    @property
    def exemplar_mask(self) -> Bools:
        """Whether the evidence of each point is positive."""
        return self._is_exemplar[self._index.slot_of_point]

    @property
    def first(self) -> Floats:
        """The largest A_ij + S_ij of each point i."""
        return self._index.to_points(self._rows.first)

    @property
    def second(self) -> Floats:
        """The second largest A_ij + S_ij of each point i."""
        return self._index.to_points(self._rows.second)

    @property
    def best(self) -> Ints:
        """The point j with the largest A_ij + S_ij, for each point i."""
        return self._index.point_of_slot[self._index.to_points(self._rows.best).astype(np.int64)]

    @property
    def rho(self) -> Floats:
        """ρ_j of each point j."""
        return self._index.to_points(self._columns.rho)

    @property
    def evidence(self) -> Floats:
        """A_jj + R_jj of each point j."""
        return self._index.to_points(self._rows.self_availability + self._rows.self_responsibility)

    @property
    def median_self_responsibility(self) -> float:
        """The median of |R_jj|: the support that a typical point needs to become an exemplar."""
        return float(np.median(np.abs(self._index.to_points(self._rows.self_responsibility))))

    @property
    def nbytes(self) -> int:
        """The size of the messages and the backend."""
        vector_bytes = sum(array.nbytes for array in (*self._rows, *self._columns, self._supports))
        tracked_bytes = sum(pairs.nbytes for pairs in self._tracked_by_part)
        tracked_bytes += count_dormant_bytes(self._dormant_by_part)
        return vector_bytes + tracked_bytes + self._history.nbytes + self.backend.nbytes


def _create_rows(index: BackendIndex) -> RowState:
    return RowState(
        slot=index.to_groups(index.slot_of_point.astype(float), padding=-1),
        weight=index.weights,
        **{
            field: allocate_aligned(*index.group_shape)
            for field in RowState._fields
            if field not in ("slot", "weight")
        },
    )


def _create_columns(index: BackendIndex) -> ColumnState:
    zeros = np.zeros(len(index.slot_of_point))
    # The bounds of a padding column are below every row's `second`, so it is always pruned.
    return ColumnState(
        rho=index.to_slots(zeros),
        availability_bound=index.to_slots(zeros, padding=10 * NO_LINK),
        rho_mean=index.to_slots(zeros, padding=10 * NO_LINK),
    )
