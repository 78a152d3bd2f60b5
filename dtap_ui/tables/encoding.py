"""Fitting of the selected columns' encodings: scaling, one-hot categories, TF-IDF and vectors."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dtap_ui.data.features import (
    CategoryFeature,
    Feature,
    NumberFeature,
    TextFeature,
    VectorFeature,
    encode_features,
)
from dtap_ui.tables.columns import Column
from dtap_ui.tables.locations import find_location
from dtap_ui.tables.scaling import compute_std, find_outliers, find_stated_unit
from dtap_ui.tables.selection import Selection, is_category
from dtap_ui.tables.table import TableError, format_names
from dtap_ui.tables.values import ValueReader

_MAX_LEVEL_COUNT = 1000
_MAX_ENCODED_VALUES = 250_000_000
_MAX_OUTLIER_NOTES = 5
_TEXT_METHODS = {
    "words": "the words in {} (TF-IDF, cosine)",
    "characters": "the character sequences in {} (TF-IDF, cosine)",
    "edit": "edit distance between {}",
}


@dataclass(frozen=True)
class EncodedRows:
    """The complete rows, encoded.

    Attributes
    ----------
    method : str
        The words that follow "clustered by".
    fields : dict
        Fields of `Dataset`, including `X`.
    """

    method: str
    fields: dict[str, Any]


def read_selected_values(
    reader: ValueReader, columns: list[Column], selection: Selection
) -> list[np.ndarray]:
    """Read each of `columns` in the way that `selection` requires."""
    if selection.kind == "text":
        return [reader.read_texts(columns[0])]
    if selection.kind == "embedding":
        return [reader.read_vectors(columns[0])]
    values = [
        reader.read_categories(column)
        if selection.kind == "numbers" and is_category(column, selection)
        else reader.read_numbers(column)
        for column in columns
    ]
    if selection.kind == "geographic":
        reader.reject_invalid_coordinates([column.name for column in columns], values)
    return values


def encode_rows(
    reader: ValueReader, columns: list[Column], values: list[np.ndarray], selection: Selection
) -> EncodedRows:
    """Fit the encodings to the complete rows of `values`, and apply them to every row."""
    if selection.kind == "text":
        return _encode_text(reader, columns[0].name, values[0], selection.text_similarity)
    is_complete = ~reader.find_incomplete_rows()
    names = format_names(column.name for column in columns)
    features: list[Feature]
    fields: dict[str, Any] = {"affinity": selection.metric}
    if selection.kind == "embedding":
        features = [VectorFeature(name=columns[0].name, size=values[0].shape[1])]
        method = f"the vectors in {names}, with {selection.metric}"
    else:
        features = _fit_columns(reader, columns, values, selection)
        fields["feature_table"] = _build_feature_table(features, values, is_complete)
        fields["distance_unit"] = _find_distance_unit(columns, selection)
        method = names + _describe_encoding(features, selection)
    if selection.kind == "geographic":
        is_chord = selection.metric == "euclidean"
        fields["affinity"] = "geographic" if is_chord else "great_circle"
        method = f"{'distance on the globe' if is_chord else 'great-circle distance'}, from {names}"
    elif find_location(columns):
        reader.notes.append(
            "Latitude and longitude are plain numbers here, not places on the globe."
        )

    X = encode_features(features, values)
    if not is_complete.all():
        is_present = ~np.isnan(X)
        can_join = (np.all if selection.kind == "geographic" else np.any)(is_present, axis=1)
        rows = np.flatnonzero(can_join & ~is_complete)
        fields |= {"incomplete_rows": rows, "incomplete_X": X[rows]}
        X = X[is_complete]
    feature_names = tuple(name for feature in features for name in feature.output_names)
    return EncodedRows(
        method, fields | {"X": X, "features": tuple(features), "feature_names": feature_names}
    )


def _encode_text(reader: ValueReader, name: str, texts: np.ndarray, similarity: Any) -> EncodedRows:
    try:
        feature = TextFeature.fit(name, similarity, texts[~reader.find_incomplete_rows()])
    except ValueError:  # the vocabulary is empty
        raise TableError(
            f"{name!r} has no words. Compare its characters instead.", "text-similarity"
        ) from None
    X = feature.encode(texts)
    if similarity != "edit":
        has_no_term = (np.diff(X.indptr) == 0) & ~reader.find_incomplete_rows()
        reader.reject_cells(name, has_no_term, "no word")
    is_complete = ~reader.find_incomplete_rows()
    return EncodedRows(
        _TEXT_METHODS[similarity].format(format_names([name])),
        {
            "X": X[is_complete],
            "affinity": "levenshtein" if similarity == "edit" else "cosine",
            "features": (feature,),
            "feature_names": (name,) if similarity == "edit" else (),
            "texts": texts[is_complete],
        },
    )


def _fit_columns(
    reader: ValueReader, columns: list[Column], values: list[np.ndarray], selection: Selection
) -> list[Feature]:
    is_complete = ~reader.find_incomplete_rows()
    features: list[Feature] = []
    outlier_masks = {}
    for column, column_values in zip(columns, values, strict=True):
        fitted_values = column_values[is_complete]
        if column_values.dtype == object:
            features.append(_fit_categories(column.name, fitted_values))
            continue
        is_outlier = find_outliers(fitted_values)
        if is_outlier.any() and selection.kind == "numbers":
            outlier_masks[column.name] = mask = np.zeros_like(is_complete)
            mask[is_complete] = is_outlier
        central_values = fitted_values[~is_outlier] if selection.ignore_outliers else fitted_values
        features.append(
            NumberFeature(
                name=column.name,
                center=float(central_values.mean()) if selection.standardize else 0.0,
                scale=(compute_std(central_values) or 1.0) if selection.standardize else 1.0,
                decimal_mark=column.decimal_mark,
                unit=column.value_unit,
                sentinel=column.sentinel,
            )
        )
    for name in list(outlier_masks)[:_MAX_OUTLIER_NOTES]:
        reader.report_cells(name, outlier_masks[name], "an outlier, far from the rest, and kept")
    if other_names := list(outlier_masks)[_MAX_OUTLIER_NOTES:]:
        reader.notes.append(f"There are outliers in {format_names(other_names)} too.")
    return features


def _fit_categories(name: str, values: np.ndarray) -> CategoryFeature:
    feature = CategoryFeature.fit(name, values)
    max_count = min(_MAX_LEVEL_COUNT, _MAX_ENCODED_VALUES // len(values))
    if len(feature.levels) > max_count:
        raise TableError(
            f"{name!r} has {len(feature.levels):,} different values, and a column of categories "
            f"may have {max_count:,} in a table of this size. Leave it out, or cluster it as text.",
            "columns",
        )
    return feature


def _build_feature_table(
    features: list[Feature], values: list[np.ndarray], row_mask: np.ndarray
) -> pd.DataFrame:
    return pd.DataFrame(
        {
            feature.name: pd.Categorical(column[row_mask], feature.levels)
            if isinstance(feature, CategoryFeature)
            else column[row_mask]
            for feature, column in zip(features, values, strict=True)
        },
        copy=False,
    )


def _find_distance_unit(columns: list[Column], selection: Selection) -> str:
    if selection.standardize:
        return "standard deviations"
    units = set(map(find_stated_unit, columns))
    return units.pop() if len(units) == 1 else ""


def _describe_encoding(features: list[Feature], selection: Selection) -> str:
    categories = [feature.name for feature in features if isinstance(feature, CategoryFeature)]
    if len(categories) == len(features):
        parts = [", as categories"]
    else:
        parts = [", each standardised"] if selection.standardize else []
        if categories:
            parts.append(f", with categories in {format_names(categories)}")
    if selection.metric != "euclidean":
        parts.append(f", with {selection.metric}")
    return "".join(parts)
