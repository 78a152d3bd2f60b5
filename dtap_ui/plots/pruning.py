"""Charts of a run's pruning counters."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import dtap_core
from dtap_ui.data.recorded_run import IterationSummary
from dtap_ui.plots.funnel import count_all_pairs, list_funnel_stages
from dtap_ui.plots.palette import INK, NEUTRAL, RULE_COLORS, to_rgba
from dtap_ui.plots.time_chart import build_line_trace, build_time_chart

# The keys are the attribute names of dtap_core.Pruning and dtap_core.Trace.
PASS_LABELS = {"rho": "ρ pass", "alpha": "α pass"}
PASS_COLORS = {"rho": RULE_COLORS["exclusion"], "alpha": RULE_COLORS["extrinsic"]}
NOT_PRUNED_COLOR = to_rgba(NEUTRAL, 0.5)


def build_funnel_figure(summaries: Sequence[IterationSummary], pass_name: str) -> dict[str, Any]:
    """Plot the number of pairs that reach each stage of the funnel, over iterations.

    Parameters
    ----------
    summaries : sequence of IterationSummary
        The iterations to plot; at least one.
    pass_name : {"rho", "alpha"}
        The pass to plot.
    """
    iterations, pass_stats = _extract_pass_stats(summaries, pass_name)
    total_count = count_all_pairs(pass_stats[0])
    stage_counts = np.array(
        [[sum(stage.pair_counts.values()) for stage in list_funnel_stages(s)] for s in pass_stats]
    )
    all_pairs = np.full(len(iterations), total_count)
    traces = [build_line_trace(iterations, all_pairs, INK, "all pairs", width=1, dash="dash")]
    if pass_stats[0].backend == "tree":
        computed_label = "evaluated"
        counts = total_count - stage_counts[:, 0]
        traces.append(
            build_line_trace(iterations, counts, PASS_COLORS[pass_name], "left after node tests")
        )
    else:
        computed_label = "entries read"
        counts = np.array([stats.similarities_computed or np.nan for stats in pass_stats])
        built = build_line_trace(iterations, counts, NEUTRAL, "similarities computed")
        traces.append(built | {"mode": "markers", "marker": {"color": NEUTRAL, "size": 6}})
    color = RULE_COLORS["computed"]
    traces.append(build_line_trace(iterations, stage_counts[:, -1], color, computed_label))
    return build_time_chart(traces, type="log", dtick=1, tickformat="~s", hoverformat=",.0f")


def format_depth_bars(stats: dtap_core.PassStats) -> str:
    """Return HTML bars of the node pairs tested at each depth of the query node, by rule."""
    visited_counts, pruned_counts = stats.visited_by_depth, stats.pruned_by_depth
    counts = pruned_counts | {"not pruned": visited_counts - sum(pruned_counts.values())}
    lines = []
    for depth in np.flatnonzero(visited_counts):
        segments = "".join(
            f'<i style="flex-grow:{by_depth[depth]};'
            f'background:{RULE_COLORS.get(name, NOT_PRUNED_COLOR)}"></i>'
            for name, by_depth in counts.items()
            if by_depth[depth]
        )
        width = visited_counts[depth] / visited_counts.max()
        pruned_count = visited_counts[depth] - counts["not pruned"][depth]
        lines.append(
            f'<span>Query depth {depth}</span><div style="width:{width:.2%}">{segments}</div>'
            f"<output>{pruned_count:,} pruned of</output><b>{visited_counts[depth]:,}</b>"
        )
    return f'<div class="dtap-funnel depths">{"".join(lines)}</div>'


def build_cost_figure(summaries: Sequence[IterationSummary], pass_name: str) -> dict[str, Any]:
    """Plot a pass's duration over iterations and, for the α pass, its replay count.

    The parameters are those of `build_funnel_figure`.
    """
    iterations, pass_stats = _extract_pass_stats(summaries, pass_name)
    milliseconds = [1000 * stats.seconds for stats in pass_stats]
    duration_trace = build_line_trace(iterations, milliseconds, NEUTRAL, "milliseconds", width=1.5)
    figure = build_time_chart([duration_trace], rangemode="tozero")
    if pass_name == "alpha":
        replays = [stats.replays for stats in pass_stats]
        replay_trace = build_line_trace(iterations, replays, INK, "replays (right)", width=1.5)
        figure["data"].append(replay_trace | {"yaxis": "y2"})
        right_axis = {"overlaying": "y", "side": "right", "showgrid": False, "tickmode": "auto"}
        figure["layout"]["yaxis2"] = figure["layout"]["yaxis"] | right_axis
    return figure


def _extract_pass_stats(
    summaries: Sequence[IterationSummary], pass_name: str
) -> tuple[list[int], list[dtap_core.PassStats]]:
    iterations = [summary.iteration for summary in summaries]
    return iterations, [getattr(summary.pruning, pass_name) for summary in summaries]
