"""The "Rules and leaves" and "Size and dimension" tabs, each computed by a job."""

import pandas as pd
import streamlit as st

from dtap_ui.components.live_chart import render_live_chart
from dtap_ui.components.panels import render_title
from dtap_ui.components.waiting import render_job_error, wait_for_job
from dtap_ui.data import pruning_experiments as experiments
from dtap_ui.jobs.job import Job
from dtap_ui.plots.scaling import build_dimension_figure, build_size_figure
from dtap_ui.session.session import Session

_SCALING_CHART_HEIGHT = "clamp(300px, 100dvh - 300px, 480px)"
# At this minimum, all columns fit beside the sidebar on a screen 1024 pixels wide.
_BAR_COLUMN_WIDTH = 120


def render_variant_panel(session: Session) -> None:
    """Render the table that compares the work under different rules and leaf sizes."""
    dataset = session.dataset
    if not experiments.supports_tree(dataset):
        st.info("This compares kd-trees, which cannot search this kind of similarity.")
        return
    job = session.jobs.submit("variants", experiments.compare_variants, dataset, session.settings)
    sample = experiments.sample_for_comparison(dataset)
    subject = "this data" if sample is dataset else f"a sample of {sample.n_points:,} points"
    render_title(
        "The work changes, and the messages do not",
        f"Each row runs the first {experiments.COMPARED_ITERATION_COUNT} iterations on {subject}, "
        "on the kd-tree, with your settings. Work is per iteration, over both passes.",
    )
    if results := _collect_items(job, len(experiments.VARIANTS)):
        _render_variant_table(results)
        st.caption(
            "A prune skips only pairs that cannot matter, so what remains is rounding: the same "
            "terms are added in another order. The change is the largest in any ρ or α, relative "
            "to the first row. A run that oscillates, or has exact ties, can magnify it."
        )


def _render_variant_table(results: list[experiments.VariantResult]) -> None:
    table = pd.DataFrame(results)
    table["computed_fraction"] *= 100
    table["relative_difference"] = [
        f"{difference:.0e}" if difference else "none" for difference in table["relative_difference"]
    ]
    table["has_same_exemplars"] = table["has_same_exemplars"].map({True: "yes", False: "no"})
    bar_columns = {
        column: st.column_config.ProgressColumn(
            label,
            width=_BAR_COLUMN_WIDTH,
            format=number_format,
            max_value=float(table[column].max()),
            color="blue",
        )
        for column, label, number_format in (
            ("computed_fraction", "Pairs evaluated", "%.2f%%"),
            ("node_pair_count", "Node pairs tested", "%,.0f"),
            ("milliseconds", "Time", "%.2f ms"),
        )
    }
    st.dataframe(
        table,
        hide_index=True,
        column_config={
            "name": "Run",
            **bar_columns,
            "relative_difference": "Change in ρ, α",
            "has_same_exemplars": "Same exemplars",
        },
    )


def render_scaling_panels(session: Session) -> None:
    """Render the charts of work against the number of points and of dimensions."""
    fixed_point_count = experiments.DIMENSION_SERIES_POINT_COUNT
    size_shapes = [(point_count, 2) for point_count in experiments.POINT_COUNTS]
    shapes = size_shapes + [(fixed_point_count, d) for d in experiments.DIMENSION_COUNTS]
    job = session.jobs.submit("scaling", experiments.measure_work, shapes)
    measurements = _collect_items(job, len(shapes))
    by_size, by_dimension = measurements[: len(size_shapes)], measurements[len(size_shapes) :]
    left, right = st.columns(2, gap="large")
    with left:
        heading = "Work grows"
        if len(by_size) > 1:
            heading += f" about as N to the power {experiments.fit_growth_exponent(by_size):.1f}"
        render_title(heading, "Two dimensions. Every pair would be the power 2.")
        render_live_chart(build_size_figure(by_size), key="sizes", height=_SCALING_CHART_HEIGHT)
    with right:
        render_title(
            "In many dimensions the tree stops helping",
            f"{fixed_point_count:,} points. There the engine turns to neighbour lists.",
        )
        figure = build_dimension_figure(by_dimension)
        render_live_chart(figure, key="dimensions", height=_SCALING_CHART_HEIGHT)
    st.caption(
        "Measured here, on uniform random points with default settings and the kd-tree forced. "
        "Work is pairs of points evaluated plus pairs of nodes tested, averaged over a whole run."
    )


def _collect_items[T](job: Job[T], expected_count: int) -> list[T]:
    """Return the items of `job` so far, and render its progress or its error."""
    is_finished = wait_for_job(job, key="experiment")
    items = job.items[:]
    with st.container():
        if not render_job_error(job) and not is_finished:
            st.progress(len(items) / expected_count, "Measuring…")
    return items
