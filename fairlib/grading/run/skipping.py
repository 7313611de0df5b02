"""Choose which of the lesson's demonstration cells to run. They take most of a notebook's time."""

import re
from collections.abc import Collection, Iterable

from fairlib.authoring.assignment import Slot
from fairlib.course.cell_names import BUILT_IN, names_in, relied_on
from fairlib.grading.run.dependence import Dependence
from fairlib.grading.run.rebuild import Rebuilt
from fairlib.grading.run.runnable import runnable

# Ways to reach another cell's names or files without spelling them out.
_INDIRECT = {"globals", "locals", "vars", "dir", "eval", "exec", "open", "get_ipython", "__main__"}
_INDIRECT |= {"sys", "inspect", "os", "Path", "In", "Out", "_", "__", "___"}
_MISSED_SOMETHING = re.compile(
    r"NameError(?:: name '(?P<name>\w+)')?|FileNotFoundError|AttributeError: module"
)


def skippable(rebuilt: Rebuilt) -> set[Slot]:
    """The demonstrations other than those that set a name which an answer gets nowhere else."""
    always_run = _always_run(rebuilt)
    available = BUILT_IN.union(*(names_in(part).binds for part in always_run))
    missing = Dependence(always_run).names_behind(*rebuilt.assignment.with_role("test")) - available
    demonstrations = rebuilt.assignment.with_role("demonstration")
    needed = relied_on(missing, [slot.cell.source for slot in demonstrations], known=available)
    return {slot for slot in demonstrations if slot.cell.source not in needed}


def skipping_may_have_cost(
    rebuilt: Rebuilt, skipped: Collection[Slot], lost: Collection[Slot], errors: Iterable[str]
) -> bool:
    """Whether the `lost` tests, with these `errors` behind them, could pass with nothing skipped.

    They could if they rest on anything that a skipped cell sets or uses. Using counts because it
    can change an object: a list that grows, a generator that advances.
    """
    if not skipped or not lost:
        return False
    missed = (found["name"] for error in errors for found in _MISSED_SOMETHING.finditer(error))
    if any(not name or _may_set(slot.cell.source, name) for name in missed for slot in skipped):
        return True
    always_run = _always_run(rebuilt)
    imported = {pair for part in always_run for pair in names_in(part).imports.items()}
    functions = (names_in(part).binds for part in always_run if part.startswith("def "))
    unchanging = BUILT_IN.union(dict(imported), {"lesson"}, *functions)
    touched = set[str]()
    for names in (names_in(slot.cell.source) for slot in skipped):
        touched |= names.binds - dict(imported & names.imports.items()).keys()
        touched |= names.reads - unchanging
    # A name that the answer cell sets before it reads it cannot have come from elsewhere.
    reads = set[str]().union(*(names_in(test.kernel_test).reads for test in lost))
    code = Dependence(always_run)
    behind = code.names_behind(*lost)
    for source in rebuilt.students_code():
        if parts := [part for part in runnable(source) if code.changes(part) & behind]:
            reads |= names_in("\n".join(parts)).reads
    return bool(reads & (touched | _INDIRECT))


def _may_set(source: str, name: str) -> bool:
    """False for a name that a student misspelt, which is no reason to run the whole lesson."""
    names = names_in(source)
    return name in names.binds or "import *" in source or bool(names.reads & _INDIRECT)


def _always_run(rebuilt: Rebuilt) -> list[str]:
    cells = (c for c in rebuilt.cells if c.code and c.role not in ("demonstration", "test"))
    return [part for cell in cells for part in runnable(cell.source)]
