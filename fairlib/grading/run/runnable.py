"""Turn what a student typed into plain Python statements, each of which can fail by itself."""

import ast
import contextlib
import warnings
from functools import lru_cache

from IPython.core.inputtransformer2 import TransformerManager

from fairlib.course.cell_names import UNREADABLE, statements

MAX_BROKEN_LINES = 10


@lru_cache(maxsize=1024)
def runnable(source: str) -> tuple[str, ...]:
    """Return a cell's top statements, with one import in each, and no line that cannot be read.

    Examples
    --------
    >>> runnable("%%time\\nimport math, seaborn")
    ('import math', 'import seaborn')
    >>> runnable("pip install seaborn\\nk = 5")
    ("raise SyntaxError('invalid syntax in: pip install seaborn')", 'k = 5')
    """
    with contextlib.suppress(*UNREADABLE):
        found = statements(source) or statements(_without_broken_lines(source))
        return tuple(ast.unparse(part) for statement in found for part in _split(statement))
    return ("raise SyntaxError('this cell cannot be read')",)


def _split(statement: ast.stmt) -> list[ast.stmt]:
    if isinstance(statement, ast.Import):
        return [ast.Import([name]) for name in statement.names]
    if isinstance(statement, ast.ImportFrom):
        module, level = statement.module, statement.level
        return [ast.ImportFrom(module, [name], level) for name in statement.names]
    return [statement]


def _without_broken_lines(source: str) -> str:
    """Replace each line that Python cannot read by one that raises the same error when it runs."""
    with contextlib.suppress(SyntaxError):
        source = TransformerManager().transform_cell(source)
    lines, failures = source.split("\n"), list[str]()
    while len(failures) <= MAX_BROKEN_LINES:
        try:
            with warnings.catch_warnings(action="ignore"):
                ast.parse("\n".join(lines))
            return "\n".join(lines)
        except SyntaxError as error:
            place = min(error.lineno or 1, len(lines)) - 1
            text = lines[place].lstrip()
            failures.append(f"raise SyntaxError({f'{error.msg} in: {text[:200]}'!r})")
            lines[place] = lines[place].removesuffix(text) + failures[-1]
    return failures[0]
