"""A problem set of format 1 keeps its numbers and its marks.

`problem-set-1.tar.xz` has what this command wrote, and three submissions in `in/`:

    fairlib problem-set week --lessons 06 --feedback --exercises \\
        six_scores rows_needed hidden_variance bootstrap_bound

Ada typed her results as numbers, Bob handed those in under his own id, and Cy under Ada's.
"""

import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from classroom import grade, rows

RUN_AS_ON_COLAB = """
import json, sys
sys.modules.update(dict.fromkeys(["jupyterlab", "nbgrader", "nbformat", "ipywidgets"]))
from IPython.core.interactiveshell import InteractiveShell

shell = InteractiveShell.instance()
for cell in json.load(open(sys.argv[1], encoding="utf-8"))["cells"]:
    if cell["cell_type"] == "code":
        shell.run_cell("".join(cell["source"])).raise_error()
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("problem_set")
    with tarfile.open(Path(__file__).with_name("problem-set-1.tar.xz")) as archive:
        archive.extractall(root, filter="data")
    return root


def test_the_key_gives_the_same_marks(root):
    grade(root / "in", root / "out", solutions=root / "week" / "key")
    marks = {name: (row["score"], row["status"]) for name, row in rows(root / "out").items()}
    assert marks == {
        "ada": ("4", "needs_review"),
        "bob": ("2", "graded"),
        "cy": ("4", "needs_review"),
    }


def test_the_notebook_shows_the_same_numbers_and_replies_without_jupyterlab_or_nbgrader(root):
    command = [sys.executable, "-c", RUN_AS_ON_COLAB, root / "in" / "ada" / "week.ipynb"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=root)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "[0.652, 0.649, 0.64, 0.653, 0.646, 0.666]" in done.stdout
    assert done.stdout.count("✓ Right.") == 3
