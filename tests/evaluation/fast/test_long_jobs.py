"""Workers, warnings, progress, interrupts and a cluster."""

import io
import os
import signal
import subprocess
import sys
import threading
import time
import warnings

import joblib
import numpy as np
import psutil
import pytest
from jupyter_client.manager import start_new_kernel
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV, KFold, RandomizedSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import ExtraTreeClassifier

import fairlib as fl
from fairlib.evaluation import progress
from fairlib.evaluation._fast import runner

X, y = make_classification(120, random_state=0)
MODELS = {
    "svc": GridSearchCV(SVC(), {"C": [0.1, 1, 10]}, cv=3),
    "k-NN": GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 4, 9]}),
    "unseeded": RandomizedSearchCV(ExtraTreeClassifier(), {"max_depth": range(1, 9)}, n_iter=2),
    "plain": SVC(),
}


def assert_same_as_one_core(scores):
    expected = fl.evaluate(MODELS, X, y, folds=scores.folds, n_jobs=1)
    assert scores.to_frame().equals(expected.to_frame())
    assert scores.choices == expected.choices


def processes_used(**options):
    def process_id(model, X, y):
        time.sleep(0.02)
        return os.getpid()

    scores = fl.evaluate({"m": DummyClassifier()}, X, y, scoring=process_id, **options)
    return set(scores["m"])


@pytest.fixture
def eager(monkeypatch):
    """Two cores, and workers that pay for any job."""
    monkeypatch.setattr(joblib._parallel_backends, "cpu_count", lambda: 2)
    monkeypatch.setattr(runner, "_workers_pay", lambda elapsed, left: left > 0)


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_workers_give_the_same_answers(backend):
    with joblib.parallel_config(backend=backend):
        assert_same_as_one_core(fl.evaluate(MODELS, X, y, folds=KFold(4), n_jobs=2))


def test_the_default_moves_to_workers_in_the_middle_of_a_job(eager):
    used = processes_used()
    assert os.getpid() in used and len(used) > 1
    assert_same_as_one_core(fl.evaluate(MODELS, X, y))


def test_the_default_stays_here_when_told_to_or_already_in_a_worker(eager):
    with joblib.parallel_config(n_jobs=1):
        assert processes_used(folds=3) == {os.getpid()}
    inside = joblib.delayed(lambda: runner.Runner(None, X, print).has_workers)
    assert joblib.Parallel(2, backend="threading")([inside()]) == [False]


def test_new_workers_are_started_only_for_long_jobs(monkeypatch):
    monkeypatch.setattr(runner, "workers_are_running", lambda: False)
    assert not runner._workers_pay(elapsed=1, seconds_left=1)
    assert runner._workers_pay(elapsed=1, seconds_left=60)


def test_a_large_table_goes_straight_to_workers_that_are_running(eager, monkeypatch):
    processes_used(folds=2, n_jobs=2)
    monkeypatch.setattr(runner, "LARGE_TABLE", len(X))
    assert os.getpid() not in processes_used(folds=KFold(4))


def test_work_that_cannot_be_sent_is_done_here(eager):
    lock = threading.Lock()

    def scorer(model, X, y):
        with lock:
            time.sleep(0.01)
        return 1

    assert fl.evaluate({"m": DummyClassifier()}, X, y, scoring=scorer)["m"].sum() == 25


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_repeated_warning_comes_once_with_its_count(n_jobs):
    search = GridSearchCV(SVC(), {"max_iter": [1, 2]}, cv=3)
    with warnings.catch_warnings(record=True, action="always") as caught:
        fl.evaluate({"m": search}, X, y, folds=KFold(4), n_jobs=n_jobs)
    (warning,) = caught
    assert "terminated early" in str(warning.message) and "28 times" in str(warning.message)
    assert warning.filename == __file__


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_in_a_terminal_but_not_in_a_log(monkeypatch, terminal):
    screen = type("Screen", (io.StringIO,), {"isatty": lambda self: terminal})()
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0.01)
    processes_used(n_jobs=1)
    assert ("left" in screen.getvalue()) if terminal else (screen.getvalue() == "")


SLOW_JOB = """
import os, time
import fairlib as fl
from sklearn.dummy import DummyClassifier

def run(scorer, **options):
    fl.evaluate({"m": DummyClassifier()}, [[0]] * 40, [0, 1] * 20, scoring=scorer, **options)
"""
IN_A_NOTEBOOK = """
fl.evaluation.progress.DELAY_SECONDS = 0.01
run(lambda *_: time.sleep(0.03) or 1, n_jobs=1)
"""
UNTIL_INTERRUPTED = """
def hang(model, *_):
    model.class_prior_  # only a real, fitted model gets past this line
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep(600)

fl.evaluation._fast.runner._workers_pay = lambda elapsed, left: True
try:
    run(hang, n_jobs=N_JOBS)
except KeyboardInterrupt:
    print("stopped", flush=True)
    input()
"""


def test_progress_in_a_notebook_is_for_people_only_and_ends_empty():
    manager, client = start_new_kernel()
    outputs = {True: [], False: []}
    try:
        for attended, seen in outputs.items():
            reply = client.execute_interactive(
                SLOW_JOB + IN_A_NOTEBOOK, allow_stdin=attended, output_hook=seen.append, timeout=120
            )
            assert reply["content"]["status"] == "ok"
            seen[:] = [m for m in seen if m["msg_type"] not in ("status", "execute_input")]
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert outputs[False] == []
    assert {m["msg_type"] for m in outputs[True]} == {"display_data", "update_display_data"}
    assert "left" in outputs[True][0]["content"]["data"]["text/plain"]
    assert outputs[True][-1]["content"]["data"] == {}


@pytest.mark.skipif(joblib.cpu_count() < 2 or os.name != "posix", reason="needs 2 cores and SIGINT")
@pytest.mark.parametrize("n_jobs", [None, 2])
def test_an_interrupt_leaves_no_workers(n_jobs):
    script = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    script += SLOW_JOB + UNTIL_INTERRUPTED.replace("N_JOBS", str(n_jobs))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as job:
        workers = set()
        while len(workers) < 2:
            workers |= {int(job.stdout.readline())} - {job.pid}
        job.send_signal(signal.SIGINT)
        while (line := job.stdout.readline()).strip().isdigit():
            pass
        survivors = [pid for pid in workers if psutil.pid_exists(pid)]
        job.communicate("\n")
    assert line == "stopped\n" and not survivors


def test_a_dask_cluster_gives_the_same_answers_and_is_not_sent_the_table_per_task():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    table = np.hstack([X, np.zeros((len(X), 5000))])
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        scores = fl.evaluate(MODELS, X, y, folds=KFold(4))
        assert os.getpid() not in processes_used(folds=KFold(4))
        sent = []

        class Table(np.ndarray):
            def __reduce_ex__(self, protocol):
                sent.append(protocol)
                return np.asarray(self).__reduce_ex__(protocol)

        search = GridSearchCV(DummyClassifier(), {"strategy": ["prior"]}, cv=3)
        fl.evaluate({"m": search}, table.view(Table), y)
        assert len(client.nthreads()) == 2
    assert 1 <= len(sent) <= 4  # for 100 tasks
    assert_same_as_one_core(scores)
