"""Learn: short lessons, each with a live figure and one thing to try."""

import streamlit as st

from dtap_ui.components.navigation import render_explore_button
from dtap_ui.components.panels import load_panel_styles
from dtap_ui.components.player import render_timeline
from dtap_ui.components.waiting import wait_for_run
from dtap_ui.views.learn.course import read_lesson_text
from dtap_ui.views.learn.demos import DEMOS
from dtap_ui.views.learn.navigation import (
    LESSON_KEYS,
    get_lesson_session,
    render_lesson_buttons,
    render_lesson_list,
)


@st.fragment
def render_demo(lesson_key: str) -> None:
    session, demo = get_lesson_session(lesson_key), DEMOS[lesson_key]
    if demo.has_timeline:
        render_timeline(session, update_address=False)
    with st.container():
        if demo.render_controls is not None:  # They stay while the run is computed.
            demo.render_controls(session)
    with st.container():
        if wait_for_run(session, needs_result=True):
            demo.render_figure(session)
    if link := session.build_link():
        with st.container(horizontal_alignment="right"):
            render_explore_button("Open this in Explore", link)


load_panel_styles()
with st.sidebar:
    with st.container(key="lesson-contents"):
        lesson_key = render_lesson_list()
    st.caption("About fifteen minutes in all. Every figure is a live run of the real engine.")
    st.caption(
        "Affinity propagation is by Frey and Dueck (2007). Its dual-tree form is by Riegel, "
        "Boyer and Gray."
    )
lesson_index, text = LESSON_KEYS.index(lesson_key), read_lesson_text(lesson_key)
with st.container(key="lesson-header", horizontal=True, vertical_alignment="center"):
    st.header(f"{lesson_index + 1} · {text.heading}", anchor=False)
    render_lesson_buttons(lesson_index)
text_column, demo_column = st.columns([5, 9], gap="medium")
with text_column:
    st.container(key="lesson-text").markdown(text.body)
    st.container(key="lesson-task").markdown(f"**Try this.** {text.task}")
    st.popover("Answer").container(width=320).markdown(text.answer)
with demo_column:
    render_demo(lesson_key)
