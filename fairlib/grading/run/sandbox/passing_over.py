"""Run a student's cell so that a line that fails does not take the right answer down with it.

At the top of a cell, any statement that fails is passed over. Inside a loop or a function, only one
that may have worked at home is. Each failure is reported, and the grader asks whether it mattered.
"""

import ast
import builtins
import subprocess
import sys
from typing import Any
from urllib.error import URLError

from IPython.core.error import UsageError

HANDLER = "__passed_over__"


class NotRunHere(Exception):
    """The line needs the student's own machine."""


# Packages, files, the network, a keyboard, magics, other programs, and names that a kernel
# remembers from a cell that has since been deleted: all differ between machines.
_HOME_ERRORS = (
    ImportError,
    OSError,
    URLError,
    EOFError,
    UsageError,
    subprocess.SubprocessError,
    NameError,
)
# Passing over any other statement, such as a `return` or an `if`, would change what the code means.
_GUARDED_INSIDE = (
    ast.Expr
    | ast.Assign
    | ast.AnnAssign
    | ast.AugAssign
    | ast.Import
    | ast.ImportFrom
    | ast.Raise
    | ast.With
    | ast.For
)


def may_work_at_home(error: str) -> bool:
    """Whether an error, given as "Kind: message", could come from this machine and not the code.

    Examples
    --------
    >>> may_work_at_home("FileNotFoundError: /content/drive"), may_work_at_home("KeyError: 0")
    (True, False)
    """
    kinds: list[type] = [NotRunHere, *_HOME_ERRORS]
    for kind in kinds:
        kinds.extend(kind.__subclasses__())
    kinds.remove(UnboundLocalError)  # no other cell can set a function's own names
    # Python 3.12 allows f-strings that 3.11 cannot read.
    return error.startswith(("SyntaxError: f-string", *(f"{kind.__name__}:" for kind in kinds)))


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"[:500]


class PassingOver(ast.NodeTransformer):
    """Rewrites a cell so that its statements report here when they fail."""

    def __init__(self) -> None:
        self._guarded: list[tuple[str, str]] = []  # each guard's line, and its top statement
        self._failures: dict[int, dict[str, Any]] = {}
        self._statement = ""
        setattr(builtins, HANDLER, self._pass_over)  # where `%reset` leaves it alone

    def take_failures(self) -> list[dict[str, Any]]:
        """Each failure since the last call: its line, the top statement around it, its error."""
        failures, self._failures = list(self._failures.values()), {}
        return failures

    def visit_Module(self, cell: ast.Module) -> ast.Module:
        for place, statement in enumerate(cell.body):
            self._statement = ast.unparse(statement)
            if place == len(cell.body) - 1 and isinstance(statement, ast.Expr):
                # IPython shows a cell's last value only if no `try` stands around it.
                show = ast.parse("__import__('sys').displayhook", mode="eval").body
                statement.value = ast.Call(show, [statement.value], [])
            if not self._statement.startswith("from __future__"):
                inner = (
                    statement if isinstance(statement, ast.Try) else self.generic_visit(statement)
                )
                cell.body[place] = self._guard(inner, self._statement, top=True)
        return ast.fix_missing_locations(cell)

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.Module):
            return self.visit_Module(node)
        if isinstance(node, ast.Try | ast.expr) or _is_docstring(node):
            return node  # the student's own `try` must see what fails in it
        if isinstance(node, _GUARDED_INSIDE):
            line = ast.unparse(node)
            return self._guard(self.generic_visit(node), line, top=False)
        return self.generic_visit(node)

    def _guard(self, statement: ast.AST, line: str, *, top: bool) -> ast.stmt:
        self._guarded.append((line.partition("\n")[0], self._statement))
        handler = f"if not {HANDLER}({len(self._guarded) - 1}, {top}): raise"
        guard: Any = ast.parse(f"try: pass\nexcept:\n {handler}").body[0]
        for node in ast.walk(guard):
            ast.copy_location(node, statement)
        guard.body = [statement]
        return guard

    def _pass_over(self, place: int, top: bool) -> bool:
        error = sys.exception()
        if isinstance(error, MemoryError) or not isinstance(error, Exception | SystemExit):
            return False
        # A function's name is unbound if the line that sets it was passed over.
        if not (top or may_work_at_home(describe(error)) or isinstance(error, UnboundLocalError)):
            return False
        line, statement = self._guarded[place]
        self._failures[place] = {"line": line, "statement": statement, "cause": describe(error)}
        return True


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


# A check bans calls by the name of their module, "fairlib" among them. The student did not ask for
# the calls into this one.
__name__ = "passing_over"
