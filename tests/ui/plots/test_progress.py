import numpy as np

from dtap_ui.data.catalogue import Choice, load
from dtap_ui.data.recorded_run import record_run
from dtap_ui.data.settings import Settings
from dtap_ui.plots.progress import build_progress_figure


def test_a_count_that_swings_through_zero_is_an_unbroken_line():
    settings = Settings(preference=-15.0, damping=0.5, noise=0.0)
    recorded_run = record_run(load(Choice("grid", 16)), settings)
    figure = build_progress_figure(
        recorded_run,
        is_finished=True,
        followed_points=[],
        assign_colors=lambda clustering: np.zeros(len(clustering.exemplars), int),
    )
    (trace,) = (trace for trace in figure["data"] if trace.get("name") == "exemplars")
    counts = [len(state.exemplars) for state in [*recorded_run.summaries, recorded_run.result]]
    assert (0, 4, 0) in zip(counts, counts[1:], counts[2:], strict=False)
    assert trace["customdata"].tolist() == counts and (trace["y"] > 0).all()
    is_below_axis = np.log10(trace["y"]) < figure["layout"]["yaxis4"]["range"][0]
    assert is_below_axis.tolist() == [count == 0 for count in counts]
