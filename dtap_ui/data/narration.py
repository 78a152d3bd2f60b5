"""The status text and key figures for one position of a run's timeline."""

from typing import NamedTuple

from dtap_ui.data.diagnosis import explain_singletons
from dtap_ui.data.distances import format_distance
from dtap_ui.data.formatting import format_count, format_number, format_percent
from dtap_ui.data.recorded_run import IterationSummary, RecordedRun

_MEMORY_ADVICE = "Try the ρ-only schedule, or a sample of the data."
_BACKEND_NAMES = {"tree": "the tree", "neighbors": "neighbour lists"}
_PRUNING_LABELS = {
    "tree": "of pairs pruned by the tree",
    "neighbors": "of pairs unread in the lists",
}


class Narration(NamedTuple):
    """Plain text for the user. `status` is a key of `STATUS_COLORS`."""

    status: str
    headline: str
    advice: str


class RunProgress(NamedTuple):
    """The state of the job that fills a `RecordedRun`."""

    error: str | None
    is_compiling: bool
    is_finishing: bool
    is_finished: bool


def list_facts(recorded_run: RecordedRun, position: int) -> list[tuple[str, str]]:
    """Return the key figures at `position`, as (value, label) pairs."""
    if position == 0:
        n_points = recorded_run.dataset.n_points
        return [(f"{n_points:,}", "points"), (f"{n_points**2:,}", "pairs")]
    summary = recorded_run.summaries[min(position, recorded_run.iteration_count) - 1]
    clustering = recorded_run.get_clustering(position)
    mean_distance = recorded_run.compute_mean_distance(clustering) if clustering else None
    exemplar_count = len(clustering.exemplars) if clustering else 0
    pruned_fraction = (summary.pruning.rho.pruned_share + summary.pruning.alpha.pruned_share) / 2
    return [
        (f"{exemplar_count:,}", "exemplar" if exemplar_count == 1 else "exemplars"),
        (
            "no" if mean_distance is None else format_distance(recorded_run.dataset, mean_distance),
            "mean distance",
        ),
        (format_number(clustering.net_similarity) if clustering else "no", "net similarity"),
        (format_percent(pruned_fraction), _PRUNING_LABELS[summary.pruning.rho.backend]),
        (f"{summary.damping:.3g}", "damping"),
        (f"{summary.noise:.2g}", "noise"),
    ]


def describe_position(
    recorded_run: RecordedRun,
    progress: RunProgress,
    position: int,
    pending_position: int | None = None,
) -> Narration:
    """Describe what the run is doing at one position.

    Parameters
    ----------
    recorded_run : RecordedRun
        The iterations so far.
    progress : RunProgress
        The state of the job that computes them.
    position : int
        The timeline position on screen.
    pending_position : int, optional
        A position that was requested and is not computed yet.

    Returns
    -------
    Narration
    """
    iteration_count = recorded_run.iteration_count
    if progress.error:
        return Narration("stopped", "Cannot run", progress.error)
    if not iteration_count:
        return _describe_startup(progress)
    if pending_position is not None:
        advice = f"At iteration {iteration_count:,}, on the way to {pending_position:,}."
        return Narration("starting", "Computing", advice)
    if position == 0:
        advice = "No messages yet, and every point is a candidate. Press Play or Step."
        return Narration("starting", "Ready", advice)
    if position > iteration_count:
        return _describe_result(recorded_run)
    if position == iteration_count and progress.is_finishing and not progress.is_finished:
        return Narration("settling", "Finishing", "The messages are over. Refining the exemplars.")
    narration = _describe_iteration(recorded_run.summaries[position - 1])
    if count := recorded_run.representative_count:
        return narration._replace(
            advice=f"{narration.advice} Messages pass among {count:,} representatives."
        )
    return narration


def _describe_startup(progress: RunProgress) -> Narration:
    if progress.is_finished:
        return Narration("stopped", "Stopped", "Press Play to start the run.")
    if progress.is_compiling:
        advice = "The engine is being compiled for this machine: up to a minute, only once."
        return Narration("starting", "Compiling", advice)
    return Narration("starting", "Starting", "Measuring similarities and indexing the points.")


def _get_convergence_advice(summary: IterationSummary) -> str:
    return "Raise the damping, or add noise." if summary.noise < 0.5 else "Raise the damping."


def _describe_iteration(summary: IterationSummary) -> Narration:
    convergence_advice = _get_convergence_advice(summary)
    headline, advice = {
        "starting": (
            "Gathering evidence",
            "No point has enough support to be an exemplar yet. The strongest colour marks those "
            "that are closest.",
        ),
        "settling": ("Settling", "Candidates compete for points until the exemplars hold still."),
        "oscillating": (
            "Oscillating",
            f"Points overshoot and switch together. {convergence_advice}",
        ),
        "converged": ("Converged", "The exemplars have held still, so the messages end here."),
        "exhausted": ("Not converged", f"The iterations ran out. {convergence_advice}"),
        "out_of_memory": ("Out of memory", _MEMORY_ADVICE),
    }[summary.status]
    return Narration(summary.status, headline, advice)


def _describe_result(recorded_run: RecordedRun) -> Narration:
    last_summary, outcome = recorded_run.summaries[-1], recorded_run.outcome
    duration = (
        f"after {format_count(recorded_run.iteration_count, 'iteration')} "
        f"on {_BACKEND_NAMES[last_summary.pruning.rho.backend]}"
    )
    if count := recorded_run.representative_count:
        duration += f", among {count:,} representatives"
    if outcome != "converged":
        headline, advice = {
            "exhausted": (
                "Not converged",
                f"{_get_convergence_advice(last_summary)} The run then goes on from here.",
            ),
            "out_of_memory": ("Out of memory", _MEMORY_ADVICE),
            "stopped": ("Stopped", "Press Play to go on."),
        }[outcome]
        return Narration(outcome, headline, f"This is the best found {duration}. {advice}")
    result = recorded_run.result
    cluster_count = len(result.exemplars) if result else 0
    remark = (
        explain_singletons(recorded_run.dataset, cluster_count, last_summary.preference)
        or recorded_run.start_reason
        or "Press Play to watch, or move the preference."
    )
    return Narration(
        outcome, "Converged", f"Settled {duration}. {_describe_refinement(recorded_run)}. {remark}"
    )


def _describe_refinement(recorded_run: RecordedRun) -> str:
    last_summary, result = recorded_run.summaries[-1], recorded_run.result
    if recorded_run.target_count not in (None, last_summary.n_exemplars):
        return (
            f"The messages gave {format_count(last_summary.n_exemplars, 'exemplar')}; a finishing "
            f"step, which is not message passing, made it {recorded_run.target_count:,}"
        )
    is_polished = recorded_run.settings.polish
    method = "Polish, which is not message passing," if is_polished else "Centring"
    baseline = last_summary.net_similarity
    gain = result.net_similarity - baseline if result else 0.0
    if not gain > 1e-9 * abs(baseline):
        return f"{method} found nothing to improve"
    if baseline:
        return f"{method} then gained {format_number(100 * gain / abs(baseline), 2)}%"
    return f"{method} then gained {format_number(gain, 3)}"
