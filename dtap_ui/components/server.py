"""The server's process: runs Streamlit, prints the app's URL and opens a browser on it."""

import gc
import runpy
import signal
import sys
import threading
import time
import webbrowser

from dtap_ui.session.memory import configure_allocators

_POLL_SECONDS = 0.05


def run_server(opens_browser: bool) -> None:
    """Run Streamlit's command line on `sys.argv`, until it is interrupted."""
    # The server re-raises SIGINT after its shutdown, which Streamlit would report as an error.
    signal.signal(signal.SIGINT, lambda *_: sys.exit(0))
    configure_allocators()
    gc.disable()  # Until the imports end, in routes.py.
    import streamlit  # noqa: F401  # Imported first, since two threads must not race to do so.

    threading.Thread(target=_announce_url, args=(opens_browser,), daemon=True).start()
    runpy.run_module("streamlit", run_name="__main__", alter_sys=True)


def _announce_url(opens_browser: bool) -> None:
    from streamlit import config, runtime

    # The runtime is created once the socket is bound, so the port is then final.
    while not runtime.exists():
        time.sleep(_POLL_SECONDS)
    address, port = config.get_option("server.address"), config.get_option("server.port")
    is_public = address in (None, "", "0.0.0.0", "::")
    host = "localhost" if is_public else f"[{address}]" if ":" in address else address
    scheme = "https" if config.get_option("server.sslCertFile") else "http"
    url = f"{scheme}://{host}:{port}/{config.get_option('server.baseUrlPath').strip('/')}"
    scope = ", and on this port of every address of this machine" if is_public else ""
    print(f"DTAP is at {url}{scope}\nPress Ctrl-C to stop it.", flush=True)
    if opens_browser:
        webbrowser.open(url)
