"""The only code that relies on what joblib does not document. Each reliance has a test."""

import multiprocessing
from collections.abc import Generator, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from joblib.parallel import Parallel, get_active_backend


@dataclass(frozen=True)
class Backend:
    """What the surrounding `joblib.parallel_config`, or joblib's default, asks for."""

    n_jobs: int | None
    local_processes: bool
    inside_worker: bool
    streams_results: bool


def active_backend() -> Backend:
    backend, n_jobs = get_active_backend()
    return Backend(
        n_jobs,
        local_processes=type(backend).__name__ == "LokyBackend",
        inside_worker=bool(backend.nesting_level),
        streams_results=backend.supports_return_generator,
    )


def workers_are_running() -> bool:
    """Whether worker processes are left from an earlier job, so that using them is cheap."""
    return any(child.name.startswith("Loky") for child in multiprocessing.active_children())


def set_batch_size(parallel: Parallel, size: int | str) -> None:
    """Change the batch size of a `Parallel` that has not been called yet."""
    parallel.batch_size = size


def abandon(results: Iterable[Any]) -> None:
    """End the workers that still owe some of `results`, without joblib's warning about it."""
    if isinstance(results, Generator):
        with suppress(InterruptedError, StopIteration):
            results.throw(InterruptedError())


@dataclass(frozen=True, eq=False)
class SentOnce:
    """Wraps an argument of many tasks, so that a dask cluster gets it once and not per task."""

    value: Any

    def __sizeof__(self) -> int:
        # joblib sends an argument ahead of the tasks if it seems to exceed a kilobyte.
        return 1 << 20
