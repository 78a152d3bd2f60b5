"""A clustering saved as JSON, and the assignment of new rows to its clusters."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy  # imports its submodules, which are slow, on first use

from dtap_ui.data.dataset import Dataset
from dtap_ui.data.features import (
    CategoryFeature,
    Feature,
    NumberFeature,
    TextFeature,
    VectorFeature,
    encode_features,
)
from dtap_ui.data.formatting import format_count
from dtap_ui.data.nearest import find_nearest_exemplars, measure_distances
from dtap_ui.export.profiles import get_shared_profiles
from dtap_ui.export.results import concatenate_columns
from dtap_ui.tables.table import Table, TableError, format_names, normalize_name
from dtap_ui.tables.values import ValueReader

FORMAT_NAME = "dtap-model"
FORMAT_VERSION = 1
_FEATURE_TYPES: dict[str, type[Feature]] = {
    "number": NumberFeature,
    "category": CategoryFeature,
    "text": TextFeature,
    "vector": VectorFeature,
}
# Distances are recomputed for each batch, with other rounding errors.
_RADIUS_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False, kw_only=True)
class SavedModel:
    """What is needed to label new rows as the fitted rows were labelled.

    Attributes
    ----------
    affinity : str
        The similarity.
    features : tuple
        The encoding of each column.
    exemplar_X : ndarray or sparse array
        The encoded exemplars, in the form of `Dataset.X`.
    cluster_names, exemplar_names : list of str
        The names of each cluster and of its exemplar.
    radii : ndarray of shape (n_clusters,)
        The distance from each exemplar to its farthest fitted member.
    tie_breaks : dict
        The cluster of each fitted row that is not in the cluster of the first nearest exemplar,
        as after a tie. The key is a digest of the encoded row.
    """

    affinity: str
    features: tuple[Feature, ...]
    exemplar_X: Any
    cluster_names: list[str]
    exemplar_names: list[str]
    radii: np.ndarray
    tie_breaks: dict[str, int]

    @property
    def column_names(self) -> list[str]:
        """The columns that a table needs in order to be assigned."""
        return [feature.name for feature in self.features]

    def to_json(self) -> str:
        """Return the model as JSON. docs/command-line.md describes the format."""
        type_names = {feature_type: name for name, feature_type in _FEATURE_TYPES.items()}
        clusters = zip(
            self.cluster_names,
            self.exemplar_names,
            self.radii.tolist(),
            _serialize_rows(self.exemplar_X),
            strict=True,
        )
        content = {
            "format": FORMAT_NAME,
            "format_version": FORMAT_VERSION,
            "affinity": self.affinity,
            "features": [{"type": type_names[type(f)], **asdict(f)} for f in self.features],
            "clusters": [
                {"name": name, "exemplar_name": exemplar_name, "radius": radius, "exemplar": row}
                for name, exemplar_name, radius, row in clusters
            ],
            "tie_breaks": self.tie_breaks,
        }
        return json.dumps(content, ensure_ascii=False, allow_nan=False, indent=1) + "\n"

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Parse the result of `to_json`; raise ValueError if `text` is anything else."""
        try:
            content = json.loads(text)
            format_name, version = content["format"], content["format_version"]
        except ValueError, KeyError, TypeError, RecursionError:
            format_name = version = None
        if format_name != FORMAT_NAME:
            raise ValueError("This is not a model that DTAP saved.")
        if version != FORMAT_VERSION:
            raise ValueError(
                f"The model has format version {version!r}, and this release of DTAP reads "
                f"version {FORMAT_VERSION}. Upgrade DTAP."
            )
        try:
            features = tuple(map(_parse_feature, content["features"]))
            clusters = content["clusters"]
            model = cls(
                affinity=str(content["affinity"]),
                features=features,
                exemplar_X=_parse_rows([cluster["exemplar"] for cluster in clusters], features),
                cluster_names=[str(cluster["name"]) for cluster in clusters],
                exemplar_names=[str(cluster["exemplar_name"]) for cluster in clusters],
                radii=np.array([float(cluster["radius"]) for cluster in clusters]),
                tie_breaks={key: int(label) for key, label in content["tie_breaks"].items()},
            )
            model._check_consistency()
        except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
            cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
            raise ValueError(f"The model is damaged: {cause}.") from None
        return model

    def _check_consistency(self) -> None:
        if not all(0 <= label < len(self.radii) for label in self.tie_breaks.values()):
            raise ValueError("tie_breaks names a cluster that does not exist")
        probe = encode_features(self.features, list(map(_create_probe_values, self.features)))
        if probe.shape[1:] != self.exemplar_X.shape[1:] or not len(self.radii):
            raise ValueError("the exemplars do not match the features")
        find_nearest_exemplars(self.exemplar_X[:1], self.exemplar_X, self.affinity)


def build_saved_model(
    dataset: Dataset, labels: np.ndarray, exemplars: np.ndarray, names: Sequence[str] | None = None
) -> SavedModel:
    """Capture a clustering, with the scaling and encodings of its data.

    Parameters
    ----------
    dataset : Dataset
        The clustered data.
    labels : ndarray of shape (n_points,)
        Each point's cluster.
    exemplars : ndarray of shape (n_clusters,)
        The point index of each cluster's exemplar.
    names : sequence of str, optional
        The name of each cluster. The default is the suggested names.

    Returns
    -------
    SavedModel

    Raises
    ------
    ValueError
        If `dataset` is a matrix or an edge list.
    """
    check_assignable(dataset)
    exemplar_X = dataset.X[exemplars]
    nearest, _ = find_nearest_exemplars(dataset.X, exemplar_X, dataset.affinity)
    tied_points = np.flatnonzero((nearest != labels) & (labels >= 0))
    profiles = get_shared_profiles(dataset, labels, exemplars)
    radii = np.zeros(len(exemplars))
    np.fmax.at(radii, profiles.row_assignments.labels, profiles.row_assignments.distances)
    plain_features = (
        NumberFeature(name=dataset.get_feature_name(column)) for column in range(dataset.n_features)
    )
    return SavedModel(
        affinity=dataset.affinity,
        features=dataset.features or tuple(plain_features),
        exemplar_X=exemplar_X,
        cluster_names=list(names or profiles.suggested_names),
        exemplar_names=list(profiles.exemplar_names),
        radii=radii,
        tie_breaks=dict(
            zip(_digest_rows(dataset.X[tied_points]), labels[tied_points].tolist(), strict=True)
        ),
    )


def check_assignable(dataset: Dataset) -> None:
    """Raise ValueError if new rows cannot be compared with the rows of `dataset`."""
    if dataset.affinity == "precomputed":
        raise ValueError(
            "A matrix or an edge list has no columns by which to compare new rows, "
            "so its model cannot be saved."
        )


def assign_table(model: SavedModel, table: Table) -> pd.DataFrame:
    """Label each row of a table with the cluster of its nearest exemplar.

    Parameters
    ----------
    model : SavedModel
        The result of `build_saved_model` or `SavedModel.from_json`.
    table : Table
        The result of `read_table` or `parse_table`, with the model's columns in any order.

    Returns
    -------
    DataFrame
        The table's columns, then `cluster`, `cluster_name`, `exemplar_name`, `distance`,
        `is_incomplete` (the row has a gap) and `is_far` (it is farther from its exemplar than any
        fitted member, or has an unknown category). A row with nothing to compare has no cluster.
        `attrs["notes"]` lists what was skipped or assumed.

    Raises
    ------
    TableError
        If a column of the model is missing, or has a unit that cannot be converted.
    """
    table = table.with_header(model.column_names)
    _check_columns(model, table)
    reader = ValueReader(table)
    values = [reader.read_feature(feature) for feature in model.features]
    if model.affinity in ("geographic", "great_circle"):
        reader.reject_invalid_coordinates(model.column_names, values)
    X = encode_features(model.features, values)
    labels, distances = find_nearest_exemplars(X, model.exemplar_X, model.affinity)
    if model.tie_breaks:
        fitted_labels = np.array([model.tie_breaks.get(key, -1) for key in _digest_rows(X)])
        if len(rows := np.flatnonzero(fitted_labels >= 0)):
            labels[rows] = fitted_labels[rows]
            distances[rows] = measure_distances(
                X[rows], model.exemplar_X, labels[rows], model.affinity
            )
    is_incomplete, has_no_cluster = reader.find_incomplete_rows(), labels < 0
    tolerance = _RADIUS_TOLERANCE * (model.radii[labels] + (model.radii.max() or _RADIUS_TOLERANCE))
    is_far = (distances > model.radii[labels] + tolerance) | (has_no_cluster & ~is_incomplete)
    for feature, column in zip(model.features, values, strict=True):
        if isinstance(feature, CategoryFeature):
            is_unknown = ~pd.Index(column).isin([*feature.levels, ""])
            name = table.find_column(feature.name).name
            reader.report_cells(name, is_unknown, "a category that the model has not seen")
            is_far |= is_unknown

    added_columns = {
        "cluster": pd.arrays.IntegerArray(labels, has_no_cluster),
        "cluster_name": pd.array(model.cluster_names, "string").take(labels, allow_fill=True),
        "exemplar_name": pd.array(model.exemplar_names, "string").take(labels, allow_fill=True),
        "distance": distances,
        "is_incomplete": is_incomplete,
        "is_far": is_far,
    }
    frame = concatenate_columns(table.output_cells, pd.DataFrame(added_columns))
    frame.attrs["notes"] = [*table.notes, *reader.notes]
    return frame


def describe_assignment(frame: pd.DataFrame) -> str:
    """Summarise a result of `assign_table` in a sentence or a few."""
    # By position, since the user's own columns may have these names.
    clusters, is_incomplete, is_far = (frame.iloc[:, index] for index in (-6, -2, -1))
    flagged_counts = {
        "farther than any fitted member, or unlike them all": is_far.sum(),
        "with a gap": is_incomplete.sum(),
        "with no cluster": clusters.isna().sum(),
    }
    return " ".join(
        [
            f"Assigned {format_count(clusters.count(), 'row')} to "
            f"{format_count(clusters.nunique(), 'cluster')}.",
            *(f"{format_count(n, 'row')} {text}." for text, n in flagged_counts.items() if n),
        ]
    )


def _check_columns(model: SavedModel, table: Table) -> None:
    present_names = set(map(normalize_name, table.cells.columns))
    missing_names = [
        name for name in model.column_names if normalize_name(name) not in present_names
    ]
    if missing_names:
        raise TableError(
            f"The model needs {format_names(missing_names)}, which the table lacks. "
            f"It has {format_names(table.cells.columns)}."
        )


def _digest_rows(X: Any) -> list[str]:
    """Return a digest of each encoded row. TF-IDF is rounded, since its last bits may vary."""
    if not isinstance(X, np.ndarray):
        X = X.sorted_indices()
        entries = np.column_stack([X.indices, X.data.round(6)]).astype("<f8")
        contents = [entries[start:end].tobytes() for start, end in pairwise(X.indptr)]
    elif X.dtype == object:
        contents = [text.encode() for text in X]
    else:
        contents = [row.tobytes() for row in (X + 0.0).astype("<f8")]
    return [hashlib.blake2b(content, digest_size=8).hexdigest() for content in contents]


def _serialize_rows(X: Any) -> list[Any]:
    if isinstance(X, np.ndarray):
        return X.tolist()
    return [
        {"terms": X.indices[start:end].tolist(), "weights": X.data[start:end].tolist()}
        for start, end in pairwise(X.indptr)
    ]


def _parse_rows(rows: list[Any], features: tuple[Feature, ...]) -> Any:
    if not isinstance(features[0], TextFeature):
        return np.asarray_chkfinite(rows, dtype=float)
    if features[0].similarity == "edit":
        return np.array(list(map(str, rows)), dtype=object)
    row_indices = np.repeat(np.arange(len(rows)), [len(row["terms"]) for row in rows])
    terms, weights = (np.concatenate([row[key] for row in rows]) for key in ("terms", "weights"))
    shape = (len(rows), len(features[0].vocabulary))
    return scipy.sparse.csr_array((weights, (row_indices, terms)), shape=shape, dtype=float)


def _parse_feature(content: dict[str, Any]) -> Feature:
    fields: dict[str, Any] = content | {"name": str(content["name"])}
    feature = _FEATURE_TYPES[fields.pop("type")](**fields)
    if not 0 < getattr(feature, "scale", 1) < np.inf:
        raise ValueError(f"the scale of {feature.name!r} is not a positive number")
    if getattr(feature, "decimal_mark", ".") not in (".", ","):
        raise ValueError(f"the decimal_mark of {feature.name!r} is not '.' or ','")
    return feature


def _create_probe_values(feature: Feature) -> np.ndarray:
    """Return one value that `feature` can encode."""
    if isinstance(feature, VectorFeature):
        return np.broadcast_to(1.0, (1, feature.size))
    return np.zeros(1) if isinstance(feature, NumberFeature) else np.array(["a"], dtype=object)
