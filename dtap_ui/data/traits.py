"""What sets each cluster apart: its features, categories and words, against all points."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from dtap_ui.data.dataset import Dataset

if TYPE_CHECKING:
    from scipy import sparse

type TraitKind = Literal["number", "category", "word"]

_MAX_VOCABULARY_SIZE = 20_000
_COMPASS_WORDS = (("south", "north"), ("west", "east"))


@dataclass(frozen=True, kw_only=True)
class Trait:
    """One way in which a cluster differs from all points.

    Attributes
    ----------
    kind : {"number", "category", "word"}
    feature : str
        The column name, "column: category", or the word. It is the user's text, unescaped.
    label : str
        A short description, such as "high body mass".
    cluster_mean, overall_mean : float
        Means in the user's units, or for a category or a word the fraction of points that have it.
    score : float
        The difference of the means, in standard deviations over all points.
    """

    kind: TraitKind
    feature: str
    label: str
    cluster_mean: float
    overall_mean: float
    score: float


@dataclass(frozen=True, kw_only=True)
class _FeatureBlock:
    """Features of one kind. `values` has a row for each point, and is sparse for indicators."""

    kind: TraitKind
    names: list[str]
    values: np.ndarray | sparse.csr_array
    means: np.ndarray
    standard_deviations: np.ndarray


_feature_blocks: WeakKeyDictionary[Dataset, list[_FeatureBlock]] = WeakKeyDictionary()


class TraitTable:
    """The mean of every feature in every cluster.

    Parameters
    ----------
    dataset : Dataset
        Its `feature_table` and `texts` are profiled. A matrix has no traits.
    labels : ndarray of shape (n_points,)
        Each point's cluster, or −1 for none.
    cluster_count : int
    """

    def __init__(self, dataset: Dataset, labels: np.ndarray, cluster_count: int) -> None:
        if dataset not in _feature_blocks:
            _feature_blocks[dataset] = _build_feature_blocks(dataset)
        self._blocks, self._is_geographic = _feature_blocks[dataset], dataset.is_geographic
        self._cluster_means = [
            _average_by_cluster(block.values, labels, cluster_count) for block in self._blocks
        ]
        if dataset.is_geographic and dataset.feature_table is not None:
            self._cluster_means[0][:, 1] = _average_longitudes(
                dataset.X[:, 1], labels, cluster_count
            )

    def rank_traits(self, cluster: int, max_count: int) -> list[Trait]:
        """Return the traits of `cluster` with the largest absolute scores, in descending order.

        A category or a word counts only where it is more frequent than overall.
        """
        traits = []
        for block, cluster_means in zip(self._blocks, self._cluster_means, strict=True):
            if isinstance(cluster_means, np.ndarray):
                features, means = np.arange(len(block.names)), cluster_means[cluster]
            else:
                entries = slice(*cluster_means.indptr[cluster : cluster + 2])
                features, means = cluster_means.indices[entries], cluster_means.data[entries]
            scores = (means - block.means[features]) / block.standard_deviations[features]
            strengths = np.abs(scores) if block.kind == "number" else scores
            traits += [
                self._build_trait(block, features[index], means[index], scores[index])
                for index in np.lexsort((features, -strengths.round(9)))[:max_count]
                if block.kind == "number" or scores[index] > 1e-9
            ]
        return sorted(traits, key=lambda trait: -round(abs(trait.score), 9))[:max_count]

    def _build_trait(self, block: _FeatureBlock, feature: int, mean: float, score: float) -> Trait:
        label = name = block.names[feature]
        if block.kind == "number" and self._is_geographic:
            label = _COMPASS_WORDS[feature][int(score > 0)]
        elif block.kind == "number":
            label = f"{'high' if score > 0 else 'low'} {name}"
        return Trait(
            kind=block.kind,
            feature=name,
            label=label,
            cluster_mean=float(mean),
            overall_mean=float(block.means[feature]),
            score=float(score),
        )


def _average_by_cluster(
    values: np.ndarray | sparse.csr_array, labels: np.ndarray, cluster_count: int
) -> np.ndarray | sparse.csr_array:
    """Return the mean row of each cluster, which is sparse if `values` is."""
    if isinstance(values, np.ndarray):
        means = pd.DataFrame(values, copy=False).groupby(labels).mean()
        return means.reindex(range(cluster_count), fill_value=0.0).to_numpy(copy=True)
    from scipy import sparse  # slow to import, and a table of numbers does not need it

    points = np.flatnonzero(labels >= 0)
    sizes = np.bincount(labels[points], minlength=cluster_count)
    entries = 1 / sizes[labels[points]], (labels[points], points)
    return sparse.csr_array(entries, (cluster_count, len(labels))) @ values


def _average_longitudes(
    longitudes: np.ndarray, labels: np.ndarray, cluster_count: int
) -> np.ndarray:
    """Return circular means, which are right across the antimeridian, in the data's own range."""
    radians = np.radians(longitudes)
    directions = np.column_stack([np.sin(radians), np.cos(radians)])
    degrees = np.degrees(np.arctan2(*_average_by_cluster(directions, labels, cluster_count).T))
    return degrees % 360 if longitudes.max() > 180 else degrees


def _build_feature_blocks(dataset: Dataset) -> list[_FeatureBlock]:
    blocks = []
    if (table := dataset.feature_table) is not None:
        if len((numbers := table.select_dtypes("number")).columns):
            values = numbers.to_numpy(float)
            deviations = values.std(axis=0)
            blocks.append(
                _FeatureBlock(
                    kind="number",
                    names=list(map(str, numbers.columns)),
                    values=values,
                    means=values.mean(axis=0),
                    standard_deviations=np.where(np.ptp(values, axis=0) > 0, deviations, np.inf),
                )
            )
        blocks += [_encode_categories(table[name]) for name in table.select_dtypes("category")]
    if dataset.texts is not None:
        blocks.append(_encode_words(dataset.texts))
    return blocks


def _encode_categories(column: pd.Series) -> _FeatureBlock:
    from scipy import sparse

    codes = column.cat.codes.to_numpy()
    points = np.flatnonzero(codes >= 0)
    names = [f"{column.name}: {category}" for category in column.cat.categories]
    entries = (np.ones(len(points)), (points, codes[points]))
    return _build_indicator_block(
        "category", names, sparse.csr_array(entries, (len(codes), len(names)))
    )


def _encode_words(texts: np.ndarray) -> _FeatureBlock:
    from scipy import sparse
    from sklearn.feature_extraction.text import CountVectorizer

    vectorizer = CountVectorizer(
        binary=True, stop_words="english", max_features=_MAX_VOCABULARY_SIZE, dtype=float
    )
    try:
        indicators = sparse.csr_array(vectorizer.fit_transform(map(str, texts)))
    except ValueError:  # the vocabulary is empty
        return _build_indicator_block("word", [], sparse.csr_array((len(texts), 0)))
    return _build_indicator_block("word", list(vectorizer.get_feature_names_out()), indicators)


def _build_indicator_block(
    kind: TraitKind, names: list[str], indicators: sparse.csr_array
) -> _FeatureBlock:
    fractions = indicators.sum(axis=0) / indicators.shape[0]
    deviations = np.sqrt(fractions * (1 - fractions))
    return _FeatureBlock(
        kind=kind,
        names=names,
        values=indicators,
        means=fractions,
        standard_deviations=np.where(deviations > 0, deviations, np.inf),
    )
