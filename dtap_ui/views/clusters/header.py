"""The headline of the Clusters page, and its exports."""

import streamlit as st

from dtap_ui.components.panels import render_facts
from dtap_ui.components.report_downloads import render_report_downloads
from dtap_ui.data.distances import format_distance
from dtap_ui.data.formatting import format_file_stem
from dtap_ui.session.session import Session
from dtap_ui.views.clusters.assignment import render_assignment_button
from dtap_ui.views.clusters.selection import ClusterSelection


def render_header(session: Session, selection: ClusterSelection) -> None:
    """Render the cluster count, the mean distance and the export buttons in one row."""
    profiles, cluster_count = selection.profiles, len(selection.names)
    facts = [
        (f"{cluster_count:,}", "cluster" if cluster_count == 1 else "clusters"),
        (f"{profiles.sizes.sum():,}", "rows"),
        (format_distance(session.dataset, profiles.mean_distance), "mean distance to the exemplar"),
    ]
    if session.recorded_run.outcome != "converged":
        facts.append(("", "from a run that did not converge"))
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container():
            render_facts(facts)
        stem = format_file_stem(session.dataset.title)
        render_report_downloads(session, selection.clustering, stem)
        render_assignment_button()
