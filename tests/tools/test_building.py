"""`make notebooks`, on the toy course."""

import subprocess

import pytest
from toy_course import ANSWER, CHECK, FIGURE, LESSON, PROSE, RESULT, SETUP, TITLE, edited

from fairlib.authoring.editions import editions_path, read_editions
from fairlib.files import read_files
from tools import notebooks
from tools.project import read_notebook


def test_an_unchanged_lesson_stays_byte_identical_even_when_run_again(project):
    before = read_files(project.root)
    assert notebooks.build(project, LESSON) == "unchanged"
    assert "s CPU" in notebooks.build(project, LESSON, force=True)
    assert read_files(project.root) == before


def test_a_change_of_prose_runs_nothing(project):
    with edited(project.course.master(LESSON)) as cells:
        cells[PROSE].source += " Reworded."
    assert notebooks.build(project, LESSON) == "learner's copy written"
    assert read_notebook(project.copy(LESSON)).cells[PROSE].source.endswith("Reworded.")


def test_only_other_exercises_make_an_edition_and_only_commits_stay_on_record(project):
    def editions():
        notebooks.build(project, LESSON)
        return read_editions(editions_path(project.course, LESSON))

    (first,) = editions()
    for command in ("init", "add .", "-c user.name=A -c user.email=a@example.org commit -m A"):
        subprocess.run(["git", *command.split()], cwd=project.root, check=True)
    for draft in (" One draft.", " Another."):
        with edited(project.course.master(LESSON)) as cells:
            cells[PROSE].source += draft
        (reworded,) = editions()
        assert len(reworded.cells - first.cells) == 1 and reworded.cells > first.cells
    project.course.points["spread"] = 2
    assert [edition.points["spread"] for edition in editions()] == [1, 2]


def test_the_master_keeps_results_and_nothing_of_the_machine(project):
    master = read_notebook(project.course.master(LESSON))
    assert [output.text for output in master.cells[RESULT].outputs] == ["gap 0.013\nrows 569\n"]
    assert [set(out.data) for out in master.cells[FIGURE].outputs] == [{"image/png", "text/plain"}]
    assert set(master.metadata) == {"kernelspec", "language_info", "fingerprint"}
    assert "version" not in master.metadata.language_info
    assert master.cells[RESULT].metadata == {}


def test_the_copy_keeps_the_lessons_outputs_and_blanks_the_answers(project):
    master, copy = (read_notebook(p) for p in (project.course.master(LESSON), project.copy(LESSON)))
    assert copy.cells[TITLE].source.startswith(f"{master.cells[TITLE].source}\n\n<!-- edition:")
    for copied, cell in zip(copy.cells[SETUP:ANSWER], master.cells[SETUP:ANSWER], strict=True):
        assert (copied.source, copied.get("outputs")) == (cell.source, cell.get("outputs"))
    assert "return ...  # your code here" in copy.cells[ANSWER].source
    assert copy.cells[CHECK].source == 'lesson.check("spread")'
    assert copy.cells[ANSWER].outputs == copy.cells[CHECK].outputs == []
    assert "0.625" not in copy.cells[-1].source


def test_a_cell_that_only_draws_opens_folded(project):
    with edited(project.course.master(LESSON)) as cells:
        cells[FIGURE].source = f"{notebooks.FOLDED[0]}\n{cells[FIGURE].source}"
    notebooks.build(project, LESSON)
    cells = read_notebook(project.copy(LESSON)).cells
    assert [i for i, cell in enumerate(cells) if "jupyter" in cell.metadata] == [FIGURE]
    assert cells[FIGURE].metadata.jupyter.source_hidden


def test_files_beside_the_master_come_and_go_with_it(project):
    table = project.course.master(LESSON).with_name("study.csv")
    table.write_text("seed\n0\n")
    notebooks.build(project, LESSON)
    assert project.copy(LESSON).with_name("study.csv").read_text() == "seed\n0\n"
    table.unlink()
    notebooks.build(project, LESSON)
    assert not project.copy(LESSON).with_name("study.csv").exists()


def test_a_failing_cell_is_named_and_nothing_is_written(project, capsys):
    with edited(project.course.master(LESSON)) as cells:
        cells[RESULT].source = "1 / 0"
    before = read_files(project.root)
    assert notebooks.main(["01"], project) == 1
    assert f'{LESSON}: cell 3 ("1 / 0") failed' in capsys.readouterr().err
    assert read_files(project.root) == before


def test_an_edit_saved_during_the_run_is_not_lost(project, monkeypatch):
    path = project.course.master(LESSON)
    monkeypatch.setattr(notebooks, "execute", lambda *_: path.write_text("saved meanwhile"))
    with pytest.raises(ValueError, match="saved while it ran"):
        notebooks.build(project, LESSON, force=True)
    assert path.read_text() == "saved meanwhile"
