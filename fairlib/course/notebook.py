"""The running notebook, as a check sees it: its names, and which of them a failed cell left old."""

import builtins
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from IPython import get_ipython

from fairlib.course.blanks import GUARD, GuardBlanks
from fairlib.course.cell_names import names_in
from fairlib.course.exercises import UNFINISHED, Judgement
from fairlib.course.quoting import quote

_LINE_START = re.compile(r"(?m)^(?:def +|(?=\w+ *[=,]))(\w+)")


@dataclass
class RunningNotebook:
    """A name keeps its old value when the cell that sets it fails, so no check may trust it."""

    names: dict[str, Any]
    running: str = ""  # the code of the cell that is running
    _setbacks: dict[str, Judgement] = field(default_factory=dict)

    def setback(self, needs: Sequence[str]) -> Judgement | None:
        """Say why these names are not what their cell now says, or None if they are."""
        return next((self._setbacks[name] for name in needs if name in self._setbacks), None)

    def before_cell(self, cell: Any) -> None:
        self.running = cell.raw_cell
        for name in names_in(cell.raw_cell).binds:
            self._setbacks.pop(name, None)

    def after_cell(self, result: Any) -> None:
        if result is None or result.success:
            return
        source, error = result.info.raw_cell, result.error_before_exec or result.error_in_exec
        # Code that cannot be parsed sets no name, so the words that start its lines stand in.
        unparsed = result.error_before_exec and _LINE_START.findall(source)
        for name in unparsed or names_in(source).binds:
            self._setbacks[name] = Judgement("wrong", _failure(name, error), "error")

    @contextmanager
    def names_put_back(self) -> Iterator[None]:
        """Undo what the code that runs meanwhile does to the notebook's names."""
        names, setbacks, self._setbacks = dict(self.names), self._setbacks, {}
        try:
            yield
        finally:
            for name in self.names.keys() - names.keys():
                del self.names[name]
            self.names.update(names)
            self._setbacks = setbacks

    @contextmanager
    def unless_unfinished(self, names: list[str]) -> Iterator[None]:
        """Turn the failure of a statement with a blank in it into blank names."""
        try:
            yield
        except Exception:
            print("Not finished: a line that rests on a `...` was passed over.")
            for name in names:
                self.names[name] = ...
                message = f"`{name}` still rests on a `...`. Fill that in and run both cells."
                self._setbacks[name] = Judgement("not tried", message, UNFINISHED)


def running_notebook() -> RunningNotebook:
    shell = get_ipython()
    if shell is None:
        raise RuntimeError("A check reads its answer from a notebook: run it in Jupyter.")
    return _watched(shell)


def watch_notebook() -> None:
    """Start to follow the cells that run, if there is a notebook."""
    if shell := get_ipython():
        _watched(shell)


@cache
def _watched(shell: Any) -> RunningNotebook:
    notebook = RunningNotebook(shell.user_ns)
    shell.events.register("pre_run_cell", notebook.before_cell)
    shell.events.register("post_run_cell", notebook.after_cell)
    shell.ast_transformers.append(GuardBlanks())
    setattr(builtins, GUARD, notebook.unless_unfinished)  # where `%reset` leaves it alone
    return notebook


def _failure(name: str, error: BaseException) -> str:
    cause = quote(f"{type(error).__name__}: {error}", text=True)
    message = f"The cell that sets `{name}` stopped with {cause}. Mend it and run both cells."
    if isinstance(error, NameError) and error.name:
        word = error.name.capitalize()
        typed = word if word in ("True", "False") else f'"{error.name}"'
        message += f" If `{error.name}` is meant as your answer, type it as `{typed}`."
    return message
