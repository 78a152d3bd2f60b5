"""Upload or paste a table, review how it was interpreted, and override that."""

import os
from dataclasses import fields
from pathlib import Path

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from dtap_ui.components.export_panel import render_cluster_summary
from dtap_ui.components.live_chart import render_live_chart
from dtap_ui.components.read_options import render_read_options
from dtap_ui.components.widgets import bind_uploader
from dtap_ui.data.dataset import Dataset
from dtap_ui.data.formatting import escape_markdown, format_count
from dtap_ui.data.site import OPEN_FILE_VARIABLE
from dtap_ui.plots.clusters import MAX_DRAWN_POINTS
from dtap_ui.session.session import Session
from dtap_ui.tables import ReadOptions, Table, TableError, TableSource
from dtap_ui.tables.reading import FILE_SUFFIXES
from dtap_ui.tables.reading.limits import APP_LIMITS
from dtap_ui.tables.selection import group_unused_columns
from dtap_ui.tables.table import format_names
from dtap_ui.views.data.controls import render_selection_controls
from dtap_ui.views.data.draft import DraftEditor, TableDraft
from dtap_ui.views.data.preview import build_preview_figure, get_result, render_run_status

_READ_OPTION_NAMES = {field.name for field in fields(ReadOptions)}
_MAX_PREVIEW_ROWS, _MAX_PREVIEW_COLUMNS = 200, 60
_SELECTED_COLUMN_STYLE = {"background-color": "rgba(15, 125, 194, 0.16)"}
_TABLE_HEIGHT = 390


def render_upload(session: Session) -> None:
    """Render the inputs, the resulting dataset and the options. data.css arranges the three."""
    if "table" not in session.drafts:
        session.drafts["table"] = _load_command_line_draft(session)
    draft: TableDraft | None = session.drafts["table"]
    layout = st.container(key="table-layout")
    inputs, result, options = (
        layout.container(key=f"table-{part}") for part in ("inputs", "result", "options")
    )
    with inputs:
        _render_inputs(session)
    if draft is None:
        result.markdown(Path(__file__).with_name("welcome.md").read_text(encoding="utf-8"))
        return
    editor = DraftEditor(session, draft)
    with options.container():
        if draft.table is not None:
            render_selection_controls(editor, draft.table)
    with options:
        is_needed = draft.error is not None and draft.error.option in _READ_OPTION_NAMES
        render_read_options(
            draft.source,
            draft.read_options,
            editor.update_read_options,
            key="read",
            is_needed=is_needed,
        )
    with result:
        _render_heading(session, draft)
        if draft.table is not None and draft.dataset is not None:
            _render_description(draft, draft.table, draft.dataset)
            is_active = session.dataset is draft.dataset
            st.caption(escape_markdown(session.recorded_run.start_reason if is_active else ""))
            _render_tabs(session, draft, draft.table, draft.dataset)
        else:
            _render_error(session, draft)
            if draft.table is not None:
                _render_table_preview(draft, draft.table)


def _load_command_line_draft(session: Session) -> TableDraft | None:
    """Return a draft of the file given as `dtap FILE`, or None if there is no readable one."""
    if not (path := os.environ.get(OPEN_FILE_VARIABLE)):
        return None
    try:
        draft = TableDraft(TableSource.from_path(Path(path)))
    except TableError:
        return None
    draft.rebuild_dataset()
    # Datasets compare by identity, so reuse the object that the session loaded from this file.
    own_dataset = session.state.own_dataset
    if draft.dataset and own_dataset and draft.dataset.code == own_dataset.code:
        draft.dataset = draft.last_dataset = own_dataset
    return draft


def _render_inputs(session: Session) -> None:
    def on_upload(file: UploadedFile) -> None:
        _load_source(session, TableSource(file.name, file.getvalue(), file.name))

    def on_paste() -> None:
        if text := st.session_state.table_text:
            _load_source(session, TableSource("pasted text", text.encode()))

    st.file_uploader(
        "A table: CSV, Excel, Parquet, JSON Lines and more",
        max_upload_size=APP_LIMITS.max_megabytes,
        help=f"Up to {APP_LIMITS.max_rows:,} rows, as {', '.join(FILE_SUFFIXES)}. "
        "It goes only to the memory of the machine that runs this app.",
        **bind_uploader("table_file", on_upload),
    )
    with (
        st.expander("Or paste cells", expanded=session.drafts["table"] is None),
        st.form("paste", border=False),
    ):
        st.text_area(
            "Pasted cells",
            key="table_text",
            height=150,
            placeholder="name,height,weight\nAda,1.68,61\nBo,1.82,77\n…",
            label_visibility="collapsed",
        )
        st.form_submit_button("Use this text", on_click=on_paste)


def _load_source(session: Session, source: TableSource) -> None:
    """Replace the draft. If `source` is invalid, keep the last valid draft for the Back button."""
    drafts, draft = session.drafts, TableDraft(source)
    with st.spinner("Reading the table…"):
        draft.rebuild_dataset()
        if draft.dataset is not None:
            session.select_own_dataset(draft.dataset)
            drafts.pop("last_valid_table", None)
        elif drafts["table"] is not None and drafts["table"].dataset is not None:
            drafts["last_valid_table"] = drafts["table"]
        drafts["table"] = draft


def _render_heading(session: Session, draft: TableDraft) -> None:
    with st.container(horizontal=True, vertical_alignment="center", key="table-title"):
        st.subheader(escape_markdown(draft.source.name), anchor=False, width="content")
        st.space("stretch")
        if draft.dataset is not None:
            render_run_status(session, draft.dataset)


def _render_error(session: Session, draft: TableDraft) -> None:
    is_resolvable = draft.table is not None and draft.error is not None and draft.error.option
    (st.warning if is_resolvable else st.error)(escape_markdown(draft.error))
    st.caption(f"The other pages still show {escape_markdown(session.dataset.title)}.")
    last_valid_draft = session.drafts.get("last_valid_table")
    if last_valid_draft not in (None, draft):
        st.button(
            f"Back to {escape_markdown(last_valid_draft.source.name)}",
            on_click=lambda: session.drafts.update(table=last_valid_draft),
        )


def _render_description(draft: TableDraft, table: Table, dataset: Dataset) -> None:
    """Render the columns in use, the unused columns, and the reader's warnings."""
    headline, *warnings = dataset.description.splitlines()
    unused_text = "; ".join(
        f"{format_names(names, max_count=4)} ({reason})"
        for reason, names in group_unused_columns(table, draft.selection).items()
    )
    lines = [escape_markdown(headline)]
    if unused_text:
        lines.append(f":gray[Left out: {escape_markdown(unused_text)}.]")
    st.markdown("  \n".join(lines))
    if warnings:
        st.info("  \n".join(map(escape_markdown, warnings)))


def _render_tabs(session: Session, draft: TableDraft, table: Table, dataset: Dataset) -> None:
    plot_tab, table_tab, clusters_tab = st.tabs(["Plot", "Table", "Clusters"])
    with plot_tab:
        figure = build_preview_figure(session, dataset)
        figure["layout"]["uirevision"] = f"{id(dataset)} {session.scene_version}"
        render_live_chart(figure, key="table_plot", height="max(330px, 100vh - 400px)")
        if dataset.n_points > MAX_DRAWN_POINTS:
            st.caption(f"A sample of {MAX_DRAWN_POINTS:,} points is drawn. All are clustered.")
    with table_tab:
        _render_table_preview(draft, table)
    with clusters_tab:
        if result := get_result(session, dataset):
            render_cluster_summary(dataset, result, _TABLE_HEIGHT)
        else:
            st.caption("The clusters appear here when the run has finished.")


def _render_table_preview(draft: TableDraft, table: Table) -> None:
    cells = table.cells.iloc[:_MAX_PREVIEW_ROWS, :_MAX_PREVIEW_COLUMNS].astype("string").fillna("")
    cells.index = table.lines[:_MAX_PREVIEW_ROWS]
    selected_columns = [name for name in draft.selection.columns or () if name in cells]
    prefix = "" if cells.shape == table.cells.shape else "The start of "
    st.caption(
        f"{prefix}{format_count(len(table), 'row')} and "
        f"{format_count(len(table.columns), 'column')}, by line in the file. "
        "The shaded columns are clustered."
    )
    styled_cells = cells.style.set_properties(selected_columns, **_SELECTED_COLUMN_STYLE)
    st.dataframe(styled_cells, height=_TABLE_HEIGHT if len(cells) > 10 else "content")
