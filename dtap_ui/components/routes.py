"""The server's HTTP routes and lifespan.

The server answers no request until this module is imported, so it defers the app's own imports.
They then load while the browser is loading Streamlit.
"""

import asyncio
import gc
import socket
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

import psutil
from starlette.formparsers import MultiPartParser
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.staticfiles import StaticFiles
from streamlit import delta_generator, net_util, runtime
from streamlit.components.v2.component_manager import BidiComponentManager

from dtap_ui.components.preloading import PreloadMiddleware
from dtap_ui.data.site import STATIC_DIRECTORY
from dtap_ui.session.memory import configure_allocators, schedule_memory_release

# Compressing would take longer than sending.
_UNCOMPRESSED_HEADERS = {"Content-Encoding": "identity"}
# On a persistent connection, Nagle's algorithm would delay responses where it cannot be disabled.
_MESSAGE_HEADERS = {"Cache-Control": "no-store", "Connection": "close", **_UNCOMPRESSED_HEADERS}

_EXPIRY_INTERVAL_SECONDS = 60
# A request releases the GIL dozens of times. Beside a busy thread, it waits this long each time.
_GIL_SWITCH_SECONDS = 0.0005

# Streamlit would ask an outside service for this machine's address: to print it, and to check the
# origin of a foreign WebSocket. It has no option against that.
net_util.get_external_ip = lambda: None  # type: ignore[assignment]
# The first element would spend 0.1 s on finding out whether to warn about running in a REPL.
delta_generator._use_warning_has_been_displayed = True
# Streamlit would read every installed package's metadata, to find components that DTAP never uses.
BidiComponentManager.discover_and_register_components = lambda *_, **__: None  # type: ignore[method-assign]
# Starlette would write an upload above 1 MB to a temporary file. Zero means never.
MultiPartParser.spool_max_size = 0
# For `streamlit run app.py`, which does not pass through server.py.
configure_allocators()

_assets = StaticFiles()
_assets.all_directories = [STATIC_DIRECTORY, Path(str(files("plotly") / "package_data"))]


@asynccontextmanager
async def manage_lifespan(app: object) -> AsyncIterator[None]:
    """Start the server's background work at startup, and cancel it at shutdown."""
    sys.setswitchinterval(_GIL_SWITCH_SECONDS)
    _disable_nagle_algorithm()
    threading.Thread(target=_preload_app, name="preload", daemon=True).start()
    expiry_task = asyncio.create_task(_expire_sessions_periodically())
    yield
    from dtap_ui.jobs.job import cancel_all_jobs

    expiry_task.cancel()
    cancel_all_jobs()


def _disable_nagle_algorithm() -> None:
    """Set TCP_NODELAY on the listening socket, whose connections inherit it.

    Streamlit creates the socket without a protocol number, so asyncio omits this. The last part of
    a response or of a script run then waits 40 ms for the browser's delayed acknowledgement.
    """
    with suppress(OSError, psutil.Error):
        for connection in psutil.Process().net_connections("tcp"):
            if connection.status == psutil.CONN_LISTEN and connection.fd >= 0:  # −1 on Windows
                with socket.fromfd(connection.fd, connection.family, connection.type) as listener:
                    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def _preload_app() -> None:
    """Load what the first page needs, and then the kernels."""
    gc.disable()
    try:
        import dtap_ui.components.layout
        import dtap_ui.components.player  # noqa: F401
        from dtap_ui.data.catalogue import Choice, load
        from dtap_ui.jobs import kernel_loader

        load(Choice())
    finally:
        gc.freeze()  # Objects created by imports never need collecting.
        gc.enable()
    kernel_loader.start_loading()


async def _expire_sessions_periodically() -> None:
    while True:
        await asyncio.sleep(_EXPIRY_INTERVAL_SECONDS)
        from dtap_ui.session.retention import discard_expired_sessions

        discard_expired_sessions()
        if expire_streamlit_sessions():
            schedule_memory_release()


def expire_streamlit_sessions() -> int:
    """Discard Streamlit's expired sessions, and return their number.

    The widgets of a disconnected session refer to its dataset and its uploads. Streamlit removes an
    expired one only when another tab disconnects.
    """
    session_manager: Any = runtime.get_instance()._session_mgr
    return len(session_manager._session_storage._cache.expire())


async def _serve_asset(request: Request) -> Response:
    response = await _assets.get_response(request.path_params["name"], request.scope)
    response.headers.update({"Cache-Control": "no-cache", **_UNCOMPRESSED_HEADERS})
    return response


def _serve_message(request: Request) -> Response:
    from dtap_ui.components.endpoints import dispatch_request

    return Response(dispatch_request(request), headers=_MESSAGE_HEADERS)


# `base` matches the prefix that `server.baseUrlPath` adds.
ROUTES = [
    Route("/{base:path}dtap-live/assets/{name}", _serve_asset),
    Route("/{base:path}dtap-live/{name}", _serve_message, methods=["POST"]),
]
MIDDLEWARE = [Middleware(PreloadMiddleware)]
