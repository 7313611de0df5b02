"""A tiny course whose two lessons clash in every name, and a student at work on its problem set."""

import copy

import nbformat
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from fairlib.cli import main
from fairlib.course.folder import Course

SECRET = "The secret is to add them up."
CHECKS = """
from functools import cache
import numpy as np

from fairlib.course.draws import drawn
from fairlib.course.exercises import Function, Mistake, Number, Values

ABOUT = {{"hints": ["Think."], "explanation": "{secret}"}}


def draw(dice):
    return {{"sizes": np.array([dice.integer(1, 9999), dice.integer(1, 4)])}}


@drawn(draw, sizes=np.array([5, 3]))
def total(sizes):
    slip = Mistake("first-and-two", int(sizes[0] + 2), "Take the second as it is.")
    answers = {{"result": Number(int({factor} * sizes.sum()), [slip])}}
    return Values("total", title="Total", stars=1, answers=answers, teaches=sizes[1] > 1, **ABOUT)


def draw_side(dice):
    return {{"side": dice.integer(10, 9999)}}


@cache  # which cannot be pickled from a checks file
def squared(side):
    return side**2


@drawn(draw_side, costly=True, side=4)
def area(side):
    answers = {{"area": Number(squared(side))}}
    return Values("area", title="Area", stars=2, answers=answers, teaches=side % 2 == 0, **ABOUT)


double = Function(
    "double", title="Double", stars=3, name="double", reference=lambda x: 2 * x,
    inputs=lambda rng: [{{"x": rng.random()}}], **ABOUT,
)
six = Values("six", title="Six", stars=1, answers={{"six": Number(6)}}, **ABOUT)
EXERCISES = {exercises}
"""


def _exercise(name, task, solution, before="", indent=""):
    region = "\n".join(
        indent + line for line in ("### BEGIN SOLUTION", solution, "### END SOLUTION")
    )
    return [
        new_markdown_cell(f"Teaching text.\n\n### Exercise 9 ★ Find {name}\n\n{task}"),
        new_code_cell(before + region),
        new_code_cell(f'lesson.check("{name}")'),
    ]


def write_course(root):
    course, taking = Course(root), 'sizes = lesson.given("sizes")\n'
    total = _exercise("total", "Add them.", "result = FACTOR * (sizes[0] + sizes[1])", taking)
    more = _exercise(
        "area", "A side is {{ side }}.", "area = side**2", 'side = lesson.given("side")\n'
    )
    more += _exercise("double", "Double it.", "return 2 * x", "def double(x):\n", "    ")
    more += _exercise("six", "Read six.txt.", 'six = int(open("six.txt").read())')
    written = "<!-- written: why, 3 points -->\n### BEGIN SOLUTION\nJust so.\n### END SOLUTION"
    more += [new_markdown_cell("### Exercise 9 ★★ Say why"), new_markdown_cell(written)]
    for lesson, factor, cells, exercises in [
        ("01_first", 1, total + more, "[total, area, double, six]"),
        ("02_second", 10, total, "[total]"),
    ]:
        setup = "import numpy as np\nfrom fairlib.course import open_lesson\n"
        setup += f'FACTOR = {factor}\nlesson = open_lesson("{lesson}", course="..")'
        master = new_notebook(cells=[new_markdown_cell("# Toy"), new_code_cell(setup), *cells])
        checks = CHECKS.format(secret=SECRET, factor=factor, exercises=exercises)
        for path, text in {
            course.master(lesson): nbformat.writes(master),
            course.checks(lesson): checks,
            root / lesson / "six.txt": "6",
            root / lesson / "notes.txt": "for the instructor",
        }.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
    return course


def run(*words):
    return main([str(word) for word in words])


def handout_in(out):
    return nbformat.read(next(out.glob("handout/*.ipynb")), as_version=4)


class Student:
    """A copy of a handout, whose cells can be edited, and run as Jupyter would run them."""

    def __init__(self, handout, student=""):
        self.notebook = copy.deepcopy(handout)
        self.cells = {cell.id: cell for cell in self.notebook.cells}
        self.shell, self._displays = None, {}
        self.type_id(student)

    def type_id(self, student):
        self.cells["student-id"].source = f"student = {student!r}"
        return self

    def edit(self, cell_id, old, new):
        assert old in self.cells[cell_id].source
        self.cells[cell_id].source = self.cells[cell_id].source.replace(old, str(new))
        return self

    def answer(self, **answers):
        for name, answer in answers.items():
            self.edit(f"{name}_answer", "...", answer)
        return self

    def run_all(self):
        """Run every cell in a new kernel."""
        InteractiveShell.clear_instance()
        self.shell = InteractiveShell.instance()
        for cell in self.notebook.cells:
            if cell.cell_type == "code":
                self.run(cell.id)
        return self

    def run(self, cell_id):
        cell = self.cells[cell_id]
        with capture_output() as captured:
            self.shell.run_cell(cell.source).raise_error()
        cell.outputs = []
        for shown in captured.outputs:
            display_id = shown.transient.get("display_id")
            if shown.update:
                self._displays[display_id].data = shown.data
            else:
                cell.outputs.append(new_output("display_data", data=shown.data))
                self._displays[display_id] = cell.outputs[-1]
        return self.shown(cell_id)

    def shown(self, cell_id):
        return "\n".join(output.data["text/plain"] for output in self.cells[cell_id].outputs)

    def task(self, name):
        above = self.notebook.cells[self.notebook.cells.index(self.cells[f"{name}_answer"]) - 1]
        return self.shown(above.id)

    def __bytes__(self):
        return nbformat.writes(self.notebook).encode()
