"""Timing, and printing Markdown tables."""

import platform
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version

import psutil
from llvmlite.binding import get_host_cpu_name

from dtap_core._numba.thread_pool import count_cpus

_MAX_REPEAT_COUNT = 7
_TIME_BUDGET_SECONDS = 2
_COMPARISON_BUDGET_SECONDS = 20


def time_function[Result](function: Callable[[], Result]) -> tuple[float, Result]:
    """Call `function` repeatedly, within `_MAX_REPEAT_COUNT` and `_TIME_BUDGET_SECONDS`.

    Returns
    -------
    seconds : float
        The median wall-clock time of a call.
    result : object
        The return value of the last call.
    """
    durations: list[float] = []
    while not durations or (
        len(durations) < _MAX_REPEAT_COUNT and sum(durations) < _TIME_BUDGET_SECONDS
    ):
        start_time = time.perf_counter()
        result = function()
        durations.append(time.perf_counter() - start_time)
    return sorted(durations)[len(durations) // 2], result


def time_alternately(*functions: Callable[[], object]) -> list[float]:
    """Return the median seconds of each function, over rounds of one `time_function` each.

    A shared machine's speed changes within seconds, and this exposes all to the same changes.
    """
    rounds: list[list[float]] = []
    deadline = time.perf_counter() + _COMPARISON_BUDGET_SECONDS
    while len(rounds) < _MAX_REPEAT_COUNT and time.perf_counter() < deadline:
        rounds.append([time_function(function)[0] for function in functions])
    return [statistics.median(durations) for durations in zip(*rounds, strict=True)]


def format_duration(seconds: float) -> str:
    """Format `seconds` in ms or s, to three significant digits."""
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, flushing each row as soon as `rows` yields it."""
    print(f"\n## {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def describe_machine() -> str:
    """Return one line with the hardware and the versions that affect the timings."""
    packages = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", "scikit-learn"))
    gibibytes = psutil.virtual_memory().total / 2**30
    return (
        f"{count_cpus()} cores ({get_host_cpu_name()}), {gibibytes:.0f} GiB, "
        f"{platform.system()}, Python {platform.python_version()}, {packages}"
    )
