"""Threads that work through a sequence of phases inside a kernel, without the GIL.

A phase has one task per part, and starts when the phase before it has ended. Each thread runs:

    while (phase := wait_for_phase(progress, phase, max_poll_count)) != END_PHASE:
        for each part, starting with this thread's own:
            if claim_task(progress, phase, part):
                run the task
                if complete_task(progress, phase, part_count):
                    do the serial work, then start_phase(progress, phase + 1 or END_PHASE)

The thread that completes a phase always continues with the next. No thread therefore depends on
another that holds no task: any may start late, time out, or never start.
"""

import numpy as np

from dtap_core._numba.atomics import fetch_add, fetch_max, load_atomic
from dtap_core._numba.jit import inline
from dtap_core._numba.scheduling import yield_cpu
from dtap_core._numba.simd import LANE_COUNT, allocate_aligned
from dtap_core.arrays import Ints

END_PHASE = 2**62
POLLS_PER_YIELD = 1_024
# Rows of `progress`, a cache line each. FIRST_CLAIM is the first of one row per part.
CURRENT_PHASE, COMPLETED_TASKS, FIRST_CLAIM = range(3)


def create_progress(part_count: int) -> Ints:
    """Return the counters that the threads share, with phase 1 started."""
    progress = allocate_aligned(FIRST_CLAIM + part_count, LANE_COUNT).view(np.int64)
    progress[CURRENT_PHASE, 0] = 1
    return progress


@inline
def wait_for_phase(progress: Ints, previous_phase: int, max_poll_count: int) -> int:
    """Return the current phase once it is after `previous_phase`, or `END_PHASE` on a timeout."""
    for poll_count in range(1, max_poll_count + 1):
        phase: int = load_atomic(progress, (CURRENT_PHASE, 0))
        if phase > previous_phase:
            return phase
        if poll_count % POLLS_PER_YIELD == 0:
            yield_cpu()  # the thread that has the task may be waiting for this CPU
    return END_PHASE


@inline
def claim_task(progress: Ints, phase: int, part: int) -> bool:
    """Return whether this thread is the first to claim the task of `part` in `phase`."""
    return bool(fetch_max(progress, (FIRST_CLAIM + part, 0), phase) < phase)


@inline
def complete_task(progress: Ints, phase: int, part_count: int) -> bool:
    """Count a task as completed, and return whether it was the last of `phase`."""
    return bool(fetch_add(progress, (COMPLETED_TASKS, 0), 1) + 1 == phase * part_count)


@inline
def start_phase(progress: Ints, phase: int) -> None:
    """Let the threads claim the tasks of `phase`."""
    fetch_max(progress, (CURRENT_PHASE, 0), phase)
