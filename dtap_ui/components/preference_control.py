"""The preference control: a slider over cluster counts, and boxes for a count or a preference."""

from typing import Any, Literal

import numpy as np
import streamlit as st

from dtap_ui.components.mounting import mount_component
from dtap_ui.components.path_clusterings import build_drawing_props
from dtap_ui.components.waiting import wait_for_job
from dtap_ui.data.preference_track import PreferenceTrack, get_track
from dtap_ui.data.site import STATIC_DIRECTORY
from dtap_ui.data.tuning_status import TuningStatus, read_tuning_status
from dtap_ui.session.session import Session
from dtap_ui.session.share_link import MAX_PREFERENCE

_PROVISIONAL_STOP_COUNT = 100
_EVENT_ID_KEY = "preference_event_id"


def prepare_preference_control(session: Session) -> None:
    """Load the style sheet, and wait for the path. Call it once a page, outside the sidebar."""
    st.html(STATIC_DIRECTORY / "preference.css")
    # The path starts after the first run, which it would otherwise delay.
    is_complete = session.path is not None and session.path.is_complete
    if not is_complete and (session.background_run.is_finished or session.jobs.get("path")):
        wait_for_job(session.path_job, key="path", timeout=0)
    else:
        st.empty()


def render_preference_control(
    session: Session, layout: Literal["sidebar", "dock", "inline"]
) -> None:
    """Render the control. The dock is displayed only while the sidebar is collapsed."""

    def apply_event(event: dict[str, Any]) -> None:
        st.session_state[_EVENT_ID_KEY] = event["id"]
        count, preference = event.get("count"), event.get("preference")
        if count is not None:
            session.update_settings(n_clusters=min(max(int(count), 1), session.dataset.n_points))
        elif preference is None:
            session.update_settings(preference=None)
        elif abs(preference) <= MAX_PREFERENCE:
            session.update_settings(preference=float(preference))

    props = build_control_props(session)
    props |= {"layout": layout, "eventId": st.session_state.get(_EVENT_ID_KEY, 0)}
    mount_component("preference-control", props, f"preference-{layout}", apply_event)


def build_control_props(session: Session) -> dict[str, Any]:
    """Build the properties of static/preference-control.js that depend on the session."""
    dataset, path = session.dataset, session.path
    track = None if path is None else get_track(dataset, path)
    status = read_tuning_status(session.recorded_run, session.playhead.cursor)
    slider_count = status.cluster_count
    if slider_count is None and path is not None and status.preference is not None:
        slider_count = int(path.get_cluster_count(status.preference))
    return {
        **build_drawing_props(session, track),
        "track": _build_track(track) if track else _build_provisional_track(dataset.n_points),
        "source": status.source,
        "preference": status.preference,
        "count": status.cluster_count,
        "sliderCount": slider_count,
        "maxPreference": MAX_PREFERENCE,
        "note": _describe_status(session, status),
    }


def _build_track(track: PreferenceTrack) -> dict[str, Any]:
    suggestion = track.path.suggestion
    provisional_counts = _list_provisional_counts(track.path.max_count)
    return {
        "counts": track.counts
        + [count for count in provisional_counts if count > track.counts[-1]],
        "plateaus": [
            {
                "count": int(plateau.n_clusters),
                "width": round(min(float(plateau.width), 1e6), 2),
                "isStable": bool(plateau.is_stable),
            }
            for plateau in track.path.plateaus
        ],
        "suggestion": suggestion
        and {
            "count": int(suggestion.n_clusters),
            "isClear": bool(suggestion.clear),
            "reason": suggestion.reason,
        },
    }


def _build_provisional_track(point_count: int) -> dict[str, Any]:
    """Return stops without marks, so that the slider works while the path is computed."""
    return {"counts": _list_provisional_counts(point_count), "plateaus": [], "suggestion": None}


def _list_provisional_counts(max_count: int) -> list[int]:
    return sorted({round(count) for count in np.geomspace(1, max_count, _PROVISIONAL_STOP_COUNT)})


def _describe_status(session: Session, status: TuningStatus) -> str:
    """Return a sentence on how the count and the preference were reached."""
    if (job := session.jobs.get("path")) is not None and job.error:
        return f"No preview: {job.error}"
    if session.settings.n_clusters == "auto" and session.recorded_run.start_reason:
        return session.recorded_run.start_reason
    if status.source == "median":
        return "The count follows from the median preference."
    if status.source == "preference":
        return "The count follows from your preference."
    if status.message_count not in (None, status.cluster_count):
        return (
            f"The messages gave {status.message_count:,}; the finishing step, a local search, "
            f"made it {status.cluster_count:,}."
        )
    return "The preference follows from your count."
