"""A student's kernel: an IPython shell that runs cells and reports plain values.

Students' code can change anything in here, so the grader believes no reply more than it would
believe the student. Requests arrive as pickles; replies leave as lines of JSON.
"""

import base64
import contextlib
import io
import json
import os
import pickle
import random
import socket
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import CapturingDisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import fairlib
import fairlib.course
from fairlib.course import handout, lesson, practice
from fairlib.course.probing import Request, observe
from fairlib.grading.run.sandbox import limits
from fairlib.grading.run.sandbox.passing_over import NotRunHere, PassingOver, describe


class _Unmarked:
    """Stands in for `lesson`: here there are no checks, hints or solutions to show."""

    def __init__(self, *_: Any, **__: Any) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        return lambda *_, **__: None


class _Printed(io.StringIO):
    """Keeps just enough of a cell's output for the grader to see that there was too much."""

    def write(self, text: str) -> int:
        super().write(text[: limits.OUTPUT_CHARACTERS + 1 - self.tell()])
        return len(text)


class _PrintResult(DisplayHook):
    def write_output_prompt(self) -> None:
        pass


class Shell(InteractiveShell):
    passing_over = PassingOver()

    def system(self, command: str) -> Any:
        self._refuse_in_students_cell("shell lines are not run")
        return super().system(command)

    def getoutput(self, *arguments: Any, **options: Any) -> Any:
        self._refuse_in_students_cell("shell lines are not run")
        return super().getoutput(*arguments, **options)

    def enable_matplotlib(self, gui: str | None = None) -> Any:
        if gui != "inline":
            self._refuse_in_students_cell("figures are drawn inline")
        return super().enable_matplotlib(gui)

    def _refuse_in_students_cell(self, reason: str) -> None:
        if self.passing_over in self.ast_transformers:
            raise NotRunHere(reason)

    def enable_gui(self, gui: str | None = None) -> None:
        """Let `%matplotlib inline` pass."""

    def ask_exit(self) -> None:
        raise SystemExit

    def showtraceback(self, *_: Any, **__: Any) -> None:
        """Print none: it could quote a hidden test."""

    showsyntaxerror = showindentationerror = showtraceback


def prepare() -> Callable[[socket.socket], None]:
    """Do all that kernels have in common, and return the function that each of them runs."""
    for package in (fairlib, fairlib.course):  # both import their parts only on first use
        for name in package.__all__:
            getattr(package, name)
    config = Config({"HistoryManager": {"enabled": False}})
    shell = Shell.instance(config=config, displayhook_class=_PrintResult)
    assert shell.display_formatter is not None
    shell.display_formatter.active_types = ["text/plain", "image/png"]
    shell.enable_matplotlib("inline")
    vars(fairlib.course)["open_lesson"] = vars(lesson)["open_lesson"] = _Unmarked
    vars(handout)["Handout"] = _Unmarked
    shell.register_magic_function(lambda *_: None, "cell", practice.MAGIC)  # it is no answer
    _run(shell, "0")  # IPython's first cell is its slowest
    return partial(_serve, shell)


def _serve(shell: Shell, channel: socket.socket) -> None:
    """Answer requests until the grader hangs up."""
    actions: dict[str, Any] = {
        "start": _start,
        "run": _run,
        "run leniently": _run_leniently,
        "observe": _observe,
    }
    requests, kernel_id = channel.makefile("rb"), os.getpid()
    while requests.peek(1):
        action, argument = pickle.load(requests)
        reply = actions[action](shell, argument)
        if os.getpid() != kernel_id:  # a copy that the student's code forked
            return
        channel.sendall(json.dumps(reply).encode() + b"\n")


def _start(shell: Shell, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content)
    sys.path.append(str(Path.cwd()))
    # An answer that forgot its seed gets the same mark on a regrade.
    random.seed(0)
    np.random.seed(0)


def _run(shell: Shell, source: str) -> dict[str, Any]:
    printed, shell.display_pub = _Printed(), CapturingDisplayPublisher()
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
        result = shell.run_cell(source)
        shown = [output["data"] for output in shell.display_pub.outputs]
        for data in shown:
            if "image/png" not in data:
                printed.write(f"{data.get('text/plain', '')}\n")
    pictures = [data["image/png"] for data in shown if "image/png" in data][:5]
    error = result.error_before_exec or result.error_in_exec
    return {
        "text": printed.getvalue(),
        "pictures": [p if isinstance(p, str) else base64.b64encode(p).decode() for p in pictures],
        "error": "" if error is None else describe(error),
        "result": str(result.result) if isinstance(result.result, int | float) else "",
        "failures": shell.passing_over.take_failures(),
    }


def _run_leniently(shell: Shell, source: str) -> dict[str, Any]:
    shell.ast_transformers = [shell.passing_over]
    try:
        return _run(shell, source)
    finally:
        shell.ast_transformers = []


def _observe(shell: Shell, request: Request) -> Any:
    with contextlib.redirect_stdout(_Printed()), contextlib.redirect_stderr(_Printed()):
        observations = observe(request, shell.user_ns)
    return {"observations": observations, "failures": shell.passing_over.take_failures()}


# A check bans calls by the name of their module, "fairlib" among them. Under its real name, this
# one would turn a `print` in an answer into a banned call.
__name__ = "kernel"
