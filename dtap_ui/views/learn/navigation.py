"""The selected lesson, and the session that runs its preset."""

import streamlit as st

from dtap_ui.components.buttons import render_button
from dtap_ui.components.widgets import bind_options
from dtap_ui.data.site import SITE_DIRECTORY
from dtap_ui.session.binding import get_session
from dtap_ui.session.session import Session
from dtap_ui.views.learn.course import LESSONS

LESSON_KEYS = list(LESSONS)
_NEXT_WIDTH = 160


def select_lesson(lesson_key: str) -> None:
    """Store `lesson_key` in the view state of the user's session."""
    get_session().update_view(lesson=lesson_key)


def render_lesson_list() -> str:
    """Render the list of lessons, and return the selected key."""
    lesson_key = get_session().state.lesson
    if lesson_key is None or lesson_key not in LESSONS:
        lesson_key = LESSON_KEYS[0]
    st.radio(
        "Affinity propagation in eight lessons",
        format_func=lambda key: f"{LESSON_KEYS.index(key) + 1} · {LESSONS[key].topic}",
        **bind_options("contents", LESSON_KEYS, lesson_key, select_lesson, is_required=True),
    )
    return lesson_key


def render_lesson_buttons(lesson_index: int) -> None:
    """Render Back and Next, which have the same position and size in every lesson."""
    with st.container(horizontal=True, width="content", wrap=False):
        previous_key = LESSON_KEYS[lesson_index - 1]
        st.button("Back", disabled=not lesson_index, on_click=select_lesson, args=[previous_key])
        if lesson_index + 1 < len(LESSON_KEYS):
            next_key = LESSON_KEYS[lesson_index + 1]
            label = f"Next: {LESSONS[next_key].topic}"
            st.button(
                label, type="primary", width=_NEXT_WIDTH, on_click=select_lesson, args=[next_key]
            )
        elif render_button(
            "Next: Your data", key="finish-course", type="primary", width=_NEXT_WIDTH
        ):
            st.switch_page(SITE_DIRECTORY / "pages" / "data.py")


def get_lesson_session(lesson_key: str) -> Session:
    """Return the lessons' session, reset to the preset of `lesson_key` if the lesson changed.

    It is separate from the main session, so lessons never modify the user's data or settings.
    """
    session = _create_lesson_session()
    if st.session_state.get("lesson_opened") != (session.token, lesson_key):
        st.session_state.lesson_opened = (session.token, lesson_key)
        session.open_link(LESSONS[lesson_key].preset)
    return session


@st.cache_resource(scope="session", on_release=Session.release, show_spinner=False)
def _create_lesson_session() -> Session:
    session = Session(LESSONS[LESSON_KEYS[0]].preset)
    session.connect()
    return session
