"""Which global names a cell's code binds and reads, found without running it."""

import ast
import builtins
import symtable
import warnings
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from functools import lru_cache

from IPython.core.inputtransformer2 import TransformerManager

BUILT_IN = frozenset(dir(builtins))
UNREADABLE = (SyntaxError, ValueError, RecursionError, MemoryError, RuntimeError)
_TIMING_MAGICS = {"time", "timeit", "prun"}
# The body of any other cell magic is code for this kernel, if it reads as Python at all.
_OTHER_PROGRAMS = {"writefile", "file", "script", "bash", "sh", "python", "python3", "markdown"}
_OTHER_PROGRAMS |= {"practice"}  # it puts back every name that it sets


@dataclass
class CellNames:
    """`reads` leaves out what the cell itself has set by then; `imports` maps alias to origin."""

    binds: set[str] = field(default_factory=set)
    reads: set[str] = field(default_factory=set)
    imports: dict[str, str] = field(default_factory=dict)


@lru_cache(maxsize=256)
def statements(source: str) -> list[ast.stmt]:
    """Parse a cell as IPython would. Code that cannot run has no statements.

    A magic that only wraps code, such as `%%time` or `%%capture`, is replaced by that code.
    """
    with warnings.catch_warnings(action="ignore"):
        for as_python in (str, TransformerManager().transform_cell):
            try:
                tree = ast.parse(as_python(source))
                return (tree if as_python is str else _Unwrap().visit(tree)).body
            except UNREADABLE:
                continue
    return []


@lru_cache(maxsize=1024)
def names_in(source: str) -> CellNames:
    """Return the names of a cell.

    Examples
    --------
    >>> names = names_in("k = 5\\ngap = np.mean(scores) / k")
    >>> sorted(names.binds), sorted(names.reads)
    (['gap', 'k'], ['np', 'scores'])
    """
    names, settled = CellNames(), set[str]()
    for statement in statements(source):
        binds, reads = set[str](), set[str]()
        for symbol in _global_symbols(statement):
            if symbol.is_assigned() or symbol.is_imported():
                binds.add(symbol.get_name())
            if symbol.is_referenced() or isinstance(statement, ast.AugAssign):
                reads.add(symbol.get_name())
        # A function reads its globals when it is called, and other cells may have run by then.
        later = isinstance(statement, ast.FunctionDef | ast.ClassDef)
        names.reads |= reads if later else reads - settled
        names.binds |= binds
        if not isinstance(statement, ast.If | ast.Try | ast.While | ast.Match):
            settled |= binds
        names.imports.update(_imports(statement))
    return names


def relied_on(
    names: Iterable[str], sources: Sequence[str], known: Set[str] = frozenset()
) -> list[str]:
    """Return those of `sources` that bind any of `names`, or a name that such a source reads.

    The names in `known` are not followed.
    """
    binders: dict[str, list[int]] = {}
    for index, source in enumerate(sources):
        for name in names_in(source).binds - known:
            binders.setdefault(name, []).append(index)
    wanted, found = list(names), set[int]()
    while wanted:
        for index in set(binders.pop(wanted.pop(), ())) - found:
            found.add(index)
            wanted.extend(names_in(sources[index]).reads)
    return [sources[index] for index in sorted(found)]


class _Unwrap(ast.NodeTransformer):
    def visit_Expr(self, statement: ast.Expr) -> ast.stmt | list[ast.stmt]:
        match statement.value:
            case ast.Call(ast.Attribute(attr=kind), [ast.Constant(name), *_, ast.Constant(code)]):
                in_line = kind == "run_line_magic" and name in _TIMING_MAGICS
                if in_line or (kind == "run_cell_magic" and name not in _OTHER_PROGRAMS):
                    return statements(str(code)) or statement
        return statement


def _global_symbols(statement: ast.stmt) -> Iterator[symtable.Symbol]:
    try:
        with warnings.catch_warnings(action="ignore"):
            top = symtable.symtable(ast.unparse(statement), "<cell>", "exec")
    except UNREADABLE:
        return
    yield from top.get_symbols()
    scopes = top.get_children()
    while scopes:
        scope = scopes.pop()
        scopes.extend(scope.get_children())
        yield from (symbol for symbol in scope.get_symbols() if symbol.is_global())


def _imports(statement: ast.stmt) -> Iterator[tuple[str, str]]:
    for node in ast.walk(statement):
        if isinstance(node, ast.Import):
            for alias in node.names:
                root = alias.name.partition(".")[0]
                yield (alias.asname, alias.name) if alias.asname else (root, root)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                yield alias.asname or alias.name, f"{node.module}.{alias.name}"
