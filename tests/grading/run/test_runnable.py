"""Whatever is typed into a cell becomes statements that a kernel can read and report back."""

import ast

from hypothesis import given
from hypothesis import strategies as st

from fairlib.grading.run.runnable import runnable

PIECES = ["k = 5", "def f(x):", "    return x", "%%time", "%time n = 1", "!ls", "import a, b", "("]
PIECES += ["'''", "pip install x", "  odd = 1", "x?", ">>> y = 2", "'text'", "\0", "\\", "f'{k!r}'"]
CELLS = st.lists(st.sampled_from(PIECES) | st.text(max_size=8), max_size=8).map("\n".join)


@given(CELLS)
def test_the_kernel_reads_the_same_statements_back(source):
    parts = runnable(source)
    assert tuple(map(ast.unparse, ast.parse("\n".join(parts)).body)) == parts


@given(
    st.lists(st.sampled_from(["pip install x", "It is 5, I think.", "!ls", "%magic"]), max_size=6)
)
def test_lines_that_are_no_python_leave_the_answer_standing(lines):
    assert "answer = 42" in runnable("\n".join([*lines, "answer = 42", *lines[:2]]))
