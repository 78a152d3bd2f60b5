"""The vectors that represent the matrices R and A.

Off the diagonal, R_ij = γ·S_ij + a_i + c_ij, where c is zero except on tracked pairs. A_ij follows
from the history of γ, a and ρ. Below, damp(·, x) is the damped running value of x.
"""

from typing import NamedTuple

from dtap_core._numba.jit import inline, jitable
from dtap_core._numba.simd import Lanes
from dtap_core.arrays import Floats

# A finite substitute for −∞, so that first − second is not NaN in a row with no finite S_ij.
NO_LINK = -1e200


class RowState(NamedTuple):
    """The state of each matrix row i, indexed by group (and lane)."""

    slot: Floats  # the column of the row's diagonal entry, or −1 for padding
    weight: Floats
    preference: Floats  # S_ii
    first: Floats  # the largest A_ij + S_ij
    second: Floats  # the second largest
    best: Floats  # the column of `first`
    a: Floats  # damp(·, −first)
    a_mean: Floats  # ā = damp(·, a)
    self_responsibility: Floats  # R_ii
    self_availability: Floats  # A_ii


class ColumnState(NamedTuple):
    """The state of each matrix column j, indexed by slot."""

    rho: Floats
    availability_bound: Floats  # u = damp(·, min(0, ρ)), an upper bound on every A_ij
    rho_mean: Floats  # ρ̄ = damp(·, ρ)


class IterationState(NamedTuple):
    """The scalars of one iteration."""

    iteration: int  # starts at 1
    damping: float  # λ, the damping of R and A
    gamma: float  # damp(·, 1)
    previous_damping: float
    previous_gamma: float
    slope: float  # 1 − damp(·, γ), up to the previous iteration
    oldest_iteration: int  # earlier iterations no longer contribute to any message
    max_idle_iterations: int  # how long a pair stays tracked after it was last needed


INITIAL_STATE = IterationState(
    iteration=0,
    damping=0.0,
    gamma=0.0,
    previous_damping=0.0,
    previous_gamma=0.0,
    slope=1.0,
    oldest_iteration=1,
    max_idle_iterations=0,
)


@jitable
def advance_state(
    state: IterationState, damping: float, oldest_iteration: int, iteration_count: int
) -> IterationState:
    """Return the scalars `iteration_count` iterations after `state`, each with this `damping`."""
    current_damping, gamma, slope = state.damping, state.gamma, state.slope
    previous_damping, previous_gamma = state.previous_damping, state.previous_gamma
    iteration = state.iteration + iteration_count
    for finished_count in range(state.iteration, iteration):
        previous_damping, previous_gamma, current_damping = current_damping, gamma, damping
        gamma = damping * previous_gamma + (1.0 - damping)
        if finished_count:  # slope = 1 − damp(·, γ) is 1 until the first iteration has finished
            slope = previous_damping * slope + (1.0 - previous_damping) * (1.0 - previous_gamma)
    return IterationState(
        iteration=iteration,
        damping=current_damping,
        gamma=gamma,
        previous_damping=previous_damping,
        previous_gamma=previous_gamma,
        slope=slope,
        oldest_iteration=oldest_iteration,
        # The longer the history, the more a replay costs, and the longer a pair stays tracked.
        max_idle_iterations=min(4, (iteration - oldest_iteration) // 3) if damping else 0,
    )


@inline
def damp(old: Lanes, new: Lanes, damping: float) -> Lanes:
    """Return λ·old + (1 − λ)·new."""
    return damping * old + (1.0 - damping) * new
