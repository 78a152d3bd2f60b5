"""The three panes: the list of clusters, the picture, and the selected cluster's profile."""

import numpy as np
import streamlit as st

from dtap_ui.components.live_chart import PointerEvent, render_live_chart
from dtap_ui.components.mounting import mount_component
from dtap_ui.components.panels import render_title
from dtap_ui.components.widgets import bind_options, bind_widget
from dtap_ui.data.distances import format_distance
from dtap_ui.data.formatting import escape_html, format_count, format_percent
from dtap_ui.export.results import list_exemplar_values
from dtap_ui.plots.cluster_map import ClusterMap
from dtap_ui.plots.palette import CLUSTER_COLORS
from dtap_ui.plots.traits import render_trait_table
from dtap_ui.session.session import Session
from dtap_ui.views.clusters.columns import list_color_columns, read_color_column
from dtap_ui.views.clusters.selection import ClusterSelection

MAX_LISTED_CLUSTERS = 300
_MAX_EXEMPLAR_VALUES = 8
_MAX_TEXT_LENGTH = 200


def render_cluster_list(session: Session, selection: ClusterSelection) -> None:
    """Render the largest clusters, and the selected one, as a list of buttons."""
    profiles = selection.profiles
    clusters = profiles.clusters_by_size[:MAX_LISTED_CLUSTERS]
    is_complete = len(clusters) == len(profiles.sizes)
    if selection.cluster not in clusters:
        clusters.append(selection.cluster)
    rows = [
        {
            "exemplar": int(profiles.exemplars[cluster]),
            "color": CLUSTER_COLORS[selection.colors[cluster]],
            "name": selection.names[cluster],
            "size": format_count(int(profiles.sizes[cluster]), "row"),
            "fraction": float(profiles.sizes[cluster] / profiles.sizes[clusters[0]]),
            "details": f"{profiles.exemplar_names[cluster][:_MAX_TEXT_LENGTH]} · mean distance "
            + format_distance(session.dataset, profiles.mean_distances[cluster], abbreviate=True),
            "traits": " · ".join(t.label for t in profiles.find_notable_traits(cluster, 3)),
        }
        for cluster in clusters
    ]
    render_title("Largest first" if is_complete else f"The {MAX_LISTED_CLUSTERS} largest")
    mount_component(
        "cluster-list",
        {"rows": rows, "selected": selection.exemplar},
        "cluster-list",
        lambda exemplar: session.update_view(selected_exemplar=int(exemplar)),
    )


def render_picture(session: Session, selection: ClusterSelection) -> None:
    """Render the points, and the control that colours them by a column."""
    dataset, clustering = session.dataset, selection.clustering
    column_names = list_color_columns(dataset)
    column_name = session.state.color_column if session.state.color_column in column_names else None
    st.selectbox(
        "Colour by",
        format_func=lambda name: f"Colour by {name or 'cluster'}",
        label_visibility="collapsed",
        help="Any column of the table. It changes only the picture.",
        **bind_options(
            "color_column",
            ["", *column_names],
            column_name or "",
            lambda n: session.update_view(color_column=n or None),
        ),
    )
    cluster_map = ClusterMap(
        dataset,
        session.projection,
        clustering,
        selection.colors,
        selection.names,
        selection.cluster,
    )

    def select_clicked_cluster(event: PointerEvent) -> None:
        points = np.union1d(cluster_map.points, clustering.exemplars)
        index = event.find_nearest_point(cluster_map.projection.xy[points], max_pixels=40)
        if index is not None and (label := clustering.labels[points[index]]) >= 0:
            session.update_view(selected_exemplar=int(clustering.exemplars[label]))

    figure = cluster_map.build_figure(
        read_color_column(dataset, column_name) if column_name else None
    )
    figure["layout"]["uirevision"] = session.scene_version
    render_live_chart(figure, key="cluster-map", height=400, on_pointer=select_clicked_cluster)
    st.caption(f"Click or tap a point to select its cluster. {cluster_map.describe_sample()}")


def render_profile(session: Session, selection: ClusterSelection) -> None:
    """Render the selected cluster's editable name, its exemplar and its traits."""
    profiles, cluster, exemplar = selection.profiles, selection.cluster, selection.exemplar
    size = int(profiles.sizes[cluster])
    st.text_input(
        "Name of the selected cluster",
        max_chars=_MAX_TEXT_LENGTH,
        help="It stays with this exemplar, and goes into every export. Clear it to get the "
        "suggested name back.",
        **bind_widget(
            f"cluster_name_{exemplar}",
            selection.names[cluster],
            lambda name: session.rename_cluster(exemplar, name.strip()),
            "value",
        ),
    )
    [values] = list_exemplar_values(session.dataset, np.array([exemplar]))
    exemplar_name = profiles.exemplar_names[cluster]
    cells = [
        f"<span>{escape_html(name)}</span> {escape_html(value[:_MAX_TEXT_LENGTH])}"
        for name, value in values.items()
        if value and value != exemplar_name
    ]
    st.html(
        f'<p class="dtap-exemplar"><span>Cluster {cluster} has {format_count(size, "row")} '
        f"({format_percent(size / profiles.sizes.sum())}). Its exemplar is</span><br>"
        f"<b>{escape_html(exemplar_name[:_MAX_TEXT_LENGTH])}</b><br>"
        f"{' · '.join(cells[:_MAX_EXEMPLAR_VALUES])}</p>"
    )
    traits = profiles.traits.rank_traits(cluster, 8)
    st.html(render_trait_table(traits, CLUSTER_COLORS[selection.colors[cluster]]))
