"""Each SIMD intrinsic against the equivalent NumPy expression."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from dtap_core._numba import addressing, simd
from dtap_core._numba.jit import kernel
from dtap_core._numba.simd import LANE_COUNT, allocate_aligned, load, store

# Kernels cannot allocate, so each one below writes its vectors to `output`.


@kernel
def apply_elementwise(x, y, output):
    for g in range(len(x)):
        left, right = load(x, g), load(y, g)
        store(output, (0, g), left + right)
        store(output, (1, g), left - right)
        store(output, (2, g), left * right)
        store(output, (3, g), left / right)
        store(output, (4, g), simd.maximum(left, right))
        store(output, (5, g), simd.minimum(left, right))
        store(output, (6, g), simd.where(left > right, left, -1))
        store(output, (7, g), 1 - simd.maximum(left, 0.0))


@kernel
def compute_bitmasks(x, y):
    left, right = load(x, 0), load(y, 0)
    greater, at_least = simd.to_bitmask(left > right), simd.to_bitmask(left >= right)
    return greater, at_least, simd.to_bitmask(left == right), simd.count_trailing_zeros(at_least)


@kernel
def compute_reductions(x):
    lanes = load(x, 0)
    return simd.reduce_sum(lanes), simd.reduce_max(lanes), simd.reduce_min(lanes)


@kernel
def broadcast_lanes(x, output):
    for lane in range(LANE_COUNT):
        store(output, lane, simd.broadcast_scalar(simd.extract_lane(load(x, 0), lane)))


@kernel
def load_vectors(values, indices, start, count, output):
    addressing.prefetch(values, 10**12)
    store(output, 0, simd.load_lanes(values, start))
    store(output, 1, simd.load_masked(values, start, count))
    store(output, 2, addressing.gather(values, indices, start))


@kernel
def read_address(address, template, index):
    return load(addressing.view_address(address, template), index)


@pytest.mark.parametrize("shape", [(40, LANE_COUNT), (320,)], ids=["vector", "scalar"])
def test_elementwise_operations_match_numpy(shape):
    rng = np.random.default_rng(0)
    x, y = rng.choice([-np.inf, -1e200, -2.5, -0.1, 0.0, 0.1, 3.0, np.inf], (2, *shape))
    output = np.empty((8, *shape))
    apply_elementwise(x, y, output)
    with np.errstate(all="ignore"):
        arithmetic = [x + y, x - y, x * y, x / y]
    selections = [np.maximum(x, y), np.minimum(x, y), np.where(x > y, x, -1), 1 - np.maximum(x, 0)]
    assert_array_equal(output, arithmetic + selections)


def test_bit_k_of_a_bitmask_is_lane_k():
    x, y = np.array([[0, 0, 1, 2, np.nan, 2, -np.inf, np.inf]]), np.ones((1, LANE_COUNT))
    assert compute_bitmasks(x, y) == (0b10101000, 0b10101100, 0b00000100, 2)


def test_scalar_comparison_sets_only_bit_zero():
    assert compute_bitmasks(np.array([2.0]), np.array([1.0])) == (1, 1, 0, 0)


@pytest.mark.parametrize("shift", range(LANE_COUNT))
def test_reductions_include_every_lane(shift):
    x = np.roll([1.0, -2, 4, 8, -16, 32, 64, 128], shift)
    assert compute_reductions(x[None]) == (x.sum(), 128, -16)


def test_reductions_of_a_scalar_return_it():
    assert compute_reductions(np.array([-3.5])) == (-3.5, -3.5, -3.5)


def test_extract_lane_and_broadcast_scalar():
    x, output = np.arange(1.0, 9)[None], np.zeros((LANE_COUNT, LANE_COUNT))
    broadcast_lanes(x, output)
    assert_array_equal(output, np.tile(x.T, LANE_COUNT))


@pytest.mark.parametrize("count", [-1, 0, 1, 5, 8, 20])
def test_unaligned_masked_and_gathered_loads(count):
    rng = np.random.default_rng(0)
    values, indices = rng.random(30), rng.permutation(30).astype(np.int32)
    output = np.empty((3, LANE_COUNT))
    load_vectors(values, indices, 3, count, output)
    masked = np.where(np.arange(LANE_COUNT) < count, values[3:11], 0)
    assert_array_equal(output, [values[3:11], masked, values[indices[3:11]]])


def test_view_address_reads_another_array_with_the_template_shape():
    template, target = np.zeros((3, 4)), np.arange(12.0).reshape(3, 4)
    assert read_address(target.ctypes.data, template, (2, 1)) == 9


@pytest.mark.parametrize("shape", [(1,), (7,), (3, LANE_COUNT), (2, 3, 5)])
def test_allocate_aligned_owns_whole_cache_lines(shape):
    for array in [allocate_aligned(*shape) for _ in range(20)]:
        assert array.shape == shape and array.flags.c_contiguous and not array.any()
        assert array.ctypes.data % 64 == 0
        last_line_end = array.ctypes.data + -(-array.nbytes // 64) * 64
        assert last_line_end <= array.base.ctypes.data + array.base.nbytes


@kernel
def store_all_lane_indices(output):
    for bitmask in range(len(output)):
        addressing.store_lane_indices(output, (bitmask, 1), 1000, bitmask)


def test_lane_indices_match_the_set_bits_of_every_bitmask():
    output = np.full((2**LANE_COUNT, LANE_COUNT + 2), -1)
    store_all_lane_indices(output)
    for bitmask, row in enumerate(output):
        expected = [1000 + lane for lane in range(LANE_COUNT) if bitmask >> lane & 1]
        assert row[1 : 1 + len(expected)].tolist() == expected
    assert (output[:, [0, -1]] == -1).all()
