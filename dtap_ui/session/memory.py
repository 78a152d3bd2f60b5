"""Return the memory of closed sessions and discarded runs to the operating system."""

import ctypes
import gc
import os
import sys
import threading
from collections.abc import Callable

# Long enough for a cancelled job to complete its current iteration.
_DELAY_SECONDS = 2.0
# A collection pauses every session for about 0.1 s, so discarded runs share one.
_BATCH_DELAY_SECONDS = 20.0

_M_ARENA_MAX = -8  # From glibc's malloc.h.

_batch_pending = threading.Lock()


def configure_allocators() -> None:
    """Keep freed memory where `malloc_trim` can return it. Call this before threads and NumPy."""
    # glibc would create up to eight arenas per core. Each keeps up to 64 MB of freed memory at its
    # top, which is trimmed only in the main one. Threads hardly contend for a single arena, because
    # they allocate while they hold the GIL, and kernels do not allocate.
    _call_glibc("mallopt", _M_ARENA_MAX, 1)
    # NumPy's request for huge pages outlives the array. Linux then fills trimmed parts of the heap
    # again, 2 MB at a time.
    os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")
    # Arrow's own allocator would keep a second pool of freed memory.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def schedule_memory_release() -> None:
    """Collect garbage and trim the heap after a short delay, on a background thread."""
    _start_timer(_DELAY_SECONDS, _release_memory)


def schedule_batched_memory_release() -> None:
    """Trim the heap after a short delay, and collect garbage once for all calls in a longer one."""

    def release_batch() -> None:
        _batch_pending.release()
        _release_memory()

    _start_timer(_DELAY_SECONDS, _trim_heap)
    if _batch_pending.acquire(blocking=False):
        _start_timer(_BATCH_DELAY_SECONDS, release_batch)


def _start_timer(delay_seconds: float, function: Callable[[], None]) -> None:
    timer = threading.Timer(delay_seconds, function)
    timer.daemon = True
    timer.start()


def _release_memory() -> None:
    gc.collect()
    _trim_heap()


def _trim_heap() -> None:
    # glibc retains freed memory, which the next run's memory guard counts as used.
    _call_glibc("malloc_trim", 0)


def _call_glibc(function_name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), function_name, None)):
        function(*arguments)
