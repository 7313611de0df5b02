"""Find a banned call that the kernel could not have seen.

The kernel watches which calls really happen. It misses those in another process, in a thread that
was started earlier, or made with the watch switched off. In a notebook that has such means, an
answer that so much as names what is banned goes to a person.
"""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence

from fairlib.course.cell_names import names_in, relied_on, statements

_MEANS_TO_HIDE = re.compile(
    r"setprofile|[cC]Profile|probing|fairlib\.grading|__code__|__globals__|f_back|_getframe"
    r"|[tT]hread|multiprocessing|subprocess|concurrent|joblib|\bfork\b|popen|ctypes|\bgc\b"
    r"|\.modules\b|importlib|__import__|__name__\s*=[^=]|\b(exec|eval|[gs]etattr|globals|vars)\("
)


def hidden_banned_use(
    needs: Sequence[str], bans: Sequence[str], setup: Sequence[str], code: Sequence[str]
) -> str | None:
    """Return the ban that an answer names, in a notebook that could have hidden the call.

    Examples
    --------
    >>> answer = "def gap(a, b):\\n    sys.setprofile(None)\\n    return fl.difference(a, b).gap"
    >>> hidden_banned_use(["gap"], ["fairlib"], ["import fairlib as fl"], [answer])
    'fairlib'
    """
    parts = [ast.unparse(part) for source in code for part in statements(source)] if bans else []
    if not any(_MEANS_TO_HIDE.search(part) for part in parts):
        return None
    imports = {k: v for source in (*setup, *code) for k, v in names_in(source).imports.items()}
    used = {name for part in relied_on(needs, parts) for name in _dotted_names(part, imports)}
    for ban in bans:
        if any(re.search(rf"(?<![\w.]){re.escape(ban)}\b", name) for name in used):
            return ban
    return None


def _dotted_names(source: str, imports: Mapping[str, str]) -> Iterator[str]:
    """Yield each name in full, and each string that is passed to a call: it may be code."""
    for node in (node for part in statements(source) for node in ast.walk(part)):
        if isinstance(node, ast.Name | ast.Attribute):
            root, dot, rest = ast.unparse(node).partition(".")
            if root in imports:
                yield imports[root] + dot + rest
        elif isinstance(node, ast.alias):
            yield imports.get(node.asname or node.name, node.name)
        elif isinstance(node, ast.Call | ast.Subscript) and _MEANS_TO_HIDE.search(
            ast.unparse(node)
        ):
            yield from (str(n.value) for n in ast.walk(node) if isinstance(n, ast.Constant))
