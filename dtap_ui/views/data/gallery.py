"""The bundled datasets, as cards."""

import streamlit as st

from dtap_ui.components.buttons import render_button
from dtap_ui.components.navigation import switch_to_explore
from dtap_ui.data.catalogue import CATALOGUE, Choice
from dtap_ui.session.session import Session
from dtap_ui.views.data.thumbnails import render_thumbnail_png


def render_gallery(session: Session) -> None:
    """Render a card for each bundled dataset. A click on one opens it on Explore."""
    with st.container(key="gallery"):
        for key in CATALOGUE:
            with st.container(border=True, height="stretch", gap="xsmall", key=f"card-{key}"):
                _render_card(session, key)


def _render_card(session: Session, key: str) -> None:
    entry, choice = CATALOGUE[key], session.state.choice
    is_active = choice is not None and choice.key == key
    st.image(render_thumbnail_png(key), width="stretch")
    if render_button(
        entry.title,
        key=f"open-{key}",
        type="primary" if is_active else "secondary",
        width="stretch",
    ):
        if not is_active:
            session.select_bundled_dataset(Choice(key))
        switch_to_explore()
    st.caption(
        f"{entry.description} :small[*{entry.credit}*]" if entry.credit else entry.description
    )
