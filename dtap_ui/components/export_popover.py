"""The sidebar's "Export, share" button, and the share link above the downloads that it opens."""

from urllib.parse import urlencode, urlsplit

import streamlit as st

from dtap_ui.session.session import Session
from dtap_ui.session.share_link import encode_query

_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")


def render_export_popover(session: Session) -> None:
    """Render the button and, while it is open, its content.

    It is no `st.dialog`: every full rerun unmounts a dialog, and a running job causes many.
    """
    popover = st.popover(
        "Export, share",
        icon=":material/ios_share:",
        width="stretch",
        help="Download the clusters, a report, pictures or a script, or copy a link.",
        key="export",
        on_change="rerun",
    )
    if not popover.open:
        return
    # Deferred, because the exporters import pandas.
    from dtap_ui.components.export_panel import render_export_panel

    with popover:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.subheader("Export, share", anchor=False)
            st.button(
                "Close",
                key="close-export",
                icon=":material/close:",
                type="tertiary",
                on_click=lambda: st.session_state.update(export=False),
            )
        _render_share_link(session)
        render_export_panel(session)


def _render_share_link(session: Session) -> None:
    if (link := session.build_link()) is None:
        st.caption("Your own data stays out of links. Share a download instead.")
        return
    url = st.context.url or ""
    caption = "This link opens the same page, data, settings and iteration."
    if urlsplit(url).hostname in _LOOPBACK_HOSTS:
        caption += " On another computer it needs DTAP running there, or a shared server's address."
    st.caption(caption)
    st.code(f"{url}?{urlencode(encode_query(link), safe='*')}", None, wrap_lines=True)
