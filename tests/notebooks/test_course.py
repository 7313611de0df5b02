"""The shipped course passes every static guard."""

import pytest

from tools.guards import lesson_problems, project_problems
from tools.project import Project

PROJECT = Project.here()


@pytest.mark.parametrize("lesson", PROJECT.course.lessons())
def test_lesson(lesson):
    if problems := list(lesson_problems(PROJECT, lesson)):
        pytest.fail("\n".join(problems), pytrace=False)


def test_readme_and_docs():
    if problems := list(project_problems(PROJECT)):
        pytest.fail("\n".join(problems), pytrace=False)
