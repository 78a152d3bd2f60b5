"""Load or compile the engine's kernels without blocking the pages."""

import atexit
import os
import subprocess
import sys
import threading
from functools import cache
from pathlib import Path

import dtap_core

_CANCELLATION_CHECK_SECONDS = 0.1

_loaded = threading.Event()
_compiling = threading.Event()


@cache
def start_loading() -> None:
    """Start loading the kernels on a background thread, once per process."""
    threading.Thread(target=_load_kernels, name="kernels", daemon=True).start()


def wait_until_loaded(cancellation: dtap_core.CancellationToken) -> None:
    """Block until the kernels are loaded.

    Raises
    ------
    concurrent.futures.CancelledError
        If `cancellation` is cancelled first.
    """
    start_loading()
    while not _loaded.wait(_CANCELLATION_CHECK_SECONDS):
        cancellation.raise_if_cancelled()
    cancellation.raise_if_cancelled()


def is_compiling() -> bool:
    """Return whether the kernels were missing from numba's cache and are being compiled."""
    return _compiling.is_set()


def _load_kernels() -> None:
    try:
        if not dtap_core.are_kernels_compiled():
            _compiling.set()
            _compile_in_subprocesses()
        dtap_core.compile_kernels()
    finally:
        _compiling.clear()
        _loaded.set()


def _compile_in_subprocesses() -> None:
    """Fill numba's cache from other processes, because compiling here would hold the GIL."""
    compilers = [_start_compiler(is_reversed=False)]
    if (os.process_cpu_count() or 1) > 1:
        compilers.append(_start_compiler(is_reversed=True))
    for compiler in compilers:
        compiler.wait()


def _start_compiler(*, is_reversed: bool) -> subprocess.Popen[bytes]:
    compiler = subprocess.Popen(
        [sys.executable, "-c", f"import dtap_core; dtap_core.compile_kernels({is_reversed=})"],
        cwd=Path(dtap_core.__file__).parents[1],
        start_new_session=True,  # Ctrl-C reaches only the server, whose exit kills this process.
    )
    atexit.register(compiler.kill)
    return compiler
