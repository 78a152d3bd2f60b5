"""Returning freed memory to the operating system."""

import platform
import subprocess
import sys
import threading

import pytest

from dtap_ui.session import memory

# Prints the resident megabytes that remain after eight concurrent threads each free 24 MB.
ALLOCATION_SCRIPT = """
import threading, psutil
import dtap_ui.components.routes
from dtap_ui.session.memory import _trim_heap

def allocate_block():
    block = b"x" * 24_000_000
    barrier.wait()

bytearray(30_000_000)  # Freeing this raises glibc's threshold for mmap above the block's size.
barrier, start_bytes = threading.Barrier(8), psutil.Process().memory_info().rss
threads = [threading.Thread(target=allocate_block) for _ in range(8)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
_trim_heap()
print((psutil.Process().memory_info().rss - start_bytes) / 1e6)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Arenas are specific to glibc.")
def test_server_returns_the_memory_that_its_threads_free():
    assert float(subprocess.check_output([sys.executable, "-c", ALLOCATION_SCRIPT])) < 12


def test_server_configures_numpy_and_arrow_before_importing_them():
    script = (
        "import dtap_ui.components.routes, numpy, pyarrow;"
        "print(numpy._core.multiarray._get_madvise_hugepage(),"
        " pyarrow.default_memory_pool().backend_name)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False system\n"


def test_calls_within_the_delay_share_one_release(monkeypatch):
    timers, releases = [], []

    def start_timer(_delay_seconds, function):
        if function is not memory._trim_heap:
            timers.append(function)

    monkeypatch.setattr(memory, "_batch_pending", threading.Lock())
    monkeypatch.setattr(memory, "_start_timer", start_timer)
    monkeypatch.setattr(memory, "_release_memory", lambda: releases.append(None))
    for _ in range(3):
        memory.schedule_batched_memory_release()
    assert len(timers) == 1
    timers[0]()
    assert releases
    memory.schedule_batched_memory_release()
    assert len(timers) == 2
