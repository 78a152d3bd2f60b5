"""The recent values of γ, a and ρ, from which any untracked availability is replayed."""

import math
from typing import Any, NamedTuple

import numpy as np

from dtap_core._numba.addressing import view_address
from dtap_core._numba.jit import inline, kernel
from dtap_core._numba.simd import (
    LANE_COUNT,
    Lanes,
    allocate_aligned,
    broadcast_scalar,
    get_address,
    load,
    load_lanes,
    maximum,
    minimum,
    reduce_sum,
)
from dtap_core.arrays import Floats, Ints
from dtap_core.messages.state import IterationState

MIN_TOTAL_COEFFICIENT = 1e-14  # iterations whose coefficients sum to less change no message
CHUNK_LENGTH = 2 * LANE_COUNT  # iterations per chunk
# A batch ends with its chunk, and on a small tree a new batch costs as much as three iterations.
MAX_SMALL_TREE_SLOTS, SMALL_TREE_CHUNK_LENGTH = 2_048, 56


class HistoryView(NamedTuple):
    """The history in a form that kernels can read: chunks of iterations, oldest first."""

    coefficients: Floats  # (chunks, chunk length): κ_s, the weight of iteration s in a damped sum
    gamma: Floats  # (chunks, chunk length)
    damping: Floats  # (chunks, chunk length)
    addresses: Ints  # (chunks, 2): the memory addresses of each chunk's a and ρ
    a: Floats  # the newest chunk, (groups, chunk length[, lanes])
    rho: Floats  # the newest chunk, (slots, chunk length)
    position: int  # the index of the current iteration in the newest chunk


@inline
def compute_availability(rho: Lanes, responsibility: Lanes) -> Lanes:
    """Return the undamped A_ij = min(0, ρ_j − max(0, R_ij))."""
    return minimum(rho - maximum(responsibility, 0.0), 0.0)


@inline
def replay_availability(
    history: HistoryView, newest_a: Floats, g: int, j: int, similarity: Lanes
) -> Lanes:
    """Return A_ij = Σ_s κ_s · min(0, ρ_j^s − max(0, γ^s·S_ij + a_i^s)) for the rows of group `g`.

    `newest_a` is `history.a`. Numba removes a branch on `ndim` only for a direct argument.
    """
    chunk_count, chunk_length = history.coefficients.shape
    availability = broadcast_scalar(0.0)
    for chunk in range(chunk_count):
        a = view_address(history.addresses[chunk, 0], newest_a)
        rho = view_address(history.addresses[chunk, 1], history.rho)
        if newest_a.ndim == 3:  # the lanes are eight rows
            for s in range(chunk_length if chunk < chunk_count - 1 else history.position):
                responsibility = load(history.gamma, (chunk, s)) * similarity + load(a, (g, s))
                term = compute_availability(load(rho, (j, s)), responsibility)
                availability += load(history.coefficients, (chunk, s)) * term
        else:  # the group is one row, so the lanes are eight iterations
            for s in range(0, chunk_length, LANE_COUNT):
                gamma = load_lanes(history.gamma, (chunk, s))
                responsibility = gamma * similarity + load_lanes(a, (g, s))
                term = compute_availability(load_lanes(rho, (j, s)), responsibility)
                availability += load_lanes(history.coefficients, (chunk, s)) * term
    if newest_a.ndim == 3:
        return availability
    return reduce_sum(availability)


@inline
def resume_availability(
    history: HistoryView, g: int, j: int, messages: tuple[Lanes, Lanes, Lanes], missed_count: int
) -> Lanes:
    """Return A_ij of a pair that missed the last `missed_count` updates, while c_ij only decayed.

    `messages` is S_ij, the A_ij before those updates, and the c_ij after them. Each term is that of
    `replay_availability` with κ_s moved inside, where κ_s·c_ij^s = (1 − λ_s)·c_ij.
    """
    similarity, old_availability, correction = messages
    chunk_count, chunk_length = history.coefficients.shape
    availability, decay = broadcast_scalar(0.0), 1.0
    chunk, stop = chunk_count - 1, history.position
    while missed_count > 0:
        a = view_address(history.addresses[chunk, 0], history.a)
        rho = view_address(history.addresses[chunk, 1], history.rho)
        for s in range(max(stop - missed_count, 0), stop):
            coefficient = load(history.coefficients, (chunk, s))
            damping = load(history.damping, (chunk, s))
            uncorrected = load(history.gamma, (chunk, s)) * similarity + load(a, (g, s))
            responsibility = coefficient * uncorrected + (1.0 - damping) * correction
            availability += compute_availability(coefficient * load(rho, (j, s)), responsibility)
            decay *= damping
        chunk, stop, missed_count = chunk - 1, chunk_length, missed_count - stop
    return decay * old_availability + availability


@kernel
def record_iteration(
    coefficients: Floats, gammas: Floats, dampings: Floats, position: int, current: IterationState
) -> None:
    """Scale the older coefficients by λ, and fill `position` of the last chunk.

    It takes fields of `HistoryView`, whose type differs by backend, so as to have one overload.
    """
    chunk_count, chunk_length = coefficients.shape
    for chunk in range(chunk_count):
        for s in range(chunk_length):
            coefficients[chunk, s] *= current.damping
    coefficients[chunk_count - 1, position] = 1.0 - current.damping
    gammas[chunk_count - 1, position] = current.gamma
    dampings[chunk_count - 1, position] = current.damping


class MessageHistory:
    """The owner of the chunks. It reuses a chunk once its coefficients have decayed to nothing.

    Parameters
    ----------
    group_shape : tuple of int
        The shape of a vector over the rows: (groups, lanes) or (groups,).
    is_damped : bool
        False if the damping of the messages is always 0, so that one iteration is enough.

    Attributes
    ----------
    chunk_length : int
        The number of iterations in a chunk.
    oldest_iteration : int
        The first iteration that is still stored.
    """

    def __init__(self, group_shape: tuple[int, ...], *, is_damped: bool) -> None:
        min_chunk_length = 1 if len(group_shape) == 2 else LANE_COUNT
        is_small_tree = len(group_shape) == 2 and math.prod(group_shape) <= MAX_SMALL_TREE_SLOTS
        damped_chunk_length = SMALL_TREE_CHUNK_LENGTH if is_small_tree else CHUNK_LENGTH
        self.chunk_length = damped_chunk_length if is_damped else min_chunk_length
        self._a_shape = (group_shape[0], self.chunk_length, *group_shape[1:])
        self._rho_shape = (math.prod(group_shape), self.chunk_length)
        self._chunks: list[tuple[Floats, Floats]] = []
        self._coefficients, self._gamma, self._damping = np.zeros((3, 0, self.chunk_length))
        self._addresses = np.zeros((0, 2), np.int64)
        self._position = self.chunk_length
        self.oldest_iteration = 1

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._update_addresses()

    @property
    def nbytes(self) -> int:
        """The size of the chunks."""
        return sum(a.nbytes + rho.nbytes for a, rho in self._chunks)

    def begin_iteration(self) -> HistoryView:
        """Return the history at a free position. Later positions of its chunk are free too."""
        if self._position == self.chunk_length:
            self._add_chunk()
        a, rho = self._chunks[-1]
        return HistoryView(
            coefficients=self._coefficients,
            gamma=self._gamma,
            damping=self._damping,
            addresses=self._addresses,
            a=a,
            rho=rho,
            position=self._position,
        )

    def finish_iterations(self, count: int) -> None:
        """Move past `count` positions, for each of which `record_iteration` has been called."""
        self._position += count

    def _add_chunk(self) -> None:
        expired_iterations = int(self._coefficients.cumsum().searchsorted(MIN_TOTAL_COEFFICIENT))
        expired_count = expired_iterations // self.chunk_length
        if expired_count:
            chunk = self._chunks[0]
        else:
            # Only a replay for one row reads unwritten positions, with a coefficient of zero.
            allocate = np.zeros if len(self._a_shape) == 2 else np.empty
            chunk = (
                allocate_aligned(*self._a_shape, allocate=allocate),
                allocate_aligned(*self._rho_shape, allocate=allocate),
            )
        self._chunks = [*self._chunks[expired_count:], chunk]
        zeros = np.zeros((1, self.chunk_length))
        self._coefficients = np.concatenate([self._coefficients[expired_count:], zeros])
        self._gamma = np.concatenate([self._gamma[expired_count:], zeros])
        self._damping = np.concatenate([self._damping[expired_count:], zeros])
        self._update_addresses()
        self._position = 0
        self.oldest_iteration += expired_count * self.chunk_length

    def _update_addresses(self) -> None:
        addresses = [get_address(array) for chunk in self._chunks for array in chunk]
        self._addresses = np.array(addresses, np.int64).reshape(-1, 2)
