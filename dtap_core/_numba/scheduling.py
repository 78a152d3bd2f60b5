"""An intrinsic that yields to the system's scheduler. `simd.py` describes the conventions."""

import ctypes
import sys
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils

from dtap_core._numba.simd import intrinsic

_SYMBOL = "dtap_yield_cpu"  # a name, because an address would not be valid in cached code

if sys.platform == "win32":
    _function = ctypes.windll.kernel32.SwitchToThread
else:
    _function = ctypes.CDLL(None).sched_yield
binding.add_symbol(_SYMBOL, ctypes.cast(_function, ctypes.c_void_p).value)


@intrinsic
def yield_cpu(_typing_context: Any) -> Any:
    """Let any thread that is waiting for this CPU run."""

    def generate_code(context: Any, builder: Any, _signature: Any, _values: Any) -> Any:
        function_type = ir.FunctionType(ir.IntType(32), [])
        builder.call(cgutils.get_or_insert_function(builder.module, function_type, _SYMBOL), [])
        return context.get_dummy_value()

    return types.none(), generate_code
