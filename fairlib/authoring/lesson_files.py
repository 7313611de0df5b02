"""Which of the files beside a master its lesson needs, and which would give a solution away."""

import html
import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from nbformat import NotebookNode

from fairlib.authoring.labels import BEGIN_HIDDEN, grade_id
from fairlib.course.answer_cells import BEGIN_SOLUTION, SOLUTION_REGION
from fairlib.course.cell_names import names_in

TELLING_LENGTH = 30  # a shorter solution, such as `return x.mean()`, may recur by chance
_ONLY_IN_A_MASTER_OR_ITS_CHECKS = (BEGIN_SOLUTION, BEGIN_HIDDEN, "fairlib.course.exercises")
_UNSEARCHABLE = (".pdf", ".docx", ".zip", ".gz")
_QUOTED = re.compile(r"""(?<=["'`(])(?:\./)?([^"'`()\n]+?)/?(?=["'`)])""")


def needed_files(files: Mapping[str, bytes], sources: Iterable[str]) -> set[str]:
    """Return the files that these cells name or import, and those that such modules do in turn.

    Examples
    --------
    >>> files = dict.fromkeys(["part1.csv", "helpers.py", "notes.txt"], b"")
    >>> sorted(needed_files(files, ["import helpers", "pd.read_csv(f'part{n}.csv')"]))
    ['helpers.py', 'part1.csv']
    """
    needed, unread = set[str](), list(sources)
    while unread:
        source = unread.pop()
        found = {name for name in files.keys() - needed if _is_named_in(source, name)}
        needed |= found
        unread += [files[name].decode(errors="replace") for name in found if name.endswith(".py")]
    return needed


def files_with_solutions(files: Mapping[str, bytes], lesson: str, master: NotebookNode) -> set[str]:
    """Return the twins, backups and exports of the master, and any file that quotes a solution."""

    def holds_solution(name: str) -> bool:
        page = html.unescape(re.sub(r"</?[a-z][^<>\n]*>", "", files[name].decode(errors="replace")))
        letters = _letters(page)
        # An export such as a PDF is compressed, so its name has to give it away.
        is_export = lesson in name and name.endswith(_UNSEARCHABLE)
        is_marked = any(_letters(mark) in letters for mark in _ONLY_IN_A_MASTER_OR_ITS_CHECKS)
        return is_export or is_marked or bool(quoted_solutions(master, letters))

    return set(filter(holds_solution, files))


def quoted_solutions(master: NotebookNode, text: str, *, own: str | None = None) -> list[str]:
    """Return the id of each cell whose solution stands in the text, however it is laid out.

    A solution that is short enough to recur by chance counts only if its cell's id is `own`.
    """
    letters, owners = _letters(text), []
    for cell in master.cells:
        owner = grade_id(cell) or ""
        shortest = 1 if owner and owner == own else TELLING_LENGTH
        solutions = (_letters(region["body"]) for region in SOLUTION_REGION.finditer(cell.source))
        if any(len(solution) >= shortest and solution in letters for solution in solutions):
            owners.append(owner)
    return owners


def _is_named_in(source: str, name: str) -> bool:
    path = PurePosixPath(name)
    if re.search(rf"(?<![\w.-]){re.escape(path.name)}(?![\w~-]|\.\w)", source):
        return True
    imported = {origin.partition(".")[0] for origin in names_in(source).imports.values()}
    if path.suffix == ".py" and path.parts[0].removesuffix(".py") in imported:
        return True
    quoted = {re.sub(r"\{.*?\}", "*", text) for text in _QUOTED.findall(source)}
    patterns = (text for text in quoted if "*" in text and re.search(r"\w[./]|\.\w+$", text))
    folders = map(str, path.parents[:-1])
    return not quoted.isdisjoint(folders) or any(fnmatchcase(name, text) for text in patterns)


def _letters(text: str) -> str:
    """The text without its white space, which every export lays out differently."""
    return "".join(text.split())
