"""Explains where the run of a user's own table starts, in the app and on the command line."""

import dtap_core


def describe_start(suggestion: dtap_core.Suggestion | None) -> str:
    """Return what ``n_clusters="auto_if_clear"`` chose, given the run's `suggestion`, and why."""
    if suggestion is None or not suggestion.clear:
        return "Started on the median preference, since no cluster count clearly stands out."
    return f"Started on the suggested count: {suggestion.reason}"
