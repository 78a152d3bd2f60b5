"""Intrinsics that compute addresses or indices. `simd.py` describes the conventions."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from dtap_core._numba.simd import (
    _INT32,
    _INT64,
    _LANES,
    _LLVM_VECTOR,
    LANE_COUNT,
    _generate_load,
    _get_pointer,
    _shuffle_lanes,
    intrinsic,
)

# Row m lists the true lanes of the bitmask m, and then the others.
_LANES_BY_BITMASK = np.argsort(
    ~np.arange(2**LANE_COUNT)[:, None] >> np.arange(LANE_COUNT) & 1, stable=True
).astype(np.uint8)


@intrinsic
def gather(_typing_context: Any, array: Any, indices: Any, start: Any) -> Any:
    """Return `array[indices[start : start + 8]]`."""

    def generate_code(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        lanes = _LLVM_VECTOR(None)
        for lane in range(LANE_COUNT):
            position = builder.add(values[2], values[2].type(lane))
            pointer = _get_pointer(
                context, builder, types.none(indices, start), (values[1], position), indices.dtype
            )
            index = builder.load(pointer, typ=context.get_value_type(indices.dtype))
            number = _generate_load(
                context, builder, types.float64(array, indices.dtype), (values[0], index)
            )
            lanes = builder.insert_element(lanes, number, _INT32(lane))
        return lanes

    return _LANES(array, indices, start), generate_code


@intrinsic
def prefetch(_typing_context: Any, array: Any, index: Any) -> Any:
    """Prefetch `array[index]` into the CPU cache. `index` may be out of bounds."""

    def generate_code(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        pointer = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        function_type = ir.FunctionType(ir.VoidType(), [pointer.type, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        builder.call(function, [pointer, _INT32(0), _INT32(3), _INT32(1)])
        return context.get_dummy_value()

    return types.none(array, index), generate_code


@intrinsic
def store_lane_indices(
    _typing_context: Any, array: Any, index: Any, first_index: Any, bitmask: Any
) -> Any:
    """Write `first_index` + k from `array[index]` on, for each true lane k of `bitmask`.

    It has no branch, and overwrites eight elements of the int64 `array` whatever the bitmask.
    """

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        table = cgutils.make_bytearray(_LANES_BY_BITMASK.tobytes())
        table_pointer = context.insert_unique_const(builder.module, "lanes_by_bitmask", table)
        row = builder.gep(table_pointer, [_INT32(0), builder.mul(values[3], _INT64(LANE_COUNT))])
        bytes_type, indices_type = (ir.VectorType(ir.IntType(k), LANE_COUNT) for k in (8, 64))
        lanes = builder.load(builder.bitcast(row, bytes_type.as_pointer()), align=1, typ=bytes_type)
        offsets = builder.insert_element(indices_type(None), values[2], _INT32(0))
        offsets = _shuffle_lanes(builder, offsets, [0] * LANE_COUNT)
        pointer = _get_pointer(context, builder, signature, values, types.int64)
        builder.store(
            builder.add(offsets, builder.zext(lanes, indices_type)),
            builder.bitcast(pointer, indices_type.as_pointer()),
            align=8,
        )
        return context.get_dummy_value()

    return types.none(array, index, types.int64, types.int64), generate_code


@intrinsic
def replace_shape(_typing_context: Any, array: Any, shape: Any) -> Any:
    """Return `array` with an equal `shape`, whose constants the compiler can propagate."""

    def generate_code(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        view = context.make_array(array)(context, builder, values[0])
        view.shape = values[1]
        return view._getvalue()

    return array(array, types.UniTuple(types.intp, array.ndim)), generate_code


@intrinsic
def replace_field(_typing_context: Any, record: Any, name: Any, _value: Any) -> Any:
    """Return `record._replace(name=value)`, for a named tuple and a constant string `name`."""
    if not isinstance(name, types.StringLiteral):
        return None  # numba then retries with the literal's type
    position = record.fields.index(name.literal_value)

    def generate_code(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.insert_value(values[0], values[2], position)

    return record(record, name, record[position]), generate_code


@intrinsic
def view_address(_typing_context: Any, address: Any, template: Any) -> Any:
    """View the memory at `address` as an array with the type and shape of `template`."""

    def generate_code(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        array = context.make_array(template)(context, builder, values[1])
        array.data = builder.inttoptr(values[0], array.data.type)
        return array._getvalue()

    return template(address, template), generate_code
