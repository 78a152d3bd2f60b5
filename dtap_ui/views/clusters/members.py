"""The table of the selected cluster's members, and search over all rows."""

import numpy as np
import pandas as pd
import streamlit as st

from dtap_ui.components.panels import render_title
from dtap_ui.data.distances import get_distance_unit
from dtap_ui.data.formatting import format_count
from dtap_ui.export.results import concatenate_columns, get_table_and_rows, list_scalar_columns
from dtap_ui.export.spreadsheet import encode_csv
from dtap_ui.session.session import Session
from dtap_ui.views.clusters.columns import search_rows
from dtap_ui.views.clusters.selection import ClusterSelection

MAX_DISPLAYED_ROWS = 1000
_MAX_DISPLAYED_COLUMNS = 100


def render_members(session: Session, selection: ClusterSelection) -> None:
    """Render the members nearest first, or the rows of any cluster that match the search."""
    profiles = selection.profiles
    with st.container(horizontal=True, vertical_alignment="center"):
        heading = st.container()
        query = st.text_input(
            "Search all rows",
            placeholder="Search all rows",
            icon=":material/search:",
            label_visibility="collapsed",
            key="member_search",
            width=240,
        ).strip()
        rows = profiles.sort_rows(
            search_rows(session.dataset, query)
            if query
            else profiles.find_member_rows(selection.cluster)
        )
        st.download_button(
            "These rows",
            lambda: encode_csv(build_member_table(selection, rows)),
            "members.csv",
            on_click="ignore",
            icon=":material/download:",
            help="All the rows that this table lists, as CSV.",
            disabled=len(rows) == 0,
        )
    scope = f"The nearest {MAX_DISPLAYED_ROWS:,}" if len(rows) > MAX_DISPLAYED_ROWS else "Nearest"
    note = f"{scope} to {'their' if query else 'the'} exemplar first"
    if unit := get_distance_unit(session.dataset):
        note += f"; distances in {unit}"
    if incomplete_count := int(profiles.row_assignments.is_incomplete[rows].sum()):
        note += f". {format_count(incomplete_count, 'row')} with a gap: placed by the other columns"
    with heading:
        if query:
            render_title(f"{format_count(len(rows), 'row')} with “{query}”, in all clusters", note)
        else:
            render_title(f"{format_count(len(rows), 'row')} in “{selection.name}”", note)
    if len(rows):
        _render_rows(session, selection, rows[:MAX_DISPLAYED_ROWS], is_selectable=bool(query))


def build_member_table(selection: ClusterSelection, rows: np.ndarray) -> pd.DataFrame:
    """Return `rows` of the input table, after their row index, cluster name and distance."""
    table, _ = get_table_and_rows(selection.profiles.dataset)
    assignments = selection.profiles.row_assignments
    names = pd.array(selection.names, "string").take(assignments.labels[rows], allow_fill=True)
    added_columns = {"row": rows, "cluster_name": names, "distance": assignments.distances[rows]}
    if assignments.is_incomplete.any():
        added_columns["is_incomplete"] = assignments.is_incomplete[rows]
    own_columns = table.iloc[rows][list_scalar_columns(selection.profiles.dataset)]
    # The user's columns are joined first, so that they keep their names on a collision.
    joined = concatenate_columns(own_columns, pd.DataFrame(added_columns))
    return joined[np.roll(joined.columns, len(added_columns))]


def _render_rows(
    session: Session, selection: ClusterSelection, rows: np.ndarray, *, is_selectable: bool
) -> None:
    members = build_member_table(selection, rows).iloc[:, :_MAX_DISPLAYED_COLUMNS]
    _, name_column, distance_column = members.columns[:3]

    def select_cluster() -> None:
        for index in st.session_state.member_table.selection.rows:
            if (label := selection.profiles.row_assignments.labels[rows[index]]) >= 0:
                session.update_view(selected_exemplar=int(selection.clustering.exemplars[label]))

    st.dataframe(
        members if is_selectable else members.drop(columns=name_column),
        hide_index=True,
        height=246 if len(rows) > 7 else "content",
        row_height=28,
        column_config={distance_column: st.column_config.NumberColumn(format="%.4g")},
        key="member_table",
        on_select=select_cluster if is_selectable else "ignore",
        selection_mode="single-row",
    )
