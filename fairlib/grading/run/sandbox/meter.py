"""What a kernel uses over all its processes, which no limit on a single process can count."""

import contextlib
import time

import psutil

from fairlib.grading.run.sandbox import limits

TICK = 0.1  # seconds between two looks at a busy kernel
TOO_MUCH_MEMORY = f"needed more than {limits.MEMORY // 2**30} GB of memory"


class Stopped(Exception):
    """The kernel was lost to the code that it ran. The message completes "It ..."."""


class Meter:
    """Follows the processes under `ancestor`. `seconds` is the time used by the current request."""

    def __init__(self, ancestor: psutil.Process) -> None:
        self._ancestor = ancestor
        # Every fork starts out sharing these pages, so they are not charged to the student.
        self._inherited = max(map(_resident_bytes, self._processes()), default=0)
        self._last_look = time.monotonic()
        self.start_request(0)

    def start_request(self, timeout: float) -> None:
        self._timeout, self._began = timeout, time.monotonic()
        self._cpu: float | None = None
        self.seconds = 0.0

    def check(self) -> None:
        """Raise `Stopped` past a limit. It looks at most once in a tick, as a look is costly."""
        now = time.monotonic()
        if now - self._last_look < TICK:
            return
        processes = self._processes()
        if len(processes) > limits.PROCESSES:
            raise Stopped(f"started more than {limits.PROCESSES} processes")
        cpu, memory, busy = 0.0, 0, False
        for process in processes:
            with contextlib.suppress(psutil.Error), process.oneshot():
                cpu += sum(process.cpu_times()[:4])
                busy |= process.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
                memory += max(_resident_bytes(process) - self._inherited, 0)
        if memory > limits.MEMORY:
            raise Stopped(TOO_MUCH_MEMORY)
        # Waiting for a free core is not the student's doing, so a busy machine costs no marks.
        if self._cpu is not None:
            self.seconds += max(cpu - self._cpu, 0) if busy else now - self._last_look
        self._cpu, self._last_look = cpu, now
        if self.seconds > self._timeout or now - self._began > 20 * self._timeout:
            raise Stopped(f"ran for more than {self._timeout:g} seconds")

    def _processes(self) -> list[psutil.Process]:
        with contextlib.suppress(psutil.Error):
            return [self._ancestor, *self._ancestor.children(recursive=True)]
        return []


def _resident_bytes(process: psutil.Process) -> int:
    """Read the system's counters. Walking a process's memory map is slow, and unsafe under load."""
    memory = process.memory_info()
    return memory.rss - getattr(memory, "shared", 0)
