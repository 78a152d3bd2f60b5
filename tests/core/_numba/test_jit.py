"""The `kernel` decorator and `CachedDispatcher`."""

from pathlib import Path

import numba
import numpy as np
import pytest

from dtap_core._numba import cache, jit
from dtap_core._numba.cache import CACHE_DIRECTORY
from dtap_core._numba.jit import CachedDispatcher, kernel


@kernel
def scale_first(values, factor):
    return values[0] * factor


@kernel
def add_one(value):
    return value + 1


def test_kernel_caches_in_the_package_directory_without_changing_numba_config(monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", "another-library")
    compiled_kernel = kernel(add_one.py_func)
    assert Path(compiled_kernel.stats.cache_path).is_relative_to(CACHE_DIRECTORY)
    assert numba.config.CACHE_DIR == "another-library"


def overwrite_middle(content):
    middle = len(content) // 2
    return content[:middle] + b"\xff" * 8 + content[middle + 8 :]


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        pytest.param("*.nbi", lambda content: b"", id="empty index"),
        pytest.param("*.nbi", lambda content: content[:-9], id="truncated index"),
        pytest.param("*.nbc", lambda content: content[:99], id="truncated code"),
        pytest.param("*.nbc", overwrite_middle, id="overwritten code"),
    ],
)
def test_damaged_cache_is_rebuilt(tmp_path, monkeypatch, pattern, damage):
    monkeypatch.setattr(jit, "CACHE_DIRECTORY", tmp_path)
    monkeypatch.setattr(cache, "_COMPLETION_MARKER", tmp_path / "complete")
    kernel(add_one.py_func)(1)
    cache.mark_cache_complete()
    (path,) = tmp_path.rglob(pattern)
    path.write_bytes(damage(path.read_bytes()))

    rebuilt_kernel, loaded_kernel = kernel(add_one.py_func), kernel(add_one.py_func)
    assert rebuilt_kernel(1) == 2 and not rebuilt_kernel.stats.cache_hits
    assert not cache.is_cache_complete()
    assert loaded_kernel(1) == 2 and loaded_kernel.stats.cache_hits


def test_only_the_first_call_goes_through_numba_dispatch():
    class CountingKernel:
        overloads = scale_first.overloads
        call_count = 0

        def __call__(self, *arguments):
            self.call_count += 1
            return scale_first(*arguments)

    counting_kernel = CountingKernel()
    dispatcher = CachedDispatcher(counting_kernel)
    assert [dispatcher(np.array([value]), 2.0) for value in (1.0, 2.0, 3.0)] == [2, 4, 6]
    assert counting_kernel.call_count == 1


def test_kernel_with_several_overloads_keeps_numba_dispatch():
    assert add_one(1) == 2  # compiles the integer overload, which would truncate a float
    dispatcher = CachedDispatcher(add_one)
    assert [dispatcher(0.5), dispatcher(1.5)] == [1.5, 2.5]
