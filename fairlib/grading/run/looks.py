"""Students run cells in any order, so an answer may need a look away from its check."""

from fairlib.authoring.assignment import Slot
from fairlib.course.cell_names import relied_on
from fairlib.grading.run.rebuild import Rebuilt, RebuiltCell


def early_looks(rebuilt: Rebuilt) -> dict[RebuiltCell, Slot]:
    """The test to try right after its answer, where an added cell then sets the same names."""
    looks, cells = {}, rebuilt.cells
    for test in rebuilt.assignment.with_role("test"):
        if test.answer:
            answer, check = rebuilt.cell_of(test.answer), rebuilt.cell_of(test)
            between = cells[cells.index(answer) + 1 : cells.index(check)]
            if any(cell.role == "own" and cell.binds(test.answer.needs) for cell in between):
                looks[answer] = test
    return looks


def late_looks(rebuilt: Rebuilt) -> dict[RebuiltCell, list[Slot]]:
    """The tests to mark again after a cell that holds their answer, or a helper, lower down."""
    looks: dict[RebuiltCell, list[Slot]] = {}
    cells = rebuilt.cells
    for test in rebuilt.assignment.with_role("test"):
        needs = test.answer.needs if test.answer else set()
        sources = set(relied_on(needs, rebuilt.students_code()))
        below = cells[cells.index(rebuilt.cell_of(test)) :]
        relevant = [
            cell
            for cell in below
            if (cell.role == "own" and cell.source in sources)
            or (test.answer and cell.also_answers(test.answer))
        ]
        if relevant:
            looks.setdefault(relevant[-1], []).append(test)
    return looks
