"""Whose file is it, and which lesson? No code is run here."""

import json
import unicodedata
import zipfile

import pytest
from classroom import ASSIGNMENT, FUNCTION, LESSON, Work, hand_in
from hypothesis import given, settings
from hypothesis import strategies as st

from fairlib.course.folder import Course
from fairlib.grading.intake import downloads, uploads
from fairlib.grading.intake.notebook_files import Unreadable, read_notebook
from fairlib.grading.intake.submissions import Intake
from fairlib.grading.records import GradingFolder
from fairlib.grading.run.rebuild import rebuild
from fairlib.grading.safe_text import student_id

FILE, SOLVED = f"{LESSON}.ipynb", bytes(Work())
OTHER = bytes(Work().set(FUNCTION.answer, "other = 1"))
ZOE = "Zoë Müller"


def take(source, out):
    course, folder = Course.shipped(), GradingFolder(out)
    with downloads.open_download(source, course.lessons()) as students:
        Intake(folder, course).take(students)
    return {record.name: record for record in folder.records()}


def take_zip(tmp_path, files):
    with zipfile.ZipFile(tmp_path / "download.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return take(tmp_path / "download.zip", tmp_path / "out")


@pytest.mark.parametrize(
    ("path", "name", "platform_id"),
    [
        (f"doejane_123_4567_{FILE}", "doejane_123", "123"),
        (f"doejane_LATE_123_4567_{LESSON}-1.ipynb", "doejane_123", "123"),
        (f"submissions/doe_jane_123_4567_{FILE}", "doe_jane_123", "123"),
        (f"{ZOE}_77_assignsubmission_file_/{FILE}", f"{ZOE}_77", "77"),
        (f"{ZOE}_77_assignsubmission_file/hw/{FILE}", f"{ZOE}_77", "77"),
        (f"{ZOE}_77_assignsubmission_file_{FILE}", f"{ZOE}_77", "77"),
        (unicodedata.normalize("NFD", f"{ZOE}/{FILE}"), ZOE, ""),
        (f"ada/{LESSON}/{FILE}", "ada", ""),
        (f"submitted/ada/{LESSON}/{FILE}", "ada", ""),
        ("ada/lesson_2027_01_final.ipynb", "ada", ""),
        ("ada/lesson_20270101_1200_final.ipynb", "ada", ""),
        (f"ada\\{FILE}", "ada", ""),
    ],
)
def test_layouts(tmp_path, path, name, platform_id):
    litter = {f"__MACOSX/._{FILE}": b"\0", f"x/.ipynb_checkpoints/{FILE}": OTHER, ".DS_Store": b""}
    (record,) = take_zip(tmp_path, {path: SOLVED, **litter}).values()
    assert (record.name, record.platform_id) == (name, platform_id)
    assert (record.lesson, record.problem) == (LESSON, "")


def test_a_folder_around_the_class_is_not_a_student(tmp_path):
    assert set(take_zip(tmp_path, {f"week 3/{n}/{FILE}": SOLVED for n in "ab"})) == {"a", "b"}


def test_one_students_several_files(tmp_path):
    files = {
        f"spare/{FILE}": bytes(Work(solved=False)),
        "spare/mine.ipynb": SOLVED,
        "spare/printout.pdf": b"%PDF",
        f"torn/{FILE}": SOLVED,
        "torn/final.ipynb": OTHER,
        f"canvas_1_20_{FILE}": OTHER,
        f"canvas_1_9_{FILE}": SOLVED,
    }
    records = take_zip(tmp_path, files)
    assert (records["spare"].origin, records["spare"].problem) == ("spare/mine.ipynb", "")
    assert "different answers" in records["torn"].problem
    assert records["canvas_1"].origin == f"canvas_1_20_{FILE}"


def test_paths_cannot_escape(tmp_path):
    inner = tmp_path / "a" / "b"
    inner.mkdir(parents=True)
    records = take_zip(inner, {f"../../up/{FILE}": SOLVED, f"{tmp_path}/abs/{FILE}": SOLVED})
    assert "leads out" in records["up"].problem
    written = {path for path in tmp_path.rglob("*") if path.is_file()} - {inner / "download.zip"}
    assert all(path.is_relative_to(inner / "out") for path in written)


def test_a_link_to_the_solutions_is_not_followed(tmp_path):
    link = hand_in(tmp_path / "in", "sly", b"")
    link.unlink()
    link.symlink_to(Course.shipped().master(LESSON))
    assert "is a link" in take(tmp_path / "in", tmp_path / "out")["sly"].problem


def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_FILE_BYTES", 10**6)
    files = {f"big/{FILE}": SOLVED + b" " * 10**6, f"small/{FILE}": SOLVED}
    records = take_zip(tmp_path, files)
    assert "larger than 1 MB" in records["big"].problem and not records["small"].problem
    monkeypatch.setattr(uploads, "MAX_ARCHIVE_BYTES", 10**6)
    with pytest.raises(ValueError, match="unpacks to more than"):
        take_zip(tmp_path, files)


def test_an_unreadable_resubmission_under_another_name_takes_the_old_ones_place(tmp_path):
    take_zip(tmp_path, {f"ada_1_5_{FILE}": SOLVED})
    (record,) = take_zip(tmp_path, {"ada_1_6_final.pdf": b"%PDF"}).values()
    assert (record.lesson, record.problem) == (LESSON, "final.pdf is a PDF, not a notebook")


@given(st.text(min_size=1))
def test_any_name_gives_a_harmless_id(name):
    safe = student_id(name)
    assert not set(safe) & set("/\\<>\"'&*?[]\0\n") and not safe.startswith(".")
    assert len(safe.encode()) < 255


JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["nbgrader", "grade_id", "was", "image/png"]), inner)
    ),
    max_leaves=4,
)


@given(st.dictionaries(st.sampled_from(["source", "metadata", "id", "attachments"]), JSON), JSON)
def test_any_cell_is_read_or_refused(cell, kind):
    try:
        notebook = read_notebook(json.dumps({"cells": [cell | {"cell_type": kind}]}).encode())
    except Unreadable:
        return
    assert isinstance(notebook.cells[0].source, str)


@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.sampled_from("dcmr"), st.integers(0, 999), st.integers(0, 999))),
    st.booleans(),
)
def test_whatever_is_done_to_cells_each_answer_stands_once_above_its_test(edits, strip):
    work = Work().strip() if strip else Work()
    for edit, one, other in edits[:20]:
        one, other = one % len(work.cells), other % len(work.cells)
        cell = work.cells.pop(one) if edit in "dm" else work.cells[one]
        if edit in "cm":
            work.cells.insert(other, cell)
        elif edit == "r":
            cell.cell_type = "raw"
    rebuilt = rebuild(read_notebook(bytes(work)), ASSIGNMENT)
    for slot in ASSIGNMENT.with_role("answer", "written", "test"):
        (row,) = rebuilt.cells_of(slot)
        if slot.answer:
            assert rebuilt.cells.index(rebuilt.cell_of(slot.answer)) < rebuilt.cells.index(row)
