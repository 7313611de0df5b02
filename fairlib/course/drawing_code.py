"""Copy the code that draws an exercise's givens out of its checks file, to run without it."""

import ast
import dis
import inspect
import textwrap
from collections.abc import Callable
from typing import Any

from fairlib.course import dice

# All that a draw may use, beside the functions and plain constants of its checks file.
_IMPORTS = {"math": "import math", "np": "import numpy as np", "pd": "import pandas as pd"}


def dice_code() -> str:
    """Code that defines `Dice`."""
    return f"import random\nimport statistics\n\n{bare_code(dice.Dice)}"


def drawing_code(draw: Callable[..., Any], name: str) -> str:
    """Code that defines `name(dice)`, which does what `draw` does and holds all that it needs."""
    needed: dict[str, str] = {}
    _gather(draw.__name__, draw, draw.__globals__, needed)
    body = "\n".join([*needed.values(), f"return {draw.__name__}(dice)"])
    return ast.unparse(ast.parse(f"def {name}(dice):\n{textwrap.indent(body, '    ')}"))


def _gather(name: str, value: Any, checks: dict[str, Any], needed: dict[str, str]) -> None:
    if name in needed:
        return
    if name in _IMPORTS:
        needed[name] = _IMPORTS[name]
    elif inspect.isfunction(value) and value.__globals__ is checks and value.__name__ == name:
        needed[name] = ""  # holds the name, in case the function calls itself
        for used in _global_names(value.__code__):
            if used in checks:
                _gather(used, checks[used], checks, needed)
        del needed[name]
        needed[name] = bare_code(value)
    else:
        try:
            ast.literal_eval(repr(value))
        except (ValueError, SyntaxError):
            raise ValueError(
                f"A draw uses {name!r}. It may use only {', '.join(_IMPORTS)}, and the functions "
                "and plain constants of its checks file."
            ) from None
        needed[name] = f"{name} = {value!r}"


def _global_names(code: Any) -> list[str]:
    own = [step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"]
    inner = filter(inspect.iscode, code.co_consts)
    return own + [name for nested in inner for name in _global_names(nested)]


def bare_code(definition: Any) -> str:
    """A definition without its comments, docstrings and annotations."""
    tree = ast.parse(textwrap.dedent(inspect.getsource(definition)))
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            node.annotation = None
        if isinstance(node, ast.FunctionDef):
            node.returns = None
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node):
            del node.body[0]
    return ast.unparse(tree)
