"""The downloads under "Export, share". Files are generated on request."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

import dtap_core
from dtap_ui.components.buttons import render_button
from dtap_ui.components.clustering import get_cluster_names
from dtap_ui.components.mounting import mount_component
from dtap_ui.components.report_downloads import render_report_downloads
from dtap_ui.data.dataset import Dataset
from dtap_ui.data.formatting import format_count, format_file_stem, format_number
from dtap_ui.data.groups import compute_groups
from dtap_ui.export.animation import render_animation
from dtap_ui.export.results import (
    build_cluster_summary,
    build_clustered_table,
    compute_class_agreement,
)
from dtap_ui.export.script import generate_script
from dtap_ui.export.spreadsheet import encode_csv
from dtap_ui.export.statistics import build_iteration_statistics
from dtap_ui.session.session import Session

_MAX_DISPLAYED_CODE_LENGTH = 20_000
_MAX_DISPLAYED_CLUSTERS = 5000
_MAX_VECTOR_POINTS = 25_000


def render_export_panel(session: Session) -> None:
    """Render the downloads for the current timeline position, and pause playback there."""
    if session.playhead.is_playing:
        session.seek(session.position)
    recorded_run, position, projection = session.recorded_run, session.position, session.projection
    dataset, clustering = recorded_run.dataset, recorded_run.get_clustering(position)
    stem = format_file_stem(dataset.title)
    annotations: dict[str, Any] = {}
    if clustering is not None:
        annotations["names"] = get_cluster_names(session, clustering)
        annotations["groups"] = compute_groups(dataset, clustering, session.state.group_count)
    with st.container(key="hidden-dialog-focus"):
        mount_component("dialog-focus", {}, "dialog-focus")
    _render_position_heading(session, position, clustering)

    def render_download(
        label: str, suffix: str, generate: Callable[[], bytes | str], **options: Any
    ) -> None:
        st.download_button(
            label,
            generate,
            f"{stem}-{suffix}",
            on_click="ignore",
            icon=":material/download:",
            **options,
        )

    def encode_table(build_table: Callable[..., pd.DataFrame]) -> bytes:
        assert clustering is not None
        return encode_csv(
            build_table(dataset, clustering.labels, clustering.exemplars, **annotations)
        )

    with st.container(horizontal=True):
        render_download(
            "Table with clusters",
            "clustered.csv",
            lambda: encode_table(build_clustered_table),
            help="Every row as it was, plus its cluster, its exemplar and the distance to it.",
            type="primary",
            disabled=clustering is None,
        )
        render_download(
            "Cluster summary",
            "clusters.csv",
            lambda: encode_table(build_cluster_summary),
            help="One row for each cluster, as below.",
            disabled=clustering is None,
        )
        if clustering is not None:
            render_report_downloads(session, clustering, stem)
        render_download(
            "Iteration statistics",
            "iterations.csv",
            lambda: encode_csv(build_iteration_statistics(recorded_run)),
            help="Exemplars, net similarity, ρ, α and every pruning counter, for each iteration.",
            disabled=not recorded_run.iteration_count,
        )
        render_download(
            "Animation",
            "animation.html",
            lambda: render_animation(recorded_run, projection),
            help="The run as one HTML file that plays offline, for slides.",
            disabled=not recorded_run.iteration_count,
        )
    summary, code, images = st.tabs(["Clusters", "Python", "Images"])
    with images:
        _render_images(session, position, stem)
    if clustering is None:
        for tab in (summary, code):
            tab.caption("There are no clusters until the first exemplar appears.")
    else:
        with summary:
            render_cluster_summary(dataset, clustering, **annotations)
        with code:
            script = generate_script(recorded_run, position)
            st.caption("Run it where DTAP is installed, and beside your file if the data is yours.")
            if len(script) <= _MAX_DISPLAYED_CODE_LENGTH:
                st.code(script, "python", height=300, wrap_lines=True)
            render_download("Script", "script.py", lambda: script)


def render_cluster_summary(
    dataset: Dataset, clustering: dtap_core.Clustering, height: int = 300, **annotations: Any
) -> None:
    """Render a row for each cluster, and the agreement with the true classes.

    `annotations` are the `names` and `groups` of `build_cluster_summary`.
    """
    summary = build_cluster_summary(dataset, clustering.labels, clustering.exemplars, **annotations)
    caption = "Each cluster with its exemplar's row (from 0) and values."
    if scores := compute_class_agreement(dataset, clustering.labels):
        ari, ami = (format_number(round(score, 3)) for score in scores)
        caption += f" Against the true classes: **ARI {ari}, AMI {ami}** (1 is perfect, 0 chance)."
    st.caption(caption)
    displayed_rows = summary.head(_MAX_DISPLAYED_CLUSTERS)
    st.dataframe(
        displayed_rows, hide_index=True, height=height if len(displayed_rows) > 10 else "content"
    )


def _render_images(session: Session, position: int, stem: str) -> None:
    """Render the page's figures for download, once the page displays `position`."""
    iteration_count = session.recorded_run.iteration_count
    is_result = position > iteration_count
    if (
        not is_result
        and session.playhead.cursor != position
        and not session.background_run.is_finished
    ):
        st.caption("The picture is still changing. Images appear when the run ends or is paused.")
        return
    result_text = f"the result, after {format_count(iteration_count, 'iteration')}"
    props = {
        "stem": stem,
        "title": session.dataset.title,
        "epoch": session.playhead.epoch,
        "position": position,
        "positionText": result_text if is_result else f"iteration {position:,}",
        "positionSuffix": "result" if is_result else f"iteration-{position}",
        "maxVectorPoints": _MAX_VECTOR_POINTS,
    }
    st.caption(
        f"The figures of this page. In SVG, up to {_MAX_VECTOR_POINTS:,} points in view are "
        "vectors; more are embedded as an image."
    )
    mount_component("snapshots", props, "snapshots")


def _render_position_heading(
    session: Session, position: int, clustering: dtap_core.Clustering | None
) -> None:
    recorded_run = session.recorded_run
    count_text = (
        format_count(len(clustering.exemplars), "cluster") if clustering else "no exemplars yet"
    )
    if position > recorded_run.iteration_count:
        qualifier = "" if recorded_run.outcome == "converged" else " of a run that did not converge"
        st.markdown(f"**The result{qualifier}:** {count_text}.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**Iteration {position:,}, not the result:** {count_text}.", width="content")
        if session.playhead.cursor is None:
            st.caption(
                "The run is still going."
                if not session.background_run.is_finished
                else "The run failed."
            )
        elif render_button("Go to the result", key="seek-result"):
            session.seek(None)
            st.rerun()
