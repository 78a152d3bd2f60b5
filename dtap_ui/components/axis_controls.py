"""The sidebar's choice of how data with more than two columns is drawn."""

import streamlit as st

from dtap_ui.components.widgets import bind_options
from dtap_ui.data.formatting import escape_markdown
from dtap_ui.data.tsne import supports_tsne
from dtap_ui.session.session import Session

_MAX_LISTED_COLUMNS = 200


def render_axis_controls(session: Session) -> None:
    """Render the Axes expander, if the dataset can be drawn in more than one way."""
    dataset, columns = session.dataset, session.state.axis_columns
    labels = {"pca": "Principal components" if dataset.n_features else "Classical scaling"}
    if supports_tsne(dataset):
        labels["tsne"] = "t-SNE"
    if dataset.n_features > 2:
        labels["columns"] = "Two columns"
    if len(labels) == 1:
        return

    def select_method(method: str) -> None:
        if method == "columns":
            session.set_axis_columns((0, 1))
        else:
            session.update_view(projection_method=method)

    method = "columns" if columns else "tsne" if session.is_tsne_selected else "pca"
    with st.expander("Axes"):
        st.radio(
            "Draw by",
            format_func=labels.__getitem__,
            help="A flat view keeps large distances; t-SNE keeps each point near its neighbours.",
            **bind_options("projection", labels, method, select_method),
        )
        if columns is not None:
            _render_column_boxes(session, *columns)
        st.caption("This changes only the picture, never the clusters.")
        if method == "tsne":
            _render_tsne_status(session)


def _render_column_boxes(session: Session, x: int, y: int) -> None:
    dataset = session.dataset
    for label, key, column, on_change in (
        ("Across", "x_column", x, lambda new_x: session.set_axis_columns((new_x, y))),
        ("Up", "y_column", y, lambda new_y: session.set_axis_columns((x, new_y))),
    ):
        st.selectbox(
            label,
            format_func=dataset.get_feature_name,
            help="The column to draw on this axis.",
            **bind_options(
                key,
                sorted({*range(min(dataset.n_features, _MAX_LISTED_COLUMNS)), column}),
                column,
                on_change,
            ),
        )


def _render_tsne_status(session: Session) -> None:
    job = session.projection_job
    if job is not None and job.error:
        st.caption(f"t-SNE failed: {escape_markdown(job.error)}")
    elif job is not None and not job.is_finished:
        st.caption("Computing t-SNE… The flat view is drawn until it is ready.")
    else:
        st.caption("In t-SNE, the sizes of clusters and the gaps between them mean little.")
