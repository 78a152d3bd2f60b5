"""A cancellable computation on a background thread."""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

from dtap_core import CancellationToken
from dtap_ui.data.control_names import replace_parameter_names
from dtap_ui.jobs import kernel_loader

FINISHED_MILESTONE = "finished"

_jobs_by_token: WeakValueDictionary[str, Job[Any]] = WeakValueDictionary()


class Job[T]:
    """Runs a generator function on its own thread, once the kernels are loaded.

    Parameters
    ----------
    function : callable
        Called as ``function(*arguments, cancellation=token)``. It must check the token. The job
        never abandons the generator, because joblib warns about unread results.
    *arguments : object
        The positional arguments of `function`.

    Attributes
    ----------
    items : list
        What `function` has yielded before any cancellation. The list is append-only.
    error : str or None
        If `function` raised an exception, a plain-text message for the user.
    is_finished : bool
        Whether the thread has ended, for any reason.
    token : str
        The secret with which the browser polls `milestone`.
    """

    def __init__(self, function: Callable[..., Iterable[T]], *arguments: object) -> None:
        self.items: list[T] = []
        self.error: str | None = None
        self.token = secrets.token_urlsafe(24)
        self._condition = threading.Condition()
        self._wait_predicates: list[Callable[[], bool]] = []
        self._start_thread(partial(function, *arguments))
        _jobs_by_token[self.token] = self

    @property
    def is_cancelled(self) -> bool:
        """Whether cancellation was requested before the job finished."""
        return self._cancellation.is_cancelled

    @property
    def age_seconds(self) -> float:
        """The time since the job started."""
        return time.monotonic() - self._start_time

    @property
    def milestone(self) -> str:
        """A value that changes whenever a waiting page has something new to draw."""
        return FINISHED_MILESTONE if self.is_finished else f"{len(self.items)} items"

    def cancel(self) -> None:
        """Request that the job end at its next check of the token. `items` are kept."""
        if not self.is_finished:
            self._cancellation.cancel()

    def wait(self, timeout: float | None = None, until: Callable[[], bool] | None = None) -> bool:
        """Block until the job finishes. Pages use `components.waiting.wait_for_job` instead.

        Parameters
        ----------
        timeout : float, optional
            The maximum time to block, in seconds.
        until : callable, optional
            A predicate that ends the wait early. The job's thread evaluates it as it progresses.

        Returns
        -------
        bool
            False if the timeout expired.
        """

        def is_satisfied() -> bool:
            return self.is_finished or (until is not None and until())

        with self._condition:
            self._wait_predicates.append(is_satisfied)
            try:
                return self._condition.wait_for(is_satisfied, timeout)
            finally:
                self._wait_predicates.remove(is_satisfied)

    def _start_thread(self, function: Callable[..., Iterable[T]]) -> None:
        # Only the thread references `function`, so that a bound method forms no reference cycle.
        self.is_finished = False
        self._cancellation = CancellationToken()
        self._start_time = time.monotonic()
        threading.Thread(
            target=self._run_function, args=(function,), name=type(self).__name__, daemon=True
        ).start()

    def _run_function(self, function: Callable[..., Iterable[T]]) -> None:
        try:
            kernel_loader.wait_until_loaded(self._cancellation)
            for item in function(cancellation=self._cancellation):
                if not self.is_cancelled:
                    self.items.append(item)
                    self._notify_waiters()
        except CancelledError:
            pass
        except ValueError as error:
            self.error = replace_parameter_names(str(error))
        except MemoryError as error:
            self.error = str(error) or "There is not enough free memory. Try a sample of the data."
        except Exception as error:
            if not self.is_cancelled:
                logging.getLogger(__name__).exception("A background computation failed")
                self.error = f"The computation failed ({error}). The server's log has the details."
        finally:
            self.is_finished = True
            self._notify_waiters()

    def _notify_waiters(self) -> None:
        with self._condition:
            # A waiter that wakes in vain takes the GIL from the job.
            if any(is_satisfied() for is_satisfied in self._wait_predicates):
                self._condition.notify_all()


def get_milestone(token: str) -> str:
    """Return the milestone of the job with `token`. A job that no longer exists has finished."""
    job = _jobs_by_token.get(token)
    return FINISHED_MILESTONE if job is None else job.milestone


def cancel_all_jobs() -> None:
    """Cancel every job of the process, at server shutdown."""
    for reference in _jobs_by_token.valuerefs():
        if (job := reference()) is not None:
            job.cancel()
