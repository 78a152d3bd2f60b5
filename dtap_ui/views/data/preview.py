"""The plot and run status of an uploaded or drawn dataset, which need not be the active one."""

from typing import Any

import streamlit as st

import dtap_core
from dtap_ui.components.buttons import render_button
from dtap_ui.components.navigation import switch_to_explore
from dtap_ui.data.dataset import Dataset
from dtap_ui.data.formatting import escape_markdown, format_count
from dtap_ui.data.projection import project_dataset
from dtap_ui.data.site import SITE_DIRECTORY
from dtap_ui.jobs.kernel_loader import is_compiling
from dtap_ui.plots.clusters import build_cluster_figure
from dtap_ui.session.session import Session


def get_result(session: Session, dataset: Dataset) -> dtap_core.Clustering | None:
    """Return the session's result, or None if it is pending or `dataset` is not active."""
    return session.recorded_run.result if session.dataset is dataset else None


def build_preview_figure(session: Session, dataset: Dataset) -> dict[str, Any]:
    """Plot the points of `dataset`, with their clusters if the session has a result for it."""
    result = get_result(session, dataset)
    projection = session.projection if session.dataset is dataset else project_dataset(dataset)
    colors = session.assign_colors(result) if result else None
    return build_cluster_figure(dataset, projection, result, colors)


def render_run_status(session: Session, dataset: Dataset) -> None:
    """Render the run's status and links to other pages, or a button that activates `dataset`."""
    if session.dataset is not dataset:
        st.button(
            "Use these points", type="primary", on_click=session.select_own_dataset, args=(dataset,)
        )
        return
    if error := session.background_run.error:
        st.markdown(f":red[{escape_markdown(error)}]")
    elif (result := session.recorded_run.result) is None:
        status = "Compiling the engine, once…" if is_compiling() else "Clustering…"
        st.markdown(f":gray[{status}]", width="content")
    else:
        st.markdown(f"**{format_count(len(result.exemplars), 'cluster')}**", width="content")
    if render_button(
        "Watch it cluster", key="watch-run", type="primary", icon=":material/play_circle:"
    ):
        session.play_from_start()
        switch_to_explore()
    if render_button("Read the clusters", key="read-clusters", icon=":material/workspaces:"):
        st.switch_page(SITE_DIRECTORY / "pages" / "clusters.py")
