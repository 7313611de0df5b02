"""An exercise's task apart from its lesson, as practice and problem sets pose it."""

import ast
import re
from dataclasses import dataclass

from fairlib.course.givens import GIVEN_IN_CODE, GIVEN_IN_TEXT, Givens

_HEADING = re.compile(r"(?m)^#{2,} +(?P<words>.*)$")
_NUMBERING = re.compile(r"^(Exercise \d+|Your turn)?[ ★:.]*")
_COMMENT = re.compile(r"<!--.*?-->\n?", re.DOTALL)
_LINK_WITHIN_COURSE = re.compile(r"\[([^\[\]]*)\]\((?:#|[^():]*\.ipynb)[^()]*\)")
_MOST_LINES_SHOWN = 24


@dataclass(frozen=True)
class Task:
    """`text` still quotes its givens by name.

    Examples
    --------
    >>> Task.of("## Exercises\\nTry.\\n### Exercise 2 ★★ Gaps\\nSee [lesson 1](../01/01.ipynb).")
    Task(title='Gaps', stars=2, text='See lesson 1.')
    """

    title: str
    stars: int
    text: str

    @classmethod
    def of(cls, markdown: str) -> "Task":
        """Read the cell above an answer, from the exercise's own heading on."""
        headings = list(_HEADING.finditer(markdown))
        starred = [heading for heading in headings if "★" in heading["words"]]
        words, start = "", 0
        for heading in (starred or headings)[-1:]:
            words, start = heading["words"], heading.end()
        text = _LINK_WITHIN_COURSE.sub(r"\1", _COMMENT.sub("", markdown[start:]))
        return cls(_NUMBERING.sub("", words), words.count("★"), text.strip())


def written_out(answer: str, task: str, givens: Givens) -> str:
    """Markdown that shows the givens which only the answer cell has, for work on paper.

    Examples
    --------
    >>> answer = 'n = lesson.given("n")\\ncv = KFold(lesson.given("k"))\\nfits = ...'
    >>> written_out(answer, "There are {{ n }} rows.", Givens(n=90, k=3)).splitlines()[1:-1]
    ['cv = KFold(3)']
    """
    lines, quoted = [], {found["field"] for found in GIVEN_IN_TEXT.finditer(task)}
    for statement in ast.parse(answer).body:
        source = "\n".join(answer.split("\n")[statement.lineno - 1 : statement.end_lineno])
        if set(GIVEN_IN_CODE.findall(source)) - quoted:
            code = givens.into_code(source).splitlines()
            cut = ["# ... and more: the answer cell gets it all"] * (len(code) > _MOST_LINES_SHOWN)
            lines += code[:_MOST_LINES_SHOWN] + cut
    return "\n".join(["```python", *lines, "```"]) if lines else ""
