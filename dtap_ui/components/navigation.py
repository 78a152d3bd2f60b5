"""Switching to another page."""

import streamlit as st

from dtap_ui.components.buttons import render_button
from dtap_ui.data.site import SITE_DIRECTORY
from dtap_ui.session.binding import get_session
from dtap_ui.session.share_link import ShareLink


def switch_to_explore() -> None:
    """End the current script run and open the Explore page."""
    st.switch_page(SITE_DIRECTORY / "pages" / "explore.py")


def switch_to_upload() -> None:
    """End the current script run and open the Data page at its upload form."""
    get_session().drafts["data_source"] = "upload"
    st.switch_page(SITE_DIRECTORY / "pages" / "data.py")


def render_explore_button(label: str, link: ShareLink) -> None:
    """Render a button that opens `link` in Explore."""
    if render_button(label, key="explore-link", icon=":material/open_in_new:"):
        get_session().open_link(link)
        switch_to_explore()
