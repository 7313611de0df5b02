"""What we rely on in joblib beyond its documentation. A failure here means that joblib changed."""

import os
import time
import warnings

import psutil
import pytest
from joblib import Parallel, delayed, parallel_config

from fairlib.evaluation._fast import joblib_internals as internals


def test_the_active_backend_is_read():
    assert internals.active_backend() == internals.Backend(None, True, False, True)
    with parallel_config(backend="threading", n_jobs=3):
        assert internals.active_backend() == internals.Backend(3, False, False, True)
    with parallel_config(backend="multiprocessing"):
        assert not internals.active_backend().streams_results
    (inside,) = Parallel(2, backend="threading")([delayed(internals.active_backend)()])
    assert inside.inside_worker


def test_the_batch_size_can_be_set_after_construction():
    parallel = Parallel(2, backend="threading", batch_size=1)
    internals.set_batch_size(parallel, 7)
    assert parallel._get_batch_size() == 7


def test_workers_are_seen_while_they_run_and_end_when_abandoned():
    def process_id(seconds):
        time.sleep(seconds)
        return os.getpid()

    results = Parallel(2, return_as="generator_unordered")(map(delayed(process_id), [0, 600]))
    worker = next(results)
    assert internals.workers_are_running()
    with warnings.catch_warnings(action="error"):
        internals.abandon(results)
    assert not psutil.pid_exists(worker) and not internals.workers_are_running()


def test_an_argument_to_send_once_looks_large_to_the_dask_backend():
    pytest.importorskip("distributed")
    from joblib._dask import sizeof

    assert sizeof(internals.SentOnce(None)) > 1e3
