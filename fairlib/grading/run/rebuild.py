"""Rebuild a submission from the handout's cells and the student's own work, in their order."""

import re
from dataclasses import dataclass, field

from nbformat import NotebookNode

from fairlib.authoring.assignment import OPEN_LESSON, Assignment, Slot, without_lesson_calls
from fairlib.authoring.labels import checked_exercise
from fairlib.course.cell_names import names_in
from fairlib.grading.intake.notebook_files import same_text

_WRITTEN = re.compile(r"<!--\s*written:\s*([\w-]+)[^>]*>")


@dataclass(eq=False)
class RebuiltCell:
    """A cell of the rebuilt notebook. Without a slot, it is one that the student added."""

    source: str
    slot: Slot | None = None
    code: bool = True
    stub: bool = False  # a blank answer cell that runs only for the data that it gives

    @property
    def role(self) -> str:
        return "stub" if self.stub else self.slot.role if self.slot else "own"

    @property
    def untouched(self) -> bool:
        return self.slot is not None and _words(self.source) == _words(self.slot.cell.source)

    def binds(self, names: set[str]) -> bool:
        return self.code and bool(names & names_in(self.source).binds)


@dataclass
class Rebuilt:
    """Every slot of the assignment has one row. `repairs` tells what had to be mended."""

    assignment: Assignment
    rows: list[RebuiltCell] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)

    def rows_of(self, slot: Slot | None) -> list[RebuiltCell]:
        return [row for row in self.rows if row.slot is slot and not row.stub]

    def row(self, slot: Slot) -> RebuiltCell:
        return self.rows_of(slot)[0]

    def students_code(self) -> list[str]:
        return [row.source for row in self.rows if row.code and row.role in ("own", "answer")]


def rebuild(submitted: NotebookNode, assignment: Assignment) -> Rebuilt:
    """Match the cells of a bare notebook by grade id, cell id, text, and then the names defined."""
    work = Rebuilt(assignment)
    edited = _identify(work, submitted)
    for slot in assignment.with_role("answer"):
        _keep_one_answer(work, slot)
    restored = _restore_missing(work, edited)
    # Every answer takes the cells in its own place before any looks further afield.
    for anywhere in (False, True):
        for slot in assignment.with_role("answer"):
            _adopt_code(work, slot, anywhere, slot in restored)
    for slot in assignment.with_role("written"):
        _gather_writing(work, slot)
    for slot in assignment.with_role("test"):
        _place_test(work, slot)
    for slot in restored:
        if slot.role == "test" or (slot.role in ("answer", "written") and work.row(slot).untouched):
            work.repairs.append(f"{slot.id}: the cell was missing and was put back")
    return work


def _words(source: str) -> str:
    return same_text(_WRITTEN.sub("", source))


def _is_as_given(source: str, slot: Slot) -> bool:
    """The learner's copy and the master differ from the handout in ways that are no edit."""
    if slot.exercise and not slot.kernel_test:
        return slot.id in source and not without_lesson_calls(source)
    forms = (source, slot.cell.source, slot.kernel_test or slot.cell.source)
    text, *given = (same_text(OPEN_LESSON.sub("", form)) for form in forms)
    return text in given


def _handed_out(slot: Slot, stub: bool = False) -> RebuiltCell:
    return RebuiltCell(slot.cell.source, slot, slot.cell.cell_type == "code", stub)


def _identify(work: Rebuilt, submitted: NotebookNode) -> set[Slot]:
    """Make the rows. Return the demonstrations that the student changed, and so made their own."""
    by_id = {slot.id: slot for slot in work.assignment.slots}
    by_text: dict[str, list[Slot]] = {}
    for slot in work.assignment.slots:
        by_text.setdefault(same_text(slot.cell.source), []).append(slot)
    seen, edited, unlabelled = set[Slot](), set[Slot](), False
    for cell in submitted.cells:
        text, code = same_text(cell.source), cell.cell_type == "code"
        labels = [name for name in cell.metadata.was if name in by_id]
        written = _WRITTEN.match(text)
        clues = [written and written[1], checked_exercise(cell)]
        clues += [slot.id for slot in by_text.get(text, []) if slot not in seen]
        found = next((by_id[name] for name in labels + clues if name in by_id), None)
        own = [RebuiltCell(cell.source, code=code)] if text else []
        if found is None:
            work.rows += own
            continue
        unlabelled |= not labels and found not in seen and found.role == "test"
        changed = not _is_as_given(cell.source, found)
        retyped = cell.cell_type != found.cell.cell_type
        if found.role in ("answer", "written"):
            work.rows.append(RebuiltCell(cell.source, found, found.role == "answer"))
        elif found.role == "test":
            # Code that was typed into a check cell may be a helper, or the answer itself.
            if changed and code and found.exercise and without_lesson_calls(cell.source):
                work.rows += own
            work.rows.append(_handed_out(found))
            if changed:
                work.repairs.append(f"{found.id}: the check cell was edited and was put back")
        elif found.role == "demonstration" and changed and code:
            edited.add(found)
            work.rows += own
        else:
            work.rows += [] if found in seen else [_handed_out(found)]
            work.rows += own if changed or (code and found in seen) else []
        if retyped and found.role in ("answer", "test"):
            work.repairs.append(f"{found.id}: a {cell.cell_type} cell was turned back into code")
        seen.add(found)
    if unlabelled:
        work.repairs.append("cells had lost their labels and were matched by content")
    return edited


def _keep_one_answer(work: Rebuilt, slot: Slot) -> None:
    """Of several copies, the answer is the last filled-in one above its check. The rest help."""
    copies = work.rows_of(slot)
    if len(copies) < 2:
        return
    work.repairs.append(f"{slot.id}: the cell was duplicated")
    filled = [row for row in copies if not row.untouched] or copies[:1]
    filled = [row for row in filled if row.binds(slot.needs)] or filled
    end = _end_of_exercise(work, slot, work.rows.index(filled[0]))
    answer = [row for row in filled if work.rows.index(row) < end][-1]
    for row in copies:
        if row is not answer:
            if row.untouched:
                work.rows.remove(row)
            row.slot = None


def _end_of_exercise(work: Rebuilt, answer: Slot, start: int) -> int:
    """The place of the first check, or of another exercise's answer, after `start`."""
    later = enumerate(work.rows[start + 1 :], start + 1)
    ends = (i for i, row in later if row.role in ("test", "answer") and row.slot is not answer)
    return next(ends, len(work.rows))


def _restore_missing(work: Rebuilt, edited: set[Slot]) -> list[Slot]:
    restored, place = [], 0
    for slot in work.assignment.slots:
        if rows := work.rows_of(slot):
            place = work.rows.index(rows[0]) + 1
        elif slot not in edited:
            while slot.role == "test" and [r.role for r in work.rows[place : place + 1]] == ["own"]:
                place += 1
            work.rows.insert(place, _handed_out(slot))
            restored.append(slot)
            place += 1
    return restored


def _adopt_code(work: Rebuilt, slot: Slot, anywhere: bool, was_missing: bool) -> None:
    """Where the answer cell is blank, take the added cell that defines the names asked for."""
    blank = work.row(slot)
    if not blank.untouched:
        return
    at = work.rows.index(blank)
    start = max((i for i in range(at) if work.rows[i].role in ("test", "answer")), default=-1)
    near = work.rows if anywhere else work.rows[start + 1 : _end_of_exercise(work, slot, at)]
    found = [row for row in near if row.role == "own" and row.binds(slot.needs)]
    if found:
        found[-1].slot, blank.stub = slot, True
        if not was_missing or anywhere:
            work.repairs.append(f"{slot.id}: the answer was found in another cell")
    elif anywhere:  # two answers may have been merged into one cell
        found = [row for row in work.rows[:at] if row.role == "answer" and not row.untouched]
        found = [row for row in found[-1:] if slot.needs <= names_in(row.source).binds]
        found = found if was_missing else []
    # The blanks must not overwrite what the student wrote above them.
    if found and work.rows.index(found[0]) < at:
        work.rows.remove(blank)
        work.rows.insert(work.rows.index(found[0]), blank)


def _gather_writing(work: Rebuilt, slot: Slot) -> None:
    """A written answer is its cell, any copies, and the text cells added right below them."""
    answer, *copies = parts = work.rows_of(slot)
    if copies:
        work.repairs.append(f"{slot.id}: the cell was duplicated")
    for before, row in zip(work.rows, work.rows[1:], strict=False):
        if before in parts and row.role == "own" and not row.code:
            parts.append(row)
    texts = [row.source for row in work.rows if row in parts and not row.untouched]
    answer.source = (
        "\n\n".join(dict.fromkeys(texts)) if any(map(_words, texts)) else slot.cell.source
    )
    work.rows = [row for row in work.rows if row is answer or row not in parts]


def _place_test(work: Rebuilt, slot: Slot) -> None:
    """Keep one copy of a test, below its answer."""
    copies = work.rows_of(slot)
    if len(copies) > 1:
        work.repairs.append(f"{slot.id}: the check cell was duplicated")
    after = work.rows.index(work.row(slot.answer)) if slot.answer else -1
    kept = next((row for row in copies if work.rows.index(row) > after), None)
    if kept is None:
        kept = _handed_out(slot)
        work.rows.insert(after + 1, kept)
    work.rows = [row for row in work.rows if row is kept or row not in copies]
