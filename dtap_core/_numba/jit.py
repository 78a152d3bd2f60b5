"""The decorators that compile kernels, and a dispatcher that skips argument typing."""

from collections.abc import Callable
from typing import Any, cast

import numba
from numba import extending

from dtap_core._numba.cache import CACHE_DIRECTORY, IS_CACHE_WRITABLE
from dtap_core._numba.inline_compiler import InlineCompiler
from dtap_core._numba.kernel_cache import KernelCache

_config: Any = numba.config
_njit: Any = numba.njit

# Kernels allocate nothing, so they need no reference counts, on which threads would contend.
# They are serial: numba's own thread pool can abort a process that enters it from two threads.
_OPTIONS = {"_nrt": False, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls, and cache its machine code in `CACHE_DIRECTORY`."""
    dispatcher = _njit(**_OPTIONS)(function)
    if IS_CACHE_WRITABLE:
        previous_directory, _config.CACHE_DIR = _config.CACHE_DIR, str(CACHE_DIRECTORY)
        try:
            dispatcher._cache = KernelCache(function)
        finally:
            _config.CACHE_DIR = previous_directory
    return cast(Function, dispatcher)


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call, and inline it into each caller."""
    compiled = _njit(
        forceinline=True, no_cpython_wrapper=True, pipeline_class=InlineCompiler, **_OPTIONS
    )(function)
    return cast(Function, compiled)


def jitable[Function: Callable[..., Any]](function: Function) -> Function:
    """Leave a function as Python, and also let kernels call it."""
    return cast(Function, extending.register_jitable(**_OPTIONS)(function))


class CachedDispatcher[**Parameters, Result]:
    """A wrapper that resolves a kernel's overload on the first call only.

    Numba infers the types of dozens of arrays on every call, which for a small input takes as long
    as the pass. Later calls go directly to the machine code, unless the kernel has several
    overloads.

    Parameters
    ----------
    compiled_kernel : callable
        A `kernel`. Pass its arguments by position, with the same types on every call:
        they are not checked again.
    """

    def __init__(self, compiled_kernel: Callable[Parameters, Result]) -> None:
        self._kernel: Any = compiled_kernel
        self._entry_point: Any = compiled_kernel

    def __call__(self, *arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        result: Result = self._entry_point(*arguments, **keywords)
        if self._entry_point is self._kernel and len(self._kernel.overloads) == 1:
            self._entry_point = next(iter(self._kernel.overloads.values())).entry_point
        return result
