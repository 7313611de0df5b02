"""Run a flat list of tasks: here while the job is small, through joblib once that pays."""

import multiprocessing
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from functools import cache
from math import ceil, inf
from pickle import PicklingError
from threading import Event, Thread
from time import perf_counter
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from joblib.parallel import get_active_backend
from sklearn import config_context, get_config
from threadpoolctl import ThreadpoolController

from fairlib.evaluation.progress import progress
from fairlib.evaluation.repeated_warnings import Caught, collected

Task = tuple  # a function, then its arguments
Report = tuple[int, Any, Caught]  # a task's number, result and warnings

# Seconds to watch before judging a job, and seconds of work left that repay the use of workers.
NEW_WORKERS = (0.5, 4.0)
IDLE_WORKERS = (0.005, 0.04)
BATCH_SECONDS = 0.04
LARGE_TABLE = 5_000  # rows from which idle workers get the tasks unwatched

_thread_pools = cache(ThreadpoolController)


@contextmanager
def running(n_jobs: int | None, n_tasks: int, n_rows: int) -> Iterator["Runner"]:
    """A runner for `n_tasks` in all, with a progress bar."""
    # One thread per fit: as in the workers, and OpenMP stalls badly when the cores are busy.
    with _thread_pools().limit(limits=1), progress(n_tasks) as show:
        yield Runner(n_jobs, show, n_rows >= LARGE_TABLE)


class Runner:
    """Runs lists of tasks, and gathers their warnings in `caught`."""

    def __init__(self, n_jobs: int | None, show: Callable[[int], Any], large: bool) -> None:
        backend, configured = get_active_backend()
        n_jobs = configured if n_jobs is None else n_jobs
        on_this_machine = type(backend).__name__ == "LokyBackend"
        if n_jobs is None and backend.nesting_level:
            n_jobs = 1  # already inside someone's worker
        self.automatic = n_jobs is None and on_this_machine
        self.n_jobs = -1 if n_jobs is None else n_jobs
        self.n_workers = effective_n_jobs(self.n_jobs)
        self.has_workers = self.n_workers > 1 if on_this_machine else self.n_jobs != 1
        self.return_as = "generator_unordered" if backend.supports_return_generator else "list"
        self.show, self.done, self.large = show, 0, large
        self.caught: Caught = []

    def run(self, tasks: list[Task]) -> list[Any]:
        """The results of the tasks, in order."""
        reports: dict[int, Report] = {}
        # If nobody asked for workers, what they cannot receive or finish is done here.
        with suppress(*((PicklingError, BrokenExecutor) if self.automatic else ())):
            self._work(tasks, reports)
        if len(reports) < len(tasks):
            self.has_workers = False
            self._work(tasks, reports)
        ordered = [reports[number] for number in range(len(tasks))]
        self.caught += [warning for _, _, caught in ordered for warning in caught]
        return [result for _, result, _ in ordered]

    def _work(self, tasks: list[Task], reports: dict[int, Report]) -> None:
        """Take tasks from a queue until a watching thread hands the rest to the workers.

        The watcher can do so in the middle of a long first task, so no core waits for a trial run.
        """
        queue = deque(number for number in range(len(tasks)) if number not in reports)
        if not queue:
            return
        config, started, finished = get_config(), perf_counter(), Event()
        spread, handed_over = Event(), Event()
        parallel = Parallel(self.n_jobs, return_as=self.return_as)
        outputs: Any = None

        def hand_over(seconds_each: float = inf) -> None:
            nonlocal outputs
            spread.set()  # first, since joblib starts slowly while tasks here hold the interpreter
            parallel.batch_size = self._batch_size(len(queue), seconds_each)
            try:
                outputs = parallel(delayed(_in_worker)(config, n, *tasks[n]) for n in _drain(queue))
            finally:
                handed_over.set()

        def watch() -> None:
            elapsed = 0.0
            while not finished.wait(min(0.2, 0.005 + elapsed / 4)):
                self.show(self.done)
                elapsed = perf_counter() - started
                left = len(queue) * elapsed / (len(reports) + 1)
                if self.has_workers and not spread.is_set() and _workers_pay(elapsed, left):
                    hand_over(elapsed / len(reports) if reports else inf)

        def keep(report: Report) -> None:
            reports[report[0]] = report
            self.done += 1

        watcher = Thread(target=watch, daemon=True)
        if self.has_workers and (not self.automatic or (self.large and _workers_idle())):
            hand_over()
        watcher.start()
        try:
            while not spread.is_set() and (number := next(_drain(queue), None)) is not None:
                keep(_attempt(number, *tasks[number]))
            if spread.is_set():
                handed_over.wait()
            else:  # a hand-over may be about to start
                finished.set()
                watcher.join()
            for report in outputs or ():
                keep(report)
        finally:
            finished.set()
            watcher.join()
            if isinstance(outputs, Generator):
                with suppress(InterruptedError, StopIteration):
                    outputs.throw(InterruptedError())  # if work is left, joblib ends its workers

    def _batch_size(self, n_tasks: int, seconds_each: float) -> int | str:
        """Batches save messages, but long ones leave a worker idle at the end."""
        if n_tasks > 20 * self.n_workers:
            return "auto"
        return max(1, min(int(BATCH_SECONDS / seconds_each), ceil(n_tasks / self.n_workers)))


def _drain(queue: deque[int]) -> Iterator[int]:
    with suppress(IndexError):  # two threads take from the queue, so looking first is not enough
        while True:
            yield queue.popleft()


def _workers_idle() -> bool:
    return any(child.name.startswith("Loky") for child in multiprocessing.active_children())


def _workers_pay(elapsed: float, seconds_left: float) -> bool:
    patience, worthwhile = IDLE_WORKERS if _workers_idle() else NEW_WORKERS
    return elapsed > patience and seconds_left > worthwhile


def _in_worker(config: dict[str, Any], number: int, *task: Any) -> Report:
    with config_context(**config), parallel_config(backend="sequential"):
        return _attempt(number, *task)


def _attempt(number: int, function: Callable, *arguments: Any) -> Report:
    with collected() as caught:
        result = function(*arguments)
    return number, result, caught
