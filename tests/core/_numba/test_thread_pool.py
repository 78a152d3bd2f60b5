"""`ThreadPool`: scheduling, exceptions, pickling and forking."""

import multiprocessing
import os
import pickle
import threading
import weakref

import numpy as np
import pytest

from dtap_core._numba import thread_pool
from dtap_core._numba.thread_pool import ThreadPool

TIMEOUT_SECONDS = 30


def collect_thread_ids(pool):
    """Run one item per thread; the barrier breaks unless they all run concurrently."""
    barrier, thread_ids = threading.Barrier(pool.thread_count, timeout=TIMEOUT_SECONDS), set()

    def record_thread(_):
        barrier.wait()
        thread_ids.add(threading.get_ident())

    pool.run_each(record_thread, range(pool.thread_count))
    return thread_ids


@pytest.mark.parametrize(("n_jobs", "expected"), [(None, 4), (-1, 4), (-2, 3), (-9, 1), (7, 7)])
def test_n_jobs_follows_the_scikit_learn_convention(monkeypatch, n_jobs, expected):
    monkeypatch.setattr(thread_pool, "count_cpus", lambda: 4)
    assert ThreadPool(n_jobs).thread_count == expected


def test_cpu_count_follows_the_limit_that_joblib_reports(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    assert thread_pool.count_cpus.__wrapped__() == 1


@pytest.mark.parametrize("n_jobs", [0, 1.5, "2"])
def test_invalid_n_jobs_is_rejected(n_jobs):
    with pytest.raises(ValueError, match=f"n_jobs.*{n_jobs!r}"):
        ThreadPool(n_jobs)


@pytest.mark.parametrize("thread_count", [1, 3])
@pytest.mark.parametrize("item_count", [0, 1, 2, 500])
def test_each_item_runs_exactly_once(thread_count, item_count):
    processed_items = []
    ThreadPool(thread_count).run_each(processed_items.append, range(item_count))
    assert sorted(processed_items) == list(range(item_count))


@pytest.mark.parametrize("thread_count", [1, 3])
def test_items_run_concurrently_on_the_caller_and_the_workers(thread_count):
    thread_ids = collect_thread_ids(ThreadPool(thread_count))
    assert len(thread_ids) == thread_count and threading.get_ident() in thread_ids


@pytest.mark.parametrize("fails_on_caller", [True, False])
def test_exception_propagates_and_the_pool_stays_usable(fails_on_caller):
    pool, caller_id, completed_items = ThreadPool(2), threading.get_ident(), []
    barrier = threading.Barrier(2, timeout=TIMEOUT_SECONDS)

    def run_item(item):
        barrier.wait()
        if (threading.get_ident() == caller_id) == fails_on_caller:
            raise KeyError(item)
        completed_items.append(item)

    with pytest.raises(KeyError):
        pool.run_each(run_item, range(2))
    assert len(completed_items) == 1
    assert len(collect_thread_ids(pool)) == 2


def test_used_pool_can_be_pickled():
    pool = ThreadPool(3)
    collect_thread_ids(pool)
    assert len(collect_thread_ids(pickle.loads(pickle.dumps(pool)))) == 3


@pytest.mark.skipif(not hasattr(os, "fork"), reason="requires fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forked_child_starts_its_own_workers():
    pool = ThreadPool(2)
    collect_thread_ids(pool)
    child = multiprocessing.get_context("fork").Process(target=collect_thread_ids, args=(pool,))
    child.start()
    child.join()
    assert child.exitcode == 0


def test_nested_calls_release_their_data_while_the_worker_is_busy():
    pool, is_alive = ThreadPool(2), []
    both_started, both_checked = threading.Barrier(2), threading.Barrier(2)

    def run_nested_calls(_):
        both_started.wait()
        values = np.zeros(2)
        reference = weakref.ref(values)
        pool.run_each(values.item, [0, 1])
        del values
        is_alive.append(reference() is not None)
        both_checked.wait()

    pool.run_each(run_nested_calls, [0, 1])
    assert is_alive == [False, False]


def test_new_pools_start_no_more_threads():
    collect_thread_ids(ThreadPool(3))
    threads = set(threading.enumerate())
    for _ in range(5):
        collect_thread_ids(ThreadPool(3))
    assert set(threading.enumerate()) <= threads


def test_each_calling_thread_has_workers_that_end_with_it():
    pool, workers = ThreadPool(3), []
    main_ids = collect_thread_ids(pool)

    def record_workers():
        worker_ids = collect_thread_ids(pool) - {threading.get_ident()} - main_ids
        workers.extend(thread for thread in threading.enumerate() if thread.ident in worker_ids)

    caller = threading.Thread(target=record_workers)
    caller.start()
    caller.join()
    for worker in workers:
        worker.join(TIMEOUT_SECONDS)
    assert [worker.is_alive() for worker in workers] == [False, False]


def test_results_are_in_the_order_of_the_items():
    assert ThreadPool(3).map_items(str, range(500)) == list(map(str, range(500)))
