"""The settings of a run, and their conversion to the engine's arguments."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from dtap_ui.data.dataset import Dataset

RULES = ("exclusion", "inclusion", "extrinsic")
SCHEDULES = ("classic", "rho")
ALGORITHMS = ("auto", "tree", "neighbors")
LEAF_SIZES = (1, 2, 4, 8, 16, 32, 64, 128, 256)
MAX_DAMPING = 0.99
# A row with a preference this low is barred from being an exemplar.
_BARRED_PREFERENCE = -1e30
# The fields of Settings that can change between two iterations of a run.
MID_RUN_FIELDS = ("preference", "n_clusters", "damping", "noise")


@dataclass(frozen=True)
class Settings:
    """The settings that the sidebar controls.

    Attributes
    ----------
    preference : float or None
        None means the dataset's per-point preferences, or else the median similarity.
    seed : int
        The `random_state` of `dtap_core.Run`.
    polish : bool
        Passed to `dtap_core.Run.finish`.
    n_clusters : int, "auto" or None
        The target count, which excludes `preference`. "auto" is the suggested count if the
        suggestion is clear, and otherwise the median preference.
    uses_all_rows : bool
        Whether messages pass among all rows even where representatives would be faster.
    damping, noise, schedule, leaf_size, rules, algorithm
        As in `dtap_core.Run`.
    """

    preference: float | None = None
    damping: float | Literal["auto"] = "auto"
    noise: float | Literal["auto"] = "auto"
    schedule: str = "classic"
    seed: int = 0
    leaf_size: int = 32
    polish: bool = True
    rules: tuple[str, ...] = RULES
    algorithm: str = "auto"
    n_clusters: int | Literal["auto"] | None = None
    uses_all_rows: bool = False

    def replace_values(self, **values: Any) -> Settings:
        """Return a copy with `values`. A preference and a target count each clear the other."""
        if values.keys() & {"preference", "n_clusters"}:
            values = {"preference": None, "n_clusters": None} | values
        return replace(self, **values)

    def get_preference_shift(self, dataset: Dataset) -> float:
        """Return the offset that moves the median of `dataset.preferences` to `preference`."""
        if self.preference is None or dataset.preferences is None:
            return 0.0
        return self.preference - compute_median_preference(dataset.preferences)

    def get_engine_preference(self, dataset: Dataset) -> float | np.ndarray | None:
        """Return the `preference` argument of `dtap_core.Run` for `dataset`."""
        if dataset.preferences is None:
            return self.preference
        return dataset.preferences + self.get_preference_shift(dataset)

    def requires_all_rows(self, dataset: Dataset) -> bool:
        """Return whether representatives are ruled out: by the user, or for a bundled default."""
        is_median = self.preference is None and self.n_clusters is None
        return self.uses_all_rows or (dataset.is_bundled and is_median)

    def get_engine_arguments(self, dataset: Dataset) -> dict[str, Any]:
        """Return the keyword arguments of ``dtap_core.Run(dataset.X, ...)``."""
        return {
            "affinity": dataset.affinity,
            "sample_weight": dataset.weights,
            "preference": self.get_engine_preference(dataset),
            "n_clusters": "auto_if_clear" if self.n_clusters == "auto" else self.n_clusters,
            "n_representatives": None if self.requires_all_rows(dataset) else "auto",
            "damping": self.damping,
            "noise": self.noise,
            "schedule": self.schedule,
            "random_state": self.seed,
            "leaf_size": self.leaf_size,
            "rules": self.rules,
            "algorithm": self.algorithm,
        }

    def list_changed_attributes(self, previous: Settings) -> list[str]:
        """Return the attributes of `dtap_core.Run` to assign in a change from `previous`."""
        names = [
            name for name in ("damping", "noise") if getattr(self, name) != getattr(previous, name)
        ]
        if (self.preference, self.n_clusters) == (previous.preference, previous.n_clusters):
            return names
        return ["n_clusters" if isinstance(self.n_clusters, int) else "preference", *names]

    def can_change_mid_run(self, other: Settings) -> bool:
        """Return whether `other` differs from these settings only in `MID_RUN_FIELDS`."""
        if other.n_clusters == "auto" != self.n_clusters:  # Only a new run takes the suggestion.
            return False
        return other == replace(self, **{name: getattr(other, name) for name in MID_RUN_FIELDS})


class SettingsChange(NamedTuple):
    """Settings that take effect after `iteration`."""

    iteration: int
    settings: Settings


def compute_median_preference(preference: float | np.ndarray) -> float:
    """Return a scalar `preference`, or the median of the rows that are not barred."""
    if not isinstance(preference, np.ndarray):
        return float(preference)
    allowed_values = preference[preference > _BARRED_PREFERENCE]
    return float(np.median(allowed_values if len(allowed_values) else preference))
