"""Build the course as static pages, with Sphinx and MyST-NB, from the learner's copies."""

import base64
import html
import shutil
import tempfile
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from sphinx.cmd.build import build_main

from fairlib.authoring.labels import checked_exercise
from fairlib.authoring.learner_copy import WRITTEN_STUB
from tools.project import Project, read_notebook

_SETTINGS = Path(__file__).parent


def build(project: Project, out: Path) -> int:
    """Write the site to `out`, and return Sphinx's exit status. Any warning is a failure."""
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "source")
        shutil.copytree(project.copies, source, ignore=shutil.ignore_patterns(".*"))
        shutil.copy(_SETTINGS / "index.md", source)
        for lesson in project.course.lessons():
            download, page = out / lesson / f"{lesson}.ipynb", source / lesson / f"{lesson}.ipynb"
            download.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(project.copy(lesson), download)
            nbformat.write(_for_reading(read_notebook(download), download), page)
        options = ["--quiet", "--fail-on-warning", "--doctree-dir", str(Path(scratch, "cache"))]
        pages = Path(scratch, "pages")  # MyST-NB leaves a work folder beside its output
        status = build_main([*options, "--conf-dir", str(_SETTINGS), str(source), str(pages)])
        shutil.copytree(pages, out, dirs_exist_ok=True)
        return status


def _for_reading(notebook: NotebookNode, download: Path) -> NotebookNode:
    """Drop what only works in Jupyter, fold away drawing code, and link to the notebook."""
    notebook.cells = [cell for cell in notebook.cells if not checked_exercise(cell)]
    for cell in notebook.cells:
        cell.source = cell.source.replace(WRITTEN_STUB, "*Write your answer in the notebook.*")
        outputs = cell.get("outputs", [])
        figures = [output for output in outputs if "image/png" in output.get("data", {})]
        for number, figure in enumerate(figures):
            _save_figure(figure, download.with_name(f"{cell.id}-{number}.png"))
        if figures and not any(output.output_type == "stream" for output in outputs):
            cell.metadata.tags = ["hide-input"]
    title, _, rest = notebook.cells[0].source.partition("\n")
    link = f'<p class="download"><a href="{download.name}" download>Download this notebook</a></p>'
    notebook.cells[0].source = f"{title}\n\n{link}\n\n{rest}"
    return notebook


def _save_figure(output: NotebookNode, path: Path) -> None:
    """MyST-NB has one alt text per cell, so each figure becomes HTML that carries its own."""
    path.write_bytes(base64.b64decode(output.data["image/png"]))
    details = output.metadata["image/png"]
    width = f' width="{details["width"]}"' if "width" in details else ""
    image = f'<img src="{path.name}" alt="{html.escape(details["alt"])}"{width}>'
    output.data = {"text/html": f'<a href="{path.name}">{image}</a>'}
