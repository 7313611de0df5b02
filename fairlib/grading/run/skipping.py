"""Decide whether the demonstration cells that were skipped could have changed a mark."""

import re
from collections.abc import Iterable

from fairlib.authoring.assignment import Slot
from fairlib.course.cell_names import BUILT_IN, names_in, relied_on
from fairlib.grading.run.rebuild import Rebuilt

# Ways to reach another cell's names or files without spelling them out.
_INDIRECT = {"globals", "locals", "vars", "dir", "eval", "exec", "open", "get_ipython", "__main__"}
_INDIRECT |= {"sys", "inspect", "os", "Path", "In", "Out", "_", "__", "___"}
MISSED_SOMETHING = re.compile(r"NameError|FileNotFoundError|AttributeError: module")


def may_need_demonstrations(rebuilt: Rebuilt, tests: Iterable[Slot]) -> bool:
    """Whether code that these tests rest on reads anything that a demonstration sets or uses.

    Using counts because it can change an object: a list that grows, a generator that advances.
    """
    suspects = [cell.source for cell in rebuilt.cells if cell.code and cell.role == "own"]
    for test in tests:
        suspects += [
            test.kernel_test,
            *([rebuilt.cell_of(test.answer).source] if test.answer else []),
        ]
    reads = set().union(*(names_in(source).reads for source in suspects))
    for source in relied_on(reads, rebuilt.students_code()):
        reads |= names_in(source).reads

    setup = [names_in(slot.cell.source) for slot in rebuilt.assignment.with_role("setup")]
    skipped = [names_in(slot.cell.source) for slot in rebuilt.assignment.with_role("demonstration")]
    imported = {pair for names in setup for pair in names.imports.items()}
    constant = BUILT_IN | {alias for alias, _ in imported} | {"lesson"}
    touched = set(_INDIRECT)
    for names in skipped:
        touched |= names.binds - {alias for alias, _ in imported & names.imports.items()}
    for names in setup + skipped:
        touched |= names.reads - constant
    return bool(reads & touched)
