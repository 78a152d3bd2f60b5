"""The log of a run, from which R and A of any pair, and traversal traces, are reconstructed."""

from collections import deque
from collections.abc import Iterator
from numbers import Integral
from typing import NamedTuple

import numpy as np

from dtap_core.arrays import Floats, Int32s, Ints
from dtap_core.backends.statistics import Pruning, Trace
from dtap_core.cancellation import CancellationToken
from dtap_core.limits import get_free_memory
from dtap_core.messages.state import NO_LINK
from dtap_core.problem import Problem
from dtap_core.run.iteration import Engine, IterationSettings

REPLAY_BYTES_PER_PAIR = 64
MIN_CHECKED_BYTES = 2**27  # a smaller replay does not query the free memory


class LogEntry(NamedTuple):
    """The inputs and results of one iteration, by point."""

    settings: IterationSettings
    preferences: Floats  # entries share one array until the preference changes
    first: Floats  # the largest A_ij + S_ij of row i
    second: Floats  # the second largest
    best: Int32s  # the column of the largest
    rho: Floats


class IterationLog:
    """An append-only list of `LogEntry`. It can be read while another thread appends to it.

    `is_damped` and `seed` are those of the run's `Engine`.
    """

    def __init__(self, problem: Problem, *, is_enabled: bool, is_damped: bool, seed: int) -> None:
        self._problem, self.is_enabled = problem, is_enabled
        self._is_damped, self._seed = is_damped, seed
        self._entries: list[LogEntry] = []
        # The engine of the last trace, and its iteration. A thread removes it while it uses it.
        self._idle_replays: deque[tuple[Engine, int]] = deque(maxlen=1)

    def append_entry(
        self, engine: Engine, settings: IterationSettings, preferences: Floats
    ) -> None:
        """Log the iteration that `engine` has just run, if the log is enabled."""
        if self.is_enabled:
            self._entries.append(
                LogEntry(
                    settings=settings,
                    preferences=preferences,
                    first=engine.first,
                    second=engine.second,
                    best=engine.best.astype(np.int32),
                    rho=engine.rho,
                )
            )

    def get_preferences(self, iteration: int) -> Floats:
        """Return the perturbed preferences that `iteration` used."""
        return self._get_entries(iteration, min_iteration=1)[-1].preferences

    def replay_messages(
        self, rows: Ints, columns: Ints, iteration: int | None
    ) -> Iterator[tuple[Floats, Floats]]:
        """Yield a block of R and of A, initially and after each iteration up to `iteration`.

        Given ρ and α, Frey and Dueck's updates of each pair are independent of all other pairs.
        `rows` and `columns` are points. The same two arrays are updated in place.
        """
        problem, entries = self._problem, self._get_entries(iteration, min_iteration=0)
        required_bytes = REPLAY_BYTES_PER_PAIR * len(rows) * len(columns)
        if required_bytes > MIN_CHECKED_BYTES and required_bytes > get_free_memory():
            raise MemoryError(
                f"Messages for {len(rows):,} rows and {len(columns):,} columns do not fit in "
                "memory. Request fewer rows."
            )
        S = problem.weights[rows, None] * problem.similarity.compute_block(rows, columns)
        diagonal = np.nonzero(rows[:, None] == columns)
        diagonal_points = rows[diagonal[0]]
        S[diagonal] = 0.0
        forbidden = np.nonzero(np.isneginf(S))
        S[forbidden] = NO_LINK

        R, A = np.zeros((2, *S.shape))
        yield R, A
        for entry in entries:
            damping = entry.settings.damping
            S[diagonal] = entry.preferences[diagonal_points]
            # R_ij ← S_ij − max_{k≠j} (A_ik + S_ik)
            best_alternative = np.where(
                entry.best[rows, None] == columns, entry.second[rows, None], entry.first[rows, None]
            )
            R[forbidden] = 0.0
            R *= damping
            R += (1 - damping) * (S - best_alternative)
            R[forbidden] = -np.inf
            # A_ij ← min(0, ρ_j − max(0, R_ij)), and A_jj ← ρ_j − R_jj
            undamped_A = np.minimum(0.0, entry.rho[columns] - np.maximum(R, 0.0))
            undamped_A[diagonal] = entry.rho[diagonal_points] - R[diagonal]
            A *= damping
            A += (1 - damping) * undamped_A
            yield R, A

    def replay_trace(
        self, iteration: int, query_node: int, cancellation: CancellationToken | None
    ) -> Trace:
        """Repeat the run on another engine, and trace the traversals of `iteration`.

        The last trace's engine continues if it is at an earlier iteration, as during playback.
        """
        entries = self._get_entries(iteration, min_iteration=1)
        self._problem.backend.check_traceable(query_node)
        try:
            engine, start = self._idle_replays.pop()
        except IndexError:
            start = iteration
        if start >= iteration:
            engine, start = self._create_engine(), 0
        for entry in entries[start:]:
            if cancellation is not None:
                cancellation.raise_if_cancelled()
            engine.set_preference(entry.preferences)
            if entry is not entries[-1]:
                engine.iterate(entry.settings)
        trace = engine.trace_iteration(entries[-1].settings, query_node)
        self._idle_replays.append((engine, iteration))
        return trace

    def replay_iterations(self) -> Iterator[tuple[Engine, Pruning]]:
        """Repeat the run on a new engine, and yield it and its counters after each iteration."""
        entries, engine = self._get_entries(None, min_iteration=0), self._create_engine()
        for entry in entries:
            engine.set_preference(entry.preferences)
            pruning = engine.iterate(entry.settings, collect_statistics=True).pruning
            assert pruning is not None
            yield engine, pruning

    def _create_engine(self) -> Engine:
        backend = self._problem.backend.clone()  # the run may be using the original's buffers
        return Engine(backend, self._problem.threads, is_damped=self._is_damped, seed=self._seed)

    def _get_entries(self, iteration: int | None, min_iteration: int) -> list[LogEntry]:
        """Return the entries up to and including `iteration`; all of them if it is None."""
        if not self.is_enabled:
            raise ValueError("Past iterations require record=True; this run has record=False.")
        latest = len(self._entries)
        iteration = latest if iteration is None else iteration
        if not isinstance(iteration, Integral) or not min_iteration <= iteration <= latest:
            raise ValueError(
                f"iteration must be from {min_iteration} to {latest}; got {iteration!r}."
            )
        return self._entries[:iteration]
