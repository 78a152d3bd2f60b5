"""Calls from one kernel to another by address. `simd.py` describes the conventions.

For a direct call, numba copies the callee into the caller and optimizes it again, which for a
traversal takes several seconds.
"""

from collections.abc import Callable
from typing import Any

import numba
from numba.core import cgutils

from dtap_core._numba.simd import intrinsic

_addresses: dict[Callable[..., Any], int] = {}


def get_kernel_address[**Parameters](
    compiled_kernel: Callable[Parameters, object],
    *arguments: Parameters.args,
    **_keywords: Parameters.kwargs,
) -> int:
    """Return the address of the machine code for `arguments`, whose types must never change."""
    if compiled_kernel not in _addresses:
        compiler: Any = numba
        dispatcher: Any = compiled_kernel
        argument_types = tuple(map(compiler.typeof, arguments))
        dispatcher.compile(argument_types)
        overload = dispatcher.overloads[argument_types]
        name = overload.fndesc.llvm_func_name
        _addresses[compiled_kernel] = overload.library.get_pointer_to_function(name)
    return _addresses[compiled_kernel]


@intrinsic
def call_kernel(typing_context: Any, compiled_kernel: Any, address: Any, arguments: Any) -> Any:
    """Return `compiled_kernel(*arguments)`, given the result of `get_kernel_address` for them."""
    argument_types = tuple(arguments)
    result_type = compiled_kernel.get_call_type(typing_context, argument_types, {}).return_type

    def generate_code(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        convention = context.call_conv
        function_type = convention.get_function_type(result_type, argument_types)
        function = builder.inttoptr(values[1], function_type.as_pointer())
        status, result = convention.call_function(
            builder, function, result_type, argument_types, cgutils.unpack_tuple(builder, values[2])
        )
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    return result_type(compiled_kernel, address, arguments), generate_code
