"""Each lesson's controls and live figure. A figure's renderer needs a run with a result."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import streamlit as st

import dtap_core
from dtap_ui.components.frame_views import FrameContent, FrameState, render_frame_view
from dtap_ui.components.live_chart import render_canvas_figure, render_live_chart
from dtap_ui.components.message_controls import (
    describe_half_step,
    get_half_step,
    render_half_step_controls,
)
from dtap_ui.components.panels import format_legend, format_title, render_facts, render_title
from dtap_ui.components.preference_control import (
    prepare_preference_control,
    render_preference_control,
)
from dtap_ui.components.traversal_panel import render_pass_selector, render_traversal_panel
from dtap_ui.components.waiting import wait_for_job
from dtap_ui.components.widgets import bind_widget
from dtap_ui.data.formatting import format_count, format_number
from dtap_ui.data.message_exchange import MessageExchange
from dtap_ui.data.recorded_run import RecordedRun
from dtap_ui.data.settings import SCHEDULES
from dtap_ui.export.results import compute_class_agreement
from dtap_ui.plots import lessons as figures
from dtap_ui.plots.messages.arrows import ArrowMap
from dtap_ui.plots.messages.candidate_table import format_candidate_table
from dtap_ui.session.session import Session
from dtap_ui.views.learn import metrics
from dtap_ui.views.learn.course import (
    LESSONS,
    LIMITATION_PRESETS,
    PREFERENCES,
    TUNABLE_LIMITATIONS,
)

_FIGURE_HEIGHT = "clamp(280px, 100dvh - 345px, 31vw)"
_MESSAGES_LAYOUT = """<div class="dtap-columns dtap-lesson-messages">
  <div data-slot="point" data-action="point" class="framed" aria-label="Choose a point"></div>
  <section data-slot="table" class="scrollable"></section>
  <div data-slot="legend" class="wide"></div>
</div>"""


class LessonDemo(NamedTuple):
    """A lesson's renderers, and whether the page displays the timeline above them."""

    render_controls: Callable[[Session], None] | None
    render_figure: Callable[[Session], None]
    has_timeline: bool


class _TitledFigure(NamedTuple):
    heading: str
    note: str
    figure: dict[str, Any]


def _build_cluster_figure(
    session: Session, clustering: dtap_core.Clustering | None
) -> dict[str, Any]:
    colors = None if clustering is None else session.assign_colors(clustering)
    return figures.build_axisless_figure(session.dataset, session.projection, clustering, colors)


def _render_point_figure(session: Session, figure: dict[str, Any], key: str = "points") -> None:
    """Render `figure` in a border."""
    figure["layout"]["uirevision"] = session.scene_version
    with st.container(key=f"framed-{key}"):
        render_live_chart(figure, key=key, height=_FIGURE_HEIGHT)


def _bind_setting(session: Session, name: str, initial_parameter: str = "value") -> dict[str, Any]:
    def update_setting(value: Any) -> None:
        session.update_settings_in_place(**{name: value})

    return bind_widget(
        f"lesson_{name}",
        getattr(session.settings, name),
        update_setting,
        initial_parameter,
        is_required=True,
    )


def _render_preference_slider(session: Session) -> None:
    """Render a plain slider, because the shared control would mark the plateau to be found."""
    st.select_slider(
        "Preference",
        PREFERENCES,
        format_func=format_number,
        help="The price of an exemplar: nearer zero, to the right, gives more clusters.",
        **_bind_setting(session, "preference"),
    )


def _describe_outcome(recorded_run: RecordedRun) -> tuple[str, str]:
    if recorded_run.outcome == "converged":
        return str(recorded_run.iteration_count), "iterations to converge"
    return "Not converged", f"after {recorded_run.iteration_count} iterations"


def _format_score(value: float) -> str:
    """Round to one decimal at any magnitude, so that the displayed terms add up."""
    return format_number(round(value, 1), 7)


def _render_exemplars_demo(session: Session) -> None:
    run, result = session.recorded_run.run, session.recorded_run.result
    assert run is not None and result is not None
    selected_points: set[int] = st.session_state.setdefault("selected_exemplars", set())
    user_clustering = run.assign(sorted(selected_points)) if selected_points else None

    def toggle_exemplar(point: int) -> None:
        if not shows_result:
            selected_points.symmetric_difference_update({point})

    with st.container(horizontal=True, vertical_alignment="center"):
        shows_result = st.toggle("Show AP's answer", help="Draws the exemplars that AP chose.")
        st.button("Start again", on_click=selected_points.clear, disabled=not selected_points)
    clustering = result if shows_result else user_clustering
    if clustering is None:
        render_facts([("Choose a point", "to make it an exemplar")])
    else:
        exemplar_count = len(clustering.exemplars)
        preference_sum = exemplar_count * float(np.mean(run.preference))
        render_facts(
            [
                (_format_score(clustering.net_similarity - preference_sum), "for the lines"),
                (_format_score(preference_sum), f"for {format_count(exemplar_count, 'exemplar')}"),
                (f"= {_format_score(clustering.net_similarity)}", "net similarity"),
            ]
        )
    colors = None if clustering is None else session.assign_colors(clustering)
    figure = figures.build_exemplar_choice_figure(
        session.dataset, session.projection, clustering, colors
    )
    with st.container(key="framed-choice"):
        render_canvas_figure(
            figure,
            key="choice",
            label="Choose exemplars",
            height=_FIGURE_HEIGHT,
            on_select=toggle_exemplar,
        )
    target_text = f"AP scores **{_format_score(result.net_similarity)}**."
    if user_clustering is None:
        st.info(f"{target_text} Closer to zero is better.")
    elif (difference := user_clustering.net_similarity - result.net_similarity) > 0:
        message = f"{target_text} You beat it by {_format_score(difference)}."
        st.success(message, icon=":material/trophy:")
    else:
        comparison = f"{_format_score(-difference)} behind" if difference else "level with it"
        st.info(f"{target_text} You are {comparison}.")


def _render_messages_controls(session: Session) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        render_half_step_controls(session)


def _render_messages_demo(session: Session) -> None:
    def select_point(action: str, point: int) -> None:
        session.update_view(message_point=point)

    render_frame_view(session, _build_messages_frame, _MESSAGES_LAYOUT, select_point)


def _build_messages_frame(frame: FrameState) -> FrameContent:
    point, half_step = frame.state.message_point, get_half_step(frame)
    if point is None:  # The next lesson has opened since the page was rendered.
        return {}
    exchange, iteration = MessageExchange(frame.recorded_run), max(frame.iteration, 1)
    row, dataset = exchange.compute_row(point, iteration), frame.recorded_run.dataset
    arrow_map = ArrowMap(exchange, frame.projection, row, iteration=iteration, half_step=half_step)
    title = format_title(
        f"What {dataset.get_point_name(point)} knows", "Its choice is highlighted."
    )
    table = format_candidate_table(row, exchange.representative_rows, dataset, half_step)
    return {
        "point": arrow_map.build_point_figure(),
        "table": title + table,
        "legend": format_legend(*arrow_map.legend_entries, ("", "", describe_half_step(frame))),
    }


def _render_preference_demo(session: Session) -> None:
    result, preference = session.recorded_run.result, session.settings.preference
    assert result is not None and preference is not None
    preset = LESSONS["preference"].preset
    job = session.jobs.submit("counts", metrics.iter_cluster_counts, preset, PREFERENCES)
    wait_for_job(job, key="counts")
    figure_column, chart_column = st.columns(2, gap="medium")
    with figure_column:
        render_title(format_count(len(result.exemplars), "cluster"))
        _render_point_figure(session, _build_cluster_figure(session, result))
    with chart_column:
        render_title("Clusters at each preference")
        chart = figures.build_cluster_count_figure(PREFERENCES, job.items[:], preference)
        render_live_chart(chart, key="chart", height=_FIGURE_HEIGHT)


def _render_damping_controls(session: Session) -> None:
    help_text = "The share of each old message that is kept."
    st.slider("Damping", 0.0, 0.95, step=0.05, help=help_text, **_bind_setting(session, "damping"))


def _render_damping_demo(session: Session) -> None:
    recorded_run = session.recorded_run
    clustering = recorded_run.get_clustering(session.position)
    figure_column, chart_column = st.columns(2, gap="medium")
    with figure_column:
        render_facts([(str(len(clustering.exemplars) if clustering else 0), "exemplars now")])
        _render_point_figure(session, _build_cluster_figure(session, clustering))
    with chart_column:
        render_facts([_describe_outcome(recorded_run)])
        chart = figures.build_exemplar_count_figure(recorded_run, session.iteration)
        render_live_chart(chart, key="chart", height=_FIGURE_HEIGHT)


def _render_ties_controls(session: Session) -> None:
    help_text = "The most by which a candidate that is changing sides is held back."
    st.slider("Noise", 0.0, 1.0, step=0.25, help=help_text, **_bind_setting(session, "noise"))


def _render_ties_demo(session: Session) -> None:
    recorded_run, projection = session.recorded_run, session.projection
    evidence = recorded_run.get_step(max(session.iteration, 1)).evidence
    figure_column, chart_column = st.columns([2, 3], gap="medium")
    with figure_column:
        render_facts([(str(metrics.count_distinct_values(evidence)), "different values now")])
        clustering = recorded_run.get_clustering(session.position)
        figure = figures.build_symmetry_figure(session.dataset, projection, clustering)
        _render_point_figure(session, figure)
    with chart_column:
        render_facts([_describe_outcome(recorded_run)])
        chart = figures.build_evidence_figure(recorded_run, projection, session.iteration)
        render_live_chart(chart, key="chart", height=_FIGURE_HEIGHT)
    st.caption("Each curve is one point's A + R for itself. Above zero, it is an exemplar.")


def _render_vectors_controls(session: Session) -> None:
    st.segmented_control(
        "Schedule",
        SCHEDULES,
        format_func=lambda schedule: "ρ only" if schedule == "rho" else "Classic",
        required=True,
        help="What damping acts on: every message, or only ρ.",
        **_bind_setting(session, "schedule", "default"),
    )


def _render_vectors_demo(session: Session) -> None:
    exchange, iteration = MessageExchange(session.recorded_run), max(session.iteration, 1)
    exception_mask = metrics.compute_exception_mask(exchange, iteration)
    point_count = session.dataset.n_points
    figure_column, fact_column = st.columns([5, 2], gap="medium")
    with figure_column:
        render_title("R, with α beside its rows and ρ below its columns")
        figure = figures.build_vector_figure(exchange, iteration, exception_mask)
        render_live_chart(figure, key="matrix", height="clamp(340px, 100dvh - 350px, 35vw)")
    with fact_column:
        for fact in (
            (str(2 * point_count**2), "entries in R and A"),
            (str(2 * point_count), "in α and ρ"),
            (str(exception_mask.sum()), "exceptions, dotted"),
            _describe_outcome(session.recorded_run),
        ):
            render_facts([fact])
        st.caption("Orange is positive. Blue fades as a value grows more negative.")


def _render_pruning_controls(session: Session) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        render_pass_selector(session)


def _render_pruning_demo(session: Session) -> None:
    render_traversal_panel(session, "clamp(240px, 100dvh - 560px, 28vw - 85px)")


def _get_limitation_case(session: Session) -> str:
    return next(
        name
        for name, preset in LIMITATION_PRESETS.items()
        if preset.choice.resolve_defaults() == session.state.choice
    )


def _render_limitations_controls(session: Session) -> None:
    case = _get_limitation_case(session)
    st.segmented_control(
        "Case",
        LIMITATION_PRESETS,
        required=True,
        label_visibility="collapsed",
        **bind_widget(
            "lesson_case",
            case,
            lambda name: session.open_link(LIMITATION_PRESETS[name]),
            "default",
            is_required=True,
        ),
    )
    if case in TUNABLE_LIMITATIONS:
        wait_for_job(session.background_run, key="watch")
        prepare_preference_control(session)
        render_preference_control(session, "inline")


def _render_limitations_demo(session: Session) -> None:
    case = _get_limitation_case(session)
    compare = _compare_with_classes if case in TUNABLE_LIMITATIONS else _compare_with_messages
    for column, key, titled in zip(st.columns(2), "ab", compare(session), strict=False):
        with column:
            render_title(titled.heading, titled.note)
            _render_point_figure(session, titled.figure, key)


def _compare_with_classes(session: Session) -> list[_TitledFigure]:
    """Return the figures of the true classes and of the result."""
    dataset, run, result = session.dataset, session.recorded_run.run, session.recorded_run.result
    assert run is not None and result is not None
    agreement = compute_class_agreement(dataset, result.labels)
    assert agreement is not None
    neighbor_ratio = metrics.compute_nearest_neighbor_ratio(run)
    return [
        _TitledFigure(
            f"The truth: {len(np.unique(np.asarray(dataset.classes)))} groups",
            f"Nearest neighbour: {neighbor_ratio:.0%} of a typical distance.",
            figures.build_true_class_figure(dataset, session.projection),
        ),
        _TitledFigure(
            f"AP: {format_count(len(result.exemplars), 'cluster')}",
            f"Agreement {format_number(round(agreement[0], 2))}: 1 is perfect, and 0 is chance.",
            _build_cluster_figure(session, result),
        ),
    ]


def _compare_with_messages(session: Session) -> list[_TitledFigure]:
    """Return the figures of the last iteration's clustering and of the refined result."""
    recorded_run = session.recorded_run
    clusterings = {
        "The messages' choice": recorded_run.get_clustering(recorded_run.iteration_count),
        "Finished": recorded_run.result,
    }
    return [
        _TitledFigure(
            f"{name}: {format_count(len(clustering.exemplars), 'cluster')}",
            f"Net similarity {format_number(clustering.net_similarity)}",
            _build_cluster_figure(session, clustering),
        )
        for name, clustering in clusterings.items()
        if clustering is not None
    ]


# By the keys of LESSONS.
DEMOS = {
    "exemplars": LessonDemo(None, _render_exemplars_demo, has_timeline=False),
    "messages": LessonDemo(_render_messages_controls, _render_messages_demo, has_timeline=True),
    "preference": LessonDemo(
        _render_preference_slider, _render_preference_demo, has_timeline=False
    ),
    "damping": LessonDemo(_render_damping_controls, _render_damping_demo, has_timeline=True),
    "ties": LessonDemo(_render_ties_controls, _render_ties_demo, has_timeline=True),
    "vectors": LessonDemo(_render_vectors_controls, _render_vectors_demo, has_timeline=True),
    "pruning": LessonDemo(_render_pruning_controls, _render_pruning_demo, has_timeline=False),
    "limits": LessonDemo(
        _render_limitations_controls, _render_limitations_demo, has_timeline=False
    ),
}
