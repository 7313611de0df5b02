"""The grader's end of a kernel: start it, watch what it uses, and survive whatever it does."""

import contextlib
import json
import os
import pickle
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import psutil

from fairlib.grading.run.sandbox import bubblewrap, limits

_TICK = 0.1  # seconds between two looks at a busy kernel
_PATIENCE = 300  # seconds for the fork server, which runs no student's code


class Stopped(Exception):
    """The kernel was lost to the code that it ran. The message completes "It ..."."""


class ForkServer:
    """A sandbox that lasts, from which kernels start in milliseconds, one at a time."""

    def __init__(self, secrets: Iterable[Path] = (), *, sandbox: bool = True) -> None:
        if sandbox:
            bubblewrap.require_sandbox()
        self._bubblewrap = bubblewrap.bubblewrap_command(secrets) if sandbox else []
        self._process: subprocess.Popen[bytes] | None = None

    def start_kernel(self, modules: Iterable[str]) -> socket.socket:
        if self._process is None or self._process.poll() is not None:
            self._launch()
        ours, theirs = socket.socketpair()
        with theirs:
            message = " ".join(["fairlib", *modules]).encode()
            socket.send_fds(self._control, [message], [theirs.fileno()])
        return ours

    def end_kernel(self) -> None:
        ended = False
        with contextlib.suppress(OSError):
            self._control.sendall(b".")
            ended = bool(self._control.recv(1))
        if self._single_use or not ended:
            self.close()

    def processes(self) -> list[psutil.Process]:
        """The current kernel, its keeper, and all that they started."""
        with contextlib.suppress(psutil.Error):
            return self._server.children(recursive=True)
        return []

    def close(self) -> None:
        if self._process:
            self._control.close()
            self._process.kill()
            self._process.wait()
            self._process = None

    def _launch(self) -> None:
        self._control, theirs = socket.socketpair()
        self._control.settimeout(_PATIENCE)
        module = "fairlib.grading.run.sandbox.forkserver"
        command = [*self._bubblewrap, sys.executable, "-P", "-m", module, str(theirs.fileno())]
        with tempfile.TemporaryFile() as log:
            with theirs:
                self._process = subprocess.Popen(
                    command + (bubblewrap.writable_folders() if self._bubblewrap else []),
                    env=self._environment(),
                    pass_fds=[theirs.fileno()],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
            greeting = self._control.recv(1)
            if not greeting:
                self.close()
                log.seek(0)
                raise OSError(f"no kernel starts: {log.read().decode(errors='replace')[-300:]}")
        self._single_use = greeting == b"1"
        started = psutil.Process(self._process.pid)
        family = [started, *started.children(recursive=True)]
        (self._server,) = (process for process in family if not process.children())
        # Every fork starts out sharing these pages, so they are not charged to the student.
        self.inherited_bytes = _resident_bytes(self._server)

    def _environment(self) -> dict[str, str]:
        home = bubblewrap.SCRATCH if self._bubblewrap else str(Path.home())
        return {
            "HOME": home,
            "TMPDIR": home if self._bubblewrap else tempfile.gettempdir(),
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), "/usr/bin", "/bin"]),
            "PYTHONPATH": os.pathsep.join(
                [str(bubblewrap.PACKAGE.parent), *bubblewrap.package_folders()]
            ),
            "PYTHONHASHSEED": "0",
            "PYTHONUTF8": "1",
            "NBGRADER_EXECUTION": "autograde",
            "TQDM_DISABLE": "1",
            # One core for each kernel: `n_jobs=-1` must not run into the cap on processes.
            "JOBLIB_MULTIPROCESSING": "0",
            **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")},
        }


class Session:
    """One notebook's state. After a lost kernel, a new one replays the cells that had finished."""

    def __init__(
        self, server: ForkServer, modules: Iterable[str], files: Mapping[str, bytes], timeout: float
    ) -> None:
        self._server, self._modules, self._files = server, list(modules), dict(files)
        self._timeout = timeout
        self._seconds_left = timeout * limits.TIMEOUTS_PER_NOTEBOOK + limits.LESSON_SECONDS
        self._finished: list[tuple[str, float]] = []
        self._channel: socket.socket | None = None

    def run(self, source: str, *, lessons_own: bool = False) -> Any:
        timeout = max(self._timeout, limits.LESSON_SECONDS if lessons_own else 0)
        reply = self.ask("run", source, timeout)
        self._finished.append((source, timeout))
        return reply

    def ask(self, action: str, argument: Any, timeout: float | None = None) -> Any:
        """Return the kernel's reply, which may be any JSON value, or raise `Stopped`."""
        request = pickle.dumps((action, argument))
        while self._channel is None:
            self._replay()
        return self._exchange(request, timeout or self._timeout)

    def close(self) -> None:
        if self._channel:
            self._channel.close()
            self._channel = None
            self._server.end_kernel()

    def _replay(self) -> None:
        self._channel = self._server.start_kernel(self._modules)
        self._channel.settimeout(_PATIENCE)
        self._channel.sendall(pickle.dumps(("start", self._files)))
        if self._channel.recv(16) != b"null\n":
            raise OSError("the kernel did not start")
        for source, timeout in self._finished:
            try:
                self._exchange(pickle.dumps(("run", source)), timeout)
            except Stopped:
                self._finished.remove((source, timeout))
                return

    def _exchange(self, request: bytes, timeout: float) -> Any:
        assert self._channel is not None
        if self._seconds_left < 0:
            raise TimeoutError(
                f"the notebook took over {limits.TIMEOUTS_PER_NOTEBOOK} times the limit of one cell"
            )
        meter = _Meter(self._server, timeout)
        try:
            try:
                self._channel.settimeout(10 * timeout)
                self._channel.sendall(request)
                line = _read_line(self._channel, meter)
                # What a failed allocation leaves behind would starve the cells after it.
                if b'"error": "MemoryError' in line:
                    raise Stopped(_TOO_MUCH_MEMORY)
                return json.loads(line)
            except (OSError, ValueError, RecursionError):
                raise Stopped("crashed the kernel") from None
        except Stopped:
            self.close()
            raise
        finally:
            self._seconds_left -= meter.seconds


_TOO_MUCH_MEMORY = f"needed more than {limits.MEMORY // 2**30} GB of memory"


class _Meter:
    """Counts one request's time, and what no per-process limit can: totals over all processes."""

    def __init__(self, server: ForkServer, timeout: float) -> None:
        self._server, self._timeout = server, timeout
        self._began = self._last = time.monotonic()
        self._cpu: float | None = None
        self.seconds = 0.0

    def check(self) -> None:
        processes = self._server.processes()
        if len(processes) > limits.PROCESSES:
            raise Stopped(f"started more than {limits.PROCESSES} processes")
        cpu, memory, busy = 0.0, 0, False
        for process in processes:
            with contextlib.suppress(psutil.Error), process.oneshot():
                cpu += sum(process.cpu_times()[:4])
                busy |= process.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
                memory += max(_resident_bytes(process) - self._server.inherited_bytes, 0)
        if memory > limits.MEMORY:
            raise Stopped(_TOO_MUCH_MEMORY)
        # Waiting for a free core is not the student's doing, so a busy machine costs no marks.
        now = time.monotonic()
        if self._cpu is not None:
            self.seconds += max(cpu - self._cpu, 0) if busy else now - self._last
        self._cpu, self._last = cpu, now
        if self.seconds > self._timeout or now - self._began > 20 * self._timeout:
            raise Stopped(f"ran for more than {self._timeout:g} seconds")


def _resident_bytes(process: psutil.Process) -> int:
    """Read the kernel's counters. Walking a process's memory map is slow, and unsafe under load."""
    memory = process.memory_info()
    return memory.rss - getattr(memory, "shared", 0)


def _read_line(channel: socket.socket, meter: _Meter) -> bytearray:
    line = bytearray()
    channel.settimeout(_TICK)
    while not line.endswith(b"\n"):
        with contextlib.suppress(TimeoutError):
            piece = channel.recv(2**20)
            if not piece:
                raise Stopped("crashed the kernel")
            line += piece
        if len(line) > limits.REPLY_BYTES:
            raise Stopped("returned too much data")
        meter.check()
    return line
