"""The half-step controls, shared by the Messages page and its lesson."""

import streamlit as st

from dtap_ui.components.frame_views import FrameState
from dtap_ui.components.widgets import bind_widget
from dtap_ui.data.message_exchange import HalfStep
from dtap_ui.session.session import Session

_HALF_STEP_LABELS = {
    "both": "Both",
    "responsibility": "1 · Responsibilities",
    "availability": "2 · Availabilities",
}


def render_half_step_controls(session: Session) -> None:
    """Render the controls that step through half iterations."""

    def set_half_step(half_step: str) -> None:
        session.update_view(half_step=half_step)

    def advance_half_step() -> None:
        if session.state.half_step == "responsibility" and session.position:
            set_half_step("availability")
        else:
            set_half_step("responsibility")
            has_next = session.iteration < session.recorded_run.iteration_count
            session.seek(session.iteration + 1 if has_next else 1)

    st.segmented_control(
        "Half step",
        _HALF_STEP_LABELS,
        format_func=_HALF_STEP_LABELS.__getitem__,
        required=True,
        label_visibility="collapsed",
        **bind_widget("half", session.state.half_step, set_half_step, "default", is_required=True),
    )
    # It has no tooltip, which would open over the timeline. `describe_half_step` is its help.
    st.button("Next half step", icon=":material/redo:", on_click=advance_half_step)


def get_half_step(frame: FrameState) -> HalfStep:
    """Return which messages to draw in `frame`."""
    return frame.state.half_step if frame.position else "neither"


def describe_half_step(frame: FrameState) -> str:
    """Return a sentence on the messages that `frame` displays."""
    iteration = f"Iteration {frame.iteration}"
    if frame.position > frame.iteration:
        iteration += ", the last,"
    return {
        "neither": "No message has been sent. The faded numbers are those of iteration 1.",
        "both": f"{iteration} has sent every responsibility, and then every availability.",
        "responsibility": f"{iteration} has sent its responsibilities. Availabilities come next.",
        "availability": f"{iteration} has answered its responsibilities with availabilities.",
    }[get_half_step(frame)]
