"""Fitted encodings of table columns. Each converts a row in the same way, whatever its batch.

They hold only plain values, so that a saved model can store them as JSON. scikit-learn and SciPy
import slowly, so only the encodings that need them import them.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

type TextSimilarity = Literal["words", "characters", "edit"]

_VECTORIZER_SETTINGS: dict[str, dict[str, Any]] = {
    "words": {"token_pattern": r"[^\s!-/:-@\[-`{-~\u2010-\u205e«»¿¡]+", "sublinear_tf": True},
    "characters": {"analyzer": "char_wb", "ngram_range": (2, 3)},
}


@dataclass(frozen=True, kw_only=True)
class NumberFeature:
    """A column of numbers, encoded as `(value - center) / scale`.

    Attributes
    ----------
    decimal_mark, unit : str
        How the fitted file wrote the numbers. The unit "100%" is a workbook's percentage, which
        is stored as a fraction.
    sentinel : float or None
        The value, such as −999, that marked a gap in the fitted file.
    """

    name: str
    center: float = 0.0
    scale: float = 1.0
    decimal_mark: str = "."
    unit: str = ""
    sentinel: float | None = None

    @property
    def output_names(self) -> list[str]:
        return [self.name]

    def encode(self, values: np.ndarray) -> np.ndarray:
        """Return the scaled `values` as one column. NaN stays NaN."""
        return ((values - self.center) / self.scale)[:, None]


@dataclass(frozen=True, kw_only=True)
class CategoryFeature:
    """A column of categories, one-hot encoded and divided by `scale`."""

    name: str
    levels: list[str]
    scale: float = 1.0

    @classmethod
    def fit(cls, name: str, values: np.ndarray) -> Self:
        """Scale the indicators to a total variance of 1, which one standardised number has."""
        levels, counts = np.unique(values.astype(np.dtypes.StringDType()), return_counts=True)
        variance = 1 - np.sum((counts / counts.sum()) ** 2)
        return cls(name=name, levels=levels.tolist(), scale=float(np.sqrt(variance)) or 1.0)

    @property
    def output_names(self) -> list[str]:
        return [f"{self.name} = {level}" for level in self.levels]

    def encode(self, values: np.ndarray) -> np.ndarray:
        """Return a column for each level: all NaN for "", and all 0 for an unknown value."""
        from sklearn.preprocessing import OneHotEncoder

        encoder = OneHotEncoder(
            categories=[self.levels], handle_unknown="ignore", sparse_output=False
        )
        indicators = encoder.fit_transform(values[:, None]) / self.scale
        indicators[values == ""] = np.nan
        return indicators


@dataclass(frozen=True, kw_only=True)
class TextFeature:
    """A column of text: case-folded TF-IDF over `vocabulary`, or the text itself for "edit"."""

    name: str
    similarity: TextSimilarity
    vocabulary: list[str]
    idf: list[float]

    @classmethod
    def fit(cls, name: str, similarity: TextSimilarity, texts: np.ndarray) -> Self:
        """Learn the terms of `texts` and their inverse document frequencies."""
        if similarity == "edit":
            return cls(name=name, similarity=similarity, vocabulary=[], idf=[])
        vectorizer = _create_vectorizer(similarity).fit(texts)
        vocabulary, idf = vectorizer.get_feature_names_out().tolist(), vectorizer.idf_.tolist()
        return cls(name=name, similarity=similarity, vocabulary=vocabulary, idf=idf)

    @property
    def output_names(self) -> list[str]:
        return self.vocabulary

    def encode(self, texts: np.ndarray) -> Any:
        """Return sparse rows of unit length, which are empty for a text with no known term."""
        if self.similarity == "edit":
            return texts
        from scipy.sparse import csr_array

        vectorizer = _create_vectorizer(self.similarity, self.vocabulary)
        vectorizer.idf_ = np.array(self.idf)
        return csr_array(vectorizer.transform(texts))


@dataclass(frozen=True, kw_only=True)
class VectorFeature:
    """A column in which each cell is a list of `size` numbers."""

    name: str
    size: int

    @property
    def output_names(self) -> list[str]:
        return []

    def encode(self, vectors: np.ndarray) -> np.ndarray:
        """Return `vectors` unchanged."""
        return vectors


type Feature = NumberFeature | CategoryFeature | TextFeature | VectorFeature


def encode_features(features: Sequence[Feature], values: Sequence[np.ndarray]) -> Any:
    """Encode the `values` of each of `features`, and join the results as in `Dataset.X`."""
    blocks = [feature.encode(column) for feature, column in zip(features, values, strict=True)]
    return blocks[0] if len(blocks) == 1 else np.hstack(blocks)


def _fold_text(text: str) -> str:
    """Fold case, and remove the marks inside abbreviations, so that "Q.R.S." equals "qrs"."""
    return re.sub(r"(?<=\w)[.'’](?=\w|\s|$)", "", text.casefold())


def _create_vectorizer(similarity: str, vocabulary: list[str] | None = None) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(
        preprocessor=_fold_text, vocabulary=vocabulary, **_VECTORIZER_SETTINGS[similarity]
    )
