"""The counts at which the preference control stops, and their clusterings for the browser."""

import secrets
from functools import cached_property
from threading import Lock
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

import dtap_core
from dtap_ui.data.dataset import Dataset
from dtap_ui.data.projection import project_dataset

# Every count up to this one is a stop, whatever the number of points.
_MAX_CONSECUTIVE_COUNT = 16
# Limits the product of the points and the other stops, which the server must label.
_MAX_LABEL_COUNT = 15_000_000
_MAX_RUN_LENGTH = np.iinfo(np.uint8).max


class EncodedClustering(NamedTuple):
    """A clustering whose labels, in `PreferenceTrack.point_order`, are run-length encoded."""

    exemplars: np.ndarray
    run_labels: np.ndarray
    run_lengths: np.ndarray


class PreferenceTrack:
    """The stops of the preference control for one dataset.

    The browser receives labels, and not only exemplars, because it cannot evaluate every
    similarity. Each stop is encoded independently, so that stops can be loaded in any order.

    Attributes
    ----------
    path : PreferencePath
    stable_plateaus : list of Plateau
    marked_counts : list of int
        The suggested count, then the counts of `stable_plateaus`, widest first.
    counts : list of int
        The cluster count of each stop, ascending.
    identifier : str
        The browser's cache key.
    """

    def __init__(self, path: dtap_core.PreferencePath, xy: np.ndarray) -> None:
        self.path, self._xy = path, xy
        self.stable_plateaus = [plateau for plateau in path.plateaus if plateau.is_stable]
        plateaus = sorted(self.stable_plateaus, key=lambda plateau: -plateau.width)
        counts = [path.suggestion.n_clusters] if path.suggestion else []
        counts += [plateau.n_clusters for plateau in plateaus]
        self.marked_counts = list(dict.fromkeys(map(int, counts)))
        self.counts = sorted({*self.marked_counts, *_select_counts(path, len(xy))})
        self.identifier = secrets.token_hex(8)
        self._encoded_by_count: dict[int, EncodedClustering] = {}

    @cached_property
    def point_order(self) -> np.ndarray:
        """A permutation of the points in which neighbours are adjacent, so that runs are long."""
        from scipy.spatial import KDTree

        return np.asarray(KDTree(self._xy, leafsize=4).indices, np.int32)

    def encode_clustering(self, count: int) -> EncodedClustering:
        """Return the path's clustering with `count` clusters. The result is cached."""
        if count not in self._encoded_by_count:
            clustering = self.path.get_clustering(n_clusters=count)
            self._encoded_by_count[count] = EncodedClustering(
                clustering.exemplars.astype(np.int32),
                *encode_runs(clustering.labels[self.point_order]),
            )
        return self._encoded_by_count[count]


def encode_runs(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the int32 values and uint8 lengths from which `np.repeat` restores `labels`."""
    is_run_start = np.diff(labels, prepend=labels[0]) != 0
    is_run_start[::_MAX_RUN_LENGTH] = True
    starts = np.flatnonzero(is_run_start)
    return labels[starts].astype(np.int32), np.diff(starts, append=len(labels)).astype(np.uint8)


def _select_counts(path: dtap_core.PreferencePath, point_count: int) -> list[int]:
    """Return the lowest counts, the highest, and evenly spaced ones of `path.computed_counts`."""
    low_counts = range(path.min_count, min(_MAX_CONSECUTIVE_COUNT, path.max_count) + 1)
    high_counts = [int(count) for count in path.computed_counts if count > _MAX_CONSECUTIVE_COUNT]
    step = 1 + len(high_counts) * point_count // _MAX_LABEL_COUNT
    return [*low_counts, *high_counts[::step], int(path.computed_counts[-1])]


_cached_tracks: WeakKeyDictionary[Dataset, PreferenceTrack] = WeakKeyDictionary()
_cache_lock = Lock()


def get_track(dataset: Dataset, path: dtap_core.PreferencePath) -> PreferenceTrack:
    """Return the cached track of `dataset`, for `path` or a later stage of it."""
    xy = project_dataset(dataset).xy
    with _cache_lock:
        track = _cached_tracks.get(dataset)
        if track is None or track.counts[-1] < path.computed_counts[-1]:
            track = _cached_tracks[dataset] = PreferenceTrack(path, xy)
        return track
