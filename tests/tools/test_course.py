"""The shipped course passes every static guard."""

import pytest

from tools.guards import lesson_problems, project_problems
from tools.project import Project
from tools.teaching import guide_pages

PROJECT = Project.here()


@pytest.mark.parametrize("lesson", PROJECT.course.lessons())
def test_lesson(lesson):
    if problems := list(lesson_problems(PROJECT, lesson)):
        pytest.fail("\n".join(problems), pytrace=False)


def test_readme_and_docs():
    if problems := list(project_problems(PROJECT)):
        pytest.fail("\n".join(problems), pytrace=False)


def test_the_teaching_guide_is_current():
    stale = [
        path.name for path, text in guide_pages(PROJECT).items() if path.read_text("utf-8") != text
    ]
    assert not stale, "run `make notebooks`"
