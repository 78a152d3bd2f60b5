"""The run behind `dtap cluster`, and its description. The estimator would import scikit-learn."""

import sys
import time
import warnings
from argparse import Namespace
from dataclasses import dataclass
from typing import Any

import numpy as np

import dtap_core
from dtap_ui.cli.terminal import print_stderr
from dtap_ui.data.dataset import Dataset
from dtap_ui.data.diagnosis import explain_singletons
from dtap_ui.data.formatting import format_count
from dtap_ui.data.start import describe_start

# From this many points, the progress bar is printed even if stderr is not a terminal.
_MIN_POINTS_FOR_LOGGED_PROGRESS = 50_000
_COUNT_PARAMETERS = ("n_clusters", "preference", "preference_quantile")
_RUN_PARAMETERS = (
    *_COUNT_PARAMETERS,
    *("damping", "noise", "schedule", "max_iter", "convergence_iter", "algorithm", "leaf_size"),
    *("n_representatives", "random_state", "n_jobs"),
)


@dataclass(frozen=True)
class Fit:
    """A finished run of `dataset`.

    Attributes
    ----------
    start_reason : str
        Why the cluster count was chosen, or "" if the user chose it or the preference.
    """

    dataset: Dataset
    run: dtap_core.Run
    clustering: dtap_core.Clustering
    seconds: float
    start_reason: str

    @property
    def preference(self) -> float | None:
        """The value of --preference that restates the run's; None if it is per row."""
        if self.dataset.preferences is not None and np.ndim(self.run.preference):
            return None
        # Undo the weights' normalisation, which scales the distance below a row's own similarity.
        peak = float(self.dataset.affinity == "cosine")
        return peak + (float(self.run.preference) - peak) * self.dataset.weight_scale

    def describe_outcome(self) -> list[str]:
        """Return the lines of the summary for standard error."""
        labels, run = self.clustering.labels, self.run
        incomplete_labels = self.dataset.assign_incomplete_rows(self.clustering.exemplars)[1]
        sizes = np.bincount(np.concatenate([labels[labels >= 0], incomplete_labels]))
        size_range = format_count(int(sizes.max()), "row")
        if sizes.min() < sizes.max():
            size_range = f"{sizes.min():,} to {size_range}"
        outcome = "Converged after" if run.converged else "Stopped unconverged after"
        among = f" among {run.n_representatives:,} representatives" if run.n_representatives else ""
        preference = "" if self.preference is None else f" at preference {self.preference:.6g}"
        is_normalized = self.dataset.weight_scale != 1
        return [
            *filter(None, [self.start_reason]),
            f"{outcome} {format_count(run.iteration, 'iteration')}{among}, "
            f"in {self.seconds:.1f} s.",
            f"{format_count(len(sizes), 'cluster')} of {size_range}{preference}; net similarity "
            f"{self.clustering.net_similarity:.6g}{' at a mean weight of 1' * is_normalized}.",
        ]

    def summarize_settings(self) -> dict[str, str]:
        """Return the settings that the report lists."""
        run = self.run
        entries = {
            "Target count": f"{run.n_clusters:,}" if run.n_clusters else "",
            "Start": self.start_reason,
            "Preference": "one for each row"
            if self.preference is None
            else f"{self.preference:.6g}",
            "Damping": f"{run.damping:.4g}",
            "Noise": f"{run.noise:.4g}",
            "Messages passed among": f"{run.n_representatives:,} representatives"
            if run.n_representatives
            else "all rows",
            "Iterations": f"{run.iteration:,}, {'converged' if run.converged else 'unconverged'}",
        }
        return {name: value for name, value in entries.items() if value}


def fit_dataset(dataset: Dataset, arguments: Namespace) -> Fit:
    """Cluster `dataset` with the command's `arguments`, printing progress and warnings."""
    if not arguments.quiet and not dtap_core.are_kernels_compiled():
        print_stderr("Compiling the engine for this machine. Later runs start at once.")
        dtap_core.compile_kernels()
    settings = _build_run_settings(dataset, arguments)
    shows_progress = not arguments.quiet and (
        sys.stderr.isatty() or dataset.n_points >= _MIN_POINTS_FOR_LOGGED_PROGRESS
    )
    start_time = time.perf_counter()
    with warnings.catch_warnings(record=True) as caught_warnings:
        run = dtap_core.Run(dataset.X, record=False, **settings)
        if shows_progress:
            _advance_with_progress(run)
        else:
            run.advance_until_done()
        clustering = run.finish(getattr(arguments, "polish", True))
    seconds = time.perf_counter() - start_time
    messages = [str(warning.message) for warning in caught_warnings]
    if not run.converged:
        messages.append(run.advice)
    if run.n_clusters is None:
        messages.append(
            explain_singletons(dataset, len(clustering.exemplars), run.preference) or ""
        )
    for message in filter(None, messages):
        print_stderr(f"Warning: {' '.join(message.split())}")
    return Fit(dataset, run, clustering, seconds, _explain_start(run, settings.get("n_clusters")))


def _build_run_settings(dataset: Dataset, arguments: Namespace) -> dict[str, Any]:
    settings = {name: getattr(arguments, name) for name in _RUN_PARAMETERS if name in arguments}
    if dataset.preferences is not None:
        if "preference_quantile" not in settings:
            settings.setdefault("preference", dataset.preferences)
    elif not settings.keys() & set(_COUNT_PARAMETERS):
        settings["n_clusters"] = "auto_if_clear"
    defaults = {"n_representatives": "auto"}
    return defaults | settings | {"affinity": dataset.affinity, "sample_weight": dataset.weights}


def _advance_with_progress(run: dtap_core.Run) -> None:
    from tqdm import tqdm

    with tqdm(desc="Passing messages", unit=" iterations") as bar:

        def update_progress(run: dtap_core.Run) -> None:
            bar.set_postfix_str(f"{len(run.exemplars):,} exemplars, {run.status}", refresh=False)
            bar.update()

        run.advance_until_done(after_iteration=update_progress)


def _explain_start(run: dtap_core.Run, n_clusters: int | str | None) -> str:
    if n_clusters not in ("auto", "auto_if_clear"):
        return ""
    suggestion = run.suggestion
    if n_clusters == "auto" and suggestion is not None and not suggestion.clear:
        count = format_count(suggestion.n_clusters, "cluster")
        return f"Took the suggested {count}, which is not a clear choice. {suggestion.reason}"
    return describe_start(suggestion)
