"""The Compare panel: a pinned run beside another."""

import numpy as np
import streamlit as st

from dtap_ui.components import panels
from dtap_ui.components.live_chart import render_live_chart
from dtap_ui.components.waiting import render_job_error, wait_for_job, wait_for_run
from dtap_ui.components.widgets import bind_widget
from dtap_ui.data.formatting import format_number
from dtap_ui.data.projection import project_dataset
from dtap_ui.data.settings import Settings
from dtap_ui.plots.clusters import build_cluster_figure
from dtap_ui.plots.palette import assign_cluster_colors
from dtap_ui.session.session import Session
from dtap_ui.views.tune.comparison import (
    MAX_SKLEARN_POINTS,
    ComparisonSummary,
    TimedRun,
    compare_runs,
    to_sklearn_settings,
    toggle_schedule,
)
from dtap_ui.views.tune.panels.common import format_cluster_count
from dtap_ui.views.tune.panels.damping_job import wait_for_map_job
from dtap_ui.views.tune.panels.state import TuneState, get_tune_state

_TARGET_LABELS = {
    "sidebar": "The sidebar's settings",
    "schedule": "The other schedule",
    "sklearn": "scikit-learn",
}


def render_compare_panel(session: Session) -> None:
    """Render two timed runs side by side, below a summary of their differences."""
    state, dataset = get_tune_state(session), session.dataset
    left_settings = _render_controls(session, state)
    target = state.comparison_target
    if target == "sklearn" and dataset.n_points > MAX_SKLEARN_POINTS:
        st.info(
            f"scikit-learn holds several N×N matrices, so it is run here on up to "
            f"{MAX_SKLEARN_POINTS:,} points. This data has {dataset.n_points:,}."
        )
        return
    # Concurrent computations would distort the timings.
    if not (wait_for_run(session, needs_result=True) and wait_for_map_job(session)):
        return
    right_settings = {
        "sidebar": session.settings,
        "schedule": toggle_schedule(left_settings),
        "sklearn": None,
    }[target]
    job = session.jobs.submit("compare", compare_runs, dataset, left_settings, right_settings)
    is_finished = wait_for_job(job, key="compare")
    items = list(job.items)
    if left_settings == right_settings:
        st.info("Both sides are the same run. Change a setting in the sidebar to move the right.")
    elif items and isinstance(summary := items[-1], ComparisonSummary):
        if summary.is_match:
            st.success(f"**The answers match.** {summary.text}")
        else:
            st.info(f"**The answers differ.** {summary.text}")
    elif not render_job_error(job) and not is_finished:
        st.info("Timing one run after the other…")

    titles = ("Pinned run" if state.pinned_settings else "This run", _TARGET_LABELS[target])
    timed_runs = [item for item in items if isinstance(item, TimedRun)]
    columns = st.columns(2, gap="medium")
    xy, left_exemplars = project_dataset(dataset).xy, None
    for index, timed_run in enumerate(timed_runs):
        colors = None
        if (clustering := timed_run.clustering) is not None:
            # The right side reuses the left side's colors where it can.
            colors = assign_cluster_colors(xy, clustering.exemplars, left_exemplars)
            left_exemplars = clustering.exemplars
        with columns[index]:
            _render_timed_run(session, titles[index], timed_run, colors, key=f"tune-side-{index}")


def _render_controls(session: Session, state: TuneState) -> Settings:
    """Render the controls, and return the settings of the left side."""

    def toggle_pin() -> None:
        if state.pinned_settings is None:
            set_target("sidebar")
            return
        state.pinned_settings = None
        if state.comparison_target == "sidebar":
            state.comparison_target = "schedule"

    def set_target(target: str) -> None:
        state.comparison_target = target
        if target == "sidebar" and state.pinned_settings is None:
            state.pinned_settings = session.settings

    left_settings = state.pinned_settings or session.settings
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Unpin" if state.pinned_settings else "Pin this run",
            key="pin",
            icon=":material/push_pin:",
            help="Keeps these settings on the left, while the sidebar changes the right.",
            on_click=toggle_pin,
        )
        st.markdown("Compare with", width="content")
        st.segmented_control(
            "Compare with",
            _TARGET_LABELS,
            format_func=_TARGET_LABELS.__getitem__,
            required=True,
            label_visibility="collapsed",
            help="What runs on the right, on the same data.",
            **bind_widget("comparison_target", state.comparison_target, set_target, "default"),
        )
        if state.comparison_target == "sklearn" and st.toggle(
            "Same settings",
            value=True,
            help="Runs the left side as scikit-learn runs: one fixed damping, no noise, no polish.",
        ):
            return to_sklearn_settings(left_settings)
    return left_settings


def _render_timed_run(
    session: Session, title: str, timed_run: TimedRun, colors: np.ndarray | None, key: str
) -> None:
    panels.render_title(
        title, f"preference {format_number(timed_run.preference)} · {timed_run.description}"
    )
    facts = []
    if (clustering := timed_run.clustering) is not None:
        facts.append(format_cluster_count(len(clustering.exemplars)))
        facts.append((format_number(clustering.net_similarity, 5), "net similarity"))
    facts.append((format_number(timed_run.seconds, 2), "s"))
    iterations_label = "iterations" if timed_run.converged else "iterations, not converged"
    facts.append((f"{timed_run.iteration_count:,}", iterations_label))
    panels.render_facts(facts)
    figure = build_cluster_figure(session.dataset, session.projection, clustering, colors)
    figure["layout"]["uirevision"] = session.scene_version
    render_live_chart(figure, key=key, height="max(100dvh - 23rem, 300px)")
