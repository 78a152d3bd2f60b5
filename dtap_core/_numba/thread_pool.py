"""A thread pool for kernels, which release the GIL.

A pass on a few thousand points takes a few hundred microseconds. A round trip through a
`ThreadPoolExecutor` is a noticeable part of that, so the workers read a bare queue instead.
"""

import os
import weakref
from collections.abc import Callable, Sequence
from functools import cache, partial
from numbers import Integral
from queue import SimpleQueue
from threading import Lock, Thread, local

type _Tasks = SimpleQueue[Callable[[], None] | None]  # None ends one worker

_thread_state = local()


@cache
def count_cpus() -> int:
    """Return the number of CPUs that this process may use, within its affinity and its cgroup."""
    import joblib  # slow to import, and a small input needs no threads

    return int(joblib.cpu_count())


class _Workers:
    """The worker threads of one calling thread. They inherit its priority, and end with it.

    They outlive a fit, because starting a thread takes as long as a short pass.
    """

    def __init__(self) -> None:
        self.tasks: _Tasks = SimpleQueue()
        self.process_id = os.getpid()
        self._count, self._lock = 0, Lock()

    def require_count(self, count: int) -> None:
        """Start threads until there are at least `count`."""
        with self._lock:
            while self._count < count:
                arguments = self.tasks, weakref.proxy(self)
                Thread(target=_run_tasks, args=arguments, name="dtap", daemon=True).start()
                weakref.finalize(self, self.tasks.put, None)
                self._count += 1


def _get_workers() -> _Workers:
    workers: _Workers | None = getattr(_thread_state, "workers", None)
    # Threads do not survive a fork, so a child process needs new workers.
    if workers is None or workers.process_id != os.getpid():
        workers = _thread_state.workers = _Workers()
    return workers


def _run_tasks(tasks: _Tasks, workers: _Workers) -> None:
    _thread_state.workers = workers  # so that a nested call starts no more threads
    for task in iter(tasks.get, None):
        task()
        del task  # its exception may refer to `workers`, whose collection ends this thread


class ThreadPool:
    """The calling thread and up to `thread_count - 1` of its workers, which start on first use.

    Parameters
    ----------
    n_jobs : int or None
        The number of threads. None and -1 mean one per CPU, -2 one fewer, and so on.
    """

    def __init__(self, n_jobs: int | None) -> None:
        n_jobs = -1 if n_jobs is None else n_jobs
        if not isinstance(n_jobs, Integral) or n_jobs == 0:
            raise ValueError(f"n_jobs must be a nonzero integer or None; got {n_jobs!r}.")
        self._n_jobs: int = int(n_jobs)

    @property
    def thread_count(self) -> int:
        """The number of threads, including the caller's."""
        return self._n_jobs if self._n_jobs > 0 else max(1, count_cpus() + 1 + self._n_jobs)

    def count_tasks(self, max_count: int, tasks_per_worker: int = 1) -> int:
        """Return how many tasks to divide a job into: one for the caller, and those of the workers.

        The result is at most `max_count`. If that is 1, the CPUs are not counted, which is slow.
        """
        if max_count <= 1:
            return max_count
        return min(1 + tasks_per_worker * (self.thread_count - 1), max_count)

    def map_items[Item, Result](
        self, function: Callable[[Item], Result], items: Sequence[Item]
    ) -> list[Result]:
        """Call `function` as `run_each` does, and return its results in the order of `items`."""
        results: dict[int, Result] = {}

        def store_result(index: int) -> None:
            results[index] = function(items[index])

        self.run_each(store_result, range(len(items)))
        return [results.pop(index) for index in range(len(items))]

    def run_each[Item](self, function: Callable[[Item], object], items: Sequence[Item]) -> None:
        """Call `function` once per item, and return when no call is running.

        Parameters
        ----------
        function : callable
            Its results must not depend on the thread or on the order of the calls. An exception
            that it raises on any thread is raised here.
        items : sequence
            The argument of each call.
        """
        if (worker_count := self.count_tasks(len(items)) - 1) <= 0:
            for item in items:
                function(item)
            return
        # A task stays queued while the workers are busy. It must then refer to nothing but this
        # iterator, which releases the calls and their arrays once it is exhausted.
        pending_calls = iter([partial(function, item) for item in items])
        locks = [Lock() for _ in range(worker_count)]
        errors: list[BaseException] = []

        def drain_on_worker(lock: Lock) -> None:
            with lock:
                try:
                    for call in pending_calls:
                        call()
                except BaseException as error:
                    errors.append(error)

        workers = _get_workers()
        workers.require_count(worker_count)
        try:
            for lock in locks:
                workers.tasks.put(partial(drain_on_worker, lock))
            for call in pending_calls:
                call()
        finally:
            list(pending_calls)  # after an exception or Ctrl-C, workers must start no more items
            for lock in locks:
                with lock:  # waits for a worker that has started; a later one finds no item
                    pass
        if errors:
            raise errors[0]
