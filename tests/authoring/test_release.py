"""A handout holds the files that its lesson needs, and never one with a solution."""

import nbformat
import pytest
from nbconvert import HTMLExporter
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from fairlib.authoring.assignment import load_assignment
from fairlib.authoring.release import release
from fairlib.cli import main
from fairlib.course.folder import Course
from fairlib.files import read_files, write_whole

LESSON = "01_toy"
SOLUTION = "spread = max(scores) - min(scores) + 0 * len(scores)"
CHECKS = """
from fairlib.course.exercises import Number, Values

SCORES = [0.5, 0.75]
EXERCISES = [
    Values("spread", title="T", stars=1, hints=["one"], explanation="Because.",
           givens={"scores": SCORES}, answers={"spread": Number(max(SCORES) - min(SCORES))}),
]
"""
NEEDED = {
    "helpers.py": b"import more_helpers\nTABLE = 'table.csv'",
    "more_helpers.py": b"",
    "table.csv": b"1,2",
    "part1.txt": b"",
    "pictures/map.png": b"",
    "data/deep/rows.bin": b"",
}


@pytest.fixture
def course(tmp_path):
    course = Course(tmp_path / "credit")
    answer = f'scores = lesson.given("scores")\n### BEGIN SOLUTION\n{SOLUTION}\n### END SOLUTION'
    cells = [
        new_code_cell(f'import helpers\nlesson = open_lesson("{LESSON}", course="..")'),
        new_code_cell('open(f"part{1}.txt"), os.listdir("data/"), "*" * 3'),
        new_markdown_cell("![A map](pictures/map.png) The scores are {{ scores:.0% }}."),
        new_code_cell(answer),
        new_code_cell('lesson.check("spread")'),
    ]
    write_whole(course.master(LESSON), nbformat.writes(new_notebook(cells=cells)).encode())
    write_whole(course.checks(LESSON), CHECKS.encode())
    put(course, NEEDED)
    return course


def put(course, files):
    for name, content in files.items():
        write_whole(course.master(LESSON).parent / name, content)


def test_only_needed_files_go_out_and_all_are_listed(course, tmp_path, capsys):
    master = course.master(LESSON).read_bytes()
    page, _ = HTMLExporter().from_filename(course.master(LESSON))
    with_solutions = {
        f"{LESSON}.py": f"# %%\n### BEGIN SOLUTION\n{SOLUTION}".encode(),
        f"{LESSON}.ipynb.bak": master,
        f"{LESSON}.ipynb~": master,
        f"{LESSON}.pdf": b"%PDF",
        "for the tutors.html": page.encode(),
        "answers.txt": SOLUTION.encode(),
    }
    others = {"marks.xlsx": b"", "helpers.py.bak": b"", "copy.ipynb": master}
    put(course, with_solutions | others)
    assert main(["release", str(tmp_path / "out"), "--solutions", str(course.root)]) == 0
    assert read_files(tmp_path / "out" / LESSON).keys() == {*NEEDED, f"{LESSON}.ipynb"}
    beside, left_out = capsys.readouterr().out.split("Left out")
    assert all(name in beside for name in NEEDED)
    assert all(name in left_out for name in with_solutions | others)
    assert with_solutions.keys().isdisjoint(load_assignment(course, LESSON).files)


def test_a_needed_file_with_a_solution_stops_the_release(course, tmp_path):
    put(course, {"data/old.txt": SOLUTION.encode()})
    with pytest.raises(ValueError, match="uses data/old.txt, which holds a solution"):
        release(course, [LESSON], tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_solution_that_is_already_among_the_handouts_is_named(course, tmp_path):
    write_whole(tmp_path / "out" / LESSON / "old.bak", course.master(LESSON).read_bytes())
    with pytest.raises(ValueError, match="old.bak holds a solution"):
        release(course, [LESSON], tmp_path / "out")


def test_the_givens_are_written_in_and_the_handout_is_private(course, tmp_path):
    (handout,) = release(course, [LESSON], tmp_path / "out")
    text = "\n".join(cell.source for cell in nbformat.read(handout.notebook, 4).cells)
    assert "The scores are 50%, 75%." in text and "scores = [0.5, 0.75]" in text
    assert "private=True" in text and "lesson.given" not in text and SOLUTION not in text
