"""Runs the kernels as Python, with NumPy for the SIMD intrinsics, so tests can spy on them."""

import ctypes
import sys

import numpy as np
from numba.core.dispatcher import Dispatcher

from dtap_core._numba.jit import CachedDispatcher
from dtap_core._numba.simd import LANE_COUNT
from dtap_core.backends.kdtree import alpha_rules, rho_rules, specialization, traversal

KERNEL_PACKAGES = ("dtap_core.backends", "dtap_core.messages", "dtap_core.similarity.metrics")


class Vector(np.ndarray):
    """Lanes are values, so `+=` must not modify an array that another variable refers to."""

    def __iadd__(self, other):
        return self + other


def load_lanes(array, index):
    *leading_indices, start = index if isinstance(index, tuple) else (index,)
    return array[*leading_indices, start : start + LANE_COUNT].copy()


def store_lane_indices(array, index, first_index, bitmask):
    lanes = sorted(range(LANE_COUNT), key=lambda lane: not bitmask >> lane & 1)
    array[index : index + LANE_COUNT] = first_index + np.array(lanes)


def view_address(address, template):
    buffer = (ctypes.c_double * template.size).from_address(int(address))
    return np.frombuffer(buffer).reshape(template.shape)


INTRINSICS = {
    "absolute": np.abs,
    "broadcast_scalar": lambda value: np.full(LANE_COUNT, value).view(Vector),
    "count_set_bits": lambda mask: int(mask).bit_count(),
    "count_trailing_zeros": lambda mask: (int(mask) & -int(mask)).bit_length() - 1,
    "gather": lambda array, indices, start: array[indices[start : start + LANE_COUNT]],
    "load": lambda array, index: array[index].copy(),
    "load_lanes": load_lanes,
    "maximum": np.maximum,
    "minimum": np.minimum,
    "prefetch": lambda array, index: None,
    "reduce_max": lambda lanes: float(np.max(lanes)),
    "reduce_min": lambda lanes: float(np.min(lanes)),
    "reduce_sum": lambda lanes: float(np.sum(lanes)),
    "replace_field": lambda record, name, value: record._replace(**{name: value}),
    "replace_shape": lambda array, shape: array.reshape(shape),
    "square_root": np.sqrt,
    "store": lambda array, index, value: array.__setitem__(index, value),
    "store_lane_indices": store_lane_indices,
    "to_bitmask": lambda mask: sum(1 << int(lane) for lane in np.flatnonzero(mask)),
    "view_address": view_address,
    "where": lambda mask, if_true, if_false: np.where(mask, if_true, if_false)[()],
}


def interpret_kernels(monkeypatch):
    """Replace the kernels of the passes by their Python source."""
    modules = [module for name, module in sys.modules.items() if name.startswith(KERNEL_PACKAGES)]
    for module in modules:
        for name, value in list(vars(module).items()):
            if name in INTRINSICS:
                monkeypatch.setattr(module, name, INTRINSICS[name])
            elif isinstance(value, Dispatcher):
                monkeypatch.setattr(module, name, value.py_func)
            elif isinstance(value, CachedDispatcher):
                monkeypatch.setattr(module, name, value._kernel.py_func)
    for module in (traversal, specialization):
        monkeypatch.setattr(module, "inline", lambda function: function)
    for rules in (alpha_rules, rho_rules):
        traverse_subtree = traversal.create_traversal(
            rules.score_node_pair, rules.run_base_case, rules.describe_node_pair
        )
        monkeypatch.setattr(rules, "_traverse_subtree", traverse_subtree)


def spy_on(monkeypatch, module, name):
    """Return a list that receives the arguments of each later call to `module.name`."""
    function, calls = getattr(module, name), []

    def record_call(*arguments):
        calls.append(arguments)
        return function(*arguments)

    monkeypatch.setattr(module, name, record_call)
    return calls
