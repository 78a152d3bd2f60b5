"""Memory checks: reject a run that cannot fit, and stop one before its history exhausts memory."""

from dtap_core.limits import get_free_memory
from dtap_core.messages.history import CHUNK_LENGTH

# Per point, from measured runs.
STATE_BYTES = {"classic": 1500, "rho": 700}
REFINEMENT_BYTES = 400
# Per point and iteration.
HISTORY_BYTES = 16
LOG_BYTES = 28

MIN_ITERATIONS = 64  # a run without memory for these would stop before finding exemplars
NEGLIGIBLE_BYTES = 2**25  # below this, querying free memory costs more than an iteration
POINT_UPDATES_PER_CHECK = 2**19  # these take about a hundred times as long as a query


def check_refinement_memory(point_count: int) -> None:
    """Raise MemoryError if local search on all points does not fit, whichever pass messages."""
    advice = "To need less memory, cluster a sample of the rows."
    _require_memory(point_count, point_count * REFINEMENT_BYTES, advice)


def _require_memory(point_count: int, required_bytes: int, advice: str) -> None:
    if required_bytes > NEGLIGIBLE_BYTES and required_bytes > (free_bytes := get_free_memory()):
        raise MemoryError(
            f"{point_count:,} points need at least {required_bytes / 1e9:.2f} GB, and "
            f"{free_bytes / 1e9:.2f} GB is free. {advice}"
        )


class MemoryGuard:
    """Compares a run's estimated memory use with the free memory.

    Attributes
    ----------
    advice : str
        The settings that would reduce memory use.

    Raises
    ------
    MemoryError
        If the run's state and `MIN_ITERATIONS` iterations do not fit.
    """

    def __init__(self, point_count: int, schedule: str, record: bool) -> None:
        has_history = schedule == "classic"
        iteration_bytes = point_count * (HISTORY_BYTES * has_history + LOG_BYTES * record)
        self._reserve_bytes = 2 * CHUNK_LENGTH * iteration_bytes + point_count * REFINEMENT_BYTES
        self._next_check_iteration = 0
        self._max_check_interval = POINT_UPDATES_PER_CHECK // point_count
        remedies = ["pass messages among fewer rows, with n_representatives"]
        if has_history:
            remedies.append("use schedule='rho', which keeps no history")
        if record:
            remedies.append("use record=False")
        self.advice = f"To need less memory, {', or '.join(remedies)}."

        fixed_bytes = point_count * (STATE_BYTES[schedule] + REFINEMENT_BYTES)
        _require_memory(point_count, fixed_bytes + MIN_ITERATIONS * iteration_bytes, self.advice)

    def should_stop(self, iteration: int) -> bool:
        """Return whether further iterations might leave too little memory for `Run.finish`."""
        if iteration < self._next_check_iteration or self._reserve_bytes < NEGLIGIBLE_BYTES / 8:
            return False
        # An iteration uses a small fraction of the reserve, so checks can be this far apart.
        reserve_count = get_free_memory() // self._reserve_bytes
        self._next_check_iteration = iteration + min(reserve_count, self._max_check_interval)
        return reserve_count == 0
