"""`render_button` reports each click once, also after an interrupted rerun."""

import pytest
from streamlit.testing.v1 import AppTest


def count_clicks():
    import streamlit as st

    from dtap_ui.components.buttons import render_button

    if st.session_state.pop("is_interrupted", False):
        st.rerun()
    st.session_state.click_count += render_button("Count", key="count")


@pytest.mark.parametrize("is_interrupted", [False, True])
def test_click_is_reported_once(is_interrupted):
    app = AppTest.from_function(count_clicks, default_timeout=60)
    app.session_state["click_count"] = 0
    app.run()
    app.session_state["is_interrupted"] = is_interrupted
    app.button(key="count").click().run()
    assert app.session_state["click_count"] == 1
    assert app.run().session_state["click_count"] == 1
