"""The iterations of one run, stored for playback, charts and exports."""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from threading import Lock

import numpy as np

import dtap_core
from dtap_ui.data.dataset import Dataset
from dtap_ui.data.distances import average_distances, compute_exemplar_distances
from dtap_ui.data.preference_path import get_count_cache
from dtap_ui.data.preference_scale import compute_preference_scale
from dtap_ui.data.settings import Settings, SettingsChange, compute_median_preference
from dtap_ui.data.start import describe_start

QUANTILE_LEVELS = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
MEDIAN_INDEX = 2
# Up to this many points, every step is stored, and past messages can be reconstructed.
MAX_FULLY_RECORDED_POINTS = 50_000
# A run ends, with its result so far, once its recording exceeds this size.
MAX_RECORDING_BYTES = 2_000_000_000
# Larger datasets store every second step, then every fourth and so on, to stay within this size.
MAX_SUBSAMPLED_BYTES = 300_000_000
# Above this many points × exemplars, scoring costs more than an iteration, so it is periodic.
MAX_SCORED_PAIRS = 20_000_000
_SCORING_INTERVAL = 7
# Summaries read every row, even if messages pass among a few. For each multiple of this many rows,
# the scoring interval and the stride of the quantiles' sample grow.
_MAX_SUMMARIZED_POINTS = 100_000
_STEP_BYTES_PER_POINT = 40
_MESSAGE_BYTES_PER_POINT = 28
_SUMMARY_BYTES = 50_000  # An overestimate, which bounds the iteration count of a tiny dataset too.


@dataclass(frozen=True, eq=False, kw_only=True)
class IterationSummary:
    """What is stored for every iteration, whatever the size of the dataset.

    Attributes
    ----------
    net_similarity : float
        NaN if there are no exemplars, or if the iteration was not scored.
    preference : float
        The median, if the preferences are per point.
    rho_quantiles, alpha_quantiles : ndarray
        The quantiles of ρ and α at `QUANTILE_LEVELS`, over a sample if there are many rows.
    iteration, exemplars, damping, noise, status, pruning
        As in `dtap_core.Step`.
    """

    iteration: int
    exemplars: np.ndarray
    net_similarity: float
    preference: float
    damping: float
    noise: float
    status: str
    pruning: dtap_core.Pruning
    rho_quantiles: np.ndarray
    alpha_quantiles: np.ndarray

    @property
    def n_exemplars(self) -> int:
        """The number of exemplars."""
        return len(self.exemplars)

    @property
    def pruned_fractions(self) -> dict[str, float]:
        """For each prune rule, the fraction of its pass's pairs that it pruned."""
        rho, alpha = self.pruning.rho, self.pruning.alpha
        pair_count = rho.pairs_excluded + rho.pairs_included + rho.pairs_computed or 1
        return {
            "exclusion": rho.pairs_excluded / pair_count,
            "inclusion": rho.pairs_included / pair_count,
            "extrinsic": alpha.pruned_share,
        }


class _RecordingEndedError(Exception):
    """Ends the iteration loop at `stop_iteration` or `MAX_RECORDING_BYTES`."""


class RecordedRun:
    """The recording of one run. It starts no thread, and may be read while it is being filled.

    Its timeline has position 0 before any message, positions 1 to `iteration_count` for the
    iterations, and position ``iteration_count + 1`` for `result`.

    Parameters
    ----------
    dataset : Dataset
        The data to cluster.
    changes : sequence of SettingsChange
        The initial settings, at iteration 0, followed by the mid-run changes in order.
    stop_iteration : int, optional
        The iteration after which to end, even if the run has not converged.

    Attributes
    ----------
    initial_target_count : int or None
        The target count of the initial settings, with "auto" resolved, once `run` exists.
    summaries : list of IterationSummary
        One per iteration.
    steps : list of dtap_core.Step
        One per iteration if `has_messages`, and otherwise a subsample that includes the latest.
    result : dtap_core.Clustering or None
        Set by `finish`.
    run : dtap_core.Run or None
        Created by `record_iterations`.
    has_messages : bool
        Whether `run` can reconstruct past messages and traces.
    """

    def __init__(
        self, dataset: Dataset, changes: Sequence[SettingsChange], stop_iteration: int | None = None
    ) -> None:
        self.dataset = dataset
        self.changes = tuple(changes)
        self.stop_iteration = stop_iteration
        self.initial_target_count: int | None = None
        self.summaries: list[IterationSummary] = []
        self.steps: list[dtap_core.Step] = []
        self.result: dtap_core.Clustering | None = None
        self.run: dtap_core.Run | None = None
        self.has_messages = dataset.n_points <= MAX_FULLY_RECORDED_POINTS
        self._applied_change_count = 1
        self._step_stride = 1
        self._summary_bytes = 0
        self._cached_clustering: tuple[IterationSummary, dtap_core.Clustering] | None = None
        self._cached_mean_distance: tuple[dtap_core.Clustering, float] | None = None
        self._preference_lock = Lock()

    @property
    def settings(self) -> Settings:
        """The settings after the last change."""
        return self.changes[-1].settings

    @property
    def target_count(self) -> int | None:
        """The cluster count on which the result ends, if the settings so far ask for one."""
        return self.run.n_clusters if self.run else None

    @property
    def representative_count(self) -> int | None:
        """The number of representatives among which messages pass, or None for all rows."""
        return self.run.n_representatives if self.run else None

    @property
    def start_reason(self) -> str:
        """For ``n_clusters="auto"``, a sentence on where the run started and why."""
        is_automatic = self.settings.n_clusters == "auto"
        return describe_start(self.run.suggestion) if self.run and is_automatic else ""

    @property
    def iteration_count(self) -> int:
        """The number of iterations recorded so far."""
        return len(self.summaries)

    @property
    def last_position(self) -> int:
        """The highest timeline position that can be displayed."""
        return self.iteration_count + (self.result is not None)

    @property
    def is_complete(self) -> bool:
        """Whether there is no further iteration to record."""
        if self.run is None:
            return False
        if self.run.status == "out_of_memory" or self._is_full() or self._is_stopped():
            return True
        return self.run.done and self.changes[-1].iteration < self.run.iteration

    @property
    def outcome(self) -> str:
        """Why the iterations ended: "converged", "exhausted", "out_of_memory" or "stopped"."""
        if self.run is not None and self.run.done:
            return self.run.status
        return "out_of_memory" if self._is_full() else "stopped"

    def get_step(self, iteration: int) -> dtap_core.Step:
        """Return the step of `iteration` (from 1), or else the latest stored step before it."""
        steps = self.steps
        return steps[max(bisect_right(steps, iteration, key=lambda step: step.iteration) - 1, 0)]

    def get_clustering(self, position: int) -> dtap_core.Clustering | None:
        """Return the clustering at a timeline position, or None if it has no exemplars."""
        if position > self.iteration_count:
            return self.result
        return self._assign_rows(self.summaries[position - 1]) if position else None

    def compute_mean_distance(self, clustering: dtap_core.Clustering) -> float:
        """Return the mean distance to the exemplar. Consecutive frames mostly share it."""
        cached = self._cached_mean_distance
        if cached is None or cached[0] is not clustering:
            distances = compute_exemplar_distances(
                self.dataset, clustering.labels, clustering.exemplars
            )
            cached = self._cached_mean_distance = (
                clustering,
                average_distances(self.dataset, distances),
            )
        return cached[1]

    def record_iterations(
        self,
        *,
        cancellation: dtap_core.CancellationToken | None = None,
        between_iterations: Callable[[], None] = lambda: None,
    ) -> None:
        """Advance the run until `is_complete`. A later call continues after a cancellation.

        Parameters
        ----------
        cancellation : dtap_core.CancellationToken, optional
            Checked before each iteration.
        between_iterations : callable, optional
            Called at the start and after each iteration, before the due changes are applied.

        Raises
        ------
        concurrent.futures.CancelledError
            If `cancellation` is cancelled.
        """
        cancellation = cancellation or dtap_core.CancellationToken()
        run = self.run = self.run or self._create_run(cancellation)

        def record_step(step: dtap_core.Step) -> None:
            self._append_step(step)
            between_iterations()
            self._apply_due_changes(run)
            if self._is_full() or self._is_stopped():
                raise _RecordingEndedError

        between_iterations()
        self._apply_due_changes(run)
        with suppress(_RecordingEndedError):
            while not self.is_complete:
                if not run.done:
                    run.advance_until_done(cancellation=cancellation, after_step=record_step)
                    continue
                # A change is scheduled at or after the iteration at which the run ended.
                cancellation.raise_if_cancelled()
                try:
                    record_step(run.step())
                except MemoryError:
                    if run.status != "out_of_memory":
                        raise

    def finish(self) -> None:
        """Compute `result` from the iterations so far, if there are any."""
        if self.run is not None and self.iteration_count:
            self.result = self.run.finish(polish=self.settings.polish)

    def _create_run(self, cancellation: dtap_core.CancellationToken) -> dtap_core.Run:
        settings = self.changes[0].settings
        arguments = settings.get_engine_arguments(self.dataset)
        arguments["preference"] = resolve_preference(self.dataset, settings)
        run = dtap_core.Run(
            self.dataset.X,
            **arguments,
            record=self.has_messages,
            cancellation=cancellation,
            count_cache=get_count_cache(self.dataset),
        )
        self.initial_target_count = run.n_clusters
        return run

    def _apply_due_changes(self, run: dtap_core.Run) -> None:
        for iteration, settings in self.changes[self._applied_change_count :]:
            if iteration > run.iteration:
                break
            previous = self.changes[self._applied_change_count - 1].settings
            for name in settings.list_changed_attributes(previous):
                value = getattr(settings, name)
                if name == "preference":
                    value = resolve_preference(self.dataset, settings)
                with self._preference_lock:
                    setattr(run, name, value)
            self._applied_change_count += 1

    def _assign_rows(self, summary: IterationSummary) -> dtap_core.Clustering | None:
        if not summary.n_exemplars or self.run is None:
            return None
        if self._cached_clustering:
            cached, clustering = self._cached_clustering
            if cached.exemplars is summary.exemplars and cached.preference == summary.preference:
                return clustering
        with self._preference_lock:
            clustering = self.run.assign(summary.exemplars)
            latest_preference = compute_median_preference(self.run.preference)
        # `assign` scores at the run's latest preference, which may differ from the iteration's.
        correction = summary.n_exemplars * (summary.preference - latest_preference)
        clustering = replace(clustering, net_similarity=clustering.net_similarity + correction)
        self._cached_clustering = summary, clustering
        return clustering

    def _append_step(self, step: dtap_core.Step) -> None:
        summary = self._summarize_step(step)
        if self.has_messages:
            self.steps.append(step)
        else:
            if self._count_step_bytes() > MAX_SUBSAMPLED_BYTES:
                self._step_stride *= 2
            # Assigning a new list leaves concurrent readers of the old one unaffected.
            stride = self._step_stride
            self.steps = [*(old for old in self.steps if (old.iteration - 1) % stride == 0), step]
        self.summaries.append(summary)  # Last, because it publishes the iteration to readers.

    def _summarize_step(self, step: dtap_core.Step) -> IterationSummary:
        exemplars = step.exemplars
        if self.summaries and np.array_equal(self.summaries[-1].exemplars, exemplars):
            exemplars = self.summaries[-1].exemplars
        else:
            self._summary_bytes += exemplars.nbytes
        self._summary_bytes += _SUMMARY_BYTES
        summary = IterationSummary(
            iteration=step.iteration,
            exemplars=exemplars,
            net_similarity=np.nan,
            preference=compute_median_preference(step.preference),
            damping=step.damping,
            noise=step.noise,
            status=step.status,
            pruning=step.pruning,
            rho_quantiles=_compute_quantiles(step.rho),
            alpha_quantiles=_compute_quantiles(step.alpha),
        )
        is_cheap = len(exemplars) * self.dataset.n_points <= MAX_SCORED_PAIRS
        interval = _SCORING_INTERVAL * math.ceil(self.dataset.n_points / _MAX_SUMMARIZED_POINTS)
        is_due = step.iteration % interval == 0 or step.status == "converged"
        if (is_cheap or is_due) and (clustering := self._assign_rows(summary)):
            return replace(summary, net_similarity=clustering.net_similarity)
        return summary

    def _count_step_bytes(self) -> int:
        bytes_per_point = _STEP_BYTES_PER_POINT + _MESSAGE_BYTES_PER_POINT * self.has_messages
        return len(self.steps) * self.dataset.n_points * bytes_per_point

    def _is_stopped(self) -> bool:
        return self.stop_iteration is not None and self.iteration_count >= self.stop_iteration

    def _is_full(self) -> bool:
        return self._count_step_bytes() + self._summary_bytes > MAX_RECORDING_BYTES


def resolve_preference(dataset: Dataset, settings: Settings) -> float | np.ndarray | None:
    """Return the `preference` argument of the run, with the median computed once per dataset.

    It is None where most rows repeat, so that the engine chooses a preference below the median.
    """
    scale, preference = compute_preference_scale(dataset), settings.get_engine_preference(dataset)
    return (
        scale.median if preference is None and scale.median < scale.max_similarity else preference
    )


def record_run(
    dataset: Dataset,
    settings: Settings | None = None,
    later_changes: Sequence[SettingsChange] = (),
) -> RecordedRun:
    """Compute a whole run on the calling thread.

    Parameters
    ----------
    dataset : Dataset
        The data to cluster.
    settings : Settings, optional
        The initial settings.
    later_changes : sequence of SettingsChange, optional
        The mid-run changes, in order.

    Returns
    -------
    RecordedRun
    """
    recorded_run = RecordedRun(dataset, [SettingsChange(0, settings or Settings()), *later_changes])
    recorded_run.record_iterations()
    recorded_run.finish()
    return recorded_run


def _compute_quantiles(values: np.ndarray) -> np.ndarray:
    values = values[~np.isnan(values)]  # Rows of weight zero are NaN.
    values = values[:: math.ceil(len(values) / _MAX_SUMMARIZED_POINTS)]
    return np.sort(values)[(QUANTILE_LEVELS * (len(values) - 1)).round().astype(int)]
