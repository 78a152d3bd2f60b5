"""The expiry of the sessions that Streamlit keeps for reconnection."""

import weakref
from types import SimpleNamespace
from unittest.mock import Mock

from streamlit import runtime
from streamlit.runtime.memory_session_storage import MemorySessionStorage
from streamlit.runtime.session_manager import SessionInfo
from streamlit.runtime.websocket_session_manager import WebsocketSessionManager

from dtap_ui.components.routes import expire_streamlit_sessions


class DisconnectedSession:
    id = "disconnected"


def test_expired_session_is_freed_without_a_later_connection(monkeypatch):
    storage = MemorySessionStorage(ttl_seconds=0)
    manager = WebsocketSessionManager(storage, Mock(), Mock(), None)
    monkeypatch.setattr(runtime, "get_instance", lambda: SimpleNamespace(_session_mgr=manager))
    session = DisconnectedSession()
    session_reference = weakref.ref(session)
    storage.save(SessionInfo(client=None, session=session))
    del session
    assert session_reference() is not None
    assert expire_streamlit_sessions() == 1
    assert session_reference() is None
