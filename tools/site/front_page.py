"""The front page: the README, with an opening made for the web and the lessons by part."""

import re
from pathlib import Path

from jinja2 import StrictUndefined, Template

from tools.project import Project, read_notebook
from tools.site import contents
from tools.study_time import TIME_LINE, minutes_by_part

_TEMPLATE = Path(__file__).parent / "templates" / "front_page.md"
_LESSON_TABLE = re.compile(r"^\|.*\n\|.*\n(?:\| \[.*\]\(notebooks/.*\n)+", re.MULTILINE)
_PICTURE = re.compile(r"^!\[.*\)$", re.MULTILINE)


def front_page(project: Project, repository: str | None) -> str:
    readme = (project.root / contents.README).read_text(encoding="utf-8")
    opening, mark, sections = readme.partition("\n## ")
    picture, around_lessons = _PICTURE.search(opening), _LESSON_TABLE.split(mark + sections, 1)
    if not picture or len(around_lessons) < 2:
        raise ValueError("The front page needs the README's opening picture and table of lessons.")
    title, pitch, *_ = opening.split("\n\n")
    template = Template(
        _TEMPLATE.read_text(encoding="utf-8"), undefined=StrictUndefined, trim_blocks=True
    )
    return template.render(
        title=title,
        pitch=pitch,
        picture=picture[0],
        repository=repository,
        before_lessons=around_lessons[0],
        after_lessons=around_lessons[1],
        parts=contents.parts(project),
        minutes=lambda lesson: _stated_minutes(project, lesson),
        docs=contents.docs(project),
        doc_names=contents.listed_docs(project),
        about=contents.ABOUT,
    )


def _stated_minutes(project: Project, lesson: str) -> dict[str, int] | None:
    """The times under a lesson's title. A page for looking things up states none."""
    master = read_notebook(project.course.master(lesson))
    return minutes_by_part(master) if TIME_LINE.search(master.cells[0].source) else None
