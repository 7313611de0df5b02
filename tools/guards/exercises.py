"""The exercises match their checks, keep their ids, and are needed by no lesson cell."""

import ast
import symtable
from collections.abc import Iterator
from copy import deepcopy

from IPython.core.inputtransformer2 import TransformerManager

from fairlib.authoring.labels import LabelError, checked_exercise, describe_cell, grade_id
from tools.guards.lesson import GuardedLesson
from tools.project import marked_ids

FEWEST_EXERCISES = 5


def checks_and_cells_agree(lesson: GuardedLesson) -> Iterator[str]:
    checked = [name for cell in lesson.master.cells if (name := checked_exercise(cell))]
    for name in lesson.project.course.exercises(lesson.name):
        if name not in checked:
            yield f"the checks file has {name!r}, but no cell checks it"
    if len(checked) < FEWEST_EXERCISES and not lesson.name.startswith("00"):
        yield f"has {len(checked)} auto-checked exercises; a lesson needs {FEWEST_EXERCISES}"
    labelled = deepcopy(lesson.master)
    try:
        lesson.project.label(lesson.name, labelled)
    except LabelError as error:
        yield str(error)
        return
    for index, (cell, wanted) in enumerate(zip(lesson.master.cells, labelled.cells, strict=True)):
        if cell != wanted:
            yield f"{describe_cell(index, cell)}: its id or points are stale; run `make notebooks`"
            return


def released_ids_remain(lesson: GuardedLesson) -> Iterator[str]:
    released, present = lesson.project.released_ids(lesson.name), marked_ids(lesson.master)
    for name in released:
        if name not in present:
            yield f"the released exercise {name!r} is gone; gradebooks and progress refer to it"
    if lesson.project.released.is_dir() and (new := set(present) - set(released)):
        yield f"not yet listed as released: {', '.join(sorted(new))}; run `make notebooks`"


def lesson_needs_no_answer(lesson: GuardedLesson) -> Iterator[str]:
    """No lesson cell reads a name whose latest value comes from an answer cell."""
    from_lesson: set[str] = set()
    from_answers: set[str] = set()
    for place, cell in lesson.cells("code"):
        code = TransformerManager().transform_cell(cell.source)
        try:
            tree = ast.parse(code)
        except SyntaxError as error:
            yield f"{place}: {error}"
            continue
        assigned, imported = set(_assigned(tree)), set(_imported(tree))
        if grade_id(cell):
            from_answers |= assigned | (imported - from_lesson)
            continue
        from_answers -= assigned | imported
        from_lesson |= imported
        for name in sorted(from_answers & _read(symtable.symtable(code, place, "exec"))):
            yield f"{place}: uses {name!r}, which an answer cell sets"


def _assigned(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        yield node.name
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif not isinstance(node, ast.comprehension | ast.Lambda):
        for child in ast.iter_child_nodes(node):
            yield from _assigned(child)


def _imported(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]


def _read(scope: symtable.SymbolTable) -> set[str]:
    symbols = scope.get_symbols()
    names = {
        s.get_name() for s in symbols if s.is_referenced() and s.is_global() and not s.is_local()
    }
    return names.union(*map(_read, scope.get_children()))
