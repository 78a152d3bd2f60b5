"""The controls that the pages share. The session stores the values, and the widgets bind to it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st

from dtap_ui.components.axis_controls import render_axis_controls
from dtap_ui.components.export_popover import render_export_popover
from dtap_ui.components.preference_control import (
    prepare_preference_control,
    render_preference_control,
)
from dtap_ui.components.prune_rules import render_rule_switches
from dtap_ui.components.waiting import wait_for_job
from dtap_ui.components.widgets import bind_options, bind_widget
from dtap_ui.data.catalogue import CATALOGUE, MAX_SEED, Choice
from dtap_ui.data.formatting import escape_markdown, format_count
from dtap_ui.data.metrics import list_metrics
from dtap_ui.data.preference_scale import get_cached_scale
from dtap_ui.data.settings import LEAF_SIZES, MAX_DAMPING, SCHEDULES
from dtap_ui.session.session import Session

_OWN_DATASET_KEY = "own"
# Blocking briefly for a run this small avoids rendering the page a second time.
_MAX_SMALL_RUN_POINTS = 5000
_SMALL_RUN_TIMEOUT_SECONDS = 0.2


def prepare_sidebar(session: Session) -> None:
    """Reserve the sidebar, render the dock, and rerun the page as the run starts and ends."""
    dataset = session.dataset
    is_small = dataset.n_points <= _MAX_SMALL_RUN_POINTS and get_cached_scale(dataset) is not None
    # Outside `st.sidebar`, whose components are not mounted while it is collapsed.
    timeout = _SMALL_RUN_TIMEOUT_SECONDS if is_small else 0
    wait_for_job(session.background_run, key="watch", timeout=timeout)
    prepare_preference_control(session)
    render_preference_control(session, "dock")
    st.sidebar.empty()


def render_sidebar(session: Session) -> None:
    """Render the controls that display and change `session`, after `prepare_sidebar`."""
    with st.sidebar:
        with st.container():  # One element, so that the preference control is never remounted.
            _render_dataset_controls(session)
        render_preference_control(session, "sidebar")
        _render_row_controls(session)
        _render_damping_controls(session)
        _render_advanced_controls(session)
        render_axis_controls(session)
        render_export_popover(session)


def _bind_setting(session: Session, name: str, initial_parameter: str = "value") -> dict[str, Any]:
    on_change = _make_keyword_setter(session.update_settings, name)
    return bind_widget(name, getattr(session.settings, name), on_change, initial_parameter)


def _make_keyword_setter(function: Callable[..., None], name: str) -> Callable[[Any], None]:
    return lambda value: function(**{name: value})


def _render_dataset_controls(session: Session) -> None:
    own_dataset, choice = session.state.own_dataset, session.state.choice
    titles = {key: entry.title for key, entry in CATALOGUE.items()}
    if own_dataset is not None:
        titles = {_OWN_DATASET_KEY: f"Your data: {own_dataset.title}", **titles}

    def select_dataset(key: str) -> None:
        if key == _OWN_DATASET_KEY and own_dataset is not None:
            session.select_own_dataset(own_dataset)
        else:
            session.select_bundled_dataset(Choice(key))

    st.selectbox(
        "Data set",
        format_func=titles.__getitem__,
        help="The points to cluster; bring or draw your own on the Data page.",
        **bind_options("data", titles, choice.key if choice else _OWN_DATASET_KEY, select_dataset),
    )
    description = session.dataset.description or format_count(session.dataset.n_points, "point")
    headline, *details = map(escape_markdown, description.splitlines())
    st.caption(headline, help="\n\n".join(details) or None)
    if choice is not None and choice.size is not None:
        _render_generator_controls(session, choice, choice.size)
    if choice is not None:
        _render_metric_control(session, choice)


def _render_generator_controls(session: Session, choice: Choice, size: int) -> None:
    def update_choice(**values: Any) -> None:
        session.select_bundled_dataset(replace(choice, **values))

    sizes = sorted({*CATALOGUE[choice.key].sizes, size})
    left, right = st.columns(2)
    left.selectbox(
        "Points",
        format_func="{:,}".format,
        help="How many points to generate.",
        **bind_options("size", sizes, size, _make_keyword_setter(update_choice, "size")),
    )
    right.number_input(
        "Data seed",
        0,
        MAX_SEED,
        help="Another number draws other points of the same shape.",
        disabled=choice.key == "grid",
        **bind_widget(
            "data_seed", choice.seed, _make_keyword_setter(update_choice, "seed"), "value"
        ),
    )


def _render_metric_control(session: Session, choice: Choice) -> None:
    labels = list_metrics(choice)
    st.selectbox(
        "Distance",
        format_func=labels.__getitem__,
        help="Similarity is minus this distance. Squared distances weigh far points more.",
        **bind_options("metric", labels, session.dataset.affinity, session.select_metric),
    )


def _render_row_controls(session: Session) -> None:
    """Say whether messages pass among representatives, where they do or the user forbade it."""
    count = session.recorded_run.representative_count
    # One container in either case, so that the widgets below are not remounted.
    with st.container(key="all-rows"):
        if count is None and not session.settings.uses_all_rows:
            return
        st.toggle(
            "Messages on all rows",
            help="Large clusters are found much faster from a few weighted rows, and then "
            "polished on all rows. Switch this on to see every row's messages.",
            **_bind_setting(session, "uses_all_rows"),
        )
        if count is not None:
            st.caption(
                f"Messages pass among {count:,} representatives of the "
                f"{session.dataset.n_points:,} rows. The finishing step uses every row."
            )


def _render_damping_controls(session: Session) -> None:
    settings, summaries = session.settings, session.recorded_run.summaries
    # Until a new run has an iteration, the sliders keep the previous run's automatic values.
    auto_values = st.session_state.setdefault("auto_values", {"damping": 0.9, "noise": 0.0})
    if summaries:
        latest = summaries[max(session.iteration, 1) - 1]
        auto_values.update(damping=min(latest.damping, MAX_DAMPING), noise=latest.noise)
    displayed_values = {
        name: auto_value if getattr(settings, name) == "auto" else getattr(settings, name)
        for name, auto_value in auto_values.items()
    }

    def set_manual_values(**overrides: float) -> None:
        values = displayed_values | overrides
        session.update_settings(**{name: round(float(value), 4) for name, value in values.items()})

    def set_auto(is_auto: bool) -> None:
        if is_auto:
            session.update_settings(damping="auto", noise="auto")
        else:
            set_manual_values()

    st.toggle(
        "Auto damping and noise",
        help="Lets the engine choose both and adjust them during the run; the sliders show its "
        "choice, and moving one takes over.",
        **bind_widget("auto", settings.damping == settings.noise == "auto", set_auto, "value"),
    )
    for name, max_value, help_text in (
        ("damping", MAX_DAMPING, "The share of each old message that is kept: more is calmer."),
        ("noise", 1.0, "Randomly holds back points about to change sides, which breaks lock-step."),
    ):
        on_change = _make_keyword_setter(set_manual_values, name)
        st.slider(
            name.capitalize(),
            0.0,
            max_value,
            step=0.01,
            format="%.2f (auto)" if getattr(settings, name) == "auto" else "%.2f",
            help=help_text,
            **bind_widget(name, float(displayed_values[name]), on_change, "value"),
        )
    st.segmented_control(
        "Schedule",
        SCHEDULES,
        # A non-ASCII label makes Streamlit load its emoji table before the first page.
        format_func={"classic": "Classic", "rho": "&rho; only"}.__getitem__,
        required=True,
        width="stretch",
        help="What damping acts on: every message, as Frey and Dueck's does, or only ρ, which "
        "needs far less memory.",
        **_bind_setting(session, "schedule", initial_parameter="default"),
    )


def _render_advanced_controls(session: Session) -> None:
    with st.expander("Advanced"):
        st.toggle(
            "Polish the result",
            help="After the messages, add, drop and swap exemplars while net similarity improves.",
            **_bind_setting(session, "polish"),
        )
        st.number_input(
            "Seed",
            0,
            MAX_SEED,
            help="Fixes the noise, and how exact ties are broken.",
            **_bind_setting(session, "seed"),
        )
        st.select_slider(
            "Leaf size",
            LEAF_SIZES,
            help="The most points in a leaf of the tree, which changes the work but no message.",
            **_bind_setting(session, "leaf_size"),
        )
        render_rule_switches(session, session.update_settings, key="rule")
