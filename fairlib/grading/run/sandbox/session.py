"""The grader's conversation with one notebook's kernel, which survives whatever the kernel does."""

import contextlib
import json
import pickle
from collections.abc import Iterable, Mapping
from typing import Any

from fairlib.grading.run.sandbox import limits
from fairlib.grading.run.sandbox.launcher import ForkServer, Kernel
from fairlib.grading.run.sandbox.meter import TICK, TOO_MUCH_MEMORY, Meter, Stopped


class Session:
    """One notebook's state. After a lost kernel, a new one replays the cells that had finished."""

    def __init__(
        self, server: ForkServer, modules: Iterable[str], files: Mapping[str, bytes], timeout: float
    ) -> None:
        self._server, self._modules, self._files = server, list(modules), dict(files)
        self._timeout = timeout
        self._seconds_left = timeout * limits.TIMEOUTS_PER_NOTEBOOK + limits.LESSON_SECONDS
        self._finished: list[tuple[bytes, float]] = []
        self._kernel: Kernel | None = None

    def ask(self, action: str, argument: Any, *, at_least: float = 0, replay: bool = False) -> Any:
        """Return the kernel's reply, which may be any JSON value, or raise `Stopped`.

        The request may take `at_least` seconds, however short the timeout. With `replay`, it is
        part of the notebook's state, and is made again in any later kernel.
        """
        request, timeout = pickle.dumps((action, argument)), max(self._timeout, at_least)
        while self._kernel is None:
            self._start_and_replay()
        reply = self._exchange(request, timeout)
        if replay:
            self._finished.append((request, timeout))
        return reply

    def close(self) -> None:
        if self._kernel:
            self._server.end_kernel(self._kernel)
            self._kernel = None

    def _start_and_replay(self) -> None:
        self._kernel = self._server.start_kernel(self._modules)
        channel = self._kernel.channel
        channel.settimeout(limits.SERVER_SECONDS)
        channel.sendall(pickle.dumps(("start", self._files)))
        if channel.recv(16) != b"null\n":
            raise OSError("the kernel did not start")
        self._meter = Meter(self._kernel.ancestor)
        for request, timeout in self._finished:
            try:
                self._exchange(request, timeout)
            except Stopped:
                self._finished.remove((request, timeout))
                return

    def _exchange(self, request: bytes, timeout: float) -> Any:
        if self._seconds_left < 0:
            raise TimeoutError(
                f"the notebook took over {limits.TIMEOUTS_PER_NOTEBOOK} times the limit of one cell"
            )
        self._meter.start_request(timeout)
        try:
            return self._send_and_receive(request, timeout)
        except Stopped:
            self.close()
            raise
        finally:
            self._seconds_left -= self._meter.seconds

    def _send_and_receive(self, request: bytes, timeout: float) -> Any:
        assert self._kernel is not None
        channel, line = self._kernel.channel, bytearray()
        try:
            channel.settimeout(10 * timeout)
            channel.sendall(request)
            channel.settimeout(TICK)
            while not line.endswith(b"\n"):
                with contextlib.suppress(TimeoutError):
                    piece = channel.recv(2**20)
                    if not piece:
                        raise Stopped("crashed the kernel")
                    line += piece
                if len(line) > limits.REPLY_BYTES:
                    raise Stopped("returned too much data")
                self._meter.check()
            # What a failed allocation leaves behind would starve the cells after it.
            if b'"error": "MemoryError' in line:
                raise Stopped(TOO_MUCH_MEMORY)
            return json.loads(line)
        except (OSError, ValueError, RecursionError):
            raise Stopped("crashed the kernel") from None
