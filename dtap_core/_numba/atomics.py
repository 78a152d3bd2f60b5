"""Atomic operations on the elements of an int64 array. `simd.py` describes the conventions.

All are sequentially consistent: a thread that reads a value also sees every earlier write of the
thread that stored it.
"""

from typing import Any

from numba import types

from dtap_core._numba.simd import _get_pointer, intrinsic


@intrinsic
def load_atomic(_typing_context: Any, array: Any, index: Any) -> Any:
    """Return `array[index]`. The compiler cannot move this load out of a loop."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = _get_pointer(context, builder, signature, values, types.int64)
        return builder.load_atomic(pointer, "seq_cst", 8, typ=context.get_value_type(types.int64))

    return types.int64(array, index), generate_code


def _define_update(llvm_operation: str) -> Any:
    def infer_signature(_typing_context: Any, array: Any, index: Any, _value: Any) -> Any:
        def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            pointer = _get_pointer(context, builder, signature, values, types.int64)
            return builder.atomic_rmw(llvm_operation, pointer, values[2], "seq_cst")

        return types.int64(array, index, types.int64), generate_code

    return intrinsic(infer_signature)


# Each takes (array, index, value), combines the element with `value`, and returns its old value.
fetch_add = _define_update("add")
fetch_max = _define_update("max")
