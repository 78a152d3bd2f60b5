"""Keeps disconnected sessions in memory, so that their tabs can reload or reconnect."""

import sys
import threading
import time
from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from dtap_ui.data.preference_path import get_cached_path
from dtap_ui.session.memory import schedule_memory_release
from dtap_ui.session.session import Session, connected_sessions

RETENTION_SECONDS = 45 * 60
# The limit for all disconnected sessions together. Beyond it, the oldest are discarded.
MAX_RETAINED_BYTES = 2_000_000_000
# An overestimate for a session without data of its own, which bounds the session count too.
_SESSION_BYTES = 1_000_000


class _RetainedSession(NamedTuple):
    session: Session
    byte_count: int
    expiry_time: float


_lock = threading.RLock()
# By token, in order of disconnection.
_retained_sessions: dict[str, _RetainedSession] = {}


def connect_session(session: Session) -> None:
    """Connect `session`, and exempt it from the limits of this module."""
    with _lock:
        _retained_sessions.pop(session.token, None)
        session.connect()


def retain_session(session: Session) -> None:
    """Release the jobs of `session`, and keep its state until it expires."""
    session.release()
    own_dataset = session.state.own_dataset
    path = own_dataset and get_cached_path(own_dataset)  # It lives as long as the dataset.
    byte_count = _SESSION_BYTES + count_bytes([session.state.get_own_state(), session.drafts, path])
    with _lock:
        if byte_count > MAX_RETAINED_BYTES:
            session.reset()
            return
        expiry_time = time.monotonic() + RETENTION_SECONDS
        _retained_sessions[session.token] = _RetainedSession(session, byte_count, expiry_time)
        discard_expired_sessions()


def resume_session(session: Session, previous_token: str, *, restores_view: bool) -> bool:
    """Call `Session.restore` with the session of `previous_token`, and return whether it exists.

    A session that is still connected belongs to a tab that was duplicated, and is not affected.
    """
    with _lock:
        retained = _retained_sessions.pop(previous_token, None)
        previous = retained.session if retained else connected_sessions.get(previous_token)
        if previous is None:
            return False
        session.restore(previous, restores_view=restores_view)
        if retained:
            previous.reset()
        return True


def discard_expired_sessions() -> None:
    """Discard the sessions older than `RETENTION_SECONDS` or beyond `MAX_RETAINED_BYTES`."""
    with _lock:
        total_bytes = sum(retained.byte_count for retained in _retained_sessions.values())
        for token, (session, byte_count, expiry_time) in list(_retained_sessions.items()):
            if total_bytes <= MAX_RETAINED_BYTES and expiry_time > time.monotonic():
                break
            del _retained_sessions[token]
            total_bytes -= byte_count
            session.reset()  # Streamlit may still reference the session itself.
            schedule_memory_release()


def count_bytes(root: object) -> int:
    """Estimate the memory of `root` and its contents, counting each object once."""
    visited_ids, pending, byte_count = set(), [root], 0
    while pending:
        if id(item := pending.pop()) in visited_ids:
            continue
        visited_ids.add(id(item))
        match item:
            case pd.DataFrame():
                byte_count += int(item.memory_usage(deep=True).sum())
            case np.ndarray() if item.dtype == object:
                byte_count += item.nbytes + sum(map(sys.getsizeof, item.flat))
            case object(nbytes=int(item_bytes)):
                byte_count += item_bytes
            case Mapping():
                pending += item.values()
            case list() | tuple() | deque():
                pending += item
            case _:
                byte_count += sys.getsizeof(item)
                if not callable(item):
                    pending += getattr(item, "__dict__", {}).values()
    return byte_count
