"""Explore's four small charts, as one Plotly figure over a whole run."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

import dtap_core
from dtap_ui.data.formatting import escape_html, format_compact
from dtap_ui.data.recorded_run import MEDIAN_INDEX, IterationSummary, RecordedRun
from dtap_ui.plots.palette import (
    ACCENT,
    CLUSTER_COLORS,
    FOLLOWED_DASHES,
    INK,
    NET_SIMILARITY_COLOR,
    NEUTRAL,
    RULE_COLORS,
    to_rgba,
)

MAX_EXEMPLAR_LINES = 24
# A longer run is drawn from evenly spaced iterations.
_MAX_PLOTTED_ITERATIONS = 1200
# A count of zero is drawn below the log axis. As a gap, it would hide a swing such as 0, 4, 0, 4.
_ZERO_COUNT_Y = 0.5

type _Trace = dict[str, Any]
type _Axis = dict[str, Any]
type _ColorAssigner = Callable[[dtap_core.Clustering], np.ndarray]


class _PlottedPoints(NamedTuple):
    """The points that get a line of their own in the ρ and α charts."""

    exemplars: np.ndarray
    exemplar_colors: np.ndarray
    followed: Sequence[int]


class PruningSeries(NamedTuple):
    """One series of the pruning chart at one iteration. `fill` is Plotly's attribute."""

    name: str
    color: str
    fraction: float
    fill: str


def list_pruning_series(summary: IterationSummary) -> list[PruningSeries]:
    """Return the fractions of all pairs that an iteration skipped, in its backend's terms.

    On the tree, there is one for each prune rule that the metric has. On neighbour lists, they
    are the entries that each pass left unread.
    """
    rho, alpha, fractions = summary.pruning.rho, summary.pruning.alpha, summary.pruned_fractions
    if rho.backend == "tree":
        fills = {"exclusion": "tozeroy", "inclusion": "tonexty", "extrinsic": "none"}
        return [
            PruningSeries(rule, RULE_COLORS[rule], fractions[rule], fill)
            for rule, fill in fills.items()
            if rule in rho.rules | alpha.rules
        ]
    return [
        PruningSeries("ρ", RULE_COLORS["exclusion"], rho.pruned_share, "tozeroy"),
        PruningSeries("α", RULE_COLORS["extrinsic"], alpha.pruned_share, "none"),
    ]


def build_progress_figure(
    recorded_run: RecordedRun,
    *,
    is_finished: bool,
    followed_points: Sequence[int],
    assign_colors: _ColorAssigner,
) -> dict[str, Any]:
    """Build the charts of a run.

    Parameters
    ----------
    recorded_run : RecordedRun
        The iterations so far.
    is_finished : bool
        If False, the x axis extends past the latest iteration.
    followed_points : sequence of int
        The points whose ρ and α get a labelled line.
    assign_colors : callable
        Returns an index into `CLUSTER_COLORS` for each cluster of a clustering.

    Returns
    -------
    dict
        A figure with the axes y (ρ), y2 (α), y3 (pruning), y4 (exemplars), y5 (net similarity).
    """
    result, summaries = recorded_run.result, _sample_iterations(recorded_run.summaries[:])
    iteration_count = summaries[-1].iteration if summaries else 0
    if is_finished:
        max_x = max(iteration_count + (result is not None), 2)
    else:
        max_x = 25 * (iteration_count // 20 + 1)
    x_title = "iteration"
    if count := recorded_run.representative_count:
        x_title += f", among {count:,} representatives"
    layout: dict[str, _Axis] = {
        "xaxis": {"range": [0, max_x], "anchor": "y4", "title": {"text": x_title}},
        "yaxis": {},
        "yaxis2": {},
        "yaxis3": {},
        "yaxis4": {},
        "yaxis5": {"overlaying": "y4", "side": "right", "showgrid": False, "zeroline": False},
    }
    if not summaries:
        blank_axis = {"showticklabels": False, "showgrid": False, "zeroline": False}
        layout |= {name: axis | blank_axis for name, axis in layout.items() if name != "xaxis"}
        data = [_build_line([], [], NEUTRAL, 1, yaxis=axis) for axis in ("y", "y2", "y3", "y4")]
        return {"data": data, "layout": layout}

    data = []
    points = _select_points(recorded_run, followed_points, assign_colors)
    for vector_name, axis, layout_key in (("rho", "y", "yaxis"), ("alpha", "y2", "yaxis2")):
        traces, layout[layout_key] = _build_vector_chart(
            recorded_run, summaries, points, vector_name
        )
        data += [{**trace, "yaxis": axis} for trace in traces]
    traces, layout["yaxis3"] = _build_pruning_chart(summaries)
    data += traces

    states: list[Any] = [*summaries, result] if result else summaries
    x = [summary.iteration for summary in summaries] + [iteration_count + 1] * (result is not None)
    counts = np.array([len(state.exemplars) for state in states])
    scores = np.array([state.net_similarity for state in states])
    data += [
        _build_line(x, np.maximum(counts, _ZERO_COUNT_Y), ACCENT, 1.8, "exemplars", yaxis="y4")
        | {"customdata": counts, "hovertemplate": "%{customdata:,}"},
        _build_line(
            x, scores, NET_SIMILARITY_COLOR, 1.8, "net similarity", yaxis="y5", connectgaps=True
        ),
    ]
    layout["yaxis4"] |= _build_count_axis(counts.max())
    layout["yaxis5"] |= _build_net_similarity_axis(scores[np.isfinite(scores)])
    return {"data": data, "layout": layout}


def _sample_iterations[T](items: list[T]) -> list[T]:
    # An odd stride still shows an oscillation of period two.
    stride = (len(items) // _MAX_PLOTTED_ITERATIONS) | 1
    return items[::-stride][::-1]


def _build_line(
    x: ArrayLike, y: ArrayLike, color: str, width: float, name: str = "", **attributes: Any
) -> _Trace:
    hover = {"name": name, "hovertemplate": "%{y:.4~g}"} if name else {"hoverinfo": "skip"}
    line = {"color": color, "width": width, "dash": attributes.pop("dash", "solid")}
    return {"x": x, "y": y, "mode": "lines", "line": line, **hover, **attributes}


def _select_points(
    recorded_run: RecordedRun, followed_points: Sequence[int], assign_colors: _ColorAssigner
) -> _PlottedPoints:
    """Select up to `MAX_EXEMPLAR_LINES` exemplars of the latest iteration."""
    iteration = recorded_run.iteration_count
    exemplars = recorded_run.summaries[iteration - 1].exemplars
    colors = np.zeros(len(exemplars), int)
    # Colours need labels, which take too long to compute repeatedly during a large run.
    is_affordable = recorded_run.has_messages or recorded_run.result is not None
    # An image's clusters are drawn in their true colours, which may be invisible as lines.
    is_colored = is_affordable and not recorded_run.dataset.image_width
    if is_colored and (clustering := recorded_run.get_clustering(iteration)):
        exemplars, colors = clustering.exemplars, assign_colors(clustering)
    count = len(exemplars)
    indices = np.linspace(0, count - 1, min(count, MAX_EXEMPLAR_LINES)).round().astype(int)
    return _PlottedPoints(exemplars[indices], colors[indices], followed_points)


def _build_vector_chart(
    recorded_run: RecordedRun,
    summaries: list[IterationSummary],
    points: _PlottedPoints,
    vector_name: str,
) -> tuple[list[_Trace], _Axis]:
    """Build the chart of "rho" or "alpha": quantile bands, and a line for each of `points`."""
    rows = np.array([*points.exemplars, *points.followed], int)
    steps = _sample_iterations(recorded_run.steps[:])
    series = np.array([getattr(step, vector_name)[rows] for step in steps]).T
    exemplar_series, followed_series = np.split(series, [len(points.exemplars)])
    quantiles = np.array([getattr(summary, f"{vector_name}_quantiles") for summary in summaries]).T
    scale = _SymmetricLogScale(quantiles, series)

    summary_x = [summary.iteration for summary in summaries]
    traces = []
    for lower, upper, opacity in ((0, 4, 0.2), (1, 3, 0.32)):
        outline = scale.transform(np.r_[quantiles[lower], quantiles[upper][::-1]])
        band = _build_line(summary_x + summary_x[::-1], outline, NEUTRAL, 0, fill="toself")
        traces.append(band | {"fillcolor": to_rgba(NEUTRAL, opacity)})
    step_x = np.array([step.iteration for step in steps], float)
    for color in np.unique(points.exemplar_colors):
        # One trace per colour, separated by NaN, renders much faster than one per exemplar.
        group = scale.transform(exemplar_series[points.exemplar_colors == color])
        x = np.tile(np.r_[step_x, np.nan], len(group))
        y = np.c_[group, np.full(len(group), np.nan)].ravel()
        traces.append(_build_line(x, y, CLUSTER_COLORS[color], 1.1))

    # The hover label shows the untransformed value.
    hover = {"hovertemplate": "%{customdata:.4~g}"}
    median = quantiles[MEDIAN_INDEX]
    trace = _build_line(summary_x, scale.transform(median), NEUTRAL, 1.5, "median")
    traces.append(trace | hover | {"customdata": median})
    for point, values, dash in zip(points.followed, followed_series, FOLLOWED_DASHES, strict=False):
        name = escape_html(recorded_run.dataset.get_point_name(point))
        trace = _build_line(step_x, scale.transform(values), INK, 2, name, dash=dash)
        traces.append(trace | hover | {"customdata": values})
    return traces, scale.build_axis()


class _SymmetricLogScale:
    """Linear near zero and logarithmic beyond, because early values are far larger than late."""

    def __init__(self, quantiles: np.ndarray, series: np.ndarray) -> None:
        values = np.r_[0, quantiles.ravel(), series.ravel()]
        values = values[np.isfinite(values)]
        self.low, self.high = values.min(), values.max()
        final_magnitudes = np.abs(np.r_[0, quantiles[:, -1]])
        max_magnitude = final_magnitudes[np.isfinite(final_magnitudes)].max()
        linear_range = max_magnitude / 3 or (self.high - self.low) / 10 or 1
        self.unit = 10 ** np.round(np.log10(linear_range))

    def transform(self, values: ArrayLike) -> np.ndarray:
        return np.arcsinh(np.asarray(values) / self.unit).round(3)

    def build_axis(self) -> _Axis:
        low, high = self.transform([self.low, self.high])
        span = high - low or 1
        powers = self.unit * 10.0 ** np.arange(-1, 12)
        ticks = [0.0]
        for value in (factor * power for factor in (1, -1, 3, -3) for power in powers):
            min_distance = np.abs(self.transform(ticks) - self.transform(value)).min()
            if min_distance > span / 5.5 and self.low <= value <= self.high:
                ticks.append(value)
        return {
            "range": [low - span / 20, high + span / 20],
            "tickvals": self.transform(ticks),
            "ticktext": [format_compact(tick) for tick in ticks],
        }


def _to_log_complement(fractions: ArrayLike) -> np.ndarray:
    """Return −log10(1 − fraction), because 99% pruned is ten times the work of 99.9%."""
    return -np.log10(np.maximum(1 - np.asarray(fractions), 1e-5))


def _build_pruning_chart(summaries: list[IterationSummary]) -> tuple[list[_Trace], _Axis]:
    x = [summary.iteration for summary in summaries]
    rows = [list_pruning_series(summary) for summary in summaries]
    traces, heights = [], []
    previous_fractions = np.zeros(len(rows))
    for index, (name, color, _, fill) in enumerate(rows[0]):
        fractions = np.array([row[index].fraction for row in rows])
        # The ρ pass's two rules prune disjoint pairs, so they are stacked.
        heights.append(_to_log_complement(fractions + previous_fractions * (fill == "tonexty")))
        previous_fractions = fractions
        trace = _build_line(x, heights[-1], color, 1.8 * (fill == "none"), name, yaxis="y3")
        trace |= {"fill": fill, "fillcolor": to_rgba(color, 0.55), "customdata": fractions}
        traces.append(trace | {"hovertemplate": "%{customdata:.2%}"})
    max_height = max(1.0, *(np.quantile(height, 0.9) for height in heights))
    ticks = ["0", "50", "90", "99"] if max_height < 1.7 else ["0", "90", "99", "99.9", "99.99"]
    return traces, {
        "range": [0, 1.2 * max_height],
        "tickvals": _to_log_complement([float(tick) / 100 for tick in ticks]),
        "ticktext": [f"{tick}%" for tick in ticks],
    }


def _build_count_axis(max_count: float) -> _Axis:
    ticks = [1, 3, 10, 30] if max_count < 80 else [10**power for power in range(7)]
    ticks = ticks[::2] if max_count > 5000 else ticks
    return {
        "type": "log",
        "range": [-0.1, np.log10(max(max_count, 3)) * 1.12],
        "tickvals": ticks,
        "ticktext": [format_compact(tick) for tick in ticks],
    }


def _build_net_similarity_axis(scores: np.ndarray) -> _Axis:
    """Build an axis that clips the very low scores of the first exemplars."""
    if not len(scores):
        return {"showticklabels": False}
    max_score, magnitude = scores.max(), abs(scores[-1]) or 1
    span = max(max_score - max(scores.min(), scores[-1] - magnitude), magnitude / 50)
    return {
        "range": [max_score - 1.05 * span, max_score + 0.5 * span],
        "tickmode": "auto",
        "nticks": 4,
        "tickformat": ".3~s" if 1000 <= magnitude < 1e12 else ".3~g",
    }
