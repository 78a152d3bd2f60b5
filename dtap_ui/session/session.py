"""The state of one browser tab, which all pages share."""

import secrets
import threading
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

import dtap_core
from dtap_ui.data.catalogue import Choice
from dtap_ui.data.dataset import Dataset
from dtap_ui.data.preference_path import get_cached_path, iter_path
from dtap_ui.data.projection import Projection
from dtap_ui.data.recorded_run import RecordedRun
from dtap_ui.data.settings import Settings, SettingsChange
from dtap_ui.data.tsne import iter_tsne_projection
from dtap_ui.jobs.job import Job
from dtap_ui.jobs.registry import JobRegistry
from dtap_ui.plots.run_colors import assign_run_colors
from dtap_ui.session.background_run import BackgroundRun
from dtap_ui.session.memory import schedule_batched_memory_release, schedule_memory_release
from dtap_ui.session.playhead import Playhead
from dtap_ui.session.share_link import ShareLink
from dtap_ui.session.view_state import ViewState

# If the playhead lags the run by at most this many iterations, a change applies to the live run.
_MAX_LIVE_CHANGE_LAG = 3

# The connected sessions, by `Session.token`.
connected_sessions: dict[str, Session] = {}


class Session:
    """Holds a view state, a playhead and jobs, and derives the run and the projection from them.

    Parameters
    ----------
    link : ShareLink, optional
        The initial view.

    Attributes
    ----------
    state : ViewState
        What the user has chosen. Only this class's methods replace it.
    playhead : Playhead
        The requested timeline position. Only this class's methods replace it.
    jobs : JobRegistry
        The pages' computations. It is cleared when the dataset changes.
    projection : Projection
        The points' coordinates on screen.
    scene_version : int
        Incremented whenever `projection` is replaced.
    charts_sent : threading.Event
        Set once the player has fetched the charts of `background_run`, after drawing its points.
    drafts : dict
        The Data page's unfinished inputs, by name. `restore` makes shallow copies of them.
    is_awaiting_restore : bool
        Whether the address names the user's own data, and the tab has yet to identify itself.
    token : str
        The secret with which the browser requests frames, and `restore` after a reload.
    lock : threading.RLock
        Serializes the page script and the browser's HTTP requests.
    """

    state: ViewState

    def __init__(self, link: ShareLink | None = None) -> None:
        self.token = secrets.token_urlsafe(24)
        self.lock = threading.RLock()
        self.jobs = JobRegistry()
        self.scene_version = 0
        self.charts_sent = threading.Event()
        self.drafts: dict[str, Any] = {}
        self.is_awaiting_restore = False
        self._background_run: BackgroundRun | None = None
        link = link or ShareLink()
        self.playhead = Playhead()
        self._load_state(link.to_view_state(), link.iteration)

    @property
    def dataset(self) -> Dataset:
        """The data on screen."""
        return self.state.dataset

    @property
    def settings(self) -> Settings:
        """The settings in force at the playhead."""
        state = self.state
        return state.changes[state.get_change_index(self.playhead.cursor)].settings

    @property
    def path(self) -> dtap_core.PreferencePath | None:
        """The preference path of `dataset` so far. A large one is at first not `is_complete`."""
        return get_cached_path(self.dataset)

    @property
    def path_job(self) -> Job[dtap_core.PreferencePath]:
        """The job that yields `path`. The first access starts it."""
        return self.jobs.submit("path", iter_path, self.dataset)

    @property
    def is_tsne_selected(self) -> bool:
        """Whether the picture is drawn by t-SNE, or will be when `projection_job` ends."""
        return self.state.is_tsne_selected

    @property
    def projection_job(self) -> Job[Projection] | None:
        """The job that computes the selected projection, if any. The first access starts it."""
        if not self.is_tsne_selected:
            return None
        return self.jobs.submit("projection", iter_tsne_projection, self.dataset)

    @property
    def background_run(self) -> BackgroundRun:
        """The job that computes the run of `state`. The first access starts it."""
        with self.lock:
            if self._background_run is None:
                self._background_run = BackgroundRun(
                    self.dataset, self.state.changes, self.state.stop_iteration
                )
            return self._background_run

    @property
    def recorded_run(self) -> RecordedRun:
        """What `background_run` has computed so far."""
        return self.background_run.recorded_run

    @property
    def position(self) -> int:
        """The timeline position on screen."""
        return self.playhead.get_position(self.recorded_run.last_position)

    @property
    def iteration(self) -> int:
        """The iteration whose messages belong to `position`: the last one, for the result."""
        return min(self.position, self.recorded_run.iteration_count)

    def select_bundled_dataset(self, choice: Choice) -> None:
        """Switch to a dataset of the catalogue."""
        with self.lock:
            self._switch_data(self.state.select_bundled_dataset(choice.resolve_defaults()))

    def select_metric(self, metric: str | None) -> None:
        """Cluster the bundled dataset under another affinity, or with None its default."""
        with self.lock:
            self._switch_data(self.state.select_metric(metric))

    def select_own_dataset(self, dataset: Dataset, *, replaces: Dataset | None = None) -> None:
        """Switch to the user's own data. See `ViewState.select_own_dataset`.

        Raises
        ------
        ValueError
            If `dataset` is too large or cannot be projected. The session is then unchanged.
        """
        dataset.check_size()
        with self.lock:
            self._switch_data(self.state.select_own_dataset(dataset, replaces))

    def discard_own_dataset(self, dataset: Dataset) -> None:
        """Forget the user's `dataset`. If it is displayed, switch to the default dataset."""
        with self.lock:
            if self.dataset is dataset:
                self.select_bundled_dataset(Choice())
            if self.state.own_dataset is dataset:
                self.state = replace(self.state, own_state=None)

    def store_own_dataset(self, dataset: Dataset) -> None:
        """Offer `dataset` in the sidebar without switching to it."""
        with self.lock:
            self.state = replace(self.state, own_state=self.state.replace_dataset(dataset, None))

    def open_link(self, link: ShareLink) -> None:
        """Switch to the data, settings and iteration of `link`, paused."""
        with self.lock:
            own_state, lesson = self.state.get_own_state(), link.lesson or self.state.lesson
            state = replace(link.to_view_state(), own_state=own_state, lesson=lesson)
            self._load_state(state, link.iteration)
            self.seek(link.iteration)

    def build_link(self) -> ShareLink | None:
        """Return the link to this view, or None for the user's own data, which no URL holds."""
        with self.lock:
            if self.state.choice is None:
                return None
            run, iteration = self._background_run, self.playhead.cursor
            if run and run.is_finished and self.position > run.recorded_run.iteration_count:
                iteration = None
            initial, *later_changes = self.state.changes
            return ShareLink(
                self.state.choice,
                initial.settings,
                iteration,
                tuple(later_changes),
                **replace(self.state, lesson=None).get_options(),
            )

    def update_settings(self, **values: Any) -> None:
        """Change fields of `settings`.

        While paused, a new run starts and the playhead follows it to the end. While playing, the
        run continues from the playhead, or restarts if the fields cannot change mid-run. At the
        end of a run that did not converge, a new damping or noise plays on from there.
        """
        with self.lock:
            settings = self.settings.replace_values(**values)
            if settings == self.settings:
                return
            if values.keys() <= {"damping", "noise"} and self._is_at_end_of_failed_run():
                self.playhead = self.playhead.move(self.iteration, is_playing=True)
            if not self.playhead.is_playing:
                self._restart_run(self.state.replace_settings(settings), None)
            elif self.iteration == 0 or not self.settings.can_change_mid_run(settings):
                self._restart_run(self.state.replace_settings(settings), 0)
            else:
                self._apply_mid_run_change(settings)

    def update_settings_in_place(self, **values: Any) -> None:
        """Change fields of `settings` and pause at the same position, to compare the two runs."""
        with self.lock:
            cursor, settings = self.playhead.cursor, self.settings.replace_values(**values)
            if settings != self.settings:
                self._restart_run(self.state.replace_settings(settings), cursor)
            self.seek(cursor)

    def stop_run(self) -> None:
        """End the run after its current iteration."""
        with self.lock:
            self.background_run.stop()
            self.state = replace(self.state, stop_iteration=self.recorded_run.stop_iteration)

    def resume_run(self) -> None:
        """Continue the run after `stop_run`."""
        with self.lock:
            self.background_run.resume()
            self.state = replace(self.state, stop_iteration=self.recorded_run.stop_iteration)

    def update_view(self, **options: Any) -> None:
        """Change fields of `ViewOptions` that do not affect the run."""
        if "projection_method" in options:
            options = {"axis_columns": None} | options
        with self.lock:
            self.state = replace(self.state, **options)
            if "axis_columns" in options:
                self._set_projection(self.state.project_points())

    def refresh_projection(self) -> None:
        """Switch `projection` to the result of `projection_job`, if that has ended."""
        with self.lock:
            if (
                self.is_tsne_selected
                and (new := self.state.project_points()) is not self.projection
            ):
                self._set_projection(new)

    def set_axis_columns(self, columns: tuple[int, int] | None) -> None:
        """Plot two columns of the data, or with None the projection."""
        self.update_view(axis_columns=columns)

    def rename_cluster(self, exemplar: int, name: str) -> None:
        """Name the cluster of `exemplar`. An empty `name` restores the suggested one."""
        with self.lock:
            self.state = self.state.rename_cluster(int(exemplar), name)

    def toggle_followed_point(self, point: int) -> None:
        """Start or stop charting the ρ and α of `point`."""
        with self.lock:
            self.state = self.state.toggle_followed_point(point)

    def seek(self, position: int | None) -> None:
        """Pause at `position`, or with None at the end of the timeline."""
        with self.lock:
            self.playhead = self.playhead.move(position, is_playing=False)

    def play_from_start(self) -> None:
        """Start playback at position 0."""
        with self.lock:
            self.playhead = self.playhead.move(0, is_playing=True)

    def sync_playhead(self, cursor: int | None, *, is_playing: bool) -> None:
        """Store a move made by the browser, which does not start a new epoch."""
        with self.lock:
            self.playhead = replace(self.playhead, cursor=cursor, is_playing=is_playing)

    def assign_colors(self, clustering: dtap_core.Clustering) -> np.ndarray:
        """Return each cluster's index into `CLUSTER_COLORS`, which depends only on `state`."""
        return assign_run_colors(self.recorded_run, clustering, self.state.group_count)

    def restore(self, previous: Session, *, restores_view: bool) -> None:
        """Take over the user's data from the tab's `previous` session, and optionally its view."""
        with self.lock:
            self.drafts = {name: copy(draft) for name, draft in previous.drafts.items()}
            if not restores_view:
                self.state = self.state.inherit_private_fields(previous.state)
            elif (previous.state, previous.playhead.cursor) != (self.state, self.playhead.cursor):
                self._load_state(previous.state, previous.playhead.cursor)

    def reset(self) -> None:
        """Discard all that the user has chosen, and invalidate `token`."""
        with self.lock:
            self.token, self.drafts = secrets.token_urlsafe(24), {}
            self._load_state(ShareLink().to_view_state(), None)

    def connect(self) -> None:
        """Accept HTTP requests that carry `token`."""
        connected_sessions[self.token] = self

    def release(self) -> None:
        """Disconnect, cancel the jobs and free their results, which a reconnection recomputes."""
        with self.lock:
            connected_sessions.pop(self.token, None)
            self.jobs.clear()
            self.seek(self.playhead.cursor)
            self._restart_run(self.state, self.playhead.cursor)
        schedule_memory_release()

    def _is_at_end_of_failed_run(self) -> bool:
        run = self._background_run
        if run is None or not run.recorded_run.is_complete:
            return False
        is_at_end = self.position >= run.recorded_run.iteration_count
        return is_at_end and run.recorded_run.outcome == "exhausted"

    def _set_projection(self, projection: Projection) -> None:
        self.projection = projection
        self.scene_version += 1

    def _switch_data(self, state: ViewState) -> None:
        if state.dataset is not self.dataset:
            self._load_state(state, 0 if self.playhead.is_playing else None)

    def _load_state(self, state: ViewState, cursor: int | None) -> None:
        """Replace the state, and everything derived from its dataset."""
        # First, so that a dataset that cannot be projected leaves the session unchanged.
        self._set_projection(state.project_points())
        self.jobs.clear()
        self._restart_run(state, cursor)

    def _restart_run(self, state: ViewState, cursor: int | None) -> None:
        """Replace the state, and discard the run of the previous one."""
        if self._background_run is not None:
            self._background_run.cancel()
            schedule_batched_memory_release()
        self._background_run = None
        self.charts_sent.clear()
        self.state = state.enforce_rule_limits()
        self.playhead = self.playhead.move(cursor, is_playing=self.playhead.is_playing)

    def _apply_mid_run_change(self, settings: Settings) -> None:
        iteration_count = self.recorded_run.iteration_count
        max_iteration = max(iteration_count, self.state.changes[-1].iteration)
        iteration = min(self.playhead.cursor or iteration_count, max_iteration)
        is_live = iteration_count - iteration <= _MAX_LIVE_CHANGE_LAG
        if is_live and self.background_run.change_settings(settings):
            self.state = replace(self.state, changes=self.recorded_run.changes)
            if self.playhead.cursor is not None:  # So that `settings` are the new ones at once.
                self.playhead = self.playhead.move(
                    self.state.changes[-1].iteration, is_playing=True
                )
        else:
            # The run is deterministic, so repeating it up to `iteration` restores its state.
            state = self.state.add_change(SettingsChange(iteration, settings))
            self._restart_run(state, iteration)
