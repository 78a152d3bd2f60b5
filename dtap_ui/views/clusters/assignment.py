"""The panel that labels new rows, with the clusters on screen or with a saved model."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

import dtap_core
from dtap_ui.components.buttons import render_button
from dtap_ui.components.panels import render_title
from dtap_ui.components.read_options import render_read_options
from dtap_ui.components.waiting import render_job_error, wait_for_job
from dtap_ui.components.widgets import bind_uploader
from dtap_ui.data.formatting import escape_markdown, format_file_stem
from dtap_ui.export.profiles import ClusterProfiles
from dtap_ui.export.saved_model import (
    SavedModel,
    assign_table,
    build_saved_model,
    describe_assignment,
)
from dtap_ui.export.spreadsheet import encode_csv
from dtap_ui.session.session import Session
from dtap_ui.tables import TableSource
from dtap_ui.tables.reading.limits import APP_LIMITS
from dtap_ui.tables.reading.options import ReadOptions
from dtap_ui.views.clusters.selection import ClusterSelection

_MAX_DISPLAYED_ROWS = 200
_MAX_DISPLAYED_COLUMNS = 50
_ADDED_COLUMN_COUNT = 6
_UPLOADERS = (
    ("rows", "New rows", "A table with the columns that were clustered, in any order."),
    (
        "model",
        "A saved model, instead of the clusters on screen",
        "A file from the Saved model button, or from `dtap cluster --save-model`.",
    ),
)


def render_assignment_button() -> None:
    """Render the button that opens the panel."""
    if render_button(
        "Label new rows",
        key="label-new-rows",
        icon=":material/playlist_add:",
        help="Give the rows of another file these clusters, or those of a saved model.",
    ):
        st.session_state.setdefault("assignment_files", {})


def render_assignment_panel(session: Session, selection: ClusterSelection | None) -> None:
    """Render the panel if it is open. It always occupies one element.

    It is no `st.dialog`: every full rerun unmounts a dialog, which aborts an upload in progress.
    `selection` is None while the run has no result.
    """

    def close_panel() -> None:
        st.session_state.pop("assignment_files", None)
        session.jobs.remove("assignment")

    if "assignment_files" not in st.session_state:
        st.empty()
        return
    with st.container(key="assignment", border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            render_title(
                "Label new rows",
                "Each joins its nearest exemplar, with the scaling and the names of the fitted "
                "data. The clusters do not change.",
            )
            st.button("Close", icon=":material/close:", type="tertiary", on_click=close_panel)
        _render_form(session, selection)


def _render_form(session: Session, selection: ClusterSelection | None) -> None:
    files: dict[str, TableSource] = st.session_state.assignment_files
    for pane, (role, label, help_text) in zip(st.columns(2), _UPLOADERS, strict=True):

        def store_file(file: UploadedFile, role: str = role) -> None:
            files[role] = TableSource(file.name, file.getvalue())
            if role == "rows":
                st.session_state.assignment_options = ReadOptions()

        pane.file_uploader(
            label,
            max_upload_size=APP_LIMITS.max_megabytes,
            help=help_text,
            **bind_uploader(f"assignment_{role}", store_file),
        )
        if role in files:
            pane.caption(f"Using {escape_markdown(files[role].name)}")
    if "rows" not in files or selection is None:
        return
    options: ReadOptions = st.session_state.assignment_options

    def update_options(**values: Any) -> None:
        st.session_state.assignment_options = replace(st.session_state.assignment_options, **values)

    model_source = files.get("model", selection.profiles)
    job = session.jobs.submit(
        "assignment", _assign_file, files["rows"], options, model_source, selection.names
    )
    is_finished = wait_for_job(job, key="assignment-job")
    # Any error can come from the wrong sheet or header line.
    render_read_options(
        files["rows"], options, update_options, key="assignment", is_needed=bool(job.error)
    )
    if not is_finished:
        st.info("Labelling the rows…")
    elif not render_job_error(job) and job.items:
        _render_result(job.items[-1], format_file_stem(files["rows"].name))


def _assign_file(
    rows_file: TableSource,
    options: ReadOptions,
    model_source: TableSource | ClusterProfiles,
    names: list[str],
    *,
    cancellation: dtap_core.CancellationToken,
) -> Iterator[pd.DataFrame]:
    """Yield the labelled rows. `model_source` is a saved model, or the clusters on screen."""
    if isinstance(model_source, TableSource):
        model = SavedModel.from_json(model_source.data)
    else:
        model = build_saved_model(
            model_source.dataset, model_source.labels, model_source.exemplars, names
        )
    table = rows_file.read_table(options)
    cancellation.raise_if_cancelled()
    yield assign_table(model, table)


def _render_result(frame: pd.DataFrame, stem: str) -> None:
    st.success(escape_markdown(describe_assignment(frame)))
    for note in frame.attrs["notes"]:
        st.caption(escape_markdown(note))
    st.download_button(
        "Labelled rows",
        lambda: encode_csv(frame),
        f"{stem}-labelled.csv",
        on_click="ignore",
        type="primary",
        icon=":material/download:",
    )
    added_first = [*frame.columns[-_ADDED_COLUMN_COUNT:], *frame.columns[:-_ADDED_COLUMN_COUNT]]
    preview = frame.head(_MAX_DISPLAYED_ROWS)[added_first[:_MAX_DISPLAYED_COLUMNS]]
    st.dataframe(preview, hide_index=True, height=280 if len(preview) > 7 else "content")
