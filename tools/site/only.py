"""Passages of a lesson that are true only in a notebook, or only on the site.

Both marks are comments, so Jupyter shows the first kind and hides the second without any help.
"""

import re

from nbformat import NotebookNode

from fairlib.authoring.labels import describe_cell

_BEGIN, _END = "<!-- notebook only -->", "<!-- end notebook only -->"
_SITE_ONLY = re.compile(r"^<!-- site only:\s*(.*?)\s*-->$", re.MULTILINE | re.DOTALL)
_ANY_MARK = re.compile(r"<!--\s*(end\s+)?(notebook|site)[\s-]+only", re.IGNORECASE)


def site_cells(cells: list[NotebookNode]) -> list[NotebookNode]:
    """The cells as the site shows them. A notebook-only passage may span cells, code included."""
    kept, opened_in = [], None
    for index, cell in enumerate(cells):
        if cell.cell_type != "markdown":
            kept += [] if opened_in else [cell]
            continue
        place, lines = describe_cell(index, cell), []
        for line in _SITE_ONLY.sub(r"\1", cell.source).split("\n"):
            if line.rstrip() == (_END if opened_in else _BEGIN):
                opened_in = None if opened_in else place
            elif _ANY_MARK.search(line):
                raise ValueError(
                    f"{place}: {line!r} is misspelt or out of place. The marks are {_BEGIN}, "
                    f"{_END} and <!-- site only: text -->, each on lines of its own."
                )
            elif not opened_in:
                lines.append(line)
        kept.append(NotebookNode(cell, source="\n".join(lines)))
    if opened_in:
        raise ValueError(f"{opened_in}: {_BEGIN} has no {_END}.")
    return kept
