"""What surrounds every page: the link to the session, the upload button and the sidebar."""

import streamlit as st

import dtap_ui.components.playback_endpoints  # noqa: F401
from dtap_ui.components.buttons import render_button
from dtap_ui.components.connection import render_connection
from dtap_ui.components.navigation import switch_to_upload
from dtap_ui.components.sidebar import prepare_sidebar, render_sidebar
from dtap_ui.components.waiting import wait_for_projection
from dtap_ui.data.site import STATIC_DIRECTORY
from dtap_ui.session.binding import get_session

_FIRST_PICTURE_TIMEOUT_SECONDS = 1.0
_RESULT_TIMEOUT_SECONDS = 0.2


def render_page(page: st.Page) -> None:
    """Render the shared components, and then run `page`."""
    session = get_session()
    render_connection(session)
    if session.is_awaiting_restore:
        return
    _render_upload_button()
    is_first_run = "has_rendered" not in st.session_state
    st.session_state.has_rendered = True
    if page.url_path == "learn":  # Lessons have their own data and controls.
        page.run()
        return
    wait_for_projection(session)
    prepare_sidebar(session)
    if page.url_path:
        render_sidebar(session)
        page.run()
        return
    # The sidebar's widgets occupy both the server and the browser, so Explore draws first.
    page.run()
    if is_first_run:
        session.charts_sent.wait(_FIRST_PICTURE_TIMEOUT_SECONDS)
    elif session.background_run.is_finished:
        session.charts_sent.wait(_RESULT_TIMEOUT_SECONDS)
    render_sidebar(session)


def _render_upload_button() -> None:
    """Render the button that opens the upload form. Its style sheet moves it to the header."""
    st.html(STATIC_DIRECTORY / "upload-button.css")
    help_text = "Cluster a table of your own."
    if render_button("Upload", key="header-upload", icon=":material/upload:", help=help_text):
        switch_to_upload()
