"""The last step of an iteration: from each column's support to ρ_j, A_jj and the exemplars."""

from typing import NamedTuple

import numpy as np

from dtap_core._numba.addressing import prefetch
from dtap_core._numba.jit import inline, jitable, kernel
from dtap_core.arrays import Bools, Floats, Ints
from dtap_core.messages.state import ColumnState, damp

PREFETCH_DISTANCE = 24  # columns; each writes to another cache line of the history


class DiagonalState(NamedTuple):
    """The diagonal entries, indexed by slot."""

    point: Ints  # the point in the slot, or −1 for padding
    responsibility: Floats  # R_jj
    availability: Floats  # A_jj
    is_exemplar: Bools


class SmoothingParameters(NamedTuple):
    """The damping and the noise."""

    damping: float  # of R and A
    rho_damping: float
    noise: float
    seed: int


class ColumnUpdate(NamedTuple):
    """The arguments of `update_columns` that stay the same from one iteration to the next."""

    supports: Floats  # (parts, slots): the partial sums of Σ_{i≠j} max(0, R_ij)
    diagonal: DiagonalState
    columns: ColumnState
    rho_history: Floats  # the newest chunk
    smoothing: SmoothingParameters


@jitable
def count_stable_iterations(previous_count: int, change_count: int) -> int:
    """Return how many of the latest iterations had the same exemplars, after one more iteration."""
    return 1 if change_count else previous_count + 1


@inline
def _draw_uniform(random_key: int, point: int) -> float:
    """Return a pseudorandom number in [0, 1) that depends only on the arguments (SplitMix64)."""
    z = np.uint64(random_key) + np.uint64(point) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((z ^ (z >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@kernel
def update_columns(
    update: ColumnUpdate, iteration: int, history_position: int, slot_range: tuple[int, int]
) -> tuple[int, int]:
    """Set ρ_j = R_jj + Σ_{i≠j} max(0, R_ij), update A_jj, and reset the supports to zero.

    Return the number of exemplars in `slot_range`, and the number of its points whose exemplar
    status changed.
    """
    supports, diagonal, columns, rho_history, smoothing = update
    start, stop = np.uint64(slot_range[0]), np.uint64(slot_range[1])
    sums = supports[0]
    for part in range(1, len(supports)):
        for j in range(start, stop):
            sums[j] += supports[part, j]
            supports[part, j] = 0.0

    damping, random_key = smoothing.damping, (smoothing.seed << 31) + iteration
    chunk_length = rho_history.shape[1]
    exemplar_count = change_count = 0
    for j in range(start, stop):
        prefetch(rho_history, (np.int64(j) + PREFETCH_DISTANCE) * chunk_length + history_position)
        support, sums[j] = sums[j], 0.0
        if diagonal.point[j] < 0:
            continue
        previous_rho, undamped_rho = columns.rho[j], diagonal.responsibility[j] + support
        rho = damp(previous_rho, undamped_rho, smoothing.rho_damping)
        if smoothing.noise > 0 and previous_rho * rho < 0:
            noise_damping = smoothing.noise * _draw_uniform(random_key, diagonal.point[j])
            rho = damp(previous_rho, rho, noise_damping)

        columns.rho[j] = rho_history[j, history_position] = rho
        columns.availability_bound[j] = damp(columns.availability_bound[j], min(rho, 0.0), damping)
        columns.rho_mean[j] = damp(columns.rho_mean[j], rho, damping)
        # A_jj ← damp(A_jj, ρ_j − R_jj), arranged so that a very large R_jj cancels exactly.
        availability = damp(diagonal.availability[j], support + (rho - undamped_rho), damping)
        diagonal.availability[j] = availability

        is_exemplar = availability + diagonal.responsibility[j] > 0
        exemplar_count += is_exemplar
        change_count += is_exemplar != diagonal.is_exemplar[j]
        diagonal.is_exemplar[j] = is_exemplar
    return exemplar_count, change_count
