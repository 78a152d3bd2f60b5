"""The download buttons of the report and the saved model."""

import streamlit as st

import dtap_core
from dtap_ui.components.clustering import get_cluster_names
from dtap_ui.data.formatting import format_number
from dtap_ui.data.groups import compute_groups
from dtap_ui.data.recorded_run import RecordedRun
from dtap_ui.export.report import render_report
from dtap_ui.export.saved_model import build_saved_model
from dtap_ui.session.session import Session


def render_report_downloads(session: Session, clustering: dtap_core.Clustering, stem: str) -> None:
    """Render the buttons. Their files describe `clustering`, and their names start with `stem`."""
    dataset, recorded_run, group_count = (
        session.dataset,
        session.recorded_run,
        session.state.group_count,
    )
    names, projection = get_cluster_names(session, clustering), session.projection
    colors = session.assign_colors(clustering)
    position = None if clustering is recorded_run.result else session.iteration

    def generate_report() -> str:
        return render_report(
            dataset,
            clustering.labels,
            clustering.exemplars,
            settings_summary=summarize_settings(recorded_run, position),
            names=names,
            groups=compute_groups(dataset, clustering, group_count),
            projection=projection,
            colors=colors,
        )

    st.download_button(
        "Report",
        generate_report,
        f"{stem}-report.html",
        on_click="ignore",
        icon=":material/download:",
        help="One offline file for a colleague: the picture, each cluster's profile and exemplar, "
        "and how the data was read and clustered.",
    )
    is_matrix = dataset.affinity == "precomputed"
    st.download_button(
        "Saved model",
        lambda: build_saved_model(
            dataset, clustering.labels, clustering.exemplars, names
        ).to_json(),
        f"{stem}-model.json",
        on_click="ignore",
        icon=":material/download:",
        help="A matrix or an edge list has no columns by which to compare new rows."
        if is_matrix
        else "The scaling, exemplars and names, for labelling new rows later: on the Clusters "
        "page, or with `dtap assign`.",
        disabled=is_matrix,
    )


def summarize_settings(recorded_run: RecordedRun, iteration: int | None) -> dict[str, str]:
    """Describe the run up to `iteration`, or with None up to its result, for the report."""
    summary = recorded_run.summaries[-1 if iteration is None else iteration - 1]
    settings = recorded_run.settings
    if iteration is None:
        outcome = "converged" if recorded_run.outcome == "converged" else "did not converge"
        progress = f"{summary.iteration:,}, {outcome}" + (", then polished" * settings.polish)
    else:
        progress = f"{iteration:,}: an iteration of the run, not its result"
    target_count, representative_count = (
        recorded_run.target_count,
        recorded_run.representative_count,
    )
    entries = {
        "Target count": target_count and f"{target_count:,}",
        "Start": recorded_run.start_reason,
        "Preference": format_number(summary.preference, 6),
        "Damping": format_number(summary.damping),
        "Noise": format_number(summary.noise),
        "Seed": str(settings.seed),
        "Messages passed among": f"{representative_count:,} representatives"
        if representative_count
        else "all rows",
        "Iterations": progress,
    }
    return {name: value for name, value in entries.items() if value}
