"""SIMD intrinsics: a vector of eight floats that kernels use like a scalar.

`load(array, g)` returns the eight lanes of `array[g]`, or a float if `array[g]` is a scalar. The
arithmetic, comparisons and reductions accept either, so each equation is written once for the
tree, which updates eight adjacent rows at a time, and for the neighbour lists, which update one.
LLVM maps the lanes onto the processor's vector instructions.

Each `@intrinsic` takes numba's typing context and the types of its arguments, and returns a
signature and a code generator. Kernels call it without the context.
"""

import ctypes
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.cpython.unsafe import numbers
from numba.extending import lower_builtin, models, register_model, type_callable

from dtap_core.arrays import Floats

LANE_COUNT = 8
MASK_BITS = 64  # the number of test results that one integer bitmask holds
type Lanes = Any  # a vector of LANE_COUNT floats, or one float

intrinsic: Callable[[Any], Any] = extending.intrinsic
count_trailing_zeros: Any = numbers.trailing_zeros  # of a bitmask: its first true lane

_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
_LLVM_VECTOR = ir.VectorType(ir.DoubleType(), LANE_COUNT)
_FMA_FLAGS = ("contract",)  # multiply-add only; other fast-math flags would break infinities


def get_address(array: Floats) -> int:
    """Return `array.ctypes.data` of a writable, contiguous array, several times faster."""
    return ctypes.addressof(ctypes.c_char.from_buffer(array.data))


def allocate_aligned(*shape: int, allocate: Callable[[int], Floats] = np.zeros) -> Floats:
    """Allocate a 64-byte-aligned array, padded so that it shares no cache line with another."""
    size = math.prod(shape)
    buffer = allocate(size + 2 * LANE_COUNT)
    offset = -get_address(buffer) // 8 % LANE_COUNT
    return buffer[offset : offset + size].reshape(shape)


class _VectorType(types.Type):
    def __init__(self, name: str, llvm_type: Any) -> None:
        super().__init__(name)
        self.llvm_type = llvm_type


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _VectorType) -> None:
        super().__init__(manager, vector, vector.llvm_type)


_LANES = _VectorType("lanes", _LLVM_VECTOR)
_MASK = _VectorType("mask", ir.VectorType(ir.IntType(1), LANE_COUNT))


def _shuffle_lanes(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT32, LANE_COUNT)(order))


def _cast_operand(
    context: Any, builder: Any, value: Any, source_type: Any, target_type: Any
) -> Any:
    """Cast a scalar to float64, and broadcast it if `target_type` is a vector."""
    if source_type == _LANES:
        return value
    value = context.cast(builder, value, source_type, types.float64)
    if target_type != _LANES:
        return value
    return _shuffle_lanes(
        builder, builder.insert_element(_LLVM_VECTOR(None), value, _INT32(0)), [0] * LANE_COUNT
    )


def _get_result_type(*operands: Any) -> Any:
    return _LANES if _LANES in operands else types.float64


def _define_operator(function: Any, result: Any, emit: Callable[..., Any]) -> None:
    @type_callable(function)
    def infer_type(_context: Any) -> Any:
        return lambda left, right: result if _LANES in (left, right) else None

    @lower_builtin(function, _VectorType, _VectorType)
    @lower_builtin(function, _VectorType, types.Number)
    @lower_builtin(function, types.Number, _VectorType)
    def lower_operator(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_cast_operand(context, builder, *pair, _LANES) for pair in pairs))


def _emit_add(builder: Any, x: Any, y: Any) -> Any:
    return builder.fadd(x, y, flags=_FMA_FLAGS)


def _emit_max(builder: Any, x: Any, y: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", x, y), x, y)


def _emit_min(builder: Any, x: Any, y: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", x, y), x, y)


_define_operator(operator.add, _LANES, _emit_add)
_define_operator(operator.iadd, _LANES, _emit_add)
_define_operator(operator.sub, _LANES, lambda b, x, y: b.fsub(x, y, flags=_FMA_FLAGS))
_define_operator(operator.mul, _LANES, lambda b, x, y: b.fmul(x, y, flags=_FMA_FLAGS))
_define_operator(operator.truediv, _LANES, lambda b, x, y: b.fdiv(x, y))
_define_operator(operator.gt, _MASK, lambda b, x, y: b.fcmp_ordered(">", x, y))
_define_operator(operator.ge, _MASK, lambda b, x, y: b.fcmp_ordered(">=", x, y))
_define_operator(operator.eq, _MASK, lambda b, x, y: b.fcmp_ordered("==", x, y))


def _call_llvm_intrinsic(builder: Any, name: str, value: Any) -> Any:
    """Emit a call to the overload of `name` that maps a float to a float, or lanes to lanes."""
    name += ".v8f64" if value.type == _LLVM_VECTOR else ".f64"
    function_type = ir.FunctionType(value.type, [value.type])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, function_type, name), [value]
    )


def _hide_constant(builder: Any, value: Any) -> Any:
    """Hide a constant: on x86, LLVM makes max(x, y) two instructions if it sees that y is 0."""
    if not builder.module.triple.startswith("x86"):
        return value
    return _call_llvm_intrinsic(builder, "llvm.arithmetic.fence", value)


def _define_elementwise(emit: Callable[..., Any]) -> Any:
    def infer_signature(_typing_context: Any, x: Any, y: Any) -> Any:
        result = _get_result_type(x, y)

        def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            pairs = zip(values, signature.args, strict=True)
            left, right = (_cast_operand(context, builder, *pair, result) for pair in pairs)
            return emit(builder, left, right if x == y else _hide_constant(builder, right))

        return result(x, y), generate_code

    return intrinsic(infer_signature)


def _define_reduction(emit: Callable[..., Any]) -> Any:
    def infer_signature(_typing_context: Any, x: Any) -> Any:
        def generate_code(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            (value,) = values
            if x != _LANES:
                return value
            for half in (4, 2, 1):
                value = emit(
                    builder, value, _shuffle_lanes(builder, value, [k ^ half for k in range(8)])
                )
            return builder.extract_element(value, _INT32(0))

        return types.float64(x), generate_code

    return intrinsic(infer_signature)


def _define_unary(llvm_name: str) -> Any:
    def infer_signature(_typing_context: Any, x: Any) -> Any:
        def generate_code(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            return _call_llvm_intrinsic(builder, llvm_name, values[0])

        result = _get_result_type(x)
        return result(result), generate_code

    return intrinsic(infer_signature)


absolute = _define_unary("llvm.fabs")
square_root = _define_unary("llvm.sqrt")
maximum = _define_elementwise(_emit_max)
minimum = _define_elementwise(_emit_min)
reduce_sum = _define_reduction(_emit_add)
reduce_max = _define_reduction(_emit_max)
reduce_min = _define_reduction(_emit_min)


@intrinsic
def broadcast_scalar(_typing_context: Any, number: Any) -> Any:
    """Return a vector with `number` in every lane."""

    def generate_code(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return _cast_operand(context, builder, values[0], number, _LANES)

    return _LANES(number), generate_code


@intrinsic
def extract_lane(_typing_context: Any, lanes: Any, lane: Any) -> Any:
    """Return `lanes[lane]`."""

    def generate_code(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.extract_element(*values)

    return types.float64(lanes, lane), generate_code


@intrinsic
def where(_typing_context: Any, mask: Any, if_true: Any, if_false: Any) -> Any:
    """Select `if_true` or `if_false` in each lane, like `numpy.where`."""
    result = _LANES if mask == _MASK else types.float64

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values[1:], signature.args[1:], strict=True)
        return builder.select(
            values[0], *(_cast_operand(context, builder, *p, result) for p in pairs)
        )

    return result(mask, if_true, if_false), generate_code


@intrinsic
def to_bitmask(_typing_context: Any, mask: Any) -> Any:
    """Convert `mask` to an integer whose bit k is lane k."""

    def generate_code(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        packed = builder.bitcast(values[0], ir.IntType(LANE_COUNT)) if mask == _MASK else values[0]
        return builder.zext(packed, ir.IntType(64))

    return types.int64(mask), generate_code


@intrinsic
def count_set_bits(_typing_context: Any, bitmask: Any) -> Any:
    """Return the number of true lanes in `bitmask`."""

    def generate_code(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.ctpop(values[0])

    return types.int64(types.int64), generate_code


def _get_pointer(context: Any, builder: Any, signature: Any, values: Any, item_type: Any) -> Any:
    """Emit a pointer to `array[index]`, the first two arguments. Negative indices do not wrap."""
    array_type, index_type = signature.args[:2]
    if isinstance(index_type, types.BaseTuple):
        typed_indices = zip(
            cgutils.unpack_tuple(builder, values[1]), signature.args[1], strict=True
        )
    else:
        typed_indices = zip([values[1]], [index_type], strict=True)
    index = [context.cast(builder, *pair, types.intp) for pair in typed_indices]
    array = context.make_array(array_type)(context, builder, values[0])
    if item_type == _LANES and len(index) < array_type.ndim:
        # The last axis is the lanes. Its constant length simplifies the address.
        if context.enable_boundscheck:
            last_lane = builder.sub(builder.extract_value(array.shape, len(index)), _INT64(1))
            cgutils.do_boundscheck(context, builder, last_lane, _INT64(LANE_COUNT))
        else:
            array.shape = builder.insert_value(array.shape, _INT64(LANE_COUNT), len(index))
    index += [_INT64(0)] * (array_type.ndim - len(index))
    pointer = cgutils.get_item_pointer(
        context, builder, array_type, array, index, boundscheck=context.enable_boundscheck
    )
    return builder.bitcast(pointer, context.get_value_type(item_type).as_pointer())


def _get_item_type(array: Any, index: Any) -> Any:
    index_count = len(index) if isinstance(index, types.BaseTuple) else 1
    return {0: types.float64, 1: _LANES}[array.ndim - index_count]


def _generate_load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    pointer = _get_pointer(context, builder, signature, values, signature.return_type)
    return builder.load(pointer, align=8, typ=context.get_value_type(signature.return_type))


@intrinsic
def load(_typing_context: Any, array: Any, index: Any) -> Any:
    """Return `array[index]`: a vector if one axis remains, otherwise a float."""
    return _get_item_type(array, index)(array, index), _generate_load


@intrinsic
def load_lanes(_typing_context: Any, array: Any, index: Any) -> Any:
    """Return the eight consecutive values that start at `array[index]`, as float64."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if array.dtype == types.float64:
            return _generate_load(context, builder, signature, values)
        vector_type = ir.VectorType(ir.FloatType(), LANE_COUNT)
        pointer = _get_pointer(context, builder, signature, values, types.float32)
        pointer = builder.bitcast(pointer, vector_type.as_pointer())
        return builder.fpext(builder.load(pointer, align=4, typ=vector_type), _LLVM_VECTOR)

    return _LANES(array, index), generate_code


@intrinsic
def load_masked(_typing_context: Any, array: Any, index: Any, count: Any) -> Any:
    """Like `load_lanes`, but read at most `count` values and set the other lanes to zero."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = _get_pointer(context, builder, signature, values, _LANES)
        limit = _cast_operand(context, builder, values[2], count, _LANES)
        mask = builder.fcmp_ordered("<", _LLVM_VECTOR([float(k) for k in range(LANE_COUNT)]), limit)
        arguments = [pointer, _INT32(8), mask, _LLVM_VECTOR([0.0] * LANE_COUNT)]
        function_type = ir.FunctionType(_LLVM_VECTOR, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(
            builder.module, function_type, "llvm.masked.load.v8f64.p0"
        )
        return builder.call(function, arguments)

    return _LANES(array, index, count), generate_code


@intrinsic
def store(_typing_context: Any, array: Any, index: Any, value: Any) -> Any:
    """Set `array[index] = value`, broadcasting a float if one axis remains."""
    item_type = _get_item_type(array, index)

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = _get_pointer(context, builder, signature, values, item_type)
        builder.store(
            _cast_operand(context, builder, values[2], value, item_type), pointer, align=8
        )
        return context.get_dummy_value()

    return types.none(array, index, value), generate_code
