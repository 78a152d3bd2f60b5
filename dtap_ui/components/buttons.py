"""A button whose click is not lost to an interrupted rerun."""

import math
import time
from typing import Any

import streamlit as st

# An older click belongs to a page that the user has since left.
_CLICK_TIMEOUT_SECONDS = 10.0


def render_button(label: str, *, key: str, **options: Any) -> bool:
    """Render `st.button`, and return True once for each click.

    `st.button` returns True only in the rerun that its click starts, and a job's progress can
    replace that rerun before it reaches the button. So a callback, which runs first, stores it.
    """
    click_key = f"{key}-click-time"

    def store_click() -> None:
        st.session_state[click_key] = time.monotonic()

    st.button(label, key=key, on_click=store_click, **options)
    click_time: float = st.session_state.pop(click_key, -math.inf)
    return time.monotonic() - click_time < _CLICK_TIMEOUT_SECONDS
