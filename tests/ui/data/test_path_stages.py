"""The path of a large dataset, whose lowest counts are published first."""

import numpy as np

from dtap_core import CancellationToken
from dtap_ui.components.preference_control import build_control_props
from dtap_ui.data import preference_path
from dtap_ui.data.dataset import Dataset
from dtap_ui.data.preference_track import get_track
from dtap_ui.session.session import Session


def test_slider_spans_all_counts_while_only_the_lowest_have_previews(monkeypatch):
    monkeypatch.setattr(preference_path, "MAX_SINGLE_STAGE_POINTS", 100)
    monkeypatch.setattr(preference_path, "FIRST_STAGE_COUNT", 32)
    monkeypatch.setattr(preference_path, "_NICENESS_INCREMENT", 0)
    dataset = Dataset(title="", X=np.random.default_rng(0).normal(size=(200, 2)))
    session = Session()
    session.select_own_dataset(dataset)
    stages = preference_path.iter_path(dataset, cancellation=CancellationToken())

    first_path = next(stages)
    first_props = build_control_props(session)
    assert (first_props["counts"][-1], first_props["track"]["counts"][-1]) == (32, 200)

    (complete_path,) = stages
    props = build_control_props(session)
    assert props["counts"] == props["track"]["counts"]
    assert props["counts"][-1] == 200
    assert props["trackId"] != first_props["trackId"]
    assert get_track(dataset, first_path).path is complete_path
    assert preference_path.compute_path(dataset, 32) is complete_path
