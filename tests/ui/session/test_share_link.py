"""Encoding and parsing of share links."""

import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dtap_ui.components import frames
from dtap_ui.data.catalogue import CATALOGUE, Choice
from dtap_ui.data.settings import ALGORITHMS, LEAF_SIZES, RULES, SCHEDULES, Settings, SettingsChange
from dtap_ui.session.session import Session
from dtap_ui.session.share_link import ShareLink, encode_query, parse_query

MID_RUN_STRATEGIES = {
    "preference": st.none() | st.floats(-1e100, 1e100),
    "damping": st.just("auto") | st.floats(0, 0.99),
    "noise": st.just("auto") | st.floats(0, 1),
}
OPTION_STRATEGIES = {
    "stop_iteration": st.integers(0, 500),
    "group_count": st.integers(1, 6),
    "axis_columns": st.tuples(st.integers(0, 1), st.integers(0, 1)),
    "projection_method": st.sampled_from(["pca", "tsne"]),
    "followed_points": st.lists(st.integers(0, 5), max_size=4, unique=True).map(tuple),
    "selected_exemplar": st.integers(0, 5),
    "pruning_pass": st.just("alpha"),
}
PARAMETER_NAMES = (
    *("size", "data_seed", "preference", "clusters", "damping", "noise", "schedule", "seed"),
    *("leaf_size", "polish", "rules", "algorithm", "all_rows", "metric", "stop", "groups", "axes"),
    *("projection", "follow", "exemplar", "color", "pass", "lesson", "changes", "iteration"),
)
PARAMETER_VALUES = st.text(max_size=8) | st.sampled_from(
    [
        *("", "-1", "0", "1", "2", "0.5", "0.99", "1e400", "-1e300", "1e289", "nan", "-inf"),
        *("auto", "median", "RHO", "False", "9" * 5000, "٣", "1_0", "3_-1_0.5_auto", "3_1_1"),
        *("5_median_auto_1*2_median_auto_1", "0_1e289_0_0*0_-5_auto_auto", "<b>", "../x"),
    ]
)


@st.composite
def generate_links(draw):
    key = draw(st.sampled_from(list(CATALOGUE)))
    choice = Choice(
        key, draw(st.sampled_from(CATALOGUE[key].sizes[:6] or [None])), draw(st.integers(0, 9))
    )
    initial_settings = draw(
        st.builds(
            Settings,
            **MID_RUN_STRATEGIES,
            schedule=st.sampled_from(SCHEDULES),
            seed=st.integers(0, 2**32 - 1),
            leaf_size=st.sampled_from(LEAF_SIZES),
            polish=st.booleans(),
            rules=st.sampled_from([(), ("inclusion",), ("exclusion", "extrinsic"), RULES]),
            algorithm=st.sampled_from(ALGORITHMS),
            uses_all_rows=st.booleans(),
        )
    )

    def draw_settings():
        settings = replace(initial_settings, **draw(st.fixed_dictionaries(MID_RUN_STRATEGIES)))
        count = draw(st.none() | st.integers(1, 6))
        return settings.replace_values(n_clusters=count) if count else settings

    iterations = sorted(draw(st.lists(st.integers(0, 500), max_size=3)))
    return ShareLink(
        choice.resolve_defaults(),
        draw_settings(),
        draw(st.none() | st.integers(0, 500)),
        tuple(SettingsChange(iteration, draw_settings()) for iteration in iterations),
        **draw(st.fixed_dictionaries({}, optional=OPTION_STRATEGIES)),
    )


def test_version_1_link_format_is_stable():
    query = {
        "data": "moons",
        "size": "1000",
        "data_seed": "3",
        "preference": "-2.5",
        "damping": "0.7",
        "noise": "0.25",
        "schedule": "rho",
        "seed": "4",
        "leaf_size": "8",
        "polish": "false",
        "changes": "10_median_0.9_auto*30_-1.0_auto_1.0",
        "iteration": "41",
    }
    initial_settings = Settings(-2.5, 0.7, 0.25, "rho", seed=4, leaf_size=8, polish=False)
    changes = (
        SettingsChange(10, replace(initial_settings, preference=None, damping=0.9, noise="auto")),
        SettingsChange(30, replace(initial_settings, preference=-1.0, damping="auto", noise=1.0)),
    )
    link = ShareLink(Choice("moons", 1000, 3), initial_settings, 41, changes)
    assert parse_query(query) == (link, [])
    assert encode_query(link) == query


def test_link_that_names_an_iteration_and_predates_representatives_uses_all_rows():
    query = {"data": "cities", "preference": "-100000000.0"}
    assert not parse_query(query)[0].settings.uses_all_rows
    assert parse_query(query | {"iteration": "9"})[0].settings.uses_all_rows


@given(generate_links())
def test_link_round_trips(link):
    assert parse_query(encode_query(link)) == (link, [])


@pytest.mark.parametrize(
    "invalid_query",
    [
        {"data": "nope"},
        {"damping": "1"},
        {"preference": "nan"},
        {"size": "999999999"},
        {"size": "0"},
    ],
)
def test_invalid_value_is_reported_and_the_others_are_kept(invalid_query):
    link, invalid_names = parse_query({"data": "blobs", "noise": "0.5", **invalid_query})
    assert invalid_names == list(invalid_query)
    assert link.settings == Settings(noise=0.5)


@pytest.mark.slow
@settings(max_examples=150)
@given(st.dictionaries(st.sampled_from(PARAMETER_NAMES), PARAMETER_VALUES))
def test_any_parameters_give_a_result_or_a_message(query):
    session = Session(parse_query({"data": "tiny", **query})[0])
    assert session.background_run.wait(60)
    if session.recorded_run.result is None:
        assert re.search("preference|^Clusters: ", session.background_run.error)
    assert frames.encode_frame(session, with_clusters=True)
