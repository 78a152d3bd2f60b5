"""A clustering as one HTML file that opens offline."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
import plotly.io

import dtap_core
from dtap_ui.data.dataset import Dataset
from dtap_ui.data.distances import format_distance
from dtap_ui.data.formatting import escape_html, format_count, format_percent
from dtap_ui.data.projection import Projection, project_dataset
from dtap_ui.data.site import STATIC_DIRECTORY
from dtap_ui.data.tsne import compute_default_projection
from dtap_ui.export.profiles import ClusterProfiles, get_shared_profiles
from dtap_ui.export.results import list_exemplar_values
from dtap_ui.plots.cluster_map import ClusterMap
from dtap_ui.plots.palette import CLUSTER_COLORS, assign_cluster_colors, resolve_theme_colors
from dtap_ui.plots.traits import render_trait_table
from dtap_ui.tables.table import format_names

MAX_PROFILED_CLUSTERS = 1000
_TRAIT_COUNT = 5
_SIMILARITIES = {
    "euclidean": "minus the squared Euclidean distance",
    "l2": "minus the Euclidean distance",
    "geographic": "minus the squared chord, in km²",
    "great_circle": "minus the great-circle distance, in km",
    "levenshtein": "minus the edit distance",
    "cosine": "the cosine",
    "precomputed": "from the file",
}


def render_report(
    dataset: Dataset,
    labels: np.ndarray,
    exemplars: np.ndarray,
    *,
    settings_summary: Mapping[str, str],
    names: Sequence[str] | None = None,
    groups: np.ndarray | None = None,
    projection: Projection | None = None,
    colors: np.ndarray | None = None,
) -> str:
    """Render the picture, each cluster's profile, and how the data was read and clustered.

    Parameters
    ----------
    dataset, labels, exemplars, names, groups
        As for `build_clustered_table`.
    settings_summary : mapping of str to str
        The settings to list, as unescaped text.
    projection : Projection, optional
        The points' positions. The default is the app's default.
    colors : ndarray of shape (n_clusters,), optional
        Each cluster's index into `CLUSTER_COLORS`.

    Returns
    -------
    str
        The page. It profiles the `MAX_PROFILED_CLUSTERS` largest clusters.
    """
    profiles = get_shared_profiles(dataset, labels, exemplars)
    names = names or profiles.suggested_names
    projection = projection or compute_default_projection(dataset)
    if colors is None:
        colors = assign_cluster_colors(project_dataset(dataset).xy, exemplars)
    clusters = profiles.clusters_by_size[:MAX_PROFILED_CLUSTERS]
    values = list_exemplar_values(dataset, exemplars[clusters])
    articles = []
    for cluster, exemplar_values in zip(clusters, values, strict=True):
        color = CLUSTER_COLORS[colors[cluster]]
        group_text = "" if groups is None else f" · group {groups[cluster]}"
        traits = profiles.traits.rank_traits(cluster, _TRAIT_COUNT)
        articles.append(
            f'<article style="--color:{color}"><h3>{escape_html(names[cluster])}</h3>'
            f'<p class="note">{_describe_cluster(profiles, cluster)}{group_text}</p>'
            f"{render_trait_table(traits, color)}"
            f"<details><summary>Exemplar: {escape_html(profiles.exemplar_names[cluster])}</summary>"
            f"{_render_definitions(exemplar_values)}</details></article>"
        )
    scope = "Largest" if len(clusters) == len(exemplars) else f"The {len(clusters):,} largest,"
    clustering = dtap_core.Clustering(exemplars, labels, net_similarity=np.nan)
    cluster_map = ClusterMap(dataset, projection, clustering, colors, names)
    similarity = _SIMILARITIES.get(dataset.affinity, f"minus the {dataset.affinity} distance")
    template = Template(Path(__file__).with_name("report.html").read_text(encoding="utf-8"))
    return template.substitute(
        title=escape_html(dataset.title),
        headline=escape_html(
            f"{format_count(len(exemplars), 'cluster')} of "
            f"{format_count(int(profiles.sizes.sum()), 'row')}; "
            f"mean distance {format_distance(dataset, profiles.mean_distance)} to the exemplar."
        ),
        figure=_render_figure(cluster_map.build_figure()),
        figure_note=f"Exemplars are ringed. {cluster_map.describe_sample()}",
        clusters_note=f"{scope} first. Each table compares the cluster's averages, or its share of "
        "rows with a category or a word, with those of all rows. Bars are in standard deviations.",
        clusters="\n".join(articles),
        reading="".join(f"<li>{escape_html(line)}</li>" for line in _describe_reading(dataset)),
        settings=_render_definitions({"Similarity": similarity, **settings_summary}),
        trait_styles=(STATIC_DIRECTORY / "traits.css").read_text(encoding="utf-8"),
    )


def _render_figure(figure: dict[str, Any]) -> str:
    grid = {"gridcolor": "#EEF1F5", "automargin": True}
    figure["layout"] |= {
        "margin": dict.fromkeys("lrtb", 10),
        "template": {"layout": {"xaxis": grid, "yaxis": grid}},
    }
    return plotly.io.to_html(
        resolve_theme_colors(figure),
        config={"displaylogo": False, "modeBarButtons": [["zoom2d", "pan2d", "resetScale2d"]]},
        full_html=False,
        default_height="min(620px, 110vw)",
        validate=False,
    )


def _describe_reading(dataset: Dataset) -> list[str]:
    """Return the lines of the data's description, and one for the columns that are no features."""
    lines = dataset.description.splitlines()
    if dataset.features and dataset.table is not None:
        feature_names = {feature.name for feature in dataset.features}
        if names := [name for name in dataset.table.columns if name not in feature_names]:
            lines.insert(1, f"Not part of the similarity: {format_names(names, max_count=20)}.")
    return lines


def _describe_cluster(profiles: ClusterProfiles, cluster: int) -> str:
    size = int(profiles.sizes[cluster])
    distance = format_distance(profiles.dataset, profiles.mean_distances[cluster])
    return (
        f"Cluster {cluster} · {format_count(size, 'row')} "
        f"({format_percent(size / profiles.sizes.sum())}) · mean distance {escape_html(distance)}"
    )


def _render_definitions(values: Mapping[str, str]) -> str:
    items = (f"<dt>{escape_html(k)}</dt><dd>{escape_html(v)}</dd>" for k, v in values.items())
    return f"<dl>{''.join(items)}</dl>"
