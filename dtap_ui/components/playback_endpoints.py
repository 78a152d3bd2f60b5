"""The endpoints of static/playback.js. Frames bypass Streamlit's reruns, which are too slow."""

from starlette.requests import Request

from dtap_ui.components import frames
from dtap_ui.components.endpoints import get_token, lock_session, parse_integer, register_endpoint
from dtap_ui.jobs.job import get_milestone
from dtap_ui.session.session import Session
from dtap_ui.session.share_link import MAX_ITERATION

# A run that ends within this time is displayed finished, without a flicker of early iterations.
_FRAME_TIMEOUT_SECONDS = 0.35


def _apply_commands(session: Session, request: Request) -> bool:
    """Apply the playhead and the commands of `request`. Return False if its epoch is stale."""
    parameters = request.query_params
    if parameters.get("epoch") != str(session.playhead.epoch):
        return False
    cursor = parse_integer(request, "cursor", MAX_ITERATION + 100)
    session.sync_playhead(cursor, is_playing="playing" in parameters)
    if (point := parse_integer(request, "follow", session.dataset.n_points - 1)) is not None:
        session.toggle_followed_point(point)
    if "stop" in parameters:
        session.stop_run()
    if "resume" in parameters:
        session.resume_run()
    return True


@register_endpoint("frame")
def _handle_frame(request: Request) -> bytes:
    with lock_session(request) as session:
        is_accepted = _apply_commands(session, request)
        background_run, cursor = session.background_run, session.playhead.cursor

    def is_cursor_computed() -> bool:
        return cursor is not None and cursor <= background_run.recorded_run.iteration_count

    if "now" not in request.query_params:
        background_run.wait(_FRAME_TIMEOUT_SECONDS, is_cursor_computed)
    with lock_session(request) as session:
        with_clusters = "picture" in request.query_params
        return frames.encode_frame(session, with_clusters=with_clusters, is_accepted=is_accepted)


@register_endpoint("scene")
def _handle_scene(request: Request) -> bytes:
    with lock_session(request) as session:
        return frames.encode_scene(session)


@register_endpoint("charts")
def _handle_charts(request: Request) -> bytes:
    with lock_session(request) as session:
        message = frames.encode_charts(session)
        session.charts_sent.set()
        return message


@register_endpoint("name")
def _handle_point_name(request: Request) -> bytes:
    with lock_session(request) as session:
        point = parse_integer(request, "point", session.dataset.n_points - 1) or 0
        return frames.pack_message({"name": session.dataset.get_point_name(point)})


@register_endpoint("milestone")
def _handle_milestone(request: Request) -> bytes:
    return frames.pack_message({"milestone": get_milestone(get_token(request))})
